//! Putting one plugin in the data folder, by way of the plugin cache if there is one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::Providers;
use super::layout::{Build, executable_in};
use super::origin::Origins;
use super::package::{Location, Offer, Package};
use crate::lock::Hashes;
use crate::{Error, Outcome, Report, files};

impl Providers {
    /// Gives the checksums that the lock file should have besides `locked`. On any mismatch nothing changes.
    pub(super) async fn install(
        &self,
        origins: &Origins<'_>,
        build: &Build,
        locked: &Hashes,
        report: Report<'_>,
    ) -> Result<(Hashes, Outcome), Error> {
        let target = self.installed_folder(build);
        if !locked.is_empty()
            && let Some(package) = self.inspect(&target, build).await
            && package.is_among(locked)
        {
            return Ok(([package.content_hash].into(), Outcome::AlreadyInstalled));
        }
        let settings = &self.hosts.settings;
        let cached = settings.plugin_cache.as_ref().map(|cache| build.folder_in(cache));
        if let Some(cached) = cached.as_ref().filter(|_| !locked.is_empty() || settings.trusts_plugin_cache)
            && let Some(package) = self.inspect(cached, build).await
            && (locked.is_empty() || package.is_among(locked))
        {
            files::link(cached, &target)?;
            return Ok(([package.content_hash].into(), Outcome::FromPluginCache));
        }

        let offer = origins.offer(build).await?;
        if let Location::Folder(folder) = &offer.location {
            let package = offer.fetch(build, folder, &self.hosts, &self.hasher, report).await?;
            // A folder cannot be held against checksums of zip files, and the peers then accept it.
            if locked.iter().any(|hash| !hash.starts_with("zh:")) && !package.is_among(locked) {
                return Err(Error::NotLocked);
            }
            files::link(folder, &target)?;
            return Ok((offer.hashes_to_lock(&package), Outcome::Fetched(offer.trust)));
        }
        let installed =
            self.unpack(&offer, build, locked, cached.as_ref().unwrap_or(&target), report).await?;
        cached.map_or(Ok(()), |cached| files::link(&cached, &target))?;
        Ok(installed)
    }

    /// Fills `home`. Of several processes that want the same package there, one downloads it.
    async fn unpack(
        &self,
        offer: &Offer,
        build: &Build,
        locked: &Hashes,
        home: &Path,
        report: Report<'_>,
    ) -> Result<(Hashes, Outcome), Error> {
        let _lock = files::lock(home.with_extension("lock")).await?;
        let is_allowed = |package: &Package| locked.is_empty() || package.is_among(locked);
        let present = self.inspect(home, build).await;
        if let Some(package) = present.as_ref().filter(|it| it.is_among(&offer.expected) && is_allowed(it)) {
            let is_cache = self.hosts.settings.plugin_cache.is_some();
            let outcome = if is_cache { Outcome::FromPluginCache } else { Outcome::AlreadyInstalled };
            return Ok((offer.hashes_to_lock(package), outcome));
        }

        let staging = files::staging_for(home)?;
        let package = offer.fetch(build, staging.path(), &self.hosts, &self.hasher, report).await?;
        if !is_allowed(&package) {
            return Err(Error::NotLocked);
        }
        // Other runs may be using an equal package, so that stays where it is.
        if present.is_none_or(|present| present.content_hash != package.content_hash) {
            let program = executable_in(&package.folder, &build.source)?;
            allow_execution(&program).map_err(Error::file(&program))?;
            files::replace(&package.folder, home)?;
        }
        Ok((offer.hashes_to_lock(&package), Outcome::Fetched(offer.trust.clone())))
    }

    /// The package in a folder, if it holds a readable one.
    async fn inspect(&self, folder: &Path, build: &Build) -> Option<Package> {
        executable_in(folder, &build.source).ok()?;
        let (folder, hasher) = (folder.to_owned(), self.hasher.clone());
        windlass_system::blocking(move || Package::in_folder(folder, &hasher).ok()).await
    }
}

/// Zip files made on Windows carry no modes. A file that has the right is left alone, so its hash stays known.
fn allow_execution(program: &Path) -> std::io::Result<()> {
    let mode = program.metadata()?.permissions().mode();
    if mode & 0o100 == 0 {
        fs::set_permissions(program, fs::Permissions::from_mode(mode | 0o111))
    } else {
        Ok(())
    }
}
