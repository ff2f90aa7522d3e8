//! Release records and the actions on them.
