//! Which files in a folder make up a module.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use windlass_syntax::{Diagnostic, Diagnostics, Source};

use crate::{Locator, ModuleRequest, read_source};

/// The text of one module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModuleFiles {
    /// Relative to the root module, as `path.module` gives it.
    pub dir: PathBuf,
    /// In order of name.
    #[serde(with = "as_text")]
    pub sources: Vec<Arc<Source>>,
}

/// The text of a whole tree, by module address. A saved plan carries it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Files(pub(crate) BTreeMap<String, ModuleFiles>);

impl Files {
    /// The same tree with one more file in its root module.
    pub fn with_root_source(mut self, source: Arc<Source>) -> Self {
        self.0.entry(String::new()).or_default().sources.push(source);
        self
    }
}

impl Locator for Files {
    fn locate(&mut self, request: &ModuleRequest<'_>) -> Result<ModuleFiles, Diagnostics> {
        let missing =
            || Diagnostic::error("Damaged plan", format!("The plan does not hold {}.", request.path));
        Ok(self.0.get(&request.path.to_string()).cloned().ok_or_else(missing)?)
    }
}

/// The names of the files in a folder, sorted. No file that could be configuration is passed over: a plan
/// without it would destroy what it declares.
pub(crate) fn file_names(dir: &Path) -> Result<Vec<String>, Diagnostic> {
    let unreadable = |error| {
        Diagnostic::error("Unreadable module directory", format!("Cannot read {}: {error}.", dir.display()))
    };
    let mut names = Vec::new();
    for entry in fs::read_dir(dir).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        match entry.file_name().into_string() {
            _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {}
            Ok(name) => names.push(name),
            Err(name) if is_read(&name.to_string_lossy()) => {
                let detail = format!("The name of {:?} is not UTF-8. Rename the file.", dir.join(name));
                return Err(Diagnostic::error("Invalid file name", detail));
            }
            Err(_) => {}
        }
    }
    names.sort();
    Ok(names)
}

fn is_read(name: &str) -> bool {
    let endings = [".tf", ".tofu", ".auto.tfvars", ".tftest.hcl", ".tofutest.hcl", ".tftest", ".tofutest"];
    let name = name.strip_suffix(".json").unwrap_or(name);
    endings.iter().any(|ending| name.ends_with(ending))
}

/// A configuration file's name without its ending.
fn stem(name: &str) -> Option<&str> {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name.strip_suffix(".tf").or_else(|| name.strip_suffix(".tofu"))
}

pub(crate) fn is_override(source: &Source) -> bool {
    let name = source.name().rsplit(std::path::is_separator).next().and_then(stem);
    name.is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

impl ModuleFiles {
    /// Reads the configuration files of a folder. `x.tofu` hides `x.tf`.
    pub fn read(dir: &Path) -> Result<Self, Diagnostics> {
        let names = file_names(dir)?;
        let is_hidden = |name: &str| {
            let twin = stem(name).map(|stem| format!("{stem}{}", name[stem.len()..].replace(".tf", ".tofu")));
            name.starts_with('.')
                || twin.is_none_or(|twin| twin != name && names.binary_search(&twin).is_ok())
        };
        let mut diagnostics = Diagnostics::new();
        let wanted = names.iter().filter(|name| !is_hidden(name));
        let sources = wanted.filter_map(|name| diagnostics.ok(read_source(&dir.join(name)))).collect();
        diagnostics.into_result(Self { dir: dir.to_owned(), sources })
    }
}

mod as_text {
    use super::{Arc, Deserialize, Source};

    pub fn serialize<S: serde::Serializer>(sources: &[Arc<Source>], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(sources.iter().map(|source| (source.name(), source.text())))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<Arc<Source>>, D::Error> {
        let files = Vec::<(String, String)>::deserialize(input)?;
        Ok(files.into_iter().map(|(name, text)| Source::new(name, text)).collect())
    }
}
