//! The `provider "helm"` block.

use windlass_cluster::Settings;
use windlass_helm::release::Driver;
use windlass_helm::repository::{Access, HelmPaths, Repositories};
use windlass_provider::{Problem, Problems};
use windlass_system::variable;
use windlass_value::{Path, Value};

use super::schema::Edition;
use crate::connection::{Paths, check_paths, cluster_settings};
use crate::fields::{given, is_true, nested, text};

pub struct ProviderSettings {
    /// `None` while any part of it is unknown.
    pub target: Option<(Settings, Driver)>,
    pub repositories: Repositories,
    pub reaches_repositories: bool,
    pub stores_manifest: bool,
}

pub fn validate_provider(config: &Value) -> Result<(), Problems> {
    let mut problems = Vec::from_iter(driver(config).err());
    problems
        .extend(check_paths(nested(config, "kubernetes")).err().map(|it| it.at(Path::attr("kubernetes"))));
    Problems(problems).into_result()
}

pub fn provider_settings(edition: Edition, config: &Value) -> Result<ProviderSettings, Problems> {
    validate_provider(config)?;
    let paths_rule = if edition.is_legacy() { Paths::FirstGiven } else { Paths::VariableOrAll };
    let are_known = |names: &[&str]| names.iter().all(|name| config.attr(name).is_wholly_known());
    let target = match are_known(&["kubernetes", "helm_driver"]) {
        true => Some((cluster_settings(paths_rule, nested(config, "kubernetes")), driver(config)?)),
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
