//! Fetching packages for other machines: checksums for the lock file, and mirrors.

use std::collections::BTreeMap;
use std::path::Path;

use futures::{StreamExt, stream};
use serde_json::json;
use windlass_fetch::unpack;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_system::files::Readers;
use windlass_value::addr::ProviderSource;

use super::layout::Build;
use super::origin::Origins;
use super::origin::network::{Archive, Release};
use super::package::Package;
use super::{Platform, Providers, Requirements};
use crate::cli_config::Origin;
use crate::lock::{Entry, Hashes};
use crate::{Error, Event, MAX_UNPACKED_BYTES, Outcome, PARALLEL_DOWNLOADS, Report, files};

const FAILED: &str = "Failed to fetch provider";

impl Providers {
    /// Adds the checksums of each platform's package to the lock file, and gives whether that changed it.
    pub async fn lock_platforms(
        &self,
        required: &Requirements,
        origin: Origin,
        platforms: &[Platform],
        report: Report<'_>,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let origins = Origins::only(&self.hosts, [origin]);
        let entries = self.entries(&origins, required, diagnostics).await;
        let mut lock = self.lock.clone();
        let fetched =
            self.fetch_all(&origins, &entries, platforms, &std::env::temp_dir(), report, |_, _| Ok(())).await;
        let mut entries: BTreeMap<_, _> = entries.into_iter().map(|it| (it.source.clone(), it)).collect();
        for (source, hashes) in fetched.into_iter().filter_map(|it| diagnostics.ok(it)) {
            entries.entry(source).and_modify(|entry| entry.hashes.extend(hashes));
        }
        entries.into_values().for_each(|entry| lock.set(entry));
        self.save(&lock, diagnostics)
    }

    /// Copies packages from their registries into a folder that serves as a filesystem or a network mirror.
    pub async fn mirror(
        &self,
        required: &Requirements,
        base: &Path,
        platforms: &[Platform],
        report: Report<'_>,
        diagnostics: &mut Diagnostics,
    ) {
        let origins = Origins::only(&self.hosts, [Origin::Direct]);
        let entries = self.entries(&origins, required, diagnostics).await;
        let keep = |build: &Build, package: &Package| {
            let (zip, path) = (package.zip.as_ref().ok_or(Error::NotInstalled)?, build.zip_in(base));
            let publish = || {
                windlass_system::files::create_parent(&path)?;
                // Downloads are private files, and a web server has to read this one.
                std::fs::set_permissions(zip, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
                std::fs::rename(zip, &path)
            };
            publish().map_err(Error::file(&path))
        };
        for fetched in self.fetch_all(&origins, &entries, platforms, base, report, keep).await {
            diagnostics.ok(fetched);
        }
        for Entry { source, .. } in &entries {
            diagnostics
                .ok(self.write_indexes(base, source).map_err(|error| error.about(FAILED, source.short())));
        }
    }

    /// Each provider at its locked version, or else at the newest that is allowed.
    async fn entries(
        &self,
        origins: &Origins<'_>,
        required: &Requirements,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Entry> {
        let tasks =
            required.iter().filter(|(source, _)| !source.is_builtin()).map(|(source, constraints)| async {
                let constraints = constraints.clone();
                if let Some(locked) = self.lock.get(source) {
                    return locked.check(&constraints).map(|()| Entry { constraints, ..locked.clone() });
                }
                let failed = |error: Error| error.about(FAILED, source.short());
                let listing = origins.find(&self.lock.spell(source)).await.map_err(failed)?;
                let version = origins.newest(&listing, &constraints).map_err(failed)?;
                Ok(Entry { source: listing.source, version, constraints, hashes: Hashes::new() })
            });
        futures::future::join_all(tasks).await.into_iter().filter_map(|it| diagnostics.ok(it)).collect()
    }

    /// Shows `keep` each package while it is unpacked below `scratch`, and gives the checksums to lock.
    async fn fetch_all(
        &self,
        origins: &Origins<'_>,
        entries: &[Entry],
        platforms: &[Platform],
        scratch: &Path,
        report: Report<'_>,
        keep: impl Fn(&Build, &Package) -> Result<(), Error>,
    ) -> Vec<Result<(ProviderSource, Hashes), Diagnostic>> {
        let fetch = async |build: &Build| {
            let (offer, staging) = (origins.offer(build).await?, files::staging(scratch)?);
            let package = offer.fetch(build, staging.path(), &self.hosts, &self.hasher, report).await?;
            keep(build, &package)?;
            let Build { source, version, platform } = build;
            report(Event::Provider {
                source,
                version,
                platform,
                outcome: Outcome::Fetched(offer.trust.clone()),
            });
            Ok((source.clone(), offer.hashes_to_lock(&package)))
        };
        let mut builds = Vec::new();
        for Entry { source, version, .. } in entries {
            builds.extend(
                platforms.iter().map(|it| Build { platform: it.clone(), ..Build::local(source, version) }),
            );
        }
        let tasks = builds
            .iter()
            .map(async |build| fetch(build).await.map_err(|error: Error| error.about(FAILED, build)));
        stream::iter(tasks).buffer_unordered(PARALLEL_DOWNLOADS).collect().await
    }

    /// Describes every zip file of a provider, those of earlier runs included.
    fn write_indexes(&self, base: &Path, source: &ProviderSource) -> Result<(), Error> {
        let folder = base.join(source.to_string());
        let mut releases = BTreeMap::<String, Release>::new();
        for (name, path) in files::list(&folder)? {
            let Some(build) = Build::of_zip(source, &name) else { continue };
            let (staging, sha256) = (files::staging(base)?, self.hasher.file(&path)?);
            let entries_hash = || {
                let entries = unpack::zip_into(&path, staging.path(), MAX_UNPACKED_BYTES)?;
                self.hasher.entries(staging.path(), entries)
            };
            let hashes = Some([self.hasher.entries_of(&sha256).map_or_else(entries_hash, Ok)?].into());
            let archive = Archive { hashes, url: windlass_fetch::percent_encode(&name) };
            releases
                .entry(build.version.to_string())
                .or_default()
                .archives
                .insert(build.platform.to_string(), archive);
        }
        let write = |name: &str, document: serde_json::Value| {
            files::write(
                &folder.join(format!("{name}.json")),
                format!("{document:#}").as_bytes(),
                Readers::Usual,
            )
        };
        releases.iter().try_for_each(|(version, release)| write(version, json!(release)))?;
        write(
            "index",
            json!({"versions": releases.keys().map(|it| (it, json!({}))).collect::<BTreeMap<_, _>>()}),
        )
    }
}
