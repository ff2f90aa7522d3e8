//! HTTP, the download cache and safe unpacking.
