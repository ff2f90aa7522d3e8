//! Calls to a running plugin, under the names that its protocol has for them.

use std::collections::BTreeMap;
use std::io;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bytes::Bytes;
use prost::Message;
use tokio::net::{TcpStream, UnixStream};
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;
use windlass_provider::Problem;

use crate::grpc::{self, Channel};
use crate::process::Fate;
use crate::tls::Credentials;
use crate::{Level, Log, wire};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5 = 5,
    V6 = 6,
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(version: &str) -> Result<Self, String> {
        match version {
            "5" => Ok(Self::V5),
            "6" => Ok(Self::V6),
            _ => Err(format!("it speaks protocol {version}, and windlass speaks 5 and 6")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Unix,
    Tcp,
}

impl FromStr for Network {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "unix" => Ok(Self::Unix),
            "tcp" => Ok(Self::Tcp),
            _ => Err(format!("its network is {name:?}, and not \"unix\" or \"tcp\"")),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Address {
    pub protocol: Protocol,
    pub network: Network,
    pub place: String,
}

/// Each has the name that protocol 6 gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    GetProviderSchema,
    GetResourceIdentitySchemas,
    ValidateProviderConfig,
    ValidateResourceConfig,
    ValidateDataResourceConfig,
    ValidateEphemeralResourceConfig,
    ConfigureProvider,
    UpgradeResourceState,
    UpgradeResourceIdentity,
    MoveResourceState,
    ReadResource,
    PlanResourceChange,
    ApplyResourceChange,
    ImportResourceState,
    ReadDataSource,
    OpenEphemeralResource,
    RenewEphemeralResource,
    CloseEphemeralResource,
    CallFunction,
    StopProvider,
}

impl Method {
    fn path(self, protocol: Protocol) -> String {
        let older = match self {
            Self::GetProviderSchema => Some("GetSchema"),
            Self::ValidateProviderConfig => Some("PrepareProviderConfig"),
            Self::ValidateResourceConfig => Some("ValidateResourceTypeConfig"),
            Self::ValidateDataResourceConfig => Some("ValidateDataSourceConfig"),
            Self::ConfigureProvider => Some("Configure"),
            Self::StopProvider => Some("Stop"),
            _ => None,
        };
        match older.filter(|_| protocol == Protocol::V5) {
            Some(name) => format!("tfplugin5.Provider/{name}"),
            None => format!("tfplugin{}.Provider/{self:?}", protocol as u8),
        }
    }
}

/// What to call a plugin in messages, and where its log goes.
#[derive(Clone)]
pub struct Label {
    pub name: Arc<str>,
    pub log: Option<Arc<Log>>,
}

pub struct Connection {
    channel: Channel,
    protocol: Protocol,
    label: Label,
    /// `None` if the process is not ours.
    fate: Option<Arc<Fate>>,
    is_stopped: AtomicBool,
}

impl Connection {
    /// `tls` is our credentials and the plugin's certificate.
    pub async fn open(
        address: &Address,
        tls: Option<(&Credentials, Vec<u8>)>,
        label: Label,
        fate: Option<Arc<Fate>>,
    ) -> io::Result<Self> {
        let socket = match address.network {
            Network::Unix => Either::Left(UnixStream::connect(&address.place).await?),
            Network::Tcp => {
                let socket = TcpStream::connect(&address.place).await?;
                socket.set_nodelay(true)?;
                Either::Right(socket)
            }
        };
        let io = match tls {
            Some((ours, theirs)) => Either::Left(ours.connect(socket, theirs).await?),
            None => Either::Right(socket),
        };
        let channel = Channel::open(io).await.map_err(io::Error::other)?;
        Ok(Self { channel, protocol: address.protocol, label, fate, is_stopped: AtomicBool::new(false) })
    }

    /// The answer, still encoded. A call that is cancelled asks the plugin to stop, and goes on
    /// waiting for what it has to report.
    pub async fn call(
        &self,
        method: Method,
        request: &impl Message,
        cancel: &CancellationToken,
    ) -> Result<Bytes, Problem> {
        let answer = self.call_if_implemented(method, request, cancel).await?;
        answer.ok_or_else(|| Problem::unsupported(format!("the call {method:?}")))
    }

    pub async fn call_if_implemented(
        &self,
        method: Method,
        request: &impl Message,
        cancel: &CancellationToken,
    ) -> Result<Option<Bytes>, Problem> {
        if cancel.is_cancelled() {
            return Err(interrupted());
        }
        let (path, start) = (method.path(self.protocol), Instant::now());
        let answer = tokio::select! {
            biased;
            answer = self.channel.call(&path, request) => answer,
            never = self.stop_on(cancel) => match never {},
        };
        if let Some(log) = &self.label.log {
            let message = format!("{method:?} took {:.1?}", start.elapsed());
            log.write(Level::Trace, &self.label.name, &message, BTreeMap::new());
        }
        match answer {
            Ok(answer) => Ok(Some(answer)),
            Err(grpc::Error::Unimplemented) => Ok(None),
            Err(error) => Err(self.explain(method, error).await),
        }
    }

    async fn stop_on(&self, cancel: &CancellationToken) -> std::convert::Infallible {
        cancel.cancelled().await;
        if !self.is_stopped.swap(true, Ordering::Relaxed) {
            // A task, since the call that sends this may end before the others have been told.
            let (channel, path) = (self.channel.clone(), Method::StopProvider.path(self.protocol));
            tokio::spawn(async move { channel.call(&path, &()).await });
        }
        std::future::pending().await
    }

    async fn explain(&self, method: Method, error: grpc::Error) -> Problem {
        let name = &self.label.name;
        if let (Some(fate), grpc::Error::Transport(_)) = (&self.fate, &error)
            && let Some(account) = fate.account().await
        {
            let detail = format!("The plugin {name} ended during the call {method:?}, with {account}");
            return Problem::new("Plugin crashed", detail);
        }
        Problem::new("Plugin error", format!("The call {method:?} to the plugin {name} failed: {error}."))
    }

    /// Once it serves, a plugin sends what it prints this way, and blocks if nobody reads it.
    pub async fn drain_output(&self) {
        let relay = |message| {
            if let Some((log, output)) = self.label.log.as_ref().zip(wire::StdioData::decode(message).ok()) {
                String::from_utf8_lossy(&output.data).lines().for_each(|it| log.relay(&self.label.name, it));
            }
        };
        // Old plugins lack the call, and it always fails when the plugin ends.
        let _ = self.channel.stream("plugin.GRPCStdio/StreamStdio", &(), relay).await;
    }

    /// The plugin closes the connection instead of answering.
    pub async fn ask_to_exit(&self) {
        let _ = self.channel.call("plugin.GRPCController/Shutdown", &()).await;
    }
}

pub fn interrupted() -> Problem {
    Problem::new("Interrupted", "The provider was not asked, since the run is stopping.")
}
