//! The providers that run inside the process.
