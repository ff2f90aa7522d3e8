//! `toToml` and `fromToml`.

use std::fmt::Write;

use windlass_template::{Error, List, Map, Result, Str, Value, limits};

/// Helm returns the text of these faults in place of the TOML.
const NIL_ELEMENT: &str = "toml: cannot encode array with nil element";
const TOP_LEVEL: &str = "toml: top-level values must be Go maps or structs";

pub(super) fn to_toml(value: &Value) -> Result<String> {
    let mut writer = Writer { out: String::new(), fault: None };
    match value {
        Value::Nil => return Err(Error::new("cannot write nil as TOML")),
        _ if tables_of(value).is_some() => writer.fault = Some(TOP_LEVEL),
        _ if is_table(value) => writer.body(value, &mut Vec::new())?,
        _ => writer.inline(value)?,
    }
    Ok(writer.fault.map_or(writer.out, String::from))
}

/// Dates and times come back as text.
pub(super) fn from_toml(text: &str) -> std::result::Result<Value, String> {
    fn convert(value: ::toml::Value) -> Value {
        match value {
            ::toml::Value::String(text) => text.into(),
            ::toml::Value::Integer(value) => value.into(),
            ::toml::Value::Float(value) => value.into(),
            ::toml::Value::Boolean(value) => value.into(),
            ::toml::Value::Datetime(time) => time.to_string().into(),
            ::toml::Value::Array(items) => items.into_iter().map(convert).collect::<List>().into(),
            ::toml::Value::Table(table) => {
                table.into_iter().map(|(key, value)| (key, convert(value))).collect::<Map>().into()
            }
        }
    }
    text.parse()
        .map(|table| convert(::toml::Value::Table(table)))
        .map_err(|error: ::toml::de::Error| format!("toml: {}", error.message()))
}

fn is_table(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.json_text().is_none(),
        other => matches!(other, Value::Map(_)),
    }
}

/// The elements, if this is a list of nothing but tables.
fn tables_of(value: &Value) -> Option<List> {
    value.as_list().filter(|list| !list.is_empty() && list.iter().all(is_table))
}

/// The entries that are not nil, with their keys written out. Tables come last.
fn entries(table: &Value) -> Vec<(String, Value)> {
    let mut entries = match table {
        Value::Map(map) => map.snapshot(),
        Value::Object(object) => {
            object.fields().iter().map(|field| (field.name.into(), field.value.clone())).collect()
        }
        _ => Vec::new(),
    };
    entries.retain(|(_, value)| !value.is_nil_like());
    entries.sort_by_cached_key(|(_, value)| is_table(value) || tables_of(value).is_some());
    let is_bare = |key: &Str| {
        !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    };
    entries
        .into_iter()
        .map(|(key, value)| (if is_bare(&key) { key.to_string() } else { quote(&key.text()) }, value))
        .collect()
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

struct Writer {
    out: String,
    fault: Option<&'static str>,
}

impl Writer {
    fn body(&mut self, table: &Value, path: &mut Vec<String>) -> Result<()> {
        let _level = limits::descend()?;
        let margin = "  ".repeat(path.len());
        for (key, value) in entries(table) {
            limits::check_text(self.out.len())?;
            path.push(key.clone());
            if is_table(&value) {
                let _ = writeln!(
                    self.out,
                    "{}{margin}[{}]",
                    if path.len() == 1 { self.gap() } else { "" },
                    path.join(".")
                );
                self.body(&value, path)?;
            } else if let Some(tables) = tables_of(&value) {
                for table in tables.iter() {
                    let _ = writeln!(self.out, "{}{margin}[[{}]]", self.gap(), path.join("."));
                    self.body(table, path)?;
                }
            } else {
                let _ = write!(self.out, "{margin}{key} = ");
                self.inline(&value)?;
                self.out.push('\n');
            }
            path.pop();
        }
        Ok(())
    }

    /// A blank line, except at the start.
    fn gap(&self) -> &'static str {
        if self.out.is_empty() { "" } else { "\n" }
    }

    fn inline(&mut self, value: &Value) -> Result<()> {
        let _level = limits::descend()?;
        limits::check_text(self.out.len())?;
        match value {
            Value::Nil => self.fault = Some(NIL_ELEMENT),
            Value::Bool(value) => self.out += &value.to_string(),
            Value::Int(value, kind) => self.out += &kind.widen(*value).to_string(),
            Value::Float(value) if value.fract() == 0.0 => self.out += &format!("{value}.0"),
            Value::Float(value) => self.out += &value.to_string().to_lowercase(),
            Value::Str(text) => self.out += &quote(&text.text()),
            Value::Object(object) if let Some(text) = object.json_text() => {
                self.out += &if object.type_name() == "time.Time" { text } else { quote(&text) };
            }
            _ => {
                let (brackets, members): (_, Vec<_>) = match value.as_list() {
                    Some(list) => {
                        (["[", "]"], list.iter().map(|item| (String::new(), item.clone())).collect())
                    }
                    None => (
                        ["{", "}"],
                        entries(value).into_iter().map(|(key, value)| (key + " = ", value)).collect(),
                    ),
                };
                self.out += brackets[0];
                for (index, (label, value)) in members.iter().enumerate() {
                    self.out.extend([if index > 0 { ", " } else { "" }, label]);
                    self.inline(value)?;
                }
                self.out += brackets[1];
            }
        }
        Ok(())
    }
}
