//! Graph, plan and apply.
//!
//! Each phase builds the `graph` of the configuration and makes a `walk` over it. All evaluation
//! happens on the calling thread, while provider calls overlap. Validate and plan walk the graph
//! block by block. Apply walks the finer graph of operations that `order` makes from a plan.

mod apply;
mod contract;
mod dag;
mod graph;
mod import;
mod inspect;
mod mock;
mod order;
mod plan;
mod planning;
mod providers;
mod report;
mod validate;
mod walk;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_config::{Config, Surroundings};
use windlass_provider::Launcher;
use windlass_syntax::Diagnostics;

pub use apply::{Applied, Tally};
pub use inspect::Basis;
pub use plan::{Action, Change, Deferral, OutputChange, Plan, PlanMode, PlanOptions, Reason, Schemas};
pub use planning::Undeclared;
pub use report::{Activity, Event, Reporter, Stage};

/// An `Err` with no diagnostics means that the cause is reported elsewhere.
type Outcome<Value = ()> = Result<Value, Diagnostics>;

/// What every phase works with.
pub struct Engine<'a> {
    pub config: &'a Config,
    pub around: &'a Surroundings,
    pub launcher: &'a dyn Launcher,
    pub reporter: Arc<dyn Reporter>,
    /// How many provider calls may be at work at once.
    pub parallelism: usize,
    /// Once cancelled, nothing new is begun, and what is under way is asked to stop.
    pub cancel: CancellationToken,
}

/// Succeeds if all did, and otherwise has the diagnostics of every failure.
fn all_of(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let mut failures = outcomes.into_iter().filter_map(Result::err).peekable();
    if failures.peek().is_none() { Ok(()) } else { Err(failures.flatten().collect()) }
}
