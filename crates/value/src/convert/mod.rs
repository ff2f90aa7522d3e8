//! Converting a value to a type or a type constraint.

mod check;
mod unify;

pub use check::convertible;
pub use unify::unify;

use crate::{Kind, Marks, Number, Path, PathError, Refinements, Step, Type, Value};
use check::{check, element_type, mixed_elements};

/// The value as `to`. Marks stay where they are; missing optional attributes become null.
pub fn convert(value: &Value, to: &Type) -> Result<Value, PathError> {
    if *to == Type::Dynamic || value.ty() == to {
        return Ok(value.clone());
    }
    // Checking the types first gives the same verdict for an unknown as for its eventual value.
    let converted = check(value.ty(), to).and_then(|()| apply(value, to));
    converted.map_err(|error| without_secret_keys(error, value))
}

/// Cuts an error's path where it would spell out the keys of a sensitive container.
fn without_secret_keys(mut error: PathError, value: &Value) -> PathError {
    let is_secret_key = |(at, step): (usize, &Step)| {
        let inside_secret =
            |end| Path(error.path.0[..end].to_vec()).get(value).is_some_and(Value::is_sensitive);
        matches!(step, Step::Key(_)) && (0..=at).any(inside_secret)
    };
    if value.deep_marks().contains(Marks::SENSITIVE)
        && let Some(at) = error.path.0.iter().enumerate().position(is_secret_key)
    {
        error.path.0.truncate(at);
    }
    error
}

fn apply(value: &Value, to: &Type) -> Result<Value, PathError> {
    if *to == Type::Dynamic || value.ty() == to {
        return Ok(value.clone());
    }
    let converted = match (value.kind(), to) {
        (Kind::Null(from), _) => Value::null(resolve_dynamic(from, to)),
        (Kind::Unknown(_), _) => unknown(value, resolve_dynamic(value.ty(), to)),
        (Kind::Bool(truth), Type::String) => truth.to_string().into(),
        (Kind::Number(number), Type::String) => number.to_string().into(),
        (Kind::String(text), Type::Number) => text.parse::<Number>()?.into(),
        (Kind::String(text), Type::Bool) => match &**text {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => return Err(PathError::new("a bool is required: write true or false, in lower case")),
        },
        // Unknown elements may turn out to be duplicates, so the list's length is not known.
        (Kind::Set(items), Type::List(_)) if items.len() > 1 && !value.is_wholly_known() => {
            Value::unknown(resolve_dynamic(value.ty(), to))
        }
        (Kind::List(_) | Kind::Set(_) | Kind::Tuple(_), Type::List(wanted)) => {
            let (element, items) = elements(value, wanted, matches!(value.kind(), Kind::Tuple(_)))?;
            Value::list(element, items)
        }
        (Kind::List(_) | Kind::Set(_) | Kind::Tuple(_), Type::Set(wanted)) => {
            let (element, items) = elements(value, wanted, false)?;
            Value::set(element, items)
        }
        (Kind::Map(fields) | Kind::Object(fields), Type::Map(wanted)) => {
            let (element, values) = elements(value, wanted, !matches!(**wanted, Type::Tuple(_)))?;
            Value::map(element, fields.iter().map(|(key, _)| key.clone()).zip(values))
        }
        (Kind::Tuple(items), Type::Tuple(wanted)) if items.len() == wanted.len() => {
            let each =
                |(at, (item, wanted))| apply(item, wanted).map_err(|error| error.within(Step::Index(at)));
            Value::tuple(
                items.iter().zip(wanted.iter()).enumerate().map(each).collect::<Result<Vec<_>, _>>()?,
            )
        }
        (Kind::Map(fields) | Kind::Object(fields), Type::Object(wanted)) => {
            let mut entries = Vec::with_capacity(wanted.len());
            for wanted in wanted.iter() {
                let name = wanted.name.clone();
                entries.push(match fields.get(&name) {
                    Some(given) => {
                        (name.clone(), apply(given, &wanted.ty).map_err(|it| it.within(Step::Attr(name)))?)
                    }
                    None if wanted.optional => (name, Value::null(wanted.ty.without_optional())),
                    None => return Err(PathError::new(format!("attribute {name:?} is required"))),
                });
            }
            Value::object(entries)
        }
        _ => return Err(check(value.ty(), to).err().unwrap_or_else(mixed_elements)),
    };
    Ok(converted.marked(value.marks()))
}

