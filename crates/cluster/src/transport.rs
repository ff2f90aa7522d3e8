//! Every request to a cluster passes here: the bound on concurrency, retries, and the reading of refusals.

use std::time::Duration;

use http::{Method, Response, StatusCode, header};
use jiff::Timestamp;
use kube::client::Body;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, Semaphore};

use crate::connect::{Connection, connect};
use crate::object::text;
use crate::{Error, Settings};

const MAX_IN_FLIGHT: usize = 16;
/// The API server gives up on a request after a minute, so only a dead connection takes this long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_THROTTLED_RETRIES: u32 = 10;
const MAX_FAILURE_RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
pub(crate) const JSON: &str = "application/json";

pub(crate) struct Call {
    /// Completes the sentence "could not …".
    pub action: String,
    pub method: Method,
    pub path: String,
    pub accept: &'static str,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Call {
    pub fn get(action: String, path: String) -> Self {
        Self { action, method: Method::GET, path, accept: JSON, content_type: JSON, body: Vec::new() }
    }

    pub fn write(method: Method, action: String, path: String, body: &Value) -> Self {
        let body = serde_json::to_vec(body).unwrap_or_default();
        Self { method, body, ..Self::get(action, path) }
    }

    pub fn bad_answer(&self) -> Error {
        Error::BadAnswer { action: self.action.clone() }
    }
}

pub(crate) struct Transport {
    settings: Settings,
    /// With a number that tells a caller whether somebody else has already replaced it.
    connection: Mutex<(u64, Option<Connection>)>,
    slots: Semaphore,
}

impl Transport {
    pub fn new(settings: Settings) -> Self {
        Self { settings, connection: Mutex::default(), slots: Semaphore::new(MAX_IN_FLIGHT) }
    }

    pub async fn json<T: DeserializeOwned>(&self, call: &Call) -> Result<T, Error> {
        serde_json::from_slice(&self.bytes(call).await?).map_err(|_| call.bad_answer())
    }

    pub async fn bytes(&self, call: &Call) -> Result<Vec<u8>, Error> {
        self.exchange(call, |body| async { body.collect_bytes().await.map(Vec::from) }).await
    }

    /// The body of a watch. It holds no slot once the server has answered.
    pub async fn stream(&self, call: &Call) -> Result<Body, Error> {
        self.exchange(call, |body| async { Ok(body) }).await
    }

    async fn exchange<T, Reading: Future<Output = kube::Result<T>>>(
        &self,
        call: &Call,
        read: impl Fn(Body) -> Reading,
    ) -> Result<T, Error> {
        let (mut retries, mut renewed) = (0, false);
        loop {
            let slot = self.slots.acquire().await;
            let (number, connection) = self.connection().await?;
            let request = http::Request::builder()
                .method(&call.method)
                .uri(&call.path)
                .header(header::ACCEPT, call.accept)
                .header(header::CONTENT_TYPE, call.content_type)
                .header(header::USER_AGENT, concat!("windlass/", env!("CARGO_PKG_VERSION")))
                .body(Body::from(call.body.clone()))
                .map_err(|error| Error::InvalidObject(format!("could not {}: {error}", call.action)))?;
            let attempt = async {
                let response = connection.client.send(request).await?;
                if response.status().is_success() {
                    return read(response.into_body()).await.map(Ok);
                }
                Ok(Err(refusal(call, response).await))
            };
            let unreachable = |reason| Error::Unreachable { server: connection.server.clone(), reason };
            let (error, retry_after) = match tokio::time::timeout(REQUEST_TIMEOUT, attempt).await {
                Ok(Ok(Ok(answer))) => return Ok(answer),
                Ok(Ok(Err(refused))) => refused,
                Ok(Err(error)) => (unreachable(root_cause(&error)), None),
                Err(_) => return Err(unreachable(format!("no answer in {}s", REQUEST_TIMEOUT.as_secs()))),
            };
            drop(slot);

            if error.code() == Some(401) && connection.renewable && !renewed {
                renewed = true;
                let mut current = self.connection.lock().await;
                if current.0 == number {
                    current.1 = None;
                }
                continue;
            }
            // After any other failure a write may have happened, so only reads are sent again.
            let allowed = if error.code() == Some(429) || (retry_after.is_some() && error.is_transient()) {
                MAX_THROTTLED_RETRIES
            } else if (call.method == Method::GET && error.is_transient())
                || (call.method != Method::PUT && error.is_conflict())
            {
                MAX_FAILURE_RETRIES
            } else {
                0
            };
            if retries >= allowed {
                return Err(error);
            }
            let backoff = Duration::from_millis(50) * 3u32.pow(retries);
            tokio::time::sleep(retry_after.unwrap_or(backoff).min(LONGEST_PAUSE)).await;
            retries += 1;
        }
    }

    async fn connection(&self) -> Result<(u64, Connection), Error> {
        let mut current = self.connection.lock().await;
        let is_fresh = |known: &Connection| known.renew_at.is_none_or(|time| Timestamp::now() < time);
        if let Some(connection) = current.1.clone().filter(is_fresh) {
            return Ok((current.0, connection));
        }
        let connection = connect(&self.settings).await?;
        *current = (current.0 + 1, Some(connection.clone()));
        Ok((current.0, connection))
    }
}

async fn refusal(call: &Call, response: Response<Body>) -> (Error, Option<Duration>) {
    let code = response.status();
    let seconds = response.headers().get(header::RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
    let body = response.into_body().collect_bytes().await.unwrap_or_default();
    let status = serde_json::from_slice(&body).unwrap_or_default();
    (status_error(&call.action, code, &status), seconds.map(Duration::from_secs))
}

pub(crate) fn status_error(action: &str, code: StatusCode, status: &Value) -> Error {
    let (reason, message) = match status["kind"].as_str() {
        // Without the name of what is missing, the server does not know the path at all.
        Some("Status") if code == StatusCode::NOT_FOUND && text(&status["details"]["name"]).is_empty() => {
            ("", text(&status["message"]).to_owned())
        }
        Some("Status") => (text(&status["reason"]), without_quoted_patch(text(&status["message"]))),
        _ => ("", code.canonical_reason().unwrap_or("refused").to_owned()),
    };
    Error::Refused { action: action.to_owned(), code: code.as_u16(), reason: reason.to_owned(), message }
}

/// When a patched object does not decode, the server quotes all of it, a Secret's data included.
fn without_quoted_patch(message: &str) -> String {
    let quoted = message.split_once("patch: Invalid value: \"").zip(message.rsplit_once("\": "));
    match quoted {
        Some(((before, _), (_, after))) => format!("{before}the patched object is invalid: {after}"),
        None => message.to_owned(),
    }
}

fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
