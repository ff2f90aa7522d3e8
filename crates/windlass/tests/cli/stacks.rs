//! `windlass new`, and the stacks that it writes.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use windlass_stacks::STACKS;
use windlass_testkit::plugins::{self, AZURERM, GOOGLE, Plugin, RANDOM};
use windlass_testkit::{FileServer, peers, sandbox};

use crate::harness::{Folder, Ran};

/// A working directory that holds the stack and nothing else.
fn written(stack: &str) -> Folder {
    let folder = Folder::new("");
    fs::remove_file(folder.path("main.tf")).unwrap();
    folder.run(&format!("new {stack} .")).ok();
    folder
}

/// The same, initialised with cloud plugins. They are asked only for schemas and validation.
fn written_with(stack: &str, plugins: &[Plugin]) -> Folder {
    let folder = written(stack);
    let settings = plugins::mirror(&folder.path(".mirror"), plugins);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", settings).with_env("GCE_METADATA_HOST", "127.0.0.1:9");
    folder.run("init").ok();
    folder
}

/// What a run by hand leaves in a working copy is not part of a stack.
fn files_under(dir: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(Result::unwrap).filter(|entry| {
        let name = entry.file_name().into_string().unwrap();
        !name.starts_with('.') && !name.contains(".tfstate") && !name.ends_with(".tfvars")
    });
    let paths = entries.map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { [path].into() }).collect()
}

#[test]
fn every_stack_is_listed_and_written_whole() {
    let listing = Folder::new("").run("new").ok().out;
    for stack in STACKS {
        assert!(listing.contains(stack.name), "{listing}");
        let parent = if stack.name == "hello" { "../../examples" } else { "../../stacks" };
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(parent).join(stack.name);
        let folder = written(stack.name);
        let expected = files_under(&source).into_iter();
        let expected = expected.map(|path| folder.path("").join(path.strip_prefix(&source).unwrap()));
        assert_eq!(files_under(&folder.path("")), expected.collect(), "see stacks/src/catalogue.rs");
    }
}

#[test]
fn every_readme_has_the_tables_that_docs_generates() {
    for stack in STACKS.iter().filter(|stack| stack.name != "hello") {
        let folder = written(stack.name);
        folder.write(".terraform-docs.yml", include_str!("../../../../stacks/.terraform-docs.yml"));
        folder.run("docs --output-check .").ok().says("README.md is up to date");
    }
}

#[test]
fn new_never_writes_over_a_file() {
    let folder = Folder::new("");
    folder.write("mine/terraform.tfvars", "kept");
    folder.run("new agones mine").exits(1).says("mine/terraform.tfvars");
    assert_eq!(folder.read("mine/terraform.tfvars"), "kept");
    assert_eq!(fs::read_dir(folder.path("mine")).unwrap().count(), 1);

    folder.run("new agonies other").exits(1).says("harness-delegate");
    assert!(!folder.path("other").exists());
}

