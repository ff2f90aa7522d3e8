//! Running commands on a host over SSH, and copying files to it.

mod dial;
mod login;
mod scp;
#[cfg(test)]
mod tests;
mod trust;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use russh::client::Msg;
use russh::{Channel, ChannelMsg, Pty};
use windlass_provider::{Call, Problem, Problems};

use self::dial::Link;
pub use self::scp::FILE_MODE;
use super::connection::Connection;
use super::transcript::Transcript;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ssh(#[from] russh::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{} cannot be read: {error}", path.display())]
    Local { path: PathBuf, error: io::Error },
    #[error("the host's key is not the one in the connection block, nor signed by it")]
    WrongHostKey,
    #[error("the host accepted none of the credentials for the user {user}")]
    Refused { user: String },
    #[error("the SSH agent failed: {0}")]
    Agent(String),
    #[error("the proxy answered {0:?}")]
    Proxy(String),
    #[error("at the bastion: {0}")]
    Bastion(Box<Error>),
    #[error("no connection to {host} within the timeout of {timeout:?}: {last}")]
    Timeout { host: String, timeout: Duration, last: String },
    #[error("error executing {command:?}: {reason}")]
    Command { command: String, reason: String },
    #[error("upload failed: {0}")]
    Upload(String),
}

impl Error {
    pub fn local(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |error| Self::Local { path: path.into(), error }
    }
}

/// Does the `work` of a provisioner until it is cancelled, and gives its failure as a problem.
pub async fn provision(
    provisioner: &str,
    call: &Call,
    work: impl Future<Output = Result<(), Error>>,
) -> Result<(), Problems> {
    let reason = match call.cancel.run_until_cancelled(work).await {
        Some(Ok(())) => return Ok(()),
        Some(Err(error)) => error.to_string(),
        None => "interrupted".to_owned(),
    };
    Err(Problem::new(format!("{provisioner} provisioner error"), format!("It did not finish: {reason}."))
        .into())
}

/// Dropping it disconnects.
pub struct Session<'a> {
    pub connection: &'a Connection,
    link: Link,
}

impl<'a> Session<'a> {
    /// Tries again after any failure: a new host may take a while to get its keys, or to listen at all.
    pub async fn connect(connection: &'a Connection) -> Result<Self, Error> {
        let (mut last, mut pause) = ("it did not answer".to_owned(), FIRST_PAUSE);
        let keep_trying = async {
            loop {
                match Link::open(connection).await {
                    Ok(link) => return Self { connection, link },
                    Err(error) => last = error.to_string(),
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        let connected = tokio::time::timeout(connection.timeout, keep_trying).await;
        let host = format!("{} port {}", connection.target.name, connection.target.port);
        connected.map_err(|_| Error::Timeout { host, timeout: connection.timeout, last })
    }

    async fn channel(&mut self) -> Result<Channel<Msg>, Error> {
        if let Ok(channel) = self.link.target.channel_open_session().await {
            return Ok(channel);
        }
        // An earlier script may have restarted the host, or its SSH server.
        *self = Self::connect(self.connection).await?;
        Ok(self.link.target.channel_open_session().await?)
    }

    /// Runs a command line on a terminal, which `sudo` often demands.
    pub async fn run(&mut self, call: &Call, command: &str) -> Result<(), Error> {
        let mut channel = self.channel().await?;
        if self.connection.agent.is_some() {
            channel.agent_forward(false).await?;
        }
        if !self.connection.is_windows {
            channel.request_pty(false, "xterm", 80, 40, 0, 0, &[(Pty::ECHO, 0)]).await?;
        }
        channel.exec(true, command).await?;
        let (mut transcript, mut ending) = (Transcript::new(call), Ending::default());
        while let Some(bytes) = ending.next_output(&mut channel).await {
            transcript.push(&bytes);
        }
        transcript.finish();
        ending.verdict().map_err(|reason| Error::Command { command: command.to_owned(), reason })
    }

    /// One word of a command line for the host's shell.
    pub fn quote(&self, word: &str) -> String {
        if word.chars().all(|it| it.is_ascii_alphanumeric() || "/_-.:".contains(it)) {
            word.to_owned()
        } else if self.connection.is_windows {
            // A path there cannot hold a quote, and a backslash before the last one would escape it.
            format!("\"{}\"", word.replace('\\', "/").replace('"', ""))
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    }
}

/// How a remote command ended, gathered from what its channel says.
#[derive(Default)]
struct Ending(Option<Result<(), String>>);

impl Ending {
    /// The next piece of either stream, or `None` once the channel is closed.
    async fn next_output(&mut self, channel: &mut Channel<Msg>) -> Option<Vec<u8>> {
        loop {
            match self.next(channel).await? {
                ChannelMsg::Data { data } | ChannelMsg::ExtendedData { data, .. } => {
                    return Some(data.to_vec());
                }
                _ => {}
            }
        }
    }

    async fn next(&mut self, channel: &mut Channel<Msg>) -> Option<ChannelMsg> {
        let message = channel.wait().await?;
        self.0 = match &message {
            ChannelMsg::ExitStatus { exit_status: 0 } => Some(Ok(())),
            ChannelMsg::ExitStatus { exit_status } => {
                Some(Err(format!("it exited with status {exit_status}")))
            }
            ChannelMsg::ExitSignal { signal_name, .. } => {
                Some(Err(format!("it got the signal {signal_name:?}")))
            }
            ChannelMsg::Failure => Some(Err("the host refused to run it".to_owned())),
            _ => return Some(message),
        };
        (!matches!(message, ChannelMsg::Failure)).then_some(message)
    }

    fn verdict(self) -> Result<(), String> {
        self.0.unwrap_or_else(|| Err("the connection closed before it ended".to_owned()))
    }
}
