//! A module tree on disk as typed declarations.
