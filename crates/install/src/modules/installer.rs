//! Installing every module that a configuration calls.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};
use parking_lot::{Mutex, MutexGuard};
use tempfile::TempDir;
use windlass_config::version::Constraints;
use windlass_config::{Config, Inputs, Surroundings};
use windlass_syntax::{Diagnostic, Diagnostics};

use super::fetch::{self, find_subdir};
use super::manifest::{Manifest, Record};
use super::registry::Registries;
use super::source::{ModuleSource, Package, join_subdirs, without_secrets};
use super::survey::{Survey, Wanted};
use crate::lock::LockFile;
use crate::memo::Memo;
use crate::{Error, Event, Hosts, PARALLEL_DOWNLOADS, Report, files};

/// Packages that call each other in a ring would be fetched for ever.
const MAX_PACKAGE_DEPTH: usize = 32;
const FAILED: &str = "Failed to download module";

pub struct ModuleInstaller<'a> {
    data_dir: PathBuf,
    hosts: &'a Hosts,
    registries: Registries<'a>,
    /// The registry of sources that name none: that of the peer which wrote the lock file.
    default_host: &'static str,
    report: Report<'a>,
    /// By address, so that each package is fetched once.
    downloads: Memo<Arc<Download>>,
}

struct Download {
    /// Where it was fetched to, and later where its first caller has it.
    folder: Mutex<PathBuf>,
    staging: TempDir,
}

impl Download {
    fn folder(&self) -> MutexGuard<'_, PathBuf> {
        self.folder.lock()
    }

    /// The first caller gets the files themselves, and each other one a copy, which it is free to write to.
    fn place(&self, at: &Path) -> Result<(), Error> {
        let mut folder = self.folder();
        if folder.starts_with(self.staging.path()) {
            files::replace(&folder, at)?;
            *folder = at.to_owned();
            return Ok(());
        }
        if folder.is_symlink() {
            return files::link(&folder, at);
        }
        let copy = self.staging.path().join("copy");
        files::remove(&copy)?;
        files::copy_tree(&folder, &copy)?;
        files::replace(&copy, at)
    }
}

/// A module that is ready to be put in place.
struct Staged {
    download: Arc<Download>,
    subdir: PathBuf,
    record: Record,
}

impl<'a> ModuleInstaller<'a> {
    pub fn new(data_dir: &Path, hosts: &'a Hosts, report: Report<'a>) -> Self {
        let (data_dir, registries) = (files::without_dots(data_dir), Registries::new(hosts));
        let default_host = LockFile::read().unwrap_or_default().default_host();
        Self { data_dir, hosts, registries, default_host, report, downloads: Memo::default() }
    }

    /// Loads the configuration, fetching the packages that each level of it calls side by side.
    pub async fn install(
        &self,
        inputs: &Inputs,
        around: &Surroundings,
        upgrade: bool,
        diagnostics: &mut Diagnostics,
    ) -> Config {
        // A manifest that cannot be read only means that everything is fetched again.
        let stored = Manifest::read(&self.data_dir).unwrap_or_default();
        let (mut manifest, modules_dir) = (stored.clone(), self.data_dir.join("modules"));
        let (mut fetched, mut failures, mut depth) = (HashSet::new(), HashMap::<_, Diagnostics>::new(), 0);
        loop {
            let mut survey = Survey {
                modules_dir: &modules_dir,
                manifest: &mut manifest,
                upgraded: upgrade.then_some(&fetched),
                failures: &failures,
                wanted: Vec::new(),
                packages: HashMap::new(),
                folders: Default::default(),
            };
            let mut found = Diagnostics::new();
            let config = Config::load(&mut survey, inputs, around, &mut found);
            let wanted = survey.wanted;
            if wanted.is_empty() {
                if depth > 0 || (manifest != stored && config.modules.len() > 1) {
                    found.ok(manifest
                        .write(&self.data_dir)
                        .map_err(|error| error.about(FAILED, "Cannot write")));
                }
                diagnostics.extend(found);
                return config;
            }
            depth += 1;
            let tasks = wanted.iter().map(async |it| match depth {
                ..=MAX_PACKAGE_DEPTH => self.stage(it).await,
                _ => Err(Error::BadSource(format!(
                    "packages call each other more than {MAX_PACKAGE_DEPTH} deep"
                ))),
            });
            let staged: Vec<_> = stream::iter(tasks).buffered(PARALLEL_DOWNLOADS).collect().await;
            for (call, result) in wanted.iter().zip(self.place_all(staged, &mut manifest)) {
                let Err(error) = result else {
                    fetched.insert(call.key.clone());
                    continue;
                };
                let (source, at_call) =
                    (call.source.to_string(), failures.entry(call.key.clone()).or_default());
                let shown = without_secrets(&source);
                // An error at the call would quote its line, and with it any secret in the source.
                let report_to = if shown == source { at_call } else { &mut *diagnostics };
                report_to.push(error.about(FAILED, format!("The module {:?}, from {shown}", call.key)));
            }
        }
    }

