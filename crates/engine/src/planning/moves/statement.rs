//! What one `moved` block moves, and the order in which several run.

use std::collections::BTreeMap;

use foldhash::HashMap;
use windlass_config::{Config, ModuleNode, Moved};
use windlass_state::State;
use windlass_syntax::Diagnostic;
use windlass_value::addr::{InstanceAddr, InstanceKey, ModuleInstance, ModuleStep, ResourceAddr, Target};

use super::index::{ByName, Index};
use crate::dag::Dag;

/// A `moved` block, which applies in every instance of its module.
pub struct Statement<'c> {
    pub node: &'c ModuleNode,
    pub moved: &'c Moved,
}

fn last_key(target: &Target) -> &InstanceKey {
    match target {
        Target::Resource(addr) => &addr.key,
        Target::Module(module) => module.0.last().map_or(&InstanceKey::None, |step| &step.key),
    }
}

pub fn with_module(addr: &InstanceAddr, steps: impl IntoIterator<Item = ModuleStep>) -> InstanceAddr {
    ResourceAddr { module: ModuleInstance(steps.into_iter().collect()), resource: addr.resource().clone() }
        .instance(addr.key.clone())
}

impl Statement<'_> {
    /// With no key on either side, it moves a block with all its instances.
    pub fn is_whole(&self) -> bool {
        last_key(&self.moved.from).is_none() && last_key(&self.moved.to).is_none()
    }

    /// Both ends, in the instance of the statement's module that `module` is or lies in.
    pub fn ends_around(&self, module: &ModuleInstance) -> Option<(Target, Target)> {
        let own = &self.node.path.0;
        let is_inside = module.0.iter().map(|step| &step.name).take(own.len()).eq(own.iter());
        let base = is_inside.then(|| module.ancestor(own.len()))?;
        Some((self.moved.from.within(&base), self.moved.to.within(&base)))
    }

    /// How deep the module that an end names lies. `None` for a resource.
    fn module_depth(&self, end: &Target) -> Option<usize> {
        if let Target::Module(module) = end { Some(self.node.path.0.len() + module.0.len()) } else { None }
    }

    fn selects(&self, end: &Target, addr: &InstanceAddr) -> bool {
        let key = match end {
            Target::Resource(_) => Some(&addr.key),
            Target::Module(module) => {
                addr.module().0.get(module.0.len().saturating_sub(1)).map(|step| &step.key)
            }
        };
        end.contains(addr) && (self.is_whole() || key == Some(last_key(end)))
    }

    /// Where the statement sends an instance.
    pub fn destination(&self, addr: &InstanceAddr) -> Option<InstanceAddr> {
        let (from, to) = self.ends_around(addr.module()).filter(|(from, _)| self.selects(from, addr))?;
        Some(match (&from, &to) {
            (_, Target::Resource(to)) if self.is_whole() => to.parent.instance(addr.key.clone()),
            (_, Target::Resource(to)) => to.clone(),
            (Target::Module(from), Target::Module(to)) => {
                let (outer, inner) = addr.module().0.split_at(from.0.len());
                let mut steps = to.0.to_vec();
                if let Some((last, old)) = steps.last_mut().zip(outer.last()).filter(|_| self.is_whole()) {
                    last.key = old.key.clone();
                }
                with_module(addr, steps.into_iter().chain(inner.iter().cloned()))
            }
            _ => return None,
        })
    }

    /// Whether something is in the way. A module instance moves as one, and so does a whole resource.
    pub fn is_blocked(&self, to: &InstanceAddr, state: &State, index: &Index) -> bool {
        match self.moved.to {
            Target::Module(_) => index.is_occupied(to.module()),
            Target::Resource(_) if self.is_whole() => state.resources().contains_key(&to.parent),
            Target::Resource(_) => state.instance(to).is_some(),
        }
    }

    /// Whether this has to run after `other`: it moves on what that brings or leaves, it adds to that, or that works inside what this moves.
    fn follows(&self, other: &Self) -> bool {
        let end = |it: &Self, end: &Target| end.within(&it.node.path.unkeyed());
        let (from, to) = (end(self, &self.moved.from), end(self, &self.moved.to));
        let (other_from, other_to) = (end(other, &other.moved.from), end(other, &other.moved.to));
        let lies_in = |inner: &Target, outer: &Target| match (inner, outer) {
            (Target::Resource(inner), Target::Module(_)) => outer.touches(&inner.parent.block()),
            (Target::Module(inner), Target::Module(outer)) => {
                inner.0.len() > outer.0.len() && inner.path().0.starts_with(&outer.path().0)
            }
            _ => false,
        };
        let is_same_block = |a: &Target, b: &Target| match (a, b) {
            (Target::Resource(a), Target::Resource(b)) => a.parent == b.parent,
            (Target::Module(a), Target::Module(b)) => a.path() == b.path(),
            _ => false,
        };
        let chains =
            is_same_block(&from, &other_to) && (self.is_whole() || other.is_whole() || from == other_to);
        let takes_the_rest = self.is_whole() && !other.is_whole() && is_same_block(&from, &other_from);
        let joins = !self.is_whole() && other.is_whole() && is_same_block(&to, &other_to);
        let only_rekeys = |a: &Target, b: &Target| matches!((a, b), (Target::Module(a), Target::Module(b)) if a.path() == b.path());
        chains
            || takes_the_rest
            || joins
            || (lies_in(&from, &other_to) && !only_rekeys(&other_from, &other_to))
            || (lies_in(&other_to, &from) && !lies_in(&other_from, &to))
    }
}

