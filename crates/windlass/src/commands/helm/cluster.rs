//! The flags that name a cluster, and say what to ask it.

use std::path::PathBuf;

use windlass_cluster::Settings;

use crate::{Outcome, failed};

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// Take the version and APIs from the cluster, and check that it could install the result
    #[arg(long)]
    pub validate: bool,
    /// With --validate, accept objects that belong to something else
    #[arg(long)]
    pub take_ownership: bool,
    /// With `server`, the function lookup asks the cluster
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "client", value_parser = ["client", "true", "server", "none", "false"])]
    pub dry_run: Option<String>,
    /// In the place of $KUBECONFIG and ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use
    #[arg(long, env = "HELM_KUBECONTEXT", value_name = "NAME")]
    kube_context: Option<String>,
    /// The API server's address
    #[arg(long, env = "HELM_KUBEAPISERVER", value_name = "URL")]
    kube_apiserver: Option<String>,
    /// A bearer token
    #[arg(long, env = "HELM_KUBETOKEN", hide_env_values = true, value_name = "TOKEN")]
    kube_token: Option<String>,
    /// The certificates to trust
    #[arg(long, env = "HELM_KUBECAFILE", value_name = "FILE")]
    kube_ca_file: Option<PathBuf>,
    /// The name that the server's certificate must have
    #[arg(long, env = "HELM_KUBETLS_SERVER_NAME", value_name = "NAME")]
    kube_tls_server_name: Option<String>,
    /// Trust any certificate
    #[arg(long)]
    kube_insecure_skip_tls_verify: bool,
}

impl ClusterFlags {
    pub fn settings(&self) -> Outcome<Settings> {
        let listed = std::env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty());
        let mut config_paths: Vec<_> = match listed {
            Some(paths) => std::env::split_paths(&paths).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        };
        config_paths.retain(|path| path.exists());
        let authority = self.kube_ca_file.as_ref().map(std::fs::read_to_string).transpose();
        Ok(Settings {
            config_paths: self.kubeconfig.clone().map_or(config_paths, |path| vec![path]),
            context: self.kube_context.clone(),
            host: self.kube_apiserver.clone(),
            token: self.kube_token.clone(),
            ca_certificate: authority.map_err(failed("Invalid --kube-ca-file"))?,
            tls_server_name: self.kube_tls_server_name.clone(),
            insecure: self.kube_insecure_skip_tls_verify,
            ..Settings::default()
        })
    }
}
