//! The JSON forms that windlass shares with the peers.

mod configuration;
pub mod diagnostic;
pub mod plan;
pub mod schema;
pub mod state;
pub mod stream;
pub mod value;

use serde::Serialize;

use crate::{Outcome, failed, ui};

pub fn print(document: &impl Serialize) -> Outcome {
    ui::print_result(&(serde_json::to_string(document).map_err(failed("Failed to write JSON"))? + "\n"))
}

pub fn print_indented(document: &impl Serialize) -> Outcome {
    ui::print_result(
        &(serde_json::to_string_pretty(document).map_err(failed("Failed to write JSON"))? + "\n"),
    )
}

fn is_false(value: &bool) -> bool {
    !value
}
