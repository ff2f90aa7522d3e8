//! Reads the files of a chart's folder, less those that `.helmignore` names.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::{Budget, File, LoadError, MAX_NESTING};
use crate::path_pattern::Pattern;

pub(super) fn read(root: &Path, budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    let path = root.join(".helmignore");
    let text = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|error| LoadError::Read { path, error })?,
    };
    let mut walk = Walk { rules: rules(&String::from_utf8_lossy(&text))?, budget, files: Vec::new() };
    walk.folder(root, "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    rules: Vec<Rule>,
    budget: &'a mut Budget,
    files: Vec<File>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<(), LoadError> {
        if prefix.matches('/').count() > MAX_NESTING {
            return Err(LoadError::TooDeep(prefix.into()));
        }
        self.budget.spend(prefix, 0)?;
        let mut names = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>, _>>())
            .map_err(|error| LoadError::Read { path: folder.into(), error })?;
        names.sort();
        for base in names {
            let path = folder.join(&base);
            let unreadable = |error| LoadError::Read { path: path.clone(), error };
            let name = format!("{prefix}{}", base.to_string_lossy());
            // Symbolic links are followed, as Helm follows them.
            let found = fs::metadata(&path).map_err(unreadable)?;
            let hidden_template = prefix == "templates/" && name.starts_with("templates/.");
            if hidden_template || self.rules.iter().any(|rule| rule.excludes(&name, found.is_dir())) {
                continue;
            }
            if found.is_dir() {
                self.folder(&path, &(name + "/"))?;
            } else if found.is_file() {
                self.files.push(self.budget.read(name, found.len(), || fs::read(&path).map_err(unreadable))?);
            } else {
                return Err(LoadError::Irregular(name));
            }
        }
        Ok(())
    }
}

struct Rule {
    pattern: Pattern,
    negated: bool,
    folders_only: bool,
    /// Whether the pattern is held against the whole path, not only its last part.
    anchored: bool,
}

impl Rule {
    /// Unlike Git's, a negated rule brings nothing back: it excludes all that it does not match.
    fn excludes(&self, path: &str, is_folder: bool) -> bool {
        let subject = if self.anchored { path } else { path.rsplit('/').next().unwrap_or(path) };
        self.negated != ((is_folder || !self.folders_only) && self.pattern.matches(subject))
    }
}

fn rules(text: &str) -> Result<Vec<Rule>, LoadError> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    lines
        .filter(|(rule, _)| !rule.is_empty() && !rule.starts_with('#'))
        .map(|(rule, line)| {
            if rule.contains("**") {
                return Err(LoadError::Ignore { line, problem: "double-star (**) syntax is not supported" });
            }
            let body = rule.strip_prefix('!').unwrap_or(rule);
            let path = body.strip_suffix('/').unwrap_or(body);
            Ok(Rule {
                pattern: Pattern::shell(path.strip_prefix('/').unwrap_or(path))
                    .ok_or(LoadError::Ignore { line, problem: "syntax error in pattern" })?,
                negated: rule.starts_with('!'),
                folders_only: body.ends_with('/'),
                anchored: path.contains('/'),
            })
        })
        .collect()
}
