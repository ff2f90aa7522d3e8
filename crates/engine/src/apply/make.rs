//! Creating, updating and reading.

use std::sync::Arc;

use windlass_config::Repetition;
use windlass_provider::{ApplyFailure, ApplyRequest, Object};
use windlass_state::{Stored, Verb};
use windlass_syntax::Diagnostics;
use windlass_value::{Str, Value};

use super::{Applier, Job, inconsistent};
use crate::contract::departure;
use crate::walk::{Each, Errand, FrameScope, Live, Proposal, Request, Subject, id_of, is_unchanged};
use crate::{Action, Activity, Outcome, Stage};

impl Applier<'_> {
    pub(super) async fn make(&self, job: Job<'_>) -> Outcome {
        let (change, addr) = (job.change, &job.change.addr);
        let (frame, block) = (self.frame(addr.module())?, job.node.block.ok_or_else(|| inconsistent(addr))?);
        let each = Each::new(addr.key.clone(), self.each_values.borrow_mut().remove(addr));
        if matches!(block.repetition, Repetition::ForEach(_)) && each.value.is_none() {
            return Err(inconsistent(addr));
        }
        let scope = FrameScope::new(&self.walk, &frame).with_each(&each);
        scope.check(Subject::Before(addr), &block.lifecycle.preconditions)?;
        let mut errand = Errand::begin(&self.walk, job.node, addr, None, change.provider_key.clone()).await?;
        if let Some(key) = &change.importing {
            errand.line.start(Activity::Import, key.id());
            errand.line.end(Ok(()), key.id())?;
            self.count(|tally| &mut tally.imported);
        }
        let value = match change.action {
            Action::NoOp => change.after.clone(),
            Action::Read => self.read(job, &mut errand, scope).await?,
            _ => self.create_or_update(job, &mut errand, scope).await?,
        };
        frame.set_instance(&self.walk.graph.nodes[job.id], addr.key.clone(), value.clone());
        scope.with_self(&value).check(Subject::After(addr), &block.lifecycle.postconditions)
    }

    async fn read(&self, job: Job<'_>, errand: &mut Errand<'_>, scope: FrameScope<'_>) -> Outcome<Value> {
        let config = known_configuration(errand, &scope).await?;
        let read = self.walk.softened(job.node, errand.read(&config).await)?;
        // A check's data source that fails is still recorded, with only its arguments.
        let unread = || {
            errand.live(
                job.node.schema.block.without_write_only(&config.unmarked_deep()).into(),
                &config.path_marks(),
            )
        };
        let stored = errand.store(&read.clone().unwrap_or_else(unread), &Stored::default())?;
        self.settle(job, |instance| instance.current = Some(stored))?;
        Ok(read.map_or_else(|| Value::unknown(job.node.schema.block.ty().clone()), |live| live.value))
    }

    /// The object that a change starts from.
    pub(super) fn before(job: Job<'_>, stored: &Stored) -> Live {
        let value = job.change.before.clone();
        Live {
            object: Object {
                value: value.unmarked_deep(),
                private: stored.private.clone(),
                identity: stored.identity.clone(),
            },
            value,
        }
    }

    async fn create_or_update(
        &self,
        job: Job<'_>,
        errand: &mut Errand<'_>,
        scope: FrameScope<'_>,
    ) -> Outcome<Value> {
        let is_new = job.change.action.creates();
        let existing = self.instance(job).current.filter(|_| !is_new);
        let prior = existing.as_ref().map_or_else(|| errand.absent(), |stored| Self::before(job, stored));
        let config = known_configuration(errand, &scope).await?;
        let proposal = self.plan_again(job, errand, &prior, &config).await?;
        let like = Stored {
            dependencies: job.node.dependencies.clone(),
            create_before_destroy: job.creates_first,
            ..existing.as_deref().cloned().unwrap_or_default()
        };

        // What was unknown may have turned out unchanged, or only its sensitivity may differ.
        if !is_new && is_unchanged(&prior, &proposal.after) && proposal.planned.object_changes.is_empty() {
            let kept = Live { value: proposal.after.value, ..prior };
            if let Some(existing) = existing.filter(|_| proposal.action == Action::Update) {
                let stored = errand.store(
                    &kept,
                    &Stored { create_before_destroy: existing.create_before_destroy, ..like },
                )?;
                self.settle(job, |instance| instance.current = Some(stored))?;
                self.count(|tally| &mut tally.changed);
            }
            return Ok(kept.value);
        }

        self.intend(job, errand, if is_new { Verb::Create } else { Verb::Update })?;
        let activity = if is_new { Activity::Create } else { Activity::Update };
        errand.line.start(activity, id_of(&prior.value));
        let made = self.call_provider(job, errand, scope, (&prior, &config, &proposal), &like).await;
        errand.line.release_slot();
        let made = made.inspect_err(|_| errand.line.report(Stage::Failed))?;
        self.complete(job, None, activity, id_of(&made));
        Ok(made)
    }

    /// Plans with everything known, and holds the result against what was approved.
    async fn plan_again(
        &self,
        job: Job<'_>,
        errand: &Errand<'_>,
        prior: &Live,
        config: &Value,
    ) -> Outcome<Proposal> {
        let proposal = errand
            .propose(Request { prior, config, force_replace: false, pinned: job.change.pinned.as_deref() })
            .await?;
        let fault = match departure(&job.change.after.unmarked_deep(), &proposal.after.object.value) {
            _ if proposal.action.is_replace() => {
                "The plan was to update it, and now it would be replaced".to_owned()
            }
            Some(fault) => format!("With everything known, the object is not what was planned: {fault}"),
            None => return Ok(proposal),
        };
        Err(errand.provider_fault("Provider produced inconsistent final plan", fault))
    }

    /// Applies, provisions, and records whatever came of it.
    async fn call_provider(
        &self,
        job: Job<'_>,
        errand: &mut Errand<'_>,
        scope: FrameScope<'_>,
        (prior, config, proposal): (&Live, &Value, &Proposal),
        like: &Stored,
    ) -> Outcome<Value> {
        let request = ApplyRequest {
            type_name: errand.type_name(),
            prior: &prior.object,
            planned: &proposal.planned.object,
            config: &config.unmarked_deep(),
            pinned: proposal.planned.pinned.as_deref(),
        };
        let (left, verdict) = match errand.provider.apply(&errand.line.call, request).await {
            Ok(object) => (Some(object.clone()), check_result(errand, proposal, &object)),
            Err(ApplyFailure { problems, left }) => (left, errand.line.located(Err(problems))),
        };
        let left = left
            .filter(|object| !object.value.is_null())
            .map(|it| errand.conforming(Object { value: it.value.unknowns_as_null(), ..it }));
        let Some(object) = left.transpose()? else {
            self.settle(job, |_| {})?;
            return Err(verdict.err().unwrap_or_default());
        };
        let live = errand.live(object, &proposal.after.value.path_marks());
        let is_new = job.change.action.creates();
        let provisions = is_new && job.node.provisioners.iter().any(|it| !it.block.at_destroy);
        // It stays tainted until its provisioners have run, in case the process dies among them.
        let stored = errand.store(
            &live,
            &Stored { tainted: like.tainted || (is_new && verdict.is_err()) || provisions, ..like.clone() },
        )?;
        self.settle(job, |instance| {
            if let Some(replaced) = instance.current.replace(stored.clone()).filter(|_| is_new) {
                let key: Str = uuid::Uuid::new_v4().simple().to_string()[..8].into();
                instance.deposed.insert(key.clone(), replaced);
                self.deposed.borrow_mut().insert(job.change.addr.clone(), key);
            }
        })?;
        verdict?;
        if provisions {
            // A provisioner may name its resource in place of `self`.
            scope.frame.set_instance(
                &self.walk.graph.nodes[job.id],
                job.change.addr.key.clone(),
                live.value.clone(),
            );
            self.provision(errand, scope.with_self(&live.value), false).await?;
            self.settle(job, |instance| {
                instance.current = Some(Arc::new(Stored { tainted: false, ..Arc::unwrap_or_clone(stored) }))
            })?;
        }
        Ok(live.value)
    }
}

async fn known_configuration(errand: &mut Errand<'_>, scope: &FrameScope<'_>) -> Outcome<Value> {
    let config = errand.configuration(scope).await?;
    if config.is_wholly_known() {
        return Ok(config);
    }
    let detail =
        "It depends on something that this apply leaves out. Plan again without -target or -exclude.";
    errand.line.located(Err(windlass_provider::Problem::new("Configuration contains unknown value", detail)))
}

fn check_result(errand: &Errand<'_>, proposal: &Proposal, result: &Object) -> Result<(), Diagnostics> {
    if result.value.is_null() || !result.value.is_wholly_known() {
        return Err(errand.provider_fault(
            "Provider returned invalid result object after apply",
            "The object is missing, or has unknown parts",
        ));
    }
    match departure(&proposal.planned.object.value, &result.value)
        .filter(|_| !proposal.planned.legacy_type_system)
    {
        Some(fault) => Err(errand.provider_fault(
            "Provider produced inconsistent result after apply",
            format!("The object is not what was planned: {fault}"),
        )),
        None => Ok(()),
    }
}
