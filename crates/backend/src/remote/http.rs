//! State at a URL, with an optional pair of URLs that lock it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use windlass_fetch::{Client, Credentials, Method, Request, Tls, variable};
use windlass_provider::Block;
use windlass_state::StateError;
use windlass_value::{Type, Value, convert};

use super::{Remote, Service};
use crate::site::{Configured, optional};
use crate::{Backend, DEFAULT_WORKSPACE, Kind, LockError, LockInfo, Site, Surroundings};

pub const KIND: Kind = Kind { name: "http", schema, configure };

const TEXTS: &[&str] = &[
    "address",
    "update_method",
    "lock_address",
    "lock_method",
    "unlock_address",
    "unlock_method",
    "username",
    "password",
    "client_ca_certificate_pem",
    "client_certificate_pem",
    "client_private_key_pem",
];

fn schema() -> Block {
    let attributes = [
        optional(&Type::String, TEXTS),
        optional(&Type::Number, &["retry_max", "retry_wait_min", "retry_wait_max"]),
        optional(&Type::Bool, &["skip_cert_verification"]),
        optional(&Type::map(Type::String), &["headers"]),
    ];
    Block::new(attributes.into_iter().flatten())
}

#[derive(Clone)]
struct Http {
    client: Client,
    state: (Request, Method),
    locking: Option<[(Request, Method); 2]>,
    retries: u32,
    /// The pause before the first retry, which doubles, and the longest.
    pauses: [Duration; 2],
    journals: PathBuf,
}

fn configure(settings: &Value, around: &Surroundings) -> Configured {
    let text = |name: &str| {
        let written =
            convert(settings.attr(name), &Type::String).ok().and_then(|it| Some(it.as_str()?.to_owned()));
        written.or_else(|| variable(&format!("TF_HTTP_{}", name.to_uppercase()))).filter(|it| !it.is_empty())
    };
    let invalid = |name: &str| StateError::backend(format!("the setting {name} is not valid"));
    let number =
        |name, default: u32| text(name).map_or(Ok(default), |it| it.parse().map_err(|_| invalid(name)));
    let endpoint = |address: &str, method: &str, default: &str| {
        let missing = || StateError::backend(format!("the http backend needs the setting {address}"));
        let mut request = Request::new(&text(address).ok_or_else(missing)?).map_err(StateError::backend)?;
        if let Some(username) = text("username") {
            let (owner, password) = (request.url().clone(), text("password").unwrap_or_default());
            request = request.credentials(&owner, Credentials::Basic { username, password });
        }
        for (name, value) in settings.attr("headers").fields() {
            request = request.header(name, value.as_str().unwrap_or_default());
        }
        let verb = text(method).as_deref().unwrap_or(default).parse().map_err(|_| invalid(method))?;
        Ok::<_, StateError>((request, verb))
    };
    let identity = match (text("client_certificate_pem"), text("client_private_key_pem")) {
        (Some(certificate), Some(key)) => Some((certificate.into(), key.into())),
        (None, None) => None,
        _ => {
            return Err(StateError::backend("client_certificate_pem and client_private_key_pem go together"));
        }
    };
    let tls = Tls {
        ca: text("client_ca_certificate_pem").map(Into::into),
        identity,
        skip_verification: settings.attr("skip_cert_verification").as_bool() == Some(true),
    };
    let locking = match text("lock_address") {
        Some(_) => Some([
            endpoint("lock_address", "lock_method", "LOCK")?,
            endpoint("unlock_address", "unlock_method", "UNLOCK")?,
        ]),
        None => None,
    };
    let pauses = [number("retry_wait_min", 1)?, number("retry_wait_max", 30)?];
    Ok(Box::new(Http {
        client: Client::with_tls(tls),
        state: endpoint("address", "update_method", "POST")?,
        locking,
        retries: number("retry_max", 2)?,
        pauses: pauses.map(|seconds| Duration::from_secs(seconds.into())),
        journals: around.journals.clone(),
    }))
}

impl Site for Http {
    fn open(&self, workspace: &str) -> Result<Arc<dyn Backend>, StateError> {
        if workspace != DEFAULT_WORKSPACE {
            return Err(StateError::backend(format!(
                "the http backend has no workspaces, so none named {workspace:?}"
            )));
        }
        Remote::backend(self.clone(), &self.journals, workspace)
    }

    fn stored_workspaces(&self) -> Result<Vec<String>, StateError> {
        Ok(Vec::new())
    }

    fn delete(&self, _: &str) -> Result<(), StateError> {
        Err(StateError::backend("the http backend has no workspaces"))
    }
}

fn with_json((request, method): &(Request, Method), body: &[u8]) -> Request {
    let request = request.clone().header("content-md5", BASE64_STANDARD.encode(Md5::digest(body)));
    request.header("content-type", "application/json").body(method.clone(), body)
}

impl Http {
    /// The status, which is one of `expected`, and the body.
    async fn ask(&self, request: &Request, expected: &[u16]) -> Result<(u16, Vec<u8>), StateError> {
        let ([mut pause, longest], mut retries) = (self.pauses, self.retries);
        loop {
            let answer = self.client.exchange(request).await;
            let may_pass =
                matches!(answer, Ok((429 | 500 | 502.., _)) | Err(windlass_fetch::Error::Connection { .. }));
            if !may_pass || retries == 0 {
                return match answer.map_err(StateError::backend)? {
                    (status, body) if expected.contains(&status) => Ok((status, body)),
                    (status, _) => {
                        Err(StateError::backend(format!("{request} answered with status {status}")))
                    }
                };
            }
            tokio::time::sleep(pause).await;
            (pause, retries) = ((pause * 2).min(longest), retries - 1);
        }
    }
}

impl Service for Http {
    fn name(&self) -> String {
        format!("http {}", self.state.0.url())
    }

    async fn read(&self) -> Result<Vec<u8>, StateError> {
        let (status, body) = self.ask(&self.state.0, &[200, 204, 404]).await?;
        Ok(if status == 200 { body } else { Vec::new() })
    }

    async fn write(&self, snapshot: &[u8], lock: Option<&LockInfo>) -> Result<(), StateError> {
        let mut request = with_json(&self.state, snapshot);
        if let Some(lock) = lock.filter(|_| self.locking.is_some()) {
            request = request.query("ID", &lock.id);
        }
        self.ask(&request, &[200, 201, 204]).await.map(drop)
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some([lock, _]) = &self.locking else { return Ok(()) };
        let (status, body) = self.ask(&with_json(lock, info.json().as_bytes()), &[200, 409, 423]).await?;
        let holder = serde_json::from_slice::<Box<LockInfo>>(&body).ok();
        // An earlier attempt may have got through without its answer.
        let is_ours = status == 200 || holder.as_ref().is_some_and(|it| it.id == info.id);
        if is_ours { Ok(()) } else { Err(LockError::Held(holder)) }
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some([_, unlock]) = &self.locking else { return Ok(()) };
        Ok(self.ask(&with_json(unlock, info.json().as_bytes()), &[200]).await.map(drop)?)
    }
}
