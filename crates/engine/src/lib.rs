//! Graph, plan and apply.
