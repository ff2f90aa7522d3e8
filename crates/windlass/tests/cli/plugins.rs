//! Real provider plugins, beside `tofu`.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use windlass_testkit::plugins::{self, EXTERNAL, LOCAL, Plugin, RANDOM, TIME, TLS};

use crate::harness::Folder;

pub fn initialised(main: &str, wanted: &[Plugin]) -> Folder {
    let folder = Folder::new(main);
    let config = plugins::mirror(&folder.path("mirror"), wanted);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config).with_env("WINDLASS_USE_PLUGINS", "all");
    folder.run("init").ok();
    folder
}

/// The changes that both plan.
fn agreed_changes(folder: &Folder, flags: &str) -> Vec<Json> {
    folder.run(&format!("plan -out=ours {flags}")).ok();
    folder.tofu(&format!("plan -out=theirs {flags}")).ok();
    let changes = |plan: Json| plan["resource_changes"].as_array().unwrap().clone();
    let ours = changes(folder.run("show -json ours").json());
    assert_eq!(ours, changes(folder.tofu("show -json theirs").json()));
    ours
}

fn until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn schemas_are_listed_as_tofu_lists_them() {
    let folder = initialised(
        "provider \"random\" {}\nprovider \"time\" {}\nprovider \"tls\" {}",
        &[RANDOM, TIME, TLS],
    );
    assert!(folder.run("providers schema -json").json() == folder.tofu("providers schema -json").json());
}

#[test]
fn a_secret_that_a_plugin_logs_is_masked() {
    let main = r#"data "external" "a" { program = ["sh", "-c", "echo {}", sensitive("plan\"ted"), "found-by-itself"] }"#;
    let folder =
        initialised(main, &[EXTERNAL]).with_env("TF_LOG", "trace").with_env("CLOUD_TOKEN", "found-by-itself");
    folder
        .run("plan")
        .ok()
        .hides("found-by-itself")
        .says("echo {} (sensitive value)")
        .hides("plan\\\"ted")
        .hides("plan\"ted");
}

#[test]
fn each_takes_over_the_state_of_the_other() {
    let folder = initialised(
        r#"
        terraform {
          required_providers { time = { source = "hashicorp/time" } }
        }
        variable "length" { default = 8 }
        resource "random_password" "a" { length = var.length }
        resource "tls_private_key" "a" { algorithm = "ED25519" }
        resource "tls_cert_request" "a" {
          private_key_pem = tls_private_key.a.private_key_pem
          subject { common_name = "week ${provider::time::rfc3339_parse("2020-02-29T00:00:00Z").iso_week}" }
        }
        resource "local_file" "a" {
          filename = "made"
          content  = "${random_password.a.result} ${tls_cert_request.a.subject[0].common_name}"
        }
        data "local_file" "a" { filename = local_file.a.filename }
        "#,
        &[LOCAL, RANDOM, TIME, TLS],
    );
    assert_eq!(agreed_changes(&folder, "").len(), 5);
    folder.run("apply ours").ok().says("4 added");
    assert!(folder.read("made").ends_with(" week 9"));
    folder.tofu("plan -detailed-exitcode").ok();

    agreed_changes(&folder, "-var length=9");
    folder.tofu("apply theirs").ok().says("2 added, 0 changed, 2 destroyed");
    folder.run("plan -detailed-exitcode -var length=9").ok().hides(&folder.read("made")[..9]);
    folder.run("destroy -auto-approve").ok().says("4 destroyed");
    assert!(!folder.path("made").exists());
}

#[test]
fn an_ephemeral_value_reaches_a_provisioner_and_is_stored_nowhere() {
    let folder = initialised(
        r#"
        ephemeral "random_password" "a" {
          length  = 20
          special = false
        }
        resource "terraform_data" "a" {
          provisioner "local-exec" { command = "printf ${ephemeral.random_password.a.result} | tee seen" }
        }
        "#,
        &[RANDOM],
    );
    let applied = folder.run("apply -auto-approve").ok();
    let secret = folder.read("seen");
    applied.hides(&secret);
    assert!(secret.len() == 20 && !folder.read("terraform.tfstate").contains(&secret));
}

