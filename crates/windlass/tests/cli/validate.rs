//! What `validate` and `plan` accept and refuse, each verdict checked against `tofu`.

use windlass_testkit::plugins;

use crate::harness::Folder;

const IMPORT: &str = "import {\nto = terraform_data.a\nid = \"a\"\n}\n";
const RESOURCE: &str = "resource \"terraform_data\" \"a\" {}\n";

fn folder(main: &str) -> Folder {
    let folder = Folder::new(main);
    let settings = plugins::mirror(&folder.path("mirror"), &[plugins::NULL, plugins::TLS]);
    folder.with_env("TF_CLI_CONFIG_FILE", settings)
}

/// `refusals` has, for `validate` and then `plan`, the summary of the error if there is one.
#[track_caller]
fn assert_verdicts(main: &str, refusals: [Option<&str>; 2]) {
    let folder = folder(main);
    let is_ready = folder.tofu("init").code == Some(0);
    for (line, refusal) in ["validate", "plan -input=false"].into_iter().zip(refusals) {
        assert_eq!(
            is_ready && folder.tofu(line).code == Some(0),
            refusal.is_none(),
            "tofu {line} on:\n{main}"
        );
        folder.run(line).exits(refusal.is_some().into()).says(refusal.unwrap_or_default());
    }
}

fn data(arguments: &str) -> String {
    format!("resource \"terraform_data\" \"a\" {{\n{arguments}\n}}\n")
}

#[test]
fn both_commands_accept() {
    let aliased = "provider \"null\" { alias = \"x\" }\n";
    for main in [
        format!("{aliased}resource \"null_resource\" \"a\" {{ provider = null.x }}"),
        format!("{aliased}resource \"null_resource\" \"a\" {{ provider = \"null.x\" }}"),
        "provider \"null\" {\nalias = \"x\"\nfor_each = { k = 1 }\n}\nresource \"null_resource\" \"a\" { provider = null.x[\"k\"] }".into(),
        "provider \"tls\" {\n_ {\nproxy { from_env = false }\n}\n}\nresource \"tls_private_key\" \"a\" { algorithm = \"RSA\" }".into(),
"terraform {\nrequired_version = \"~> 0\"\nlanguage = TF2021\n}".into(),
        data("count = 0\ninput = terraform_data.a[0].id"),
        // The content of a dynamic block is not looked at while nobody knows whether there will be one.
        data("") + r#"
            variable "name" {
              type    = object({ common = string })
              default = { common = "a" }
            }
            resource "tls_cert_request" "a" {
              private_key_pem = terraform_data.a.id
              dynamic "subject" {
                for_each = terraform_data.a.id == "" ? [1] : []
                content { common_name = var.name.misspelt }
              }
            }"#,
    ] {
        assert_verdicts(&main, [None; 2]);
    }
}

#[test]
fn a_bad_reference_in_a_dynamic_block_counts_once_there_is_a_block() {
    for (reference, summary) in [("each.value", "without for_each"), ("var.missing", "undeclared")] {
        for (items, refusal) in [("[]", None), ("[1]", Some(summary))] {
            let main = format!(
                "variable \"items\" {{ default = {items} }}\n\
             resource \"tls_cert_request\" \"a\" {{\nprivate_key_pem = \"\"\n\
             dynamic \"subject\" {{\nfor_each = var.items\ncontent {{ common_name = {reference} }}\n}}\n}}"
            );
            assert_verdicts(&main, [None, refusal]);
        }
    }
}

#[test]
fn only_a_plan_refuses() {
    let wants_alias = "terraform {\nrequired_providers {\nnull = { configuration_aliases = [null.x] }\n}\n}\n\
                       resource \"null_resource\" \"a\" { provider = null.x }";
    for (main, summary) in [
        (wants_alias.into(), "Provider configuration not present"),
        (IMPORT.into(), "Configuration for import target does not exist"),
        (format!("{RESOURCE}removed {{ from = terraform_data.a }}"), "Removed resource block still exists"),
        (data("input = terraform_data.a.id"), "Self-referential block"),
    ] {
        assert_verdicts(&main, [None, Some(summary)]);
    }
}

#[test]
fn both_commands_refuse() {
    for (main, summary) in [
        (format!("{RESOURCE}{IMPORT}{IMPORT}"), "Duplicate import configuration"),
        (
            RESOURCE.to_owned() + &IMPORT.replace("id =", "provider = terraform\nid ="),
            "Invalid import provider",
        ),
        ("variable \"a\" { deprecated = \"\" }".into(), "Invalid `deprecated` value"),
        ("terraform { language = TF2038 }".into(), "Unsupported language edition"),
        ("terraform {\nprovider_meta \"a_b\" {}\n}".into(), "Invalid provider local name"),
        ("terraform {\nprovider_meta \"a\" { b = var.c }\n}".into(), "Variables not allowed"),
        (data("provider = a_b"), "Invalid provider local name"),
        ("resource \"a-_b\" \"c\" {}".into(), "Invalid provider local name"),
        (
            format!("{RESOURCE}output \"a\" {{ value = try(terraform_data.a[0].id, 1) }}"),
            "Unexpected resource instance key",
        ),
        ("provider \"null\" {\nlifecycle {}\n}".into(), "Reserved block type name"),
        (data("locals {}"), "Reserved block type name"),
        (data("_ { misspelt = 1 }"), "Unsupported argument"),
        (data("input = 1\n_ { input = 2 }"), "Duplicate argument"),
    ] {
        assert_verdicts(&main, [Some(summary); 2]);
    }
}

