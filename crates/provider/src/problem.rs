//! What a provider says went wrong. The engine adds the place in the source.

use std::fmt;

use windlass_value::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub summary: String,
    pub detail: String,
    /// The argument at fault. Empty for the block as a whole.
    pub path: Path,
}

impl Problem {
    pub fn new(summary: impl Into<String>, detail: impl fmt::Display) -> Self {
        Self { summary: summary.into(), detail: detail.to_string(), path: Path::root() }
    }

    #[must_use]
    pub fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new("Not supported", format!("The provider does not support {what}."))
    }
}

/// One or more errors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// `Ok` if nothing was collected.
    pub fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}
