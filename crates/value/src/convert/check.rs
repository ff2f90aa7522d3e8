//! Whether values of one type can be converted to another, judged by the types alone.

use super::unify;
use crate::{PathError, Step, Type};

/// Whether some value of type `from` converts to `to`. A string may still not be a number.
pub fn convertible(from: &Type, to: &Type) -> bool {
    check(from, to).is_ok()
}

pub(super) fn check(from: &Type, to: &Type) -> Result<(), PathError> {
    match (from, to) {
        (Type::Dynamic, _) | (_, Type::Dynamic) => Ok(()),
        _ if from == to => Ok(()),
        (Type::String, Type::Number | Type::Bool) | (Type::Number | Type::Bool, Type::String) => Ok(()),
        (Type::List(given) | Type::Set(given), Type::List(wanted) | Type::Set(wanted))
        | (Type::Map(given), Type::Map(wanted)) => {
            // Keys may be secret, and nothing could cut them out of a message.
            check(given, wanted).map_err(|mut error| {
                error.path.0.retain(|step| !matches!(step, Step::Key(_)));
                PathError::new(format!("incorrect element type: {error}"))
            })
        }
        (Type::Tuple(given), Type::Tuple(wanted)) if given.len() == wanted.len() => {
            (given.iter().zip(wanted.iter())).enumerate().try_for_each(|(at, (given, wanted))| {
                check(given, wanted).map_err(|it| it.within(Step::Index(at)))
            })
        }
        (Type::Tuple(_), Type::Tuple(wanted)) => {
            Err(PathError::new(format!("tuple with {} elements required", wanted.len())))
        }
        (Type::Tuple(given), Type::List(wanted) | Type::Set(wanted)) => {
            let wanted = element_type(from, wanted)?;
            let each = |(at, given)| check(given, &wanted).map_err(|error| error.within(Step::Index(at)));
            given.iter().enumerate().try_for_each(each)
        }
        (Type::Object(given), Type::Map(wanted)) => {
            let wanted = element_type(from, wanted)?;
            given.iter().try_for_each(|it| {
                check(&it.ty, &wanted).map_err(|error| error.within(Step::Key(it.name.clone())))
            })
        }
        (Type::Object(_) | Type::Map(_), Type::Object(wanted)) => {
            let mut missing = Vec::new();
            for wanted in wanted.iter() {
                match from.attribute(&wanted.name).or(from.element()) {
                    None if !wanted.optional => missing.push(format!("{:?}", wanted.name)),
                    // A map may not have the key at all, so only its value can show a mismatch.
                    Some(given) if !(wanted.optional && matches!(from, Type::Map(_))) => {
                        check(given, &wanted.ty)
                            .map_err(|error| error.within(Step::Attr(wanted.name.clone())))?;
                    }
                    _ => {}
                }
            }
            match &missing[..] {
                [] => Ok(()),
                [one] => Err(PathError::new(format!("attribute {one} is required"))),
                [others @ .., last] => {
                    Err(PathError::new(format!("attributes {} and {last} are required", others.join(", "))))
                }
            }
        }
        _ => {
            let wanted = to.to_string().replace("dynamic", "any single type");
            Err(PathError::new(format!("{wanted} required, but have {from}")))
        }
    }
}

/// The element type for the collection that a tuple or object becomes.
pub(super) fn element_type(from: &Type, wanted: &Type) -> Result<Type, PathError> {
    if *wanted != Type::Dynamic || from.children().next().is_none() {
        return Ok(wanted.clone());
    }
    let is_tuple = matches!(from, Type::Tuple(_));
    let hides_a_mismatch = |common: &Type| {
        is_tuple && *common == Type::Dynamic && from.children().any(|ty| *ty != Type::Dynamic)
    };
    unify(from.children()).filter(|common| !hides_a_mismatch(common)).ok_or_else(mixed_elements)
}

pub(super) fn mixed_elements() -> PathError {
    PathError::new("all elements must have the same type")
}
