//! Charts, values, rendering, repositories and release actions.
//!
//! A [`Chart`] and the user's [`Values`] go through [`render`] to give [`Manifest`]s and [`Hook`]s, which
//! [`release`] puts on a cluster.

mod capabilities;
pub mod chart;
mod hook;
mod lint;
pub mod listing;
pub mod manifest;
pub mod path_pattern;
pub mod release;
mod render;
pub mod repository;
mod shape;
pub mod values;

pub use capabilities::{Capabilities, KubeVersion};
pub use chart::Chart;
pub use hook::{Hook, HookEvent, HookPhase, HookRun};
pub use lint::lint;
pub use manifest::Manifest;
pub use render::{
    Crd, Lookup, PostRender, Purpose, ReleaseFacts, RenderError, RenderOptions, Rendered, crds, render,
    render_name,
};
pub use values::Values;
