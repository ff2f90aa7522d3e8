//! A plugin's process, from its start to its end.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use windlass_value::addr::ProviderSource;

use crate::connection::{Address, Connection, Label, Network};
use crate::tls::Credentials;

/// Not a secret: it only tells a plugin that it was not started by hand.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const START_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// The plugin's own children can keep its stderr open after it has ended.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);
const LONGEST_LINE: u64 = 1 << 20;
/// How the Go runtime begins a stack trace.
const TRACE_OPENINGS: [&str; 7] =
    ["panic: ", "fatal error: ", "SIGSEGV: ", "SIGBUS: ", "SIGILL: ", "SIGABRT: ", "SIGQUIT: "];
const LINES_OF_TRACE: usize = 100;
const LINES_WITHOUT_TRACE: usize = 20;

/// How a process ended, for the calls that it left without an answer.
#[derive(Default)]
pub struct Fate {
    ended: CancellationToken,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    status: String,
    /// The start of a stack trace, or else the last lines printed.
    lines: VecDeque<String>,
    has_trace: bool,
}

impl Fate {
    fn record(&self) -> parking_lot::MutexGuard<'_, Record> {
        self.record.lock()
    }

    fn hear(&self, line: &str) {
        let mut record = self.record();
        if !record.has_trace && TRACE_OPENINGS.iter().any(|it| line.starts_with(it)) {
            record.has_trace = true;
            record.lines.clear();
        }
        // Log records can hold requests with their secrets.
        let is_logged =
            line.starts_with('{') || ["[TRACE]", "[DEBUG]", "[INFO]"].iter().any(|it| line.contains(it));
        if !is_logged && record.lines.len() < LINES_OF_TRACE {
            record.lines.push_back(line.to_owned());
        }
        if !record.has_trace && record.lines.len() > LINES_WITHOUT_TRACE {
            record.lines.pop_front();
        }
    }

    /// Its exit status, and for the first to ask, what it printed. `None` if it does not end soon.
    pub async fn account(&self) -> Option<String> {
        timeout(EXIT_TIMEOUT, self.ended.cancelled()).await.ok()?;
        let mut record = self.record();
        let printed = Vec::from(std::mem::take(&mut record.lines)).join("\n");
        let heading = match record.has_trace {
            _ if printed.is_empty() => "",
            true => " This is a fault in the plugin: send its maintainers this stack trace.\n\n",
            false => " It printed:\n\n",
        };
        Some(format!("{}.{heading}{printed}", record.status))
    }
}

/// Dropping it kills the process.
pub struct Process {
    child: Child,
    credentials: Credentials,
    label: Label,
    fate: Arc<Fate>,
    stderr: Option<JoinHandle<()>>,
}

impl Process {
    /// The process is tied to the calling thread, and is killed when that ends.
    pub fn spawn(path: &Path, source: &ProviderSource, label: Label) -> io::Result<Self> {
        let credentials = Credentials::generate().map_err(io::Error::other)?;
        let mut command = Command::new(path);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).envs([
            ("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE),
            ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
            ("PLUGIN_MIN_PORT", "10000"),
            ("PLUGIN_MAX_PORT", "25000"),
            ("PLUGIN_CLIENT_CERT", &credentials.certificate_pem()),
        ]);
        if label.log.is_none() {
            // Unless told, a plugin formats every trace record for us to throw away.
            let own = format!("TF_LOG_PROVIDER_{}", source.name.to_uppercase().replace('-', "_"));
            command.env("TF_LOG_SDK", "off").env(own, "off");
        }
        #[cfg(target_os = "linux")]
        die_with_this_thread(&mut command);

        let (mut child, fate) = (command.spawn()?, Arc::<Fate>::default());
        let stderr = child.stderr.take().map(|it| tokio::spawn(listen(it, label.clone(), fate.clone())));
        Ok(Self { child, credentials, label, fate, stderr })
    }

