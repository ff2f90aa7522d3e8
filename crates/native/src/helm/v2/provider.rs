//! The `provider "helm"` block.

use windlass_cluster::{ExecPlugin, Settings};
use windlass_helm::release::Driver;
use windlass_provider::{Problem, Problems};
use windlass_value::{Path, Value};

use super::{block, flag, text, texts, variable};
use crate::helm::charts::Repositories;
use crate::helm::not_implemented;
use crate::helm::session::ProviderSettings;

pub fn validate_provider(config: &Value) -> Result<(), Problems> {
    let wants_manifest = block(config, "experiments").attr("manifest").as_bool();
    let wants_manifest = wants_manifest
        .unwrap_or_else(|| !block(config, "experiments").is_null() && is_true("TF_X_HELM_MANIFEST"));
    let unimplemented = [
        ("experiments", wants_manifest, "the `manifest` experiment"),
        ("registry", !config.attr("registry").items().is_empty(), "`registry` blocks or OCI registries"),
        (
            "registry_config_path",
            !text(config, "registry_config_path").is_empty(),
            "`registry_config_path` or OCI registries",
        ),
        ("plugins_path", !text(config, "plugins_path").is_empty(), "`plugins_path` or Helm plugins"),
    ];
    let set = unimplemented.into_iter().filter(|(_, is_set, _)| *is_set);
    let mut problems: Vec<_> =
        set.map(|(name, _, what)| not_implemented(what).at(Path::attr(name))).collect();
    problems.extend(driver(config).err());

    let kubernetes = block(config, "kubernetes");
    if !text(kubernetes, "config_path").is_empty() && !kubernetes.attr("config_paths").items().is_empty() {
        let conflict =
            Problem::new("Conflicting arguments", "Set either `config_path` or `config_paths`, not both.");
        problems.push(conflict.at(Path::attr("kubernetes")));
    }
    Problems(problems).into_result()
}

pub fn provider_settings(config: &Value) -> Result<ProviderSettings, Problems> {
    validate_provider(config)?;
    let is_known = config.attr("kubernetes").is_wholly_known() && config.attr("helm_driver").is_known();
    let target =
        if is_known { Some((cluster_settings(block(config, "kubernetes")), driver(config)?)) } else { None };
    let path =
        |name, fallback| given(config, name).filter(|path| !path.is_empty()).or_else(|| variable(fallback));
    let repositories = Repositories {
        config_path: path("repository_config_path", "HELM_REPOSITORY_CONFIG"),
        cache_path: path("repository_cache", "HELM_REPOSITORY_CACHE"),
    };
    Ok(ProviderSettings { target, repositories })
}

fn cluster_settings(kubernetes: &Value) -> Settings {
    let mut config_paths = texts(kubernetes.attr("config_paths"));
    // Even the variable goes before `config_paths`.
    if let Some(path) = given(kubernetes, "config_path")
        .filter(|path| !path.is_empty())
        .or_else(|| variable("KUBE_CONFIG_PATH"))
    {
        config_paths = vec![path];
    }
    let exec = Some(block(kubernetes, "exec")).filter(|exec| !exec.is_null()).map(|exec| {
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
        config_paths: config_paths.into_iter().map(Into::into).collect(),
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
    settings.or_environment(variable)
}

fn driver(config: &Value) -> Result<Driver, Problem> {
    let name = given(config, "helm_driver").or_else(|| variable("HELM_DRIVER")).unwrap_or_default();
    let problem = match name.to_lowercase().as_str() {
        "" | "secret" | "secrets" => return Ok(Driver::Secret),
        "configmap" | "configmaps" => return Ok(Driver::ConfigMap),
        "memory" | "sql" => not_implemented(&format!("`helm_driver = {name:?}`")),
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
