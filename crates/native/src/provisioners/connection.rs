//! The `connection` block.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use russh::keys::{Certificate, PrivateKey, PublicKey, decode_secret_key};
use windlass_provider::{Attribute, Block, Call, Problem};
use windlass_value::{Type, Value};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// The arguments of every type of connection, WinRM's included.
pub static SCHEMA: LazyLock<Block> = LazyLock::new(|| {
    let strings = [
        "type",
        "user",
        "password",
        "timeout",
        "script_path",
        "target_platform",
        "private_key",
        "certificate",
        "host_key",
        "agent_identity",
        "proxy_scheme",
        "proxy_host",
        "proxy_user_name",
        "proxy_user_password",
        "bastion_host",
        "bastion_host_key",
        "bastion_user",
        "bastion_password",
        "bastion_private_key",
        "bastion_certificate",
        "cacert",
    ];
    let optional = (strings.map(|name| (name, Type::String)).into_iter())
        .chain(["port", "proxy_port", "bastion_port"].map(|name| (name, Type::Number)))
        .chain(["agent", "https", "insecure", "use_ntlm"].map(|name| (name, Type::Bool)))
        .map(|(name, ty)| (name, Attribute::optional(ty)));
    Block::new(optional.chain([("host", Attribute::required(Type::String))]))
});

pub struct Connection {
    pub target: Host,
    pub bastion: Option<Host>,
    pub proxy: Option<Proxy>,
    pub agent: Option<Agent>,
    /// How long to keep trying to connect.
    pub timeout: Duration,
    pub is_windows: bool,
    /// Where `%RAND%` stands for a random number.
    pub script_path: String,
}

pub struct Host {
    pub name: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    pub private_key: Option<Arc<PrivateKey>>,
    pub certificate: Option<Certificate>,
    /// The host's own key, or that of the authority which signed it. Without it, any host is accepted.
    pub host_key: Option<PublicKey>,
}

pub struct Proxy {
    pub name: String,
    pub port: u16,
    /// `USER:PASSWORD`
    pub login: Option<String>,
}

pub struct Agent {
    pub socket: PathBuf,
    /// The file or comment of the key to try first.
    pub identity: Option<String>,
}

impl Connection {
    pub fn parse(call: &Call, block: &Value) -> Result<Self, Problem> {
        if block.is_null() {
            return Err(invalid("This provisioner needs a connection block, in itself or in its resource."));
        }
        match text(block, "type").unwrap_or("ssh") {
            "ssh" => {}
            "winrm" => {
                let detail = "windlass does not implement WinRM connections. \
                              Use type = \"ssh\" with target_platform = \"windows\".";
                return Err(Problem::new("Not implemented", detail));
            }
            _ => return Err(invalid("The type must be \"ssh\".")),
        }
        let (is_windows, script_path) = match text(block, "target_platform").unwrap_or("unix") {
            "unix" => (false, "/tmp/terraform_%RAND%.sh"),
            "windows" => (true, "C:/windows/temp/terraform_%RAND%.cmd"),
            _ => return Err(invalid("The target_platform must be \"unix\" or \"windows\".")),
        };
        Ok(Self {
            target: Host::parse(block, "")?,
            bastion: text(block, "bastion_host").map(|_| Host::parse(block, "bastion_")).transpose()?,
            proxy: text(block, "proxy_host").map(|name| Proxy::parse(block, name)).transpose()?,
            agent: Agent::parse(block)?,
            timeout: timeout(call, block),
            is_windows,
            script_path: text(block, "script_path").unwrap_or(script_path).to_owned(),
        })
    }
}

impl Host {
    /// An argument that is not set with the `prefix` is taken from the one without.
    fn parse(block: &Value, prefix: &str) -> Result<Self, Problem> {
        let own = |name| text(block, &format!("{prefix}{name}")).or_else(|| text(block, name));
        let unreadable = |name: &str, error: &dyn std::error::Error| {
            invalid(format!("The {prefix}{name} cannot be read: {error}. Give the content of its file."))
        };
        let private_key = own("private_key")
            .map(|it| decode_secret_key(it.trim(), None).map_err(|error| unreadable("private_key", &error)));
        let certificate = own("certificate").map(|it| {
            Certificate::from_openssh(it.trim()).map_err(|error| unreadable("certificate", &error))
        });
        let host_key = own("host_key")
            .map(|it| PublicKey::from_openssh(it.trim()).map_err(|error| unreadable("host_key", &error)));
        let name = own("host").ok_or_else(|| invalid("The host must not be empty."))?;
        Ok(Self {
            name: name.trim_matches(['[', ']']).to_owned(),
            port: port(block, &format!("{prefix}port"))?.or(port(block, "port")?).unwrap_or(22),
            user: own("user").unwrap_or("root").to_owned(),
            password: own("password").map(str::to_owned),
            private_key: private_key.transpose()?.map(Arc::new),
            certificate: certificate.transpose()?,
            host_key: host_key.transpose()?,
        })
    }
}

impl Proxy {
    fn parse(block: &Value, name: &str) -> Result<Self, Problem> {
        // The peers speak plain HTTP to the proxy under either scheme.
        if !matches!(text(block, "proxy_scheme"), None | Some("http" | "https")) {
            return Err(invalid("The proxy_scheme must be \"http\" or \"https\"."));
        }
        let password = text(block, "proxy_user_password").unwrap_or_default();
        Ok(Self {
            name: name.to_owned(),
            port: port(block, "proxy_port")?.ok_or_else(|| invalid("A proxy_host needs a proxy_port."))?,
            login: text(block, "proxy_user_name").map(|user| format!("{user}:{password}")),
        })
    }
}

impl Agent {
    fn parse(block: &Value) -> Result<Option<Self>, Problem> {
        let socket = std::env::var_os("SSH_AUTH_SOCK").filter(|it| !it.is_empty());
        match (block.attr("agent").as_bool(), socket) {
            (Some(true), None) => Err(invalid("It asks for an SSH agent, and SSH_AUTH_SOCK is not set.")),
            (Some(false), _) | (None, None) => Ok(None),
            (_, Some(socket)) => Ok(Some(Self {
                socket: socket.into(),
                identity: text(block, "agent_identity").map(str::to_owned),
            })),
        }
    }
}

fn invalid(detail: impl std::fmt::Display) -> Problem {
    Problem::new("Invalid connection block", detail)
}

/// An empty string counts as not set, and so does port 0.
fn text<'a>(block: &'a Value, name: &str) -> Option<&'a str> {
    block.attr(name).as_str().filter(|it| !it.is_empty())
}

fn port(block: &Value, name: &str) -> Result<Option<u16>, Problem> {
    let Some(given) = block.attr(name).as_number() else { return Ok(None) };
    let port = given.to_i64().and_then(|it| u16::try_from(it).ok());
    let port = port.ok_or_else(|| invalid(format!("The {name} must be a whole number from 1 to 65535.")))?;
    Ok((port != 0).then_some(port))
}

/// One that cannot be read is not an error, as the peers accept it.
fn timeout(call: &Call, block: &Value) -> Duration {
    let Some(given) = text(block, "timeout") else { return DEFAULT_TIMEOUT };
    windlass_go::duration::parse(given).unwrap_or_else(|| {
        let detail = "It is not a duration such as \"30s\" or \"5m\", so the default of 5m applies.";
        call.observer.warn(Problem::new("Invalid connection timeout", detail));
        DEFAULT_TIMEOUT
    })
}
