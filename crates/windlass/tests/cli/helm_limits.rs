//! A runaway chart is refused, with the names of its file and of the limit.

use crate::harness::{Folder, Ran};

const TEMPLATE: &str = "app/templates/runaway.yaml";
const MEMORY: &str = "limit of 536870912 bytes of memory";
const TEXT: &str = "limit of 134217728 bytes";
const LIST: &str = "limit of 5000000 items";

fn chart(template: &str, values: &str) -> Folder {
    let folder = Folder::new("");
    folder.write("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    folder.write("app/values.yaml", values);
    folder.write(TEMPLATE, template);
    folder
}

#[track_caller]
fn refused(folder: &Folder) -> Ran {
    folder.run("helm template app").exits(1)
}

#[track_caller]
fn each_is_refused(cases: &[(&str, &str)]) {
    for (template, limit) in cases {
        refused(&chart(template, "again: '{{ tpl .Values.again . }}'")).says(TEMPLATE).says(limit);
    }
}

#[test]
fn recursion_ends() {
    each_is_refused(&[
        ("{{ tpl .Values.again . }}", "more than 10000 deep"),
        (r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#, "more than 10000 deep"),
        (r#"{{ $d := dict }}{{ toYaml (set $d "a" $d) }}"#, "more than 250 deep"),
        (&format!("{{{{ {}1 }}}}", "(".repeat(100_000)), "more than 10000 deep"),
    ]);
}

#[test]
fn one_call_cannot_make_too_much() {
    each_is_refused(&[
        ("{{ until 2000000000 }}", LIST),
        ("{{ untilStep 0 2000000000 1 }}", LIST),
        ("{{ seq 2000000000 }}", LIST),
        (r#"{{ wrapWith 1 "," (repeat 6000000 "x") }}"#, LIST),
        (r#"{{ repeat 20000000000 "x" }}"#, TEXT),
        (r#"{{ indent 2000000000 "x" }}"#, TEXT),
        ("{{ randBytes 2000000000 }}", TEXT),
        ("{{ randAlpha 2000000000 }}", "limit of 100000000 steps"),
        (r#"{{ tpl (repeat 4000000 "{{1}}") . }}"#, "limit of 16777216 bytes"),
    ]);
}

#[test]
fn memory_counts_while_it_is_held() {
    let keep = |made: &str| {
        format!("{{{{ range $i := 10000000 }}}}{{{{ $_ := set $ (print $i) ({made}) }}}}{{{{ end }}}}")
    };
    each_is_refused(&[
        (&keep(r#"repeat 10000000 "x""#), MEMORY),
        (&keep("until 1000000"), MEMORY),
        (&keep(r#"dict "a" 1"#), MEMORY),
        (
            r#"{{ define "a" }}{{ repeat 10000000 "x" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
            MEMORY,
        ),
        (r#"{{ $_ := tpl (repeat 3000000 "{{1}}") . }}"#, MEMORY),
    ]);
    let dropped = r#"{{ define "a" }}{{ repeat 10000000 "x" }}{{ end }}
        {{- range 60 }}{{ $_ := dict "a" (list (include "a" .)) }}{{ end }}done: true"#;
    chart(dropped, "").run("helm template app").ok().says("done: true");
}

#[test]
fn reading_data_has_limits_that_fail_the_render() {
    for function in ["fromJson", "mustFromJson", "fromJsonArray", "fromYaml", "fromYamlArray", "fromToml"] {
        let template = format!(r#"{{{{ {function} (repeat 1000000 "1,") }}}}"#);
        each_is_refused(&[(&template, "limit of 900000 lines and punctuation marks")]);
    }
    each_is_refused(&[(r#"{{ $_ := fromYaml (repeat 300 "[") }}"#, "max depth of 250")]);
}

#[test]
fn slow_calls_use_up_the_steps() {
    // This leaves too few for any of the calls below, and takes no time.
    let nearly_all = r#"{{ range 999 }}{{ $_ := genPrivateKey "ed25519" }}{{ end }}"#;
    for (call, limit) in [
        (r#"genCA "a" 1"#, "about 1000 certificates"),
        (r#"genPrivateKey "rsa""#, "about 100 4096-bit RSA keys"),
        (r#"htpasswd "a" "b""#, "about 250 password hashes"),
    ] {
        each_is_refused(&[(&format!("{nearly_all}{{{{ {call} }}}}"), limit)]);
    }
}

#[test]
fn the_output_has_limits() {
    each_is_refused(&[
        (r#"# {{ repeat 70000000 "x" }}"#, "limit of 67108864 bytes"),
        (r#"{{ repeat 100001 "---\na: 1\n" }}"#, "limit of 100000 documents"),
        (r#"a: [{{ repeat 2000000 "1," }}]"#, "limit of 2000000 keys and values"),
    ]);
}

#[test]
fn a_values_file_has_limits() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    refused(&chart("", &format!("a0: &a0 x\n{doubling}")))
        .says("values.yaml")
        .says("limit is 2000000 values");
    refused(&chart("", &"[".repeat(100_000))).says("values.yaml").says("max depth of 250");
}

#[test]
fn a_chart_has_limits_as_a_folder_and_as_a_package() {
    let folder = chart("", "");
    let resize =
        |name: &str, bytes| std::fs::File::create(folder.path(name)).unwrap().set_len(bytes).unwrap();
    let both_say = |file: &str, limit: &str| {
        let mut tar = std::process::Command::new("tar");
        tar.current_dir(folder.path("")).args(["czf", "app.tgz", "app"]);
        Ran::of(tar, "").ok();
        for chart in ["app", "app.tgz"] {
            folder.run(&format!("helm template {chart}")).exits(1).says(file).says(limit);
        }
    };
    resize("app/blob-0", (5 << 20) + 1);
    both_say("blob-0", "limit of 5242880 bytes");
    (0..21).for_each(|number| resize(&format!("app/blob-{number}"), 5 << 20));
    both_say("blob-", "limit of 104857600 bytes");
    resize("huge.tgz", 5 << 30);
    folder.run("helm template huge.tgz").exits(1).says("huge.tgz").says("limit of 104857600 bytes");
}

#[test]
fn aliases_of_subcharts_cannot_multiply_without_end() {
    let (folder, head) = (chart("", ""), "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n");
    let aliases: String =
        (0..50).map(|n| format!("- {{name: app, version: 1.0.0, alias: a{n}}}\n")).collect();
    for depth in 0..7 {
        let listed = if depth < 6 { aliases.as_str() } else { "" };
        folder.write(&format!("app{}/Chart.yaml", "/charts/app".repeat(depth)), [head, listed].concat());
    }
    refused(&folder).says("Chart.yaml").says("limit of 10000 subcharts");
}