pub fn statements(config: &Config) -> Vec<Statement<'_>> {
    config
        .modules
        .iter()
        .flat_map(|node| node.module.moved.iter().map(move |moved| Statement { node, moved }))
        .collect()
}

/// The statements in the order they run, after refusing those that contradict each other.
pub fn ordered<'s, 'c>(statements: &'s [Statement<'c>]) -> Result<Vec<&'s Statement<'c>>, Diagnostic> {
    let (mut dag, mut sources, mut destinations) = (Dag::default(), HashMap::default(), HashMap::default());
    let (mut ends, mut by_depth) = (ByName::default(), BTreeMap::<_, Vec<_>>::new());
    for (at, statement) in statements.iter().enumerate() {
        [&statement.moved.from, &statement.moved.to].into_iter().for_each(|end| ends.insert(end, at));
        by_depth.entry(statement.module_depth(&statement.moved.to)).or_default().push(at);
    }
    for (at, statement) in statements.iter().enumerate() {
        let (Moved { from, to, span }, base) = (statement.moved, statement.node.path.unkeyed());
        if from == to {
            return Err(Diagnostic::error(
                "Redundant move statement",
                "from and to are the same. Remove this block.",
            )
            .at(span));
        }
        let (from, to) =
            ((from.within(&base), statement.is_whole()), (to.within(&base), statement.is_whole()));
        let others = [
            sources.insert(from.clone(), to.clone()).filter(|it| *it != to),
            destinations.insert(to, from.clone()).filter(|it| *it != from),
        ];
        if let Some((other, _)) = others.into_iter().flatten().next() {
            let detail = format!(
                "Another moved block pairs one of these addresses with {other}. Keep only one of the two."
            );
            return Err(Diagnostic::error("Ambiguous move statements", detail).at(span));
        }
        dag.add();
        // Two statements are related only if they name one thing, or one names a module around the other's.
        let depth = statement.module_depth(&statement.moved.from);
        let nested = by_depth.iter().filter(|(other, _)| **other != depth).flat_map(|(_, others)| others);
        [&statement.moved.from, &statement.moved.to]
            .into_iter()
            .flat_map(|end| ends.named_by(end, statement.is_whole()))
            .chain(nested)
            .copied()
            .filter(|other| *other != at && statement.follows(&statements[*other]))
            .for_each(|other| dag.wait(at, other));
    }
    let in_cycle = |cycle: Vec<usize>| {
        let places: Vec<_> = cycle.iter().map(|at| statements[*at].moved.span.to_string()).collect();
        let detail = format!("These moves lead back to where they start: {}.", places.join(", "));
        Diagnostic::error("Cyclic dependency in move statements", detail)
    };
    Ok(dag.sorted().map_err(in_cycle)?.into_iter().map(|at| &statements[at]).collect())
}
