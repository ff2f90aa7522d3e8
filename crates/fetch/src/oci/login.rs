//! Registry credentials, from files in the format of Docker's `config.json` and the helpers they name.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use windlass_system::blocking;
use windlass_system::process::feed;

use super::Error;
use crate::Credentials;

/// The name under which Docker files the credentials of Docker Hub.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Login {
    Password {
        username: String,
        password: String,
    },
    /// Traded at the registry's token server for an access token. Docker calls it an identity token.
    RefreshToken(String),
    AccessToken(String),
}

impl Login {
    pub(super) fn basic(&self) -> Option<Credentials> {
        let Self::Password { username, password } = self.clone() else { return None };
        Some(Credentials::Basic { username, password })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: BTreeMap<String, Entry>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

/// Where Docker keeps its credentials.
pub fn docker_config_files() -> Vec<PathBuf> {
    let chosen = windlass_system::path_variable("DOCKER_CONFIG");
    let folder = chosen.or_else(|| Some(std::env::home_dir()?.join(".docker")));
    folder.into_iter().map(|folder| folder.join("config.json")).collect()
}

/// The login for `host` from the first of `files` that gives one. A missing file gives none.
pub async fn find_login(files: &[PathBuf], host: &str) -> Result<Option<Login>, Error> {
    for path in files {
        if let Some(login) = login_in(path, host).await? {
            return Ok(Some(login));
        }
    }
    Ok(None)
}

pub(super) fn is_docker_hub(host: &str) -> bool {
    matches!(host, "docker.io" | "index.docker.io" | "registry-1.docker.io")
}

async fn login_in(path: &Path, host: &str) -> Result<Option<Login>, Error> {
    let unreadable = |problem: String| Error::LoginFile { path: path.into(), problem };
    let text = match std::fs::read_to_string(path) {
        Ok(text) if text.trim().is_empty() => return Ok(None),
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable(error.to_string())),
    };
    // The parser's own message can quote a password.
    let config: Config = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| unreadable(format!("line {} is not in Docker's format", error.line())))?;

    let helper = for_host(&config.cred_helpers, host).unwrap_or(&config.creds_store);
    if !helper.is_empty() {
        return ask_helper(helper, if is_docker_hub(host) { DOCKER_HUB } else { host }).await;
    }
    let Some(entry) = for_host(&config.auths, host) else { return Ok(None) };
    let (username, password) = match entry.auth.as_str() {
        "" => (entry.username.clone(), entry.password.clone()),
        encoded => {
            let pair = BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let pair =
                pair.as_deref().and_then(|pair| pair.split_once(':')).map(|(a, b)| (a.into(), b.into()));
            pair.ok_or_else(|| unreadable(format!("`auth` for {host} is not USER:PASSWORD in base64")))?
        }
    };
    Ok(if !entry.registrytoken.is_empty() {
        Some(Login::AccessToken(entry.registrytoken.clone()))
    } else if !entry.identitytoken.is_empty() {
        Some(Login::RefreshToken(entry.identitytoken.clone()))
    } else {
        (!password.is_empty()).then_some(Login::Password { username, password })
    })
}

/// Keys are hosts, or in older files URLs.
fn for_host<'a, T>(entries: &'a BTreeMap<String, T>, host: &str) -> Option<&'a T> {
    let is_for_host = |key: &str| {
        let named = key.split_once("://").map_or(key, |(_, rest)| rest.split('/').next().unwrap_or(rest));
        named == host || (is_docker_hub(named) && is_docker_hub(host))
    };
    entries.get(host).or_else(|| entries.iter().find(|(key, _)| is_for_host(key)).map(|(_, entry)| entry))
}

async fn ask_helper(helper: &str, server: &str) -> Result<Option<Login>, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }
    let program = format!("docker-credential-{helper}");
    let failed = |problem: String| Error::Helper { program: program.clone(), problem };
    let (mut command, server) = (Command::new(&program), server.to_owned());
    let output = blocking(move || feed(command.arg("get"), server.as_bytes())).await;
    let output = output.map_err(|error| failed(format!("could not be run: {error}")))?;
    if !output.status.success() {
        let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if said[0].contains("credentials not found") {
            return Ok(None);
        }
        return Err(failed(format!("failed with {}: {}", output.status, said.concat().trim())));
    }
    let Answer { username, secret } =
        serde_json::from_slice(&output.stdout).map_err(|_| failed("printed no credentials".into()))?;
    Ok(match username.as_str() {
        _ if secret.is_empty() => None,
        "<token>" => Some(Login::RefreshToken(secret)),
        _ => Some(Login::Password { username, password: secret }),
    })
}
