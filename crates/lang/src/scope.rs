//! What an expression can see.

use std::path::Path;

use windlass_syntax::{Call, Diagnostic, Diagnostics, Traversal};
use windlass_value::{Str, Value};

use crate::ProviderFunction;

/// Supplies variables, and the facts of the current phase.
///
/// An error from a scope means that the configuration is wrong whatever the values are, so neither `try`
/// nor an unchosen branch hides it.
pub trait Scope {
    /// The value of the traversal's root and its first few steps, and how many steps those are. The
    /// evaluator applies the rest.
    ///
    /// A step that might fail and be caught by `try`, such as a missing instance key, must be left to the
    /// evaluator: consume fewer steps. An `Err` with no diagnostics means "already reported".
    fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics>;

    /// The directory that file functions resolve relative paths against.
    fn base_dir(&self) -> &Path {
        Path::new(".")
    }

    /// Whether `timestamp`, `uuid` and `bcrypt` run, as in apply. Otherwise their results are unknown.
    fn runs_impure_functions(&self) -> bool {
        false
    }

    /// The result of `plantimestamp`, in RFC 3339. With `None` it is unknown, as in validate.
    fn plan_timestamp(&self) -> Option<&str> {
        None
    }

    /// Finds a function whose name starts with `provider::`. With `Ok(None)` the provider cannot be asked
    /// yet, and the result is unknown.
    fn provider_function(&self, call: &Call) -> Result<Option<ProviderFunction<'_>>, Diagnostics> {
        let detail = format!("No provider is available here, so {} cannot be called.", call.name);
        Err(Diagnostic::error("Provider function not allowed", detail).at(&call.name_span).into())
    }
}

/// A scope with built-in functions and no variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoVariables;

impl Scope for NoVariables {
    fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
        let detail = "This value cannot refer to anything. If it is meant as text, put it in double quotes.";
        Err(Diagnostic::error("Variables not allowed", detail).at(&traversal.span).into())
    }
}

/// A scope with more names, such as the iterator of a `dynamic` block. They hide those of the outer scope.
#[derive(Clone)]
pub struct Bindings<'a> {
    outer: &'a dyn Scope,
    names: Vec<(Str, Value)>,
    /// An object whose attributes take the place of the outer scope's variables.
    only: Option<&'a Value>,
}

impl<'a> Bindings<'a> {
    pub fn new(outer: &'a dyn Scope) -> Self {
        Self { outer, names: Vec::new(), only: None }
    }

    /// What a template sees: its own variables and no others, but the same functions as its caller.
    pub(crate) fn only(outer: &'a dyn Scope, variables: &'a Value) -> Self {
        Self { only: Some(variables), ..Self::new(outer) }
    }

    #[must_use]
    pub fn with(mut self, name: impl Into<Str>, value: Value) -> Self {
        self.names.push((name.into(), value));
        self
    }
}

impl Scope for Bindings<'_> {
    fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
        let named = self.names.iter().rfind(|(name, _)| *name == traversal.root).map(|(_, value)| value);
        match named.or_else(|| self.only?.get(&traversal.root)) {
            Some(value) => Ok((value.clone(), 0)),
            None if self.only.is_some() => NoVariables.variable(traversal),
            None => self.outer.variable(traversal),
        }
    }

    fn base_dir(&self) -> &Path {
        self.outer.base_dir()
    }

    fn runs_impure_functions(&self) -> bool {
        self.outer.runs_impure_functions()
    }

    fn plan_timestamp(&self) -> Option<&str> {
        self.outer.plan_timestamp()
    }

    fn provider_function(&self, call: &Call) -> Result<Option<ProviderFunction<'_>>, Diagnostics> {
        self.outer.provider_function(call)
    }
}
