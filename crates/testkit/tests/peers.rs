//! `cargo xtask test` runs this first: it installs the peers, and a failure here explains all the others.
#![allow(clippy::unwrap_used)]

use std::process::Command;

use windlass_testkit::{peers, sandbox};

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tofu_and_its_helm_provider_are_the_pinned_ones() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.tf"), "provider \"helm\" {}").unwrap();
    output(peers::tofu().current_dir(&folder).arg("init"));
    let versions = output(peers::tofu().current_dir(&folder).arg("version"));
    assert!(
        versions.contains("OpenTofu v1.11.5") && versions.contains("hashicorp/helm v2.17.0"),
        "{versions}"
    );
}

#[test]
fn helm_is_the_pinned_one_and_reaches_the_sandbox() {
    assert!(output(peers::helm().args(["version", "--short"])).starts_with("v3.19.0"));
    assert_eq!(output(sandbox().helm().args(["list", "--output=json"])).trim(), "[]");
}
