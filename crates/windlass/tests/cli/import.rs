//! Importing by identity, and generating configuration.

use serde_json::json;
use windlass_testkit::plugins::{KUBERNETES_3, RANDOM};

use crate::harness::Folder;
use crate::plugins::initialised;

#[test]
fn generated_configuration_is_that_of_tofu_and_goes_into_a_saved_plan() {
    let folder = initialised(
        r#"
        provider "random" { alias = "other" }
        locals { id = "5,1,9,seed" }
        import {
          to       = random_integer.a
          id       = local.id
          provider = random.other
        }
        import {
          to = random_id.b
          id = "\"$${odd},AAAA"
        }
        "#,
        &[RANDOM],
    );
    folder.run("plan").exits(1).says("-generate-config-out");
    folder.tofu("plan -generate-config-out=theirs").ok();
    folder.run("plan -generate-config-out=theirs").exits(1).says("already exists");
    folder
        .run("plan -generate-config-out=ours.tf -out=saved")
        .ok()
        .says("2 to import, 0 to add, 0 to change");
    let sorted_lines = |name| {
        let text = folder.read(name);
        let mut lines: Vec<_> =
            text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).map(String::from).collect();
        lines.sort();
        lines
    };
    assert_eq!(sorted_lines("ours.tf"), sorted_lines("theirs"));
    folder.run("apply saved").ok().says("2 imported");
    folder.tofu("plan -detailed-exitcode").ok();
    folder.run("plan -generate-config-out=again.tf -detailed-exitcode").ok();
    assert!(!folder.path("again.tf").exists());
}

#[test]
fn no_configuration_is_generated_for_an_address_with_a_key() {
    let folder = Folder::new("import {\n to = terraform_data.a[0]\n id = \"x\"\n}\n");
    folder.run("plan -generate-config-out=new.tf").exits(1).says("single instance in the root module");
    assert!(!folder.path("new.tf").exists());
}

#[test]
fn an_object_is_imported_by_identity_and_its_secrets_are_not_written() {
    let sandbox = windlass_testkit::sandbox();
    sandbox.create_namespace("by-identity");
    let manifest = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"k": "hidden"}});
    sandbox.create("by-identity", manifest);
    let main = |identity: &str| {
        format!(
            "import {{\n to = kubernetes_secret_v1.a\n identity = {{ api_version = \"v1\", kind = \"Secret\", {identity} }}\n}}\n"
        )
    };
    let folder = initialised(&main(r#"nam = "a""#), &[KUBERNETES_3])
        .with_env("KUBE_CONFIG_PATH", sandbox.kubeconfig());
    folder.run("plan -generate-config-out=new.tf").exits(1).says("no attribute \"nam\"");
    folder.write("main.tf", main(r#"namespace = "by-identity""#));
    folder.run("plan -generate-config-out=new.tf").exits(1).says("needs the attribute \"name\"");

    folder.write("main.tf", main(r#"name = "a", namespace = "by-identity""#));
    folder.run("plan -generate-config-out=new.tf -out=saved").ok().says("1 to import").hides("\"hidden\"");
    let written = folder.read("new.tf");
    assert!(
        written.contains("null # sensitive")
            && written.contains("  metadata {\n")
            && !written.contains("hidden")
    );
    let identity = json!({"api_version": "v1", "kind": "Secret", "name": "a", "namespace": "by-identity"});
    let plan = folder.run("show -json saved").json();
    assert_eq!(plan["resource_changes"][0]["change"]["importing"], json!({"identity": identity}));
    folder.run("apply saved").ok().says("1 imported");
    let state: serde_json::Value = serde_json::from_str(&folder.read("terraform.tfstate")).unwrap();
    assert_eq!(state["resources"][0]["instances"][0]["identity"], identity);
}
