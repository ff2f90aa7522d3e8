//! String templates.

use std::fmt::Write;

use windlass_syntax::{Expr, ForIntro, Span, TemplatePart};
use windlass_value::{Kind, Marks, Type, Value};

use super::Evaluator;
use crate::limits::check_string;
use crate::shape::{Shape, unknown_string_after};

/// How much of an unknown result's start is remembered, in bytes.
const LONGEST_PREFIX: usize = 128;

/// The result so far. Once a part is unknown, the text stops growing.
#[derive(Default)]
struct Rendered {
    text: String,
    marks: Marks,
    unknown: bool,
}

impl Rendered {
    fn push(&mut self, part: &Value) {
        self.marks |= part.marks();
        // Writing to a string cannot fail.
        let _ = match part.kind() {
            _ if self.unknown => Ok(()),
            Kind::String(text) => self.text.write_str(text),
            Kind::Number(number) => write!(self.text, "{number}"),
            Kind::Bool(truth) => write!(self.text, "{truth}"),
            _ => return self.unknown = !part.is_known(),
        };
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn template(&mut self, parts: &'a [TemplatePart], span: &Span) -> Value {
        let mut rendered = Rendered::default();
        for part in parts {
            match part {
                TemplatePart::Text(_) if rendered.unknown => {}
                TemplatePart::Text(text) => rendered.text.push_str(text),
                TemplatePart::Interpolation(expr) => rendered.push(&self.interpolation(expr)),
                TemplatePart::If { condition, then, otherwise } => {
                    let branch =
                        |this: &mut Self, truth| this.template(if truth { then } else { otherwise }, span);
                    rendered.push(&self.conditional(condition, condition.span(), branch));
                }
                TemplatePart::For { intro, body } => rendered.push(&self.repeated(intro, body)),
            }
            if !self.is_within(check_string(rendered.text.len()), span) {
                return Value::dynamic();
            }
        }
        let Rendered { text, marks, unknown } = rendered;
        let start = &text[..text.floor_char_boundary(LONGEST_PREFIX)];
        if unknown { unknown_string_after(start) } else { Value::string(text) }.marked(marks)
    }

    fn interpolation(&mut self, expr: &'a Expr) -> Value {
        let value = self.value(expr);
        let detail = if value.is_null() {
            "This is null, which has no text. Give it a fallback, for instance with coalesce.".to_owned()
        } else if value.is_known() && Shape::of(&value) != Shape::Primitive {
            format!(
                "A string is required, but this is {}. Use join or jsonencode to make text of it.",
                value.ty()
            )
        } else {
            return value;
        };
        self.reject(expr, "Invalid template interpolation value", detail);
        if value.is_null() { Value::NULL } else { value }
    }

    fn repeated(&mut self, intro: &'a ForIntro, body: &'a [TemplatePart]) -> Value {
        let Some(collection) = self.collection(intro).filter(Value::is_known) else {
            return Value::unknown(Type::String);
        };
        let mut rendered = Rendered::default();
        self.iterate(intro, &collection, |this| {
            rendered.push(&this.template(body, intro.collection.span()));
            check_string(rendered.text.len())
        });
        let result = if rendered.unknown || self.exceeded.is_some() {
            Value::unknown(Type::String)
        } else {
            Value::string(rendered.text).marked(rendered.marks)
        };
        result.marked(collection.marks())
    }
}
