//! Merges kubeconfig files and explicit settings by the rules of the Go client.

use std::collections::HashMap;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Config;
use kube::config::{
    AuthInfo, Cluster, Context, ExecConfig, Kubeconfig, KubeconfigError, NamedAuthInfo, NamedCluster,
    NamedContext,
};

use super::{Settings, given};
use crate::Error;

pub(super) fn resolve(settings: &Settings) -> Result<Config, Error> {
    if *settings == Settings::default() && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
        return Config::incluster().map_err(|error| Error::Settings(error.to_string()));
    }
    let (mut cluster, mut user) = if settings.config_paths.is_empty() {
        Default::default()
    } else {
        select(read_all(&settings.config_paths)?, settings)?
    };
    override_cluster(&mut cluster, settings)?;
    override_user(&mut user, settings);

    let Some(server) = cluster.server.as_deref().filter(|server| !server.is_empty()) else {
        if let Some(path) = settings.config_paths.first() {
            let remedy = "names no cluster. Give it a current context, or set `config_context`";
            return Err(Error::Settings(format!("the kubeconfig {} {remedy}", path.display())));
        }
        let remedy = "no cluster is named. Set `host` or `config_path` in the provider block, or the \
                      environment variable KUBE_CONFIG_PATH";
        return Err(Error::Settings(remedy.into()));
    };
    if !server.starts_with("https://") {
        // Credentials never travel unencrypted.
        user = AuthInfo::default();
    }
    let has_own_proxy = given(&cluster.proxy_url).is_some();
    let mut config = Config::try_from(single_context(cluster, user)).map_err(unusable)?;
    if !has_own_proxy && config.cluster_url.host().is_some_and(windlass_system::is_loopback) {
        config.proxy_url = None;
    }
    Ok(config)
}

pub(super) fn has_static_credentials(user: &AuthInfo) -> bool {
    user.token.is_some()
        || [&user.token_file, &user.username, &user.client_certificate, &user.client_certificate_data]
            .into_iter()
            .any(|setting| given(setting).is_some())
}

/// Of several files, missing ones are passed over and the first to define a name wins.
pub(super) fn read_all(paths: &[PathBuf]) -> Result<Kubeconfig, Error> {
    let mut merged = Kubeconfig::default();
    for path in
        paths.iter().map(windlass_go::path::expand_home).filter(|path| paths.len() == 1 || path.exists())
    {
        let mut file = Kubeconfig::read_from(&path).map_err(|error| match error {
            // The parser's own message quotes the file, tokens and all.
            KubeconfigError::Parse(error) => {
                let line = error.location().map(|at| format!(", line {}", at.line())).unwrap_or_default();
                Error::Settings(format!("{}{line}: this is not a valid kubeconfig", path.display()))
            }
            KubeconfigError::ReadConfig(error, _) => {
                Error::Settings(format!("cannot read the kubeconfig {}: {error}", path.display()))
            }
            other => unusable(other),
        })?;
        file.current_context.take_if(|name| name.is_empty());
        merged = merged.merge(file).map_err(unusable)?;
    }
    Ok(merged)
}

fn select(file: Kubeconfig, settings: &Settings) -> Result<(Cluster, AuthInfo), Error> {
    let missing = |what, name| Error::Settings(format!("the kubeconfig has no {what} named {name:?}"));
    let context = match given(&settings.context).or(given(&file.current_context)) {
        Some(name) => match file.contexts.iter().find(|entry| entry.name == name) {
            Some(entry) => entry.context.clone().unwrap_or_default(),
            None => {
                let known: Vec<_> = file.contexts.iter().map(|entry| &entry.name).collect();
                return Err(Error::Settings(format!(
                    "the kubeconfig has no context named {name:?}, only {known:?}"
                )));
            }
        },
        None => Context::default(),
    };
    let cluster = match given(&settings.context_cluster).unwrap_or(&context.cluster) {
        "" => None,
        name => {
            let entry = file.clusters.into_iter().find(|entry| entry.name == name);
            entry.ok_or_else(|| missing("cluster", name))?.cluster
        }
    };
    let find_user = |name: &str| file.auth_infos.into_iter().find(|entry| entry.name == name);
    let user = match given(&settings.context_user) {
        Some(name) => Some(find_user(name).ok_or_else(|| missing("user", name))?),
        None => given(&context.user).and_then(find_user),
    };
    Ok((cluster.unwrap_or_default(), user.and_then(|entry| entry.auth_info).unwrap_or_default()))
}

