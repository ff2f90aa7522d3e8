//! The native kubernetes provider, on a real API server and beside the real provider.

use std::time::Duration;

use serde_json::{Value as Json, json};
use windlass_testkit::{plugins, sandbox};

use crate::harness::{Folder, Ran};

fn requiring(version: &str, body: &str) -> String {
    format!(
        "terraform {{\nrequired_providers {{\nkubernetes = {{ source = \"hashicorp/kubernetes\", version = \"{version}\" }}\n}}\n}}\n{body}"
    )
}

/// With no plugin to be had.
pub fn native(body: &str) -> Folder {
    let folder = Folder::new(&requiring("3.1.0", body)).with_env("KUBE_CONFIG_PATH", sandbox().kubeconfig());
    let config = plugins::mirror(&folder.path("mirror"), &[]);
    folder.with_env("TF_CLI_CONFIG_FILE", config)
}

fn with_plugins(version: &str, body: &str) -> Folder {
    let folder = Folder::new(&requiring(version, body)).with_env("KUBE_CONFIG_PATH", sandbox().kubeconfig());
    let config = plugins::mirror(&folder.path("mirror"), &[plugins::KUBERNETES_2, plugins::KUBERNETES_3]);
    folder.with_env("TF_CLI_CONFIG_FILE", config)
}

fn crd(group: &str, kind: &str) -> Json {
    let plural = format!("{}s", kind.to_lowercase());
    let spec = json!({"type": "object", "properties": {"size": {"type": "integer", "default": 3}, "note": {"type": "string"}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]},
    })
}

fn custom(label: &str, group: &str, kind: &str, more: &str) -> String {
    format!(
        "resource \"kubernetes_manifest\" \"{label}\" {{\nmanifest = {{ apiVersion = \"{group}/v1\", kind = \"{kind}\", metadata = {{ name = \"one\" }}, spec = {{ note = 1 }} }}\n{more}\n}}\n"
    )
}

/// Settings that are unknown until `terraform_data.cluster` is made or changed.
const LATE_SETTINGS: &str = r#"
variable "kubeconfig" {}
variable "tag" { default = 1 }
resource "terraform_data" "cluster" { input = { path = var.kubeconfig, tag = var.tag } }
provider "kubernetes" { config_path = terraform_data.cluster.output.path }
"#;

fn late(folder: Folder) -> Folder {
    folder.with_env("KUBE_CONFIG_PATH", "").with_env("TF_VAR_kubeconfig", sandbox().kubeconfig())
}

#[test]
fn one_apply_makes_a_chain_of_late_kinds_with_unknown_settings() {
    let (group, cluster) = ("chain.example.com", sandbox());
    let folder = late(native(&format!(
        "{LATE_SETTINGS}resource \"kubernetes_namespace_v1\" \"operator\" {{\nmetadata {{ name = \"chain\" }}\n}}\n{}{}",
        custom("first", group, "First", "depends_on = [kubernetes_namespace_v1.operator]"),
        custom("second", group, "Second", "depends_on = [kubernetes_manifest.first]"),
    )));
    let applied = std::thread::scope(|scope| {
        let apply = scope.spawn(|| Ran::of(folder.command("apply -auto-approve"), ""));
        // Stands in for controllers, each of which installs a CRD once the object before it is there.
        let steps =
            [(("v1", "Namespace", "chain"), "First"), (("chain.example.com/v1", "First", "one"), "Second")];
        for ((api_version, kind, name), next) in steps {
            while !apply.is_finished() && cluster.get(api_version, kind, "", name).is_none() {
                std::thread::sleep(Duration::from_millis(50));
            }
            cluster.create("", crd(group, next));
            cluster.wait_for_kind(&format!("{group}/v1"), next);
        }
        apply.join().unwrap()
    });
    applied.ok().says("4 added");
    let second = cluster.get("chain.example.com/v1", "Second", "", "one").unwrap();
    assert_eq!(second["spec"], json!({"note": "1", "size": 3}));
    folder.run("plan -detailed-exitcode").ok();

    folder.run("apply -auto-approve -var=tag=2").ok().says("0 added, 4 changed, 0 destroyed");
    assert_eq!(cluster.get("chain.example.com/v1", "Second", "", "one").unwrap(), second);

    let log = folder.run("destroy -auto-approve -var=tag=2").ok().says("4 destroyed").out;
    assert!(
        log.find("operator: Destruction complete").unwrap() < log.find("cluster: Destroying").unwrap(),
        "{log}"
    );
    assert!(cluster.get("chain.example.com/v1", "First", "", "one").is_none());
}

#[test]
fn a_kind_that_never_comes_fails_alone() {
    let folder = native(&format!(
        "resource \"kubernetes_config_map_v1\" \"kept\" {{\nmetadata {{ name = \"kept\" }}\n}}\n{}",
        custom("never", "never.example.com", "Never", "timeouts { create = \"1s\" }"),
    ));
    folder
        .run("apply -auto-approve")
        .exits(1)
        .says("timed out after 1s")
        .says("does not serve the kind Never");
    assert_eq!(folder.run("state list").ok().out, "kubernetes_config_map_v1.kept\n");
}

