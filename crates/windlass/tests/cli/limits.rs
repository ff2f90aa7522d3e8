//! Past a limit, a run ends with an error that names the place and the limit, within 4 GiB of memory.

use std::process::Command;

use crate::harness::{Folder, Ran};

/// Runs windlass with its address space capped.
fn capped(folder: &Folder, line: &str) -> Ran {
    let windlass = folder.command(line);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "ulimit -v 4194304; exec \"$@\"", "sh"])
        .arg(windlass.get_program())
        .args(windlass.get_args());
    shell.env_clear().envs(windlass.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(folder.path("."));
    let mut ran = Ran::of(shell, "");
    ran.err = ran.err.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ");
    ran
}

#[track_caller]
fn refuses(main: &str, limit: &str) {
    capped(&Folder::new(main), "plan").exits(1).says("on main.tf line").says(limit);
}

/// Locals up to `local.l{length}`, each made by `step` from the one before, which is written `@`.
fn chain(length: usize, first: &str, step: &str) -> String {
    let local = |at: usize| format!("l{} = {}\n", at + 1, step.replace('@', &format!("local.l{at}")));
    let locals: String = (0..length).map(local).collect();
    format!("locals {{\nl0 = {first}\n{locals}}}\noutput \"last\" {{ value = local.l{length} }}\n")
}

/// `local.wide` is a megabyte of spaces, and `local.many` has a thousand elements.
fn output(expression: &str) -> String {
    format!(
        "locals {{\nwide = format(\"%1000000s\", \"\")\nmany = range(1000)\n}}\noutput \"it\" {{ value = {expression} }}\n"
    )
}

#[test]
fn nesting_in_a_file() {
    refuses(&output(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000))), "at most 200 levels");
}

#[test]
fn long_chains_have_no_limit() {
    let folder = Folder::new(&chain(5000, &["1"; 20_000].join("+"), "@ + 1"));
    capped(&folder, "plan").ok().says("last = 25000");
}

#[test]
fn values_that_grow_from_local_to_local() {
    refuses(&chain(300, "1", "[@]"), "limit of 256 levels");
    refuses(&chain(64, "1", "{ a = @, b = @ }"), "limit of 1024 MiB");
    refuses(&chain(64, r#"[format("%9999s", "")]"#, "concat(@, @)"), "limit of 1024 MiB");
    refuses(&chain(64, r#""ab""#, r#""${@}${@}""#), "limit of 256 MiB");
    refuses(&chain(64, "10", "@ * @"), "1e100000");
}

#[test]
fn types_that_grow_with_no_elements() {
    refuses(&chain(64, "1", "true ? null : [@, @]"), "limit of 4000000 parts");
    refuses(&chain(64, "1", "[true ? null : { a = @, b = @ }]"), "limit of 4000000 parts");
    refuses(&chain(300, "1", "true ? null : [@]"), "256 levels");
}

#[test]
fn the_deepest_value_survives_a_saved_plan_and_the_state() {
    let resource = "resource \"terraform_data\" \"it\" { input = local.l256 }\n";
    let folder = Folder::new(&(chain(256, "1", "{ a = @ }") + resource));
    folder.run("plan -out=saved").ok();
    folder.run("show -json saved").ok();
    folder.run("apply saved").ok();
    folder.run("plan -detailed-exitcode").ok();
    folder.run("output -json").ok();
}

#[test]
fn generated_text() {
    for expression in [
        r#"replace(local.wide, " ", local.wide)"#,
        r#"replace(local.wide, "/ /", local.wide)"#,
        r#"replace("a", "/(.*)/", join(local.wide, local.many))"#,
        r#"indent(1000000, join("\n", local.many))"#,
        r#""%{ for _ in local.many }${local.wide}%{ endfor }""#,
        "jsonencode([for _ in local.many : local.wide])",
        "yamlencode([for _ in local.many : local.wide])",
        r#"file("/dev/zero")"#,
    ] {
        refuses(&output(expression), "limit of 256 MiB");
    }
    refuses(&output(r#"format("%1000001s", "")"#), "limit of 1000000");
}

#[test]
fn generated_collections() {
    refuses(&output("range(1025)"), "at most 1024");
    refuses(&output("setproduct(local.many, local.many, range(9))"), "limit of 1024 MiB");
    refuses(&output("[for _ in local.many : [for _ in local.many : local.wide]]"), "limit of 1024 MiB");
}

#[test]
fn no_fallback_stands_in_for_a_value_past_a_limit() {
    let product = "setproduct(local.many, local.many, local.many)";
    refuses(&output(&format!("try({product}, [])")), "Limit exceeded");
    refuses(
        &output(&format!("can(templatestring(\"$${{{product}}}\", {{ local = {{ many = local.many }} }}))")),
        "Limit exceeded",
    );
    refuses(&output(&format!("can(jsondecode(\"{}{}\"))", "[".repeat(600), "]".repeat(600))), "256 levels");
    refuses(&output(&format!("can(yamldecode(\"{}{}\"))", "[".repeat(300), "]".repeat(300))), "250 levels");
    // A short commit hash can read as such a number.
    for number in [
        r#"tonumber("1e234567")"#,
        r#"-"1e234567""#,
        r#""1e234567" > 1"#,
        r#"sum(["1e234567"])"#,
        r#"jsondecode("1e234567")"#,
        r#"yamldecode("1e234567")"#,
        "1e99999 * 1e99999",
    ] {
        refuses(&output(&format!("can({number})")), "1e100000");
    }
    refuses(&output(r#"can(format("%.1000001f", 1))"#), "limit of 1000000");
    refuses(&output(&format!("can(fileset(\".\", \"{}\"))", "{a,b}".repeat(14))), "10000 alternatives");
}

#[test]
fn recursion() {
    let folder = Folder::new(&output(r#"templatefile("again", {})"#));
    folder.write("again", r#"${templatefile("again", {})}"#);
    capped(&folder, "plan").exits(1).says("on main.tf line").says("recursion depth 1024");
    refuses("module \"again\" { source = \"./\" }", "Module calls itself");
}

#[test]
fn instances_of_one_block() {
    refuses("resource \"terraform_data\" \"it\" { count = 1000001 }", "from 0 to 1000000");
}

#[test]
fn instances_of_nested_modules() {
    let folder = Folder::new("module \"it\" {\nsource = \"./inner\"\ncount = 1000\n}\n");
    folder.write("inner/main.tf", "resource \"terraform_data\" \"it\" { count = 100000 }");
    capped(&folder, "plan").exits(1).says("on inner/main.tf line 1").says("1000000 instances");
}

#[test]
fn the_size_of_a_file() {
    capped(&Folder::new(""), "plan -var-file=/dev/zero").exits(1).says("/dev/zero").says("limit of 64 MiB");
}

#[test]
fn nesting_in_stored_data() {
    let nested = |open: &str, close: &str| format!("{}\"bool\"{}", open.repeat(2000), close.repeat(2000));
    let folder = Folder::new("variable \"it\" { default = \"marker\" }");
    folder.run("plan -out=saved").ok();
    let deep = format!("{}]}}", r#"{"Tuple":["#.repeat(1_000_000));
    folder.write("saved", folder.read("saved").replace(r#"{"String":"marker"}"#, &deep));
    capped(&folder, "show saved").exits(1).says("damaged");

    let output = format!(r#"{{"type": {}, "value": null}}"#, nested(r#"["list","#, "]"));
    folder.write("terraform.tfstate", format!(r#"{{"version": 4, "outputs": {{"it": {output}}}}}"#));
    capped(&folder, "plan").exits(1).says("limit of 512");
}
