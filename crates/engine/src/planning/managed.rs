//! Planning a declared instance of a managed resource.

use std::sync::Arc;

use windlass_state::Stored;
use windlass_value::{Str, Value};

use super::Planner;
use super::resource::Job;
use crate::graph::ResourceNode;
use crate::walk::{Errand, FrameScope, Live, Request, Subject, misspelt};
use crate::{Action, Change, Outcome, PlanMode, Reason};

impl Planner<'_> {
    /// Gives the value that the instance has for the rest of the plan. A new one that a target passes over has none.
    pub(super) async fn plan_managed(&self, job: &Job<'_>, scope: FrameScope<'_>) -> Outcome<Option<Value>> {
        let may_change = self.selection.may_change(job.id, &job.addr);
        match (self.options.mode, job.stored) {
            (PlanMode::Normal, _) if may_change => self.plan_change(job, scope).await.map(Some),
            (PlanMode::Normal, None) if self.selection.targets_sibling(&job.addr) => Ok(None),
            _ => self.plan_no_making(job, scope, may_change).await.map(Some),
        }
    }

    async fn plan_no_making(&self, job: &Job<'_>, scope: FrameScope<'_>, may_change: bool) -> Outcome<Value> {
        let absent = || {
            self.found.borrow_mut().absent.insert(job.id);
            Ok(self.unchanged(job, Value::unknown(job.node.schema.block.ty().clone())))
        };
        let Some(stored) = job.stored else { return absent() };
        // The key may be unknown in a destroy.
        let provider_key = scope.provider_key(job.node).unwrap_or_else(|_| stored.provider_key.clone());
        let mut errand = self.errand(job, provider_key).await?;
        let is_refreshed = may_change || self.selection.reconsiders(job.id, &job.addr);
        let prior = if is_refreshed {
            self.prior(job, &mut errand).await?
        } else {
            errand.load(stored, None).await?
        };
        if !prior.exists() {
            return absent();
        }
        if let Some(lifecycle) = job.node.block.map(|block| &block.lifecycle).filter(|_| may_change) {
            scope.check(Subject::Before(&job.addr), &lifecycle.preconditions)?;
            scope.with_self(&prior.value).check(Subject::After(&job.addr), &lifecycle.postconditions)?;
        }
        if may_change && self.options.mode == PlanMode::Destroy {
            self.plan_removal(job, &errand, &prior, None).await?;
        }
        Ok(self.unchanged(job, prior.value))
    }

    /// Reads and refreshes the stored object, and keeps the result for apply.
    pub(super) async fn prior(&self, job: &Job<'_>, errand: &mut Errand<'_>) -> Outcome<Live> {
        let Some(stored) = job.stored else { return Ok(errand.absent()) };
        let old_type = self.moves.old_type(&job.addr);
        let loaded = errand.load(stored, old_type).await?;
        let current = if self.options.skip_refresh || !loaded.exists() {
            loaded.clone()
        } else {
            errand.refresh(&loaded).await?
        };

        let has_drifted = current.object.value != loaded.object.value;
        let shows_move = self.options.mode == PlanMode::RefreshOnly && self.moves.origin(&job.addr).is_some();
        if job.deposed.is_none() && (has_drifted || shows_move) {
            let action = if has_drifted {
                if current.exists() { Action::Update } else { Action::Delete }
            } else {
                Action::NoOp
            };
            let drift = self.change(job, errand, action, (&loaded.value, &current.value));
            self.found.borrow_mut().drift.push(drift);
        }
        let is_as_stored = !has_drifted
            && old_type.is_none()
            && stored.schema_version == job.node.schema.version
            && (&stored.private, &stored.identity, &stored.provider_key)
                == (&current.object.private, &current.object.identity, &errand.provider_key);
        let object = match current.exists() {
            true if is_as_stored => Some(stored.clone()),
            true => Some(errand.store(&current, stored)?),
            false => None,
        };
        self.keep(job, object.map(|object| self.with_lifecycle(job, object, false)));
        Ok(current)
    }

    /// Brings what state says of ordering up to date. Until the object is as configured, it may
    /// still depend on what it used to.
    fn with_lifecycle(&self, job: &Job<'_>, stored: Arc<Stored>, is_as_configured: bool) -> Arc<Stored> {
        let (wanted, create_before_destroy) =
            (&job.node.dependencies, self.selection.creates_first(job.id, job.node));
        let is_current =
            (&stored.dependencies, stored.create_before_destroy) == (wanted, create_before_destroy);
        if is_current || !job.is_declared || !self.selection.reconsiders(job.id, &job.addr) {
            return stored;
        }
        let mut dependencies = wanted.to_vec();
        if !is_as_configured && self.options.skip_refresh {
            return Arc::new(Stored { create_before_destroy, ..Arc::unwrap_or_clone(stored) });
        }
        if !is_as_configured {
            // A destroy plans no update that could settle the order, so there the configuration has the last word.
            let is_reversed =
                |name: &&Str| self.options.mode == PlanMode::Destroy && self.depends_on(name, job.node);
            dependencies.extend(stored.dependencies.iter().filter(|name| !is_reversed(name)).cloned());
            dependencies.sort();
            dependencies.dedup();
        }
        let dependencies =
            if dependencies.len() == wanted.len() { wanted.clone() } else { dependencies.into() };
        Arc::new(Stored { dependencies, create_before_destroy, ..Arc::unwrap_or_clone(stored) })
    }

    /// Whether the configuration has the named block depend on `node`.
    fn depends_on(&self, name: &str, node: &ResourceNode<'_>) -> bool {
        let graph = self.walk.graph;
        let named = name.parse().ok().and_then(|addr| graph.resource(graph.declared_node(&addr)?));
        named.is_some_and(|it| it.dependencies.binary_search(&node.addr.to_string().into()).is_ok())
    }

    async fn plan_change(&self, job: &Job<'_>, scope: FrameScope<'_>) -> Outcome<Value> {
        let Some(lifecycle) = job.node.block.map(|block| &block.lifecycle) else {
            return Ok(Value::dynamic());
        };
        let mut errand = self.errand(job, scope.provider_key(job.node)?).await?;
        let (prior, importing) = match self.take_import(job) {
            Some(wanted) => self
                .import(job, &mut errand, wanted, Some(&scope))
                .await
                .map(|(live, key)| (live, Some(key)))?,
            None => (self.prior(job, &mut errand).await?, None),
        };
        scope.check(Subject::Before(&job.addr), &lifecycle.preconditions)?;
        let config = errand.configuration(&scope).await?;

        self.walk.report(misspelt(&lifecycle.ignore_changes, &prior.value));
        let is_tainted = prior.exists() && job.stored.is_some_and(|stored| stored.tainted);
        let mut forced = self.options.replace.contains(&job.addr).then_some(Reason::ReplaceByRequest);
        for trigger in &lifecycle.replace_triggered_by {
            forced =
                if self.is_triggered(trigger, &scope)? { Some(Reason::ReplaceByTriggers) } else { forced };
        }
        let basis = if is_tainted { errand.absent() } else { prior.clone() };
        let proposal = errand
            .propose(Request {
                prior: &basis,
                config: &config,
                force_replace: forced.is_some(),
                pinned: None,
            })
            .await?;
        let (action, reason) = if is_tainted || proposal.action.is_replace() {
            let reason = if is_tainted {
                Reason::ReplaceBecauseTainted
            } else {
                forced.unwrap_or(Reason::ReplaceBecauseCannotUpdate)
            };
            (
                if self.selection.creates_first(job.id, job.node) {
                    Action::CreateThenDelete
                } else {
                    Action::DeleteThenCreate
                },
                Some(reason),
            )
        } else {
            (proposal.action, None)
        };
        if action == Action::NoOp {
            let kept = self
                .found
                .borrow()
                .refreshed
                .instance(&job.addr)
                .and_then(|instance| instance.current.clone());
            self.keep(job, kept.map(|kept| self.with_lifecycle(job, kept, true)));
        }
        let after = proposal.after.value;
        let change = self.change(job, &errand, action, (&prior.value, &after));
        self.decide(
            job,
            Change {
                importing,
                reason,
                replace_paths: proposal.replace_paths,
                object_changes: proposal.planned.object_changes,
                masked: [proposal.planned.masked, change.masked].concat(),
                pinned: proposal.planned.pinned,
                private: if action.is_replace() { prior.object.private } else { Vec::new() },
                ..change
            },
        )?;
        scope.with_self(&after).check(Subject::After(&job.addr), &lifecycle.postconditions)?;
        Ok(after)
    }
}
