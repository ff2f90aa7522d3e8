//! JSON syntax: how JSON values stand for bodies and blocks.

mod parser;

use std::sync::Arc;

use crate::{Attribute, Block, Body, Diagnostic, Diagnostics, Expr, ExprKind, Label, Source, Span};

/// A property of this name is a comment wherever a body is expected.
const COMMENT: &str = "//";

/// Parses a file in JSON syntax. After an error the body is empty.
pub fn parse_json(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Body {
    let start = Span::new(source, 0..0);
    match diagnostics.ok(parse_json_expression(source)) {
        Some(root) if matches!(root.kind(), ExprKind::JsonObject(_) | ExprKind::Tuple(_)) => {
            body_of(&root, start)
        }
        Some(root) => {
            let detail = "The file must hold a JSON object, or an array of objects.";
            diagnostics.push(Diagnostic::error("Root value must be object", detail).at(root.span()));
            Body::empty(start)
        }
        None => Body::empty(start),
    }
}

/// Parses one JSON value as an expression.
pub fn parse_json_expression(source: &Arc<Source>) -> Result<Expr, Diagnostic> {
    parser::parse(source).map_err(|error| *error)
}

fn body_of(value: &Expr, span: Span) -> Body {
    let mut faults = Diagnostics::new();
    let mut properties = properties_of(value, "arguments and nested blocks", &mut faults);
    properties.retain(|property| &*property.name != COMMENT);
    Body::json(properties, faults, span)
}

/// The properties of an object, or of each object in an array.
fn properties_of(value: &Expr, purpose: &str, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
    if is_null(value) {
        return Vec::new();
    }
    let mut properties = Vec::new();
    for object in value.as_list().unwrap_or(std::slice::from_ref(value)) {
        let Some(items) = object.as_map() else {
            diagnostics.push(object_required(object, purpose));
            continue;
        };
        properties.extend(items.iter().filter_map(|item| {
            let ExprKind::JsonString(name) = item.key.kind() else { return None };
            Some(Attribute {
                name: name.text().into(),
                expr: item.value.clone(),
                name_span: item.key.span().clone(),
                span: item.key.span().to(item.value.span()),
            })
        }));
    }
    properties
}

/// Reads a property as blocks: one level of objects for each label, then a body or an array of bodies.
pub(crate) fn unpack_blocks(
    property: &Attribute,
    label_names: &[&str],
    blocks: &mut Vec<Block>,
    diagnostics: &mut Diagnostics,
) {
    let kind = &property.name;
    let mut level = vec![(Vec::<Label>::new(), property.expr.clone())];
    for label_name in label_names {
        let purpose = format!("the {label_name} of each {kind} block");
        for (labels, value) in std::mem::take(&mut level) {
            let labelled = properties_of(&value, &purpose, diagnostics);
            if labelled.is_empty() {
                let detail = format!("This object needs at least one property, named for {purpose}.");
                diagnostics.push(Diagnostic::error("Missing block label", detail).at(value.span()));
            }
            for Attribute { name, name_span, expr, .. } in labelled {
                let mut labels = labels.clone();
                labels.push(Label { text: name, span: name_span });
                level.push((labels, expr));
            }
        }
    }
    for (labels, value) in level {
        let bodies = match value.kind() {
            ExprKind::Tuple(bodies) => bodies.as_slice(),
            ExprKind::JsonObject(_) => std::slice::from_ref(&value),
            _ if is_null(&value) => continue,
            _ => {
                diagnostics.push(object_required(&value, &format!("the content of a {kind} block")));
                continue;
            }
        };
        let header = labels.last().map_or(&property.name_span, |label| &label.span);
        blocks.extend(bodies.iter().map(|body| Block {
            kind: Arc::clone(kind),
            labels: labels.clone(),
            body: body_of(body, header.clone()),
            kind_span: property.name_span.clone(),
            span: header.clone(),
        }));
    }
}

fn is_null(value: &Expr) -> bool {
    matches!(value.kind(), ExprKind::Literal(literal) if literal.is_null())
}

fn object_required(value: &Expr, purpose: &str) -> Diagnostic {
    let detail = format!("Write a JSON object here, or an array of objects, to give {purpose}.");
    Diagnostic::error("Incorrect JSON value type", detail).at(value.span())
}
