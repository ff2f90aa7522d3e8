//! `plan -json` and `apply -json`, beside OpenTofu's.

use serde_json::Value as Json;

use crate::harness::{Folder, Ran};

const MAIN: &str = r#"
variable "n" { type = number }
variable "secret" {
  default   = "planted"
  sensitive = true
}
resource "terraform_data" "a" {
  for_each         = toset(["k"])
  triggers_replace = [var.n, var.secret]
  provisioner "local-exec" { command = "echo hi; test ${var.n} != 3" }
}
output "plain" { value = var.n }
output "hidden" {
  value     = var.secret
  sensitive = true
}
"#;

/// Every message after the version, without wording, times and ids.
fn messages(ran: &Ran) -> Vec<Json> {
    let message = |line: &str| {
        let mut message: Json = serde_json::from_str(line).unwrap();
        for name in ["@message", "@timestamp", "diagnostic"] {
            message.as_object_mut().unwrap().remove(name);
        }
        if let Some(hook) = message.get_mut("hook").and_then(Json::as_object_mut) {
            hook.retain(|name, _| name != "id_value" && name != "elapsed_seconds");
        }
        message
    };
    ran.out.lines().skip(1).map(message).collect()
}

#[test]
fn a_life_is_told_as_tofu_tells_it() {
    let [ours, theirs] = [(); 2].map(|()| Folder::new(MAIN));
    for (line, code) in [
        ("plan -json", 1),
        ("apply -json -var n=1", 1),
        ("apply -json -auto-approve -var n=1", 0),
        ("plan -json -var n=1", 0),
        ("plan -json -var n=2 -out saved", 0),
        ("apply -json saved", 0),
        ("apply -json -auto-approve -var n=3", 1),
        ("plan -json -var n=4 -detailed-exitcode", 2),
        ("destroy -json -auto-approve -var n=4", 0),
    ] {
        let ran = ours.run(line).exits(code).hides("planted");
        assert_eq!(messages(&ran), messages(&theirs.tofu(line).exits(code)), "{line}");
    }
}
