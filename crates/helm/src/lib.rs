//! Charts, values, rendering, repositories and release actions.
