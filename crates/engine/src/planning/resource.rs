//! Planning a resource block: which instances it has, which objects are left over, and keeping
//! what is decided about each.

use std::sync::Arc;

use foldhash::HashMap;
use windlass_state::Stored;
use windlass_syntax::Diagnostic;
use windlass_value::addr::{
    InstanceAddr, InstanceKey, Mode, ModuleInstance, ProviderConfigAddr, ResourceAddr,
};
use windlass_value::{Str, Value};

use super::Planner;
use crate::graph::{NodeId, ResourceNode};
use crate::walk::{Each, Errand, FrameScope, for_all};
use crate::{Action, Change, Outcome, PlanMode, all_of};

/// One object, declared or stored.
pub(super) struct Job<'j> {
    pub id: NodeId,
    pub node: &'j ResourceNode<'j>,
    pub addr: InstanceAddr,
    pub deposed: Option<&'j Str>,
    pub stored: Option<&'j Arc<Stored>>,
    pub is_declared: bool,
}

impl Planner<'_> {
    pub(super) async fn plan_block(&self, id: NodeId, node: &ResourceNode<'_>) -> Outcome {
        let frames = if node.block.is_some() { self.walk.frames_of(id) } else { Vec::new() };
        let mut declared = HashMap::<&ModuleInstance, Vec<Each>>::default();
        all_of(frames.iter().zip(node.block.iter().cycle()).map(|(frame, block)| {
            match FrameScope::new(&self.walk, frame).expand(&block.repetition)? {
                Some(instances) => drop(declared.insert(&frame.addr, instances)),
                None => frame.set_value(&self.walk.graph.nodes[id], Value::dynamic()),
            }
            Ok(())
        }))?;

        let wanted = frames.iter().flat_map(|frame| {
            let parent = ResourceAddr { module: frame.addr.clone(), resource: node.addr.resource.clone() };
            declared.get(&frame.addr).into_iter().flatten().map(move |each| {
                let addr = parent.instance(each.key.clone());
                let stored = self.state.instance(&addr).and_then(|instance| instance.current.as_ref());
                (
                    Job { id, node, addr, deposed: None, stored, is_declared: true },
                    Some(FrameScope::new(&self.walk, frame).with_each(each)),
                )
            })
        });
        let resources = self
            .stored
            .get(&id)
            .into_iter()
            .flatten()
            .filter_map(|addr| self.state.resources().get_key_value(addr));
        let left_over = resources.flat_map(|(parent, resource)| {
            let declared = declared.get(&parent.module).map_or(&[][..], Vec::as_slice);
            resource.instances.iter().flat_map(move |(key, instance)| {
                let is_declared = declared.binary_search_by(|each| each.key.cmp(key)).is_ok();
                let objects =
                    instance.objects().filter(move |(deposed, _)| deposed.is_some() || !is_declared);
                objects.map(move |(deposed, stored)| {
                    (
                        Job {
                            id,
                            node,
                            addr: parent.instance(key.clone()),
                            deposed,
                            stored: Some(stored),
                            is_declared: false,
                        },
                        None,
                    )
                })
            })
        });
        for_all(wanted.chain(left_over), |(job, scope)| self.plan_object(job, scope)).await
    }

    /// `scope` is given for a declared instance.
    async fn plan_object(&self, job: Job<'_>, scope: Option<FrameScope<'_>>) -> Outcome {
        let value = match (job.addr.resource().mode, scope) {
            (Mode::Managed, Some(scope)) => match self.plan_managed(&job, scope).await? {
                Some(value) => value,
                None => return Ok(()),
            },
            (Mode::Managed, None) => return self.plan_left_over(&job).await,
            (Mode::Data, Some(scope)) => self.plan_data(&job, scope).await?,
            (Mode::Ephemeral, Some(scope)) => {
                self.found
                    .borrow_mut()
                    .ephemeral
                    .push((job.addr.clone(), self.provider_addr(job.node).source));
                scope.open(job.node, &job.addr, self.has_pending_dependency(&job)).await?
            }
            (_, None) => {
                self.keep(&job, None);
                return Ok(());
            }
        };
        if let Some(scope) = scope {
            scope.frame.set_instance(&self.walk.graph.nodes[job.id], job.addr.key, value);
        }
        Ok(())
    }

    pub(super) async fn errand<'e>(
        &'e self,
        job: &Job<'e>,
        provider_key: InstanceKey,
    ) -> Outcome<Errand<'e>> {
        Errand::begin(&self.walk, job.node, &job.addr, job.deposed, provider_key).await
    }

    fn provider_addr(&self, node: &ResourceNode<'_>) -> ProviderConfigAddr {
        let source = &node.provider.addr.source;
        let stored = self.spellings.get(source).copied().cloned();
        let source = stored.unwrap_or_else(|| self.walk.engine.launcher.spelling(source));
        ProviderConfigAddr { source, ..node.provider.addr.clone() }
    }

    /// Sets or removes the object in the state that apply starts from.
    pub(super) fn keep(&self, job: &Job<'_>, object: Option<Arc<Stored>>) {
        let refreshed = &mut self.found.borrow_mut().refreshed;
        let mut instance = refreshed.instance(&job.addr).cloned().unwrap_or_default();
        instance.set(job.deposed, object);
        refreshed.put(&job.addr, &self.provider_addr(job.node), instance);
    }

    /// Keeps, for apply, the value of an instance that has no change.
    pub(super) fn unchanged(&self, job: &Job<'_>, value: Value) -> Value {
        self.found.borrow_mut().values.push((job.addr.clone(), value.clone()));
        value
    }

    pub(super) fn change(
        &self,
        job: &Job<'_>,
        errand: &Errand<'_>,
        action: Action,
        (before, after): (&Value, &Value),
    ) -> Change {
        let schema = &job.node.schema.block;
        let shows_moves = self.options.mode != PlanMode::Destroy || self.options.skip_refresh;
        Change {
            addr: job.addr.clone(),
            deposed: job.deposed.cloned(),
            moved_from: self.moves.origin(&job.addr).filter(|_| shows_moves).cloned(),
            importing: None,
            provider: self.provider_addr(job.node),
            provider_key: errand.provider_key.clone(),
            action,
            reason: None,
            before: before.clone(),
            after: after.clone(),
            replace_paths: Vec::new(),
            object_changes: Vec::new(),
            masked: [&schema.masked[..], &schema.masked_by_content(before), &schema.masked_by_content(after)]
                .concat(),
            pinned: None,
            private: Vec::new(),
        }
    }

    pub(super) fn decide(&self, job: &Job<'_>, change: Change) -> Outcome {
        let guard = job.node.block.filter(|block| block.lifecycle.prevent_destroy && job.deposed.is_none());
        if let Some(block) = guard.filter(|_| change.action.deletes()) {
            let detail = format!(
                "The plan would destroy {}, which has prevent_destroy. Remove that setting, or leave the resource out with -exclude.",
                job.addr
            );
            return Err(Diagnostic::error("Instance cannot be destroyed", detail).at(&block.span).into());
        }
        let found = &mut *self.found.borrow_mut();
        if change.action != Action::NoOp {
            found.changed_in.entry(job.id).or_default().insert(job.addr.module().clone());
        }
        if change.action == Action::Update || change.action.is_replace() {
            found.updated.insert(job.addr.parent.clone());
        }
        found.changes.insert((job.addr.clone(), job.deposed.cloned()), change);
        Ok(())
    }
}
