//! Which type a scalar has, and so which strings need quotes.

use crate::{Error, Node, Style, Value, Version, number, timestamp};

/// What an unquoted scalar means, or `None` if it is a string.
pub(crate) fn plain(text: &str, version: Version) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if version == Version::V2 => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if version == Version::V2 => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Value::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Value::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Value::Float(f64::NEG_INFINITY),
        _ => return numeric(text),
    })
}

fn numeric(text: &str) -> Option<Value> {
    match text.as_bytes().first()? {
        b'.' => number::parse_float(text).map(Value::Float),
        b'0'..=b'9' | b'+' | b'-' => timestamp::normalise(text).map(Value::Timestamp).or_else(|| {
            let digits = text.replace('_', "");
            number::parse_integer(&digits)
                .map(Value::Int)
                .or_else(|| number::parse_float(&digits).map(Value::Float))
        }),
        _ => None,
    }
}

/// The value of a scalar node, or `None` if it is its text.
pub(crate) fn scalar(
    node: &Node,
    text: &str,
    style: Style,
    version: Version,
) -> Result<Option<Value>, Error> {
    let value = match node.tag.as_deref().filter(|&tag| tag != "!" || version == Version::V2) {
        None if style == Style::Plain => plain(text, version),
        Some("!!binary") => {
            let bytes = windlass_go::base64::decode(text.as_bytes())
                .ok_or_else(|| Error::at(node.position, "!!binary value contains invalid base64 data"))?;
            Some(
                String::from_utf8(bytes)
                    .map_or_else(|error| Value::Binary(error.into_bytes()), Value::String),
            )
        }
        Some(tag @ ("!!null" | "!!bool" | "!!int" | "!!float" | "!!timestamp")) => match plain(text, version)
        {
            Some(Value::Int(whole)) if tag == "!!float" => Some(Value::Float(whole as f64)),
            Some(value) if value.tag() == tag => Some(value),
            other => {
                let found = other.as_ref().map_or("!!str", Value::tag);
                return Err(Error::at(node.position, format!("cannot decode {found} `{text}` as a {tag}")));
            }
        },
        _ => None,
    };
    Ok(value.filter(|value| version == Version::V3 || !matches!(value, Value::Timestamp(_))))
}

impl Node {
    /// A string in the style that go-yaml picks: quoted if YAML 1.1 would read it as anything else.
    pub fn string(text: impl Into<String>) -> Self {
        let text = text.into();
        let style = if text.contains('\n') {
            Style::Literal
        } else if plain(&text, Version::V2).is_some() || number::is_sexagesimal(&text) {
            Style::DoubleQuoted
        } else {
            Style::Plain
        };
        Self::scalar(text, style)
    }

    pub fn float(value: f64) -> Self {
        Self::plain(number::format_float(value))
    }

    /// A Go string, which becomes `!!binary` if it is not UTF-8.
    pub fn bytes(bytes: &[u8]) -> Self {
        const LINE: usize = 70;
        if let Ok(text) = str::from_utf8(bytes) {
            return Self::string(text);
        }
        let encoded = windlass_go::base64::encode(bytes);
        let node = if encoded.len() < LINE {
            Self::plain(encoded)
        } else {
            let lines = encoded.as_bytes().chunks(LINE).map(|line| String::from_utf8_lossy(line) + "\n");
            Self::scalar(lines.collect::<String>(), Style::Literal)
        };
        Self { tag: Some("!!binary".into()), ..node }
    }
}