#[test]
fn the_inputs_file_is_private_and_its_defaults_can_be_uncommented() {
    for stack in STACKS {
        let folder = written(stack.name);
        assert_eq!(folder.path("terraform.tfvars").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let text = folder.read("terraform.tfvars");
        let (required, optional) = text.split_once("### Optional").unwrap();
        let declared: usize = stack.files.iter().map(|(_, text)| text.matches("variable \"").count()).sum();
        let named = |part: &str| part.split("\n\n").filter(|entry| entry.starts_with("## ")).count();
        assert_eq!(named(required) + named(optional), declared, "{text}");

        folder.write("terraform.tfvars", format!("#{}", optional.replace("\n# ", "\n")));
        folder.tofu("fmt terraform.tfvars").ok();
    }
}

#[test]
fn hello_applies_straight_from_the_binary() {
    let folder = written("hello").with_env("TF_VAR_kubeconfig", sandbox().kubeconfig());
    folder.run("apply -auto-approve").ok().says("hello, revision 1, deployed");
    folder.run("destroy -auto-approve").ok();
}

#[test]
fn the_helm_stacks_pass_their_own_tests_on_both_programs() {
    for stack in ["agones", "harness-delegate"] {
        written(stack).run("test").ok().says("what_cannot_work_is_refused").says(" 0 failed");
        let folder = written(stack);
        folder.tofu("init").ok();
        folder.tofu("test").ok().says("what_cannot_work_is_refused").says(" 0 failed");
    }
}

#[test]
fn harness_gets_its_token_whole_and_never_shows_it() {
    const TOKEN: &str = r"{first-half,second-half\}";
    let folder = written("harness-delegate").with_env("KUBE_CONFIG_PATH", sandbox().kubeconfig());
    folder.write("source/Chart.yaml", "apiVersion: v2\nname: harness-delegate-ng\nversion: 1.0.0\n");
    folder.write("source/values.yaml", "delegateDockerImage: the-charts-own");
    folder.write(
        "source/templates/all.yaml",
        "kind: Secret\napiVersion: v1\nmetadata: {name: delegate}\n\
         data: {token: {{ b64enc .Values.delegateToken }}, password: {{ .Values.proxyPassword }} }\n---\n\
         kind: ConfigMap\napiVersion: v1\nmetadata: {name: delegate}\n\
         data: {image: {{ .Values.delegateDockerImage }}, replicas: {{ quote .Values.replicas }} }",
    );
    for line in ["package source --destination repository", "repo index repository"] {
        let mut helm = peers::helm();
        helm.current_dir(folder.path("")).args(line.split(' '));
        Ran::of(helm, "").ok();
    }
    let repository = FileServer::start(&folder.path("repository"));
    let password = BASE64_STANDARD.encode("proxy-password");
    let inputs = json!({
        "account_id": "account", "delegate_name": "builder", "delegate_token": TOKEN,
        "manager_endpoint": "https://harness.example.test", "helm_repository": repository.url(),
        "proxy_user": BASE64_STANDARD.encode("proxy-user"), "proxy_password": password, "values": "replicas: 3",
    });
    folder.write("terraform.tfvars.json", inputs.to_string());

    folder.run("apply -auto-approve").ok().hides("second-half").hides(&password);
    let data = |kind| sandbox().get("v1", kind, "harness-delegate-ng", "delegate").unwrap()["data"].take();
    assert_eq!(data("Secret"), json!({"token": BASE64_STANDARD.encode(TOKEN), "password": password}));
    assert_eq!(data("ConfigMap"), json!({"image": "the-charts-own", "replicas": "3"}));
    folder.run("plan -detailed-exitcode").ok();
    folder.run("destroy -auto-approve").ok().hides("second-half").hides(&password);
}

#[test]
fn agones_gets_each_kind_of_input() {
    let folder = written("agones");
    folder.write("chart/Chart.yaml", "apiVersion: v2\nname: agones\nversion: 1.0.0\n");
    folder.write("chart/values.yaml", "agones: {crds: {cleanupOnDelete: true}}");
    folder.write(
        "chart/templates/seen.yaml",
        "kind: Secret\napiVersion: v1\nmetadata: {name: seen}\ndata:\n  values: {{ toJson .Values | b64enc }}",
    );
    let credential = |name| fs::read_to_string(sandbox().folder().join(name)).unwrap();
    let inputs = json!({
        "host": sandbox().server(), "token": credential("token"), "cluster_ca_certificate": credential("ca.crt"),
        "chart": "./chart", "repository": null, "crd_cleanup": "false", "gameserver_minPort": "7100",
        "set_values": [{"name": "gameservers.maxPort", "type": "auto", "value": "7200"}],
        "set_list_values": [{"name": "gameservers.namespaces", "value": ["red", "blue"]}],
        "set_sensitive_values": [{"name": "key", "type": "string", "value": "hidden-key"}],
    });
    folder.write("terraform.tfvars.json", inputs.to_string());

    folder.run("apply -auto-approve").ok().hides("hidden-key");
    let seen = sandbox().get("v1", "Secret", "agones-system", "seen").unwrap();
    let seen = BASE64_STANDARD.decode(seen["data"]["values"].as_str().unwrap()).unwrap();
    let values: serde_json::Value = serde_json::from_slice(&seen).unwrap();
    assert_eq!(values["agones"]["crds"]["cleanupOnDelete"], false);
    assert_eq!(
        values["gameservers"],
        json!({"minPort": 7100, "maxPort": 7200, "namespaces": ["red", "blue"]})
    );
    assert_eq!(values["key"], "hidden-key");
    folder.run("plan -detailed-exitcode").ok();
    folder.run("destroy -auto-approve").ok();
}

/// Stands in for Crossplane: it brings the kinds, and a Provider is healthy from the start.
const CROSSPLANE_KINDS: &str = r#"
{{- range list "pkg.crossplane.io v1 Provider" "pkg.crossplane.io v1beta1 DeploymentRuntimeConfig" "azure.upbound.io v1beta1 ProviderConfig" }}
{{- $it := split " " . }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{ lower $it._2 }}s.{{ $it._0 }} }
spec:
  group: {{ $it._0 }}
  scope: Cluster
  names: {kind: {{ $it._2 }}, plural: {{ lower $it._2 }}s}
  versions:
    - name: {{ $it._1 }}
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              default: {conditions: [{type: Healthy, status: "True"}]}
{{- end }}"#;

