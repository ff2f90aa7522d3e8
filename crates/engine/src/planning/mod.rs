//! Planning: deciding what happens to each object.

mod data;
mod deferral;
mod imports;
mod managed;
mod moves;
mod outputs;
mod removal;
mod resource;
mod triggers;
mod undeclared;

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use windlass_config::{Config, Inputs};
use windlass_state::{Intent, State};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{InstanceAddr, Mode, ModuleInstance, ProviderSource, ResourceAddr};
use windlass_value::{Marks, Str, Value};

use crate::graph::{Graph, Kind, NodeId, Purpose, Selection};
use crate::order::Order;
use crate::walk::{Phase, Start, Walk};
use crate::{Change, Deferral, Engine, Outcome, Plan, PlanMode, PlanOptions, Schemas};
use imports::Importing;
use moves::Moves;
pub use undeclared::Undeclared;

struct Planner<'a> {
    walk: Walk<'a>,
    options: &'a PlanOptions,
    selection: Selection<'a>,
    /// The state as it was stored, with objects at their new addresses.
    state: &'a State,
    moves: &'a Moves,
    /// What the state holds for each resource node.
    stored: HashMap<NodeId, Vec<&'a ResourceAddr>>,
    /// Each provider in the state, as it is spelt there.
    spellings: HashSet<&'a ProviderSource>,
    found: RefCell<Findings>,
}

#[derive(Default)]
struct Findings {
    refreshed: State,
    changes: BTreeMap<(InstanceAddr, Option<Str>), Change>,
    drift: Vec<Change>,
    values: Vec<(InstanceAddr, Value)>,
    ephemeral: Vec<(InstanceAddr, ProviderSource)>,
    imports: BTreeMap<InstanceAddr, Importing>,
    undeclared: Vec<Undeclared>,
    /// The module instances in which a resource node has changes.
    changed_in: HashMap<NodeId, HashSet<ModuleInstance>>,
    /// Resource nodes with an instance that has no object, in a plan that makes none.
    absent: HashSet<NodeId>,
    /// Resources with an instance that is updated or replaced.
    updated: HashSet<ResourceAddr>,
}

impl Engine<'_> {
    /// Validates, then plans. Without a plan, the diagnostics hold an error.
    pub async fn plan(
        &self,
        (state, unfinished): (&State, &BTreeMap<InstanceAddr, Intent>),
        inputs: &Inputs,
        options: &PlanOptions,
    ) -> (Option<Plan>, Diagnostics) {
        let mut diagnostics = Diagnostics::new();
        let timestamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let start = Start {
            phase: Phase::Plan(options.mode),
            inputs,
            timestamp: Some(&timestamp),
            converge: options.converge,
            unfinished,
        };
        inputs.check_declared(self.config.root(), &mut diagnostics);
        self.config
            .root()
            .variables
            .values()
            .for_each(|variable| drop(diagnostics.ok(inputs.resolve(variable))));
        let plan = self.plan_from(state.clone(), start, options, &mut diagnostics).await;
        (diagnostics.ok(plan).filter(|_| !diagnostics.has_errors()), diagnostics)
    }

    async fn plan_from(
        &self,
        mut state: State,
        start: Start<'_>,
        options: &PlanOptions,
        diagnostics: &mut Diagnostics,
    ) -> Outcome<Plan> {
        let moves = Moves::apply(self.config, &mut state, diagnostics);
        let undeclared: Vec<_> =
            self.config.imports_to_generate().filter(|_| options.finds_undeclared).collect();
        let (graph, providers) = Graph::build(self, Purpose::Run, &state, &undeclared, diagnostics).await?;
        diagnostics.extend(self.validate_graph(&graph, &providers).await);
        // After an error the variables are still checked, so that one run reports every bad input.
        let only_inputs = diagnostics.has_errors();
        let mut planned = Planner::new(Walk::new(self, &graph, &providers, start), options, &state, &moves);
        let planner = &planned;
        let visit = |id| {
            let is_visited =
                planner.selection.visits(id) && !(options.mode == PlanMode::Destroy && is_result(&graph, id));
            is_visited.then_some(async move {
                (!only_inputs || is_input(planner.walk.graph, id))
                    && planner.walk.attempt(planner.visit(id)).await
            })
        };
        let is_complete = graph.dag.run(visit).await;
        diagnostics.extend(planner.walk.finish(is_complete || only_inputs).await);
        if diagnostics.has_errors() {
            return Err(Diagnostics::new());
        }
        let deferred = planned.defer();
        crate::all_of([
            planned.check_moves(),
            if deferred.is_empty() { planned.check_imports() } else { Ok(()) },
        ])?;
        if options.is_partial() {
            let detail =
                "With -target or -exclude the plan may leave out changes that the configuration asks for.";
            diagnostics.push(Diagnostic::warning("Resource targeting is in effect", detail));
        }
        for addr in options.replace.iter().filter(|_| deferred.is_empty()) {
            if !planned.found.borrow().changes.contains_key(&(addr.clone(), None)) {
                let detail = format!(
                    "The plan has no instance {addr}. If its block has count or for_each, add the key."
                );
                diagnostics.push(Diagnostic::warning("Nothing matches a -replace option", detail));
            }
        }
        let plan = planned.conclude(deferred);
        Order::new(&graph, &plan)?;
        Ok(plan)
    }
}

