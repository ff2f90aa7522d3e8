//! Edits that must reach the cluster, and answers that must not be misread.

use serde_json::json;
use windlass_testkit::sandbox;

use crate::helm_support::{Running, eventually};
use crate::kubernetes::native;

#[test]
fn plain_data_is_written_beside_write_only_data() {
    let folder = native(
        r#"
variable "word" { default = "one" }
resource "kubernetes_secret_v1" "it" {
  metadata {
    name      = "half-hidden"
    namespace = ""
  }
  data_wo          = { hidden = var.word }
  data_wo_revision = 1
  binary_data      = { plain = base64encode(var.word) }
}"#,
    );
    folder.run("apply -auto-approve").ok();
    folder.run("apply -auto-approve -var=word=two").ok().says("0 added, 1 changed");
    let secret = sandbox().get("v1", "Secret", "default", "half-hidden").unwrap();
    assert_eq!(secret["data"], json!({"hidden": "b25l", "plain": "dHdv"}));
}

#[test]
fn an_update_that_failed_or_was_killed_is_tried_again_or_taken_back() {
    let folder = native(
        r#"
variable "data" {
  type    = map(string)
  default = { state = "ready" }
}
resource "kubernetes_manifest" "it" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "awaited", namespace = "default" }, data = var.data }
  wait { fields = { "data.state" = "^ready{,}$|^\\w{5}$" } }
  timeouts { update = var.patience }
}
variable "patience" { default = "1s" }"#,
    );
    folder.run("apply -auto-approve").ok();
    let data = || sandbox().get("v1", "ConfigMap", "default", "awaited").unwrap()["data"].take();
    let never_ready = r#"apply -auto-approve '-var=data={ state = "ready!", more = "x" }'"#;
    let take_back = || {
        folder.run("apply -auto-approve").ok();
        assert_eq!(data(), json!({"state": "ready"}));
        folder.run("plan -detailed-exitcode").ok();
    };
    for _ in 0..2 {
        folder.run(never_ready).exits(1).says("timed out");
    }
    take_back();

    let killed = Running::of(
        folder.command(r#"apply -auto-approve -var=patience=1h '-var=data={ state = "no", more = "x" }'"#),
    );
    eventually(|| data()["more"] == "x");
    drop(killed);
    take_back();
}

#[test]
fn an_imported_secret_is_hidden() {
    let metadata = json!({"name": "imported-hidden"});
    sandbox().create(
        "default",
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"a": "cGxhbnRlZA=="}}),
    );
    let folder = native(r#"resource "kubernetes_manifest" "it" {}"#);
    folder
        .run("import kubernetes_manifest.it apiVersion=v1,kind=Secret,namespace=default,name=imported-hidden")
        .ok();
    folder.run("show").ok().says("imported-hidden").hides("cGxhbnRlZA");
}

#[test]
fn a_wrong_path_to_the_server_does_not_mean_that_objects_are_gone() {
    let folder =
        native("resource \"kubernetes_config_map_v1\" \"it\" {\nmetadata { name = \"still-there\" }\n}");
    folder.run("apply -auto-approve").ok();
    folder
        .write("provider.tf", format!("provider \"kubernetes\" {{ host = \"{}/api\" }}", sandbox().server()));
    folder.run("plan").exits(1).says("HTTP 404");
}
