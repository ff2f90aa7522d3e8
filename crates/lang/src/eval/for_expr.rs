//! `for` expressions, and the iteration that template directives share with them.

use std::collections::BTreeMap;

use windlass_syntax::{Expr, ForExpr, ForIntro};
use windlass_value::{Kind, Marks, Str, Type, Value, convert, hcl_quote};

use super::{Evaluator, MOST_PENDING_ERRORS};
use crate::limits::{Limit, check_size};
use crate::shape::Shape;

/// What a `for` expression has produced so far.
#[derive(Default)]
struct Results {
    items: Vec<Value>,
    entries: BTreeMap<Str, Vec<Value>>,
    marks: Marks,
    size: usize,
    /// Set when a condition or key is unknown or has failed, which leaves the result's shape open.
    open: bool,
}

impl<'a> Evaluator<'a> {
    /// The collection to iterate, which may be unknown; or `None` if not even its kind is known.
    pub(super) fn collection(&mut self, intro: &'a ForIntro) -> Option<Value> {
        let collection = self.value(&intro.collection);
        let (summary, detail) = match Shape::of(&collection) {
            _ if collection.is_null() => ("Iteration over null value", "A null has no elements.".to_owned()),
            Shape::Dynamic => return None,
            Shape::Primitive => {
                ("Iteration over non-iterable value", format!("A {} has no elements.", collection.ty()))
            }
            _ => return Some(collection),
        };
        self.reject(&intro.collection, summary, detail);
        None
    }

    /// Runs `body` for each element of a known collection, with the loop's names bound. It says
    /// whether what it has gathered is still within the limits.
    pub(super) fn iterate(
        &mut self,
        intro: &'a ForIntro,
        collection: &Value,
        mut body: impl FnMut(&mut Self) -> Result<(), Limit>,
    ) {
        let (outer_secret, most_errors) = (self.context.secret, self.errors.len() + MOST_PENDING_ERRORS);
        self.context.secret |= !collection.marks().is_empty();
        for (at, element) in collection.children().enumerate() {
            let key = || match collection.kind() {
                Kind::Set(_) => element.clone(),
                Kind::Map(fields) | Kind::Object(fields) => Value::string(fields[at].0.clone()),
                _ => at.into(),
            };
            let checked = self.bound(intro, key, element.clone(), &mut body);
            self.errors.truncate(most_errors);
            if !self.is_within(checked.and(self.context.turns.take(1)), intro.collection.span()) {
                break;
            }
        }
        self.context.secret = outer_secret;
    }

    fn bound<Given>(
        &mut self,
        intro: &'a ForIntro,
        key: impl FnOnce() -> Value,
        value: Value,
        body: impl FnOnce(&mut Self) -> Given,
    ) -> Given {
        let outer = self.locals.len();
        self.locals.extend(intro.key_name.as_deref().map(|name| (name, key())));
        self.locals.push((&intro.value_name, value));
        let given = body(self);
        self.locals.truncate(outer);
        given
    }

    pub(super) fn for_expr(&mut self, each: &'a ForExpr) -> Value {
        let Some(collection) = self.collection(&each.intro) else { return Value::dynamic() };
        // A condition that fails whatever the element is an error even if there are no elements.
        let mut condition_marks = Marks::empty();
        if let Some(condition) = &each.condition {
            let before = self.errors.len();
            self.bound(&each.intro, Value::dynamic, Value::dynamic(), |this| {
                condition_marks = this.clause(condition, &Type::Bool, false).marks();
            });
            if self.errors.len() > before {
                return Value::dynamic();
            }
        }
        if !collection.is_known() {
            return Value::dynamic().marked(collection.marks() | condition_marks);
        }
        let mut results = Results { marks: collection.marks(), ..Results::default() };
        self.iterate(&each.intro, &collection, |this| {
            this.for_element(each, &mut results);
            check_size(results.size)
        });
        let result = match each.key {
            _ if results.open || self.exceeded.is_some() => Value::dynamic(),
            None => Value::tuple(results.items),
            Some(_) => Value::object(results.entries.into_iter().map(|(key, mut values)| {
                (key, if each.grouped { Value::tuple(values) } else { values.swap_remove(0) })
            })),
        };
        result.marked(results.marks)
    }

    fn for_element(&mut self, each: &'a ForExpr, results: &mut Results) {
        if let Some(condition) = &each.condition {
            let include = self.clause(condition, &Type::Bool, results.open);
            results.marks |= include.marks();
            results.open |= !include.is_known();
            if include.as_bool() != Some(true) {
                return;
            }
        }
        let Some(key_expr) = &each.key else {
            let value = self.value(&each.value);
            results.size = results.size.saturating_add(value.size());
            return results.items.push(value);
        };
        let key = self.clause(key_expr, &Type::String, results.open);
        results.marks |= key.marks();
        let Some(name) = key.as_shared_str() else { return results.open = true };
        let values = results.entries.entry(name.clone()).or_insert_with(|| Vec::with_capacity(1));
        let value = self.value(&each.value);
        results.size = results.size.saturating_add(value.size()).saturating_add(key.size());
        values.push(value);
        if values.len() > 1 && !each.grouped {
            let shown = if self.context.secret || !key.marks().is_empty() {
                "(sensitive value)".into()
            } else {
                hcl_quote(name)
            };
            let detail = format!(
                "Two elements give the key {shown}. To gather their values, put ... after the value."
            );
            self.fail(key_expr.span(), "Duplicate object key", detail);
        }
    }

    /// The value of a key or a condition as `ty`; unknown if it is unsuitable. That is an error, unless an
    /// earlier element has left the result `open`, in which case OpenTofu waits for apply to say so.
    fn clause(&mut self, expr: &'a Expr, ty: &Type, open: bool) -> Value {
        let value = self.value(expr);
        let is_key = *ty == Type::String;
        let invalid = if is_key { "Invalid object key" } else { "Invalid 'for' condition" };
        match convert(&value, ty) {
            Ok(value) if !value.is_null() => value,
            _ if open || is_key && !value.is_known() => Value::dynamic().marked(value.marks()),
            _ if value.is_null() => {
                let summary = if is_key { invalid } else { "Condition is null" };
                self.reject(expr, summary, format!("This must be a {ty}, not null."))
            }
            _ => self.reject(expr, invalid, format!("This must be a {ty}, and cannot be converted to one.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use windlass_syntax::{Source, parse_expression};

    use super::*;
    use crate::NoVariables;
    use crate::eval::Context;
    use crate::limits::Turns;

    #[test]
    fn loops_calls_and_templates_draw_on_one_stock_of_turns() {
        for text in [
            "try([for a in range(99) : [for b in range(99) : 1 if false]], 1)",
            r#"[for a in range(9) : templatestring("%%{ for b in range(999) }%%{ endfor }", {})]"#,
            r#"[for a in range(99) : templatestring("", {})]"#,
            "[for a in range(999) : can(substr(md5(a), 0, 1))]",
        ] {
            let (expr, turns) = (parse_expression(&Source::new("case", text)).unwrap(), Turns::default());
            turns.take(49_995_000).unwrap();
            let mut evaluator = Evaluator::new(Context::new(&NoVariables, &turns));
            evaluator.value(&expr);
            assert_eq!(evaluator.exceeded, Some(Limit::Turns), "{text}");
        }
    }
}
