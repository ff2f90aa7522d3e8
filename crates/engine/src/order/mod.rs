//! Turning a plan into operations with edges. Every ordering decision of apply is made here.

mod barriers;

use foldhash::{HashMap, HashSet};
use windlass_config::{Config, Repetition};
use windlass_syntax::Diagnostic;
use windlass_value::addr::{InstanceAddr, InstanceKey, Mode, ModuleInstance, ModulePath};

pub use barriers::Part;

use crate::dag::Dag;
use crate::graph::{Graph, Kind, NodeId, ResourceNode, Selection};
use crate::{Action, Change, Deferral, Outcome, Plan, PlanMode};
use barriers::{Barriers, Scope};

#[derive(Clone, Copy)]
pub enum Task<'a> {
    /// Evaluates a node that is not a resource.
    Evaluate(NodeId),
    /// Finds a block's `each` values in one module instance, or opens its ephemeral instances.
    Expand(NodeId, &'a ModuleInstance),
    Operation(NodeId, &'a Change, Part),
}

pub struct Order<'a> {
    /// Its first nodes are those of the static graph. Nodes with no task are barriers.
    pub dag: Dag,
    pub tasks: HashMap<usize, Task<'a>>,
    /// By operation: whether the object that it makes is stored as `create_before_destroy`.
    pub creates_first: Vec<bool>,
}

