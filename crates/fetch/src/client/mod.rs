//! Sending requests: redirects, retries and bounds on size.

mod body;
mod setup;

use std::io::{Seek, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{self, HeaderMap};
use reqwest::{Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use self::body::header_text;
pub use self::body::{Body, Validators};
pub use self::setup::{Proxies, Tls};
use crate::error::root_cause;
use crate::{Credentials, Error, Request};

const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1500)];
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

/// How often to ask again after a failure that may pass.
#[derive(Clone, Copy)]
pub struct Retries {
    pub count: u32,
    /// It doubles each time, up to the longest.
    pub first_pause: Duration,
    pub longest_pause: Duration,
}

impl Default for Retries {
    fn default() -> Self {
        Self { count: 5, first_pause: Duration::from_millis(200), longest_pause: Duration::from_secs(20) }
    }
}

/// How far a download is. It starts again from zero after a retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub received: u64,
    pub total: Option<u64>,
}

/// Clones share connections. Proxies come from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`.
#[derive(Clone, Default)]
pub struct Client {
    tls: Tls,
    proxies: Option<Proxies>,
    is_for_metadata: bool,
    /// Built on first use: reading the system's root certificates takes longer than a small plan.
    http: Arc<OnceLock<reqwest::Client>>,
}

impl Client {
    pub fn with_tls(tls: Tls) -> Self {
        Self { tls, ..Self::default() }
    }

    #[must_use]
    pub fn through(self, proxies: Proxies) -> Self {
        Self { proxies: Some(proxies), http: Arc::default(), ..self }
    }

    /// For a cloud's metadata service: it is never behind a proxy, and it answers at once or is not there.
    pub(crate) fn for_metadata() -> Self {
        Self { is_for_metadata: true, ..Self::default() }
    }

    pub async fn get_json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Error> {
        self.get_with_headers(request).await?.json()
    }

    pub async fn get(&self, request: &Request) -> Result<Vec<u8>, Error> {
        Ok(self.get_with_headers(request).await?.bytes)
    }

    pub async fn get_with_headers(&self, request: &Request) -> Result<Body, Error> {
        let body = self.get_if_changed(request, &Validators::default()).await?;
        body.ok_or_else(|| refusal(request, StatusCode::NOT_MODIFIED, None))
    }

    /// Gives `None` if the answer that came with `known` is still current.
    pub async fn get_if_changed(&self, request: &Request, known: &Validators) -> Result<Option<Body>, Error> {
        let mut bytes = Vec::new();
        let head = self
            .transfer(request, known, |offset, chunk, _| {
                bytes.truncate(offset as usize);
                bytes.extend_from_slice(chunk);
                Ok(())
            })
            .await?;
        Ok(head.map(|head| Body::new(200, head, bytes)))
    }

    /// Gives the last answer, whatever its status.
    pub async fn exchange(&self, request: &Request, retries: Retries) -> Result<Body, Error> {
        let (mut left, mut pause) = (retries.count, retries.first_pause);
        loop {
            let answer = self.exchange_once(request).await;
            let may_pass = match &answer {
                Ok(body) => matches!(body.status, 408 | 429 | 500 | 502..),
                Err(error) => matches!(error, Error::Connection { .. }),
            };
            if !may_pass || left == 0 {
                return answer;
            }
            tokio::time::sleep(pause).await;
            (left, pause) = (left - 1, (pause * 2).min(retries.longest_pause));
        }
    }

    async fn exchange_once(&self, request: &Request) -> Result<Body, Error> {
        let response = self.send(request, &Validators::default()).await?;
        let (status, mut bytes) = (response.status().as_u16(), Vec::new());
        let mut keep = |_, chunk: &[u8], _| {
            bytes.extend_from_slice(chunk);
            Ok(())
        };
        let head = receive(request, response, &mut keep).await?;
        Ok(Body::new(status, head, bytes))
    }

    /// Saves the answer as `destination` and gives its SHA-256 checksum in hex. The file appears only when it
    /// is complete and matches `sha256`.
    pub async fn download(
        &self,
        request: &Request,
        destination: &Path,
        sha256: Option<&str>,
        mut progress: impl FnMut(Progress) + Send,
    ) -> Result<String, Error> {
        let folder = destination.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::NamedTempFile::new_in(folder).map_err(Error::file(folder))?;
        let mut hasher = Sha256::new();
        self.transfer(request, &Validators::default(), |offset, chunk, total| {
            if offset == 0 {
                hasher.reset();
                file.as_file().set_len(0).and_then(|()| file.rewind()).map_err(Error::file(destination))?;
            }
            hasher.update(chunk);
            progress(Progress { received: offset + chunk.len() as u64, total });
            file.write_all(chunk).map_err(Error::file(destination))
        })
        .await?
        .ok_or_else(|| refusal(request, StatusCode::NOT_MODIFIED, None))?;

        let actual = hex::encode(hasher.finalize());
        if let Some(expected) = sha256.filter(|expected| !expected.eq_ignore_ascii_case(&actual)) {
            return Err(Error::Checksum { url: request.to_string(), expected: expected.to_owned(), actual });
        }
        file.persist(destination).map_err(|failure| Error::file(destination)(failure.error))?;
        Ok(actual)
    }