    /// Copies a module into the current directory, as `init -from-module` does.
    pub async fn copy_here(&self, source: &str) -> Result<(), Diagnostic> {
        let copy = async {
            if Path::new(source).is_dir() {
                return files::copy_tree(Path::new(source), Path::new("."));
            }
            let wanted =
                Wanted { key: "root".into(), source: source.parse()?, version: Constraints::default() };
            let staged = self.stage(&wanted).await?;
            files::copy_tree(&staged.download.folder().join(staged.subdir), Path::new("."))
        };
        copy.await.map_err(|error| error.about("Failed to copy module", without_secrets(source)))
    }

    async fn stage(&self, wanted: &Wanted) -> Result<Staged, Error> {
        let mut source = wanted.source.clone();
        let (version, remote) = match &mut source.package {
            Package::Registry { host, path } => {
                let host = host.get_or_insert_with(|| self.default_host.into());
                let (version, remote) = self.registries.find(host, path, &wanted.version).await?;
                (
                    version.to_string(),
                    ModuleSource { subdir: join_subdirs(&remote.subdir, &source.subdir)?, ..remote },
                )
            }
            _ => (String::new(), source.clone()),
        };
        let Package::Remote(address) = &remote.package else {
            return Err(Error::BadSource("there is no such folder".into()));
        };
        let download = async {
            let shown = without_secrets(&source.to_string());
            (self.report)(Event::ModuleDownloading { call: &wanted.key, source: &shown });
            let staging = files::staging(&self.data_dir.join("modules"))?;
            let folder =
                fetch::package(self.hosts, address, staging.path(), &wanted.key, self.report).await?;
            Ok(Arc::new(Download { folder: Mutex::new(folder), staging }))
        };
        let download = self.downloads.get(address, download).await?;
        let subdir = find_subdir(&download.folder(), &remote.subdir)?;
        let dir = files::without_dots(&self.package_dir(&wanted.key).join(&subdir));
        Ok(Staged {
            download,
            subdir,
            record: Record { key: wanted.key.clone(), source: source.to_string(), version, dir },
        })
    }

    fn package_dir(&self, key: &str) -> PathBuf {
        self.data_dir.join("modules").join(key)
    }

    /// Forgets the old modules before their files change, so that a killed run leaves no record that lies.
    fn place_all(
        &self,
        staged: Vec<Result<Staged, Error>>,
        manifest: &mut Manifest,
    ) -> Vec<Result<(), Error>> {
        let before = manifest.0.len();
        staged.iter().flatten().for_each(|it| manifest.remove(&it.record.key));
        let forgotten =
            if manifest.0.len() < before { manifest.write(&self.data_dir).map_err(Arc::new) } else { Ok(()) };
        let place = |staged: Result<Staged, Error>| {
            let Staged { download, record, .. } = staged?;
            forgotten.clone().map_err(Error::Shared)?;
            download.place(&self.package_dir(&record.key))?;
            (self.report)(Event::ModuleInstalled {
                call: &record.key,
                version: &record.version,
                dir: &record.dir,
            });
            manifest.0.insert(record.key.clone(), record);
            Ok(())
        };
        staged.into_iter().map(place).collect()
    }
}
