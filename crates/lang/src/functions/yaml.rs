//! `yamlencode` and `yamldecode`, whose dialect is neither go-yaml's nor quite the standard's.

use windlass_value::{Kind, Number, NumberError, Type, Value, convert};
use windlass_yaml::{Kind as Yaml, Layout, Node, Style};

use super::{Args, Builtin, CallError, Outcome, any, function, string};
use crate::formats::time::{Dialect, Timestamp};
use crate::limits::{Limit, check_string};

pub(super) fn functions() -> Vec<Builtin> {
    vec![
        function("yamldecode", [string("src")], Type::Dynamic, yamldecode).maybe_null(),
        function("yamlencode", [any("value").or_null()], Type::String, yamlencode).maybe_null(),
    ]
}

fn yamlencode(args: &Args) -> Outcome {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::String));
    }
    check_string(args[0].size())?;
    // The end of the document is marked only after a plain scalar, and never after a block that keeps its
    // trailing blank lines.
    let root = to_node(&args[0]);
    let layout =
        if matches!(root.kind, Yaml::Scalar { style: Style::Plain, .. }) { Layout::CTY } else { Layout::V2 };
    Ok(windlass_yaml::emit(&root, layout).into())
}

fn to_node(value: &Value) -> Node {
    let quoted = |text: &str| {
        Node::scalar(text, if text.contains('\n') { Style::Literal } else { Style::DoubleQuoted })
    };
    match value.kind() {
        Kind::Null(_) | Kind::Unknown(_) => Node::plain("null"),
        Kind::Bool(truth) => Node::plain(truth.to_string()),
        Kind::Number(number) => Node::plain(number.to_string()),
        Kind::String(text) => quoted(text),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            Node::sequence(items.iter().map(to_node).collect())
        }
        Kind::Map(fields) | Kind::Object(fields) => {
            Node::mapping(fields.iter().map(|(key, value)| (quoted(key), to_node(value))).collect())
        }
    }
}

fn yamldecode(args: &Args) -> Outcome {
    let syntax = |error: windlass_yaml::Error| {
        if error.is_limit() { Limit::Yaml.into() } else { CallError::new(args.unless_secret(error)) }
    };
    let mut documents = windlass_yaml::parse_all(args.text(0));
    let document =
        documents.next().ok_or_else(|| CallError::new("the YAML is empty; it must hold one document"))?;
    let document = document.map_err(syntax)?;
    if documents.next().transpose().map_err(syntax)?.is_some() {
        return Err(CallError::new("the YAML must hold only one document"));
    }
    from_node(&document)
}

fn problem(node: &Node, what: &str) -> CallError {
    CallError::new(format!(
        "on line {}, column {} of the YAML: {what}",
        node.position.line, node.position.column
    ))
}

fn from_node(node: &Node) -> Outcome {
    match (&node.kind, node.tag.as_deref()) {
        (Yaml::Alias(target), _) => from_node(target),
        (Yaml::Scalar { text, style }, tag) => scalar(text, *style, tag).map_err(|refusal| match refusal {
            Refusal::Invalid(what) => problem(node, what),
            Refusal::Range => Limit::Number.into(),
        }),
        (Yaml::Sequence(items), None | Some("!!seq")) => {
            items.iter().map(from_node).collect::<Outcome<Vec<_>>>().map(Value::tuple)
        }
        (Yaml::Mapping(entries), None | Some("!!map")) => mapping(entries),
        _ => Err(problem(node, "unsupported tag")),
    }
}

/// Entries apply in order, so a merge overrides the keys written before it.
fn mapping(entries: &[(Node, Node)]) -> Outcome {
    let mut fields = Vec::with_capacity(entries.len());
    for (key, value) in entries {
        let Yaml::Scalar { text, .. } = &key.kind else { return Err(problem(key, "a key must be a scalar")) };
        let value = from_node(value)?;
        if text == "<<" && key.tag.is_none() {
            fields.extend_from_slice(
                value.as_fields().ok_or_else(|| problem(key, "<< can merge only one mapping"))?,
            );
        } else {
            let name =
                convert(&from_node(key)?, &Type::String).ok().and_then(|name| name.as_shared_str().cloned());
            fields.push((name.ok_or_else(|| problem(key, "a key must not be null"))?, value));
        }
    }
    Ok(Value::object(fields))
}

enum Refusal {
    Invalid(&'static str),
    /// A number that is too large or too small to hold.
    Range,
}

fn scalar(text: &str, style: Style, tag: Option<&str>) -> Result<Value, Refusal> {
    const MISMATCH: Refusal = Refusal::Invalid("the value does not fit its tag");
    let is_quoted = matches!(style, Style::SingleQuoted | Style::DoubleQuoted);
    let or_number =
        |found: Option<Value>, text: &str| found.map_or_else(|| number(text), |found| Ok(Some(found)));
    match tag {
        None if is_quoted => Ok(text.into()),
        // OpenTofu reads a block scalar as a plain one and turns the result back into a string.
        None if style != Style::Plain => {
            convert(&scalar(text, Style::Plain, None)?, &Type::String).map_err(|_| MISMATCH)
        }
        None if matches!(text, ".nan" | ".NaN" | ".NAN") => {
            Err(Refusal::Invalid("NaN is not a number that a value can hold"))
        }
        None => {
            Ok(or_number(keyword(text).or_else(|| timestamp(text)), text)?.unwrap_or_else(|| text.into()))
        }
        Some("!!str") => Ok(text.into()),
        Some("!!binary") => windlass_go::base64::decode(text.as_bytes()).map(|_| text.into()).ok_or(MISMATCH),
        Some("!!bool" | "!!int" | "!!float" | "!!null" | "!!timestamp") if is_quoted => Ok(text.into()),
        Some("!!int" | "!!float") => or_number(keyword(text), &text.replace('_', ""))?.ok_or(MISMATCH),
        Some("!!bool") => or_number(keyword(text), text)?.ok_or(MISMATCH),
        Some("!!null") => Ok(or_number(keyword(text), text)?.unwrap_or(Value::NULL)),
        Some("!!timestamp") => or_number(keyword(text).or_else(|| timestamp(text)), text)?.ok_or(MISMATCH),
        Some(_) => Err(Refusal::Invalid("unsupported tag")),
    }
}

fn keyword(text: &str) -> Option<Value> {
    Some(match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        "" | "~" | "null" | "Null" | "NULL" => Value::NULL,
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::NEG_INFINITY.into(),
        _ => return None,
    })
}

fn timestamp(text: &str) -> Option<Value> {
    let could_be =
        text.starts_with(|first: char| first.is_ascii_digit()) && text.as_bytes().get(4) == Some(&b'-');
    could_be.then(|| Timestamp::parse(text, Dialect::Yaml))?.map(|time| time.to_string().into())
}

/// Decimal, `0x` or `0o`. A leading zero alone does not mean octal.
fn number(text: &str) -> Result<Option<Value>, Refusal> {
    let in_radix =
        |digits: &str, radix| u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
    Ok(match text.split_at_checked(2) {
        Some(("0x", digits)) => in_radix(digits, 16).map(Value::from),
        Some(("0o", digits)) => in_radix(digits, 8).map(Value::from),
        _ if text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) => match text.parse::<Number>() {
            Err(NumberError::OutOfRange) => return Err(Refusal::Range),
            parsed => parsed.ok().map(Value::from),
        },
        _ => None,
    })
}
