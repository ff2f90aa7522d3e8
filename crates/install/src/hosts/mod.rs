//! Talking to registries and mirrors: finding their services, and sending each its own token.

mod login;
pub(crate) mod oci;
mod store;

use std::path::Path;
use std::sync::Arc;

use windlass_fetch::{Body, Client, Credentials, Request, Url};

pub use self::login::{Authorization, Login};
pub use self::store::Store;
use crate::cli_config::{Services, host_key};
use crate::memo::Memo;
use crate::{CliConfig, Error, Event, MAX_ARCHIVE_BYTES, Report};

const MAX_DOCUMENT_BYTES: u64 = 64 << 20;

pub struct Hosts {
    pub(crate) client: Client,
    pub(crate) settings: Arc<CliConfig>,
    /// Each with the address that its relative addresses start from.
    services: Memo<Arc<(Url, Services)>>,
    tokens: Memo<Option<String>>,
}

impl Hosts {
    pub fn new(settings: Arc<CliConfig>) -> Self {
        Self { client: Client::default(), settings, services: Memo::default(), tokens: Memo::default() }
    }

    /// Fetches a document from `host`, or from a service that it names, with its token. A missing one is `None`.
    pub(crate) async fn get(&self, host: &str, url: &Url) -> Result<Option<Body>, Error> {
        let request = self
            .tokens
            .get(host, store::find_token(&self.settings, host))
            .await?
            .into_iter()
            .fold(Request::new(url.as_str())?.limit(MAX_DOCUMENT_BYTES), |request, token| {
                request.credentials(url, Credentials::Bearer(token))
            });
        match self.client.get_with_headers(&request).await {
            Err(error) if error.status() == Some(404) => Ok(None),
            Err(error) if matches!(error.status(), Some(401 | 403)) => Err(Error::Unauthorized(host.into())),
            body => Ok(Some(body?)),
        }
    }

    /// Fetches `path` below one of a host's services, such as `modules.v1`.
    pub(crate) async fn ask(&self, host: &str, service: &str, path: &str) -> Result<Option<Body>, Error> {
        let (base, services) = &*self.services(host).await?;
        let missing = || Error::bad_server(host, format!("is not a registry: it has no {service} service"));
        let address = services.get(service).and_then(|it| it.as_str()).ok_or_else(missing)?;
        self.get(host, &resolve(base, &format!("{}/{path}", address.trim_end_matches('/')))?).await
    }

    async fn services(&self, host: &str) -> Result<Arc<(Url, Services)>, Error> {
        let discover = async {
            let url = Request::new(&format!("https://{host}/.well-known/terraform.json"))?.url().clone();
            if let Some(services) = self.settings.hosts.get(host) {
                return Ok(Arc::new((url, services.clone())));
            }
            Ok(Arc::new(match self.get(host, &url).await? {
                Some(body) => (body.url.clone(), body.json()?),
                None => (url, Services::new()),
            }))
        };
        self.services.get(host, discover).await
    }

    /// Saves an archive, reporting progress under `name`, and gives its SHA-256 in hex.
    pub(crate) async fn download(
        &self,
        request: Request,
        file: &Path,
        name: &str,
        report: Report<'_>,
    ) -> Result<String, Error> {
        let progress = |progress| report(Event::Downloading { name, progress });
        let sha256 = self.client.download(&request.limit(MAX_ARCHIVE_BYTES), file, None, progress).await;
        report(Event::Downloaded { name });
        Ok(sha256?)
    }
}

/// An address that a document at `base` gives.
pub(crate) fn resolve(base: &Url, address: &str) -> Result<Url, Error> {
    base.join(address)
        .map_err(|error| Error::bad_server(&host_of(base), format!("gave a bad address: {error}")))
}

/// The name under which the settings of a URL's host are filed.
pub(crate) fn host_of(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    host_key(&format!("{}{port}", url.host_str().unwrap_or_default()))
}
