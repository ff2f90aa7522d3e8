//! Puts documentation in a file, or checks that it is there.

use std::path::{Path, PathBuf};

use windlass_syntax::Diagnostic;

use crate::config::{Mode, Output};
use crate::{Event, Result, files, invalid, templates};

const PLACEHOLDER: &str = "{{ .Content }}";

/// How a comment that takes a whole line starts and ends, in Markdown or AsciiDoc.
const COMMENTS: [(&str, &str); 7] = [
    ("<!--", "-->"),
    ("//", ""),
    ("[//]: # (", ")"),
    ("[comment]: # (", ")"),
    ("[]: # (", ")"),
    ("[]: # \"", "\""),
    ("[]: # '", "'"),
];

pub fn deliver(path: PathBuf, document: String, output: &Output) -> Result<Event> {
    let current = files::read_if_present(&path)?;
    let wanted = match output.template.as_str() {
        "" if output.mode == Mode::Replace => document,
        template if !template.contains(PLACEHOLDER) => {
            return Err(invalid(format!("--output-template must hold {PLACEHOLDER}, with those spaces.")));
        }
        template if output.mode == Mode::Replace => templates::wrap(template, &document)?,
        template => {
            let template = template.replace("\\n", "\n");
            let markers = markers(&template)?;
            inject(&path, current.as_deref().unwrap_or(""), &templates::wrap(&template, &document)?, markers)?
        }
    };
    match (output.check, current.as_ref() == Some(&wanted)) {
        (true, true) => Ok(Event::UpToDate(path)),
        (true, false) => {
            let summary = format!("{} is out of date", path.display());
            Err(Diagnostic::error(summary, "Run the same command without --output-check to update it.")
                .into())
        }
        (false, true) => Ok(Event::Updated(path)),
        (false, false) => files::write(&path, &wanted).map(|()| Event::Updated(path)),
    }
}

/// The template's first and last lines.
fn markers(template: &str) -> Result<(&str, &str)> {
    let is_comment =
        |line: &str| COMMENTS.iter().any(|(open, close)| line.starts_with(open) && line.ends_with(close));
    match template.split('\n').collect::<Vec<_>>()[..] {
        [first, _, .., last] if is_comment(first) && is_comment(last) => Ok((first.trim(), last.trim())),
        _ => Err(invalid(format!(
            "--output-template needs at least three lines: a begin comment, {PLACEHOLDER} and an end comment."
        ))),
    }
}

fn inject(path: &Path, current: &str, block: &str, (begin, end): (&str, &str)) -> Result<String> {
    let fault = match (current.find(begin), current.find(end)) {
        _ if current.is_empty() => return Ok(block.to_owned()),
        (None, None) => return Ok(format!("{current}\n{block}")),
        (Some(from), Some(to)) if from < to => {
            return Ok([&current[..from], block, &current[to + end.len()..]].concat());
        }
        (Some(from), None) => (from, format!("Add {end} after this {begin}")),
        (_, Some(to)) => (to, format!("Put {begin} before this {end}")),
    };
    let line = current[..fault.0].matches('\n').count() + 1;
    Err(Diagnostic::error("Unmatched marker", format!("{}:{line}: {}.", path.display(), fault.1)).into())
}
