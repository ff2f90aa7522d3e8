//! Errors and warnings, each with its source line.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use windlass_syntax::{Diagnostic, Diagnostics, Note, Span};

use super::{BOLD, FAINT, RED, YELLOW, counted, inert, is_coloured, paint, put};
use crate::json::stream;

const MOST_LINES: usize = 8;
/// A minified file is one line.
const MOST_COLUMNS: usize = 400;

static IS_COMPACT: AtomicBool = AtomicBool::new(false);
static IS_CONSOLIDATED: AtomicBool = AtomicBool::new(true);

pub fn shorten_warnings(is_compact: bool, is_consolidated: bool) {
    IS_COMPACT.store(is_compact, Ordering::Relaxed);
    IS_CONSOLIDATED.store(is_consolidated, Ordering::Relaxed);
}

/// Warnings go to standard output and errors to standard error, as the peers send them.
pub fn show(mut diagnostics: Diagnostics) {
    diagnostics.sort_and_dedup();
    if stream::is_on() {
        return diagnostics.iter().for_each(stream::diagnostic);
    }
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.iter().partition(|it| it.is_error());
    let mut counts = HashMap::<&str, usize>::new();
    warnings.iter().for_each(|warning| *counts.entry(&warning.summary).or_default() += 1);
    let warning = |it: &&Diagnostic| {
        let is_grouped = it.span.is_some() && IS_CONSOLIDATED.load(Ordering::Relaxed);
        match counts.remove(it.summary.as_str()).filter(|_| is_grouped) {
            None if is_grouped => String::new(),
            _ if IS_COMPACT.load(Ordering::Relaxed) => {
                format!("{} {}\n", paint(YELLOW.bold(), "Warning:"), inert(&it.summary))
            }
            count => draw(it, count.unwrap_or(1) - 1),
        }
    };
    super::print(&warnings.iter().map(warning).collect::<String>());
    super::eprint(&errors.iter().map(|it| draw(it, 0)).collect::<String>());
}

fn draw(diagnostic: &Diagnostic, similar: usize) -> String {
    let (title, colour) = if diagnostic.is_error() { ("Error:", RED) } else { ("Warning:", YELLOW) };
    let mut text = format!("{} {}\n\n", paint(colour.bold(), title), paint(BOLD, inert(&diagnostic.summary)));
    let (subjects, values): (Vec<_>, Vec<_>) =
        diagnostic.notes.iter().partition(|it| !matches!(it, Note::Value { .. }));
    subjects.iter().for_each(|subject| put!(text, "  {},\n", inert(&subject.to_string())));
    if let Some(span) = &diagnostic.span {
        draw_source(&mut text, span);
    }
    if !values.is_empty() {
        put!(text, "    {}\n", paint(FAINT, "├────────────────"));
        values
            .iter()
            .for_each(|value| put!(text, "    {} {}\n", paint(FAINT, "│"), inert(&value.to_string())));
    }
    if !text.ends_with("\n\n") {
        text.push('\n');
    }
    put!(text, "{}\n", inert(diagnostic.detail.trim_end()));
    if similar > 0 {
        put!(text, "\n(and {} elsewhere)\n", counted(similar, "more similar warning"));
    }
    if !is_coloured() {
        return format!("\n{}\n", text.trim_end());
    }
    let ruled: String =
        text.trim_end().lines().map(|line| format!("{} {line}\n", paint(colour, "│"))).collect();
    format!("{}\n{ruled}{}\n", paint(colour, "╷"), paint(colour, "╵"))
}

fn draw_source(mut text: &mut String, span: &Span) {
    let (source, start, end) = (span.source(), span.start(), span.end());
    put!(text, "  on {} line {}:\n", inert(source.name()), start.line);
    for number in (start.line..=end.line).take(MOST_LINES) {
        let Some(line) = source.line(number) else { break };
        let from = if number == start.line { start.column - 1 } else { 0 };
        let to = if number == end.line { end.column - 1 } else { usize::MAX };
        let first = from.saturating_sub(MOST_COLUMNS / 2);
        let part = |from: usize, to: usize| -> String {
            line.chars().take(to.min(first + MOST_COLUMNS)).skip(from).collect()
        };
        let (before, marked, after) = (part(first, from), part(from, to), part(to, usize::MAX));
        let marked = paint(anstyle::Style::new().underline(), inert(&marked));
        put!(text, "{number:4}: {}{marked}{}\n", inert(&before), inert(&after));
    }
}
