//! The `provider "helm"` block.

use windlass_cluster::{ExecPlugin, Settings};
use windlass_helm::release::Driver;
use windlass_helm::repository::{Access, HelmPaths, Repositories};
use windlass_provider::{Problem, Problems};
use windlass_value::{Path, Value};

use super::fields::{flag, nested, text, texts, variable};
use super::schema::Edition;

pub struct ProviderSettings {
    /// `None` while any part of it is unknown.
    pub target: Option<(Settings, Driver)>,
    pub repositories: Repositories,
    pub reaches_repositories: bool,
    pub stores_manifest: bool,
}

pub fn validate_provider(config: &Value) -> Result<(), Problems> {
    let mut problems = Vec::from_iter(driver(config).err());
    let kubernetes = nested(config, "kubernetes");
    if !text(kubernetes, "config_path").is_empty() && !kubernetes.attr("config_paths").items().is_empty() {
        let conflict =
            Problem::new("Conflicting arguments", "Set either `config_path` or `config_paths`, not both.");
        problems.push(conflict.at(Path::attr("kubernetes")));
    }
    Problems(problems).into_result()
}

pub fn provider_settings(edition: Edition, config: &Value) -> Result<ProviderSettings, Problems> {
    validate_provider(config)?;
    let are_known = |names: &[&str]| names.iter().all(|name| config.attr(name).is_wholly_known());
    let target = match are_known(&["kubernetes", "helm_driver"]) {
        true => Some((cluster_settings(edition, nested(config, "kubernetes")), driver(config)?)),
        false => None,
    };
    // Helm's own variables apply where these give nothing.
    let path = |name: &str| {
        let own_variable =
            || variable(&format!("HELM_{}", name.to_uppercase())).filter(|_| !edition.is_legacy());
        given(config, name).or_else(own_variable).filter(|path| !path.is_empty()).map(Into::into)
    };
    let paths = HelmPaths {
        repository_config: path("repository_config_path"),
        repository_cache: path("repository_cache"),
        registry_config: path("registry_config_path"),
        plugins: path("plugins_path"),
    };
    let login = |entry: &Value| {
        let [url, username, password] =
            ["url", "username", "password"].map(|name| text(entry, name).to_owned());
        (url, Access { username, password, ..Access::default() })
    };
    let logins = ["registry", "registries"].into_iter().flat_map(|name| config.attr(name).items()).map(login);
    let experiments = nested(config, "experiments");
    let by_variable = edition.is_legacy() && !experiments.is_null() && is_true("TF_X_HELM_MANIFEST");
    Ok(ProviderSettings {
        target,
        repositories: Repositories::new(paths).with_logins(logins.collect()),
        reaches_repositories: are_known(&[
            "plugins_path",
            "registries",
            "registry",
            "registry_config_path",
            "repository_cache",
            "repository_config_path",
        ]),
        stores_manifest: experiments.attr("manifest").as_bool().unwrap_or(by_variable),
    })
}

/// Which files are read decides which cluster is changed, so this follows each family exactly.
fn config_paths(edition: Edition, kubernetes: &Value) -> Vec<String> {
    let single = given(kubernetes, "config_path").filter(|path| !path.is_empty() || !edition.is_legacy());
    let single = single.or_else(|| variable("KUBE_CONFIG_PATH")).filter(|path| !path.is_empty());
    let several = texts(kubernetes.attr("config_paths"));
    let of_variable = variable("KUBE_CONFIG_PATHS").map(|paths| paths.split(':').map(String::from).collect());
    match single {
        _ if !edition.is_legacy() => {
            of_variable.unwrap_or_else(|| single.into_iter().chain(several).collect())
        }
        Some(path) => vec![path],
        None if several.is_empty() => of_variable.unwrap_or_default(),
        None => several,
    }
}

fn cluster_settings(edition: Edition, kubernetes: &Value) -> Settings {
    let exec = Some(nested(kubernetes, "exec")).filter(|exec| !exec.is_null()).map(|exec| {
        let variables = exec.attr("env").fields().iter();
        ExecPlugin {
            api_version: text(exec, "api_version").into(),
            command: text(exec, "command").into(),
            args: texts(exec.attr("args")),
            env: variables
                .filter_map(|(name, value)| Some((name.to_string(), value.as_str()?.to_owned())))
                .collect(),
        }
    });
    let settings = Settings {
        config_paths: config_paths(edition, kubernetes).into_iter().map(Into::into).collect(),
        context: given(kubernetes, "config_context"),
        context_user: given(kubernetes, "config_context_auth_info"),
        context_cluster: given(kubernetes, "config_context_cluster"),
        host: given(kubernetes, "host"),
        insecure: flag(kubernetes, "insecure")
            || (kubernetes.attr("insecure").is_null() && is_true("KUBE_INSECURE")),
        tls_server_name: given(kubernetes, "tls_server_name"),
        ca_certificate: given(kubernetes, "cluster_ca_certificate"),
        client_certificate: given(kubernetes, "client_certificate"),
        client_key: given(kubernetes, "client_key"),
        username: given(kubernetes, "username"),
        password: given(kubernetes, "password"),
        token: given(kubernetes, "token"),
        proxy_url: given(kubernetes, "proxy_url"),
        exec,
    };
    settings.or_environment(|name| variable(name).filter(|_| !name.starts_with("KUBE_CONFIG_PATH")))
}

fn driver(config: &Value) -> Result<Driver, Problem> {
    let name = given(config, "helm_driver").or_else(|| variable("HELM_DRIVER")).unwrap_or_default();
    let problem = match name.to_lowercase().as_str() {
        "" | "secret" | "secrets" => return Ok(Driver::Secret),
        "configmap" | "configmaps" => return Ok(Driver::ConfigMap),
        "memory" | "sql" => Problem::new(
            "Not implemented",
            format!(
                "windlass does not implement `helm_driver = {name:?}`. Set WINDLASS_USE_PLUGINS=hashicorp/helm."
            ),
        ),
        _ => Problem::new(
            "Invalid storage driver",
            format!("`helm_driver` is {name:?}. Use \"secret\" or \"configmap\"."),
        ),
    };
    Err(problem.at(Path::attr("helm_driver")))
}

fn given(object: &Value, name: &str) -> Option<String> {
    object.attr(name).as_str().map(String::from)
}

fn is_true(name: &str) -> bool {
    variable(name).is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "t" | "true"))
}
