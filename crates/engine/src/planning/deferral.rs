//! Putting off what has instances that are not known yet, with all that depends on it.

use foldhash::HashSet;
use windlass_config::Repetition;
use windlass_value::Str;

use super::Planner;
use crate::graph::{Kind, NodeId};
use crate::{Action, Deferral};

fn repetition<'c>(kind: &Kind<'c>) -> Option<&'c Repetition> {
    match kind {
        Kind::Resource(resource) => resource.block.map(|block| &block.repetition),
        Kind::Provider(provider) => provider.block.map(|block| &block.repetition),
        Kind::Open(_, call) => Some(&call.repetition),
        Kind::Import(import) => Some(&import.repetition),
        _ => None,
    }
}

impl Planner<'_> {
    /// The nodes whose instances the walk found to be unknown.
    fn unexpanded(&self) -> Vec<NodeId> {
        let (graph, places) = (self.walk.graph, self.walk.unexpanded.borrow());
        let is_unexpanded = |id: &NodeId| {
            let expr = repetition(&graph.nodes[*id].kind).and_then(Repetition::expr);
            expr.is_some_and(|expr| places.contains(&(graph.nodes[*id].module, expr.span().clone())))
        };
        (0..graph.nodes.len()).filter(is_unexpanded).collect()
    }

    /// After the walk: narrows the plan to what it reached, and lists the rest.
    pub(super) fn defer(&mut self) -> Vec<Deferral> {
        let (graph, causes) = (self.walk.graph, self.unexpanded());
        if causes.is_empty() {
            return Vec::new();
        }
        let wanted: Vec<_> =
            graph.resources().map(|(id, _)| id).filter(|id| self.selection.visits(*id)).collect();
        self.selection.put_off(graph, causes.iter().copied());
        let waiting: Vec<_> = wanted.into_iter().filter(|id| !self.selection.visits(*id)).collect();

        // An object stays for as long as one that is put off may be using it.
        let stored = waiting.iter().filter_map(|id| self.stored.get(id)).flatten();
        let instances =
            stored.filter_map(|addr| self.state.resources().get(addr)).flat_map(|it| it.instances.values());
        let in_use: HashSet<&Str> =
            instances.flat_map(|it| it.objects()).flat_map(|(_, it)| it.dependencies.iter()).collect();
        let mut deferred = Vec::new();
        self.found.get_mut().changes.retain(|(addr, _), change| {
            let stays = change.action == Action::Delete
                && in_use.contains(&Str::from(addr.parent.block().to_string()));
            deferred.extend(stays.then(|| Deferral::Destroy(addr.clone())));
            !stays
        });
        let dependants = waiting.into_iter().filter(|id| !causes.contains(id));
        let dependants = dependants.map(|id| Deferral::Dependant(graph.describe(id).0));
        causes
            .iter()
            .map(|id| Deferral::Unknown(graph.describe(*id).0))
            .chain(dependants)
            .chain(deferred)
            .collect()
    }
}