struct Builder<'a> {
    graph: &'a Graph<'a>,
    plan: &'a Plan,
    barriers: Barriers<'a>,
    operations: Vec<(usize, NodeId, &'a Change, Part)>,
    /// The operation that gives an instance its value.
    makers: HashMap<(NodeId, &'a ModuleInstance, &'a InstanceKey), (usize, Part)>,
    /// Stands for everything that a block waits for in one module instance. Order passes through it
    /// even when none of the block's instances changes.
    entries: HashMap<(NodeId, &'a ModuleInstance), usize>,
    instances: HashMap<ModulePath, Vec<&'a ModuleInstance>>,
}

impl<'a> Order<'a> {
    pub fn new(graph: &'a Graph<'a>, plan: &'a Plan) -> Outcome<Self> {
        let mut builder = Builder {
            graph,
            plan,
            barriers: Barriers::default(),
            operations: Vec::new(),
            makers: HashMap::default(),
            entries: HashMap::default(),
            instances: HashMap::default(),
        };
        builder.barriers.dag = Dag::with_nodes(graph.nodes.len());
        plan.modules
            .iter()
            .for_each(|module| builder.instances.entry(module.path()).or_default().push(module));
        plan.changes.iter().try_for_each(|change| builder.add_operations(change))?;
        builder.link_references();
        let creates_first = builder.creates_first();
        builder.link_operations();
        let tasks = builder.tasks();
        match builder.barriers.finish() {
            Ok(dag) => Ok(Self { dag, tasks, creates_first }),
            Err(cycle) => Err(cycle_error(graph, &tasks, &cycle).into()),
        }
    }
}

fn cycle_error(graph: &Graph<'_>, tasks: &HashMap<usize, Task<'_>>, cycle: &[usize]) -> Diagnostic {
    let name = |id: &usize| match *tasks.get(id)? {
        Task::Operation(_, change, Part::Destroy | Part::DestroyLast) => {
            Some(format!("{} (destroy)", change.addr))
        }
        Task::Operation(_, change, _) => Some(change.addr.to_string()),
        Task::Evaluate(id) => Some(graph.describe(id).0),
        Task::Expand(..) => None,
    };
    let detail = "Each of these has to come after the next, going by the configuration and by the dependencies in state. \
                  Apply part of the change first, with -target.";
    Diagnostic::error(
        format!("Cycle: {}", cycle.iter().filter_map(name).collect::<Vec<_>>().join(", ")),
        detail,
    )
}

impl<'a> Builder<'a> {
    fn add_operations(&mut self, change: &'a Change) -> Outcome {
        let InstanceAddr { parent, key } = &change.addr;
        let id = self.graph.resource_node(&parent.block(), &change.provider);
        let missing = || {
            Diagnostic::error(
                "Damaged plan",
                format!("Its configuration does not account for {}.", change.addr),
            )
        };
        let (id, node) = id.and_then(|id| Some((id, self.graph.resource(id)?))).ok_or_else(missing)?;
        let stored = self.plan.prior_state.instance(&change.addr).and_then(|it| it.current.as_ref());
        let parts: &[Part] = match change.action {
            Action::NoOp
                if change.importing.is_some()
                    || node.block.is_some_and(|it| it.lifecycle.has_conditions()) =>
            {
                &[Part::Confirm]
            }
            Action::NoOp => &[],
            Action::Create | Action::Update | Action::Read => &[Part::Make],
            Action::DeleteThenCreate => &[Part::Make, Part::Destroy],
            Action::CreateThenDelete => &[Part::Make, Part::DestroyLast],
            Action::Delete
                if change.deposed.is_some() || stored.is_some_and(|it| it.create_before_destroy) =>
            {
                &[Part::DestroyLast]
            }
            Action::Delete => &[Part::Destroy],
            Action::Forget => &[Part::Forget],
        };
        for &part in parts {
            let operation = self.barriers.add_operation(id, &parent.module, part);
            self.operations.push((operation, id, change, part));
            if matches!(part, Part::Make | Part::Confirm) {
                self.makers.insert((id, &parent.module, key), (operation, part));
            }
        }
        Ok(())
    }

    fn instances_of(&self, node: &ResourceNode<'_>) -> Vec<&'a ModuleInstance> {
        self.instances.get(&node.addr.module).filter(|_| node.block.is_some()).cloned().unwrap_or_default()
    }

    fn link_references(&mut self) {
        let graph = self.graph;
        for (id, node) in graph.resources() {
            for module in self.instances_of(node) {
                let entry = self.barriers.dag.add();
                self.entries.insert((id, module), entry);
                self.barriers.dag.wait(id, entry);
            }
        }
        for (&(id, module, key), &(maker, _)) in &self.makers {
            self.barriers.dag.wait(maker, self.entries.get(&(id, module)).copied().unwrap_or(id));
            let leaders =
                graph.resource(id).into_iter().flat_map(|node| &node.leaders).filter(|it| *it != key);
            for (leader, _) in leaders.filter_map(|leader| self.makers.get(&(id, module, leader))) {
                self.barriers.dag.wait(maker, *leader);
            }
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            let readers: Vec<(usize, Scope)> = match graph.resource(id) {
                Some(resource) => self
                    .instances_of(resource)
                    .into_iter()
                    .map(|it| (self.entries[&(id, it)], Some(it)))
                    .collect(),
                None => vec![(id, None)],
            };
            for (reader, scope) in readers {
                node.needs.iter().for_each(|(need, key)| self.wait_for(reader, *need, scope, key.as_ref()));
            }
        }
    }

    fn wait_for(&mut self, reader: usize, need: NodeId, scope: Scope<'a>, key: Option<&'a InstanceKey>) {
        let entry = scope.and_then(|module| self.entries.get(&(need, module)));
        self.barriers.dag.wait(reader, entry.copied().unwrap_or(need));
        let Some(resource) = self.graph.resource(need) else { return };
        let Some(key) = key else { return self.barriers.wait_for_values(reader, need, scope) };
        for module in scope.map_or_else(|| self.instances_of(resource), |module| vec![module]) {
            match self.makers.get(&(need, module, key)) {
                Some((maker, _)) => self.barriers.dag.wait(reader, *maker),
                // As in OpenTofu, an instance with nothing to do stands for its whole block.
                None => self.barriers.wait_for_values(reader, need, Some(module)),
            }
        }
    }

    fn link_operations(&mut self) {
        let (graph, by_name) = (self.graph, self.graph.resources_by_name());
        let everything_else = self.barriers.dag.add();
        for &(operation, id, change, part) in &self.operations {
            let Some(node) = graph.resource(id) else { continue };
            let (module, dag) = (change.addr.module(), &mut self.barriers.dag);
            match (part, self.makers.get(&(id, module, &change.addr.key))) {
                (Part::Destroy, Some(&(maker, Part::Make))) => dag.wait(maker, operation),
                (Part::DestroyLast, Some(&(maker, Part::Make))) => dag.wait(operation, maker),
                _ => {}
            }
            if part != Part::Forget {
                dag.wait(operation, node.provider.node);
            }
            // A check looks at the world as the apply leaves it.
            if node.block.is_some_and(|block| block.check.is_some()) {
                dag.wait(operation, everything_else)
            } else {
                dag.wait(everything_else, operation)
            }

            let instance = self.plan.prior_state.instance(&change.addr);
            let stored = instance.and_then(|it| it.current.as_ref().or(it.object(change.deposed.as_ref())));
            // What is not there yet goes by the configuration.
            let is_new = instance.is_none_or(|it| it.current.is_none()) && change.deposed.is_none();
            let names = stored.filter(|_| !is_new).map_or(&node.dependencies, |it| &it.dependencies).iter();
            for &block in
                names.filter_map(|name| by_name.get(&**name).copied()).flatten().filter(|block| **block != id)
            {
                let Some(other) = graph.resource(block) else { continue };
                let scope = (other.addr.module == node.addr.module).then_some(module);
                self.barriers.order_against_stored(
                    (operation, part),
                    block,
                    scope,
                    other.provider.node == node.provider.node,
                );
            }
        }
    }

    /// An apply passes the setting on only from the objects that it makes, as OpenTofu's does.
    /// The next plan stores it for the rest.
    fn creates_first(&self) -> Vec<bool> {
        let has_it = |(_, id, change, part): &&(usize, NodeId, &Change, Part)| {
            let block = self.graph.resource(*id).and_then(|node| node.block);
            matches!(part, Part::Make | Part::Confirm)
                && (change.action == Action::CreateThenDelete
                    || block.is_some_and(|it| it.lifecycle.create_before_destroy))
        };
        self.barriers
            .dag
            .closure(self.operations.iter().filter(has_it).map(|(operation, ..)| *operation), |_| true)
    }

    /// Only what some operation, output or check needs is evaluated, so an idle provider never starts.
    fn tasks(&self) -> HashMap<usize, Task<'a>> {
        let (graph, plan) = (self.graph, self.plan);
        let expanded: HashSet<_> = self.makers.keys().map(|(id, module, _)| (*id, *module)).collect();
        let active: HashSet<_> = expanded.iter().map(|(id, _)| *id).collect();
        let mut selection = Selection::new(graph, &plan.options, &plan.prior_state);
        if !plan.deferred.is_empty() {
            let is_cause = |id: &NodeId| plan.deferred.contains(&Deferral::Unknown(graph.describe(*id).0));
            selection.put_off(graph, (0..graph.nodes.len()).filter(is_cause));
        }
        let is_result = |id: &NodeId| match graph.nodes[*id].kind {
            Kind::Output(output)
                if graph.nodes[*id].module == Config::ROOT || !output.preconditions.is_empty() =>
            {
                plan.options.mode != PlanMode::Destroy
            }
            Kind::Check(_) | Kind::Validation(..) => plan.options.mode == PlanMode::Normal,
            _ => false,
        };
        let results = (0..graph.nodes.len()).filter(|id| selection.visits(*id)).filter(is_result);
        let called = self.operations.iter().filter(|(.., part)| *part != Part::Forget);
        let providers = called.filter_map(|(_, id, ..)| Some(graph.resource(*id)?.provider.node));
        let is_ephemeral = |id| graph.is_mode(id, Mode::Ephemeral);
        let looks_behind = |id| graph.resource(id).is_none() || active.contains(&id) || is_ephemeral(id);
        let needed = graph.dag.closure(results.chain(providers).chain(active.iter().copied()), looks_behind);

        let is_evaluated = |id: &NodeId| {
            needed[*id]
                && !matches!(graph.nodes[*id].kind, Kind::Resource(_) | Kind::Import(_) | Kind::Close(_))
        };
        let has_each = |id| {
            graph
                .resource(id)
                .and_then(|it| it.block)
                .is_some_and(|it| matches!(it.repetition, Repetition::ForEach(_)))
        };
        let entries = self.entries.iter().filter(|(key @ (id, _), _)| {
            if is_ephemeral(*id) { needed[*id] } else { has_each(*id) && expanded.contains(key) }
        });
        let evaluations = (0..graph.nodes.len()).filter(is_evaluated).map(|id| (id, Task::Evaluate(id)));
        let expansions = entries.map(|((id, module), entry)| (*entry, Task::Expand(*id, module)));
        let operations = self
            .operations
            .iter()
            .map(|&(operation, id, change, part)| (operation, Task::Operation(id, change, part)));
        evaluations.chain(expansions).chain(operations).collect()
    }
}
