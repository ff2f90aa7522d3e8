//! HCL, native and JSON: spans, parser and diagnostics.
