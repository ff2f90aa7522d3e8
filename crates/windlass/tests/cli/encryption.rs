//! Encrypted state, journals and plans.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::harness::Folder;

const MAIN: &str = r#"
resource "terraform_data" "a" { input = "planted" }
output "a" { value = terraform_data.a.output }
"#;

fn method(name: &str, passphrase: &str) -> String {
    format!(
        "key_provider \"pbkdf2\" {name:?} {{\npassphrase = {passphrase}\niterations = 200000\n}}\n\
         method \"aes_gcm\" {name:?} {{ keys = key_provider.pbkdf2.{name} }}\n"
    )
}

fn first() -> String {
    method("first", r#""the first passphrase""#)
}

fn set(folder: &Folder, blocks: &str) {
    folder.write("encryption.tf", format!("terraform {{\nencryption {{\n{blocks}\n}}\n}}\n"));
}

#[track_caller]
fn assert_no_file_is_plain(folder: &Folder) {
    for file in
        walkdir::WalkDir::new(folder.path("")).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let text = std::fs::read_to_string(file.path()).unwrap();
        assert!(file.file_name() == "main.tf" || !text.contains("planted"), "{:?}", file.path());
    }
}

#[test]
fn state_passes_to_tofu_and_back_through_encrypting_rotating_and_decrypting() {
    let folder = Folder::new(MAIN);
    folder.tofu("apply -auto-approve").ok();
    let state = |methods: &str, now: &str, before: &str| {
        let target = format!("state {{\nmethod = method.{now}\nfallback {{ method = method.{before} }}\n}}");
        set(&folder, &format!("{methods}method \"unencrypted\" \"none\" {{}}\n{target}"));
    };
    state(&first(), "aes_gcm.first", "aes_gcm.first");
    folder.run("plan").exits(1).says("not encrypted");
    state(&first(), "aes_gcm.first", "unencrypted.none");
    folder.run("apply -auto-approve").ok().says("0 added");
    assert_no_file_is_plain(&folder);
    folder.tofu("apply -auto-approve -replace terraform_data.a").ok();
    folder.run("taint terraform_data.a").ok();
    assert_no_file_is_plain(&folder);

    let second = method("second", "\"the ${\"second\"} passphrase\"");
    state(&(first() + &second), "aes_gcm.second", "aes_gcm.first");
    folder.run("apply -auto-approve").ok().says("1 added");
    state(&first(), "aes_gcm.first", "aes_gcm.first");
    folder.run("plan").exits(1).says("no method can decrypt");
    state(&second, "aes_gcm.second", "aes_gcm.second");
    folder.tofu("plan -detailed-exitcode").ok();
    folder.run("state pull").ok().says("planted");

    state(&second, "unencrypted.none", "aes_gcm.second");
    folder.run("apply -auto-approve").ok();
    folder.write("encryption.tf", "");
    folder.tofu("plan -detailed-exitcode").ok();
}

#[test]
fn an_external_key_chained_from_the_environment_is_shared_with_tofu() {
    let settings = r#"
        key_provider "external" "program" { command = ["sh", "key.sh"] }
        key_provider "pbkdf2" "chained" {
          chain                    = key_provider.external.program
          iterations               = 200000
          hash_function            = "sha256"
          key_length               = 16
          encrypted_metadata_alias = "team"
        }
        method "aes_gcm" "a" {
          keys = key_provider.pbkdf2.chained
          aad  = [1, 2]
        }
        state { method = method.aes_gcm.a }"#;
    let folder = Folder::new(MAIN).with_env("TF_ENCRYPTION", settings);
    let script = r#"echo '{"magic":"OpenTofu-External-Key-Provider","version":1}'
        key=MDEyMzQ1Njc4OWFiY2RlZg==; grep -q kept && old=$key
        echo "{\"keys\":{\"encryption_key\":\"$key\",\"decryption_key\":\"$old\"},\"meta\":{\"external_data\":{\"a\":\"kept\"}}}""#;
    folder.write("key.sh", script);
    set(&folder, "state { enforced = true }");
    folder.run("apply -auto-approve").ok();
    folder.tofu("apply -auto-approve -replace terraform_data.a").ok().says("1 destroyed");
    folder.run("plan -detailed-exitcode").ok();
    assert_no_file_is_plain(&folder);
    folder.with_env("TF_ENCRYPTION", "").run("plan").exits(1).says("needs the argument method");
}

#[test]
fn plans_and_journals_are_encrypted_and_other_configurations_read_the_outputs() {
    let slow = r#"resource "terraform_data" "slow" {
      input = terraform_data.a.id
      provisioner "local-exec" { command = "while [ -f main.tf ] && [ ! -f go ]; do sleep 0.1; done" }
    }
    variable "passphrase" { sensitive = true }"#;
    let folder = Folder::new(&format!("{MAIN}{slow}")).with_env("TF_VAR_passphrase", "the first passphrase");
    let uses = "{ method = method.aes_gcm.first }";
    set(&folder, &format!("{}state {uses}\nplan {uses}", method("first", "var.passphrase")));
    folder.run("plan -out saved").ok();
    folder.run("show saved").ok().says("planted");
    let mut apply = folder.command("apply saved").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("slow: Provisioning")));
    apply.kill().unwrap();
    apply.wait().unwrap();
    assert!(folder.path("terraform.tfstate.journal").exists());
    assert_no_file_is_plain(&folder);
    folder.write("go", "");
    folder.run("apply -auto-approve").ok().hides("a: Creating");

    let reader = Folder::new(&format!(
        "data \"terraform_remote_state\" \"other\" {{\nbackend = \"local\"\nconfig = {{ path = {:?} }}\n}}\n\
         output \"a\" {{ value = data.terraform_remote_state.other.outputs.a }}",
        folder.path("terraform.tfstate")
    ));
    reader.run("plan").exits(1).says("it is encrypted");
    set(
        &reader,
        &format!("{}remote_state_data_sources {{\nremote_state_data_source \"other\" {uses}\n}}", first()),
    );
    reader.run("plan").ok().says("planted");
}

#[test]
fn faults_are_named_and_show_no_passphrase() {
    let folder = Folder::new(MAIN);
    for (blocks, fault) in [
        (
            first().replace("\"pbkdf2\"", "\"aws_kms\"").replace(".pbkdf2", ".aws_kms"),
            "key provider \"aws_kms\"",
        ),
        (method("first", r#""hidden""#), "at least 16 characters"),
        (method("first", r#"["hidden"]"#), "encryption.tf:4"),
        (
            first().replace("passphrase = \"the first passphrase\"", "chain = key_provider.pbkdf2.first"),
            "chained to itself",
        ),
        (first().replace("iterations", "key_length = 5\niterations"), "16, 24 or 32 bytes"),
    ] {
        set(&folder, &format!("{blocks}state {{ method = method.aes_gcm.first }}"));
        folder.run("apply -auto-approve").exits(1).says(fault).hides("hidden").hides("Creating");
    }
}

#[test]
fn what_a_test_leaves_is_encrypted_with_the_tests_own_passphrase() {
    let folder = Folder::new(
        r#"
variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "it" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    state { method = method.aes_gcm.it }
  }
}
resource "terraform_data" "stuck" {
  input = "planted"
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}"#,
    );
    folder.write("a.tftest.hcl", "variables { passphrase = \"sixteen or more letters\" }\nrun \"it\" {}");
    folder.run("test").exits(1).says("left objects behind");
    let left = folder.read("errored_test.tfstate");
    assert!(left.contains("encrypted_data") && !left.contains("planted"));
}
