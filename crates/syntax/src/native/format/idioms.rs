//! Replacing the ways of writing that Terraform 0.11 needed.

use std::ops::Range;

use crate::native::lexer::{Kind, Mode, tokenize};
use crate::{Body, Expr, ExprKind};

type Edits = Vec<(Range<usize>, String)>;

pub(super) fn modernised(text: &str, body: &Body) -> String {
    let mut edits = Edits::new();
    find_edits(body, None, &mut edits);
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        result.push_str(&text[copied..range.start]);
        result.push_str(&replacement);
        copied = range.end;
    }
    result + &text[copied..]
}

/// `outermost` is `None` in the file's own body, and then the kind of a block only directly inside it.
fn find_edits(body: &Body, outermost: Option<&str>, edits: &mut Edits) {
    let Some(content) = body.as_native() else { return };
    for attribute in &content.attributes {
        let is_type = outermost == Some("variable") && &*attribute.name == "type";
        let better = if is_type { type_expression(&attribute.expr) } else { uninterpolated(&attribute.expr) };
        edits.extend(better.map(|text| (attribute.expr.span().range(), text)));
    }
    for block in &content.blocks {
        // As in OpenTofu, a comment between two labels is dropped.
        if let Some((first, last)) = block.labels.first().zip(block.labels.last()) {
            let quoted = block.labels.iter().map(|label| match label.span.text() {
                quoted if quoted.starts_with('"') => quoted.to_owned(),
                bare => format!("\"{bare}\""),
            });
            edits.push((
                first.span.range().start..last.span.range().end,
                quoted.collect::<Vec<_>>().join(" "),
            ));
        }
        find_edits(&block.body, Some(if outermost.is_none() { &block.kind } else { "" }), edits);
    }
}

fn type_expression(expr: &Expr) -> Option<String> {
    match expr.span().text() {
        "\"string\"" => Some("string".into()),
        quoted @ ("\"list\"" | "\"map\"") => Some(format!("{}(string)", quoted.trim_matches('"'))),
        bare @ ("list" | "map" | "set") => Some(format!("{bare}(any)")),
        _ => None,
    }
}

/// The `x` of `"${x}"`, unless a comment would be lost or a heredoc's end marker displaced.
fn uninterpolated(expr: &Expr) -> Option<String> {
    let ExprKind::Group(inner) = expr.kind() else { return None };
    let text = inner.span().text();
    let enclosed = expr.span().text().strip_prefix("\"${")?.strip_suffix("}\"")?;
    let tokens = tokenize(text, Mode::Code);
    let has = |kind| tokens.iter().any(|token| token.kind == kind);
    if enclosed.trim_matches('~').trim() != text || has(Kind::OpenHeredoc) {
        return None;
    }
    // A line break would end the argument.
    let is_exposed =
        has(Kind::Newline) && !matches!(inner.kind(), ExprKind::Group(_) if text.starts_with('('));
    Some(if is_exposed { format!("({text})") } else { text.to_owned() })
}
