//! Pulling from OCI registries. Whatever is asked for by digest is checked against it.

mod auth;
mod login;
mod reference;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use sha2::{Digest, Sha256, Sha512};
use tokio::sync::Mutex;

pub use self::login::{Login, docker_config_files, find_login};
pub use self::reference::Reference;
use crate::{Body, Client, Credentials, Request, Url};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
                              application/vnd.oci.image.index.v1+json, \
                              application/vnd.docker.distribution.manifest.v2+json";
/// What the distribution specification asks registries to accept.
const MAX_DOCUMENT_BYTES: u64 = 4 << 20;
const MAX_TAG_PAGES: usize = 1000;

/// No message holds a password or a token.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the OCI reference is not valid: {0}")]
    BadReference(&'static str),
    #[error("{0} was not found in the registry")]
    NotFound(String),
    #[error("{host} refused the credentials for {name}, or there is no such repository")]
    Refused { host: String, name: String },
    #[error("{host} needs credentials for {name}, or there is no such repository")]
    NoLogin { host: String, name: String },
    #[error("{host} is not a usable OCI registry: {problem}")]
    BadAnswer { host: String, problem: String },
    #[error("the registry sent other content than {0}")]
    WrongContent(String),
    #[error("cannot read the registry credentials in {}: {problem}", path.display())]
    LoginFile { path: PathBuf, problem: String },
    #[error("the credential helper {program} {problem}")]
    Helper { program: String, problem: String },
    #[error(transparent)]
    Fetch(#[from] crate::Error),
}

/// An image manifest, which has `layers`, or an index, which has `manifests`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    /// Of the manifest's own bytes.
    #[serde(skip)]
    pub digest: String,
    pub media_type: String,
    pub artifact_type: String,
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
    pub manifests: Vec<Descriptor>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub artifact_type: String,
    pub digest: String,
    pub size: u64,
    pub annotations: BTreeMap<String, String>,
    pub platform: Option<Platform>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
}

/// One repository of one registry. It keeps its token between requests.
pub struct Repository {
    client: Client,
    host: String,
    name: String,
    login: Option<Login>,
    plain_http: bool,
    /// What the registry's last challenge led to. Nothing is sent before it asks.
    granted: Mutex<Option<Credentials>>,
}

impl Repository {
    pub fn new(client: Client, reference: &Reference, login: Option<Login>) -> Self {
        let (host, name) = (reference.host.clone(), reference.name.clone());
        Self { client, host, name, login, plain_http: false, granted: Mutex::default() }
    }

    /// Talks to the registry without TLS.
    #[must_use]
    pub fn plain_http(self, plain_http: bool) -> Self {
        Self { plain_http, ..self }
    }