fn override_cluster(cluster: &mut Cluster, settings: &Settings) -> Result<(), Error> {
    let authority = given(&settings.ca_certificate);
    if authority.is_some_and(|pem| !pem.contains("-----BEGIN CERTIFICATE-----")) {
        let remedy = "`cluster_ca_certificate` is not a PEM certificate; if it is base64, use base64decode()";
        return Err(Error::Settings(remedy.into()));
    }
    if settings.insecure && authority.is_some() {
        return Err(Error::Settings("`insecure` and `cluster_ca_certificate` exclude each other".into()));
    }
    if settings.insecure || authority.is_some() {
        cluster.insecure_skip_tls_verify = Some(settings.insecure);
        cluster.certificate_authority = None;
        cluster.certificate_authority_data = authority.map(|pem| BASE64_STANDARD.encode(pem));
    }
    if let Some(host) = given(&settings.host) {
        let uses_tls = settings.insecure || authority.or(given(&settings.client_certificate)).is_some();
        let scheme = match (host.contains("://"), uses_tls) {
            (true, _) => "",
            (false, true) => "https://",
            (false, false) => "http://",
        };
        cluster.server = Some(format!("{scheme}{host}"));
        cluster.tls_server_name = None;
    }
    if let Some(name) = given(&settings.tls_server_name) {
        cluster.tls_server_name = Some(name.into());
    }
    cluster.proxy_url = given(&cluster.proxy_url).or(given(&settings.proxy_url)).map(String::from);
    Ok(())
}

fn override_user(user: &mut AuthInfo, settings: &Settings) {
    if let Some(pem) = given(&settings.client_certificate) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(pem));
    }
    if let Some(pem) = given(&settings.client_key) {
        user.client_key_data = Some(BASE64_STANDARD.encode(pem).into());
    }
    if let Some(username) = given(&settings.username) {
        user.username = Some(username.into());
    }
    if let Some(password) = given(&settings.password) {
        user.password = Some(password.into());
    }
    if let Some(token) = given(&settings.token) {
        user.token = Some(token.trim().into());
        user.token_file = None;
    }
    if let Some(plugin) = &settings.exec {
        let variable = |(name, value): (&String, &String)| {
            HashMap::from([("name".to_owned(), name.clone()), ("value".to_owned(), value.clone())])
        };
        user.exec = Some(ExecConfig {
            api_version: Some(plugin.api_version.clone()),
            command: Some(plugin.command.clone()),
            args: Some(plugin.args.clone()),
            env: Some(plugin.env.iter().map(variable).collect()),
            ..ExecConfig::default()
        });
    }
}

fn single_context(cluster: Cluster, user: AuthInfo) -> Kubeconfig {
    let name = || "selected".to_owned();
    let context = Context { cluster: name(), user: Some(name()), ..Context::default() };
    Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..Default::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    }
}

fn unusable(error: KubeconfigError) -> Error {
    Error::Settings(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_CLUSTERS: &str = "
current-context: a
clusters:
- {name: a, cluster: {server: 'https://127.0.0.1:1'}}
- {name: b, cluster: {server: 'https://127.0.0.1:2'}}
contexts: [{name: a, context: {cluster: a, user: me}}, {name: b, context: {cluster: b, user: me}}]
users: [{name: me, user: {token: planted}}]
";

    fn resolved(text: &str, change: impl FnOnce(&mut Settings)) -> Result<Config, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut settings = Settings::from_kubeconfig(file.path());
        change(&mut settings);
        resolve(&settings).map_err(|error| error.to_string())
    }

    #[test]
    fn the_named_context_is_used_and_never_another() {
        let port = |context: &str| {
            resolved(TWO_CLUSTERS, |s| s.context = Some(context.into())).map(|c| c.cluster_url.port_u16())
        };
        assert_eq!((port(""), port("b")), (Ok(Some(1)), Ok(Some(2))));
        assert!(port("c").unwrap_err().contains("no context named \"c\""));
    }

    #[test]
    fn an_empty_host_names_no_cluster() {
        let error = resolve(&Settings { host: Some(String::new()), ..Settings::default() }).unwrap_err();
        assert!(error.to_string().contains("no cluster is named"));
    }

    #[test]
    fn credentials_need_tls() {
        let token =
            |host: &str| resolved(TWO_CLUSTERS, |s| s.host = Some(host.into())).unwrap().auth_info.token;
        assert!(token("https://127.0.0.1:3").is_some() && token("http://127.0.0.1:3").is_none());
    }

    #[test]
    fn a_broken_file_is_not_quoted() {
        let error = resolved(&TWO_CLUSTERS.replace("planted}", "planted"), |_| {}).unwrap_err();
        assert!(error.contains("line 7") && !error.contains("planted"), "{error}");
    }

    #[test]
    fn files_as_editors_save_them_are_read() {
        let text = format!("\u{feff}{}", TWO_CLUSTERS.trim().replace('\n', "\r\n"));
        assert_eq!(resolved(&text, |_| {}).unwrap().cluster_url.port_u16(), Some(1));
    }

    #[test]
    fn variables_fill_only_what_is_not_given() {
        let settings = Settings { token: Some("own".into()), ..Settings::default() }
            .or_environment(|name| ["KUBE_TOKEN", "KUBE_HOST"].contains(&name).then(|| "variable".into()));
        assert_eq!((given(&settings.token), given(&settings.host)), (Some("own"), Some("variable")));
    }
}
