//! Connecting to Kubernetes, discovery, patching and readiness.
