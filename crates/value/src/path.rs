//! Paths into a value.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Kind, NumberError, Str, Value, hcl_quote};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Step {
    /// An attribute of an object.
    Attr(Str),
    /// An entry of a map.
    Key(Str),
    /// An element of a list or tuple, or of a set in its iteration order.
    Index(usize),
}

impl Step {
    /// The attribute name or map key.
    pub fn name(&self) -> Option<&Str> {
        match self {
            Self::Attr(name) | Self::Key(name) => Some(name),
            Self::Index(_) => None,
        }
    }

    /// What the step selects. Conversion turns objects into maps, so the two spellings are one.
    pub fn position(&self) -> Result<&str, usize> {
        match self {
            Self::Attr(name) | Self::Key(name) => Ok(name),
            Self::Index(at) => Err(*at),
        }
    }

    /// What the step leads to in a known container, without the container's marks.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.position().map_or_else(|at| value.items().get(at), |name| value.get(name))
    }

    /// Like [`Self::get`], but an attribute is only an object's, a key a map's, and an index not a set's.
    pub fn get_exactly<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        let fits = matches!(
            (self, value.kind()),
            (Self::Attr(_), Kind::Object(_))
                | (Self::Key(_), Kind::Map(_))
                | (Self::Index(_), Kind::List(_) | Kind::Tuple(_))
        );
        self.get(value).filter(|_| fits)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn root() -> Self {
        Self::default()
    }

    /// The path to a top-level attribute.
    pub fn attr(name: impl Into<Str>) -> Self {
        Self(vec![Step::Attr(name.into())])
    }

    #[must_use]
    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn starts_with(&self, prefix: &Path) -> bool {
        self.0.len() >= prefix.0.len()
            && self.0.iter().zip(&prefix.0).all(|(a, b)| a.position() == b.position())
    }

    /// What the path leads to, without the marks of its containers.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(value, |value, step| step.get(value))
    }

    pub fn get_exactly<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(value, |value, step| step.get_exactly(value))
    }

    /// Whether it leads somewhere in `value`, but not [exactly](Step::get_exactly).
    pub fn is_misspelt_for(&self, value: &Value) -> bool {
        self.get(value).is_some() && self.get_exactly(value).is_none()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, step)| match step {
            Step::Attr(name) if at == 0 => out.write_str(name),
            Step::Attr(name) => write!(out, ".{name}"),
            Step::Key(key) => write!(out, "[{}]", hcl_quote(key)),
            Step::Index(index) => write!(out, "[{index}]"),
        })
    }
}

/// Something wrong at a place in a value. The message never holds the value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PathError {
    pub path: Path,
    pub message: String,
    /// Set if the value may well be right, and is only more than windlass takes.
    pub excess: Option<Excess>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    Depth,
    Number,
}

impl From<NumberError> for PathError {
    fn from(error: NumberError) -> Self {
        let excess = (error == NumberError::OutOfRange).then_some(Excess::Number);
        Self { excess, ..Self::new(error.to_string()) }
    }
}

impl PathError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: Path::root(), message: message.into(), excess: None }
    }

    /// The same error, as seen from the container one step out.
    #[must_use]
    pub fn within(mut self, step: Step) -> Self {
        self.path.0.insert(0, step);
        self
    }
}

impl fmt::Display for PathError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.path.0 {
            match step {
                Step::Attr(name) => write!(out, "attribute {name:?}: ")?,
                Step::Key(key) => write!(out, "element {key:?}: ")?,
                Step::Index(index) => write!(out, "element {index}: ")?,
            }
        }
        out.write_str(&self.message)
    }
}