fn deployment(namespace: &str, container: &str, more: &str) -> String {
    format!(
        r#"
resource "kubernetes_manifest" "web" {{
  manifest = {{
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = {{ name = "web", namespace = "{namespace}" }}
    spec = {{
      replicas = "2"
      strategy = {{ rollingUpdate = {{ maxSurge = "1", maxUnavailable = "50%" }} }}
      selector = {{ matchLabels = {{ app = "web" }} }}
      template = {{
        metadata = {{ labels = {{ app = "web" }} }}
        spec     = {{ containers = [{{ name = "web", image = "example.test/web:1", {container} }}] }}
      }}
    }}
  }}
  {more}
}}
"#
    )
}

#[test]
fn mistakes_fail_at_plan_and_only_edits_are_drift() {
    sandbox().create_namespace("manifest-drift");
    native(&deployment("manifest-drift", "imagePulPolicy = \"Never\"", ""))
        .run("plan")
        .exits(1)
        .says("Did you mean \"imagePullPolicy\"?");
    let more = "field_manager { force_conflicts = true }\nwait { rollout = true }";
    let folder = native(&deployment(
        "manifest-drift",
        "resources = { limits = { cpu = \"1000m\" } }, stdin = false",
        more,
    ));
    folder.run("apply -auto-approve").ok();
    let live = || sandbox().get("apps/v1", "Deployment", "manifest-drift", "web").unwrap();
    assert_eq!(live()["status"]["availableReplicas"], 2);
    folder.run("plan -detailed-exitcode").ok();

    let mut scaled = live();
    scaled["spec"]["replicas"] = 5.into();
    sandbox().overwrite(scaled);
    folder.run("apply -refresh-only -auto-approve").ok();
    folder.run("apply -auto-approve").ok().says("= 5 -> 2").hides("1000m\" ->").says("1 changed");
    assert_eq!(live()["spec"]["replicas"], 2);
    folder.run("plan -detailed-exitcode").ok();
}

#[test]
fn secrets_in_manifests_are_shown_nowhere() {
    let folder = native(
        r#"
variable "word" { default = "first-secret" }
resource "kubernetes_manifest" "secret" {
  manifest = { apiVersion = "v1", kind = "Secret", metadata = { name = "hidden", namespace = "default" }, stringData = { word = var.word } }
}
resource "kubernetes_manifest" "marked" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "hidden", namespace = "default" }, data = { word = sensitive(var.word), open = "plain" } }
}
data "kubernetes_resource" "secret" {
  api_version = "v1"
  kind        = "Secret"
  metadata { name = kubernetes_manifest.secret.object.metadata.name }
}
"#,
    );
    for line in [
        "apply -auto-approve",
        "show",
        "plan -detailed-exitcode",
        "apply -auto-approve -var=word=other-secret",
        "destroy -auto-approve",
    ] {
        folder.run(line).ok().hides("-secret").hides("Zmlyc3Qtc2VjcmV0").hides("b3RoZXItc2VjcmV0");
    }
}

/// One of each native type and data source, in a namespace of that name.
fn every_type(namespace: &str) -> String {
    let pairs = ["", "_v1"].map(|suffix| {
        let tag = suffix.replace('_', "-");
        format!(
            r#"
resource "kubernetes_namespace{suffix}" "it" {{
  metadata {{
    name   = "{namespace}-new{tag}"
    labels = {{ round = var.round }}
  }}
  wait_for_default_service_account = true
}}
resource "kubernetes_service_account{suffix}" "it" {{
  metadata {{
    name        = "account{tag}"
    namespace   = "{namespace}"
    annotations = {{ "round-${{var.round}}" = "x" }}
  }}
  image_pull_secret {{ name = "pull-${{var.round}}" }}
}}
resource "kubernetes_secret{suffix}" "it" {{
  metadata {{
    generate_name = "secret-"
    namespace     = "{namespace}"
  }}
  data        = {{ "key-${{var.round}}" = "é" }}
  binary_data = {{ raw = "/w==" }}
}}
resource "kubernetes_config_map{suffix}" "it" {{
  metadata {{
    name      = "map{tag}"
    namespace = "{namespace}"
  }}
  data = {{ round = var.round }}
}}
"#
        ) + &["namespace", "service_account", "secret", "config_map"]
            .map(|kind| {
                let (name, scope) = (format!("kubernetes_{kind}{suffix}"), if kind == "namespace" { String::new() } else { format!("namespace = \"{namespace}\"") });
                format!(
                    "data \"{name}\" \"it\" {{\nmetadata {{\nname = {name}.it.metadata[0].name\n{scope}\n}}\n}}\n\
                     output \"{name}\" {{\nvalue = data.{name}.it\nsensitive = true\n}}\n"
                )
            })
            .concat()
    });
    let rest = format!(
        r#"
variable "round" {{ default = "1" }}
output "objects" {{ value = [kubernetes_manifest.web.object.spec, kubernetes_manifest.custom.object] }}
data "kubernetes_resource" "one" {{
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {{
    name      = kubernetes_config_map_v1.it.metadata[0].name
    namespace = "{namespace}"
  }}
}}
data "kubernetes_resources" "many" {{
  api_version    = "v1"
  kind           = "ServiceAccount"
  namespace      = "{namespace}"
  field_selector = "metadata.name=${{kubernetes_service_account_v1.it.metadata[0].name}}"
}}
output "found" {{ value = [data.kubernetes_resource.one.object, data.kubernetes_resources.many.objects] }}
locals {{ yaml = "---\nkind: A\napiVersion: v1\nmetadata: {{name: x, n: 1.5, on: [yes, null, '1']}}\n" }}
output "functions" {{
  value = [
    provider::kubernetes::manifest_decode(local.yaml),
    provider::kubernetes::manifest_encode(provider::kubernetes::manifest_decode_multi("${{local.yaml}}${{local.yaml}}")),
  ]
}}
"#
    );
    // The real provider fails when a change to the template makes the controller annotate the Deployment.
    let container =
        "ports = [{ containerPort = 80 }], env = [{ name = \"ROUND\", value = var.round == \"3\" }]";
    pairs.concat()
        + &rest
        + &deployment(namespace, container, "wait { rollout = true }")
        + &custom("custom", &format!("{namespace}.example.com"), "Thing", "")
}

