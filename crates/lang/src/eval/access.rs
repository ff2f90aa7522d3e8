//! Attributes, indexes and splats.

use windlass_syntax::{Accessor, Expr, Span, Step, StepKind, did_you_mean};
use windlass_value::{Marks, Refinements, Type, Value, convert};

use super::Evaluator;
use crate::shape::{Shape, element_type, uniform_list};

const INVALID_INDEX: &str = "Invalid index";
const UNSUPPORTED_ATTRIBUTE: &str = "Unsupported attribute";

impl<'a> Evaluator<'a> {
    pub(super) fn steps(&mut self, value: Value, steps: &[Step]) -> Value {
        steps.iter().fold(value, |value, step| self.step(&value, step))
    }

    fn step(&mut self, value: &Value, step: &Step) -> Value {
        match &step.kind {
            StepKind::Attr(name) => self.attribute(value, name, &step.span),
            StepKind::Index(key) => self.index(value, key, &step.span),
        }
    }

    pub(super) fn access(&mut self, source: &'a Expr, accessors: &'a [Accessor]) -> Value {
        let before = self.errors.len();
        let source = self.value(source);
        self.accessors_since(before, source, accessors)
    }

    fn accessors(&mut self, value: Value, accessors: &'a [Accessor]) -> Value {
        self.accessors_since(self.errors.len(), value, accessors)
    }

    /// `before` is how many errors there were before `value` was evaluated.
    fn accessors_since(&mut self, before: usize, value: Value, accessors: &'a [Accessor]) -> Value {
        accessors.iter().fold(value, |value, accessor| match accessor {
            Accessor::Step(step) => self.step(&value, step),
            Accessor::Index(key, span) => {
                let key = self.value(key);
                self.index(&value, &key, span)
            }
            Accessor::Splat(..) if self.errors.len() > before => Value::dynamic(),
            Accessor::Splat(each, span) => self.splat(&value, each, span),
        })
    }

    fn attribute(&mut self, value: &Value, name: &str, span: &Span) -> Value {
        if let Some(found) = entry(value, name) {
            return found.marked(value.marks());
        }
        let (summary, detail) = match Shape::of(value) {
            _ if value.is_null() => {
                ("Attempt to get attribute from null value", format!("This is null, so it has no {name:?}."))
            }
            Shape::Dynamic => return value.clone(),
            Shape::Object => (
                UNSUPPORTED_ATTRIBUTE,
                format!("This object has no attribute {name:?}.{}", self.hint(value, name)),
            ),
            Shape::Map => {
                ("Missing map element", format!("This map has no key {name:?}.{}", self.hint(value, name)))
            }
            Shape::Primitive => (UNSUPPORTED_ATTRIBUTE, format!("A {} has no attributes.", value.ty())),
            Shape::List | Shape::Set | Shape::Tuple => (
                UNSUPPORTED_ATTRIBUTE,
                format!(
                    "This is a sequence, which has no attributes. For that of each element, write [*].{name}."
                ),
            ),
        };
        self.fail(span, summary, detail)
    }

    fn hint(&self, container: &Value, name: &str) -> String {
        if self.speculating || self.context.secret || !container.marks().is_empty() {
            return String::new();
        }
        did_you_mean(name, container.fields().iter().map(|(key, _)| key))
    }

    fn index(&mut self, collection: &Value, key: &Value, span: &Span) -> Value {
        if collection.is_null() {
            return self.fail(span, "Attempt to index null value", "This is null, so it has no elements.");
        }
        match element(collection, key) {
            Ok(found) => found.marked(collection.marks()),
            Err(problem) => {
                let detail = format!("The key does not identify an element of this value: {problem}.");
                self.fail(span, INVALID_INDEX, detail)
            }
        }
    }

    fn splat(&mut self, source: &Value, each: &'a [Accessor], span: &Span) -> Value {
        if source.is_null() && Shape::of(source).is_sequence() {
            return self.fail(span, "Splat of null value", "A null list, set or tuple has no elements.");
        }
        let outer_secret = self.context.secret;
        self.context.secret |= !source.marks().is_empty();
        let result = match Shape::of(source) {
            _ if source.is_null() => Value::tuple([]),
            Shape::Dynamic => Value::dynamic(),
            Shape::Tuple if source.is_known() => self.splat_tuple(source.items(), each),
            Shape::Tuple => {
                let types = source.ty().children().map(|ty| self.type_after(ty.clone(), each));
                Value::unknown_not_null(Type::tuple(types))
            }
            Shape::List | Shape::Set => self.splat_collection(source, each, span),
            // Anything else stands for a tuple of itself, or for an empty one if it turns out to be null.
            _ => {
                let tuple = self.splat_tuple(std::slice::from_ref(source), each);
                if source.is_definitely_not_null() { tuple } else { Value::dynamic() }
            }
        };
        self.context.secret = outer_secret;
        result.marked(source.marks())
    }

