//! `moved` blocks, and the moves implied by adding or removing `count`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use foldhash::{HashMap, HashSet};
use windlass_config::{Config, ModuleNode, Moved, Repetition};
use windlass_state::State;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{
    InstanceAddr, InstanceKey, ModuleInstance, ModuleStep, ProviderSource, Resource, ResourceAddr, Target,
};

use super::Planner;
use crate::dag::Dag;
use crate::walk::FrameScope;
use crate::{Outcome, PlanMode, PlanOptions, all_of};

/// For each instance that moved: where it was, and which provider it had there.
#[derive(Default)]
pub(super) struct Moves(BTreeMap<InstanceAddr, (InstanceAddr, ProviderSource)>);

/// A `moved` block, which applies in every instance of its module.
struct Statement<'c> {
    node: &'c ModuleNode,
    moved: &'c Moved,
}

/// The module instances that have resources of their own in the state.
type Occupied<'s> = HashSet<&'s ModuleInstance>;

fn occupied(state: &State) -> Occupied<'_> {
    state.resources().keys().map(|addr| &addr.module).collect()
}

fn resource_of(target: &Target) -> Option<&Resource> {
    if let Target::Resource(addr) = target { Some(addr.resource()) } else { None }
}

fn last_key(target: &Target) -> &InstanceKey {
    match target {
        Target::Resource(addr) => &addr.key,
        Target::Module(module) => module.0.last().map_or(&InstanceKey::None, |step| &step.key),
    }
}

fn with_module(addr: &InstanceAddr, steps: impl IntoIterator<Item = ModuleStep>) -> InstanceAddr {
    ResourceAddr { module: ModuleInstance(steps.into_iter().collect()), resource: addr.resource().clone() }
        .instance(addr.key.clone())
}

impl Statement<'_> {
    /// With no key on either side, it moves a block with all its instances.
    fn is_whole(&self) -> bool {
        last_key(&self.moved.from).is_none() && last_key(&self.moved.to).is_none()
    }

    /// Both ends, in the instance of the statement's module that `module` is or lies in.
    fn ends_around(&self, module: &ModuleInstance) -> Option<(Target, Target)> {
        let own = &self.node.path.0;
        let is_inside = module.0.iter().map(|step| &step.name).take(own.len()).eq(own.iter());
        let base = is_inside.then(|| module.ancestor(own.len()))?;
        Some((self.moved.from.within(&base), self.moved.to.within(&base)))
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
    fn destination(&self, addr: &InstanceAddr) -> Option<InstanceAddr> {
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
    fn is_blocked<'s>(
        &self,
        to: &InstanceAddr,
        state: &State,
        occupied: &impl Deref<Target = Occupied<'s>>,
    ) -> bool {
        match self.moved.to {
            Target::Module(_) => occupied.contains(to.module()),
            Target::Resource(_) if self.is_whole() => state.resources().contains_key(&to.parent),
            Target::Resource(_) => state.instance(to).is_some(),
        }
    }

    /// Whether this has to run after `other`: it moves on what that brings, or that works inside what this moves.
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
        let is_same_block = match (&from, &other_to) {
            (Target::Resource(a), Target::Resource(b)) => a.parent == b.parent,
            (Target::Module(a), Target::Module(b)) => a.path() == b.path(),
            _ => false,
        };
        let chains = is_same_block && (self.is_whole() || other.is_whole() || from == other_to);
        let only_rekeys = |a: &Target, b: &Target| matches!((a, b), (Target::Module(a), Target::Module(b)) if a.path() == b.path());
        chains
            || (lies_in(&from, &other_to) && !only_rekeys(&other_from, &other_to))
            || (lies_in(&other_to, &from) && !lies_in(&other_from, &to))
    }
}

fn statements(config: &Config) -> Vec<Statement<'_>> {
    config
        .modules
        .iter()
        .flat_map(|node| node.module.moved.iter().map(move |moved| Statement { node, moved }))
        .collect()
}

