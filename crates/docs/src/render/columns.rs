//! The facts about inputs that terraform-docs leaves out, each shown only if asked for.

use windlass_syntax::Expr;

use super::markup::yes_or_no;
use crate::config::Settings;
use crate::module::Input;

/// A title, and the lines of text under it for an input.
type Column = (&'static str, fn(&Input) -> Vec<String>);

pub fn chosen(settings: &Settings) -> Vec<Column> {
    let all: [(bool, Column); 3] = [
        (settings.sensitive_inputs, ("Sensitive", |input| vec![yes_or_no(input.contract.sensitive)])),
        (
            settings.validation,
            ("Validation", |input| input.contract.rules.iter().map(|it| one_line(&it.message)).collect()),
        ),
        (settings.attributes, ("Attributes", attributes)),
    ];
    all.into_iter().filter_map(|(is_on, column)| is_on.then_some(column)).collect()
}

pub fn rules(input: &Input) -> Vec<String> {
    input.contract.rules.iter().map(|rule| one_line(&rule.message)).collect()
}

pub fn attributes(input: &Input) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(ty) = &input.contract.ty {
        list_attributes(ty, "", &mut lines);
    }
    lines
}

/// This reads the expression and not the type, to keep the author's order and the defaults as written.
fn list_attributes(ty: &Expr, path: &str, lines: &mut Vec<String>) {
    match constructor(ty) {
        Some(("list" | "set" | "map", [element])) => list_attributes(element, &format!("{path}[*]"), lines),
        Some(("tuple", [elements])) => {
            for (index, element) in elements.as_list().unwrap_or_default().iter().enumerate() {
                list_attributes(element, &format!("{path}[{index}]"), lines);
            }
        }
        Some(("object", [attributes])) => {
            for attribute in attributes.as_map().unwrap_or_default() {
                let path = format!(
                    "{path}{}{}",
                    if path.is_empty() { "" } else { "." },
                    attribute.key.span().text()
                );
                let (ty, need) = match constructor(&attribute.value) {
                    Some(("optional", [ty])) => (ty, "optional".to_owned()),
                    Some(("optional", [ty, default])) => {
                        (ty, format!("default `{}`", one_line(default.span().text())))
                    }
                    _ => (&attribute.value, "required".to_owned()),
                };
                lines.push(format!("`{path}`: `{}`, {need}", outline(ty)));
                list_attributes(ty, &path, lines);
            }
        }
        _ => {}
    }
}

/// A type without its attributes, as in `list(object)`.
fn outline(ty: &Expr) -> String {
    match constructor(ty) {
        Some((name @ ("list" | "set" | "map"), [element])) => format!("{name}({})", outline(element)),
        Some((name, _)) => name.to_owned(),
        None => one_line(ty.span().text()),
    }
}

pub fn constructor(expr: &Expr) -> Option<(&str, &[Expr])> {
    expr.as_call().map(|call| (&*call.name, &call.args[..]))
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
