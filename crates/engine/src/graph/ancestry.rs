//! What follows from indirect dependencies.

use std::rc::Rc;

use windlass_config::{Config, ResourceBlock};
use windlass_syntax::Traversal;
use windlass_value::Str;
use windlass_value::addr::Mode;

use super::{Graph, Kind, NodeId, Referent};

/// Resource nodes, sorted. A node that adds nothing to one set shares it.
type Set = Rc<[NodeId]>;

impl Graph<'_> {
    /// By node, the resources that it depends on. `order` has every node after those it needs.
    pub(super) fn ancestors(&self, order: &[NodeId]) -> Vec<Set> {
        let mut ancestors = vec![Set::default(); self.nodes.len()];
        for &id in order {
            ancestors[id] = self.merge_ancestors(id, &ancestors);
        }
        ancestors
    }

    pub(super) fn trace_ancestry(&mut self, order: &[NodeId]) {
        let ancestors = self.ancestors(order);
        // Destroying last only works if everything that the resource depends on does the same.
        let declared =
            self.resources().filter(|(_, resource)| resource.create_before_destroy).map(|(id, _)| id);
        let destroys_last = self.dag.closure(declared, |_| true);
        let names: Vec<Str> = (0..self.nodes.len())
            .map(|id| self.resource(id).map(|it| it.addr.to_string().into()).unwrap_or_default())
            .collect();

        for id in 0..self.nodes.len() {
            let Some(block) = self.resource(id).and_then(|resource| resource.block) else { continue };
            let is_managed = block.addr.mode == Mode::Managed;
            let mut read_after = if is_managed { Vec::new() } else { self.read_after(id, block, &ancestors) };
            let mut orphans = if is_managed { Vec::new() } else { self.orphans_before(id, block) };
            // They put the read off, but it does not wait for their destroy: that could come after a destroy which needs the
            // read for its provider. An orphan's own provider may be configured from this very block.
            orphans.retain(|orphan| ancestors[*orphan].binary_search(&id).is_err());
            orphans.iter().for_each(|orphan| self.dag.wait(id, *orphan));
            read_after.extend(&orphans);
            // A check's data source comes after everything anyway.
            let is_ordered = is_managed || block.addr.mode == Mode::Data && block.check.is_none();
            let mut dependencies: Vec<_> =
                ancestors[id].iter().filter(|_| is_ordered).map(|id| names[*id].clone()).collect();
            dependencies.sort();
            if let Kind::Resource(resource) = &mut self.nodes[id].kind {
                resource.create_before_destroy = destroys_last[id] && is_managed;
                (resource.dependencies, resource.read_after) = (dependencies.into(), read_after);
            }
        }
    }

    fn merge_ancestors(&self, id: NodeId, ancestors: &[Set]) -> Set {
        let needs = self.dag.waits_of(id);
        let direct = needs.iter().copied().filter(|need| self.resource(*need).is_some());
        let mut merged: Vec<_> =
            needs.iter().flat_map(|need| ancestors[*need].iter().copied()).chain(direct).collect();
        merged.sort();
        merged.dedup();
        let same = needs.iter().map(|need| &ancestors[*need]).find(|set| set.len() == merged.len());
        same.cloned().unwrap_or_else(|| merged.into())
    }

    /// Reading waits for what the block names itself and for what `depends_on` covers, but not for
    /// what it only reaches through other values, unless it has conditions.
    fn read_after(&self, id: NodeId, block: &ResourceBlock, ancestors: &[Set]) -> Vec<NodeId> {
        let module = self.nodes[id].module;
        let mut found: Vec<_> = self.dag.waits_of(id).to_vec();
        if block.lifecycle.has_conditions() {
            found.extend(ancestors[id].iter());
        }
        for named in self
            .depended_on(module, block)
            .filter(|(named, is_own)| !is_own || self.resource(*named).is_none())
        {
            found.extend(ancestors[named.0].iter().chain([&named.0]));
        }
        found.retain(|id| self.is_mode(*id, Mode::Managed));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// What `depends_on` names for a block, and whether that is the block's own or a module call's around it.
    fn depended_on(&self, module: usize, block: &ResourceBlock) -> impl Iterator<Item = (NodeId, bool)> {
        let own = block.depends_on.iter().filter_map(move |it| Some((self.node_named(module, it)?, true)));
        let calls = self.config.ancestors(module).filter_map(|id| self.config.modules[id].caller.as_ref());
        own.chain(calls.flat_map(|(caller, call)| {
            call.depends_on.iter().filter_map(|it| Some((self.node_named(*caller, it)?, false)))
        }))
    }

    /// The resources that only the state still has, in the modules that `depends_on` names.
    fn orphans_before(&self, id: NodeId, block: &ResourceBlock) -> Vec<NodeId> {
        let is_close = |named: &NodeId| matches!(self.nodes[*named].kind, Kind::Close(_));
        let closes: Vec<_> =
            self.depended_on(self.nodes[id].module, block).map(|it| it.0).filter(is_close).collect();
        if closes.is_empty() {
            return Vec::new();
        }
        self.orphans_by_close()
            .filter(|(close, _)| closes.contains(close))
            .map(|(_, orphan)| orphan)
            .collect()
    }

    /// Each resource that only the state has, once with the closing node of each module around it.
    pub(super) fn orphans_by_close(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        self.orphans.iter().filter_map(|id| Some((*id, self.resource(*id)?))).flat_map(move |(id, orphan)| {
            orphan.addr.module.0.iter().scan(Config::ROOT, move |module, name| {
                *module = *self.config.modules[*module].children.get(name)?;
                Some((self.names[*module].bounds?.1, id))
            })
        })
    }

    fn node_named(&self, module: usize, traversal: &Traversal) -> Option<NodeId> {
        match self.resolve(module, traversal).ok()?.0 {
            Referent::Variable { checked: id, .. } | Referent::Local(id) | Referent::Resource(id, _) => {
                Some(id)
            }
            Referent::Module(_, Some((_, output))) => Some(output),
            Referent::Module(child, None) => self.names[child].bounds.map(|(_, close)| close),
            _ => None,
        }
    }
}
