//! What a killed apply leaves, and what the next run makes of it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use windlass_testkit::plugins;

use crate::harness::{Folder, Ran, WINDLASS};

/// The last resource's provisioner waits until the file `go` exists, or its folder is gone.
const MAIN: &str = r#"
resource "terraform_data" "quick" { count = 20 }
output "lock_outlasts_a_read_of_the_state" { value = fileexists("terraform.tfstate") && can(file("terraform.tfstate")) }
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "while [ -f main.tf ] && [ ! -f go ]; do sleep 0.1; done" }
}
"#;

fn killed() -> Folder {
    let folder = Folder::new(MAIN);
    let mut apply = folder.command("apply -auto-approve").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("slow: Provisioning")));
    folder.run("plan").exits(1).says("Another run holds the lock");
    folder.tofu("plan").exits(1).says("Error acquiring the state lock");
    apply.kill().unwrap();
    apply.wait().unwrap();
    folder.write("go", "");
    folder
}

#[test]
fn nothing_reported_complete_is_forgotten_and_the_next_apply_converges() {
    let folder = killed();
    assert_eq!(folder.run("state list terraform_data.quick").ok().out.lines().count(), 20);
    folder.run("apply -auto-approve").ok().says("1 added").hides("quick[0]: Creating");
    folder.tofu("plan -detailed-exitcode").ok();
    assert!(!folder.path("terraform.tfstate.journal").exists());
}

#[test]
fn a_journal_that_someone_has_overtaken_changes_nothing() {
    let folder = killed();
    folder.write("terraform.tfstate", "");
    folder.tofu("apply -auto-approve").ok();
    let theirs = folder.read("terraform.tfstate");
    folder.run("plan -detailed-exitcode").ok().says("windlass import 'terraform_data.quick[19]'");
    assert_eq!(folder.read("terraform.tfstate"), theirs);
}

/// A limit on the size of files fails writes as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_loses_nothing() {
    let main =
        "variable \"n\" {}\nresource \"terraform_data\" \"a\" {\ncount = var.n\ninput = \"some text\"\n}";
    for blocks in [0, 1, 4, 8, 12, 16, 20] {
        let folder = Folder::new(main);
        folder.run("apply -auto-approve -var n=10").ok();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" apply -auto-approve -var n=100");
        let mut limited = windlass_testkit::peers::isolated("sh".as_ref());
        limited.args(["-c", &script, WINDLASS]).current_dir(folder.path(""));
        let reported = Ran::of(limited, "").exits(1).out.matches("Creation complete").count();
        assert!(folder.tofu("state list").ok().out.lines().count() >= 10);
        assert!(folder.run("state list").ok().out.lines().count() >= 10 + reported);
        folder.run("apply -auto-approve -var n=100").ok();
        folder.run("plan -detailed-exitcode -var n=100").ok();
    }
}

#[test]
fn an_unfinished_creation_is_still_named_after_someone_has_written_the_state() {
    let folder = Folder::new(r#"resource "time_sleep" "slow" { create_duration = "1h" }"#);
    let config = plugins::mirror(&folder.path("mirror"), &[plugins::TIME]);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config);
    folder.run("init").ok();
    kill_at(&folder, "apply -auto-approve", "slow: Creating");
    folder.write("terraform.tfstate", r#"{"version":4,"lineage":"theirs","serial":1,"resources":[]}"#);
    for _ in 0..2 {
        folder.run("plan").ok().says("Unfinished creations");
    }
}

#[test]
fn the_next_test_names_what_a_killed_one_left() {
    let folder = Folder::new(&MAIN.replace("while", "touch waiting; while"));
    folder.write("a.tftest.hcl", r#"run "all" {}"#);
    let mut test = folder.command("test").stdout(Stdio::null()).spawn().unwrap();
    crate::helm_support::eventually(|| folder.path("waiting").exists());
    test.kill().unwrap();
    test.wait().unwrap();
    folder.write("go", "");
    folder.run("test").exits(1).says("left objects behind").says("terraform_data.quick[19]");
    assert_eq!(folder.run("state list -state=errored_test.tfstate").ok().out.lines().count(), 21);
    folder.run("test").ok();
}

fn kill_at(folder: &Folder, command: &str, awaited: &str) {
    let mut run = folder.command(command).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains(awaited)));
    run.kill().unwrap();
    run.wait().unwrap();
}
