//! The flags that say where the chart is.

use std::path::PathBuf;

use windlass_helm::repository::{Access, HelmPaths, Reference, Repositories, default_keyring};

#[derive(clap::Args)]
pub struct ChartFlags {
    /// The repository to look in
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// A version or a range; the newest by default
    #[arg(long)]
    version: Option<String>,
    /// Let the newest version be a prerelease
    #[arg(long)]
    devel: bool,
    /// Fetch the dependencies of a folder that lacks some
    #[arg(long)]
    dependency_update: bool,
    /// Check the package's signature
    #[arg(long)]
    verify: bool,
    /// The public keys to check it with
    #[arg(long, value_name = "FILE")]
    keyring: Option<PathBuf>,
    /// The user name for the repository
    #[arg(long)]
    username: Option<String>,
    /// The password for the repository
    #[arg(long)]
    password: Option<String>,
    /// Send them to other hosts that the repository names too
    #[arg(long)]
    pass_credentials: bool,
    /// The certificates to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<String>,
    /// A client certificate
    #[arg(long, value_name = "FILE")]
    cert_file: Option<String>,
    /// Its key
    #[arg(long, value_name = "FILE")]
    key_file: Option<String>,
    /// Trust any certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,
    /// Talk to an OCI registry without TLS
    #[arg(long)]
    plain_http: bool,
    /// The file that `helm registry login` writes
    #[arg(long, value_name = "FILE")]
    registry_config: Option<PathBuf>,
    /// The file that `helm repo add` writes
    #[arg(long, value_name = "FILE")]
    repository_config: Option<PathBuf>,
    /// The folder that `helm repo update` writes
    #[arg(long, value_name = "DIR")]
    repository_cache: Option<PathBuf>,
}

impl ChartFlags {
    pub fn reference(self, chart: &str) -> (Repositories, Reference) {
        let Self { registry_config, repository_config, repository_cache, .. } = self;
        let access = Access {
            username: self.username.unwrap_or_default(),
            password: self.password.unwrap_or_default(),
            pass_credentials: self.pass_credentials,
            ca_file: self.ca_file.unwrap_or_default(),
            cert_file: self.cert_file.unwrap_or_default(),
            key_file: self.key_file.unwrap_or_default(),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
            plain_http: self.plain_http,
        };
        let reference = Reference {
            chart: chart.into(),
            repository: self.repo.unwrap_or_default(),
            version: self.version.unwrap_or_default(),
            devel: self.devel,
            access,
            keyring: self.verify.then(|| self.keyring.unwrap_or_else(default_keyring)),
            update_dependencies: self.dependency_update,
        };
        (
            Repositories::new(HelmPaths {
                repository_config,
                repository_cache,
                registry_config,
                plugins: None,
            }),
            reference,
        )
    }
}
