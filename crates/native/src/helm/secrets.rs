//! Keeps sensitive inputs out of messages, which quote charts, the API server and the logs of pods.

use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use regex::{Regex, RegexBuilder};
use serde_json::Value as Json;
use windlass_helm::Values;
use windlass_helm::values::{self, Syntax};
use windlass_provider::{Call, Problem, Problems};
use windlass_value::{Path, Value};

use super::session::Observed;

pub const HIDDEN: &str = "(sensitive value)";

/// Shorter texts are hidden only as whole words, or a secret "e" would blank every message.
const SHORTEST_HIDDEN_ANYWHERE: usize = 6;
/// A sensitive values file is full of short values that are no secret, such as counts of replicas.
const SHORTEST_IN_DOCUMENT: usize = 4;
const ALWAYS_SENSITIVE: [&str; 3] = ["repository_password", "set_sensitive", "set_wo"];

#[derive(Clone)]
pub struct Secrets {
    texts: Arc<[String]>,
    paths: Arc<[Path]>,
    /// Built when there first is a message. `None` if there is too much to build it from.
    pattern: Arc<OnceLock<Option<Regex>>>,
}

impl Secrets {
    pub fn of(call: &Call, config: &Value, prior: &Value, observed: Observed) -> Self {
        let mut texts =
            [sensitive_texts(call, config), sensitive_texts(call, prior), observed.secrets].concat();
        let mut recorded = Vec::new();
        observed
            .release
            .iter()
            .flat_map(|release| release.sensitive_values())
            .for_each(|it| leaves(&it, &mut recorded));
        texts.extend(recorded.into_iter().filter(|text| text.len() >= SHORTEST_IN_DOCUMENT));
        texts.sort();
        texts.dedup();
        Self::new(texts, &call.sensitive_paths)
    }

    fn new(texts: Vec<String>, paths: &[Path]) -> Self {
        Self { texts: texts.into(), paths: paths.into(), pattern: Arc::default() }
    }

    /// Whether any part of the argument at `path` is sensitive.
    pub fn cover(&self, path: &Path) -> bool {
        ALWAYS_SENSITIVE.iter().any(|name| path.starts_with(&Path::attr(*name)))
            || self.paths.iter().any(|sensitive| sensitive.starts_with(path) || path.starts_with(sensitive))
    }

    pub fn hide(&self, message: &str) -> String {
        if self.texts.is_empty() {
            return message.to_owned();
        }
        match self.pattern.get_or_init(|| pattern(&self.texts)) {
            Some(pattern) => pattern.replace_all(message, HIDDEN).into_owned(),
            None => HIDDEN.to_owned(),
        }
    }

    pub fn hide_in(&self, problems: Problems) -> Problems {
        let hide = |problem: Problem| Problem {
            summary: self.hide(&problem.summary),
            detail: self.hide(&problem.detail),
            ..problem
        };
        Problems(problems.0.into_iter().map(hide).collect())
    }
}

pub fn sensitive_texts(call: &Call, release: &Value) -> Vec<String> {
    let marked = call.sensitive_paths.iter().filter_map(|path| path.get(release));
    let mut texts = Vec::new();
    marked
        .chain(ALWAYS_SENSITIVE.map(|name| release.attr(name)))
        .for_each(|part| collect_texts(part, &mut texts));
    texts
}

fn leaves(value: &Json, found: &mut Vec<String>) {
    match value {
        Json::String(text) => found.push(text.clone()),
        Json::Number(number) => found.extend(number.as_f64().map(|number| number.to_string())),
        Json::Array(items) => items.iter().for_each(|item| leaves(item, found)),
        Json::Object(map) => map.values().for_each(|item| leaves(item, found)),
        Json::Bool(_) | Json::Null => {}
    }
}

