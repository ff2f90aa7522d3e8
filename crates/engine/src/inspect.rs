//! Looking at the configuration with the values that a state or a plan gives its resources, for
//! `console` and the assertions of tests.

use std::collections::BTreeMap;

use windlass_config::{Config, Inputs};
use windlass_lang::{ProviderFunction, Scope};
use windlass_state::{Instance, State};
use windlass_syntax::{Call, Diagnostic, Diagnostics, Traversal};
use windlass_value::Value;
use windlass_value::addr::InstanceAddr;

use crate::graph::{Graph, Kind, Purpose};
use crate::providers::Providers;
use crate::walk::{FrameScope, Phase, Start, Walk, stored_value};
use crate::{Engine, Outcome, Plan, PlanMode};

#[derive(Clone, Copy)]
pub enum Basis<'a> {
    State(&'a State),
    Plan(&'a Plan),
}

/// The root module's scope, in which `output.NAME` is a reference too.
struct RootScope<'s>(FrameScope<'s>);

impl Scope for RootScope<'_> {
    fn variable(&self, traversal: &Traversal) -> Outcome<(Value, usize)> {
        let Some(name) = traversal.attr(0).filter(|_| &*traversal.root == "output") else {
            return self.0.variable(traversal);
        };
        let graph = self.0.walk.graph;
        let missing = || {
            Diagnostic::error(
                "Reference to undeclared output",
                format!("The root module has no output {name:?}."),
            )
            .at(&traversal.span)
        };
        let id = graph.names[Config::ROOT].outputs.get(name).ok_or_else(missing)?;
        Ok((self.0.frame.value(&graph.nodes[*id]).unwrap_or_else(Value::dynamic), 1))
    }

    fn runs_impure_functions(&self) -> bool {
        self.0.runs_impure_functions()
    }

    fn plan_timestamp(&self) -> Option<&str> {
        self.0.plan_timestamp()
    }

    fn provider_function(&self, call: &Call) -> Outcome<Option<ProviderFunction<'_>>> {
        self.0.provider_function(call)
    }
}

impl Engine<'_> {
    pub(crate) fn survey<'w>(
        &'w self,
        graph: &'w Graph<'w>,
        providers: &'w Providers<'w>,
        basis: Basis<'w>,
        inputs: &'w Inputs,
    ) -> Walk<'w> {
        static NOTHING_UNFINISHED: BTreeMap<InstanceAddr, windlass_state::Intent> = BTreeMap::new();
        let (phase, timestamp) = match basis {
            Basis::State(_) => (Phase::Apply(PlanMode::RefreshOnly), None),
            Basis::Plan(plan) => (Phase::Plan(PlanMode::RefreshOnly), Some(&*plan.timestamp)),
        };
        let start = Start { phase, inputs, timestamp, converge: false, unfinished: &NOTHING_UNFINISHED };
        let walk = Walk::new(self, graph, providers, start);
        match basis {
            Basis::Plan(plan) => walk.seed_from(plan),
            Basis::State(state) => state
                .instances()
                .for_each(|(addr, instance)| seed_stored(&walk, &addr, instance).unwrap_or_default()),
        }
        walk
    }

    /// Runs `read` with the root module's scope. No provider is configured, and what cannot be evaluated is unknown.
    pub async fn inspect<Read>(
        &self,
        basis: Basis<'_>,
        inputs: &Inputs,
        read: impl FnOnce(&dyn Scope) -> Read,
    ) -> Outcome<Read> {
        let (graph, providers) =
            Graph::build(self, Purpose::Run, &State::default(), &[], &mut Diagnostics::new()).await?;
        let walk = &self.survey(&graph, &providers, basis, inputs);
        let visit =
            |id| async move { walk.attempt(walk.evaluate_node(id)).await || !self.cancel.is_cancelled() };
        graph.dag.run(|id| (!matches!(graph.nodes[id].kind, Kind::Provider(_))).then(|| visit(id))).await;
        Ok(read(&RootScope(FrameScope::new(walk, &walk.root))))
    }
}

/// `None` if the object has no block, or does not fit its schema as it is.
fn seed_stored(walk: &Walk<'_>, addr: &InstanceAddr, instance: &Instance) -> Option<()> {
    let (id, stored) = (walk.graph.declared_node(&addr.parent.block())?, instance.current.as_ref()?);
    walk.seed(id, addr, stored_value(walk.graph.resource(id)?, stored)?);
    Some(())
}
