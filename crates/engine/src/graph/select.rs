//! The part of the graph that `-target` and `-exclude` leave.

use foldhash::HashMap;
use windlass_config::Config;
use windlass_state::State;
use windlass_value::addr::{InstanceAddr, Mode, Target};

use super::{Graph, Kind, NodeId, ResourceNode};
use crate::dag::Dag;
use crate::{PlanMode, PlanOptions};

pub struct Selection<'a> {
    options: &'a PlanOptions,
    /// Nodes that are evaluated.
    visited: Vec<bool>,
    /// Resources whose objects may change. The others are visited only for their values.
    changeable: Vec<bool>,
    /// What would be changeable if this were not a destroy.
    for_making: Vec<bool>,
    /// Nodes that inherit `create_before_destroy`, if not all that do in the whole graph.
    creating_first: Option<Vec<bool>>,
}

impl<'a> Selection<'a> {
    pub fn new(graph: &Graph<'_>, options: &'a PlanOptions, state: &State) -> Self {
        let count = graph.nodes.len();
        if !options.is_partial() {
            return Self {
                options,
                visited: vec![true; count],
                changeable: vec![true; count],
                for_making: vec![true; count],
                creating_first: None,
            };
        }
        // A resource must be made after what it depends on, and destroyed after what depends on it.
        let for_making = chosen(graph, options, &with_orphans(graph));
        let changeable = match options.mode {
            PlanMode::Destroy => chosen(graph, options, &stored_dependants(graph, state, &for_making)),
            _ => for_making.clone(),
        };
        let resources = graph.resources().map(|(id, _)| id).filter(|id| changeable[*id]);
        let outputs = graph.names[Config::ROOT].outputs.values().copied().filter(|id| {
            let behind = graph.dag.closure([*id], |_| true);
            let mut needed = graph.resources().filter(|(id, _)| behind[*id]).peekable();
            options.mode != PlanMode::Destroy
                && needed.peek().is_some()
                && needed.all(|(id, _)| changeable[id])
        });
        let variables = graph.names[Config::ROOT]
            .members
            .iter()
            .copied()
            .filter(|id| matches!(graph.nodes[*id].kind, Kind::Variable(_)));
        let reconsidered = graph.resources().map(|(id, _)| id).filter(|id| for_making[*id]);
        let visited =
            graph.dag.closure(resources.chain(reconsidered).chain(outputs).chain(variables), |_| true);
        let declares = |(id, it): &(NodeId, &ResourceNode<'_>)| {
            for_making[*id] && it.block.is_some_and(|block| block.lifecycle.create_before_destroy)
        };
        let creating_first =
            Some(graph.dag.closure(graph.resources().filter(declares).map(|(id, _)| id), |_| true));
        Self { options, visited, changeable, for_making, creating_first }
    }

    /// Leaves out these nodes and all that waits for them.
    pub fn put_off(&mut self, graph: &Graph<'_>, nodes: impl IntoIterator<Item = NodeId>) {
        let waiting = graph.dag.reversed().closure(nodes, |_| true);
        self.visited.iter_mut().zip(waiting).for_each(|(visited, waits)| *visited &= !waits);
    }

    pub fn visits(&self, id: NodeId) -> bool {
        self.visited[id]
    }

    /// Whether the plan may change an instance of the node.
    pub fn may_change(&self, id: NodeId, addr: &InstanceAddr) -> bool {
        self.changeable[id] && self.admits(addr)
    }

    /// Whether what state says of the instance's order is to be brought up to date with the configuration.
    pub fn reconsiders(&self, id: NodeId, addr: &InstanceAddr) -> bool {
        self.for_making[id] && self.admits(addr)
    }

    /// Whether the options name the instance itself. A deposed object is not planned as a mere prerequisite.
    pub fn names(&self, addr: &InstanceAddr) -> bool {
        let PlanOptions { targets, mode, .. } = self.options;
        *mode == PlanMode::Destroy || targets.is_empty() || targets.iter().any(|target| target.contains(addr))
    }

