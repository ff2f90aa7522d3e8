//! The functions of the built-in `terraform` provider, which write and read HCL.

use windlass_syntax::{Diagnostics, Source, is_identifier, parse_native};
use windlass_value::{Kind, Str, Value, hcl_quote};

use super::{CallError, Outcome};
use crate::evaluate_constant;

/// The text of a `.tfvars` file that sets each attribute of an object or map.
pub fn encode_tfvars(value: &Value) -> Result<Value, CallError> {
    let fields = value.as_fields().ok_or_else(|| CallError::argument(0, "an object is required"))?;
    if !fields.iter().all(|(name, _)| is_identifier(name)) {
        return Err(CallError::argument(0, "every attribute name must be a valid variable name"));
    }
    let mut out = String::new();
    write_entries(&mut out, fields, 0, |_, name| name.to_owned())?;
    Ok(Value::string(out).marked(value.deep_marks()))
}

/// The text of an expression that yields the value.
pub fn encode_expr(value: &Value) -> Result<Value, CallError> {
    let mut out = String::new();
    write_value(&mut out, value, 0)?;
    Ok(Value::string(out).marked(value.deep_marks()))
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

fn write_value(out: &mut String, value: &Value, depth: usize) -> Outcome<()> {
    match value.kind() {
        Kind::Unknown(_) => return Err(CallError::argument(0, "the value is not wholly known")),
        Kind::Null(_) => out.push_str("null"),
        Kind::Bool(truth) => out.push_str(&truth.to_string()),
        Kind::Number(number) => out.push_str(&number.to_string()),
        Kind::String(text) => out.push_str(&hcl_quote(text)),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at == 0 { "" } else { ", " });
                write_value(out, item, depth)?;
            }
            out.push(']');
        }
        Kind::Map(fields) | Kind::Object(fields) if fields.is_empty() => out.push_str("{}"),
        Kind::Map(fields) | Kind::Object(fields) => {
            out.push_str("{\n");
            // A bare `for` as the first key would start a for expression.
            let key = |at, name: &str| {
                if is_identifier(name) && (at, name) != (0, "for") {
                    name.to_owned()
                } else {
                    hcl_quote(name)
                }
            };
            write_entries(out, fields, depth + 1, key)?;
            out.extend([&"  ".repeat(depth), "}"]);
        }
    }
    Ok(())
}

/// One entry a line. The equals signs of neighbouring one-line entries are aligned.
fn write_entries(
    out: &mut String,
    entries: &[(Str, Value)],
    depth: usize,
    key: fn(usize, &str) -> String,
) -> Outcome<()> {
    let mut lines = Vec::new();
    for (at, (name, value)) in entries.iter().enumerate() {
        let mut text = String::new();
        write_value(&mut text, value, depth)?;
        lines.push((key(at, name), text));
    }
    for run in lines.chunk_by(|(_, a), (_, b)| !a.contains('\n') && !b.contains('\n')) {
        let width = run.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0);
        for (key, text) in run {
            out.extend([
                &"  ".repeat(depth),
                key,
                &" ".repeat(width - key.chars().count()),
                " = ",
                text,
                "\n",
            ]);
        }
    }
    Ok(())
}
