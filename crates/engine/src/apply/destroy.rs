//! Destroying and forgetting.

use windlass_provider::{ApplyFailure, ApplyRequest, Object};
use windlass_state::{Stored, Verb};
use windlass_value::Str;

use super::{Applier, Job};
use crate::walk::{Each, Errand, Frame, FrameScope, id_of};
use crate::{Action, Activity, Outcome, Stage};

impl Applier<'_> {
    pub(super) async fn destroy(&self, job: Job<'_>) -> Outcome {
        let change = job.change;
        let replaced = self
            .deposed
            .borrow()
            .get(&change.addr)
            .filter(|_| change.action == Action::CreateThenDelete)
            .cloned();
        let deposed = change.deposed.clone().or(replaced);
        let Some(stored) = self.instance(job).object(deposed.as_ref()).cloned() else { return Ok(()) };
        let mut errand =
            Errand::begin(&self.walk, job.node, &change.addr, deposed.as_ref(), change.provider_key.clone())
                .await?;
        errand.line.reveal(&change.before);
        errand.line.start(Activity::Destroy, id_of(&change.before));
        let destroyed = self.remove(job, &mut errand, deposed.as_ref(), &stored).await;
        errand.line.release_slot();
        destroyed.inspect_err(|_| errand.line.report(Stage::Failed))?;
        self.complete(job, deposed.as_ref(), Activity::Destroy, None);
        Ok(())
    }

    async fn remove(
        &self,
        job: Job<'_>,
        errand: &mut Errand<'_>,
        deposed: Option<&Str>,
        stored: &Stored,
    ) -> Outcome {
        let (addr, prior) = (&job.change.addr, Self::before(job, stored));
        if !stored.tainted && deposed.is_none() && !job.node.provisioners.is_empty() {
            // Its module instance may be gone, and these provisioners need nothing from it.
            let graph = self.walk.graph;
            let frame =
                Frame::new(graph, graph.nodes[job.id].module, addr.module().clone(), None, Each::default());
            let each = Each::new(addr.key.clone(), None);
            self.provision(
                errand,
                FrameScope::new(&self.walk, &frame).with_each(&each).with_self(&prior.value),
                true,
            )
            .await?;
        }
        self.intend(job, errand, Verb::Destroy)?;
        let nothing = Object { private: job.change.private.clone(), ..errand.absent().object };
        let request = ApplyRequest {
            type_name: errand.type_name(),
            prior: &prior.object,
            planned: &nothing,
            config: &nothing.value,
            pinned: None,
        };
        let (left, failure) = match errand.provider.apply(&errand.line.call, request).await {
            Ok(object) if object.value.is_null() => {
                return self.settle(job, |instance| instance.set(deposed, None));
            }
            Ok(object) => (
                Some(object),
                errand.provider_fault(
                    "Provider returned invalid result object after apply",
                    "A destroy left an object",
                ),
            ),
            Err(ApplyFailure { problems, left }) => {
                (left, errand.line.located::<()>(Err(problems)).err().unwrap_or_default())
            }
        };
        // After an error the object is taken to exist, whatever the provider returned.
        let left = left.filter(|it| !it.value.is_null()).and_then(|it| errand.conforming(it).ok());
        let left = left
            .and_then(|object| errand.store(&errand.live(object, &prior.value.path_marks()), stored).ok());
        self.settle(job, |instance| left.into_iter().for_each(|left| instance.set(deposed, Some(left))))?;
        Err(failure)
    }

    pub(super) fn forget(&self, job: Job<'_>) -> Outcome {
        self.settle(job, |instance| instance.set(job.change.deposed.as_ref(), None))?;
        self.complete(job, job.change.deposed.as_ref(), Activity::Forget, None);
        Ok(())
    }
}
