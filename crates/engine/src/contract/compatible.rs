//! Whether a later value keeps the promise of an earlier plan.

use windlass_value::{Kind, PathError, Value};

/// The first place where `actual` is not something that `planned` could have become.
pub fn departure(planned: &Value, actual: &Value) -> Option<PathError> {
    let fault = |message: &str| Some(PathError::new(message));
    match planned.kind() {
        Kind::Unknown(_) if !actual.is_known() => None,
        Kind::Unknown(unknown) if unknown.may_become(actual) => None,
        Kind::Unknown(_) => fault("it is outside what was known of it"),
        _ if planned == actual || (planned.is_null() && actual.is_null()) => None,
        _ if !actual.is_known() => fault("it was known, and now is not"),
        Kind::Null(_) => fault("it was null, and now is not"),
        _ if actual.is_null() => fault("it had a value, and now is null"),
        _ if std::mem::discriminant(planned.kind()) != std::mem::discriminant(actual.kind()) => {
            fault("its type has changed")
        }
        Kind::Bool(_) | Kind::Number(_) | Kind::String(_) => fault("its value has changed"),
        Kind::Set(expected) => {
            // Elements with unknowns may have merged, but each side must account for the other.
            let (open, fixed): (Vec<_>, Vec<_>) = expected.iter().partition(|it| !it.is_wholly_known());
            let fits = |expected: &&Value, found| departure(expected, found).is_none();
            let holds = actual.items().len() <= expected.len()
                && fixed.iter().all(|it| actual.set_contains(it))
                && open.iter().all(|expected| actual.items().iter().any(|found| fits(expected, found)))
                && actual
                    .items()
                    .iter()
                    .all(|found| planned.set_contains(found) || open.iter().any(|it| fits(it, found)));
            if holds { None } else { fault("its elements have changed") }
        }
        _ if planned.children().count() != actual.children().count() => {
            fault("its number of elements has changed")
        }
        _ => planned.steps().find_map(|(step, expected)| {
            step.get(actual)
                .map_or(fault("it has vanished"), |found| departure(expected, found))
                .map(|it| it.within(step))
        }),
    }
}
