//! Selecting and installing every provider that is needed, and recording that in the lock file.

use std::path::PathBuf;
use std::{fs, io};

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use windlass_config::version::{Constraints, Version};
use windlass_syntax::{Diagnostic, Diagnostics, Span};
use windlass_system::files::Readers;
use windlass_value::addr::ProviderSource;

use super::layout::Build;
use super::origin::Origins;
use super::package::Location;
use super::{Providers, Requirements, check_builtin};
use crate::lock::{Entry, Hashes, LOCK_FILE, LockFile};
use crate::{Error, Event, Outcome, PARALLEL_DOWNLOADS, Report, files};

const FAILED: &str = "Failed to install provider";

pub struct InitOptions<'a> {
    pub upgrade: bool,
    pub is_lock_read_only: bool,
    /// If not, an entry that the configuration does not need may still be needed to destroy something.
    pub knows_state: bool,
    /// If there are any, the only places to look.
    pub plugin_dirs: &'a [PathBuf],
    /// Providers that someone else starts. Like those in `dev_overrides`, they are left as they are.
    pub unmanaged: &'a [ProviderSource],
    /// Whether the configuration or the state asks a native provider for something that only its plugin has.
    pub needs_plugin: &'a dyn Fn(ProviderSource, Version) -> LocalBoxFuture<'a, bool>,
    pub report: Report<'a>,
}

impl Providers {
    /// Gives whether the lock file was written. After an error it is not. `place` is where a provider is required.
    pub async fn init(
        &self,
        required: &Requirements,
        options: &InitOptions<'_>,
        place: impl Fn(&ProviderSource) -> Option<Span>,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let mut managed = Vec::new();
        for (source, constraints) in required {
            if source.is_builtin() {
                diagnostics.ok(check_builtin(source, constraints));
            } else if !options.unmanaged.contains(source)
                && !self.hosts.settings.dev_overrides.contains_key(source)
            {
                managed.push((source, constraints));
            }
        }
        let mut lock = self.lock.clone();
        lock.retain(|source| !options.knows_state || required.contains_key(source));
        let has_other_providers = lock.entries().count() != self.lock.entries().count()
            || managed.iter().any(|(source, _)| lock.get(source).is_none());
        if options.is_lock_read_only && has_other_providers {
            let detail = format!(
                "The providers that are needed are not those in {LOCK_FILE}. Run \"windlass init\" without -lockfile=readonly."
            );
            diagnostics.push(Diagnostic::error("Provider dependency changes detected", detail));
            return false;
        }
        diagnostics.ok(self
            .record_plugin_dirs(options.plugin_dirs)
            .map_err(|error| error.about(FAILED, "-plugin-dir")));

        let origins = &Origins::for_installing(&self.hosts, options.plugin_dirs);
        let place = &place;
        let tasks = managed.into_iter().map(|(source, constraints)| async move {
            let mut found = Diagnostics::new();
            let entry = self.provide(origins, source, constraints, options, &mut found).await;
            (found.ok(entry.map_err(|error| place(source).iter().fold(error, Diagnostic::or_at))), found)
        });
        let tasks: Vec<_> = tasks.collect();
        for (entry, found) in
            stream::iter(tasks).buffer_unordered(PARALLEL_DOWNLOADS).collect::<Vec<_>>().await
        {
            entry.into_iter().for_each(|entry| lock.set(entry));
            diagnostics.extend(found);
        }
        if options.is_lock_read_only && !lock.selects_same_as(&self.lock) {
            let detail = format!(
                "{LOCK_FILE} lacks checksums for this platform. To add them, run \"windlass init\" without -lockfile=readonly."
            );
            diagnostics.push(Diagnostic::warning("Provider lock file not updated", detail));
            return false;
        }
        self.save(&lock, diagnostics)
    }

    pub(super) fn save(&self, lock: &LockFile, diagnostics: &mut Diagnostics) -> bool {
        !diagnostics.has_errors()
            && !lock.selects_same_as(&self.lock)
            && diagnostics.ok(lock.write()).is_some()
    }