fn is_input(graph: &Graph<'_>, id: NodeId) -> bool {
    matches!(graph.nodes[id].kind, Kind::Variable(_) | Kind::Validation(..) | Kind::Local(_) | Kind::Open(..))
}

/// Whether the node only reports on resources, so that a destroy has no use for it.
fn is_result(graph: &Graph<'_>, id: NodeId) -> bool {
    match &graph.nodes[id].kind {
        Kind::Output(_) => graph.nodes[id].module == Config::ROOT,
        Kind::Resource(resource) => resource.block.is_some_and(|block| block.check.is_some()),
        other => matches!(other, Kind::Check(_) | Kind::Import(_)),
    }
}

impl<'a> Planner<'a> {
    fn new(walk: Walk<'a>, options: &'a PlanOptions, state: &'a State, moves: &'a Moves) -> Self {
        let (mut stored, mut refreshed) = (HashMap::<_, Vec<_>>::default(), state.clone());
        for (addr, resource) in state.resources() {
            match walk.graph.resource_node(&addr.block(), &resource.provider) {
                Some(id) => stored.entry(id).or_default().push(addr),
                // A data source that is no longer declared is simply dropped.
                None if addr.resource.mode != Mode::Managed && !options.is_partial() => {
                    resource
                        .instances
                        .keys()
                        .for_each(|key| drop(refreshed.take(&addr.instance(key.clone()))));
                }
                None => {}
            }
        }
        Self {
            selection: Selection::new(walk.graph, options, state),
            spellings: state.resources().values().map(|resource| &resource.provider.source).collect(),
            found: RefCell::new(Findings { refreshed, ..Findings::default() }),
            walk,
            options,
            state,
            moves,
            stored,
        }
    }

    async fn visit(&self, id: NodeId) -> Outcome {
        match &self.walk.graph.nodes[id].kind {
            Kind::Resource(node) => match self.walk.graph.undeclared.get(&id) {
                Some(import) => self.read_undeclared(id, node, import).await,
                None => self.plan_block(id, node).await,
            },
            Kind::Import(import) => self.gather_imports(import),
            _ => self.walk.evaluate_node(id).await,
        }
    }

    fn conclude(&self, deferred: Vec<Deferral>) -> Plan {
        let (graph, outputs) = (self.walk.graph, self.output_changes());
        let Findings { refreshed, changes, mut drift, values, ephemeral, changed_in, undeclared, .. } =
            self.found.take();
        drift.sort_by(|a, b| a.addr.cmp(&b.addr));
        let changed = changed_in.keys().filter(|_| !drift.is_empty()).filter_map(|id| graph.resource(*id));
        let causes =
            changed.flat_map(|it| it.dependencies.iter().cloned().chain([it.addr.to_string().into()]));
        let relevant = causes.collect();
        let mut schemas = Schemas::default();
        for (_, node) in graph.resources() {
            schemas.insert(&node.provider.addr.source, &node.addr.resource, node.schema.clone());
        }
        let variables =
            graph.config.root().variables.values().filter(|it| !it.marks.contains(Marks::EPHEMERAL));
        let variables =
            variables.filter_map(|it| Some((it.name.clone(), self.walk.start.inputs.resolve(it).ok()?)));
        Plan {
            options: self.options.clone(),
            timestamp: self.walk.start.timestamp.unwrap_or_default().to_owned(),
            variables: variables.collect(),
            changes: changes.into_values().collect(),
            drift,
            relevant,
            outputs,
            deferred,
            ephemeral,
            prior_state: refreshed,
            values,
            modules: self.walk.module_instances(),
            checks: self.walk.checks.results(&[]),
            schemas,
            undeclared,
        }
    }
}
