//! Expression evaluation and built-in functions.
//!
//! [`evaluate`] is the one evaluator. What differs between phases and modules comes from a [`Scope`].
//! No diagnostic from this crate shows a sensitive or ephemeral value.

mod constraint;
mod eval;
mod formats;
mod functions;
mod limits;
mod scope;
mod shape;

pub use constraint::TypeConstraint;
pub use eval::{describe_references, evaluate, evaluate_constant, traverse};
pub use functions::{
    CallError, Parameter, ProviderFunction, decode_tfvars, encode_expr, encode_tfvars, function_names,
};
pub use scope::{Bindings, NoVariables, Scope};
