//! Go's `text/template` and the Sprig functions, as Helm 3.19 runs them.
//!
//! Fill a [`Library`] with functions, give it to an [`Executor`], [add](Executor::add) templates and
//! [execute](Executor::execute) them. A missing map key gives the zero value, as with Go's `missingkey=zero`.
//!
//! [`Value`]s are shared and mutable, as in Go, and stay on one thread. Do all the work inside
//! [`limits::run`], which gives that thread the stack that the limits assume.

mod clock;
mod error;
mod exec;
mod format;
mod function;
mod functions;
mod generator;
pub mod json;
mod keys;
pub mod limits;
mod number;
pub mod semver;
mod syntax;
mod unicode;
mod value;

pub use error::{Error, Location, Result};
pub use exec::Executor;
pub use format::display;
pub use function::{DataText, Function, Library, Rest};
pub use generator::Generator;
pub use value::{Field, IntType, List, ListType, Map, MapType, Object, Record, Str, Value};
