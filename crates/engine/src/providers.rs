//! The providers of one phase. The first of each kind answers for schemas and validation, and then
//! serves a configuration too, so that a plugin usually starts once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use windlass_provider::{Launcher, Problem, Problems, Provider};
use windlass_syntax::{Diagnostic, Diagnostics, Span};
use windlass_value::addr::ProviderSource;

use crate::Outcome;

pub struct Providers<'a> {
    launcher: &'a dyn Launcher,
    first: BTreeMap<ProviderSource, Arc<dyn Provider>>,
    configured: RefCell<BTreeSet<ProviderSource>>,
}

impl<'a> Providers<'a> {
    /// Starts one of each, all at once.
    pub async fn start(
        launcher: &'a dyn Launcher,
        wanted: BTreeMap<ProviderSource, Option<Span>>,
    ) -> Outcome<Self> {
        let started = join_all(wanted.keys().map(|source| launcher.launch(source))).await;
        let (mut first, mut diagnostics) = (BTreeMap::new(), Diagnostics::new());
        for ((source, span), provider) in wanted.into_iter().zip(started) {
            first.extend(
                diagnostics.ok(provider.map_err(|it| errors(it, span.as_ref()))).map(|it| (source, it)),
            );
        }
        diagnostics.into_result(Self { launcher, first, configured: RefCell::default() })
    }

    /// A provider that need not be configured.
    pub fn any(&self, source: &ProviderSource) -> Outcome<&Arc<dyn Provider>> {
        let missing = || {
            Diagnostic::error(
                "Provider not available",
                format!("The configuration does not require {source}."),
            )
        };
        Ok(self.first.get(source).ok_or_else(missing)?)
    }

    /// A provider that nobody has configured yet.
    pub async fn fresh(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>, Problems> {
        let is_first = self.configured.borrow_mut().insert(source.clone());
        match self.first.get(source).filter(|_| is_first) {
            Some(provider) => Ok(provider.clone()),
            None => self.launcher.launch(source).await,
        }
    }
}

pub fn errors(problems: Problems, span: Option<&Span>) -> Diagnostics {
    let error = |it: Problem| Diagnostic { span: span.cloned(), ..Diagnostic::error(it.summary, it.detail) };
    problems.0.into_iter().map(error).collect()
}