    /// A block that is left out does not pass `create_before_destroy` on.
    pub fn creates_first(&self, id: NodeId, node: &ResourceNode<'_>) -> bool {
        node.create_before_destroy && self.creating_first.as_ref().is_none_or(|it| it[id])
    }

    /// Whether a target names another instance of the same resource, in the same module instance.
    pub fn targets_sibling(&self, addr: &InstanceAddr) -> bool {
        self.options
            .targets
            .iter()
            .any(|target| matches!(target, Target::Resource(it) if it.parent == addr.parent))
    }

    /// Whether the keys in the options leave the instance in.
    pub fn admits(&self, addr: &InstanceAddr) -> bool {
        let PlanOptions { targets, excludes, .. } = self.options;
        let mut own_targets = targets.iter().filter(|target| target.touches(&addr.parent.block())).peekable();
        (own_targets.peek().is_none() || own_targets.any(|target| target.contains(addr)))
            && !excludes.iter().any(|target| target.contains(addr))
    }
}

/// The targets and all that they wait for, or else all that does not wait for something excluded.
fn chosen(graph: &Graph<'_>, options: &PlanOptions, prerequisites: &Dag) -> Vec<bool> {
    let named = |targets: &[Target]| {
        let is_named =
            |(_, it): &(NodeId, &ResourceNode<'_>)| targets.iter().any(|target| target.touches(&it.addr));
        graph.resources().filter(is_named).map(|(id, _)| id).collect::<Vec<_>>()
    };
    if !options.targets.is_empty() {
        return prerequisites.closure(named(&options.targets), |_| true);
    }
    // What waits for a block goes whole, even if only an instance of that block is excluded.
    let (dependants, named) = (prerequisites.reversed(), named(&options.excludes));
    let mut excluded =
        dependants.closure(named.iter().flat_map(|id| dependants.waits_of(*id)).copied(), |_| true);
    for id in named {
        let mut matching = options
            .excludes
            .iter()
            .filter(|it| graph.resource(id).is_some_and(|node| it.touches(&node.addr)));
        excluded[id] |= !matching.all(Target::has_keys);
    }
    excluded.iter().map(|excluded| !excluded).collect()
}

/// The graph, with each module as a whole also waiting for what only the state still has in it.
fn with_orphans(graph: &Graph<'_>) -> Dag {
    let mut dag = graph.dag.clone();
    graph.orphans_by_close().for_each(|(close, orphan)| dag.wait(close, orphan));
    dag
}

/// A graph in which each resource waits for those that depend on it according to state, as refreshing
/// the resources in `for_making` leaves it.
fn stored_dependants(graph: &Graph<'_>, state: &State, for_making: &[bool]) -> Dag {
    let mut dag = Dag::with_nodes(graph.nodes.len());
    let by_name = graph.resources_by_name();
    for (addr, resource) in state.resources().iter().filter(|(addr, _)| addr.resource.mode == Mode::Managed) {
        let Some(id) = graph.resource_node(&addr.block(), &resource.provider) else { continue };
        let stored = resource
            .instances
            .values()
            .flat_map(|it| it.objects())
            .flat_map(|(_, it)| it.dependencies.iter());
        let declared = graph
            .resource(id)
            .filter(|_| for_making[id])
            .into_iter()
            .flat_map(|node| node.dependencies.iter());
        for dependency in stored.chain(declared).filter_map(|name| by_name.get(&**name).copied()).flatten() {
            dag.wait(*dependency, id);
        }
    }
    dag
}

impl Graph<'_> {
    /// Resource nodes by their address as state spells it in dependencies.
    pub fn resources_by_name(&self) -> HashMap<String, &[NodeId]> {
        self.resource_nodes.iter().map(|(addr, ids)| (addr.to_string(), &ids[..])).collect()
    }
}
