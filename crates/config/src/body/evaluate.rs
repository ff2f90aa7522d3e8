use std::collections::HashSet;

use windlass_lang::{Bindings, Scope, evaluate};
use windlass_provider::{Block, Nested, Nesting};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::{Kind, Marks, Step, Str, Type, Value, convert};

use super::{Argument, BoundBody, Child, Group};

/// Collects every error, so that one bad argument does not hide the next.
#[derive(Default)]
struct Errors {
    failed: bool,
    diagnostics: Diagnostics,
}

impl Errors {
    fn keep<Found>(&mut self, outcome: Result<Found, Diagnostics>) -> Option<Found> {
        self.failed |= outcome.is_err();
        self.diagnostics.ok(outcome)
    }

    fn or<Found>(self, found: Found) -> Result<Found, Diagnostics> {
        if self.failed { Err(self.diagnostics) } else { Ok(found) }
    }
}

impl BoundBody {
    /// The body's value. `schema` is the one it was bound to.
    pub fn evaluate(&self, schema: &Block, scope: &dyn Scope) -> Result<Value, Diagnostics> {
        self.evaluate_as(schema, scope, false)
    }

    /// In a placeholder, every argument at any depth is unknown.
    fn evaluate_as(
        &self,
        schema: &Block,
        scope: &dyn Scope,
        is_placeholder: bool,
    ) -> Result<Value, Diagnostics> {
        let mut errors = Errors::default();
        let mut given = Vec::with_capacity(self.arguments.len() + self.groups.len());
        for argument in &self.arguments {
            let value = if is_placeholder {
                Ok(Value::unknown(argument.ty.without_optional()))
            } else {
                argument.evaluate(scope)
            };
            given.extend(errors.keep(value).map(|value| (argument.name.clone(), value)));
        }
        for group in &self.groups {
            let Some(nested) = group.stand_in.as_ref().or(schema.blocks.get(&group.name)) else { continue };
            given.extend(
                errors
                    .keep(self.evaluate_group(group, nested, scope, is_placeholder))
                    .map(|value| (group.name.clone(), value)),
            );
        }
        errors.or(self.empty.with_fields(given))
    }

    fn evaluate_group(
        &self,
        group: &Group,
        nested: &Nested,
        scope: &dyn Scope,
        is_placeholder: bool,
    ) -> Result<Value, Diagnostics> {
        let mut errors = Errors::default();
        let mut expansion =
            Expansion { is_placeholder, is_attribute: group.stand_in.is_some(), ..Expansion::default() };
        for child in &group.blocks {
            errors.keep(child.expand(&nested.block, scope, &mut expansion));
        }
        let Expansion { blocks, unknown, .. } = errors.or(expansion)?;
        if let Some(marks) = unknown {
            return Ok(Value::unknown(nested.ty()).marked(marks));
        }
        let (name, most) = (&group.name, if nested.nesting.is_single() { 1 } else { nested.max_items });
        let mut labels = HashSet::new();
        let (summary, detail) = if blocks.len() < nested.min_items {
            (
                format!("Insufficient {name} blocks"),
                format!("At least {} {name:?} blocks are required.", nested.min_items),
            )
        } else if most > 0 && blocks.len() > most {
            (format!("Too many {name} blocks"), format!("No more than {most} {name:?} blocks are allowed."))
        } else if nested.nesting == Nesting::Map
            && !blocks.iter().all(|(label, _)| labels.insert(label.clone()))
        {
            (format!("Duplicate {name} block"), format!("Each {name:?} block needs a label of its own."))
        } else {
            return Ok(nested.collect(blocks));
        };
        Err(Diagnostic::error(summary, detail)
            .at(group.blocks.last().map_or(&self.span, |it| &it.body.span))
            .into())
    }
}

impl Argument {
    fn evaluate(&self, scope: &dyn Scope) -> Result<Value, Diagnostics> {
        convert(&evaluate(&self.expr, scope)?, &self.ty).map_err(|error| {
            let detail = format!("Inappropriate value for attribute {:?}: {error}.", self.name);
            Diagnostic::error("Incorrect attribute value type", detail).at(self.expr.span()).into()
        })
    }
}

