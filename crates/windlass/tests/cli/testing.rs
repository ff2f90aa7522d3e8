//! `windlass test`, beside `tofu test`.

use windlass_testkit::plugins;

use crate::harness::{Folder, Ran};

const MAIN: &str = r#"
variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size > 0
    error_message = "Too small."
  }
}
resource "local_file" "note" {
  filename = "made.txt"
  content  = "size ${var.size}"
  lifecycle {
    precondition {
      condition     = var.size < 10
      error_message = "Too big."
    }
  }
}
data "local_file" "back" { filename = local_file.note.filename }
module "child" { source = "./child" }
check "odd" {
  assert {
    condition     = var.size != 2
    error_message = "Even."
  }
}
locals { double = var.size * 2 }
output "digest" { value = local_file.note.content_md5 }
"#;

fn folder(tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::new(MAIN);
    folder.write("child/main.tf", "resource \"terraform_data\" \"it\" { input = \"real\" }\noutput \"word\" { value = terraform_data.it.output }");
    folder.write("helper/main.tf", "resource \"random_integer\" \"it\" {\nmin = 5\nmax = 5\n}\noutput \"size\" { value = random_integer.it.result }");
    tests.iter().for_each(|(name, text)| folder.write(name, text));
    let config = plugins::mirror(&folder.path("mirror"), &[plugins::LOCAL, plugins::RANDOM]);
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", config);
    folder.run("init").ok();
    folder
}

fn verdicts(ran: &Ran) -> Vec<&str> {
    ran.out.lines().filter(|line| line.contains("... ") || line.contains(" passed, ")).collect()
}

/// Runs the tests on both engines, which must come to the same verdicts.
fn run_on_both(folder: &Folder, arguments: &str) -> Ran {
    let ours = folder.run(&format!("test {arguments}"));
    assert!(!folder.path("made.txt").exists());
    folder.tofu("init").ok();
    let theirs = folder.tofu("test");
    assert_eq!(
        (ours.code, verdicts(&ours)),
        (theirs.code, verdicts(&theirs)),
        "{}\n{}",
        ours.err,
        theirs.err
    );
    ours
}

fn assertion(condition: &str) -> String {
    format!("assert {{\ncondition = {condition}\nerror_message = \"Not <so>.\"\n}}")
}

#[test]
fn runs_share_state_and_outputs() {
    let test = format!(
        "variables {{ size = 3 }}\n\
         run \"setup\" {{\nmodule {{ source = \"./helper\" }}\n}}\n\
         run \"planned\" {{\ncommand = plan\n{}\n}}\n\
         run \"applied\" {{\nvariables {{ size = run.setup.size }}\n{}\n}}\n\
         run \"small\" {{\ncommand = plan\nvariables {{ size = 0 }}\nexpect_failures = [var.size]\n}}\n\
         run \"big\" {{\ncommand = plan\nvariables {{ size = 11 }}\nexpect_failures = [local_file.note]\n}}\n\
         run \"even\" {{\nvariables {{ size = 2 }}\nexpect_failures = [check.odd]\n}}",
        assertion("local_file.note.content == \"size 3\" && local.double == 6"),
        assertion(
            "file(\"made.txt\") == \"size 5\" && output.digest == md5(data.local_file.back.content) && module.child.word == \"real\""
        ),
    );
    run_on_both(&folder(&[("tests/a.tftest.hcl", &test)]), "").ok().says("6 passed, 0 failed.");
}

#[test]
fn doubles_take_the_place_of_real_things() {
    let test = format!(
        "mock_provider \"local\" {{\nmock_data \"local_file\" {{ defaults = {{ content = \"mocked\" }} }}\n}}\n\
         override_module {{\ntarget = module.child\noutputs = {{ word = \"given\" }}\n}}\n\
         run \"mocked\" {{\n{}\n}}\n\
         run \"overridden\" {{\ncommand = plan\noverride_resource {{\ntarget = local_file.note\nvalues = {{ content_md5 = \"fixed\" }}\n}}\n{}\n}}",
        assertion(
            "!fileexists(\"made.txt\") && data.local_file.back.content == \"mocked\" && module.child.word == \"given\""
        ),
        assertion("output.digest == \"fixed\""),
    );
    run_on_both(&folder(&[("a.tftest.hcl", &test)]), "").ok().says("2 passed");
}

#[test]
fn a_failure_goes_on_and_an_error_skips_the_rest() {
    let test = format!(
        "run \"wrong\" {{\n{}\n}}\nrun \"right\" {{}}\nrun \"unmet\" {{\ncommand = plan\nexpect_failures = [var.size]\n}}\nrun \"never\" {{}}",
        assertion("var.size == 7"),
    );
    let folder = folder(&[("a.tftest.hcl", &test)]);
    run_on_both(&folder, "-junit-xml=out.xml")
        .exits(1)
        .says("var.size is 1")
        .says("1 passed, 2 failed, 1 skipped.");
    let xml = folder.read("out.xml");
    assert!(
        xml.contains(r#"tests="4" skipped="1" failures="1" errors="1""#) && xml.contains("Not &lt;so&gt;."),
        "{xml}"
    );
}

#[test]
fn a_mock_also_covers_a_called_module_with_its_own_provider_block() {
    let folder = folder(&[(
        "a.tftest.hcl",
        &format!(
            "mock_provider \"local\" {{}}\nrun \"it\" {{\n{}\n}}",
            assertion("!fileexists(\"inner.txt\") && var.size == 1")
        ),
    )]);
    folder.write("child/own.tf", "provider \"local\" { alias = \"own\" }\nresource \"local_file\" \"it\" {\nprovider = local.own\nfilename = \"inner.txt\"\ncontent = \"\"\n}");
    folder.run("test").ok();
}
