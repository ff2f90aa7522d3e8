//! Finds a chart: on disk, in a repository, or at an address.

mod access;
mod dependencies;
mod error;
mod index;
mod named;
mod oci;
mod plugins;
mod provenance;
mod reference;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use windlass_fetch::{Cache, Client, Request, Tls, Url, without_secrets};
use windlass_system::blocking;
use windlass_template::semver::{Range, Version};

pub use self::access::Access;
pub use self::error::Error;
use self::index::Index;
pub use self::named::{HelmPaths, default_keyring};
use self::reference::Place;
pub use self::reference::Reference;
use crate::Chart;
use crate::chart::{LoadError, MAX_CHART_BYTES, NotInstallable};

const CHART_AREA: &str = "charts";

/// A `.tgz` file.
struct Package {
    bytes: Vec<u8>,
    /// The file's name, unless it was asked for by digest alone.
    name: Option<String>,
    /// Fetched only if it is to be verified.
    provenance: Option<Vec<u8>>,
}

/// Shares connections and indexes among the charts of one run.
pub struct Repositories {
    paths: HelmPaths,
    /// Credentials for OCI registries, by URL.
    logins: Vec<(String, Access)>,
    /// `None` for the user's, which a local chart never needs.
    clients: Mutex<HashMap<Tls, Client>>,
    indexes: Mutex<HashMap<(String, Access), SharedIndex>>,
}

type SharedIndex = Arc<OnceCell<Arc<Index>>>;

impl Repositories {
    pub fn new(paths: HelmPaths) -> Self {
        Self { paths, logins: Vec::new(), clients: Mutex::default(), indexes: Mutex::default() }
    }

    /// These go before the credentials of `helm registry login` and `docker login`.
    pub fn with_logins(self, logins: Vec<(String, Access)>) -> Self {
        Self { logins, ..self }
    }

    pub async fn locate(&self, reference: &Reference) -> Result<Chart, Error> {
        match (reference.place()?, reference.keyring.clone()) {
            (Place::Local(path), Some(_)) if path.is_dir() => {
                Err(Error::Unverified("only a package has a signature, and this is a folder".into()))
            }
            (Place::Local(folder), None) if folder.is_dir() => {
                let path = folder.clone();
                let mut chart = blocking(move || Chart::load(&path)).await?;
                if let (true, Err(NotInstallable::MissingDependencies(_))) =
                    (reference.update_dependencies, chart.check_installable())
                {
                    self.update_dependencies(&mut chart, &folder).await?;
                }
                Ok(chart)
            }
            (place, keyring) => {
                let package = self.package(place, reference).await?;
                blocking(move || {
                    keyring.map(|keyring| provenance::verify(&package, &keyring)).transpose()?;
                    Ok(Chart::from_archive(&package.bytes)?)
                })
                .await
            }
        }
    }

    async fn package(&self, place: Place, reference: &Reference) -> Result<Package, Error> {
        let (wanted, given, signed) = (reference.wanted(), &reference.access, reference.keyring.is_some());
        let (repository, chart, access, index) = match place {
            Place::Local(path) => {
                let provenance = signed.then(|| read_file(&path.with_added_extension("prov"))).transpose()?;
                let name = path.file_name().map(|name| name.to_string_lossy().into());
                if path.metadata().is_ok_and(|found| found.len() > MAX_CHART_BYTES) {
                    return Err(LoadError::TooLarge(path.display().to_string()).into());
                }
                return Ok(Package { bytes: read_file(&path)?, name, provenance });
            }
            Place::Address(url) if url.starts_with("oci://") => {
                return self.pull(&url, wanted, given, signed).await;
            }
            Place::Address(url) => {
                let owner = self.paths.owner_of(&url)?;
                let access = owner.map_or_else(|| given.clone(), |owner| owner.access_or(given));
                return self.download(parse_url(&url)?, "", &url, &access, signed).await;
            }
            Place::Indexed { repository, chart } => {
                let index = self.index(&repository, given, None).await?;
                (repository, chart, given.clone(), index)
            }
            Place::Named { repository, chart } => {
                let entry = self.paths.repository(&repository)?;
                let access = entry.access_or(given);
                let index = self.index(&entry.url, &access, self.paths.saved_index(&repository)).await?;
                (entry.url, chart, access, index)
            }
        };
        let home = parse_url(&repository)?;
        let shown = without_secrets(&home);
        let Some(listed) = index.get(&chart) else { return Err(Error::NoChart { chart, repository: shown }) };
        let Some(entry) = choose(listed, |entry| &entry.version, wanted)? else {
            return Err(Error::NoVersion { chart, wanted: wanted.into(), repository: shown });
        };
        let url = resolve(&repository, &entry.url)?;
        if url.scheme() == "oci" {
            let may_log_in = access.pass_credentials || url.authority() == home.authority();
            let access = if may_log_in { access } else { Access { password: String::new(), ..access } };
            let version = if url.path().contains([':', '@']) { "*" } else { &entry.version };
            return self.pull(url.as_str(), version, &access, signed).await;
        }
        self.download(url, &entry.digest, &repository, &access, signed).await
    }

