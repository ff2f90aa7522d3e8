//! `windlass docs`, held against terraform-docs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use windlass_testkit::terraform_docs;

use crate::harness::{Folder, Ran};

const MODULE: &str = r#"/**
 * # The _queue_ module_name
 *
 * See https://example.com/a_b_(c_d), then:
 *
 * ```hcl
 * module "my_queue" {}
 * ```
 */

terraform {
  required_version = ">= 1.5"
  required_providers {
    cloud  = { source = "acme/cloud", version = "= 1.2.3" }
    hosted = { source = "example.com/acme/hosted" }
    random = "~> 3.0"
  }
}

provider "random" { version = "< 4" }

# From a comment,
// in two_lines.
variable "zone_name" {}

variable "tier" {
  description = "One of a|b, or `c|d`, with _some emphasis_ in it & <more>."
  type        = string
  default     = "small"
  nullable    = false
  validation {
    condition     = contains(["small", "large"], var.tier)
    error_message = "Use small|large, not ${var.tier}."
  }
}

variable "queues" {
  description = <<-EOT
    First line
    second_line

    - an item
    ```
    a   = 1
    ```
    after
  EOT
  type = map(object({
    size  = number
    retry = optional(object({ times = optional(number, 3) }))
  }))
  default = { a10 = { size = 1e7 }, a9 = { size = 0.5 } }
}

variable "token" {
  type      = string
  default   = ""
  sensitive = true
}

variable "mixed" { default = [1e21, 1e-7, "yes", true, { k = "v" }, []] }
variable "nothing" { default = null }
variable "rows" { default = [{ a = 1, b = { c = 2 } }, { a = 2 }] }

# terraform-docs-ignore
variable "hidden" {}

module "tagged" { source = "git::https://example.com/m.git?ref=v1" }
# A local one.
module "local" { source = "./modules/inner" }

resource "cloud_queue" "main" { provider = cloud.west }
resource "hosted_thing" "main" {}
data "random_id" "main" {}

output "url" {
  description = "Where_it is."
  value       = 1
}
output "secret" { value = 2 }
output "absent" { value = 3 }
output "empty" { value = 4 }
"#;

const VALUES: &str = r#"{
  "url": { "value": { "a": ["<b>", 2] } },
  "secret": { "sensitive": true, "value": "hunter2" },
  "empty": { "value": "" }
}"#;

const FORMATS: [&str; 11] = [
    "md",
    "md doc",
    "adoc",
    "adoc doc",
    "json",
    "pretty",
    "tfvars hcl",
    "tfvars json",
    "toml",
    "xml",
    "yaml",
];

fn peer(folder: &Folder, line: &str) -> Ran {
    let mut command = terraform_docs();
    command.current_dir(folder.path("")).args(shell_words::split(line).unwrap());
    Ran::of(command, "").ok()
}

#[track_caller]
fn agrees(folder: &Folder, line: &str) {
    assert_eq!(folder.run(&format!("docs {line}")).ok().out, peer(folder, line).out, "{line}");
}

#[test]
fn every_format_matches_the_peer() {
    let folder = Folder::new(MODULE);
    folder.write("values.json", VALUES);
    folder.write("footer.md", "The_end\n");
    folder.write(
        "more.tf.json",
        r#"{"variable": {"from_json": {"type": "list(string)", "default": ["${a}"]}}}"#,
    );
    folder.write("a_override.tf", "module \"local\" { version = \"2\" }");
    folder.write(".terraform.lock.hcl", "provider \"h/n/random\" {\n version = \"3.1.0\"\n hashes = []\n}");
    folder.write("empty/notes.txt", "");
    for format in FORMATS {
        for rest in [
            ".",
            "empty",
            ". --sort-by required --footer-from footer.md --hide resources,header --lockfile=false",
            ". --output-values --output-values-from values.json --sort-by=type --read-comments=false",
            ". --sort=false --show inputs --show outputs",
        ] {
            agrees(&folder, &format!("{format} {rest}"));
        }
    }
}

#[test]
fn the_formats_flags_match_the_peer() {
    let folder = Folder::new(MODULE);
    folder.write("optional/main.tf", "variable \"a\" { default = 1 }\n\n");
    folder.write("crlf/main.tf", MODULE.replace('\n', "\r\n"));
    for format in &FORMATS[..4] {
        for rest in [
            ". --anchor=false --required=false --indent 4",
            ". --type=false --default=false --indent 9",
            "optional --hide-empty",
            "optional --hide-empty --show modules,inputs",
            "optional",
            "crlf",
        ] {
            agrees(&folder, &format!("{format} {rest}"));
        }
    }
    for line in [
        "md --html=false --escape=false",
        "json --escape=false",
        "pretty --color=false",
        "tfvars hcl --description",
    ] {
        agrees(&folder, &format!("{line} ."));
    }
}

#[test]
fn a_configuration_file_matches_the_peer() {
    let folder = Folder::new(MODULE);
    folder.write("example.txt", "an example\n");
    folder.write(
        ".config/.terraform-docs.yml",
        r#"
formatter: markdown table
version: ">= 0.16, < 1.0"
sections: { hide: [providers], show: [] }
output: { file: "", mode: "" }
settings: { anchor: "false", indent: 3, escape: , colour: true }
content: |
  {{ .Header }}
  {{ include "example.txt" | upper }}
  {{ .Providers }}{{ .Inputs }}
  {{ range .Module.OptionalInputs }}
  {{ indent 1 "*" }} {{ name .Name }} {{ .GetValue }} {{ tostring .Description | sanitizeDoc }}
  {{- end }}
  {{ range .Module.Resources }}{{ .Spec }} {{ ternary .URL .URL "none" }} {{ end }}
"#,
    );
    for line in [".", "md doc . --indent 1", ". --show providers", "json ."] {
        agrees(&folder, line);
    }
    folder.run("docs .").says("sets settings.colour, which has no effect. Did you mean \"color\"?");
}

