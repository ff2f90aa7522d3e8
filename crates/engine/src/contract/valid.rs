//! Whether a planned object honours the configuration.

use windlass_provider::{Block, Nested, Nesting};
use windlass_value::{PathError, Step, Value};

/// The first place where the plan has something that the configuration does not allow.
pub fn invalid_plan(schema: &Block, prior: &Value, config: &Value, planned: &Value) -> Option<PathError> {
    if planned.is_null() != config.is_null() || planned.is_known() != config.is_known() {
        return Some(PathError::new("it is present, absent or unknown where the configuration is not"));
    }
    planned.fields().iter().find_map(|(name, value)| {
        let (before, given) = (prior.attr(name), config.attr(name));
        let fault = match (schema.attributes.get(name), schema.nested(name)) {
            (Some(it), _) if it.write_only => {
                (!value.is_null()).then(|| PathError::new("it is write-only, so it must be planned as null"))
            }
            _ if is_same(value, given) => None,
            (Some(it), _) if given.is_null() => (!it.computed)
                .then(|| PathError::new("it has a value, but is neither configured nor computed")),
            // Keeping the prior value is how a provider says that a change makes no difference.
            (Some(_), _) if !before.is_null() && value == before => None,
            (_, Some(nested)) => invalid_nested(nested, before, given, value),
            _ => Some(PathError::new("it matches neither the configuration nor the prior value")),
        };
        fault.map(|fault| fault.within(Step::Attr(name.clone())))
    })
}

/// Equal, whatever is known of unknowns, since a provider need not send that back.
fn is_same(left: &Value, right: &Value) -> bool {
    if left.is_wholly_known() || right.is_wholly_known() {
        return left == right || (left.is_null() && right.is_null());
    }
    left.is_known() == right.is_known()
        && left.children().count() == right.children().count()
        && left.steps().all(|(step, child)| step.get(right).is_some_and(|other| is_same(child, other)))
}

fn invalid_nested(nested: &Nested, prior: &Value, config: &Value, planned: &Value) -> Option<PathError> {
    if nested.nesting.is_single() || !planned.is_known() || planned.is_null() || !config.is_known() {
        return invalid_plan(&nested.block, prior, config, planned);
    }
    if nested.nesting == Nesting::Set {
        // Elements of a set cannot be paired up, so only their number is checked.
        let ((fewest, most), (planned_fewest, planned_most)) =
            (config.length_range(), planned.length_range());
        return (Some(planned_fewest) > most || planned_most < Some(fewest)).then(wrong_count);
    }
    if planned.children().count() != config.children().count() {
        return Some(wrong_count());
    }
    planned.steps().find_map(|(step, value)| {
        let part = |of| step.get(of).cloned().unwrap_or(Value::NULL);
        invalid_plan(&nested.block, &part(prior), &part(config), value).map(|fault| fault.within(step))
    })
}

fn wrong_count() -> PathError {
    PathError::new("it has another number of elements than the configuration")
}