fn hand_over(version: &str, namespace: &str) {
    sandbox().create_namespace(namespace);
    sandbox().create("", crd(&format!("{namespace}.example.com"), "Thing"));
    sandbox().wait_for_kind(&format!("{namespace}.example.com/v1"), "Thing");
    let folder = with_plugins(version, &every_type(namespace));
    folder.tofu("init").ok();
    folder.run("apply -auto-approve").ok();
    folder.run("plan -detailed-exitcode").ok();
    // An empty plan also proves that every output, and so `object`, reads the same.
    folder.tofu("plan -detailed-exitcode").ok();
    folder.tofu("apply -auto-approve -var=round=2").ok();
    folder.run("plan -detailed-exitcode -var=round=2").ok();
    folder.run("apply -auto-approve -var=round=3").ok().says("0 added, 9 changed, 0 destroyed");
    folder.tofu("plan -detailed-exitcode -var=round=3").ok();
}

#[test]
fn state_passes_to_provider_2_and_back() {
    hand_over("2.36.0", "second");
}

#[test]
fn state_passes_to_provider_3_and_back() {
    hand_over("3.1.0", "third");
}

#[test]
fn objects_are_imported_and_never_taken_over_unasked() {
    let object = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}, "data": {"a": "b"}});
    ["found", "typed"].into_iter().for_each(|name| sandbox().create("default", object(name)));
    let resources = format!(
        "resource \"kubernetes_manifest\" \"it\" {{ manifest = {} }}\n\
         resource \"kubernetes_config_map_v1\" \"it\" {{\nmetadata {{ name = \"typed\" }}\ndata = {{ a = \"b\" }}\n}}",
        object("found")
    );
    let folder = native(&resources);
    folder
        .run("apply -auto-approve")
        .exits(1)
        .says("default/found is already in the cluster")
        .says("already exists");
    folder.write(
        "import.tf",
        "import {\nto = kubernetes_manifest.it\nid = \"apiVersion=v1,kind=ConfigMap,namespace=default,name=found\"\n}\n\
         import {\nto = kubernetes_config_map_v1.it\nid = \"default/typed\"\n}",
    );
    folder.run("apply -auto-approve").ok().says("2 imported, 0 added, 1 changed, 0 destroyed");
    folder.run("plan -detailed-exitcode").ok();
}

#[test]
fn native_and_plugin_types_mix_and_follow_a_replaced_cluster() {
    let body = r#"
resource "kubernetes_service_account_v1" "native" {
  metadata { name = "mixed" }
}
resource "kubernetes_role_v1" "plugin" {
  metadata { name = kubernetes_service_account_v1.native.metadata[0].name }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}
resource "kubernetes_manifest" "native" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "mixed", namespace = "default" } }
}
resource "terraform_data" "reader" { triggers_replace = kubernetes_manifest.native.object.metadata.name }
data "kubernetes_service_account_v1" "late" {
  metadata { name = "default" }
}
"#;
    let folder = late(with_plugins("3.1.0", &format!("{LATE_SETTINGS}{body}")));
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok().says("5 added");
    let kinds = [("v1", "ServiceAccount"), ("rbac.authorization.k8s.io/v1", "Role"), ("v1", "ConfigMap")];
    let objects =
        || kinds.map(|(api_version, kind)| sandbox().get(api_version, kind, "default", "mixed").unwrap());
    let before = objects();
    folder.run("apply -auto-approve -var=tag=2").ok().says("0 destroyed");
    assert_eq!(objects(), before);

    // To the provider, a cluster that has lost the objects is a new one.
    before.iter().for_each(|object| sandbox().delete(object.clone()));
    folder.run("apply -auto-approve -var=tag=3").ok();
    assert_eq!(objects()[1]["rules"], before[1]["rules"]);
    folder.run("plan -detailed-exitcode -var=tag=3").ok();
}
