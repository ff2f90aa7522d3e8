//! A value as `output` and `console` show it.

use std::collections::BTreeMap;

use windlass_state::Output;
use windlass_value::{Kind, Marks, Str, Type, Value};

use super::{inert, put};

pub fn draw(value: &Value) -> String {
    let mut out = String::new();
    write(&mut out, value, 0);
    out
}

/// A line `name = value` for each output.
pub fn outputs(outputs: &BTreeMap<Str, Output>, show_sensitive: bool) -> String {
    let line = |(name, output): (&Str, &Output)| match output.sensitive && !show_sensitive {
        true => format!("{name} = <sensitive>\n"),
        false => format!("{name} = {}\n", draw(&output.value)),
    };
    outputs.iter().map(line).collect()
}

/// The conversion that gives a literal this type.
fn conversion(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool => "tobool",
        Type::Number => "tonumber",
        Type::String => "tostring",
        Type::List(_) => "tolist",
        Type::Set(_) => "toset",
        Type::Map(_) => "tomap",
        Type::Dynamic | Type::Tuple(_) | Type::Object(_) => return None,
    })
}

fn write(mut out: &mut String, value: &Value, indent: usize) {
    match value.kind() {
        Kind::Unknown(_) => out.push_str("(known after apply)"),
        _ if value.is_sensitive() => out.push_str("(sensitive value)"),
        _ if value.marks().contains(Marks::EPHEMERAL) => out.push_str("(ephemeral value)"),
        Kind::Null(ty) => match (conversion(ty), ty.element()) {
            (Some(name), Some(element)) => put!(out, "{name}(null) /* of {element} */"),
            (Some(name), None) => put!(out, "{name}(null)"),
            _ if *ty == Type::Dynamic => out.push_str("null"),
            _ => put!(out, "null /* {ty} */"),
        },
        Kind::Bool(truth) => put!(out, "{truth}"),
        Kind::Number(number) => put!(out, "{number}"),
        Kind::String(text) if text.contains('\n') => heredoc(out, text, indent),
        Kind::String(text) => out.push_str(&windlass_go::quote(text)),
        Kind::Tuple(_) | Kind::Object(_) => container(out, value, indent),
        Kind::List(_) | Kind::Set(_) | Kind::Map(_) => {
            put!(out, "{}(", conversion(value.ty()).unwrap_or_default());
            container(out, value, indent);
            out.push(')');
        }
    }
}

fn container(mut out: &mut String, value: &Value, indent: usize) {
    let (open, separator, close) = if value.as_items().is_some() { ('[', ",", ']') } else { ('{', "", '}') };
    out.push(open);
    for (step, child) in value.steps() {
        put!(out, "\n{:1$}", "", indent + 2);
        step.name().iter().for_each(|name| put!(out, "{} = ", windlass_go::quote(name)));
        write(out, child, indent + 2);
        out.push_str(separator);
    }
    if value.children().next().is_some() {
        put!(out, "\n{:indent$}", "");
    }
    out.push(close);
}

fn heredoc(mut out: &mut String, text: &str, indent: usize) {
    let mut marker = String::from("EOT");
    while text.split('\n').any(|line| line.trim() == marker) {
        marker.push('_');
    }
    put!(out, "<<{}{marker}", if indent > 0 { "-" } else { "" });
    for line in text.split('\n').chain([marker.as_str()]) {
        put!(out, "\n{:indent$}{}", "", inert(line));
    }
}

/// A type as `console` shows it.
pub fn draw_type(ty: &Type) -> String {
    let parts: Vec<_> = match ty {
        Type::Object(attributes) => {
            attributes.iter().map(|it| format!("{}: {}", it.name, draw_type(&it.ty))).collect()
        }
        _ => ty.children().map(draw_type).collect(),
    };
    let (open, close) = match ty {
        Type::List(_) => ("list(", ")"),
        Type::Set(_) => ("set(", ")"),
        Type::Map(_) => ("map(", ")"),
        Type::Tuple(_) => ("tuple([", "])"),
        Type::Object(_) => ("object({", "})"),
        _ => return ty.to_string(),
    };
    if parts.is_empty() || ty.element().is_some() && !parts[0].contains('\n') {
        return format!("{open}{}{close}", parts.concat());
    }
    let lines: String = parts.iter().map(|part| format!("\n{part},").replace('\n', "\n    ")).collect();
    format!("{open}{lines}\n{close}")
}
