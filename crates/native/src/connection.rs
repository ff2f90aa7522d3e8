//! The settings that lead to a cluster, which the helm and kubernetes providers spell alike.

use windlass_cluster::{ExecPlugin, Settings};
use windlass_provider::Problem;
use windlass_system::variable;
use windlass_value::Value;

use crate::fields::{flag, given, is_true, nested, text, texts};

/// How the kubeconfig files are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paths {
    /// `config_path`, else `config_paths`, each with its variable: the kubernetes provider, and helm 2.x.
    FirstGiven,
    /// `KUBE_CONFIG_PATHS`, else all the others together: helm 3.x.
    VariableOrAll,
}

/// Which files are read decides which cluster is changed, so this follows each family exactly.
fn config_paths(rule: Paths, kubernetes: &Value) -> Vec<String> {
    let single =
        given(kubernetes, "config_path").filter(|path| !path.is_empty() || rule == Paths::VariableOrAll);
    let single = single.or_else(|| variable("KUBE_CONFIG_PATH")).filter(|path| !path.is_empty());
    let several = texts(kubernetes.attr("config_paths"));
    let of_variable = variable("KUBE_CONFIG_PATHS").map(|paths| paths.split(':').map(String::from).collect());
    match single {
        _ if rule == Paths::VariableOrAll => {
            of_variable.unwrap_or_else(|| single.into_iter().chain(several).collect())
        }
        Some(path) => vec![path],
        None if several.is_empty() => of_variable.unwrap_or_default(),
        None => several,
    }
}

pub fn check_paths(kubernetes: &Value) -> Result<(), Problem> {
    if text(kubernetes, "config_path").is_empty() || kubernetes.attr("config_paths").items().is_empty() {
        return Ok(());
    }
    Err(Problem::new("Conflicting arguments", "Set either `config_path` or `config_paths`, not both."))
}

pub fn cluster_settings(rule: Paths, kubernetes: &Value) -> Settings {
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
        config_paths: config_paths(rule, kubernetes).into_iter().map(Into::into).collect(),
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

/// The `kubernetes` backend spells them as the provider does.
pub fn backend_cluster_settings(backend: &Value) -> Settings {
    cluster_settings(Paths::FirstGiven, backend)
}
