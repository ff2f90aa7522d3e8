//! Joining operations through barriers, so that n operations and m dependants take n + m edges.
//!
//! The operations of one kind on one block form a group: once in each module instance, and once
//! over all of them. A group has a gate that its operations wait for, and an end that waits for them.

use foldhash::HashMap;
use windlass_value::addr::ModuleInstance;

use crate::dag::Dag;
use crate::graph::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Creates, updates or reads.
    Make,
    /// Changes nothing, but tests conditions or reports an import.
    Confirm,
    Destroy,
    /// The destroy of `create_before_destroy`.
    DestroyLast,
    Forget,
}

#[derive(Clone, Copy)]
struct Group {
    gate: usize,
    end: usize,
}

/// The module instance, where the two blocks are in the same module. Otherwise all instances count.
pub type Scope<'a> = Option<&'a ModuleInstance>;

#[derive(Default)]
pub struct Barriers<'a> {
    pub dag: Dag,
    groups: HashMap<(NodeId, Scope<'a>, Part), Group>,
    /// Edges between providers, which give way if they would close a cycle.
    yielding: Vec<(usize, usize)>,
}

impl<'a> Barriers<'a> {
    fn group(&mut self, block: NodeId, scope: Scope<'a>, part: Part) -> Group {
        if let Some(group) = self.groups.get(&(block, scope, part)) {
            return *group;
        }
        let group = Group { gate: self.dag.add(), end: self.dag.add() };
        self.groups.insert((block, scope, part), group);
        if scope.is_some() {
            self.enter(group.gate, group.end, (block, None, part));
        }
        group
    }

