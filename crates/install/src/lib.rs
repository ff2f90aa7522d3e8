//! The dependency lock file and module sources.
