//! Type constraints as variables declare them, with defaults for optional attributes.

use std::collections::BTreeMap;

use windlass_syntax::{Call, Diagnostic, Diagnostics, Expr};
use windlass_value::{AttributeType, Kind, PathError, Str, Type, Value, convert, unify};

use crate::evaluate_constant;
use crate::shape::not_null;

/// A parsed `type` argument.
#[derive(Clone, Debug)]
pub struct TypeConstraint {
    ty: Type,
    defaults: Defaults,
}

/// Where in a type there are defaults to fill in.
#[derive(Clone, Debug)]
enum Defaults {
    None,
    Collection(Box<Defaults>),
    Tuple(Vec<Defaults>),
    /// For each attribute: its own default, and those inside it.
    Object(BTreeMap<Str, (Option<Value>, Defaults)>),
}

impl From<Type> for TypeConstraint {
    fn from(ty: Type) -> Self {
        Self { ty, defaults: Defaults::None }
    }
}

impl TypeConstraint {
    /// Reads a type expression. At the top, a bare `list` or `map` means one of `any`.
    pub fn parse(expr: &Expr) -> Result<Self, Diagnostics> {
        match (expr.as_keyword(), expr.as_quoted()) {
            (Some("list"), _) => Ok(Type::list(Type::Dynamic).into()),
            (Some("map"), _) => Ok(Type::map(Type::Dynamic).into()),
            (_, Some("string" | "list" | "map")) => {
                let detail = "Write the type without quotes, as in string, list(string) or map(string).";
                Err(Diagnostic::error("Invalid quoted type constraints", detail).at(expr.span()).into())
            }
            (_, Some(_)) => {
                let detail = "Write the type without quotes.";
                Err(Diagnostic::error("Invalid legacy variable type hint", detail).at(expr.span()).into())
            }
            _ => parse(expr),
        }
    }

    /// The type, with its optional attributes marked as such.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Fills in optional attributes that are missing or null and have a default.
    pub fn apply_defaults(&self, value: &Value) -> Value {
        self.defaults.apply(value)
    }

    /// Applies the defaults, then converts to the type.
    pub fn convert(&self, value: &Value) -> Result<Value, PathError> {
        convert(&self.apply_defaults(value), &self.ty)
    }
}

fn invalid(expr: &Expr, detail: impl Into<String>) -> Diagnostics {
    Diagnostic::error("Invalid type specification", detail).at(expr.span()).into()
}

fn parse(expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
    let call = expr.as_call();
    let name = expr.as_keyword().or(call.map(|call| &*call.name)).unwrap_or("");
    let (ty, defaults) = match (name, call.map(|call| call.args.as_slice())) {
        ("string", None) => (Type::String, Defaults::None),
        ("number", None) => (Type::Number, Defaults::None),
        ("bool", None) => (Type::Bool, Defaults::None),
        ("any", None) => (Type::Dynamic, Defaults::None),
        ("list", Some([element])) => return collection(Type::list, element),
        ("set", Some([element])) => return collection(Type::set, element),
        ("map", Some([element])) => return collection(Type::map, element),
        ("tuple", Some([elements])) => return tuple(elements),
        ("object", Some([attributes])) => return object(attributes),
        ("string" | "number" | "bool" | "any", _) => {
            return Err(invalid(expr, format!("{name} takes no arguments.")));
        }
        ("list" | "set" | "map", _) => {
            return Err(invalid(
                expr,
                format!("{name} takes one argument, the element type: {name}(string)."),
            ));
        }
        ("tuple", _) => return Err(invalid(expr, "tuple takes one list of types: tuple([string, number]).")),
        ("object", _) => {
            return Err(invalid(expr, "object takes one map of types: object({ name = string })."));
        }
        ("optional", _) => {
            return Err(invalid(expr, "optional can only wrap the type of an object's attribute."));
        }
        _ => {
            let detail =
                "A type is string, number, bool or any; or list, set, map, tuple or object with an argument.";
            return Err(invalid(expr, detail));
        }
    };
    Ok(TypeConstraint { ty, defaults })
}

fn collection(kind: fn(Type) -> Type, element: &Expr) -> Result<TypeConstraint, Diagnostics> {
    let TypeConstraint { ty, defaults } = parse(element)?;
    let defaults = if defaults.is_none() { defaults } else { Defaults::Collection(defaults.into()) };
    Ok(TypeConstraint { ty: kind(ty), defaults })
}

