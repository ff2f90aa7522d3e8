//! Expression evaluation and built-in functions.
