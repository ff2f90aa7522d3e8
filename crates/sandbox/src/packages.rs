//! Pinned programs from conda-forge. None of them links a shared library, so no solver is needed.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use rattler_conda_types::{Channel, ChannelConfig};
use windlass_fetch::{Cache, Client, Request, unpack};

use crate::{Error, Event, Progress};

const CHANNEL: &str = "conda-forge";
const MAX_UNPACKED: u64 = 2 << 30;

pub const KUBERNETES_VERSION: &str = "1.34.3";

pub(crate) const ETCD: Package = Package {
    name: "etcd",
    file: "etcd-3.4.16-ha8f183a_0.tar.bz2",
    sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    size: 23_939_076,
    paths: &["bin/etcd"],
};

pub(crate) const KUBERNETES: Package = Package {
    name: "kubernetes-server",
    file: "kubernetes-server-1.34.3-h6950dcc_0.conda",
    sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    size: 62_080_794,
    paths: &["bin/kube-apiserver", "bin/kube-controller-manager"],
};

/// One build of a package for `linux-64`.
#[derive(Clone, Copy, Debug)]
pub struct Package {
    pub name: &'static str,
    pub file: &'static str,
    pub sha256: &'static str,
    pub size: u64,
    /// The files and folders to keep.
    pub paths: &'static [&'static str],
}

impl Package {
    /// The folder that holds the package's `paths`, fetched on first use.
    pub async fn install(self, cache: &Cache, progress: Progress<'_>) -> Result<PathBuf, Error> {
        if (OS, ARCH) != ("linux", "x86_64") {
            return Err(Error::UnsupportedPlatform { package: self.name, os: OS, arch: ARCH });
        }
        let fill = |folder: PathBuf| async move {
            let channel = Channel::from_name(CHANNEL, &ChannelConfig::default_with_root_dir(PathBuf::new()));
            let request =
                Request::new(&format!("{}linux-64/{}", channel.base_url.url(), self.file))?.limit(self.size);
            let archive = folder.join(self.file);
            let report = |so_far: windlass_fetch::Progress| {
                progress(Event::Downloading {
                    package: self.name,
                    received: so_far.received,
                    total: self.size,
                });
            };
            Client::default().download(&request, &archive, Some(self.sha256), report).await?;
            progress(Event::Unpacking { package: self.name });
            let path = archive.clone();
            windlass_system::blocking(move || self.unpack(&path, &folder)).await?;
            fs::remove_file(&archive).map_err(Error::file(&archive))
        };
        cache.folder("programs", &format!("{} {:?}", self.sha256, self.paths), fill).await
    }

    fn unpack(&self, archive: &Path, folder: &Path) -> Result<(), Error> {
        let file = BufReader::new(File::open(archive).map_err(Error::file(archive))?);
        let wanted = |path: &Path| self.paths.iter().any(|kept| path.starts_with(kept));
        match self.file.strip_suffix(".conda") {
            Some(stem) => {
                let mut zip = zip::ZipArchive::new(file).map_err(Error::file(archive))?;
                let content = zip.by_name(&format!("pkg-{stem}.tar.zst")).map_err(Error::file(archive))?;
                let tar = zstd::Decoder::new(content).map_err(Error::file::<io::Error>(archive))?;
                Ok(unpack::tar_into(tar, folder, MAX_UNPACKED, wanted)?)
            }
            None => {
                Ok(unpack::tar_into(bzip2::bufread::MultiBzDecoder::new(file), folder, MAX_UNPACKED, wanted)?)
            }
        }
    }
}