fn tuple(elements: &Expr) -> Result<TypeConstraint, Diagnostics> {
    let elements =
        elements.as_list().ok_or_else(|| invalid(elements, "Write the element types in brackets."))?;
    let mut errors = Diagnostics::new();
    let parsed = elements.iter().filter_map(|element| errors.ok(parse(element)));
    let (types, each): (Vec<_>, Vec<_>) = parsed.map(|element| (element.ty, element.defaults)).unzip();
    let defaults = if each.iter().all(Defaults::is_none) { Defaults::None } else { Defaults::Tuple(each) };
    errors.into_result(TypeConstraint { ty: Type::tuple(types), defaults })
}

fn object(attributes: &Expr) -> Result<TypeConstraint, Diagnostics> {
    let items =
        attributes.as_map().ok_or_else(|| invalid(attributes, "Write the attribute types in braces."))?;
    let mut errors = Diagnostics::new();
    let (mut types, mut each) = (BTreeMap::new(), BTreeMap::new());
    for item in items {
        let Some(name) = item.key.as_keyword().map(Str::from).filter(|name| !types.contains_key(name)) else {
            errors.extend(invalid(&item.key, "An attribute's name must be unquoted, and used only once."));
            continue;
        };
        let modifier = item.value.as_call().filter(|call| &*call.name == "optional");
        let parsed = match modifier {
            Some(call) => optional(call, &item.value),
            None => parse(&item.value).map(|constraint| (constraint, None)),
        };
        let Some((TypeConstraint { ty, defaults }, default)) = errors.ok(parsed) else { continue };
        if default.is_some() || !defaults.is_none() {
            each.insert(name.clone(), (default, defaults));
        }
        types.insert(name.clone(), AttributeType { name, ty, optional: modifier.is_some() });
    }
    let defaults = if each.is_empty() { Defaults::None } else { Defaults::Object(each) };
    errors.into_result(TypeConstraint { ty: Type::object_with_optional(types.into_values()), defaults })
}

/// Reads `optional(type)` or `optional(type, default)`.
fn optional(call: &Call, whole: &Expr) -> Result<(TypeConstraint, Option<Value>), Diagnostics> {
    match call.args.as_slice() {
        [ty] => Ok((parse(ty)?, None)),
        [ty, default] => {
            let constraint = parse(ty)?;
            let value = convert(&evaluate_constant(default)?, &constraint.ty).map_err(|error| {
                let detail = format!("The default does not fit the attribute's type: {error}.");
                Diagnostic::error("Invalid default value for optional attribute", detail).at(default.span())
            })?;
            let value = constraint.apply_defaults(&value);
            Ok((constraint, Some(value)))
        }
        _ => Err(invalid(whole, "optional takes the attribute's type, and may take a default after it.")),
    }
}

impl Defaults {
    fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    fn apply(&self, value: &Value) -> Value {
        let filled = match (self, value.as_items(), value.as_fields()) {
            (Self::Collection(each), Some(items), _) => {
                Value::tuple(items.iter().map(|item| each.apply(item)))
            }
            (Self::Collection(each), _, Some(fields)) => {
                Value::object(fields.iter().map(|(key, value)| (key.clone(), each.apply(value))))
            }
            (Self::Tuple(each), Some(items), _) => {
                let each = each.iter().chain(std::iter::repeat(&Self::None));
                Value::tuple(items.iter().zip(each).map(|(item, defaults)| defaults.apply(item)))
            }
            (Self::Object(each), _, Some(fields)) => {
                let changed = each.iter().filter_map(|(name, (default, inside))| {
                    Some((name.clone(), inside.attribute(fields.get(name), default.as_ref())?))
                });
                Value::object(fields.iter().cloned().chain(changed))
            }
            _ => return value.clone(),
        };
        like(value, filled).marked(value.marks())
    }

    fn attribute(&self, given: Option<&Value>, default: Option<&Value>) -> Option<Value> {
        match (given, default) {
            (Some(given), None) => Some(self.apply(given)),
            (Some(given), Some(default)) if !given.is_null() => {
                Some(if default.is_null() { self.apply(given) } else { not_null(self.apply(given)) })
            }
            _ => default.cloned(),
        }
    }
}

/// A tuple or object as the kind of collection that `original` is, if its elements still share a type.
fn like(original: &Value, filled: Value) -> Value {
    if matches!(original.kind(), Kind::Tuple(_) | Kind::Object(_)) {
        return filled;
    }
    let element = unify(filled.children().map(Value::ty))
        .or_else(|| original.ty().element().filter(|_| filled.children().next().is_none()).cloned());
    element.and_then(|element| convert(&filled, &original.ty().with_element(element)).ok()).unwrap_or(filled)
}
