//! `windlass helm template` against `helm template`, byte for byte.

use std::path::{Path, PathBuf};

use windlass_testkit::{FileServer, peers, sandbox};

use crate::harness::{Folder, Ran, WINDLASS};

pub fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")
}

/// Runs both programs in `folder`, requires the same exit code and output, and gives what windlass did.
#[track_caller]
pub fn same_as_helm(folder: &Path, arguments: &[&str]) -> Ran {
    let (mut helm, mut windlass) = (peers::helm(), peers::isolated(Path::new(WINDLASS)));
    windlass.arg("helm");
    for command in [&mut helm, &mut windlass] {
        command.current_dir(folder).arg("template").args(arguments);
    }
    let (theirs, ours) = (Ran::of(helm, "from: input"), Ran::of(windlass, "from: input"));
    assert_eq!(
        (ours.code, &ours.out),
        (theirs.code, &theirs.out),
        "{arguments:?}\n{}\n{}",
        ours.err,
        theirs.err
    );
    ours
}

/// In a case, `args` lists further arguments and `fails` marks a chart that must be refused.
#[test]
fn every_case_renders_as_with_helm() {
    let folder = cases().join("charts");
    let names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.len() >= 14);
    for name in names {
        let further = std::fs::read_to_string(folder.join(&name).join("args")).unwrap_or_default();
        let arguments: Vec<_> = ["demo", &name, "--kube-version", "1.34.0", "--include-crds"]
            .into_iter()
            .chain(further.lines())
            .collect();
        same_as_helm(&folder, &arguments).exits(folder.join(name).join("fails").exists().into());
    }
}

fn chart() -> Folder {
    let folder = Folder::new("");
    let map = |name: &str, annotations: &str, data: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  annotations: {{{annotations}}}\ndata: {{{data}}}\n"
        )
    };
    let facts = r#"all: {{ list .Values .Release .Capabilities.KubeVersion.Version (.Capabilities.APIVersions.Has "x/v1") | toJson | quote }}"#;
    let found = r#"found: {{ (lookup "v1" "Namespace" "" "kube-system").kind | quote }}"#;
    folder.write("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    folder.write("app/crds/crd.yaml", "# no CRD yet\n");
    folder.write("app/templates/facts.yaml", map("facts", "", facts) + "---\n" + &map("found", "", found));
    folder.write("app/templates/hook.yaml", map("hook", "helm.sh/hook: pre-install", ""));
    folder.write("app/templates/tests/test.yaml", map("test", "helm.sh/hook: test", ""));
    folder.write("one.yaml", "\u{feff}a: 1\r\nb: {c: 2}");
    folder.write("two.yaml", "b: {d: 3}");
    folder
}

#[test]
fn flags_mean_what_they_mean_to_helm() {
    let folder = chart();
    let run = |line: &str| {
        same_as_helm(
            &folder.path(""),
            &shell_words::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>(),
        )
    };
    for line in [
        "./app",
        "-n team demo ./app --is-upgrade -a x/v1,y/v1 --kube-version=v1.29.3-eks --wait --timeout 1m -l a=b",
        "demo --set a=2 ./app --namespace a --namespace b",
        "./app --name-template '{{ lower \"NAMED\" }}'",
        "demo ./app -f one.yaml,two.yaml -f - --set-literal 'l=a,b' --set-file f=two.yaml --set-string s=1 --set s=2,a=3 --set-json 'a=[4]'",
        "demo ./app --skip-tests --include-crds",
        "demo ./app --no-hooks",
        "demo ./app -s templates/hook.yaml -s 'templates/*.yaml'",
        "demo ./app --post-renderer sed --post-renderer-args -e --post-renderer-args s/facts/edited/",
    ] {
        run(line).ok();
    }
    for line in [
        "demo ./app -s templates/none.yaml",
        "Upper ./app",
        "demo ./none",
        "demo ./app -f none.yaml",
        "a b c",
    ] {
        run(line).exits(1);
    }
}

#[test]
fn a_schema_cannot_make_windlass_call_a_host() {
    let folder = chart();
    let server = FileServer::start(&folder.path(""));
    folder.write("app/values.schema.json", format!(r#"{{"$ref": "{}/schema.json#/a"}}"#, server.url()));
    folder.run("helm template ./app").ok().says("kind: ConfigMap").says("are not checked");
    assert!(server.requests().is_empty());
}

#[test]
fn an_output_folder_gets_the_files_that_helm_writes() {
    let (folder, line) = (chart(), "template demo ./app --include-crds --release-name --output-dir out");
    let files = ["app/crds/crd.yaml", "demo/app/templates/facts.yaml", "demo/app/templates/tests/test.yaml"];
    let written = || files.map(|name| folder.read(&format!("out/{name}")));
    let mut helm = peers::helm();
    helm.current_dir(folder.path("")).args(line.split(' '));
    let theirs = (Ran::of(helm, "").ok().out, written());
    std::fs::remove_dir_all(folder.path("out")).unwrap();
    assert_eq!((folder.run(&format!("helm {line}")).ok().out, written()), theirs);
}

#[test]
fn a_cluster_gives_its_version_and_answers_lookups() {
    let (folder, kubeconfig) = (chart(), sandbox().kubeconfig());
    let arguments =
        ["demo", "./app", "--validate", "--dry-run=server", "--kubeconfig", kubeconfig.to_str().unwrap()];
    same_as_helm(&folder.path(""), &arguments).ok().says(r#"found: "Namespace""#);
    folder.write(
        "app/templates/unknown.yaml",
        "{apiVersion: example.test/v1, kind: Unserved, metadata: {name: a}}",
    );
    same_as_helm(&folder.path(""), &arguments).exits(1).says("install its CRD first");
}

#[test]
fn files_as_editors_save_them_render_as_clean_ones() {
    let folder = Folder::new("");
    let render = |root: &str, saved: &dyn Fn(&str) -> String| {
        for (name, text) in [
            ("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n"),
            ("app/.helmignore", "broken.yaml\n"),
            ("app/values.yaml", "city: Zürich\ntext: |\n  one\n  two\n"),
            ("app/values.schema.json", "{\n\"required\": [\"city\", \"dish\"]\n}\n"),
            ("app/templates/broken.yaml", "{{"),
            ("app/templates/a b é.yaml", "values: {{ toJson .Values -}}\n"),
            ("more.yaml", "dish: crème\n"),
        ] {
            folder.write(&format!("{root}/{name}"), saved(text));
        }
        same_as_helm(&folder.path(""), &[&format!("{root}/app"), "-f", &format!("{root}/more.yaml")]).ok()
    };
    let clean = render("clean", &|text| text.into()).says(r#""text":"one\ntwo\n""#);
    let edited = render("mes données", &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(edited.out, clean.out);

    folder.write("latin-1.yaml", b"a: 1\ndish: cr\xe8me\n");
    folder
        .run("helm template clean/app -f latin-1.yaml")
        .exits(1)
        .says("latin-1.yaml")
        .says("ine 2")
        .says("UTF-8");
}
