//! The functions of the built-in `terraform` provider, which write and read HCL.

use windlass_syntax::{Diagnostics, Source, is_identifier, parse_native};
use windlass_value::{Kind, Str, Value, hcl_quote};

use super::{CallError, Outcome};
use crate::evaluate_constant;
use crate::limits::check_string;

/// The text of a `.tfvars` file that sets each attribute of an object or map.
pub fn encode_tfvars(value: &Value) -> Result<Value, CallError> {
    let fields = value.as_fields().ok_or_else(|| CallError::argument(0, "an object is required"))?;
    if !fields.iter().all(|(name, _)| is_identifier(name)) {
        return Err(CallError::argument(0, "every attribute name must be a valid variable name"));
    }
    check_string(value.size())?;
    let mut writer = Writer::default();
    writer.entries(fields)?;
    Ok(Value::string(writer.finish()).marked(value.deep_marks()))
}

/// The text of an expression that yields the value.
pub fn encode_expr(value: &Value) -> Result<Value, CallError> {
    check_string(value.size())?;
    let mut writer = Writer::default();
    writer.value(value)?;
    Ok(Value::string(writer.finish()).marked(value.deep_marks()))
}

/// An object of the variables that the text of a `.tfvars` file sets.
pub fn decode_tfvars(text: &str) -> Result<Value, CallError> {
    let mut errors = Diagnostics::new();
    let attributes = parse_native(&Source::new("<tfvars>", text), &mut errors).just_attributes(&mut errors);
    let entries = attributes
        .into_iter()
        .filter_map(|each| Some((each.name, errors.ok(evaluate_constant(&each.expr))?)));
    let object = Value::object(entries);
    errors
        .into_result(object)
        .map_err(|errors| CallError::argument(0, errors.to_string().trim_end_matches('.')))
}

/// One line of output. A value's lines are laid out only once they are all known.
#[derive(Default)]
struct Line {
    key: Option<String>,
    text: String,
    /// Brackets opened, less brackets closed.
    opened: isize,
}

#[derive(Default)]
struct Writer {
    done: Vec<Line>,
    current: Line,
}

impl Writer {
    fn push(&mut self, text: &str, opened: isize) {
        self.current.text.push_str(text);
        self.current.opened += opened;
    }

    fn end_line(&mut self) {
        self.done.push(std::mem::take(&mut self.current));
    }

    fn value(&mut self, value: &Value) -> Outcome<()> {
        match value.kind() {
            Kind::Unknown(_) => return Err(CallError::argument(0, "the value is not wholly known")),
            Kind::Null(_) => self.push("null", 0),
            Kind::Bool(truth) => self.push(&truth.to_string(), 0),
            Kind::Number(number) => self.push(&number.to_string(), 0),
            Kind::String(text) => self.push(&hcl_quote(text), 0),
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                self.push("[", 1);
                for (at, item) in items.iter().enumerate() {
                    self.push(if at == 0 { "" } else { ", " }, 0);
                    self.value(item)?;
                }
                self.push("]", -1);
            }
            Kind::Map(fields) | Kind::Object(fields) => {
                self.push("{", 1);
                if !fields.is_empty() {
                    self.end_line();
                }
                self.entries(fields)?;
                self.push("}", -1);
            }
        }
        Ok(())
    }

    fn entries(&mut self, entries: &[(Str, Value)]) -> Outcome<()> {
        for (name, value) in entries {
            self.current.key = Some(if is_identifier(name) { name.to_string() } else { hcl_quote(name) });
            self.value(value)?;
            self.end_line();
        }
        Ok(())
    }

    /// Lays the lines out as `fmt` would. A line that opens brackets, however many, indents those after it
    /// by one step, and the equals signs of neighbouring one-line entries are aligned.
    fn finish(mut self) -> String {
        self.end_line();
        let is_aligned = |line: &Line| line.key.is_some() && line.opened == 0;
        let width = |line: &Line| line.key.as_ref().map_or(0, |key| key.chars().count());
        let (mut out, mut steps) = (Vec::new(), Vec::new());
        for run in self.done.chunk_by(|a, b| is_aligned(a) && is_aligned(b)) {
            let widest = run.iter().map(width).max().unwrap_or(0);
            for line in run {
                let mut closed = -line.opened;
                while closed > 0
                    && let Some(step) = steps.pop()
                {
                    steps.extend((step > closed).then_some(step - closed));
                    closed -= step;
                }
                let key =
                    line.key.as_ref().map(|key| format!("{key}{} = ", " ".repeat(widest - width(line))));
                out.push(format!("{}{}{}", "  ".repeat(steps.len()), key.unwrap_or_default(), line.text));
                steps.extend((line.opened > 0).then_some(line.opened));
            }
        }
        out.join("\n")
    }
}
