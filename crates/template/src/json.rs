//! Go's `encoding/json`, and conversions to and from `serde_json`.

use serde_json::Value as Json;
use windlass_go::json::{write_bytes, write_float};

use crate::error::{Result, bail};
use crate::{List, Map, Value, limits};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `json.Marshal`, which escapes `<`, `>` and `&`.
    Compact,
    /// The same, indented by two spaces.
    Pretty,
    /// Compact, with nothing escaped for HTML.
    Raw,
}

/// The value as JSON text. `None` if it holds an infinity or NaN.
pub fn write(value: &Value, style: Style) -> Result<Option<String>> {
    let mut writer = Writer { out: String::new(), style, finite: true };
    writer.value(value, 0)?;
    Ok(writer.finite.then_some(writer.out))
}

/// Reads JSON text, with every number a float. The error is worded as Go's for the commonest faults.
pub fn read(text: &[u8]) -> Result<Value, String> {
    let text = String::from_utf8_lossy(text);
    let text = windlass_go::json::without_lone_surrogates(&text);
    let error = match serde_json::from_str(&text) {
        Ok(json) => return Ok(convert(&json, true)),
        Err(error) => error,
    };
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let byte = line.as_bytes().get(error.column().saturating_sub(1)).copied().unwrap_or(b'\n');
    let context = match error.to_string().split(" at line").next() {
        _ if error.is_eof() => return Err("unexpected end of JSON input".into()),
        Some("expected value") => "looking for beginning of value",
        Some("key must be a string") => "looking for beginning of object key string",
        Some("trailing characters") => "after top-level value",
        Some("expected `:`") => "after object key",
        Some("expected `,` or `}`") => "after object key:value pair",
        Some("expected `,` or `]`") => "after array element",
        _ => return Err(error.to_string()),
    };
    Err(format!(
        "invalid character {} {context}",
        windlass_go::quote_bytes(char::from(byte).to_string().as_bytes(), '\'', false)
    ))
}

/// Integers become `int64` and floats `float64`.
pub fn to_value(json: &Json) -> Value {
    convert(json, false)
}

/// Every number becomes a `float64`, as when Go decodes JSON.
pub fn to_value_with_floats(json: &Json) -> Value {
    convert(json, true)
}

pub fn to_map(object: &serde_json::Map<String, Json>) -> Map {
    object.iter().map(|(key, value)| (key.as_str(), to_value(value))).collect()
}

fn convert(json: &Json, all_floats: bool) -> Value {
    // Through YAML's aliases, a short text can make many values.
    const STEPS_PER_VALUE: usize = 4;
    limits::spend_unchecked(STEPS_PER_VALUE);
    match json {
        Json::Null => Value::Nil,
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) if !all_floats => whole.into(),
            _ => number.as_f64().unwrap_or_default().into(),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(|item| convert(item, all_floats)).collect::<List>().into(),
        Json::Object(map) => {
            map.iter().map(|(key, value)| (key.as_str(), convert(value, all_floats))).collect::<Map>().into()
        }
    }
}

/// The inverse of [`to_map`].
pub fn from_map(map: &Map) -> Result<serde_json::Map<String, Json>> {
    map.entries().iter().map(|(key, value)| Ok((key.text().into_owned(), from_value(value)?))).collect()
}

fn from_value(value: &Value) -> Result<Json> {
    let _level = limits::descend()?;
    Ok(match value {
        Value::Nil => Json::Null,
        Value::Bool(value) => (*value).into(),
        Value::Int(value, _) => (*value).into(),
        Value::Float(value) => (*value).into(),
        Value::Str(text) => text.text().into(),
        Value::List(list) => list.iter().map(from_value).collect::<Result<_>>()?,
        Value::Map(map) => from_map(map)?.into(),
        other => bail!("a value of type {} is not plain data", other.type_name()),
    })
}

struct Writer {
    out: String,
    style: Style,
    finite: bool,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        let _level = limits::descend()?;
        limits::check_text(self.out.len())?;
        match value {
            Value::List(list) if !list.is_nil() => {
                self.members(['[', ']'], list.iter().map(|item| (None, item)), depth)?
            }
            Value::Map(map) if !map.is_nil() => {
                self.members(
                    ['{', '}'],
                    map.entries().iter().map(|(key, value)| (Some(&**key), value)),
                    depth,
                )?;
            }
            Value::Nil | Value::List(_) | Value::Map(_) => self.out += "null",
            Value::Bool(value) => self.out += if *value { "true" } else { "false" },
            Value::Int(value, kind) => self.out += &kind.widen(*value).to_string(),
            Value::Float(value) => self.float(*value),
            Value::Str(text) => self.string(text),
            Value::Bytes(bytes) => self.string(windlass_go::base64::encode(bytes).as_bytes()),
            Value::Object(object) => match object.json_text() {
                Some(text) => self.string(text.as_bytes()),
                None => {
                    let fields = object.json_fields();
                    self.members(
                        ['{', '}'],
                        fields.iter().map(|(name, value)| (Some(name.as_bytes()), value)),
                        depth,
                    )?;
                }
            },
        }
        Ok(())
    }

    fn members<'a>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'a [u8]>, &'a Value)>,
        depth: usize,
    ) -> Result<()> {
        self.out.push(open);
        let start = self.out.len();
        for (key, value) in members {
            if self.out.len() > start {
                self.out.push(',');
            }
            self.new_line(depth + 1);
            if let Some(key) = key {
                self.string(key);
                self.out += if self.style == Style::Pretty { ": " } else { ":" };
            }
            self.value(value, depth + 1)?;
        }
        if self.out.len() > start {
            self.new_line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.style == Style::Pretty {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n("  ", depth));
        }
    }

    fn float(&mut self, value: f64) {
        self.finite &= value.is_finite();
        write_float(&mut self.out, value);
    }

    fn string(&mut self, text: &[u8]) {
        write_bytes(&mut self.out, text, self.style != Style::Raw);
    }
}
