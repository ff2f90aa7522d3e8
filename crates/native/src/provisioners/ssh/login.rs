//! Proving who we are: with the key, then the password, then the keys of the agent.

use russh::client::{Handle, KeyboardInteractiveAuthResponse};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{Algorithm, HashAlg, PrivateKeyWithHashAlg, PublicKey, load_secret_key};

use super::Error;
use super::trust::Trust;
use crate::provisioners::connection::{Agent, Host};

/// A server that keeps asking has not liked the password.
const MOST_ROUNDS_OF_PROMPTS: usize = 4;

pub async fn authenticate(
    handle: &mut Handle<Trust>,
    host: &Host,
    agent: Option<&Agent>,
) -> Result<(), Error> {
    let is_in = by_key(handle, host).await?
        || by_password(handle, host).await?
        || by_agent(handle, host, agent).await?
        || handle.authenticate_none(&host.user).await?.success();
    if is_in { Ok(()) } else { Err(Error::Refused { user: host.user.clone() }) }
}

async fn hash_for(handle: &Handle<Trust>, algorithm: Algorithm) -> Result<Option<HashAlg>, Error> {
    Ok(if algorithm.is_rsa() { handle.best_supported_rsa_hash().await?.flatten() } else { None })
}

async fn by_key(handle: &mut Handle<Trust>, host: &Host) -> Result<bool, Error> {
    let Some(key) = &host.private_key else { return Ok(false) };
    let key = PrivateKeyWithHashAlg::new(key.clone(), hash_for(handle, key.algorithm()).await?);
    let answer = match host.certificate.clone() {
        Some(certificate) => handle.authenticate_openssh_cert(&host.user, key, certificate).await?,
        None => handle.authenticate_publickey(&host.user, key).await?,
    };
    Ok(answer.success())
}

async fn by_password(handle: &mut Handle<Trust>, host: &Host) -> Result<bool, Error> {
    let Some(password) = &host.password else { return Ok(false) };
    if handle.authenticate_password(&host.user, password).await?.success() {
        return Ok(true);
    }
    let mut answer = handle.authenticate_keyboard_interactive_start(&host.user, None).await?;
    for _ in 0..MOST_ROUNDS_OF_PROMPTS {
        let KeyboardInteractiveAuthResponse::InfoRequest { prompts, .. } = answer else { break };
        answer =
            handle.authenticate_keyboard_interactive_respond(vec![password.clone(); prompts.len()]).await?;
    }
    Ok(matches!(answer, KeyboardInteractiveAuthResponse::Success))
}

async fn by_agent(handle: &mut Handle<Trust>, host: &Host, agent: Option<&Agent>) -> Result<bool, Error> {
    fn failed(error: impl ToString) -> Error {
        Error::Agent(error.to_string())
    }
    let Some(agent) = agent else { return Ok(false) };
    let mut client = AgentClient::connect_uds(&agent.socket).await.map_err(failed)?;
    let mut identities = client.request_identities().await.map_err(failed)?;
    // A host allows only a few attempts, and an agent may hold many keys.
    if let Some(wanted) = &agent.identity {
        let key = public_key_at(wanted);
        let is_the_key =
            |it: &AgentIdentity| key.as_ref().is_some_and(|key| key.key_data() == it.public_key().key_data());
        identities.sort_by_key(|it| (!is_the_key(it), !it.comment().ends_with(wanted)));
    }
    for identity in identities {
        let hash = hash_for(handle, identity.public_key().algorithm()).await?;
        let answer = match identity {
            AgentIdentity::PublicKey { key, .. } => {
                handle.authenticate_publickey_with(&host.user, key, hash, &mut client).await
            }
            AgentIdentity::Certificate { certificate, .. } => {
                handle.authenticate_certificate_with(&host.user, certificate, hash, &mut client).await
            }
        };
        if answer.map_err(failed)?.success() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `path` may name either half of a key pair.
fn public_key_at(path: &str) -> Option<PublicKey> {
    let public = |path: &str| PublicKey::from_openssh(std::fs::read_to_string(path).ok()?.trim()).ok();
    let private = || Some(load_secret_key(path, None).ok()?.public_key().clone());
    public(path).or_else(|| public(&format!("{path}.pub"))).or_else(private)
}
