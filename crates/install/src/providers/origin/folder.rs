//! Filesystem mirrors, packed or unpacked.

use std::path::Path;

use windlass_config::version::Version;
use windlass_value::addr::ProviderSource;

use crate::providers::layout::Build;
use crate::providers::package::{Location, Offer};
use crate::{Error, files};

pub fn versions(base: &Path, source: &ProviderSource) -> Result<Vec<Version>, Error> {
    // A mirror that is not there is a mistake, and must not quietly send the search elsewhere.
    base.metadata().map_err(Error::file(base))?;
    let version = |(name, path): (String, std::path::PathBuf)| {
        let has_package = || files::list(&path).is_ok_and(|it| it.iter().any(|(_, path)| path.is_dir()));
        name.parse().ok().filter(|_| has_package()).or_else(|| Some(Build::of_zip(source, &name)?.version))
    };
    Ok(files::list(&base.join(source.to_string()))?.into_iter().filter_map(version).collect())
}

pub fn offer(base: &Path, build: &Build) -> Option<Offer> {
    let (folder, zip) = (build.folder_in(base), build.zip_in(base));
    let unpacked = folder.is_dir().then_some(Location::Folder(folder));
    unpacked.or(zip.is_file().then_some(Location::Zip(zip))).map(Offer::unauthenticated)
}