    pub async fn tags(&self) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let (mut tags, mut request) = (Vec::new(), self.request("tags/list")?);
        for _ in 0..MAX_TAG_PAGES {
            let body = self.get(request.clone().limit(MAX_DOCUMENT_BYTES), "").await?;
            tags.extend(self.decode::<Page>(&body.bytes, "list of tags")?.tags.into_iter().flatten());
            let Some(link) = body.header("link").and_then(next_link) else { return Ok(tags) };
            let next = request.url().join(link).map_err(|_| self.bad_answer("it links to no valid page"))?;
            request = Request::new(next.as_str())?;
        }
        Err(self.bad_answer("its list of tags does not end"))
    }

    pub async fn manifest(&self, tag_or_digest: &str) -> Result<Manifest, Error> {
        let is_digest = tag_or_digest.contains(':');
        if is_digest { reference::check_digest(tag_or_digest) } else { reference::check_tag(tag_or_digest) }?;
        let mut request = self.request(&format!("manifests/{tag_or_digest}"))?.limit(MAX_DOCUMENT_BYTES);
        request.accept = Some(MANIFEST_TYPES);
        let suffix = format!("{}{tag_or_digest}", if is_digest { '@' } else { ':' });
        let body = self.get(request, &suffix).await?;
        let digest = if is_digest {
            verify(&body.bytes, tag_or_digest)?;
            tag_or_digest.to_owned()
        } else {
            format!("sha256:{}", hex::encode(Sha256::digest(&body.bytes)))
        };
        Ok(Manifest { digest, ..self.decode(&body.bytes, "manifest")? })
    }

    /// Refuses one of more than `limit` bytes without asking for it.
    pub async fn blob(&self, descriptor: &Descriptor, limit: u64) -> Result<Vec<u8>, Error> {
        let digest = &descriptor.digest;
        reference::check_digest(digest)?;
        let request = self.request(&format!("blobs/{digest}"))?;
        if descriptor.size > limit {
            return Err(crate::Error::TooLarge { url: request.to_string(), limit }.into());
        }
        let body = self.get(request.limit(descriptor.size), &format!("@{digest}")).await?;
        verify(&body.bytes, digest).map(|()| body.bytes)
    }

    fn root(&self) -> Result<Url, Error> {
        let scheme = if self.plain_http { "http" } else { "https" };
        let host = if login::is_docker_hub(&self.host) { "registry-1.docker.io" } else { &self.host };
        Ok(Request::new(&format!("{scheme}://{host}/v2/"))?.url)
    }

    fn request(&self, path: &str) -> Result<Request, Error> {
        Ok(Request::new(&format!("{}{}/{path}", self.root()?, self.name))?)
    }

    /// `suffix` completes the repository's name in a "not found" error.
    async fn get(&self, request: Request, suffix: &str) -> Result<Body, Error> {
        let root = self.root()?;
        let send = async |granted: Option<Credentials>| match granted {
            Some(granted) => self.client.get_with_headers(&request.clone().credentials(&root, granted)).await,
            None => self.client.get_with_headers(&request).await,
        };
        // A challenge says where the login is sent, so only the registry's own is answered.
        let is_registry = request.url().origin() == root.origin();
        let granted = self.granted.lock().await.clone();
        let answer = match send(granted).await {
            Err(crate::Error::Status { status, challenge: Some(challenge), .. })
                if status == 401 && is_registry =>
            {
                let granted = self.answer_challenge(&challenge).await?;
                *self.granted.lock().await = Some(granted.clone());
                send(Some(granted)).await
            }
            other => other,
        };
        answer.map_err(|error| match error.status() {
            Some(404) => Error::NotFound(format!("{}/{}{suffix}", self.host, self.name)),
            _ => self.refusal(error),
        })
    }

    fn refusal(&self, error: crate::Error) -> Error {
        if matches!(error.status(), Some(401 | 403)) { self.denied() } else { error.into() }
    }

    fn denied(&self) -> Error {
        let (host, name) = (self.host.clone(), self.name.clone());
        if self.login.is_some() { Error::Refused { host, name } } else { Error::NoLogin { host, name } }
    }

    fn decode<T: serde::de::DeserializeOwned>(&self, bytes: &[u8], what: &str) -> Result<T, Error> {
        serde_json::from_slice(bytes).map_err(|_| self.bad_answer(&format!("its {what} cannot be read")))
    }

    fn bad_answer(&self, problem: &str) -> Error {
        Error::BadAnswer { host: self.host.clone(), problem: problem.into() }
    }
}

/// Checks `bytes` against a digest such as `sha256:…`.
pub fn verify(bytes: &[u8], digest: &str) -> Result<(), Error> {
    let matches = match digest.split_once(':') {
        Some(("sha256", expected)) => hex::encode(Sha256::digest(bytes)) == expected,
        Some(("sha512", expected)) => hex::encode(Sha512::digest(bytes)) == expected,
        _ => false,
    };
    if matches { Ok(()) } else { Err(Error::WrongContent(digest.into())) }
}

/// The address in a header such as `</v2/a/tags/list?last=b>; rel="next"`.
fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.contains("next")).map(|(address, _)| address)
}

#[cfg(test)]
mod tests;
