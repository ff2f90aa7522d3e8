//! The provider trait and schemas.
//!
//! [`Provider`] has the shape of the plugin protocol. What plugins lack (sensitive paths, progress,
//! journal notes, object diffs) travels in [`Call`] and [`Planned`], so the engine treats native
//! providers and plugins alike. Values cross this boundary without marks.

mod call;
mod messages;
mod problem;
mod provider;
mod provisioner;
mod schema;

pub use call::{Call, Observer};
pub use messages::{
    ApplyFailure, ApplyRequest, Ephemeral, FunctionParameter, FunctionSignature, Identity, ImportKey, Object,
    ObjectChange, PlanRequest, Planned, StoredObject,
};
pub use problem::{Problem, Problems};
pub use provider::{Launcher, Provider};
pub use provisioner::Provisioner;
pub use schema::{Attribute, Block, Description, MaskIf, Nested, Nesting, Schema};
