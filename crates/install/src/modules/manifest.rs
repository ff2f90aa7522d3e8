//! `modules.json`: what is installed for each module call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use windlass_config::version::{Constraints, parse_version};
use windlass_syntax::Diagnostic;
use windlass_system::files::Readers;
use windlass_value::addr::ModulePath;

use super::source::{ModuleSource, without_secrets};
use crate::{Error, files};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Record {
    pub key: String,
    pub source: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub dir: PathBuf,
}

impl Record {
    pub fn is_from(&self, source: &ModuleSource) -> bool {
        self.source.parse().is_ok_and(|recorded| source.is_satisfied_by(&recorded))
    }

    pub fn is_allowed_by(&self, constraints: &Constraints) -> bool {
        constraints.is_empty() || parse_version(&self.version).is_some_and(|(it, _)| constraints.allows(&it))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest(pub BTreeMap<String, Record>);

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(rename = "Modules")]
    modules: Option<Vec<Record>>,
}

/// The name of a call's record, and of the folder that its package is in.
pub fn key(path: &ModulePath) -> String {
    path.0.join(".")
}

fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("modules/modules.json")
}

impl Manifest {
    pub fn read(data_dir: &Path) -> Result<Self, Diagnostic> {
        let path = path(data_dir);
        let stored = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice::<Stored>(&bytes)?)),
        };
        let stored = stored.map_err(|error| {
            let detail = format!("Cannot read {}: {error}. Run \"windlass init\".", path.display());
            Diagnostic::error("Failed to read modules manifest file", detail)
        })?;
        Ok(Self(stored.modules.into_iter().flatten().map(|record| (record.key.clone(), record)).collect()))
    }

    pub fn write(&self, data_dir: &Path) -> Result<(), Error> {
        let (path, stored) = (path(data_dir), Stored { modules: Some(self.0.values().cloned().collect()) });
        let has_secrets = self.0.values().any(|record| without_secrets(&record.source) != record.source);
        let bytes = serde_json::to_vec(&stored).map_err(|error| Error::file(&path)(error.into()))?;
        files::write(&path, &bytes, if has_secrets { Readers::Owner } else { Readers::Usual })
    }

    /// Forgets a module and all that it calls.
    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
        // A slash is the character after a dot.
        self.0.extract_if(format!("{key}.")..format!("{key}/"), |_, _| true).for_each(drop);
    }
}
