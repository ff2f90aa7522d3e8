//! Files as editors and shells leave them, output that nobody reads, and what the log and servers get to see.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use serde_json::json;
use windlass_testkit::plugins::{self, RANDOM};
use windlass_testkit::web::{self, Response, Server};

use crate::harness::Folder;

const MAIN: &str = r#"terraform {
  required_providers {
    random = { source = "hashicorp/random" } # café
  }
}
variable "a" {}
variable "b" {}
variable "c" {}
module "it" {
  source = "./mes modules/été"
}
output "all" {
  value = [var.a, var.b, var.c, module.it.text]
}
"#;

const PLAN: &str = "plan -var-file='mes réglages.tfvars'";

const WRITTEN_BY_HAND: [&str; 7] = [
    "main.tf",
    "mes modules/été/l'entrée.tf.json",
    "terraform.tfvars",
    "b é.auto.tfvars.json",
    "mes réglages.tfvars",
    ".terraform.lock.hcl",
    "ma config.tfrc",
];

fn initialised() -> Folder {
    let folder = Folder::new(MAIN);
    let [_, module, automatic, automatic_json, named, _, cli_config] = WRITTEN_BY_HAND;
    folder.write(module, "{\n\"output\": {\"text\": {\"value\": \"${path.module}\"}}\n}\n");
    folder.write(automatic, "a = \"à\"\n");
    folder.write(automatic_json, "{\n\"b\": \"ß\"\n}\n");
    folder.write(named, "# ç\nc = [\n\"ç\",\n]\n");
    folder.write(cli_config, std::fs::read(plugins::mirror(&folder.path("mirror"), &[RANDOM])).unwrap());
    let folder = folder.with_env("TF_CLI_CONFIG_FILE", cli_config);
    folder.run("init").ok();
    folder
}

#[test]
fn a_byte_order_mark_or_other_line_ends_change_nothing() {
    let folder = initialised();
    let clean = folder.run(PLAN).ok().says("mes modules/été").says("\"ß\"").out;
    let originals = WRITTEN_BY_HAND.map(|name| (name, folder.read(name)));
    let habits: [fn(&str) -> String; 3] =
        [|text| format!("\u{feff}{text}"), |text| text.replace('\n', "\r\n"), |text| text.trim_end().into()];
    for habit in habits {
        originals.iter().for_each(|(name, text)| folder.write(name, habit(text)));
        folder.run("init -lockfile=readonly").ok().hides("Warning");
        assert_eq!(folder.run(PLAN).ok().out, clean);
    }
}

#[test]
fn another_encoding_is_named() {
    let folder = initialised();
    for name in WRITTEN_BY_HAND {
        let text = folder.read(name);
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        for (bytes, cause) in [
            (utf16(&format!("\u{feff}{text}")), "UTF-16"),
            (utf16(&text), "UTF-16"),
            (b"\n# caf\xe9\n".to_vec(), "line 2"),
        ] {
            folder.write(name, bytes);
            folder.run(PLAN).exits(1).says(name).says(cause).says("UTF-8");
        }
        folder.write(name, text);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_in_another_encoding_is_not_passed_over() {
    let folder = Folder::new("");
    let write = |name| std::fs::write(folder.path(".").join(OsStr::from_bytes(name)), "").unwrap();
    write(b"r\xe9sum\xe9.txt");
    folder.run("plan").ok();
    write(b"r\xe9seau.tf");
    folder.run("plan").exits(1).says("seau.tf").says("not UTF-8");
}

#[test]
fn a_closed_pipe_is_no_panic_and_loses_no_state() {
    let folder =
        Folder::new("resource \"terraform_data\" \"it\" { count = 3 }\noutput \"a\" { value = 1 }\n");
    for line in ["init", "plan", "apply -auto-approve", "show", "show -json", "output", "graph", "-help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = folder.command(line).stdin(Stdio::null()).stdout(writer).output().unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(matches!(ran.status.code(), Some(0 | 1)) && !said.contains("panic"), "{line}: {said}");
    }
    assert_eq!(folder.run("state list").ok().out.lines().count(), 3);
}

#[test]
fn the_log_holds_no_secret() {
    let folder = crate::plugins::initialised(
        r#"
        variable "secret" { sensitive = true }
        resource "random_password" "it" {
          length  = 24
          special = false
          keepers = { secret = var.secret }
        }
        output "password" {
          value     = random_password.it.result
          sensitive = true
        }
        "#,
        &[RANDOM],
    );
    let folder = folder.with_env("TF_LOG", "trace").with_env("TF_LOG_PATH", "log");
    for line in ["apply -auto-approve -var secret=hunter2", "plan -var secret=hunter2"] {
        folder.run(line).ok().hides("hunter2");
    }
    let (password, log) = (folder.run("output -raw password").ok().out, folder.read("log"));
    assert!(log.contains("ApplyResourceChange"));
    assert!(!log.contains("hunter2") && !log.contains(&password));
}

#[test]
fn a_token_goes_only_to_a_mirror_whose_certificate_is_trusted() {
    let (mirror, index) = (Server::start(), "/example.invalid/acme/thing/index.json");
    mirror.set(index, Response::json(json!({"versions": {}})));
    let host = mirror.host();
    let main =
        "terraform {\nrequired_providers {\nthing = { source = \"example.invalid/acme/thing\" }\n}\n}\n";
    let folder = Folder::new(main).with_env("TF_CLI_CONFIG_FILE", "tofurc").with_env("NO_PROXY", "127.0.0.1");
    let settings = format!(
        "credentials \"{host}\" {{ token = \"hunter2\" }}\n\
         provider_installation {{\nnetwork_mirror {{ url = \"https://{host}/\" }}\n}}\n"
    );
    folder.write("tofurc", settings);
    folder.run("init").exits(1).says("certificate").hides("hunter2");
    assert!(mirror.take_requests().is_empty());

    folder.write("ca.pem", web::authority());
    folder.with_env("SSL_CERT_FILE", "ca.pem").run("init").exits(1).hides("hunter2");
    assert_eq!(mirror.take_requests()[0].header("authorization"), "Bearer hunter2");
}
