//! Finding modules without fetching anything.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use windlass_config::{Locator, ModuleFiles, ModuleRequest};
use windlass_syntax::{Diagnostic, Diagnostics};

use super::manifest::{self, Manifest};
use super::source::ModuleSource;

/// Finds local modules where they are, with no need for `init`, and others where `init` put them.
pub struct InstalledModules {
    data_dir: PathBuf,
    /// Read when the first module needs it.
    manifest: Option<Manifest>,
    folders: Folders,
}

/// Reads each folder once, however many modules call it.
#[derive(Default)]
pub(super) struct Folders(HashMap<PathBuf, ModuleFiles>);

impl Folders {
    pub fn read(&mut self, dir: &Path) -> Result<ModuleFiles, Diagnostics> {
        if let Some(files) = self.0.get(dir) {
            return Ok(files.clone());
        }
        let files = ModuleFiles::read(dir)?;
        self.0.insert(dir.to_owned(), files.clone());
        Ok(files)
    }
}

impl InstalledModules {
    pub fn new(data_dir: &Path) -> Self {
        Self { data_dir: data_dir.to_owned(), manifest: None, folders: Folders::default() }
    }

    fn installed_dir(&mut self, request: &ModuleRequest<'_>) -> Result<PathBuf, Diagnostic> {
        let source = ModuleSource::of(request)?;
        let manifest = match &mut self.manifest {
            Some(manifest) => manifest,
            unread => unread.insert(Manifest::read(&self.data_dir)?),
        };
        let (summary, problem) = match manifest.0.get(&manifest::key(request.path)) {
            Some(record) if !record.is_from(&source) => {
                ("Module source has changed", "was installed from another source".into())
            }
            Some(record) if !record.is_allowed_by(request.version) => (
                "Module version requirements have changed",
                format!(
                    "is installed at version {}, which {} does not allow",
                    record.version, request.version
                ),
            ),
            Some(record) if record.dir.is_dir() => return Ok(record.dir.clone()),
            _ => ("Module not installed", "is not installed".into()),
        };
        Err(Diagnostic::error(summary, format!("{} {problem}. Run \"windlass init\".", request.path)))
    }
}

impl Locator for InstalledModules {
    fn locate(&mut self, request: &ModuleRequest<'_>) -> Result<ModuleFiles, Diagnostics> {
        let dir = request.local_dir().map_or_else(|| self.installed_dir(request), Ok)?;
        self.folders.read(&dir)
    }
}
