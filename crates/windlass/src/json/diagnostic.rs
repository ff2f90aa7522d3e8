//! An error or warning.

use serde_json::{Value as Json, json};
use windlass_syntax::{Diagnostic, Note, Position};

pub fn describe(diagnostic: &Diagnostic) -> Json {
    let severity = if diagnostic.is_error() { "error" } else { "warning" };
    let mut described =
        json!({"severity": severity, "summary": diagnostic.summary, "detail": diagnostic.detail});
    for note in &diagnostic.notes {
        if let Note::Subject(address) = note {
            described["address"] = address.as_str().into();
        }
    }
    let Some(span) = &diagnostic.span else { return described };
    let (range, text) = (span.range(), span.source().text());
    let place = |at: Position, byte: usize| json!({"line": at.line, "column": at.column, "byte": byte});
    described["range"] = json!({
        "filename": span.source().name(),
        "start": place(span.start(), range.start),
        "end": place(span.end(), range.end),
    });
    let from = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let to = text[range.end..].find(['\r', '\n']).map_or(text.len(), |at| range.end + at);
    let facts = diagnostic.notes.iter().filter_map(|note| match note {
        Note::Value { reference, statement } => Some(json!({"traversal": reference, "statement": statement})),
        _ => None,
    });
    described["snippet"] = json!({
        "context": null,
        "code": text[from..to],
        "start_line": span.start().line,
        "highlight_start_offset": range.start - from,
        "highlight_end_offset": range.end - from,
        "values": facts.collect::<Json>(),
    });
    described
}
