//! Other programs that drive windlass.

use std::process::Command;

use windlass_testkit::{conda, peers};

use crate::harness::{Folder, Ran, WINDLASS};

#[test]
fn terragrunt_drives_two_units() {
    let folder = Folder::new("");
    folder.write(
        "first/main.tf",
        "resource \"terraform_data\" \"a\" { input = 7 }\noutput \"n\" { value = terraform_data.a.output }",
    );
    folder.write("first/terragrunt.hcl", "");
    folder.write("second/main.tf", "variable \"n\" {}\noutput \"twice\" { value = var.n * 2 }");
    let inputs =
        "dependency \"first\" { config_path = \"../first\" }\ninputs = { n = dependency.first.outputs.n }";
    folder.write("second/terragrunt.hcl", inputs);
    let terragrunt = |unit: &str, line: &str| {
        let mut command = peers::isolated(&conda::terragrunt());
        command.current_dir(folder.path(unit)).args(line.split(' '));
        command.env("TG_TF_PATH", WINDLASS).env("TG_NON_INTERACTIVE", "true");
        Ran::of(command, "").ok()
    };
    terragrunt("", "run --all apply");
    assert_eq!(terragrunt("second", "output -raw twice").out, "14");
    terragrunt("", "run --all destroy").says("1 destroyed");
}

#[test]
fn bash_completes_commands() {
    let script = "source <(\"$0\" completion bash); COMP_WORDS=(windlass wor); COMP_CWORD=1; \
                  _windlass windlass wor windlass; echo \"${COMPREPLY[@]}\"";
    let mut bash = Command::new("bash");
    bash.args(["-c", script, WINDLASS]);
    assert_eq!(Ran::of(bash, "").ok().out, "workspace\n");
}
