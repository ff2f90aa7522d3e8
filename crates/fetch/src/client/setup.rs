//! Certificates, proxies and timeouts.

use std::time::Duration;

use reqwest::{Certificate, Identity, NoProxy, Proxy};

use super::Client;
use crate::Error;
use crate::error::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Bounds silence, not the whole transfer, so that a slow line can still finish a large download.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const METADATA_TIMEOUT: Duration = Duration::from_secs(1);

/// TLS settings beyond the system's root certificates.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Tls {
    /// PEM certificates that are trusted in place of the system's.
    pub ca: Option<Vec<u8>>,
    /// A PEM client certificate and its PEM key.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    pub skip_verification: bool,
}

/// Proxies that take the place of the environment's.
#[derive(Clone, Default)]
pub struct Proxies {
    pub http: Option<String>,
    pub https: Option<String>,
    /// The hosts to reach directly, as in `NO_PROXY`.
    pub bypass: Option<String>,
}

impl Client {
    pub(super) fn http(&self) -> Result<&reqwest::Client, Error> {
        if let Some(http) = self.http.get() {
            return Ok(http);
        }
        let bad_tls = |error: reqwest::Error| Error::Tls(root_cause(&error));
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("windlass/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .tls_danger_accept_invalid_certs(self.tls.skip_verification);
        if self.is_for_metadata {
            builder = builder.no_proxy().connect_timeout(METADATA_TIMEOUT).read_timeout(5 * METADATA_TIMEOUT);
        }
        if let Some(Proxies { http, https, bypass }) = &self.proxies {
            let given = [http.as_ref().map(Proxy::http), https.as_ref().map(Proxy::https)];
            builder = builder.no_proxy();
            for proxy in given.into_iter().flatten() {
                let proxy = proxy.map_err(|_| Error::BadUrl("it is that of a proxy".into()))?;
                builder = builder.proxy(proxy.no_proxy(bypass.as_deref().and_then(NoProxy::from_string)));
            }
        }
        if let Some(pem) = &self.tls.ca {
            let certificates = Certificate::from_pem_bundle(pem).map_err(bad_tls)?;
            if certificates.is_empty() {
                return Err(Error::Tls("the CA file holds no PEM certificate".into()));
            }
            builder = builder.tls_certs_only(certificates);
        }
        if let Some((certificate, key)) = &self.tls.identity {
            let pem = [certificate.as_slice(), key].join(&b'\n');
            builder = builder.identity(Identity::from_pem(&pem).map_err(bad_tls)?);
        }
        let http = builder.build().map_err(bad_tls)?;
        Ok(self.http.get_or_init(|| http))
    }
}
