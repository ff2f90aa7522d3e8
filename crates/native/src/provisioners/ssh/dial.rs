//! One attempt to reach a host: directly, or through a proxy, a bastion, or both.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use russh::client::{self, Handle};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::trust::Trust;
use super::{Error, login};
use crate::provisioners::connection::{Connection, Host, Proxy};

/// A host that is still booting may drop packets, and the kernel's own retries grow far apart.
const DIAL_TIMEOUT: Duration = Duration::from_secs(15);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(2);
/// Two minutes of silence end the connection.
const MISSED_KEEPALIVES: usize = 60;
const LONGEST_PROXY_ANSWER: u64 = 64 * 1024;

pub struct Link {
    pub target: Handle<Trust>,
    _bastion: Option<Handle<Trust>>,
}

impl Link {
    pub async fn open(connection: &Connection) -> Result<Self, Error> {
        let target = &connection.target;
        let Some(bastion) = &connection.bastion else {
            let socket = dial(target, connection.proxy.as_ref()).await?;
            return Ok(Self { target: log_in(socket, target, connection, true).await?, _bastion: None });
        };
        let through = async {
            let socket = dial(bastion, connection.proxy.as_ref()).await?;
            let handle = log_in(socket, bastion, connection, false).await?;
            let tunnel =
                handle.channel_open_direct_tcpip(&target.name, target.port.into(), "127.0.0.1", 0).await?;
            Ok((handle, tunnel.into_stream()))
        };
        let (handle, tunnel) = through.await.map_err(|error| Error::Bastion(Box::new(error)))?;
        Ok(Self { target: log_in(tunnel, target, connection, true).await?, _bastion: Some(handle) })
    }
}

async fn log_in(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    host: &Host,
    connection: &Connection,
    lends_agent: bool,
) -> Result<Handle<Trust>, Error> {
    let agent = connection.agent.as_ref();
    let trust = Trust::new(host, agent.filter(|_| lends_agent));
    let mut config = client::Config::default();
    config.preferred = trust.algorithms();
    config.keepalive_interval = Some(KEEPALIVE_INTERVAL);
    config.keepalive_max = MISSED_KEEPALIVES;
    let mut handle = client::connect_stream(Arc::new(config), stream, trust).await?;
    login::authenticate(&mut handle, host, agent).await?;
    Ok(handle)
}

async fn dial(host: &Host, proxy: Option<&Proxy>) -> Result<BufReader<TcpStream>, Error> {
    let first = proxy.map_or((host.name.as_str(), host.port), |proxy| (&proxy.name, proxy.port));
    let socket = tokio::time::timeout(DIAL_TIMEOUT, TcpStream::connect(first)).await;
    let socket = socket.map_err(std::io::Error::from)??;
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    if let Some(proxy) = proxy {
        tunnel(&mut socket, host, proxy).await?;
    }
    Ok(socket)
}

async fn tunnel(socket: &mut BufReader<TcpStream>, host: &Host, proxy: &Proxy) -> Result<(), Error> {
    // Escaped, so that a name cannot add a header.
    let name = host.name.escape_default().to_string();
    let place =
        if name.contains(':') { format!("[{name}]:{}", host.port) } else { format!("{name}:{}", host.port) };
    let login =
        proxy.login.as_ref().map(|it| format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(it)));
    let request = format!("CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{}\r\n", login.unwrap_or_default());
    socket.write_all(request.as_bytes()).await?;
    let mut answer = socket.take(LONGEST_PROXY_ANSWER).lines();
    let status = answer.next_line().await?.unwrap_or_default();
    if status.split(' ').nth(1) != Some("200") {
        return Err(Error::Proxy(status));
    }
    while answer.next_line().await?.is_some_and(|header| !header.is_empty()) {}
    Ok(())
}
