//! The state model, its file format and the journal.
