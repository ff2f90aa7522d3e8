//! `xml`, laid out as terraform-docs does.

use windlass_yaml::{Kind, Node};

use crate::data::Data;

pub fn render(tree: &Data) -> String {
    let mut out = String::new();
    element(&mut out, "module", tree, 0);
    out.pop();
    out
}

fn element(out: &mut String, name: &str, data: &Data, depth: usize) {
    let mut inner = String::new();
    match data {
        // The module's own lists name their members in the singular.
        Data::List(items) if depth == 1 => {
            items.iter().for_each(|item| element(&mut inner, name.trim_end_matches('s'), item, depth + 1))
        }
        Data::List(items) => {
            items.iter().for_each(|item| element(&mut inner, "item", &Data::Text(scalar(item)), depth + 1))
        }
        Data::Map(entries) | Data::Record(entries) => {
            entries.iter().for_each(|(key, value)| element(&mut inner, key, value, depth + 1))
        }
        _ => {}
    }
    // A key that is no name would turn the user's text into markup.
    let is_name = name.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_alphanumeric() || "_-.:".contains(it));
    let (tag, key) =
        if is_name { (name, String::new()) } else { ("entry", format!(" key=\"{}\"", escape(name))) };
    let nil = if matches!(data, Data::Null | Data::Blank) { " xsi:nil=\"true\"" } else { "" };
    let margin = "  ".repeat(depth);
    let content = if inner.is_empty() { escape(&scalar(data)) } else { format!("\n{inner}{margin}") };
    *out += &format!("{margin}<{tag}{key}{nil}>{content}</{tag}>\n");
}

/// Empty for anything else.
fn scalar(data: &Data) -> String {
    match data {
        Data::Bool(flag) => flag.to_string(),
        Data::Text(text) => text.clone(),
        // Go writes a number the same way in XML as in YAML.
        Data::Number(number) => match Node::float(*number).kind {
            Kind::Scalar { text, .. } => text,
            _ => number.to_string(),
        },
        _ => String::new(),
    }
}

fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' | '\'' => out += &format!("&#{};", u32::from(character)),
            '\t' | '\n' | '\r' => out += &format!("&#x{:X};", u32::from(character)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}
