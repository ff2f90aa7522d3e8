//! What `helm lint` counts as an error, beyond a chart that fails to load or render. Its warnings are left out.

use std::sync::LazyLock;

use regex::bytes::Regex;
use windlass_fetch::Url;

use crate::{Chart, Manifest};

/// Each fault starts with its file.
pub fn lint(chart: &Chart, manifests: &[Manifest]) -> Vec<String> {
    let mut faults: Vec<_> =
        declaration(chart).into_iter().map(|fault| format!("Chart.yaml: {fault}")).collect();
    static RELEASE_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\.Release\.Time").ok());
    for file in &chart.templates {
        if !matches!(windlass_go::path::extension(&file.name), ".yaml" | ".yml" | ".tpl" | ".txt") {
            faults.push(format!("{}: a template's name must end in .yaml, .yml, .tpl or .txt", file.name));
        }
        if RELEASE_TIME.as_ref().is_some_and(|pattern| pattern.is_match(&file.data)) {
            faults.push(format!("{}: Helm 3 has no .Release.Time; use `now`", file.name));
        }
    }
    let own_templates = format!("{}/templates/", chart.name());
    for Manifest { source, kind, name, content, .. } in
        manifests.iter().filter(|it| it.source.starts_with(&own_templates))
    {
        let needs_selector =
            matches!(kind.as_str(), "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet");
        if needs_selector && !content.contains("matchLabels") && !content.contains("matchExpressions") {
            faults.push(format!("{source}: the {kind} {name:?} needs matchLabels or matchExpressions"));
        }
        if kind == "List" && content.contains("helm.sh/resource-policy") {
            faults.push(format!("{source}: Helm ignores helm.sh/resource-policy within a List"));
        }
    }
    faults
}

fn declaration(chart: &Chart) -> Vec<String> {
    let (metadata, mut faults) = (&chart.metadata, Vec::new());
    let written = windlass_yaml::json::from_str(&chart.declaration).unwrap_or_default();
    if written["apiVersion"] != "v1" && written["apiVersion"] != "v2" {
        faults.push("apiVersion must be v1 or v2".into());
    }
    for field in ["version", "appVersion"] {
        if !written[field].is_null() && !written[field].is_string() {
            faults.push(format!("{field} must be a string; quote it"));
        }
    }
    for field in ["type", "dependencies"] {
        let is_set = written[field].as_array().map_or(!written[field].is_null(), |list| !list.is_empty());
        if is_set && written["apiVersion"] != "v2" {
            faults.push(format!("{field} needs apiVersion v2"));
        }
    }
    for maintainer in &metadata.maintainers {
        if maintainer.name.is_empty() {
            faults.push("each maintainer needs a name".into());
        }
        let is_address = maintainer.email.split_once('@').is_some_and(|(_, host)| host.contains('.'));
        if !maintainer.email.is_empty() && !is_address {
            faults.push(format!("{:?} is not an email address", maintainer.email));
        }
    }
    let addresses = metadata.sources.iter().chain(Some(&metadata.icon).filter(|icon| !icon.is_empty()));
    faults
        .extend(addresses.filter(|url| Url::parse(url).is_err()).map(|url| format!("{url:?} is not a URL")));
    let is_declared = |subchart: &&Chart| metadata.dependencies.iter().any(|it| it.name == subchart.name());
    let undeclared = chart.subcharts.iter().filter(|subchart| !is_declared(subchart));
    faults.extend(
        undeclared.map(|subchart| format!("the subchart {} is not among the dependencies", subchart.name())),
    );
    faults
}
