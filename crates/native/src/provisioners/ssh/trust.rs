//! Which host is accepted, and what it may ask of us.

use std::path::PathBuf;

use russh::client::{ChannelOpenHandle, Handler, Msg, Session};
use russh::keys::ssh_key::certificate::CertType;
use russh::keys::{Algorithm, Certificate, HashAlg, PublicKey, PublicKeyOrCertificate};
use russh::{Channel, Preferred};
use tokio::net::UnixStream;

use super::Error;
use crate::provisioners::connection::{Agent, Host};

pub struct Trust {
    name: String,
    host_key: Option<PublicKey>,
    /// The socket of the agent that the host may use.
    agent: Option<PathBuf>,
}

impl Trust {
    pub fn new(host: &Host, agent: Option<&Agent>) -> Self {
        Self {
            name: host.name.clone(),
            host_key: host.host_key.clone(),
            agent: agent.map(|it| it.socket.clone()),
        }
    }

    /// A host has several keys, so it is asked for the kind that we can check.
    pub fn algorithms(&self) -> Preferred {
        let Some(known) = self.host_key.as_ref().map(PublicKey::algorithm) else { return Preferred::DEFAULT };
        let is_known = |it: &Algorithm| {
            *it == known || matches!((it, &known), (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }))
        };
        let mut kinds = Preferred::DEFAULT.key.into_owned();
        kinds.sort_by_key(|it| !is_known(it));
        Preferred { host_key_certificates: kinds.clone().into(), key: kinds.into(), ..Preferred::DEFAULT }
    }

    fn is_signed_by(&self, certificate: &Certificate, authority: &PublicKey) -> bool {
        let names = certificate.valid_principals();
        certificate.cert_type() == CertType::Host
            && certificate.critical_options().is_empty()
            && (names.is_empty() || names.contains(&self.name))
            && certificate.validate([&authority.fingerprint(HashAlg::Sha256)]).is_ok()
    }
}

impl Handler for Trust {
    type Error = Error;

    async fn check_server_key(&mut self, presented: &PublicKeyOrCertificate) -> Result<bool, Error> {
        let is_trusted = self.host_key.as_ref().is_none_or(|known| match presented {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.key_data() == known.key_data(),
            PublicKeyOrCertificate::Certificate(it) => {
                it.public_key() == known.key_data() || self.is_signed_by(it, known)
            }
        });
        if is_trusted { Ok(true) } else { Err(Error::WrongHostKey) }
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Error> {
        // Dropping the reply refuses the channel.
        if let Some(socket) = &self.agent
            && let Ok(mut agent) = UnixStream::connect(socket).await
        {
            reply.accept().await;
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut agent).await
            });
        }
        Ok(())
    }
}
