//! State at a URL, with an optional pair of URLs that lock it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use windlass_fetch::{Body, Client, Credentials, Method, Request, Retries, Tls};
use windlass_provider::Block;
use windlass_value::{Type, Value};

use super::{Server, Service, site};
use crate::settings::{Settings, block, invalid, missing};
use crate::site::Configured;
use crate::{DEFAULT_WORKSPACE, Error, Kind, LockError, LockInfo, Surroundings};

pub const KIND: Kind = Kind { name: "http", schema, configure };

fn schema() -> Block {
    let texts =
        "address update_method lock_address lock_method unlock_address unlock_method username password
        client_ca_certificate_pem client_certificate_pem client_private_key_pem";
    block(&[
        (Type::String, texts),
        (Type::Number, "retry_max retry_wait_min retry_wait_max"),
        (Type::Bool, "skip_cert_verification"),
        (Type::map(Type::String), "headers"),
    ])
}

#[derive(Clone)]
struct Http {
    client: Client,
    state: (Request, Method),
    locking: Option<[(Request, Method); 2]>,
    retries: Retries,
}

fn configure(given: &Value, around: &Surroundings) -> Configured {
    let (given, variable) = (Settings(given), |name: &str| format!("TF_HTTP_{}", name.to_uppercase()));
    let text = |name: &str| given.text(name, &[&variable(name)]);
    let number = |name, default| given.number(name, &[&variable(name)]).map(|it| it.unwrap_or(default));
    let endpoint = |address: &str, method: &str, default: &str| {
        let mut request = Request::new(&text(address).ok_or_else(|| missing(address))?)?;
        if let Some(username) = text("username") {
            let (owner, password) = (request.url().clone(), text("password").unwrap_or_default());
            request = request.credentials(&owner, Credentials::Basic { username, password });
        }
        let verb = text(method)
            .as_deref()
            .unwrap_or(default)
            .parse()
            .map_err(|_| invalid(method, "an HTTP method"))?;
        Ok::<_, Error>((request.headers(&given.pairs("headers")), verb))
    };
    let identity = match (text("client_certificate_pem"), text("client_private_key_pem")) {
        (Some(certificate), Some(key)) => Some((certificate.into(), key.into())),
        (None, None) => None,
        _ => {
            return Err(Error::Unpaired("client_certificate_pem", "client_private_key_pem"));
        }
    };
    let tls = Tls {
        ca: text("client_ca_certificate_pem").map(Into::into),
        identity,
        skip_verification: given.is_on("skip_cert_verification", &[])?,
    };
    let locking = match text("lock_address") {
        Some(_) => Some([
            endpoint("lock_address", "lock_method", "LOCK")?,
            endpoint("unlock_address", "unlock_method", "UNLOCK")?,
        ]),
        None => None,
    };
    let retries = Retries {
        count: number("retry_max", 2)?,
        first_pause: Duration::from_secs(number("retry_wait_min", 1)?.into()),
        longest_pause: Duration::from_secs(number("retry_wait_max", 30)?.into()),
    };
    let state = endpoint("address", "update_method", "POST")?;
    site(Http { client: Client::with_tls(tls), state, locking, retries }, around)
}

fn no_workspaces() -> Error {
    Error::other("the http backend has no workspaces but the default")
}

impl Server for Http {
    fn workspace(&self, name: &str) -> Result<impl Service, Error> {
        if name == DEFAULT_WORKSPACE { Ok(self.clone()) } else { Err(no_workspaces()) }
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }
}

fn with_json((request, method): &(Request, Method), body: &[u8]) -> Request {
    let request = request.clone().header("content-md5", BASE64_STANDARD.encode(Md5::digest(body)));
    request.header("content-type", "application/json").body(method.clone(), body)
}

impl Http {
    async fn ask(&self, request: &Request, expected: &[u16]) -> Result<Body, Error> {
        let answer = self.client.exchange(request, self.retries).await?;
        if expected.contains(&answer.status) { Ok(answer) } else { Err(answer.refusal("").into()) }
    }
}

impl Service for Http {
    fn name(&self) -> String {
        // The address can hold a password, or a token in its query.
        let query = Md5::digest(self.state.0.url().query().unwrap_or_default());
        format!("http {} {}", self.state.0, hex::encode(query))
    }

    async fn read(&self) -> Result<Vec<u8>, Error> {
        let answer = self.ask(&self.state.0, &[200, 204, 404]).await?;
        Ok(if answer.status == 200 { answer.bytes } else { Vec::new() })
    }

    async fn write(&self, snapshot: &[u8], lock: Option<&LockInfo>) -> Result<(), Error> {
        let mut request = with_json(&self.state, snapshot);
        if let Some(lock) = lock.filter(|_| self.locking.is_some()) {
            request = request.query("ID", &lock.id);
        }
        self.ask(&request, &[200, 201, 204]).await.map(drop)
    }

    async fn delete(&self, _: Option<&LockInfo>) -> Result<(), Error> {
        Err(no_workspaces())
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some([lock, _]) = &self.locking else { return Ok(()) };
        let answer = self.ask(&with_json(lock, info.json().as_bytes()), &[200, 409, 423]).await?;
        if answer.status == 200 { Ok(()) } else { info.unless_held_by(LockInfo::parse(answer.bytes)) }
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some([_, unlock]) = &self.locking else { return Ok(()) };
        Ok(self.ask(&with_json(unlock, info.json().as_bytes()), &[200]).await.map(drop)?)
    }
}
