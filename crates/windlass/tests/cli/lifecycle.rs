//! Plan, apply and destroy from the command line.

use std::os::unix::fs::PermissionsExt;

use crate::harness::{Folder, Ran};

const SIMPLE: &str = r#"
variable "word" { default = "one" }
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
"#;

#[test]
fn only_yes_approves() {
    let folder = Folder::new(SIMPLE);
    Ran::of(folder.command("apply"), "y\n").exits(1).says("Apply cancelled.");
    folder.run("apply").exits(1).says("-auto-approve");
    folder.run("apply -input=false").exits(1).says("-auto-approve");
    folder.run("plan -detailed-exitcode").exits(2);
    Ran::of(folder.command("apply"), "yes\r\n").ok().says("1 added, 0 changed, 0 destroyed");
    folder.run("plan -detailed-exitcode").ok().says("No changes.");
    Ran::of(folder.command("destroy"), "yes\n").ok().says("1 destroyed");
}

#[test]
fn flags_are_read_as_go_reads_them() {
    let folder =
        Folder::new("").with_env("TF_CLI_ARGS_apply", "-auto-approve -var 'word=from the environment'");
    folder.write("in here/main.tf", SIMPLE);
    folder.write("in here/a.tfvars", "\u{feff}word = \"from a file\"\r\n");
    let word_after = |flags: &str| {
        folder.run(&format!("'-chdir=in here' apply -no-color {flags}")).ok();
        folder.run("'-chdir=in here' output -raw word").ok().out
    };
    assert_eq!(word_after(""), "from the environment");
    assert_eq!(word_after("-var=word=flag --var-file a.tfvars"), "from a file");
    assert_eq!(word_after("-var-file=a.tfvars -var word=flag -lock=false"), "flag");
    folder.run("'-chdir=in here' apply -auto-approve=false").exits(1);
    folder.run("plan -frobnicate").exits(1).says("-frobnicate");
}

#[test]
fn a_saved_plan_carries_its_configuration_and_goes_stale() {
    let folder = Folder::new(SIMPLE);
    folder.write("first", "a file that anyone could read");
    folder.run("plan -out=first -var=word=saved").ok();
    folder.run("plan -out=second").ok();
    folder.write("main.tf", "this is not a configuration");
    folder.run("apply -var=word=other first").exits(1).says("var.word");
    folder.run("apply first").ok().says("word = \"saved\"");
    folder.run("apply first").exits(1).says("Saved plan is stale");
    folder.run("apply second").exits(1).says("Saved plan is stale");
    for file in ["first", "terraform.tfstate"] {
        assert_eq!(folder.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file}");
    }
}

#[test]
fn every_bad_input_is_reported_with_its_line() {
    let folder = Folder::new(
        r#"
variable "size" { type = number }
variable "missing" {}
variable "colour" {
  validation {
    condition     = var.colour == "red"
    error_message = "Only red will do."
  }
}
"#,
    );
    let ran = folder.run("plan -input=false -var=size=big -var=colour=blue -var=sise=1").exits(1);
    let ran = ran.says("   2: variable \"size\"").says("\"missing\" has no default");
    ran.says("Only red will do.").says("Did you mean \"size\"?");
}

#[test]
fn a_missing_variable_is_asked_for() {
    let folder = Folder::new("variable \"word\" {}\noutput \"word\" { value = var.word }");
    Ran::of(folder.command("apply -auto-approve"), "typed\n").ok().says("word = \"typed\"");
    folder.with_env("TF_INPUT", "0").run("plan").exits(1).hides("Enter a value");
}

#[test]
fn a_targeted_apply_makes_every_change_that_it_planned() {
    let folder = Folder::new(
        r#"variable "size" { default = 1 }
           resource "terraform_data" "base" { input = var.size }
           resource "terraform_data" "top" { depends_on = [terraform_data.base] }"#,
    );
    folder.run("apply -auto-approve").ok();
    folder.run("apply -auto-approve -var size=2 -target terraform_data.top").ok().says("1 changed");
    folder.tofu("plan -detailed-exitcode -var size=2").ok();
}