    /// The error is the rest of a sentence on why the plugin did not start.
    pub async fn connect(&mut self) -> Result<Connection, String> {
        let mut stdout = BufReader::new(self.child.stdout.take().ok_or("it was connected to already")?);
        let mut line = Vec::new();
        if timeout(START_TIMEOUT, next_line(&mut stdout, &mut line)).await.is_err() {
            return Err(format!("it gave no handshake within {START_TIMEOUT:?}."));
        }
        if line.is_empty() {
            self.end_within(EXIT_TIMEOUT).await;
            return Err(format!("it ended with {}", self.fate.account().await.unwrap_or_default()));
        }
        tokio::spawn(listen(stdout, self.label.clone(), self.fate.clone()));
        let (address, certificate) =
            parse_handshake(String::from_utf8_lossy(&line).trim()).map_err(|reason| reason + ".")?;
        let tls = Some((&self.credentials, certificate));
        let opening = Connection::open(&address, tls, self.label.clone(), Some(self.fate.clone()));
        let opened = timeout(START_TIMEOUT, opening).await.map_err(io::Error::from).flatten();
        let connection = opened.map_err(|error| format!("connecting to it failed: {error}."))?;
        if address.network == Network::Unix {
            // Nobody else should connect, and a plugin that is killed would leave the file behind.
            let _ = std::fs::remove_file(&address.place);
        }
        Ok(connection)
    }

    /// Returns when the process has ended, by itself or because it was `released`.
    pub async fn serve(mut self, connection: &Connection, released: &CancellationToken) {
        let until_released = async {
            tokio::select! {
                () = released.cancelled() => {}
                ((), ()) = async { (connection.drain_output().await, released.cancelled().await) } => {}
            }
            let _ = timeout(EXIT_TIMEOUT, connection.ask_to_exit()).await;
        };
        tokio::select! {
            _ = self.child.wait() => {}
            () = until_released => {}
        }
        self.end_within(EXIT_TIMEOUT).await;
    }

    /// Waits for the process, kills it after `grace`, and records how it ended.
    pub async fn end_within(&mut self, grace: Duration) {
        if timeout(grace, self.child.wait()).await.is_err() {
            let _ = self.child.start_kill();
        }
        let status = self.child.wait().await;
        if let Some(stderr) = self.stderr.take() {
            let _ = timeout(DRAIN_TIMEOUT, stderr).await;
        }
        self.fate.record().status = status.map_or_else(|error| error.to_string(), |it| it.to_string());
        self.fate.ended.cancel();
    }
}

/// Has the kernel kill the plugin, so that it ends even if windlass is given no time to end it.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask for this signal, between fork and exec")]
fn die_with_this_thread(command: &mut Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let ask = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before we asked.
        if getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(ask) };
}

/// Leaves `line` empty at the end of the stream.
async fn next_line(stream: &mut (impl AsyncBufReadExt + Unpin), line: &mut Vec<u8>) {
    line.clear();
    let _ = stream.take(LONGEST_LINE).read_until(b'\n', line).await;
}

async fn listen(stream: impl AsyncRead + Unpin, label: Label, fate: Arc<Fate>) {
    let (mut stream, mut bytes) = (BufReader::new(stream), Vec::new());
    loop {
        next_line(&mut stream, &mut bytes).await;
        if bytes.is_empty() {
            return;
        }
        let line = String::from_utf8_lossy(bytes.trim_ascii_end());
        fate.hear(&line);
        if let Some(log) = &label.log {
            log.relay(&label.name, &line);
        }
    }
}

/// `1|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE`
fn parse_handshake(line: &str) -> Result<(Address, Vec<u8>), String> {
    let ["1", protocol, network, place, ref rest @ ..] = line.split('|').collect::<Vec<_>>()[..] else {
        return Err(format!("it printed {line:?} where a provider prints its handshake"));
    };
    let address = Address { protocol: protocol.parse()?, network: network.parse()?, place: place.to_owned() };
    match rest {
        ["grpc", certificate, ..] if !certificate.is_empty() => STANDARD_NO_PAD
            .decode(certificate)
            .map(|certificate| (address, certificate))
            .map_err(|error| format!("its certificate cannot be read: {error}")),
        _ => Err("it does not offer gRPC over TLS".to_owned()),
    }
}
