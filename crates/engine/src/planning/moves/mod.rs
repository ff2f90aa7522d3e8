//! `moved` blocks, and the moves implied by adding or removing `count`.

mod check;
mod implied;
mod index;
mod statement;

use std::collections::BTreeMap;

use windlass_config::Config;
use windlass_state::State;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{InstanceAddr, ProviderSource};

use self::implied::implied_destination;
use self::index::Index;
use self::statement::{ordered, statements};

/// For each instance that moved: where it was, and which provider it had there.
#[derive(Default)]
pub(super) struct Moves(BTreeMap<InstanceAddr, (InstanceAddr, ProviderSource)>);

impl Moves {
    /// Moves the objects in `state`. One whose destination is taken stays, with a warning.
    pub fn apply(config: &Config, state: &mut State, diagnostics: &mut Diagnostics) -> Self {
        let (mut moves, statements) = (Self::default(), statements(config));
        let mut blocked = Vec::new();
        let modules = state.resources().keys().map(|addr| &addr.module).collect();
        let implied = |(from, _)| Some((implied_destination(config, &statements, &modules, &from)?, from));
        let is_free = |(to, from): &(InstanceAddr, InstanceAddr)| {
            state.instance(to).is_none() && (to.module() == from.module() || !modules.contains(to.module()))
        };
        let (free, taken): (Vec<_>, Vec<_>) = state.instances().filter_map(implied).partition(is_free);
        blocked.extend(taken);
        free.into_iter().for_each(|(to, from)| moves.carry_out(state, &from, to));
        let mut index = Index::default();
        state.instances().filter(|_| !statements.is_empty()).for_each(|(addr, _)| index.add(&addr));
        for statement in diagnostics.ok(ordered(&statements)).unwrap_or_default() {
            let candidates = index.named_by(&statement.moved.from, statement.is_whole());
            let chosen =
                candidates.into_iter().filter_map(|from| Some((statement.destination(from)?, from.clone())));
            let (taken, free): (Vec<_>, Vec<_>) =
                chosen.partition(|(to, _)| statement.is_blocked(to, state, &index));
            blocked.extend(taken);
            for (to, from) in free {
                index.remove(&from);
                index.add(&to);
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
