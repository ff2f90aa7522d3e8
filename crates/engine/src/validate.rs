//! Validation: the configuration with every input unknown, and each block looked at once.

use std::collections::BTreeMap;

use windlass_config::Inputs;
use windlass_state::State;
use windlass_syntax::Diagnostics;
use windlass_value::Value;
use windlass_value::addr::{InstanceKey, ResourceAddr};

use crate::graph::{BoundProvisioner, Graph, Kind, NodeId, Purpose, ResourceNode};
use crate::providers::{Providers, errors};
use crate::walk::{Each, Errand, Frame, FrameScope, Phase, Start, Subject, Walk, for_all};
use crate::{Engine, Outcome, all_of};

impl Engine<'_> {
    /// Checks the configuration without state, inputs or a configured provider.
    pub async fn validate(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::new();
        let found =
            match Graph::build(self, Purpose::Validate, &State::default(), &[], &mut diagnostics).await {
                Ok((graph, providers)) => self.validate_graph(&graph, &providers).await,
                Err(errors) => errors,
            };
        diagnostics.extend(found);
        diagnostics
    }

    pub(crate) async fn validate_graph(&self, graph: &Graph<'_>, providers: &Providers<'_>) -> Diagnostics {
        let start = Start {
            phase: Phase::Validate,
            inputs: &Inputs::default(),
            timestamp: None,
            converge: false,
            unfinished: &BTreeMap::new(),
        };
        let walk = &Walk::new(self, graph, providers, start);
        // What has no value is unknown to its readers, so one error need not hide another.
        let visit =
            |id| async move { walk.attempt(validate_node(walk, id)).await || !self.cancel.is_cancelled() };
        walk.finish(graph.dag.run(|id| Some(visit(id))).await).await
    }
}

async fn validate_node(walk: &Walk<'_>, id: NodeId) -> Outcome {
    match &walk.graph.nodes[id].kind {
        Kind::Resource(node) => {
            for_all(&walk.frames_of(id), |frame| validate_resource(walk, node, frame)).await
        }
        _ => walk.evaluate_node(id).await,
    }
}

async fn validate_resource(walk: &Walk<'_>, node: &ResourceNode<'_>, frame: &Frame) -> Outcome {
    let Some(block) = node.block else { return Ok(()) };
    let addr =
        ResourceAddr { module: frame.addr.clone(), resource: block.addr.clone() }.instance(InstanceKey::None);
    let (each, own) = (Each::any(), Value::dynamic());
    let scope = FrameScope::new(walk, frame).with_each(&each).with_self(&own);
    let mut errand = Errand::begin(walk, node, &addr, None, InstanceKey::None).await?;
    let outcomes = [
        scope.expand(&block.repetition).map(drop),
        errand.configuration(&scope).await.map(drop),
        scope.check(Subject::Before(&addr), &block.lifecycle.preconditions),
        scope.check(Subject::After(&addr), &block.lifecycle.postconditions),
    ];
    let provisioner = |it: &BoundProvisioner| {
        let config = it.body.evaluate(it.runner.schema(), &scope)?;
        it.connection
            .iter()
            .try_for_each(|body| body.evaluate(it.runner.connection_schema(), &scope).map(drop))?;
        it.runner.validate(&config.unmarked_deep()).map_err(|problems| errors(problems, Some(&it.block.span)))
    };
    all_of(outcomes.into_iter().chain(node.provisioners.iter().map(provisioner)))
}