    fn splat_tuple(&mut self, items: &[Value], each: &'a [Accessor]) -> Value {
        let before = self.errors.len();
        let results = Value::tuple(items.iter().map(|item| self.accessors(item.clone(), each)));
        if self.errors.len() == before {
            return results;
        }
        self.unknown_after_failure(|this| {
            Type::tuple(items.iter().map(|item| this.type_after(item.ty().clone(), each)))
        })
    }

    /// A failed splat still has a type, which counts if it is the branch of a conditional that is not taken.
    fn unknown_after_failure(&mut self, ty: impl FnOnce(&mut Self) -> Type) -> Value {
        self.set_aside(true, |this| Value::unknown(ty(this))).0
    }

    fn splat_collection(&mut self, source: &Value, each: &'a [Accessor], span: &Span) -> Value {
        let before = self.errors.len();
        let results: Vec<_> = source.items().iter().map(|item| self.accessors(item.clone(), each)).collect();
        if self.errors.len() > before {
            return self
                .unknown_after_failure(|this| Type::list(this.type_after(element_type(source), each)));
        }
        if results.is_empty() {
            let (min_length, max_length) = source.length_range();
            let known = Refinements { not_null: true, min_length, max_length, ..Refinements::default() };
            return Value::unknown_with(Type::list(self.type_after(element_type(source), each)), known);
        }
        uniform_list(results).unwrap_or_else(|| {
            let detail =
                "The results differ in type, so they cannot form a list. Use a for expression instead.";
            self.fail(span, "Invalid nested splat expressions", detail)
        })
    }

    fn type_after(&mut self, ty: Type, accessors: &'a [Accessor]) -> Type {
        self.accessors(Value::unknown(ty), accessors).ty().clone()
    }
}

/// The entry of a map or object, known or not, without the container's marks.
fn entry(container: &Value, name: &str) -> Option<Value> {
    match container.as_unknown().map(|unknown| &unknown.ty) {
        None => container.get(name).cloned(),
        Some(Type::Map(element)) => Some(Value::unknown((**element).clone())),
        Some(other) => other.attribute(name).cloned().map(Value::unknown),
    }
}

/// `collection[key]` without the collection's marks, or why there is none. The reason never shows the key.
fn element(collection: &Value, key: &Value) -> Result<Value, String> {
    let shape = Shape::of(collection);
    let key_type = match shape {
        _ if key.is_null() => return Err("the key is null".into()),
        _ if shape == Shape::Dynamic || Shape::of(key) == Shape::Dynamic => return Ok(Value::dynamic()),
        Shape::List | Shape::Tuple => Type::Number,
        Shape::Map | Shape::Object => Type::String,
        Shape::Set => return Err("a set has no keys or order; use a for expression, or tolist".into()),
        _ => return Err(format!("a {} has no elements", collection.ty())),
    };
    let key = convert(key, &key_type).map_err(|error| error.to_string())?;
    // As in OpenTofu, a key's marks do not pass to an attribute of an object.
    let marks = if shape == Shape::Object { Marks::empty() } else { key.marks() };
    if matches!(shape, Shape::List | Shape::Map) && !(key.is_known() && collection.is_known()) {
        return Ok(Value::unknown(element_type(collection)));
    }
    // OpenTofu does not consult the type here, so a missing attribute is not an error until apply.
    if shape == Shape::Object && !collection.is_known() {
        return Ok(Value::dynamic());
    }
    let found = match (key.as_str(), key.as_number()) {
        (Some(name), _) => entry(collection, name).ok_or("there is no entry with that key")?,
        (_, Some(number)) => {
            let at = number.to_usize().ok_or("an index must be a whole number, and not negative")?;
            let found = match collection.as_unknown() {
                Some(unknown) => unknown.ty.children().nth(at).cloned().map(Value::unknown),
                None => collection.items().get(at).cloned(),
            };
            found.ok_or(match collection.length_range() {
                (0, _) if collection.marks().is_empty() => "the collection has no elements",
                _ => "the index is not less than the length",
            })?
        }
        _ => return Ok(Value::dynamic()),
    };
    Ok(found.marked(marks))
}
