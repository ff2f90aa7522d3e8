//! Finds a chart: on disk, in a repository, or at an address.

mod access;
mod index;
mod named;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use windlass_fetch::{Cache, Client, Request, Tls, Url};
use windlass_template::semver::{self, Range, Version};

pub use self::access::Access;
use self::index::Index;
pub use self::named::HelmPaths;
use crate::Chart;
use crate::chart::{LoadError, MAX_CHART_BYTES};

/// A chart as a user names it. An empty text is one that is not set.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// A path, a name in `repository`, `REPOSITORY/NAME`, or the URL of a package.
    pub chart: String,
    /// A URL, a folder, or a name from `helm repo add`.
    pub repository: String,
    /// A version or a range. Unset means the newest.
    pub version: String,
    /// Lets the newest be a prerelease.
    pub devel: bool,
    pub access: Access,
}

/// No message holds a password, or the query of a URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("path {0:?} not found")]
    NoPath(String),
    #[error("{0:?} is not a path that exists; name a repository too, or write it as REPOSITORY/NAME")]
    NoRepository(String),
    #[error("repo {name} not found in {}; give its URL, or add it with `helm repo add`", file.display())]
    UnknownRepository { name: String, file: PathBuf },
    #[error("chart {chart:?} not found in {repository}")]
    NoChart { chart: String, repository: String },
    #[error("no version of chart {chart:?} matches {wanted:?} in {repository}")]
    NoVersion { chart: String, wanted: String, repository: String },
    #[error("{location} is not a valid chart repository index: {problem}")]
    Index { location: String, problem: String },
    #[error("cannot read {}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("{0} is not implemented")]
    NotImplemented(&'static str),
    #[error("the version is neither a version nor a range: {0}")]
    Version(#[from] semver::Error),
    #[error(transparent)]
    Fetch(#[from] windlass_fetch::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
}

enum Place {
    Local(PathBuf),
    Address(String),
    Indexed { repository: String, chart: String },
    Named { repository: String, chart: String },
}

impl Reference {
    /// Where the chart is, if it is on this machine. A path that exists wins over an HTTP repository.
    pub fn local_path(&self) -> Option<PathBuf> {
        if let Ok(Place::Local(path)) = self.place() { Some(path) } else { None }
    }

    fn place(&self) -> Result<Place, Error> {
        let (chart, repository) = (self.chart.trim(), self.repository.as_str());
        if repository.starts_with("oci://") {
            return Ok(Place::Address(format!("{}/{chart}", repository.trim_end_matches('/'))));
        }
        let is_url = repository.contains("://");
        let stands_alone = is_url || repository.is_empty() || chart.contains('/');
        let name = if stands_alone { chart.into() } else { format!("{repository}/{chart}") };
        match name.split_once('/') {
            _ if Path::new(&name).exists() => Ok(Place::Local(name.into())),
            _ if name.starts_with(['/', '.']) => Err(Error::NoPath(name)),
            _ if name.contains("://") => Ok(Place::Address(name)),
            _ if is_url => Ok(Place::Indexed { repository: repository.into(), chart: name }),
            Some((repository, chart)) => {
                Ok(Place::Named { repository: repository.into(), chart: chart.into() })
            }
            None => Err(Error::NoRepository(name)),
        }
    }

    fn wanted(&self) -> &str {
        match self.version.trim() {
            "" if self.devel => ">0.0.0-0",
            "" => "*",
            version => version,
        }
    }
}

/// Shares connections and indexes among the charts of one run.
pub struct Repositories {
    paths: HelmPaths,
    /// `None` for the user's, which a local chart never needs.
    cache: Option<Cache>,
    clients: Mutex<HashMap<Tls, Client>>,
    indexes: Mutex<HashMap<(String, Access), SharedIndex>>,
}

type SharedIndex = Arc<OnceCell<Arc<Index>>>;

impl Repositories {
    pub fn new(paths: HelmPaths) -> Self {
        Self { paths, cache: None, clients: Mutex::default(), indexes: Mutex::default() }
    }

    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    pub async fn locate(&self, reference: &Reference) -> Result<Chart, Error> {
        if let Some(path) = reference.local_path() {
            return Ok(blocking(move || Chart::load(&path)).await?);
        }
        let package = self.package(reference).await?;
        Ok(blocking(move || Chart::from_archive(&package)).await?)
    }

    /// The bytes of a `.tgz` file.
    async fn package(&self, reference: &Reference) -> Result<Vec<u8>, Error> {
        let (wanted, given) = (reference.wanted(), &reference.access);
        let (repository, chart, access, index) = match reference.place()? {
            Place::Local(path) => return read_file(&path),
            Place::Address(url) => {
                let owner = self.paths.owner_of(&url)?;
                let access = owner.map_or_else(|| given.clone(), |owner| owner.access_or(given));
                return self.download(&url, "", &url, &access).await;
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
        let shown = Request::new(&repository)?.to_string();
        let Some(listed) = index.get(&chart) else { return Err(Error::NoChart { chart, repository: shown }) };
        let Some(entry) = choose(listed, |entry| &entry.version, wanted)? else {
            return Err(Error::NoVersion { chart, wanted: wanted.into(), repository: shown });
        };
        self.download(resolve(&repository, &entry.url)?.as_str(), &entry.digest, &repository, &access).await
    }

    /// `digest` is a SHA-256 checksum in hex, or empty. Only a package with one is cached.
    async fn download(
        &self,
        url: &str,
        digest: &str,
        owner: &str,
        access: &Access,
    ) -> Result<Vec<u8>, Error> {
        if url.starts_with("oci://") {
            return Err(Error::NotImplemented("pulling a chart from an OCI registry"));
        }
        let request = access.request(url, owner)?.limit(MAX_CHART_BYTES);
        self.checked(&self.client(access)?, &request, digest).await
    }

    async fn checked(&self, client: &Client, request: &Request, digest: &str) -> Result<Vec<u8>, Error> {
        const AREA: &str = "charts";
        if digest.is_empty() {
            return Ok(client.get(request).await?);
        }
        let cache = self.cache()?;
        if let Some(package) = cache.read(AREA, digest)?.filter(|package| sha256(package) == digest) {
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
        cache.write(AREA, digest, &package)?;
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
        let cell = lock(&self.indexes).entry((location, access.clone())).or_default().clone();
        let load = async || match saved {
            Some(path) => index::read(path, self.cache()?).await,
            None => {
                let request = access.request(resolve(repository, "index.yaml")?.as_str(), repository)?;
                index::fetch(&self.client(access)?, &request, self.cache()?).await
            }
        };
        cell.get_or_try_init(async || load().await.map(Arc::new)).await.cloned()
    }

    fn client(&self, access: &Access) -> Result<Client, Error> {
        Ok(lock(&self.clients)
            .entry(access.tls()?)
            .or_insert_with_key(|tls| Client::with_tls(tls.clone()))
            .clone())
    }

    fn cache(&self) -> Result<Cache, Error> {
        Ok(self.cache.clone().map_or_else(Cache::from_env, Ok)?)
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
    let mut base = Request::new(repository)?.url().clone();
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    let mut url = base.join(address).map_err(|error| windlass_fetch::Error::BadUrl(error.to_string()))?;
    url.set_query(base.query().filter(|_| url.origin() == base.origin()));
    Ok(url)
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::File { path: path.into(), problem: error.to_string() })
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Cancelled, which means that the runtime is shutting down and will drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