#[test]
fn recursive_injection_matches_the_peer() {
    let [ours, theirs] = [(); 2].map(|()| {
        let folder = Folder::new(MODULE);
        folder.write("README.md", "Before\r\n<!-- BEGIN_TF_DOCS -->\nold\n<!-- END_TF_DOCS -->\r\nAfter");
        for name in ["appended", "created", "replaced"] {
            folder.write(&format!("modules/{name}/variables.tf"), "variable \"a\" {}");
        }
        folder.write("modules/appended/README.md", "No markers\n");
        folder.write("modules/replaced/README.md", "Gone\n");
        folder.write(
            "modules/replaced/.terraform-docs.yml",
            "output: { mode: replace, template: '# A {{ .Content }}' }",
        );
        folder
    });
    let line = "markdown . --recursive --output-file README.md";
    let check = format!("docs {line} --output-check");
    ours.run(&check).exits(1).says("README.md is out of date");
    assert!(ours.read("README.md").contains("\nold\n"));
    assert_eq!(ours.run(&format!("docs {line}")).ok().out, peer(&theirs, line).out);
    for module in [".", "modules/appended", "modules/created", "modules/replaced"] {
        let readme = format!("{module}/README.md");
        assert_eq!(ours.read(&readme), theirs.read(&readme));
    }
    ours.run(&check).ok().says("modules/created/README.md is up to date");
}

#[test]
fn a_readme_keeps_its_link_its_mode_and_its_text() {
    let folder = Folder::new(MODULE);
    folder.write("real.md", "Mine\n");
    fs::set_permissions(folder.path("real.md"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.md", folder.path("README.md")).unwrap();
    folder.run("docs md . --output-file README.md").ok();
    assert!(folder.read("real.md").starts_with("Mine\n\n<!-- BEGIN_TF_DOCS -->"));
    assert_eq!(fs::metadata(folder.path("real.md")).unwrap().permissions().mode() & 0o777, 0o640);

    let unmatched = "Mine\n<!-- BEGIN_TF_DOCS -->\nMine too\n";
    folder.write("real.md", unmatched);
    folder.run("docs md . --output-file README.md").exits(1).says("README.md:2: Add <!-- END_TF_DOCS -->");
    assert_eq!(folder.read("real.md"), unmatched);
}

#[test]
fn extra_columns_are_opt_in() {
    let line = "--sensitive-inputs --validation --attributes --type=false --default=false --anchor=false .";
    let folder = Folder::new(MODULE);
    folder
        .run(&format!("docs md {line}"))
        .ok()
        .says("| Name | Description | Required | Sensitive | Validation | Attributes |")
        .says("| token | n/a | no | yes | n/a | n/a |")
        .says("| no | no | Use small\\|large, not ${var.tier}. | n/a |")
        .says("`[*].size`: `number`, required<br/>`[*].retry`: `object`, optional<br/>");
    folder.run(&format!("docs md doc {line}")).ok().says("\n- `[*].retry.times`: `number`, default `3`\n");
    let inputs = &folder.run(&format!("docs json {line}")).ok().json()["inputs"];
    assert_eq!(inputs[4]["validation"], json!(["Use small|large, not ${var.tier}."]));
}

#[test]
fn the_schema_describes_tfvars() {
    let folder = Folder::new(MODULE);
    folder.write("override.tf", "variable \"token\" { default = \"hunter2\" }\nvariable \"tier\" {}");
    let schema = folder.run("docs json-schema .").ok().json();
    let inputs = &schema["properties"];
    assert_eq!(schema["required"], json!(["zone_name"]));
    assert_eq!(inputs["tier"]["enum"], json!(["small", "large", null]));
    assert_eq!(inputs["token"], json!({ "type": ["string", "null"], "writeOnly": true }));
    assert_eq!(inputs["queues"]["additionalProperties"]["required"], json!(["size"]));
}

#[test]
fn xml_stays_well_formed() {
    let folder = Folder::new(r#"variable "a" { default = { "x/<y>" = 1, none = null } }"#);
    folder
        .run("docs xml .")
        .ok()
        .says("<entry key=\"x/&lt;y&gt;\">1</entry>")
        .says("<none xsi:nil=\"true\">");
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new("variable \"a\" { default = [null] }");
    folder.write("broken/main.tf", "\nvariable \"a\" {");
    folder.write("new.yml", "version: '>= 0.22'");
    folder.write("typed.yml", "sort: { enabled: perhaps }");
    folder.write("content.yml", "content: '{{ .Inptus }}'");
    for (line, complaint) in [
        (".", "Name a format"),
        ("markdown", "Name the module's folder"),
        ("template .", "no format \"template\""),
        ("completion bash", "docs completion"),
        ("toml .", "TOML has no null"),
        ("md broken", "main.tf"),
        ("md missing", "Cannot read missing"),
        ("md . --show input", "`input`"),
        ("md . --recursive --recursive-path .", "--output-file"),
        ("md . --output-file a.md --output-template '{{ .Content }}'", "three lines"),
        ("md . -c new.yml", "0.21.0"),
        ("md . -c typed.yml", "sort.enabled must be true or false"),
        ("md . -c content.yml", "Inptus"),
    ] {
        folder.run(&format!("docs {line}")).exits(1).says(complaint);
    }
}