fn collect_texts(value: &Value, texts: &mut Vec<String>) {
    match (value.as_str(), value.get("value")) {
        (Some(""), _) => {}
        (Some(text), _) => texts.push(text.to_owned()),
        // A `set` block is marked as a whole, but its name says where a fault is and gives nothing away.
        (_, Some(assigned)) => collect_texts(assigned, texts),
        _ => value.children().for_each(|child| collect_texts(child, texts)),
    }
}

fn pattern(texts: &[String]) -> Option<Regex> {
    let mut forms: Vec<_> = texts.iter().flat_map(|text| parts(text)).flat_map(spellings).collect();
    forms.retain(|form| form.contains(char::is_alphanumeric) || form.len() >= SHORTEST_HIDDEN_ANYWHERE);
    // The first alternative that matches wins, so the longest must come first.
    forms.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
    forms.dedup();
    let alternative = |form: &String| match form.len() < SHORTEST_HIDDEN_ANYWHERE {
        true => format!(r"(?-u:\b{{start-half}}){}(?-u:\b{{end-half}})", regex::escape(form)),
        false => regex::escape(form),
    };
    // With no forms, this matches nothing.
    let alternatives: Vec<_> = forms.iter().map(alternative).chain([r"[^\s\S]".to_owned()]).collect();
    RegexBuilder::new(&alternatives.join("|")).size_limit(256 << 20).build().ok()
}

/// The text, and whatever a chart can get out of it: as a values file, as a `--set` value, or line by line.
fn parts(text: &str) -> Vec<String> {
    let mut found = vec![text.to_owned()];
    let mut assigned = Values::new();
    // What was read before a syntax error is still worth hiding.
    let _ = values::set(&mut assigned, &format!("key={text}"), Syntax::String);
    leaves(&assigned.into(), &mut found);
    let mut within = Vec::new();
    let is_document = values::parse(text).map(|document| leaves(&document.into(), &mut within)).is_ok();
    found.extend(within.into_iter().filter(|part| part.len() >= SHORTEST_IN_DOCUMENT));
    let multiline = found.iter().skip(if is_document { 2 } else { 0 }).filter(|part| part.contains('\n'));
    let lines: Vec<_> = multiline.flat_map(|part| part.lines()).map(|line| line.trim().to_owned()).collect();
    found.extend(lines);
    found
}

/// The text itself, quoted, and in base64 wherever it starts within a longer encoded text.
fn spellings(text: String) -> Vec<String> {
    let quoted = Json::from(text.as_str()).to_string();
    let mut forms = vec![quoted[1..quoted.len() - 1].to_owned(), BASE64_STANDARD_NO_PAD.encode(&text)];
    if text.len() >= SHORTEST_HIDDEN_ANYWHERE {
        forms.extend((0..3).map(|skipped| {
            let rest = &text.as_bytes()[skipped..];
            BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3])
        }));
    }
    forms.push(text);
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secret: &str, message: &str) -> String {
        Secrets::new(vec![secret.into()], &[]).hide(message).replace(HIDDEN, "#")
    }

    #[test]
    fn every_form_of_a_secret_is_hidden() {
        assert_eq!(hidden("hunter2\"x", r#"got hunter2"x and "hunter2\"x""#), r##"got # and "#""##);
        assert_eq!(hidden(r"one\,two-three", "got one,two-three"), "got #");
        assert_eq!(
            hidden("db:\n  password: hunter22\n  pin: 12345678", "db: hunter22, 12345678"),
            "db: #, #"
        );
        assert_eq!(hidden("first line\nsecond line", "near second line"), "near #");
        for prefix in ["", "a", "ab"] {
            let encoded = BASE64_STANDARD_NO_PAD.encode(format!("{prefix}correct-horse-battery!"));
            assert!(hidden("correct-horse-battery", &encoded).len() < 12, "{prefix}");
        }
    }

    #[test]
    fn a_short_secret_does_not_eat_words() {
        assert_eq!(hidden("e", "the value e failed"), "the value # failed");
    }
}
