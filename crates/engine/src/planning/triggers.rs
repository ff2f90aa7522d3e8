//! `replace_triggered_by`.

use windlass_config::{Segment, address_segments};
use windlass_syntax::{Diagnostic, Expr};
use windlass_value::addr::{InstanceKey, Target};
use windlass_value::{Path, Step, Value};

use super::Planner;
use crate::walk::{FrameScope, without_effect};
use crate::{Action, Outcome};

impl Planner<'_> {
    /// Whether what an entry of `replace_triggered_by` names is planned to change.
    pub(super) fn is_triggered(&self, trigger: &Expr, scope: &FrameScope<'_>) -> Outcome<bool> {
        let invalid = |detail: String| {
            Diagnostic::error("Invalid replace_triggered_by expression", detail).at(trigger.span())
        };
        let key_of = |key: &Expr| InstanceKey::from_value(&scope.evaluate(key).ok()?);
        let segments = address_segments(trigger).unwrap_or_default();
        let length =
            if segments.first().is_some_and(|it| matches!(&*it.name, "data" | "resource")) { 3 } else { 2 };
        let (resource, attributes) = segments.split_at(length.min(segments.len()));
        let Some(Target::Resource(addr)) =
            Segment::target(resource, key_of).map(|it| it.within(&scope.frame.addr))
        else {
            return Err(invalid("Name one resource or one of its attributes.".into()).into());
        };
        let found = self.found.borrow();
        if attributes.is_empty() && addr.key.is_none() {
            let first = found.changes.range((addr.clone(), None)..).next();
            if first.is_none_or(|((planned, _), _)| planned.parent != addr.parent) {
                return Err(invalid(format!("The plan has no instance of {addr}.")).into());
            }
            return Ok(found.updated.contains(&addr.parent));
        }
        let change = found
            .changes
            .get(&(addr.clone(), None))
            .ok_or_else(|| invalid(format!("The plan has no instance {addr}.")))?;
        let steps = attributes.iter().flat_map(|segment| {
            let index = segment.key.as_ref().and_then(key_of).map(|key| match key {
                InstanceKey::Name(name) => Step::Key(name),
                InstanceKey::Index(index) => Step::Index(index),
                InstanceKey::None => Step::Index(usize::MAX),
            });
            Some(segment.name.clone())
                .filter(|name| !name.is_empty())
                .map(Step::Attr)
                .into_iter()
                .chain(index)
        });
        let path = Path(steps.collect());
        if path.is_misspelt_for(&change.before) {
            self.walk.report(without_effect("replace_triggered_by", trigger.span()));
        }
        let part = |of: &Value| path.get_exactly(of).map(Value::unmarked_deep);
        let is_updated = change.action == Action::Update || change.action.is_replace();
        Ok(is_updated && (path.0.is_empty() || part(&change.before) != part(&change.after)))
    }
}