    /// Feeds `sink` each chunk with its offset and the total length. Every attempt starts with an empty chunk
    /// at offset zero.
    async fn transfer(
        &self,
        request: &Request,
        known: &Validators,
        mut sink: impl FnMut(u64, &[u8], Option<u64>) -> Result<(), Error>,
    ) -> Result<Option<(Url, HeaderMap)>, Error> {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let (error, asked_pause) = match self.send(request, known).await {
                Ok(response) if response.status() == StatusCode::NOT_MODIFIED => return Ok(None),
                Ok(response) if response.status().is_success() => {
                    match receive(request, response, &mut sink).await {
                        Ok(head) => return Ok(Some(head)),
                        Err(error) => (error, None),
                    }
                }
                Ok(response) => {
                    let seconds =
                        header_text(response.headers(), header::RETRY_AFTER).and_then(|s| s.parse().ok());
                    // A challenge says where to send a login, so one from behind a redirect is not passed on.
                    let challenge = header_text(response.headers(), header::WWW_AUTHENTICATE)
                        .filter(|_| response.url().origin() == request.url.origin());
                    (refusal(request, response.status(), challenge), seconds.map(Duration::from_secs))
                }
                Err(error) => (error, None),
            };
            let may_pass = matches!(error, Error::Connection { .. } if !self.is_for_metadata)
                || matches!(error.status(), Some(408 | 429 | 500 | 502 | 503 | 504));
            let Some(pause) = pauses.next().filter(|_| may_pass) else { return Err(error) };
            tokio::time::sleep(asked_pause.unwrap_or(pause).min(LONGEST_RETRY_AFTER)).await;
        }
    }

    /// Follows redirects here, not in the library, so that each hop decides anew about credentials.
    async fn send(&self, request: &Request, known: &Validators) -> Result<Response, Error> {
        let bad_redirect = |problem| Error::Redirect { url: request.to_string(), problem };
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut builder = self.http()?.request(request.method.clone(), url.clone());
            if let Some(body) = &request.body {
                builder = builder.header(header::CONTENT_LENGTH, body.len()).body(body.clone());
            }
            for (name, value) in request.headers.iter().filter(|_| url.origin() == request.url.origin()) {
                builder = builder.header(name, value);
            }
            if let Some(accept) = request.accept {
                builder = builder.header(header::ACCEPT, accept);
            }
            builder = match request.credentials_for(&url) {
                Some(Credentials::Basic { username, password }) => {
                    builder.basic_auth(username, Some(password))
                }
                Some(Credentials::Bearer(token)) => builder.bearer_auth(token),
                None => builder,
            };
            if let Some(etag) = &known.etag {
                builder = builder.header(header::IF_NONE_MATCH, etag);
            } else if let Some(date) = &known.last_modified {
                builder = builder.header(header::IF_MODIFIED_SINCE, date);
            }
            let response = builder.send().await.map_err(|error| connection_error(request, error))?;
            // S3 answers 301 with no address, and explains, when a bucket is in another region.
            if !matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308)
                || !response.headers().contains_key(header::LOCATION)
            {
                return Ok(response);
            }
            let next = header_text(response.headers(), header::LOCATION)
                .and_then(|location| url.join(&location).ok())
                .ok_or_else(|| bad_redirect("redirects to no valid address"))?;
            if next.scheme() != "https" && next.scheme() != url.scheme() {
                return Err(bad_redirect("redirects to an address that is not encrypted"));
            }
            if request.body.is_some() && next.origin() != url.origin() {
                return Err(bad_redirect("redirects a form to another host"));
            }
            url = next;
        }
        Err(bad_redirect("redirects too many times"))
    }
}

async fn receive(
    request: &Request,
    mut response: Response,
    sink: &mut impl FnMut(u64, &[u8], Option<u64>) -> Result<(), Error>,
) -> Result<(Url, HeaderMap), Error> {
    let too_large = || Error::TooLarge { url: request.to_string(), limit: request.limit };
    let total = response.content_length();
    if total.is_some_and(|total| total > request.limit) {
        return Err(too_large());
    }
    let mut offset = 0;
    sink(offset, &[], total)?;
    while let Some(chunk) = response.chunk().await.map_err(|error| connection_error(request, error))? {
        if offset + chunk.len() as u64 > request.limit {
            return Err(too_large());
        }
        sink(offset, &chunk, total)?;
        offset += chunk.len() as u64;
    }
    Ok((response.url().clone(), std::mem::take(response.headers_mut())))
}

fn refusal(request: &Request, status: StatusCode, challenge: Option<String>) -> Error {
    Error::Status { url: request.to_string(), status, challenge }
}

fn connection_error(request: &Request, error: reqwest::Error) -> Error {
    Error::Connection { url: request.to_string(), reason: root_cause(&error.without_url()) }
}
