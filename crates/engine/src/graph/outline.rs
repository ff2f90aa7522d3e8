//! The graph as people want to see it: only the resource blocks.

use std::collections::{BTreeMap, BTreeSet};

use windlass_state::State;
use windlass_syntax::Diagnostics;
use windlass_value::addr::BlockAddr;

use super::{Graph, NodeId, Purpose};
use crate::{Engine, Outcome};

impl Engine<'_> {
    /// Each resource block with those it depends on, but for any that it also reaches through another.
    pub async fn outline(&self) -> Outcome<BTreeMap<BlockAddr, BTreeSet<BlockAddr>>> {
        let (graph, _) =
            Graph::build(self, Purpose::Validate, &State::default(), &[], &mut Diagnostics::new()).await?;
        let order = graph.dag.sorted().unwrap_or_default();
        let ancestors = graph.ancestors(&order);
        let mut nearest = vec![BTreeSet::<NodeId>::new(); graph.nodes.len()];
        for &id in &order {
            let mut found = BTreeSet::new();
            for &need in graph.dag.waits_of(id) {
                match graph.resource(need) {
                    Some(_) => found.extend([need]),
                    None => found.extend(&nearest[need]),
                }
            }
            let implied: BTreeSet<_> = found.iter().flat_map(|it| ancestors[*it].iter().copied()).collect();
            nearest[id] = &found - &implied;
        }
        let addr = |id: &NodeId| Some(graph.resource(*id)?.addr.clone());
        let needs = |id: NodeId| nearest[id].iter().filter_map(addr).collect();
        Ok(graph.resources().map(|(id, node)| (node.addr.clone(), needs(id))).collect())
    }
}