    /// `digest` is a SHA-256 checksum in hex, or empty. Only a package with one is cached.
    async fn download(
        &self,
        url: Url,
        digest: &str,
        owner: &str,
        access: &Access,
        signed: bool,
    ) -> Result<Package, Error> {
        let get = async |url: &Url, digest| match is_http(url) {
            true => {
                let request = access.request(url.as_str(), owner)?.limit(MAX_CHART_BYTES);
                self.checked(&self.client(access)?, &request, digest).await
            }
            false => plugins::download(&self.paths, url.as_str(), access).await,
        };
        let mut beside = url.clone();
        beside.set_path(&format!("{}.prov", url.path()));
        let provenance = if signed { Some(get(&beside, "").await?) } else { None };
        let name = url.path().rsplit('/').next().map(|name| name.replace("%2B", "+"));
        Ok(Package { bytes: get(&url, digest).await?, name, provenance })
    }

    async fn checked(&self, client: &Client, request: &Request, digest: &str) -> Result<Vec<u8>, Error> {
        if digest.is_empty() {
            return Ok(client.get(request).await?);
        }
        let cache = Cache::from_env()?;
        if let Some(package) = cache.read(CHART_AREA, digest)?.filter(|package| sha256(package) == digest) {
            return Ok(package);
        }
        let package = client.get(request).await?;
        let actual = sha256(&package);
        if actual != digest {
            return Err(windlass_fetch::Error::Checksum {
                url: request.to_string(),
                expected: digest.into(),
                actual,
            }
            .into());
        }
        cache.write(CHART_AREA, digest, &package)?;
        Ok(package)
    }

    /// For a file of values at an address.
    pub async fn get(&self, url: &str) -> Result<Vec<u8>, Error> {
        Ok(self.client(&Access::default())?.get(&Request::new(url)?).await?)
    }

    /// `saved` is the copy from `helm repo update`, which Helm takes as it is for a named repository.
    async fn index(
        &self,
        repository: &str,
        access: &Access,
        saved: Option<PathBuf>,
    ) -> Result<Arc<Index>, Error> {
        let location = saved.as_ref().map_or(repository.into(), |path| path.display().to_string());
        let cell = self.indexes.lock().entry((location, access.clone())).or_default().clone();
        let load = async || match (saved, resolve(repository, "index.yaml")?) {
            (Some(path), _) => index::read(path, Cache::from_env()?).await,
            (None, url) if is_http(&url) => {
                index::fetch(
                    &self.client(access)?,
                    &access.request(url.as_str(), repository)?,
                    Cache::from_env()?,
                )
                .await
            }
            (None, url) => {
                let text = plugins::download(&self.paths, url.as_str(), access).await?;
                index::of_text(text, without_secrets(&url), Cache::from_env()?).await
            }
        };
        cell.get_or_try_init(async || load().await.map(Arc::new)).await.cloned()
    }

    fn client(&self, access: &Access) -> Result<Client, Error> {
        Ok(self
            .clients
            .lock()
            .entry(access.tls()?)
            .or_insert_with_key(|tls| Client::with_tls(tls.clone()))
            .clone())
    }
}

/// The one spelled exactly as `wanted`, or else the newest in that range.
fn choose<'a, T>(
    offered: &'a [T],
    version: impl Fn(&T) -> &str,
    wanted: &str,
) -> Result<Option<&'a T>, Error> {
    let range: Range = wanted.parse()?;
    let fitting = offered.iter().rev().filter_map(|one| Some((version(one).parse::<Version>().ok()?, one)));
    let newest =
        || fitting.filter(|(version, _)| range.contains(version)).max_by(|a, b| a.0.precedence(&b.0));
    Ok(offered.iter().find(|one| version(one) == wanted).or_else(|| newest().map(|(_, one)| one)))
}

/// A relative address is below the repository and takes its query, which may be a token.
fn resolve(repository: &str, address: &str) -> Result<Url, Error> {
    if let Ok(absolute) = Url::parse(address) {
        return Ok(absolute);
    }
    let mut base = parse_url(repository)?;
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    let mut url = base.join(address).map_err(|error| windlass_fetch::Error::BadUrl(error.to_string()))?;
    url.set_query(base.query().filter(|_| url.authority() == base.authority()));
    Ok(url)
}

fn parse_url(text: &str) -> Result<Url, Error> {
    Ok(Url::parse(text).map_err(|error| windlass_fetch::Error::BadUrl(error.to_string()))?)
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::File { path: path.into(), problem: error.to_string() })
}
