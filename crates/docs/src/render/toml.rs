//! `toml`, laid out as terraform-docs does.

use windlass_syntax::Diagnostic;

use crate::Result;
use crate::data::Data;

pub fn render(tree: &Data) -> Result<String> {
    let mut out = String::new();
    table(&mut out, tree, &[])?;
    out.pop();
    Ok(out)
}

fn table(out: &mut String, data: &Data, path: &[String]) -> Result<()> {
    let margin = "  ".repeat(path.len());
    for (name, value) in members(data) {
        if !is_table(value) {
            *out += &format!("{margin}{} = {}\n", key(name), inline(value)?);
            continue;
        }
        let path = [path, &[key(name)]].concat();
        if let Data::List(items) = value {
            for item in items {
                *out += &format!("\n{margin}[[{}]]\n", path.join("."));
                table(out, item, &path)?;
            }
        } else {
            *out += &format!("{margin}[{}]\n", path.join("."));
            table(out, value, &path)?;
        }
    }
    Ok(())
}

/// Tables come last. TOML has no null: a map leaves it out, and a record makes an empty table of it.
fn members(data: &Data) -> Vec<&(String, Data)> {
    let is_written = |(name, value): &&(String, Data)| match data {
        Data::Map(_) => *value != Data::Null,
        _ => name != "sensitive" || *value == Data::Bool(true),
    };
    let mut members: Vec<_> = data.entries().unwrap_or_default().iter().filter(is_written).collect();
    members.sort_by_key(|(_, value)| is_table(value));
    members
}

fn is_table(data: &Data) -> bool {
    match data {
        Data::List(items) => !items.is_empty() && items.iter().all(|item| item.entries().is_some()),
        _ => *data == Data::Null || data.entries().is_some(),
    }
}

fn inline(data: &Data) -> Result<String> {
    Ok(match data {
        Data::Null => {
            let detail =
                "A default or an output holds a list with a null in it. Use the json or yaml format.";
            return Err(Diagnostic::error("TOML has no null", detail).into());
        }
        Data::Blank => quote(""),
        Data::Bool(flag) => flag.to_string(),
        Data::Number(number) if number.fract() == 0.0 => format!("{number}.0"),
        Data::Number(number) => number.to_string(),
        Data::Text(text) => quote(text),
        Data::List(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>>>()?.join(", "))
        }
        Data::Map(_) | Data::Record(_) => {
            let pairs = members(data)
                .into_iter()
                .map(|(name, value)| Ok(format!("{} = {}", key(name), inline(value)?)));
            format!("{{{}}}", pairs.collect::<Result<Vec<_>>>()?.join(", "))
        }
    })
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
    if is_bare { name.to_owned() } else { quote(name) }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
