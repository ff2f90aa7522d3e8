//! Planning to destroy or forget an object.

use windlass_config::Repetition;
use windlass_provider::PlanRequest;
use windlass_syntax::Diagnostic;
use windlass_value::addr::InstanceKey;

use super::Planner;
use super::resource::Job;
use crate::walk::{Errand, Live};
use crate::{Action, Change, Outcome, PlanMode, Reason};

impl Planner<'_> {
    /// Plans a stored object that is deposed, or that the configuration no longer declares.
    pub(super) async fn plan_left_over(&self, job: &Job<'_>) -> Outcome {
        let is_selected = self.selection.may_change(job.id, &job.addr)
            && (job.deposed.is_none() || self.selection.names(&job.addr));
        let Some(stored) = job.stored.filter(|_| is_selected) else {
            return Ok(());
        };
        // The block may have moved to a provider configuration that has no `for_each`.
        let is_unkeyed = job.node.block.is_some() && job.node.provider.key.is_none();
        let provider_key = if is_unkeyed { InstanceKey::None } else { stored.provider_key.clone() };
        let mut errand = self.errand(job, provider_key).await?;
        let prior = self.prior(job, &mut errand).await?;
        if !prior.exists() || self.options.mode == PlanMode::RefreshOnly {
            return Ok(());
        }
        let is_explained = job.deposed.is_none() && self.options.mode == PlanMode::Normal;
        self.plan_removal(job, &errand, &prior, is_explained.then(|| self.why_left_over(job))).await
    }

    pub(super) async fn plan_removal(
        &self,
        job: &Job<'_>,
        errand: &Errand<'_>,
        prior: &Live,
        reason: Option<Reason>,
    ) -> Outcome {
        let nothing = errand.absent().value;
        let forgets = job.node.removed.is_some_and(|removed| !removed.destroy);
        let action = if forgets { Action::Forget } else { Action::Delete };
        let mut change = Change {
            reason,
            private: prior.object.private.clone(),
            ..self.change(job, errand, action, (&prior.value, &nothing))
        };
        if forgets {
            let detail =
                format!("After this apply, {} goes on existing but is no longer managed here.", job.addr);
            self.walk.report(Diagnostic::warning("Resource will be removed from the state", detail));
        } else if errand.provider.plans_destroy(errand.type_name()).await {
            let request = PlanRequest {
                type_name: errand.type_name(),
                prior: &prior.object,
                proposed: &nothing,
                config: &nothing,
                pinned: None,
            };
            let planned = errand.line.located(errand.provider.plan(&errand.line.call, request).await)?;
            if !planned.object.value.is_null() {
                return Err(errand
                    .provider_fault("Provider produced invalid plan", "It planned an object for a destroy"));
            }
            change = Change {
                private: planned.object.private,
                object_changes: planned.object_changes,
                masked: [planned.masked, change.masked].concat(),
                ..change
            };
        }
        self.decide(job, change)
    }

    fn why_left_over(&self, job: &Job<'_>) -> Reason {
        let Some(block) = job.node.block else {
            let was_moved = self.moves.origin(&job.addr).is_some();
            return if was_moved {
                Reason::DeleteBecauseNoMoveTarget
            } else {
                Reason::DeleteBecauseNoResourceConfig
            };
        };
        match (&job.addr.key, &block.repetition) {
            _ if self.walk.frame_at(job.addr.module()).is_none() => Reason::DeleteBecauseNoModule,
            (InstanceKey::None, Repetition::Enabled(_)) => Reason::DeleteBecauseEnabledFalse,
            (InstanceKey::Index(_), Repetition::Count(_)) => Reason::DeleteBecauseCountIndex,
            (InstanceKey::Name(_), Repetition::ForEach(_)) => Reason::DeleteBecauseEachKey,
            _ => Reason::DeleteBecauseWrongRepetition,
        }
    }
}
