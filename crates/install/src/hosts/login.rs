//! Getting a token from a host.

use std::net::Ipv4Addr;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::stream::{FuturesUnordered, StreamExt};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use uuid::Uuid;
use windlass_fetch::{Credentials, Request, Url};

use super::{Hosts, resolve};
use crate::Error;
use crate::cli_config::host_key;

const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// How a host gives out tokens.
pub enum Login {
    Browser(Box<Authorization>),
    /// The user makes a token on `page` and pastes it. [`Hosts::check_token`] tries it on `account`.
    Paste {
        page: Url,
        account: Url,
    },
}

/// An OAuth authorization code grant with PKCE, waiting on a loopback port for the browser.
pub struct Authorization {
    /// What the user opens.
    pub page: Url,
    listener: TcpListener,
    token_url: Url,
    client: String,
    callback: String,
    state: String,
    verifier: String,
}

/// The `login.v1` service.
#[derive(Deserialize)]
struct Service {
    client: String,
    authz: String,
    token: String,
    grant_types: Option<Vec<String>>,
    ports: Option<[serde_json::Value; 2]>,
    #[serde(default)]
    scopes: Vec<String>,
}

impl Hosts {
    pub async fn login(&self, host: &str) -> Result<Login, Error> {
        let host = host_key(host);
        let (base, services) = &*self.services(&host).await?;
        let service = services.get("login.v1").and_then(|it| Service::deserialize(it).ok());
        let has_codes =
            |it: &Service| it.grant_types.as_ref().is_none_or(|it| it.contains(&"authz_code".into()));
        if let Some(service) = service.filter(has_codes) {
            return Ok(Login::Browser(Box::new(Authorization::start(base, service)?)));
        }
        let api = services.get("tfe.v2").and_then(|it| it.as_str());
        let api = api.ok_or_else(|| {
            Error::bad_server(&host, "offers no way to log in. Set its token in a credentials block")
        })?;
        let account = resolve(base, &format!("{}/account/details", api.trim_end_matches('/')))?;
        Ok(Login::Paste { page: resolve(&account, "/app/settings/tokens")?, account })
    }

    pub async fn check_token(&self, account: &Url, token: &str) -> Result<(), Error> {
        let request = Request::new(account.as_str())?.credentials(account, Credentials::Bearer(token.into()));
        Ok(self.client.get(&request).await.map(drop)?)
    }
}

impl Authorization {
    fn start(base: &Url, service: Service) -> Result<Self, Error> {
        // A host block gives numbers as text.
        let port = |it: &serde_json::Value| it.to_string().trim_matches('"').parse::<u16>().ok();
        let ports = service.ports.as_ref().and_then(|[first, last]| Some(port(first)?..=port(last)?));
        let bind = |port| {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok()?;
            listener.set_nonblocking(true).ok()?;
            Some((listener.local_addr().ok()?.port(), TcpListener::from_std(listener).ok()?))
        };
        let taken =
            || Error::Login("every port that the host allows for the browser's answer is in use".into());
        let (port, listener) = ports.unwrap_or(0..=0).find_map(bind).ok_or_else(taken)?;

        let callback = format!("http://localhost:{port}/login");
        let (state, verifier) =
            (Uuid::new_v4().to_string(), format!("{}.{}", Uuid::new_v4(), Uuid::new_v4()));
        let mut page = Request::new(resolve(base, &service.authz)?.as_str())?
            .query("response_type", "code")
            .query("client_id", &service.client)
            .query("redirect_uri", &callback)
            .query("state", &state)
            .query("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)))
            .query("code_challenge_method", "S256");
        if !service.scopes.is_empty() {
            page = page.query("scope", &service.scopes.join(" "));
        }
        let (page, token_url) = (page.url().clone(), resolve(base, &service.token)?);
        Ok(Self { page, listener, token_url, client: service.client, callback, state, verifier })
    }

    /// Waits for the browser, and trades its code for a token.
    pub async fn finish(self, hosts: &Hosts) -> Result<String, Error> {
        #[derive(Deserialize)]
        struct Granted {
            access_token: String,
        }
        let code = tokio::time::timeout(LONGEST_WAIT, self.code()).await;
        let code = code.map_err(|_| Error::Login("the browser did not come back in time".into()))??;
        let request = Request::new(self.token_url.as_str())?.form(&[
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("client_id", &self.client),
            ("redirect_uri", &self.callback),
            ("code_verifier", &self.verifier),
        ]);
        Ok(hosts.client.get_json::<Granted>(&request).await?.access_token)
    }

    /// Serves connections side by side, because browsers open some and send nothing.
    async fn code(&self) -> Result<String, Error> {
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    visits.push(self.visit(accepted.map_err(|error| Error::Login(error.to_string()))?.0));
                }
                Some(answer) = visits.next() => if let Some(answer) = answer { return answer },
            }
        }
    }

    /// Gives nothing for a request that does not belong to this login.
    async fn visit(&self, mut stream: TcpStream) -> Option<Result<String, Error>> {
        let mut lines = BufReader::new((&mut stream).take(64 << 10)).lines();
        let request_line = lines.next_line().await.ok()??;
        while !lines.next_line().await.ok()??.is_empty() {}
        let url = self.page.join(request_line.split(' ').nth(1)?).ok()?;
        let field =
            |name: &str| url.query_pairs().find(|(it, _)| it == name).map(|(_, value)| value.into_owned());
        let is_ours = field("state").as_ref() == Some(&self.state);
        let (status, text) = match is_ours {
            true => ("200 OK", "You can close this page and return to the terminal."),
            false => ("400 Bad Request", "This page does not belong to the login in progress."),
        };
        let head = format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}", text.len());
        let _ = stream.write_all(format!("{head}\r\nconnection: close\r\n\r\n{text}").as_bytes()).await;
        let refused =
            || Error::Login(format!("the host refused with {:?}", field("error").unwrap_or_default()));
        is_ours.then(|| field("code").ok_or_else(refused))
    }
}
