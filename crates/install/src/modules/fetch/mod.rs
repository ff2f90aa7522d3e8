//! Fetching a module package by its address.

mod bucket;
mod checksum;
mod git;
mod web;

use std::fs;
use std::path::{Path, PathBuf};

use windlass_fetch::oci::Reference;
use windlass_fetch::unpack::Format;
use windlass_fetch::{Url, percent_decode};

use self::bucket::Bucket;
use super::source::{Package, split_kind};
use crate::hosts::oci::{save_layer, zip_layer};
use crate::{Error, Hosts, MAX_UNPACKED_BYTES, Report, files};

/// How often a web page may point on to another source.
const MAX_POINTERS: usize = 10;

/// A URL whose query holds options for the download.
struct Address(Url);

impl Address {
    /// Removes an option. The rest of the query keeps its exact text, which a signature may cover.
    fn take(&mut self, name: &str) -> Option<String> {
        let value = self.0.query_pairs().find(|(it, _)| it == name)?.1.into_owned();
        let fields = self.0.query()?.split('&').filter(|field| field.split('=').next() != Some(name));
        let rest = fields.collect::<Vec<_>>().join("&");
        self.0.set_query(Some(rest.as_str()).filter(|rest| !rest.is_empty()));
        Some(value)
    }

    fn path(&self) -> String {
        percent_decode(self.0.path())
    }
}

/// Fetches into `staging`, and gives the package's folder there. Progress is reported under `name`.
pub async fn package(
    hosts: &Hosts,
    address: &str,
    staging: &Path,
    name: &str,
    report: Report<'_>,
) -> Result<PathBuf, Error> {
    let (folder, archive) = (staging.join("package"), staging.join("archive"));
    let (mut next, mut subdirs) = (address.to_owned(), Vec::new());
    loop {
        let (kind, url) = split_kind(&next);
        let url =
            Url::parse(url).map_err(|error| Error::BadSource(format!("it is not a valid URL: {error}")))?;
        let (kind, mut address) = (kind.unwrap_or(url.scheme()).to_owned(), Address(url));
        let (mut format, checksum) = (archive_format(&mut address)?, address.take("checksum"));
        if checksum.is_some() && (format.is_none() || kind == "git") {
            return Err(Error::BadSource("only an archive can have a checksum".into()));
        }
        match (kind.as_str(), format) {
            ("git", _) => {
                git::check_out(address, &folder).await?;
                format = None;
            }
            ("oci", _) => {
                pull(hosts, address, &archive).await?;
                format = Some(Format::Zip);
            }
            ("file", Some(_)) => files::link(Path::new(&address.path()), &archive)?,
            ("file", None) => files::link(Path::new(&address.path()), &folder)?,
            ("http" | "https", Some(_)) => {
                drop(hosts.download(web::request(&address.0)?, &archive, name, report).await?)
            }
            ("http" | "https", None) if subdirs.len() < MAX_POINTERS => {
                let source = web::follow(hosts, &address.0).await?;
                if let Package::Remote(address) = source.package {
                    next = address;
                }
                subdirs.push(source.subdir);
                continue;
            }
            ("http" | "https", None) => {
                return Err(Error::BadSource("its pages point to each other without end".into()));
            }
            ("s3" | "gcs", Some(_)) => {
                let bucket = Bucket::open(hosts, &kind, address).await?;
                hosts.download(bucket.archive()?, &archive, name, report).await?;
            }
            ("s3" | "gcs", None) => {
                Bucket::open(hosts, &kind, address).await?.copy_folder(hosts, &folder).await?
            }
            _ => {
                return Err(Error::BadSource(format!("windlass does not implement {kind}:: module sources")));
            }
        }
        if let Some(checksum) = checksum {
            checksum::verify(hosts, &checksum, &archive, &next).await?;
        }
        if let Some(format) = format {
            let folder = folder.clone();
            windlass_system::blocking(move || format.unpack(&archive, &folder, MAX_UNPACKED_BYTES)).await?;
        }
        // What a page points to is the whole package, even when that is a subdirectory.
        let mut inner = folder.clone();
        for subdir in subdirs.iter().rev() {
            inner.extend(&find_subdir(&inner, subdir)?);
        }
        // Files behind a link are the user's own, and must not be moved.
        return if folder.is_symlink() {
            files::link(&inner, &folder).map(|()| folder)
        } else {
            inside(inner, &folder)
        };
    }
}

/// Refuses a folder that a link in the package has led outside it.
fn inside(folder: PathBuf, package: &Path) -> Result<PathBuf, Error> {
    let real =
        |path: &Path| fs::canonicalize(path).map_err(|_| Error::BadSource("the package is empty".into()));
    let outside = || Error::BadSource("its subdirectory is a link to outside the package".into());
    let inner = real(&folder)?.strip_prefix(real(package)?).map_err(|_| outside())?.to_owned();
    Ok(package.iter().chain(&inner).collect())
}

fn archive_format(address: &mut Address) -> Result<Option<Format>, Error> {
    match address.take("archive").as_deref() {
        None | Some("") => Ok(Format::of(address.0.path())),
        Some("false" | "0") => Ok(None),
        Some(ending) => Format::of(&format!(".{ending}")).map(Some).ok_or_else(|| {
            Error::BadSource(format!("archive={ending} is none of zip, tar.gz, tar.bz2 and tar.xz"))
        }),
    }
}

async fn pull(hosts: &Hosts, mut address: Address, archive: &Path) -> Result<(), Error> {
    let (tag, digest) = (address.take("tag"), address.take("digest"));
    let reference: Reference = address.0.as_str().split('?').next().unwrap_or_default().parse()?;
    if (tag.is_some() && digest.is_some())
        || address.0.query().is_some()
        || reference.tag.is_some()
        || reference.digest.is_some()
    {
        return Err(Error::BadSource(
            "write it as oci://HOST/REPOSITORY, then ?tag= or ?digest= if wanted".into(),
        ));
    }
    let repository = hosts.repository(&reference).await?;
    let manifest = repository.manifest(tag.or(digest).as_deref().unwrap_or("latest")).await?;
    save_layer(&repository, &zip_layer(manifest, "application/vnd.opentofu.modulepkg")?, archive).await
}

/// The folder that `subdir` names inside a package. A `*` in it must match exactly one.
pub fn find_subdir(package: &Path, subdir: &str) -> Result<PathBuf, Error> {
    let mut found = vec![PathBuf::new()];
    for step in subdir.split('/').filter(|step| !matches!(*step, "" | ".")) {
        let mut below = Vec::new();
        for parent in found {
            let entries = files::list(&package.join(&parent))?.into_iter();
            below.extend(
                entries
                    .filter(|(name, path)| matches(step, name) && path.is_dir())
                    .map(|(name, _)| parent.join(name)),
            );
        }
        found = below;
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::BadSource(format!("the package has no subdirectory {subdir:?}"))),
        _ => Err(Error::BadSource(format!("{subdir:?} matches several subdirectories"))),
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
    between
        .and_then(|name| middle.split('*').try_fold(name, |name, piece| Some(name.split_once(piece)?.1)))
        .is_some()
}
