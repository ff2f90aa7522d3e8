//! From the settings of a provider block to a client.

mod exec;
mod kubeconfig;

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use crate::Error;

/// How to reach a cluster. Values given here override those of the kubeconfig files; an empty text counts as
/// not given. `KUBECONFIG` and `~/.kube/config` are never read unless named, and the pod's own service
/// account is used only if nothing at all is set.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub config_paths: Vec<PathBuf>,
    pub context: Option<String>,
    pub context_user: Option<String>,
    pub context_cluster: Option<String>,
    pub host: Option<String>,
    pub insecure: bool,
    pub tls_server_name: Option<String>,
    /// PEM, as are the next two.
    pub ca_certificate: Option<String>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    pub exec: Option<ExecPlugin>,
    pub proxy_url: Option<String>,
}

/// A program that prints credentials.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ExecPlugin {
    pub api_version: String,
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Settings {
    pub fn from_kubeconfig(path: impl Into<PathBuf>) -> Self {
        Self { config_paths: vec![path.into()], ..Self::default() }
    }

    /// The namespace of the chosen context, if the kubeconfig files can be read and give one.
    pub fn context_namespace(&self) -> Option<String> {
        let file = kubeconfig::read_all(&self.config_paths).ok()?;
        let name = given(&self.context).or(given(&file.current_context))?;
        file.contexts.iter().find(|entry| entry.name == name)?.context.as_ref()?.namespace.clone()
    }

    /// Fills what is not given from the `KUBE_*` variables, as `variable` reports them. Those that name
    /// kubeconfig files are the caller's, since each provider reads them in its own way.
    pub fn or_environment(mut self, variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        for (name, setting) in [
            ("KUBE_CTX", &mut self.context),
            ("KUBE_CTX_AUTH_INFO", &mut self.context_user),
            ("KUBE_CTX_CLUSTER", &mut self.context_cluster),
            ("KUBE_HOST", &mut self.host),
            ("KUBE_TLS_SERVER_NAME", &mut self.tls_server_name),
            ("KUBE_CLUSTER_CA_CERT_DATA", &mut self.ca_certificate),
            ("KUBE_CLIENT_CERT_DATA", &mut self.client_certificate),
            ("KUBE_CLIENT_KEY_DATA", &mut self.client_key),
            ("KUBE_USER", &mut self.username),
            ("KUBE_PASSWORD", &mut self.password),
            ("KUBE_TOKEN", &mut self.token),
            ("KUBE_PROXY_URL", &mut self.proxy_url),
        ] {
            if given(setting).is_none() {
                *setting = variable(name).or(setting.take());
            }
        }
        self
    }
}

fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.is_empty())
}

#[derive(Clone)]
pub(crate) struct Connection {
    pub client: kube::Client,
    pub server: String,
    /// When the credentials must be fetched again.
    pub renew_at: Option<Timestamp>,
    /// Whether connecting again could give other credentials.
    pub renewable: bool,
}

pub(crate) async fn connect(settings: &Settings) -> Result<Connection, Error> {
    let mut config = kubeconfig::resolve(settings)?;
    // Retries are ours: the library's would also repeat writes that may have happened.
    config.default_retry = false;
    let user = &mut config.auth_info;
    let mut renew_at = None;
    // The library runs a plugin three times for each client and quotes its output in errors.
    let plugin = user.exec.take().filter(|_| !kubeconfig::has_static_credentials(user));
    if let Some(plugin) = &plugin {
        renew_at = exec::authenticate(plugin, user).await?;
    }
    let token_file = user.token_file.take();
    if let Some(path) = &token_file {
        let token = std::fs::read_to_string(path)
            .map_err(|error| Error::Settings(format!("cannot read the token file {path}: {error}")))?;
        user.token = Some(token.trim().into());
        renew_at = Some(Timestamp::now() + SignedDuration::from_mins(1));
    }
    let url = &config.cluster_url;
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let server = format!("{}://{}{port}", url.scheme_str().unwrap_or("http"), url.host().unwrap_or_default());
    let client = kube::Client::try_from(config).map_err(|error| Error::Settings(error.to_string()))?;
    Ok(Connection { client, server, renew_at, renewable: plugin.is_some() || token_file.is_some() })
}
