use serde::Deserialize;
use windlass_fetch::{Credentials, Request, Tls};

use super::{Error, parse_url, read_file};

/// How to reach a repository. An empty text is one that is not set. The field names are those of Helm's
/// `repositories.yaml`.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Access {
    pub username: String,
    pub password: String,
    /// Sends the credentials with a download even if the index puts it on another host.
    #[serde(rename = "pass_credentials_all")]
    pub pass_credentials: bool,
    #[serde(rename = "caFile")]
    pub ca_file: String,
    #[serde(rename = "certFile")]
    pub cert_file: String,
    #[serde(rename = "keyFile")]
    pub key_file: String,
    pub insecure_skip_tls_verify: bool,
    /// Talks to an OCI registry without TLS.
    #[serde(skip)]
    pub plain_http: bool,
}

impl Access {
    pub(super) fn tls(&self) -> Result<Tls, Error> {
        let read = |path: &String| (!path.is_empty()).then(|| read_file(path.as_ref())).transpose();
        Ok(Tls {
            ca: read(&self.ca_file)?,
            identity: read(&self.cert_file)?.zip(read(&self.key_file)?),
            skip_verification: self.insecure_skip_tls_verify,
        })
    }

    pub(super) fn credentials(&self) -> Option<Credentials> {
        let complete = !self.username.is_empty() && !self.password.is_empty();
        complete
            .then(|| Credentials::Basic { username: self.username.clone(), password: self.password.clone() })
    }

    /// A request that carries the credentials only to the host of `owner`.
    pub(super) fn request(&self, url: &str, owner: &str) -> Result<Request, Error> {
        let request = Request::new(url)?;
        let Some(credentials) = self.credentials() else { return Ok(request) };
        Ok(request.credentials(&parse_url(if self.pass_credentials { url } else { owner })?, credentials))
    }
}
