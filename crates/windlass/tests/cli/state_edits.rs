//! The commands that edit state, and `console`, beside `tofu`'s.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value as Json;
use windlass_testkit::plugins;

use crate::harness::{Folder, Ran};

const MAIN: &str = r#"
resource "terraform_data" "many" { count = 2 }
resource "terraform_data" "one" { input = { word = "a" } }
module "m" {
  source = "./m"
  count  = 2
}
"#;

fn applied() -> Folder {
    let folder = Folder::new(MAIN);
    folder.write("m/main.tf", "resource \"terraform_data\" \"inner\" {}");
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok();
    folder
}

#[test]
fn edits_leave_the_state_that_tofu_leaves() {
    let folder = applied();
    let original = folder.read("terraform.tfstate");
    for line in [
        "state mv terraform_data.many terraform_data.other",
        "state mv 'terraform_data.many[1]' terraform_data.single",
        "state mv terraform_data.one 'terraform_data.one[\"k\"]'",
        "state mv terraform_data.one module.n.terraform_data.one",
        "state mv 'module.m[1]' module.n",
        "state mv terraform_data.one 'terraform_data.many[0]'",
        "state mv terraform_data.one terraform_data.many",
        "state mv terraform_data.many terraform_data.one",
        "state mv 'module.m[0]' 'module.m[1]'",
        "state mv 'module.m[0]' module.m",
        "state mv terraform_data.one null_resource.one",
        "state mv terraform_data.none terraform_data.other",
        "state rm 'module.m[0]' terraform_data.many",
        "state rm terraform_data.none",
        "taint 'terraform_data.many[1]'",
        "taint -allow-missing terraform_data.none",
        "untaint terraform_data.one",
    ] {
        let outcomes = [Folder::run, Folder::tofu].map(|run| {
            folder.write("terraform.tfstate", &original);
            let code = run(&folder, line).code;
            (
                code,
                serde_json::from_str::<Json>(&folder.read("terraform.tfstate")).unwrap()["resources"].take(),
            )
        });
        assert_eq!(outcomes[0], outcomes[1], "{line}");
    }
}

#[test]
fn an_edit_keeps_a_backup_and_a_push_never_overwrites_newer_state() {
    let folder = applied();
    let pulled = folder.run("state pull").ok().out;
    folder.write("old.json", &pulled);
    folder.run("state rm -backup=kept.json terraform_data.one").ok();
    assert_eq!(folder.read("kept.json"), pulled);
    folder.run("state push old.json").exits(1).says("is newer");
    folder.run("state push -force old.json").ok();
    folder.run("plan -detailed-exitcode").ok();
    folder.write("foreign.json", applied().read("terraform.tfstate"));
    folder.run("state push foreign.json").exits(1).says("another lineage");

    folder.run("state mv -state-out=other.json terraform_data.one terraform_data.one").ok();
    assert_eq!(folder.run("state list -state=other.json").ok().out, "terraform_data.one\n");
    folder.run("state list").ok().hides("terraform_data.one");
}

#[test]
fn import_adds_one_declared_instance() {
    let folder = Folder::new("resource \"terraform_data\" \"it\" { count = 1 }");
    folder.run("import 'terraform_data.it[1]' x").exits(1).says("no instance");
    folder.run("import 'terraform_data.it[0]' x").ok();
    folder.run("import 'terraform_data.it[0]' y").exits(1).says("already managed");
    folder.tofu("plan -detailed-exitcode").ok().says("[id=x]");
}

#[test]
fn the_console_answers_as_tofus_does() {
    let folder = applied();
    for input in [
        "terraform_data.one.output",
        "1\n[\n  toset([\"a\"]),\n  tomap({ a = null }),\n]\n",
        "\"a\\nb\"",
        "sensitive(length(module.m))",
        "type({ a = [1, {}], b = tolist([{ z = true }]), c = null, d = toset([1]) })",
    ] {
        let mut theirs = windlass_testkit::peers::tofu();
        theirs.current_dir(folder.path("")).arg("console");
        assert_eq!(
            Ran::of(folder.command("console"), input).ok().out,
            Ran::of(theirs, input).ok().out,
            "{input}"
        );
    }
    Ran::of(folder.command("console"), "var.none").exits(1).says("undeclared input variable");
}

#[test]
fn a_backup_is_private_and_a_dash_means_none() {
    let folder = applied();
    folder.write("open.json", "");
    folder.run("taint -backup=open.json terraform_data.one").ok();
    assert_eq!(folder.path("open.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    folder.run("untaint -backup=- terraform_data.one").ok();
    assert!(!folder.path("-").exists());
}

#[test]
fn a_link_to_the_state_is_the_same_state() {
    let folder = applied();
    std::os::unix::fs::symlink("terraform.tfstate", folder.path("link")).unwrap();
    folder.run("state mv -state-out=link terraform_data.one terraform_data.two").ok();
    folder.write("backend.tf", "terraform {\nbackend \"local\" { path = \"link\" }\n}");
    folder.run("init -force-copy -reconfigure").ok();
    assert_eq!(folder.run("state list").ok().says("terraform_data.two").out.lines().count(), 5);
}

#[test]
fn import_reads_data_sources_and_keeps_secrets() {
    let folder = Folder::new(
        r#"
resource "terraform_data" "later" { count = 1 }
data "local_file" "later" { filename = terraform_data.later[0].id }
data "local_file" "keys" { filename = "keys" }
resource "time_static" "it" {
  for_each = toset([data.local_file.keys.content])
  triggers = {}
  depends_on = [data.local_file.later]
  rfc3339  = sensitive("2031-02-03T04:05:06Z")
}"#,
    );
    let config = plugins::mirror(&folder.path("mirror"), &[plugins::LOCAL, plugins::TIME]);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config);
    folder.write("keys", "a");
    folder.run("init").ok();
    folder.run(r#"import 'time_static.it["a"]' 2031-02-03T04:05:06Z"#).ok();
    folder.run("show").ok().says("(sensitive value)");
    folder.run("plan").ok().says("1 to add, 0 to change, 0 to destroy");

    // Only the state needs a provider now, and `-backend=false` does not read the state.
    folder.write("main.tf", "locals {}");
    folder.run("init -backend=false").ok();
    assert!(folder.read(".terraform.lock.hcl").contains("hashicorp/time"));
}
