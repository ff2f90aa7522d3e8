//! Changes to the root module's outputs.

use windlass_config::Config;
use windlass_value::{Str, Value};

use super::Planner;
use crate::{Action, OutputChange, PlanMode};

impl Planner<'_> {
    pub(super) fn output_changes(&self) -> Vec<OutputChange> {
        let (graph, stored) = (self.walk.graph, &self.state.outputs);
        let mut names: Vec<&Str> = graph.config.root().outputs.keys().chain(stored.keys()).collect();
        names.sort();
        names.dedup();
        let change = |name: &Str| {
            let node = graph.names[Config::ROOT].outputs.get(&**name).copied();
            if !node.map_or(!self.options.is_partial(), |id| self.selection.visits(id)) {
                return None;
            }
            let (before, was_sensitive) =
                stored.get(name).map_or((Value::NULL, false), |it| (it.value.clone(), it.sensitive));
            let planned = node
                .filter(|_| self.options.mode != PlanMode::Destroy)
                .and_then(|id| self.walk.root.value(&graph.nodes[id]));
            let is_sensitive = planned.as_ref().is_some_and(Value::is_sensitive);
            let after = planned.as_ref().map_or(Value::NULL, Value::unmarked_deep);
            let action = match (stored.contains_key(name), &planned) {
                (false, None) => return None,
                (true, None) => Action::Delete,
                _ if before.is_null() && after.is_null() => Action::NoOp,
                (false, _) => Action::Create,
                _ if after.is_wholly_known() && before.same_as(&after) && was_sensitive == is_sensitive => {
                    Action::NoOp
                }
                _ => Action::Update,
            };
            Some(OutputChange {
                name: name.clone(),
                action,
                before,
                after,
                sensitive: was_sensitive || is_sensitive,
            })
        };
        names.into_iter().filter_map(change).collect()
    }
}
