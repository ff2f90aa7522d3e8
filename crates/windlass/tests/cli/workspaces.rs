//! Workspaces, shared with `tofu`.

use crate::harness::Folder;

const MAIN: &str = r#"resource "terraform_data" "a" { input = terraform.workspace }"#;

#[test]
fn each_engine_works_in_the_others_workspaces() {
    let folder = Folder::new(MAIN);
    folder.run("workspace new prod").ok();
    folder.run("apply -auto-approve").ok().says(r#""prod""#);
    folder.tofu("plan -detailed-exitcode").ok();
    folder.tofu("workspace new -state=terraform.tfstate.d/prod/terraform.tfstate copy").ok();
    assert_eq!(folder.run("workspace show").ok().out, "copy\n");
    folder.run("plan").ok().says(r#""prod" -> "copy""#);
    folder.run("workspace new -state=terraform.tfstate.d/prod/terraform.tfstate again").ok();
    folder.tofu("plan").ok().says(r#""prod" -> "again""#);
    folder.run("workspace select -or-create dev").ok();
    assert_eq!(folder.run("workspace list").ok().out, folder.tofu("workspace list").ok().out);
    folder.run("workspace select default").ok();
    folder.tofu("plan").ok().says("1 to add");
}

#[test]
fn no_tracked_object_is_forgotten_without_force() {
    let folder = Folder::new(MAIN);
    folder.run("workspace new prod").ok();
    folder.run("apply -auto-approve").ok();
    folder.run("workspace new prod").exits(1).says("already exists");
    folder.run("workspace delete -force prod").exits(1).says("current");
    folder.run("workspace new empty").ok();
    folder.run("workspace delete default").exits(1);
    folder.run("workspace delete prod").exits(1).says("terraform_data.a");
    folder.run("workspace delete -force ..").exits(1).says("must be a name");
    folder.run("workspace select missing").exits(1).says("There is no workspace");
    folder.run("workspace select prod").ok();
    folder.run("plan -detailed-exitcode").ok();
    folder.run("workspace delete empty").ok();
    folder.run("workspace select default").ok();
    folder.run("workspace delete -force prod").ok().says("terraform_data.a");
    assert_eq!(folder.run("workspace list").ok().out, "* default\n\n");
    folder.with_env("TF_WORKSPACE", "other").run("workspace select default").exits(1).says("TF_WORKSPACE");
}