/// The statements in the order they run, after refusing those that contradict each other.
fn ordered<'s, 'c>(statements: &'s [Statement<'c>]) -> Result<Vec<&'s Statement<'c>>, Diagnostic> {
    let (mut dag, mut sources, mut destinations) = (Dag::default(), HashMap::default(), HashMap::default());
    let mut arrivals = HashMap::<_, Vec<_>>::default();
    statements
        .iter()
        .enumerate()
        .for_each(|(at, it)| arrivals.entry(resource_of(&it.moved.to)).or_default().push(at));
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
        // Two statements about resources are related only if they name the same one.
        let related = match &statement.moved.from {
            Target::Resource(addr) => [arrivals.get(&Some(addr.resource())), arrivals.get(&None)]
                .into_iter()
                .flatten()
                .flatten()
                .copied()
                .collect(),
            Target::Module(_) => Vec::from_iter(0..statements.len()),
        };
        related
            .into_iter()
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

/// The key that an instance gets when `count` comes or goes.
fn implied_key(key: &InstanceKey, repetition: &Repetition) -> Option<InstanceKey> {
    match (key, repetition) {
        (InstanceKey::None, Repetition::Count(_)) => Some(InstanceKey::Index(0)),
        (InstanceKey::Index(0), Repetition::Single | Repetition::Enabled(_)) => Some(InstanceKey::None),
        _ => None,
    }
}

fn implied_destination(
    config: &Config,
    statements: &[Statement<'_>],
    occupied: &Occupied<'_>,
    addr: &InstanceAddr,
) -> Option<InstanceAddr> {
    let is_mentioned = |test: &dyn Fn(&Statement<'_>, &Target) -> bool| {
        let mentions = |it| {
            Statement::ends_around(it, addr.module())
                .is_some_and(|(from, to)| test(it, &from) || test(it, &to))
        };
        statements.iter().any(mentions)
    };
    let (mut id, mut steps) = (Config::ROOT, addr.module().0.to_vec());
    for (depth, step) in steps.iter_mut().enumerate() {
        let repetition = &config.modules[id].module.calls.get(&step.name)?.repetition;
        id = *config.modules[id].children.get(&step.name)?;
        // As in OpenTofu, any statement about the instance or a resource in it takes the place of the implied one.
        let instance = addr.module().ancestor(depth + 1);
        let concerns_instance = |statement: &Statement<'_>, end: &Target| match end {
            Target::Module(module) if statement.is_whole() => module.path() == instance.path(),
            Target::Module(module) => *module == instance,
            Target::Resource(resource) => *resource.module() == instance,
        };
        step.key = implied_key(&step.key, repetition)
            .filter(|_| occupied.contains(&instance) && !is_mentioned(&concerns_instance))
            .unwrap_or(step.key.clone());
    }
    let names_resource =
        |_: &Statement<'_>, end: &Target| matches!(end, Target::Resource(it) if it.parent == addr.parent);
    let block = config.modules[id].module.resources.get(addr.resource());
    let key = block
        .and_then(|it| implied_key(&addr.key, &it.repetition))
        .filter(|_| !is_mentioned(&names_resource));
    let moved = InstanceAddr { key: key.unwrap_or(addr.key.clone()), ..with_module(addr, steps) };
    (moved != *addr).then_some(moved)
}

impl Moves {
    /// Moves the objects in `state`. One whose destination is taken stays, with a warning.
    pub fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Self {
        let (mut moves, statements) = (Self::default(), statements(config));
        let mut blocked = Vec::new();
        let modules = occupied(state);
        let implied = |(from, _)| Some((implied_destination(config, &statements, &modules, &from)?, from));
        let is_free = |(to, from): &(InstanceAddr, InstanceAddr)| {
            state.instance(to).is_none() && (to.module() == from.module() || !modules.contains(to.module()))
        };
        let (free, taken): (Vec<_>, Vec<_>) = state.instances().filter_map(implied).partition(is_free);
        blocked.extend(taken);
        free.into_iter().for_each(|(to, from)| moves.carry_out(state, &from, to));
        let mut by_name = HashMap::<Resource, BTreeSet<InstanceAddr>>::default();
        for (addr, _) in state.instances().filter(|_| !statements.is_empty()) {
            by_name.entry(addr.resource().clone()).or_default().insert(addr);
        }
        for statement in diagnostics.ok(ordered(&statements)).unwrap_or_default() {
            let candidates: Vec<_> = match resource_of(&statement.moved.from) {
                Some(resource) => by_name.get(resource).into_iter().collect(),
                None => by_name.values().collect(),
            };
            let chosen = candidates
                .into_iter()
                .flatten()
                .filter_map(|from| Some((statement.destination(from)?, from.clone())));
            let modules = LazyCell::new(|| occupied(state));
            let (taken, free): (Vec<_>, Vec<_>) =
                chosen.partition(|(to, _)| statement.is_blocked(to, state, &modules));
            drop(modules);
            blocked.extend(taken);
            for (to, from) in free {
                by_name.entry(from.resource().clone()).or_default().remove(&from);
                by_name.entry(to.resource().clone()).or_default().insert(to.clone());
                moves.carry_out(state, &from, to);
            }
        }
        for (to, from) in blocked {
            let detail = format!(
                "{from} cannot move to {to}, where there is something already. It is treated as no longer declared."
            );
            diagnostics.push(Diagnostic::warning("Unresolved resource instance address changes", detail));
        }
        moves
    }

    fn carry_out(&mut self, state: &mut State, from: &InstanceAddr, to: InstanceAddr) {
        let Some((provider, instance)) = state.take(from) else { return };
        state.put(&to, &provider, instance);
        let origin = self.0.remove(from).unwrap_or((from.clone(), provider.source));
        self.0.insert(to, origin);
    }

    pub fn origin(&self, addr: &InstanceAddr) -> Option<&InstanceAddr> {
        self.0.get(addr).map(|(origin, _)| origin)
    }

    /// The provider and type that an instance was stored as, if it moved to another type.
    pub fn old_type(&self, addr: &InstanceAddr) -> Option<(&ProviderSource, &str)> {
        let (origin, provider) = self.0.get(addr)?;
        (origin.resource().type_name != addr.resource().type_name)
            .then_some((provider, &origin.resource().type_name))
    }
}

impl Planner<'_> {
    /// Refuses moves away from what is still declared, and moves that a partial plan would hide.
    pub(super) fn check_moves(&self) -> Outcome {
        let (config, modules) = (self.walk.graph.config, self.walk.module_instances());
        let statements = if self.options.mode == PlanMode::Normal { statements(config) } else { Vec::new() };
        let stale = statements.iter().flat_map(|statement| {
            let bases = modules.iter().filter(|module| module.0.len() == statement.node.path.0.len());
            let sources = bases.filter_map(|base| statement.ends_around(base)).map(|(from, _)| from);
            sources.filter(|from| self.is_declared(from, statement.is_whole())).take(1).map(|from| {
                let detail = format!("{from} is still declared. Rename its block to match the to address.");
                Diagnostic::error("Moved object still exists", detail).at(&statement.moved.span)
            })
        });
        let PlanOptions { targets, excludes, .. } = self.options;
        let is_left_out = |addr: &InstanceAddr| {
            excludes.iter().any(|it| it.contains(addr))
                || !(targets.is_empty() || targets.iter().any(|it| it.contains(addr)))
        };
        let hidden =
            self.moves.0.iter().filter(|(addr, (origin, _))| is_left_out(addr) || is_left_out(origin));
        let hidden = hidden.map(|(addr, (origin, _))| {
            let detail = format!("{origin} has moved to {addr}, and the plan has to include both addresses. Change -target or -exclude.");
            Diagnostic::error("Moved resource instances excluded by targeting", detail)
        });
        all_of(stale.chain(hidden).map(|error| Err(error.into())))
    }

    fn is_declared(&self, target: &Target, is_whole: bool) -> bool {
        let config = self.walk.graph.config;
        match target {
            Target::Module(module) if is_whole => {
                config.find(&module.path()).is_some()
                    && self.walk.frame_at(&module.ancestor(module.0.len() - 1)).is_some()
            }
            Target::Module(module) => self.walk.frame_at(module).is_some(),
            Target::Resource(addr) => {
                let declared = config.resource(&addr.parent.block()).zip(self.walk.frame_at(addr.module()));
                declared.is_some_and(|(block, frame)| {
                    let instances =
                        || FrameScope::new(&self.walk, &frame).expand(&block.repetition).ok().flatten();
                    is_whole
                        || instances()
                            .is_some_and(|instances| instances.iter().any(|each| each.key == addr.key))
                })
            }
        }
    }
}