#[test]
fn crossplane_passes_its_tests_and_applies_in_one_run() {
    let folder = written_with("crossplane-aks", &[AZURERM]);
    folder.run("test").ok().says("2 passed, 0 failed");

    // The same test again, with only Azure mocked, as a cluster whose credentials are the sandbox's.
    for chart in ["crossplane", "komoplane"] {
        folder
            .write(&format!("{chart}/Chart.yaml"), format!("apiVersion: v2\nname: {chart}\nversion: 1.0.0"));
    }
    folder.write("crossplane/templates/kinds.yaml", CROSSPLANE_KINDS);
    folder.write(
        "komoplane/templates/name.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: komoplane}}",
    );
    folder.write("terraform.tfvars", r#"crossplane_chart = { name = "./crossplane" }"#);
    let credential = |name| fs::read_to_string(sandbox().folder().join(name)).unwrap();
    let authority = BASE64_STANDARD.encode(credential("ca.crt"));
    let test = folder
        .read("tests/wiring.tftest.hcl")
        .replace("mock_provider \"helm\" {}\nmock_provider \"kubernetes\" {}", "")
        .replace("https://cluster.example.com", sandbox().server())
        .replace("cluster_ca_certificate = \"\"", &format!("cluster_ca_certificate = {authority:?}"))
        .replace("\"token\"", &format!("{:?}", credential("token").trim()))
        .replace("{ values = ", "{ name = \"./komoplane\", values = ");
    folder.write("tests/wiring.tftest.hcl", test);

    folder.run("test").ok().says("2 passed, 0 failed");
    assert!(sandbox().get("v1", "Namespace", "", "control").is_some(), "the cluster was not reached");
    assert_eq!(sandbox().get("v1", "ServiceAccount", "control", "azure"), None);
    assert_eq!(sandbox().get("v1", "ConfigMap", "control", "komoplane"), None);
}

#[test]
fn tfe_passes_its_tests_and_its_script_passes_shellcheck() {
    let folder = written_with("tfe-gcp", &[GOOGLE, RANDOM]);
    folder.run("test").ok().says("5 passed, 0 failed");

    let inputs = json!({
        "namespace": "demo", "fqdn": "tfe.example.test", "distribution": "ubuntu", "node_count": 1,
        "dns_create_record": false, "ssl_certificate_name": "certificate", "tfe_license_secret_id": "license",
    });
    folder.write("terraform.tfvars.json", inputs.to_string());
    let script = Ran::of(folder.command("console"), "base64encode(local.startup_script)").json();
    folder.write("rendered.sh", BASE64_STANDARD.decode(script.as_str().unwrap()).unwrap());
    // It also finds an input that the script does not read, and one that the script reads but is not given.
    let mut shellcheck = Command::new("shellcheck");
    shellcheck.arg(folder.path("rendered.sh"));
    Ran::of(shellcheck, "").ok();
}