#[test]
fn output_that_cannot_be_written_fails_the_command_but_not_the_changes() {
    let folder = Folder::new(r#"resource "terraform_data" "a" {}"#);
    let full = std::fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    let output = folder.command("apply -auto-approve").stdout(full).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("Failed to write"));
    folder.run("plan -detailed-exitcode").ok();
}

#[test]
fn what_has_no_effect_is_named() {
    let folder = Folder::new(
        r#"
module "m" { source = "./m" }
resource "terraform_data" "a" {
  count = 1
  input = tomap({ k = module.m.old })
  lifecycle { ignore_changes = [input.k] }
}"#,
    );
    folder.write("m/main.tf", "output \"old\" {\nvalue = 1\ndeprecated = \"Use new.\"\n}");
    folder.run("apply -auto-approve").ok();
    folder
        .run("plan -replace=terraform_data.a -consolidate-warnings=false")
        .ok()
        .says("ignore_changes has no effect")
        .says("Nothing matches a -replace")
        .says("Use new.");
    folder.run("validate -no-tests -compact-warnings").ok().says("deprecated").hides("Use new.");
    folder.with_env("WINDLASS_USE_PLUGINS", "helm").run("plan").exits(1).says("not built in");
}

#[test]
fn an_ignored_element_of_another_type_leaves_the_state_readable() {
    let folder = Folder::new(r#"resource "terraform_data" "a" { input = { k = [1] } }"#);
    folder.run("apply -auto-approve").ok();
    let typed = "input = tomap({ k = \"a\", j = \"b\" })\nlifecycle { ignore_changes = [input[\"k\"]] }";
    folder.write("main.tf", format!("resource \"terraform_data\" \"a\" {{\n{typed}\n}}"));
    folder.run("apply -auto-approve").ok();
    folder.run("plan -detailed-exitcode").ok();
}

#[test]
fn a_destroy_goes_on_when_what_a_data_source_reads_has_gone() {
    let folder = Folder::new(
        r#"
resource "terraform_data" "other" {}
resource "local_file" "it" {
  filename = "made"
  content  = "x"
}
data "local_file" "it" { filename = local_file.it.filename }
data "local_file" "named" {
  filename   = "made"
  depends_on = [local_file.it]
}"#,
    );
    let config =
        windlass_testkit::plugins::mirror(&folder.path("mirror"), &[windlass_testkit::plugins::LOCAL]);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config);
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok();
    std::fs::remove_file(folder.path("made")).unwrap();
    folder.run("destroy -auto-approve").ok().says("1 destroyed");
}

#[test]
fn an_override_can_take_the_place_of_a_cloud_block() {
    let folder = Folder::new("terraform {\ncloud {}\n}");
    folder.run("validate").exits(1).says("cloud");
    folder.write("override.tf", "terraform {\nbackend \"local\" {}\n}");
    folder.run("plan").ok();
}

#[test]
fn errors_quote_no_part_of_a_secret() {
    let folder =
        Folder::new("variable \"rows\" { sensitive = true }\nvariable \"texts\" { sensitive = true }");
    folder.write("terraform.tfvars", "rows = [{ planted = [1] }]\ntexts = [\"$${planted}\"]");
    folder.write("m/main.tf", "variable \"typed\" { type = list(map(string)) }");
    for block in [
        "output \"it\" { value = var.rows[*].plante }",
        "output \"it\" { value = [for text in var.texts : templatestring(text, {})] }",
        "module \"m\" {\nsource = \"./m\"\ntyped = tolist(var.rows)\n}",
    ] {
        folder.write("more.tf", block);
        folder.run("plan").exits(1).says("on more.tf").hides("planted");
    }
}
