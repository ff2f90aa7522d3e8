//! What can be said of moves only once the instances are known.

use foldhash::{HashMap, HashSet};
use windlass_syntax::Diagnostic;
use windlass_value::addr::{InstanceAddr, InstanceKey, ResourceAddr, Target};

use super::statement::statements;
use crate::planning::Planner;
use crate::walk::FrameScope;
use crate::{Outcome, PlanMode, PlanOptions, all_of};

/// The keys of each resource that has been asked about.
type Keys = HashMap<ResourceAddr, HashSet<InstanceKey>>;

impl Planner<'_> {
    /// Refuses moves away from what is still declared, and moves that a partial plan would hide.
    pub(in crate::planning) fn check_moves(&self) -> Outcome {
        let (config, modules) = (self.walk.graph.config, self.walk.module_instances());
        let statements = if self.options.mode == PlanMode::Normal { statements(config) } else { Vec::new() };
        let mut by_path = HashMap::<_, Vec<_>>::default();
        modules
            .iter()
            .filter(|_| !statements.is_empty())
            .for_each(|it| by_path.entry(it.path()).or_default().push(it));
        let mut keys = Keys::default();
        let stale = statements.iter().filter_map(|statement| {
            let bases = by_path.get(&statement.node.path).into_iter().flatten();
            let mut sources = bases.filter_map(|base| statement.ends_around(base)).map(|(from, _)| from);
            let from = sources.find(|from| self.is_declared(from, statement.is_whole(), &mut keys))?;
            let detail = format!("{from} is still declared. Rename its block to match the to address.");
            Some(Diagnostic::error("Moved object still exists", detail).at(&statement.moved.span))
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

    fn is_declared(&self, target: &Target, is_whole: bool, keys: &mut Keys) -> bool {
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
                    let expand = || {
                        let instances =
                            FrameScope::new(&self.walk, &frame).expand(&block.repetition).ok().flatten();
                        instances.into_iter().flatten().map(|each| each.key).collect()
                    };
                    is_whole || keys.entry(addr.parent.clone()).or_insert_with(expand).contains(&addr.key)
                })
            }
        }
    }
}