    fn enter(&mut self, first: usize, last: usize, (block, scope, part): (NodeId, Scope<'a>, Part)) {
        let group = self.group(block, scope, part);
        self.dag.wait(first, group.gate);
        self.dag.wait(group.end, last);
    }

    pub fn add_operation(&mut self, block: NodeId, module: &'a ModuleInstance, part: Part) -> usize {
        let operation = self.dag.add();
        self.enter(operation, operation, (block, Some(module), part));
        operation
    }

    /// Makes `reader` wait until the block's instances have their values.
    pub fn wait_for_values(&mut self, reader: usize, block: NodeId, scope: Scope<'a>) {
        for part in [Part::Make, Part::Confirm] {
            self.groups
                .get(&(block, scope, part))
                .into_iter()
                .for_each(|group| self.dag.wait(reader, group.end));
        }
    }

    /// Orders an operation against those of a block that its object depends on according to state.
    pub fn order_against_stored(
        &mut self,
        (operation, own): (usize, Part),
        block: NodeId,
        scope: Scope<'a>,
        shares_provider: bool,
    ) {
        for part in [Part::Make, Part::Destroy, Part::DestroyLast] {
            let Some(group) = self.groups.get(&(block, scope, part)) else { continue };
            let (later, earlier) = match (own, part) {
                (Part::Confirm | Part::Forget, _) | (Part::Make, Part::Make) => continue,
                (Part::Make, Part::Destroy) | (Part::DestroyLast, Part::Make) => (operation, group.end),
                _ => (group.gate, operation),
            };
            if shares_provider || own == Part::Make {
                self.dag.wait(later, earlier)
            } else {
                self.yielding.push((later, earlier))
            }
        }
    }

    /// The finished graph, or a cycle in it.
    pub fn finish(self) -> Result<Dag, Vec<usize>> {
        let (mut firm, mut all) = (self.dag.clone(), self.dag);
        self.yielding.iter().for_each(|(later, earlier)| all.wait(*later, *earlier));
        if all.sorted().is_ok() {
            return Ok(all);
        }
        firm.sorted()?;
        for (later, earlier) in self.yielding {
            if !firm.closure([earlier], |_| true)[later] {
                firm.wait(later, earlier);
            }
        }
        Ok(firm)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use windlass_value::addr::InstanceKey;

    use super::*;

    /// Blocks 0 to 2 are in a module with two instances, and blocks 3 to 5 in another.
    #[derive(Clone, Debug)]
    struct Operation {
        block: usize,
        instance: usize,
        part: Part,
        dependencies: Vec<usize>,
    }

    fn operations() -> impl Strategy<Value = Vec<Operation>> {
        let part = prop::sample::select(vec![Part::Make, Part::Confirm, Part::Destroy, Part::DestroyLast]);
        let one = (0..6usize, 0..2usize, part, prop::collection::vec(0..6usize, 0..3)).prop_map(
            |(block, instance, part, mut dependencies)| {
                dependencies.retain(|dependency| *dependency < block);
                Operation { block, instance, part, dependencies }
            },
        );
        prop::collection::vec(one, 0..14)
    }

    /// An edge for every pair, by the rules as OpenTofu states them.
    fn naive(operations: &[Operation]) -> Dag {
        let mut dag = Dag::with_nodes(operations.len());
        for (at, dependant) in operations.iter().enumerate() {
            for (other, dependency) in
                operations.iter().enumerate().filter(|(_, it)| dependant.dependencies.contains(&it.block))
            {
                let are_strangers =
                    dependant.block / 3 == dependency.block / 3 && dependant.instance != dependency.instance;
                match (dependant.part, dependency.part) {
                    _ if are_strangers => {}
                    (Part::Make | Part::Confirm, Part::Make | Part::Confirm) => dag.wait(at, other),
                    (Part::Confirm, _) | (_, Part::Confirm) => {}
                    (Part::Make, Part::Destroy) => dag.wait(at, other),
                    (Part::Make, _) => dag.wait(other, at),
                    (Part::DestroyLast, Part::Make) => dag.wait(at, other),
                    _ => dag.wait(other, at),
                }
            }
        }
        dag
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn barriers_order_exactly_the_pairs_that_a_full_graph_does(operations in operations()) {
            let modules = [0, 1].map(|index| ModuleInstance::default().child(&"m".into(), InstanceKey::Index(index)));
            let mut barriers = Barriers::default();
            let ids: Vec<_> = operations.iter().map(|it| barriers.add_operation(it.block, &modules[it.instance], it.part)).collect();
            for (id, operation) in ids.iter().zip(&operations) {
                for &block in &operation.dependencies {
                    let scope = (block / 3 == operation.block / 3).then_some(&modules[operation.instance]);
                    barriers.order_against_stored((*id, operation.part), block, scope, true);
                    if matches!(operation.part, Part::Make | Part::Confirm) {
                        barriers.wait_for_values(*id, block, scope);
                    }
                }
            }
            let expected = naive(&operations);
            for (at, id) in ids.iter().enumerate() {
                let reached = barriers.dag.closure([*id], |_| true);
                prop_assert_eq!(ids.iter().map(|id| reached[*id]).collect::<Vec<_>>(), expected.closure([at], |_| true));
            }
            prop_assert_eq!(barriers.finish().is_ok(), expected.sorted().is_ok());
        }
    }

    #[test]
    fn an_edge_between_providers_gives_way_only_to_a_cycle() {
        let root = ModuleInstance::default();
        let destroys_release_first = |needs_new_cluster| {
            let mut barriers = Barriers::default();
            let [old_cluster, new_cluster] =
                [Part::Destroy, Part::Make].map(|part| barriers.add_operation(0, &root, part));
            let release = barriers.add_operation(1, &root, Part::Destroy);
            barriers.dag.wait(new_cluster, old_cluster);
            if needs_new_cluster {
                barriers.dag.wait(release, new_cluster);
            }
            barriers.order_against_stored((release, Part::Destroy), 0, Some(&root), false);
            barriers.finish().unwrap().closure([old_cluster], |_| true)[release]
        };
        assert!(destroys_release_first(false) && !destroys_release_first(true));
    }
}
