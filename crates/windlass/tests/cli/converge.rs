//! `apply -converge`.

use crate::harness::{Folder, Ran};

const CHAIN: &str = r#"
variable "names" {
  type    = list(string)
  default = ["a", "b"]
}
resource "terraform_data" "first" { input = var.names }
resource "terraform_data" "second" {
  for_each = toset(terraform_data.first.output)
  input    = "${each.key}!"
}
module "third" {
  source   = "./third"
  for_each = toset([for it in terraform_data.second : it.output])
}
resource "terraform_data" "last" { input = [for it in module.third : it.constant] }
resource "terraform_data" "apart" {}
output "last" { value = terraform_data.last.output }
"#;

fn chain() -> Folder {
    let folder = Folder::new(CHAIN);
    folder.write(
        "third/main.tf",
        "resource \"terraform_data\" \"inner\" {}\noutput \"constant\" { value = 1 }",
    );
    folder
}

#[test]
fn rounds_go_on_until_nothing_is_deferred() {
    let folder = chain();
    folder.run("apply -auto-approve").exits(1).says("-converge");
    let ran = folder
        .run("apply -converge -auto-approve")
        .ok()
        .says("terraform_data.second: its instances are not known");
    ran.says("terraform_data.last: depends on").says("Round 3").hides("Round 4").says("7 added, 0 changed");
    folder.run("plan -detailed-exitcode").ok();

    // What exists of a deferred block is kept until its instances are known.
    let ran = folder.run("apply -converge -auto-approve '-var=names=[\"b\", \"c\"]'").ok();
    ran.says("Resources: 2 added, 1 changed, 2 destroyed").hides("second[\"b\"] will");
    assert_eq!(folder.run("output -json last").json(), serde_json::json!([1, 1]));
    folder.run("destroy -auto-approve").ok().says("7 destroyed");
}

#[test]
fn each_round_is_approved() {
    let folder = chain();
    Ran::of(folder.command("apply -converge"), "yes\nno\n").exits(1).says("Apply cancelled.");
    assert_eq!(folder.run("state list").ok().out, "terraform_data.apart\nterraform_data.first\n");
}

#[test]
fn what_can_never_be_known_ends_in_an_error() {
    let folder = Folder::new(
        r#"
resource "terraform_data" "clock" { input = timestamp() }
resource "terraform_data" "never" { count = length(terraform_data.clock.output) }
"#,
    );
    folder
        .run("apply -converge -auto-approve")
        .exits(1)
        .says("does not converge")
        .says("  terraform_data.never");
}

#[test]
fn an_object_outlives_the_deferred_ones_that_use_it() {
    let folder = Folder::new(
        r#"
resource "terraform_data" "old" {}
resource "terraform_data" "user" {
  count = 1
  input = terraform_data.old.id
}
"#,
    );
    folder.run("apply -auto-approve").ok();
    folder.write("main.tf", "resource \"terraform_data\" \"new\" { input = 0 }\nresource \"terraform_data\" \"user\" { count = terraform_data.new.output }");
    let log = folder.run("apply -converge -auto-approve").ok().out;
    assert!(
        log.find("user[0]: Destruction complete").unwrap() < log.find("old: Destroying").unwrap(),
        "{log}"
    );
}