/// The contents of a container converted for a collection of `wanted`, and the type they share.
///
/// Each element fills in the constraint's open parts in its own way. Only some conversions go on to
/// `reconcile` the results; the others need them to agree already.
fn elements(container: &Value, wanted: &Type, reconcile: bool) -> Result<(Type, Vec<Value>), PathError> {
    let wanted = match container.ty().element() {
        Some(given) if *wanted == Type::Dynamic => given.clone(),
        Some(_) => wanted.clone(),
        None => element_type(container.ty(), wanted)?,
    };
    let each = |(step, item): (Step, &Value)| {
        apply(item, &wanted).map_err(|error| error.within(step.name().cloned().map_or(step, Step::Key)))
    };
    let mut items = container.steps().map(each).collect::<Result<Vec<_>, _>>()?;
    if items.is_empty() || !wanted.has_dynamic() {
        return Ok((wanted.without_optional(), items));
    }
    if reconcile {
        let common = unify(items.iter().map(Value::ty)).ok_or_else(mixed_elements)?;
        items = items.iter().map(|item| apply(item, &common)).collect::<Result<Vec<_>, _>>()?;
    }
    let mut decided = items.iter().map(Value::ty).filter(|ty| **ty != Type::Dynamic);
    let element = decided.next().cloned().unwrap_or(Type::Dynamic);
    if decided.any(|ty| *ty != element) {
        return Err(mixed_elements());
    }
    let items = items.iter().map(|item| apply(item, &element)).collect::<Result<Vec<_>, _>>()?;
    Ok((element, items))
}

fn unknown(value: &Value, ty: Type) -> Value {
    let mut refinements = Refinements { not_null: value.is_definitely_not_null(), ..Refinements::default() };
    if ty.element().is_some() {
        let (fewest, most) = value.length_range();
        refinements.min_length = if matches!(ty, Type::Set(_)) { fewest.min(1) } else { fewest };
        refinements.max_length = most;
    }
    Value::unknown_with(ty, refinements)
}

/// The constraint `to` with its open parts taken from `from`, for a value that has no contents.
fn resolve_dynamic(from: &Type, to: &Type) -> Type {
    match (from, to) {
        (_, Type::Dynamic) => from.clone(),
        _ if *from == Type::Dynamic || !to.has_dynamic() => to.without_optional(),
        (_, Type::List(wanted) | Type::Set(wanted) | Type::Map(wanted)) => {
            to.with_element(resolve_dynamic(&unify(from.children()).unwrap_or(Type::Dynamic), wanted))
        }
        (_, Type::Object(wanted)) => Type::object(wanted.iter().map(|wanted| {
            let given = from.attribute(&wanted.name).or(from.element()).unwrap_or(&Type::Dynamic);
            (wanted.name.clone(), resolve_dynamic(given, &wanted.ty))
        })),
        _ => Type::tuple(
            from.children().zip(to.children()).map(|(given, wanted)| resolve_dynamic(given, wanted)),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    fn converted(value: &str, ty: &str) -> Result<String, String> {
        let value = convert(&json::decode_implied(value).unwrap(), &serde_json::from_str(ty).unwrap());
        value
            .map(|value| json::encode_typed(&value, &Type::Dynamic).unwrap())
            .map_err(|error| error.to_string())
    }

    #[test]
    fn open_constraints_take_the_common_type() {
        let any_list = r#"["list","dynamic"]"#;
        assert_eq!(
            converted("[1,\"a\",null]", any_list).unwrap(),
            r#"{"value":["1","a",null],"type":["list","string"]}"#
        );
        assert_eq!(
            converted(r#"[{"a":1},{"b":"x"}]"#, any_list).unwrap(),
            r#"{"value":[{"a":"1"},{"b":"x"}],"type":["list",["map","string"]]}"#
        );
        assert_eq!(converted("[1,[2]]", any_list).unwrap_err(), "all elements must have the same type");
    }

    #[test]
    fn objects_drop_extras_and_fill_optionals() {
        let ty = r#"["object",{"a":"number","b":"bool"},["b"]]"#;
        assert_eq!(
            converted(r#"{"a":"1","c":2}"#, ty).unwrap(),
            r#"{"value":{"a":1,"b":null},"type":["object",{"a":"number","b":"bool"}]}"#
        );
        assert_eq!(converted("{}", ty).unwrap_err(), "attribute \"a\" is required");
        assert_eq!(converted(r#"{"a":"x"}"#, ty).unwrap_err(), "attribute \"a\": a number is required");
    }

    #[test]
    fn an_error_does_not_name_a_sensitive_key() {
        let secret = Value::object([("hunter2", "x".into())]).marked(Marks::SENSITIVE);
        assert_eq!(
            convert(&secret, &Type::map(Type::Number)).unwrap_err().to_string(),
            "a number is required"
        );
    }
}