#[test]
fn an_empty_provider_block_in_a_module_inherits_nothing_unless_one_is_passed() {
    let calls = |count| {
        format!(
            "provider \"null\" {{}}\nmodule \"own\" {{\nsource = \"./m\"\ncount = {count}\n}}\n\
             module \"passed\" {{\nsource = \"./m\"\nproviders = {{ null = null }}\n}}"
        )
    };
    let providers = [Folder::run, Folder::tofu].map(|run| {
        let folder = folder(&calls(2));
        folder.write("m/main.tf", "provider \"null\" {}\nresource \"null_resource\" \"a\" {}");
        run(&folder, "init").ok();
        run(&folder, "apply -auto-approve").ok();
        let state: serde_json::Value = serde_json::from_str(&folder.read("terraform.tfstate")).unwrap();
        folder.write("main.tf", calls(0));
        run(&folder, "apply -auto-approve").ok().says("2 destroyed");
        state["resources"].as_array().unwrap().iter().map(|it| it["provider"].to_string()).collect::<Vec<_>>()
    });
    assert_eq!(providers[0], providers[1]);
    assert!(providers[0][0].contains("module.own.provider"));
}

#[test]
fn an_override_file_changes_only_what_tofu_lets_it() {
    let main = |input, lifecycle| {
        let trigger = format!("resource \"terraform_data\" \"b\" {{ input = {input} }}\n");
        trigger
            + &data(&format!("input = {input}\nlifecycle {{ {lifecycle} }}"))
            + "variable \"v\" { default = 1 }"
    };
    let condition = "{\ncondition = var.v > 0\nerror_message = \"No.\"\n}";
    let (both, one) = ("0 to add, 2 to change, 0 to destroy", "0 to add, 1 to change, 0 to destroy");
    let folder = Folder::new(&main(1, ""));
    folder.run("apply -auto-approve").ok();
    for (base, overriding, expected) in [
        ("", data("lifecycle { enabled = false }"), both),
        ("", data("lifecycle { replace_triggered_by = [terraform_data.b] }"), both),
        ("", data("lifecycle { ignore_changes = [input] }\ndepends_on = []"), one),
        ("ignore_changes = [input]", data("lifecycle { ignore_changes = [] }"), one),
        ("ignore_changes = all", data("lifecycle { ignore_changes = [triggers_replace] }"), one),
        ("", data("depends_on = [terraform_data.b]"), "Unsupported override"),
        (
            "",
            data(&format!("lifecycle {{\nprecondition {condition}\n}}")),
            "Can't override precondition blocks",
        ),
        ("", format!("variable \"v\" {{\nvalidation {condition}\n}}"), "Can't override validation blocks"),
    ] {
        folder.write("main.tf", main(2, base));
        folder.write("override.tf", overriding);
        folder.tofu("plan").says(expected);
        folder.run("plan").says(expected);
    }
}

#[test]
fn graph_draws_only_the_dependencies_that_no_other_implies() {
    let folder = Folder::new(
        r#"resource "terraform_data" "a" {}
           locals { a = terraform_data.a.id }
           module "m" {
             source = "./m"
             given  = local.a
           }
           resource "terraform_data" "z" { input = [local.a, module.m.id] }"#,
    );
    folder.write(
        "m/main.tf",
        r#"variable "given" {}
           resource "terraform_data" "b" { input = var.given }
           output "id" { value = terraform_data.b.id }"#,
    );
    let dot = folder.run("graph").ok().says(r#"subgraph "cluster_module.m""#).out;
    let edges: Vec<_> = dot.lines().filter(|line| line.contains("->")).map(str::trim).collect();
    let expected = [
        r#""terraform_data.z" -> "module.m.terraform_data.b";"#,
        r#""module.m.terraform_data.b" -> "terraform_data.a";"#,
    ];
    assert_eq!(edges, expected);
}

#[test]
fn the_version_begins_with_the_words_that_wrappers_read() {
    let folder = Folder::new("");
    let (ours, theirs) =
        (folder.run("-version").ok().says("windlass v").out, folder.tofu("-version").ok().out);
    assert!(ours.split_whitespace().take(2).eq(theirs.split_whitespace().take(2)), "{ours}");
}