#[test]
fn an_interrupt_stops_the_plugin_and_keeps_what_finished() {
    let folder = initialised(
        r#"
        resource "time_static" "quick" {}
        resource "time_sleep" "slow" {
          create_duration = "1h"
          depends_on      = [time_static.quick]
        }
        "#,
        &[TIME],
    );
    let folder = folder.with_env("TF_LOG", "trace").with_env("TF_LOG_PATH", "log");
    let mut command = folder.command("apply -auto-approve");
    let mut running = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let is_sleeping =
        |line: &str| line.contains("Calling provider defined Resource Create") && line.contains("time_sleep");
    until(|| folder.path("log").exists() && folder.read("log").lines().any(is_sleeping));
    signal(&running, "INT");
    assert_eq!(running.wait().unwrap().code(), Some(1));
    assert_eq!(folder.run("state list").ok().out, "time_static.quick\n");
}

#[test]
#[cfg(target_os = "linux")]
fn no_plugin_outlives_a_killed_run() {
    let folder = initialised(
        r#"
        data "external" "a" {
          program = ["sh", "-c", "echo $PPID > new; mv new pid; while [ -e pid ]; do sleep 0.1; done"]
        }
        "#,
        &[EXTERNAL],
    );
    let mut running = folder.command("plan").stdout(Stdio::null()).spawn().unwrap();
    until(|| folder.path("pid").exists());
    let program: PathBuf = Path::new("/proc").join(folder.read("pid").trim()).join("exe");
    assert!(program.exists());
    signal(&running, "KILL");
    running.wait().unwrap();
    until(|| !program.exists());
}

#[test]
fn a_provider_under_development_needs_no_init_and_is_warned_of() {
    let folder = Folder::new(r#"resource "random_uuid" "a" {}"#);
    let place = serde_json::json!(RANDOM.executable().parent());
    folder.write(
        "rc",
        format!("provider_installation {{\n dev_overrides {{ \"hashicorp/random\" = {place} }}\n}}\n"),
    );
    let (config, cache) = (folder.path("rc"), folder.path("cache"));
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config).with_env("WINDLASS_CACHE_DIR", &cache);
    folder.run("plan").ok().says("1 to add").says("development overrides");
    assert!(!cache.join("plugin-schemas").exists());
}

#[test]
fn state_names_a_provider_in_the_registry_of_its_lock_entry() {
    let folder = initialised(r#"resource "random_uuid" "a" {}"#, &[RANDOM]);
    let locked = "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.9.0\"\n}\n";
    folder.write(".terraform.lock.hcl", locked);
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok();
    assert!(folder.read("terraform.tfstate").contains("registry.terraform.io/hashicorp/random"));
}

#[test]
fn a_reattached_provider_is_not_installed() {
    let running =
        r#"{"hashicorp/absent": {"ProtocolVersion": 6, "Addr": {"Network": "unix", "String": "socket"}}}"#;
    let folder = Folder::new(r#"resource "absent_thing" "a" {}"#).with_env("TF_REATTACH_PROVIDERS", running);
    folder.run("init").ok();
    folder.run("plan").exits(1).says("TF_REATTACH_PROVIDERS names socket");
}

#[test]
fn what_left_a_module_outlasts_a_dependant_whose_provider_is_read_after_that_module() {
    let main = r#"
        variable "keys" { default = 1 }
        module "cluster" { source = "./cluster" }
        data "local_file" "proxy" {
          filename   = "proxy"
          depends_on = [module.cluster]
        }
        provider "tls" {
          proxy { url = data.local_file.proxy.content }
        }
        resource "tls_private_key" "user" {
          count      = var.keys
          algorithm  = "ED25519"
          depends_on = [module.cluster]
        }"#;
    let folder = Folder::new(main);
    folder.write("proxy", "http://127.0.0.1:9");
    folder.write("cluster/main.tf", r#"resource "terraform_data" "nodes" {}"#);
    let config = windlass_testkit::plugins::mirror(&folder.path("mirror"), &[LOCAL, TLS]);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config);
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok();
    folder.write("cluster/main.tf", "");
    let log = folder.run("apply -auto-approve -var=keys=0").ok().out;
    assert!(
        log.find("user[0]: Destruction complete").unwrap() < log.find("nodes: Destroying").unwrap(),
        "{log}"
    );
}
