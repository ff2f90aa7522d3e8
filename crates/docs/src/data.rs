//! Plain data in a fixed order, and its JSON as Go writes it.

use windlass_go::json;
use windlass_value::{Kind, Value};

#[derive(Clone, PartialEq)]
pub enum Data {
    Null,
    /// Text that is not there: null, except in TOML, where it is empty.
    Blank,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Data>),
    /// A user's map or object, in order of key.
    Map(Vec<(String, Data)>),
    /// Fields in the order that we give them.
    Record(Vec<(String, Data)>),
}

impl From<&Value> for Data {
    fn from(value: &Value) -> Self {
        match value.kind() {
            Kind::Null(_) | Kind::Unknown(_) => Self::Null,
            Kind::Bool(flag) => Self::Bool(*flag),
            Kind::Number(number) => Self::Number(number.to_f64().clamp(f64::MIN, f64::MAX)),
            Kind::String(text) => Self::text(text),
            Kind::List(_) | Kind::Set(_) | Kind::Tuple(_) => {
                Self::List(value.items().iter().map(Self::from).collect())
            }
            Kind::Map(_) | Kind::Object(_) => {
                Self::Map(value.fields().iter().map(|(key, value)| (key.to_string(), value.into())).collect())
            }
        }
    }
}

impl Data {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn text_or_blank(text: &str) -> Self {
        if text.is_empty() { Self::Blank } else { Self::text(text) }
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    pub fn entries(&self) -> Option<&[(String, Self)]> {
        match self {
            Self::Map(entries) | Self::Record(entries) => Some(entries),
            _ => None,
        }
    }

    /// Indented by two spaces. `escape_html` writes `<`, `>` and `&` as escapes.
    pub fn to_json(&self, escape_html: bool) -> String {
        let mut writer = JsonWriter { out: String::new(), escape_html };
        writer.value(self, 0);
        writer.out
    }
}

struct JsonWriter {
    out: String,
    escape_html: bool,
}

impl JsonWriter {
    fn value(&mut self, data: &Data, depth: usize) {
        match data {
            Data::Null | Data::Blank => self.out.push_str("null"),
            Data::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Data::Number(number) => json::write_float(&mut self.out, *number),
            Data::Text(text) => self.string(text),
            Data::List(items) => self.container(['[', ']'], items.iter().map(|item| (None, item)), depth),
            Data::Map(entries) | Data::Record(entries) => self.container(
                ['{', '}'],
                entries.iter().map(|(key, value)| (Some(key.as_str()), value)),
                depth,
            ),
        }
    }

    fn container<'a>(
        &mut self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = (Option<&'a str>, &'a Data)>,
        depth: usize,
    ) {
        self.out.push(open);
        let mut is_empty = true;
        for (key, value) in members {
            if !std::mem::take(&mut is_empty) {
                self.out.push(',');
            }
            self.new_line(depth + 1);
            if let Some(key) = key {
                self.string(key);
                self.out.push_str(": ");
            }
            self.value(value, depth + 1);
        }
        if !is_empty {
            self.new_line(depth);
        }
        self.out.push(close);
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn string(&mut self, text: &str) {
        json::write_bytes(&mut self.out, text.as_bytes(), self.escape_html);
    }
}
