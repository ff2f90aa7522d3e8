//! Fetching one package, and checking it against what its origin says.

use std::path::{Path, PathBuf};

use windlass_fetch::oci::{Descriptor, Repository};
use windlass_fetch::{Request, Url, unpack};

use super::hash::Hasher;
use super::layout::{Build, executable_in};
use crate::hosts::oci::save_layer;
use crate::lock::Hashes;
use crate::{Error, Hosts, MAX_UNPACKED_BYTES, Report, Trust};

pub enum Location {
    Folder(PathBuf),
    Zip(PathBuf),
    Url(Url),
    Layer(Box<(Repository, Descriptor)>),
}

/// A package that an origin has.
pub struct Offer {
    pub location: Location,
    /// The package must match one of these, if there are any.
    pub expected: Hashes,
    /// The checksums of every platform's package, as the provider's own registry lists them.
    pub vouched: Hashes,
    pub trust: Trust,
}

/// A package on this machine, unpacked.
pub struct Package {
    pub folder: PathBuf,
    pub zip: Option<PathBuf>,
    /// The `h1:` checksum of `folder`.
    pub content_hash: String,
    /// Every checksum that describes it.
    pub hashes: Hashes,
}

impl Offer {
    pub fn unauthenticated(location: Location) -> Self {
        Self { location, expected: Hashes::new(), vouched: Hashes::new(), trust: Trust::Unauthenticated }
    }

    /// Downloads and unpacks inside `staging`, as far as that is needed.
    pub async fn fetch(
        &self,
        build: &Build,
        staging: &Path,
        hosts: &Hosts,
        hasher: &Hasher,
        report: Report<'_>,
    ) -> Result<Package, Error> {
        let (mut zip, hasher) = (staging.join("package.zip"), hasher.clone());
        let mut sha256 = None;
        match &self.location {
            Location::Folder(folder) => {
                let folder = folder.clone();
                return self.check(
                    build,
                    windlass_system::blocking(move || Package::in_folder(folder, &hasher)).await?,
                );
            }
            Location::Zip(path) => zip = path.clone(),
            Location::Url(url) => {
                let name = format!("{build} for {}", build.platform);
                sha256 = Some(hosts.download(Request::new(url.as_str())?, &zip, &name, report).await?);
            }
            Location::Layer(layer) => save_layer(&layer.0, &layer.1, &zip).await?,
        }
        // Where the zip file's own checksum decides, a wrong one is never opened.
        let differs = |sha256: &String| !self.expected.contains(&format!("zh:{sha256}"));
        if !self.vouched.is_empty() && sha256.as_ref().is_some_and(differs) {
            return Err(Error::WrongChecksum("its origin"));
        }
        let folder = staging.join("package");
        self.check(
            build,
            windlass_system::blocking(move || Package::unpack(zip, sha256, folder, &hasher)).await?,
        )
    }

    fn check(&self, build: &Build, package: Package) -> Result<Package, Error> {
        if !self.expected.is_empty() && self.expected.is_disjoint(&package.hashes) {
            return Err(Error::WrongChecksum("its origin"));
        }
        executable_in(&package.folder, &build.source).map(|_| package)
    }

    /// What the lock file gets for a package that came from here.
    pub fn hashes_to_lock(&self, package: &Package) -> Hashes {
        let confirmed = self.expected.intersection(&package.hashes);
        confirmed.chain(&self.vouched).chain([&package.content_hash]).cloned().collect()
    }
}

impl Package {
    pub fn in_folder(folder: PathBuf, hasher: &Hasher) -> Result<Self, Error> {
        let content_hash = hasher.package(&folder)?;
        let hashes = hasher.zip_of(&content_hash).into_iter().chain([content_hash.clone()]).collect();
        Ok(Self { folder, zip: None, content_hash, hashes })
    }

    fn unpack(zip: PathBuf, sha256: Option<String>, folder: PathBuf, hasher: &Hasher) -> Result<Self, Error> {
        let sha256 = sha256.map_or_else(|| hasher.file(&zip), Ok)?;
        let entries = unpack::zip_into(&zip, &folder, MAX_UNPACKED_BYTES)?;
        let (content_hash, entries_hash) = (hasher.package(&folder)?, hasher.entries(&folder, entries)?);
        hasher.remember_zip(&sha256, &entries_hash, &content_hash);
        let hashes = [content_hash.clone(), entries_hash, format!("zh:{sha256}")].into();
        Ok(Self { folder, zip: Some(zip), content_hash, hashes })
    }

    pub fn is_among(&self, hashes: &Hashes) -> bool {
        !self.hashes.is_disjoint(hashes)
    }
}