    async fn provide(
        &self,
        origins: &Origins<'_>,
        source: &ProviderSource,
        constraints: &Constraints,
        options: &InitOptions<'_>,
        warnings: &mut Diagnostics,
    ) -> Result<Entry, Diagnostic> {
        let failed = |error: Error| error.about(FAILED, source.short());
        let (mut entry, is_on_offer) = match self.lock.get(source).filter(|_| !options.upgrade) {
            Some(locked) => (locked.check(constraints).map(|()| locked.clone())?, false),
            None => self.choose(origins, source, constraints, warnings).await.map_err(failed)?,
        };
        entry.constraints = constraints.clone();

        let build = Build::local(&entry.source, &entry.version);
        let is_native = (self.native)(source).contains(&build.version)
            && !(options.needs_plugin)(source.clone(), build.version.clone()).await;
        let (hashes, outcome) = match is_native {
            true if is_on_offer && entry.hashes.is_empty() => {
                (self.published_hashes(origins, &build).await.map_err(failed)?, Outcome::Native)
            }
            true => (Hashes::new(), Outcome::Native),
            false => {
                let installed = self.install(origins, &build, &entry.hashes, options.report).await;
                installed.map_err(|error| error.about(FAILED, &build))?
            }
        };
        entry.hashes.extend(hashes);
        (options.report)(Event::Provider {
            source,
            version: &build.version,
            platform: &build.platform,
            outcome,
        });
        Ok(entry)
    }

    /// The newest allowed version that is on offer, or else the newest native one; and which of the two it is.
    async fn choose(
        &self,
        origins: &Origins<'_>,
        source: &ProviderSource,
        constraints: &Constraints,
        warnings: &mut Diagnostics,
    ) -> Result<(Entry, bool), Error> {
        let locked = self.lock.get(source);
        let mut source = locked.map_or_else(|| self.lock.spell(source), |it| it.source.clone());
        let listing =
            if locked.is_some() { origins.list(&source).await } else { origins.find(&source).await };
        let native = self.newest_native(&source, constraints);
        let (version, is_on_offer) = match (listing, native) {
            (Ok(listing), native) => {
                let warning = |text| {
                    Diagnostic::warning(
                        "Additional provider information from registry",
                        format!("{}: {text}", source.short()),
                    )
                };
                warnings.extend(listing.warnings.iter().map(warning));
                let offered = origins.newest(&listing, constraints).map(|version| (version, true));
                source = listing.source;
                offered.or_else(|error| native.map(|version| (version, false)).ok_or(error))?
            }
            // A native provider needs no network, but an upgrade that could not look must not change the version.
            (Err(error), Some(version)) if locked.is_none() => {
                let detail =
                    format!("{}: {error}. The built-in version {version} is selected.", source.short());
                warnings.push(Diagnostic::warning("Failed to query available provider packages", detail));
                (version, false)
            }
            (Err(error), _) => return Err(error),
        };
        let hashes =
            locked.filter(|it| it.version == version).map(|it| it.hashes.clone()).unwrap_or_default();
        Ok((Entry { source, version, constraints: constraints.clone(), hashes }, is_on_offer))
    }

    /// The checksums of a plugin that can be had without downloading it.
    async fn published_hashes(&self, origins: &Origins<'_>, build: &Build) -> Result<Hashes, Error> {
        let offer = match origins.offer(build).await {
            Err(Error::NoPackage { .. }) => return Ok(Hashes::new()),
            offer => offer?,
        };
        if !matches!(offer.location, Location::Folder(_) | Location::Zip(_)) {
            return Ok(&offer.vouched | &offer.expected);
        }
        let staging = files::staging(&self.data_dir)?;
        Ok(offer
            .hashes_to_lock(&offer.fetch(build, staging.path(), &self.hosts, &self.hasher, &|_| {}).await?))
    }

    /// Keeps `-plugin-dir` where the peers do, so that a plugin fetched on need comes from there too.
    fn record_plugin_dirs(&self, folders: &[PathBuf]) -> Result<(), Error> {
        let path = self.data_dir.join("plugin_path");
        if folders.is_empty() {
            return files::remove(&path);
        }
        files::write(
            &path,
            &serde_json::to_vec(folders).map_err(|error| Error::file(&path)(error.into()))?,
            Readers::Usual,
        )
    }

    pub(super) fn plugin_dirs(&self) -> Result<Vec<PathBuf>, Error> {
        let path = self.data_dir.join("plugin_path");
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(Error::file(&path)),
        }
    }
}
