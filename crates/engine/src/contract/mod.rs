//! The contract with providers: what they are offered, and what they may answer.
//!
//! All values here are without marks, and no message holds one.

mod compatible;
mod proposed;
mod valid;

pub use compatible::departure;
pub use proposed::{proposed, unknown_result};
pub use valid::invalid_plan;
