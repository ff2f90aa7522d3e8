//! One pass over the module tree, which loads what is installed and notes what is not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use windlass_config::version::Constraints;
use windlass_config::{Locator, ModuleFiles, ModuleRequest};
use windlass_syntax::{Diagnostic, Diagnostics, is_identifier};

use super::installed::Folders;
use super::manifest::{self, Manifest, Record};
use super::source::ModuleSource;

/// A module call whose package has to be fetched.
pub struct Wanted {
    pub key: String,
    pub source: ModuleSource,
    pub version: Constraints,
}

pub struct Survey<'a> {
    pub modules_dir: &'a Path,
    pub manifest: &'a mut Manifest,
    /// In an upgrade, the calls that this run has fetched. Only those count as installed.
    pub upgraded: Option<&'a HashSet<String>>,
    /// Reported here, where the place of the call is known.
    pub failures: &'a HashMap<String, Diagnostics>,
    pub wanted: Vec<Wanted>,
    /// For each call inside a fetched package, that package's folder.
    pub packages: HashMap<String, PathBuf>,
    pub folders: Folders,
}

impl Locator for Survey<'_> {
    fn locate(&mut self, request: &ModuleRequest<'_>) -> Result<ModuleFiles, Diagnostics> {
        // A name becomes a folder's name. One that is not valid has been reported already.
        if !request.path.0.iter().all(|name| is_identifier(name)) {
            return Err(Diagnostics::new());
        }
        let (key, source) = (manifest::key(request.path), ModuleSource::of(request)?);
        if let Some(dir) = request.local_dir() {
            let caller = key.rsplit_once('.').map(|(caller, _)| caller);
            if let Some(package) = caller.and_then(|caller| self.packages.get(caller)).cloned() {
                if !dir.starts_with(&package) {
                    let detail =
                        format!("{} is outside the package that its caller came in.", request.source);
                    return Err(Diagnostic::error("Local module path escapes module package", detail).into());
                }
                self.packages.insert(key.clone(), package);
            }
            let source = if request.path.is_root() { String::new() } else { source.to_string() };
            self.manifest
                .0
                .insert(key.clone(), Record { key, source, version: String::new(), dir: dir.clone() });
            return self.folders.read(&dir);
        }
        if let Some(failure) = self.failures.get(&key) {
            return Err(failure.clone());
        }
        let is_current = |record: &&Record| {
            record.is_from(&source)
                && record.is_allowed_by(request.version)
                && record.dir.starts_with(self.modules_dir.join(&key))
                && record.dir.is_dir()
                && self.upgraded.is_none_or(|upgraded| upgraded.contains(&key))
        };
        let Some(record) = self.manifest.0.get(&key).filter(is_current) else {
            self.wanted.push(Wanted { key, source, version: request.version.clone() });
            return Err(Diagnostics::new());
        };
        self.packages.insert(key.clone(), self.modules_dir.join(&key));
        self.folders.read(&record.dir)
    }
}
