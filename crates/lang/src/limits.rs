//! Bounds that turn a runaway expression into an error.
//!
//! OpenTofu would go on and may reach a value, so neither `try` nor an unchosen branch hides such an error:
//! a fallback in its place would be a wrong plan.

use windlass_go::regexp;
use windlass_value::{Excess, Kind, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, NumberError, PathError, Value};
use windlass_yaml as yaml;

use crate::formats::glob::MOST_ALTERNATIVES;

pub const MAX_STRING_BYTES: usize = 256 << 20;
/// As [`Value::size`] counts.
const MAX_VALUE_BYTES: usize = 1 << 30;
/// Well within what state and plans can hold, which add levels of their own.
const MAX_VALUE_DEPTH: usize = 256;
/// Of a verb in `format`.
pub const MAX_WIDTH: usize = 1_000_000;
/// The turns of all the loops of one expression, with those of the templates that it renders.
const MAX_TURNS: usize = 50_000_000;
/// A function call on small values costs about as much as this many turns.
pub const TURNS_PER_CALL: usize = 4;
/// Reading and parsing a template costs about as much as this many turns.
pub const TURNS_PER_TEMPLATE: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the text is longer than the limit of {} MiB; split it, or pass a path in its place", MAX_STRING_BYTES >> 20)]
    String,
    #[error("the value is larger than the limit of {} MiB; build less of it", MAX_VALUE_BYTES >> 20)]
    Size,
    #[error("the value nests deeper than the limit of {MAX_VALUE_DEPTH} levels; flatten it")]
    Depth,
    #[error(
        "the expression takes more than the limit of {MAX_TURNS} loop turns, where a function call counts as \
         {TURNS_PER_CALL} and a template as {TURNS_PER_TEMPLATE}; replace an inner loop by a lookup in a map"
    )]
    Turns,
    #[error("maximum recursion depth {0} reached; end the recursion sooner, or raise {DEPTH_SETTING}")]
    Recursion(usize),
    #[error(
        "the YAML is past the limits of {} levels, {} nodes, or {} nodes and {} MiB through aliases; split it",
        yaml::MAX_DEPTH, yaml::MAX_NODES, yaml::MAX_ALIAS_NODES, yaml::MAX_ALIAS_BYTES >> 20
    )]
    Yaml,
    #[error("{}; keep it as a string", NumberError::OutOfRange)]
    Number,
    #[error("a width or precision is over the limit of {MAX_WIDTH}; pad less")]
    Width,
    #[error("{}", regexp::Error::TooLarge(*.0))]
    Regexp(usize),
    #[error(
        "the pattern's braces give more than the limit of {MOST_ALTERNATIVES} alternatives; use a wildcard"
    )]
    Alternatives,
    #[error(
        "a type is past the limit of {MAX_TYPE_PARTS} parts or {MAX_TYPE_DEPTH} levels; build less of it"
    )]
    Type,
}

impl Limit {
    /// The limit that caused an error, if one did.
    pub fn behind(error: &PathError) -> Option<Self> {
        error.excess.map(|excess| match excess {
            Excess::Depth => Self::Depth,
            Excess::Number => Self::Number,
        })
    }
}

/// The variable that sets how deep templates may call templates.
pub const DEPTH_SETTING: &str = "TF_TEMPLATE_RECURSION_DEPTH";

pub fn check_string(bytes: usize) -> Result<(), Limit> {
    if bytes > MAX_STRING_BYTES { Err(Limit::String) } else { Ok(()) }
}

pub fn check_size(bytes: usize) -> Result<(), Limit> {
    if bytes > MAX_VALUE_BYTES { Err(Limit::Size) } else { Ok(()) }
}

pub fn check_value(value: &Value) -> Result<(), Limit> {
    match value.kind() {
        Kind::String(text) => check_string(text.len()),
        _ if value.depth() > MAX_VALUE_DEPTH => Err(Limit::Depth),
        _ if value.has_oversized_type() => Err(Limit::Type),
        _ => check_size(value.size()),
    }
}

/// The turns that one expression has taken.
#[derive(Default)]
pub struct Turns(std::cell::Cell<usize>);

impl Turns {
    pub fn take(&self, turns: usize) -> Result<(), Limit> {
        self.0.set(self.0.get() + turns);
        if self.0.get() > MAX_TURNS { Err(Limit::Turns) } else { Ok(()) }
    }
}
