//! Reading a data source during plan, or putting that off until apply.

use windlass_state::Stored;
use windlass_value::Value;

use super::Planner;
use super::resource::Job;
use crate::contract::unknown_result;
use crate::walk::{FrameScope, Subject, stored_value};
use crate::{Action, Change, Outcome, PlanMode, Reason};

impl Planner<'_> {
    pub(super) async fn plan_data(&self, job: &Job<'_>, scope: FrameScope<'_>) -> Outcome<Value> {
        let Some(block) = job.node.block else { return Ok(Value::dynamic()) };
        if !self.selection.admits(&job.addr) {
            let stored = job.stored.and_then(|stored| stored_value(job.node, stored));
            return Ok(self.unchanged(
                job,
                stored.unwrap_or_else(|| Value::unknown(job.node.schema.block.ty().clone())),
            ));
        }
        scope.check(Subject::Before(&job.addr), &block.lifecycle.preconditions)?;
        let mut errand = self.errand(job, scope.provider_key(job.node)?).await?;
        let config = errand.configuration(&scope).await?;
        let reason = match () {
            () if !config.is_wholly_known() || !errand.provider.can_read() => {
                Some(Reason::ReadBecauseConfigUnknown)
            }
            () if self.has_pending_dependency(job) => Some(Reason::ReadBecauseDependencyPending),
            () => None,
        };
        let read = match reason {
            Some(_) => None,
            None => match errand.read(&config).await {
                // What it looks for may have gone already, as after a destroy that failed halfway.
                Err(_) if self.options.mode == PlanMode::Destroy && self.has_absent_dependency(job) => None,
                read => self.walk.softened(job.node, read)?,
            },
        };
        self.keep(job, read.as_ref().map(|live| errand.store(live, &Stored::default())).transpose()?);
        let expected = || {
            errand.live(
                unknown_result(&job.node.schema.block, &config.unmarked_deep()).into(),
                &config.path_marks(),
            )
        };
        let value = read.unwrap_or_else(expected).value;

        // A check looks at the world as apply leaves it, so its data source is read again then.
        match reason.or(block.check.as_ref().map(|_| Reason::ReadBecauseCheckNested)) {
            reason @ Some(_) if self.options.mode == PlanMode::Normal => {
                self.decide(
                    job,
                    Change {
                        reason,
                        ..self.change(job, &errand, Action::Read, (&errand.absent().value, &value))
                    },
                )?;
            }
            _ => drop(self.unchanged(job, value.clone())),
        }
        scope.with_self(&value).check(Subject::After(&job.addr), &block.lifecycle.postconditions)?;
        Ok(value)
    }

    fn has_absent_dependency(&self, job: &Job<'_>) -> bool {
        job.node.read_after.iter().any(|id| self.found.borrow().absent.contains(id))
    }

    /// Whether something that a read must come after is going to change.
    pub(super) fn has_pending_dependency(&self, job: &Job<'_>) -> bool {
        let found = self.found.borrow();
        self.options.mode == PlanMode::Normal
            && job.node.read_after.iter().any(|id| {
                let is_sibling =
                    self.walk.graph.resource(*id).is_some_and(|it| it.addr.module == job.node.addr.module);
                found
                    .changed_in
                    .get(id)
                    .is_some_and(|modules| !is_sibling || modules.contains(job.addr.module()))
            })
    }
}