#[derive(Default)]
struct Expansion {
    blocks: Vec<(Str, Value)>,
    /// Set if a `for_each` is not known, so that neither is the number of blocks.
    unknown: Option<Marks>,
    /// Whether the blocks stand in for an attribute.
    is_attribute: bool,
    /// Whether they are inside a placeholder.
    is_placeholder: bool,
}

impl Child {
    fn expand(&self, schema: &Block, scope: &dyn Scope, into: &mut Expansion) -> Result<(), Diagnostics> {
        let Some(dynamic) = &self.dynamic else {
            into.blocks
                .push((self.label(scope)?, self.body.evaluate_as(schema, scope, into.is_placeholder)?));
            return Ok(());
        };
        let collection = evaluate(&dynamic.for_each, scope)?;
        if collection.is_null() || collection.ty().is_primitive() {
            let found =
                if collection.is_null() { "null".to_owned() } else { format!("a {}", collection.ty()) };
            let detail = format!("for_each needs a collection, and this is {found}.");
            return Err(Diagnostic::error("Invalid dynamic for_each value", detail)
                .at(dynamic.for_each.span())
                .into());
        }
        let marks = collection.marks();
        let with = |key, value| {
            let iterator = Value::object([("key", key), ("value", value)]).marked(marks);
            Bindings::new(scope).with(dynamic.iterator.clone(), iterator)
        };
        if !collection.is_known() && into.is_attribute {
            // Given a wholly unknown attribute, the legacy SDK would plan to leave it as it is.
            let placeholder =
                self.body.evaluate_as(schema, &with(Value::dynamic(), Value::dynamic()), true)?;
            into.blocks.push((Str::default(), placeholder.marked(marks)));
        } else if !collection.is_known() {
            // There may turn out to be no blocks, so an error in the content does not count yet.
            let sample =
                self.body.evaluate(schema, &with(Value::dynamic(), Value::dynamic())).unwrap_or(Value::NULL);
            into.unknown =
                Some(into.unknown.unwrap_or_default() | marks | (sample.deep_marks() & Marks::SENSITIVE));
        }
        for (step, item) in collection.steps() {
            let key = match step {
                _ if matches!(collection.kind(), Kind::Set(_)) => item.clone(),
                Step::Index(index) => index.into(),
                Step::Attr(name) | Step::Key(name) => name.into(),
            };
            let scope = with(key, item.clone());
            into.blocks.push((
                self.label(&scope)?,
                self.body.evaluate_as(schema, &scope, into.is_placeholder)?.marked(marks),
            ));
        }
        Ok(())
    }

    fn label(&self, scope: &dyn Scope) -> Result<Str, Diagnostics> {
        let Some(expr) = &self.label else { return Ok(Str::default()) };
        let value =
            convert(&evaluate(expr, scope)?, &Type::String).ok().filter(|value| value.marks().is_empty());
        let detail = "A block's label must be a string that is known during plan and not sensitive.";
        let invalid = || Diagnostic::error("Invalid dynamic block label", detail).at(expr.span()).into();
        value.and_then(|value| value.as_shared_str().cloned()).ok_or_else(invalid)
    }
}

#[cfg(test)]
mod tests {
    use windlass_lang::NoVariables;
    use windlass_provider::Attribute;
    use windlass_syntax::{Source, parse_native};

    use super::*;

    #[test]
    fn unknown_dynamic_blocks_are_one_placeholder_only_where_they_stand_in_for_an_attribute() {
        let rule = Block::new(["port", "note"].map(|name| (name, Attribute::optional(Type::String))));
        let schema = Block::new([("ingress", Attribute::optional_computed(Type::set(rule.ty().clone())))])
            .with_block("rule", Nested::new(Nesting::Set, rule.clone()));
        let text = ["ingress", "rule"]
            .map(|name| format!("dynamic \"{name}\" {{\n for_each = later\n content {{ port = 1 }}\n}}\n"));
        let mut diagnostics = Diagnostics::new();
        let body = parse_native(&Source::new("main.tf", text.concat()), &mut diagnostics);
        let scope = Bindings::new(&NoVariables).with(Str::from("later"), Value::dynamic());
        let value = BoundBody::new(&body, &schema, &mut diagnostics).evaluate(&schema, &scope).unwrap();

        let placeholder = rule.empty_value().with_fields([("port", Value::unknown(Type::String))]);
        assert_eq!(value.attr("ingress").items(), [placeholder]);
        assert!(!value.attr("rule").is_known());
    }
}
