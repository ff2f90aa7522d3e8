//! A planted secret shows in no output, in any form.

use crate::harness::Ran;
use crate::helm_support::{Project, V2, V3};

const DERIVED: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata:
  name: derived
  annotations: {checksum: {{ sha1sum .Values.password }}}
data:
  plain: {{ .Values.password }}
  encoded: {{ printf "user:%s" .Values.password | b64enc }}
  upper: {{ upper .Values.password }}
  public: {{ .Values.greeting }}
"#;

/// Of `planted-one` and `planted-two`: as given, in capitals, in base64 alone and behind `user:`, and hashed.
const FORMS: [&str; 6] =
    ["planted-", "PLANTED", "cGxhbnRlZ", "dXNlcjpwbGFudGVk", "594c6ca76a44", "6ac5cc7071df"];

#[track_caller]
fn clean(ran: Ran) -> Ran {
    FORMS.iter().fold(ran, |ran, form| ran.hides(form))
}

fn with_secret(project: Project) -> Project {
    project.write("secret.tf", "variable \"secret\" { sensitive = true }");
    project.write("terraform.tfvars", "secret = \"planted-one\"");
    project.write("chart/templates/derived.yaml", DERIVED);
    project.write("chart/templates/NOTES.txt", "The password is {{ .Values.password }}.");
    project
}

#[test]
fn nothing_derived_from_a_sensitive_value_is_shown() {
    let through_values = "values = [\"greeting: public\", yamlencode({ password = var.secret })]";
    let through_set =
        "values = [\"greeting: public\"]\nset_sensitive = [{ name = \"password\", value = var.secret }]";
    for (namespace, version, arguments) in
        [("secret-values", V2, through_values), ("secret-set", V3, through_set)]
    {
        let project = with_secret(Project::new(namespace, version, arguments));
        clean(project.apply());
        clean(project.run("show").ok());
        clean(project.run("state show helm_release.app").ok());

        project.edit("ConfigMap", "derived", |it| it["data"] = serde_json::json!({"public": "edited"}));
        clean(project.apply()).says(r#""edited" -> "public""#);

        project.write("terraform.tfvars", "secret = \"planted-two\"");
        clean(project.run("plan -out=plan").ok()).says("~ checksum = (sensitive value)");
        let changes =
            project.run("show -json plan").json()["resource_changes"][0]["object_changes"].to_string();
        clean(Ran { code: None, out: changes, err: String::new() }).says("checksum");
        clean(project.run("apply plan").ok());

        // Once the configuration no longer has the secret, the release's record still knows where it went.
        project.configure("values = [\"password: open\"]");
        clean(project.run("plan").ok()).says("ConfigMap");
        clean(project.run("destroy -auto-approve").ok());
    }
}

#[test]
fn errors_of_charts_and_of_the_cluster_hide_it_too() {
    let project =
        with_secret(Project::new("secret-errors", V3, "values = [yamlencode({ password = var.secret })]"));
    project.write(
        "chart/templates/bad.yaml",
        "{{ fail (printf \"no %s or %s\" .Values.password (b64enc .Values.password)) }}",
    );
    clean(project.run("plan").exits(1)).says("no (sensitive value)");
    let labelled =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: bad, labels: {a: \"{{ .Values.password }} !\"}}}";
    project.write("chart/templates/bad.yaml", labelled);
    clean(project.run("apply -auto-approve").exits(1)).says("Invalid value");
}

#[test]
fn write_only_values_stay_out_of_state_and_change_with_their_revision() {
    let arguments = |greeting: &str, revision: u32| {
        format!(
            "values = [\"greeting: {greeting}\"]\nset_wo = [{{ name = \"password\", value = var.secret }}]\nset_wo_revision = {revision}"
        )
    };
    let project = with_secret(Project::new("write-only", V3, &arguments("a", 1)));
    project.write("chart/templates/NOTES.txt", "");
    let password = || project.get("ConfigMap", "derived").unwrap()["data"]["plain"].take();
    clean(project.apply());
    assert!(!project.read("terraform.tfstate").contains("planted"));
    project.write("terraform.tfvars", "secret = \"planted-two\"");
    project.is_settled();
    for (revision, expected) in [(1, "planted-one"), (2, "planted-two")] {
        project.configure(&arguments("b", revision));
        clean(project.apply());
        assert_eq!(password(), expected);
    }
}

#[test]
fn what_a_chart_generates_or_reads_from_a_secret_is_hidden_wherever_it_goes() {
    let project = Project::new("secret-lookup", V3, "");
    let kept = r#"
{{- $found := lookup "v1" "Secret" .Release.Namespace "kept" }}
{{- $password := dig "data" "password" (printf "planted-%s" (randAlpha 8) | b64enc) $found | b64dec }}
{apiVersion: v1, kind: Secret, metadata: {name: kept}, stringData: {password: {{ $password }}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: url}, data: {url: "db://me:{{ $password }}@db", public: {{ .Values.greeting }}}}"#;
    project.write("chart/templates/kept.yaml", kept);
    clean(project.apply());
    project.edit("ConfigMap", "url", |it| it["data"] = serde_json::json!({}));
    clean(project.apply()).says("url");
    project.configure("values = [\"greeting: again\"]");
    assert_eq!(project.object_changes(), ["update ConfigMap app", "update ConfigMap url"]);
    clean(project.run("show -json plan").ok());
}

#[test]
fn a_value_that_two_sensitive_inputs_set_stays_hidden_and_so_does_a_switch() {
    let arguments = |pin: u32| {
        format!(
            "values = [sensitive(\"{{pin: 1111, unused: false, switch: {}}}\")]\nset_sensitive = [{{ name = \"pin\", value = {pin} }}]",
            pin > 50_000_000
        )
    };
    let project = Project::new("secret-twice", V3, &arguments(48_213_976));
    let data = r#"{pin: "{{ toString .Values.pin | splitList "" | join "-" }}", word: {{ ternary "raised" "lowered" .Values.switch }}}"#;
    project.write(
        "chart/templates/pin.yaml",
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: pin}}, data: {data} }}"),
    );
    let optional = |word| {
        format!(
            "{{{{ if not .Values.unused }}}}{{apiVersion: v1, kind: ConfigMap, metadata: {{name: optional}}, data: {{word: {word}}} }}{{{{ end }}}}"
        )
    };
    project.write("chart/templates/optional.yaml", optional("one"));
    project.apply();
    project.write("chart/templates/optional.yaml", optional("two"));
    project.configure(&arguments(59_324_087));
    project
        .run("plan")
        .ok()
        .says(r#""one" -> "two""#)
        .says("ConfigMap")
        .hides("2-1-3")
        .hides("3-2-4")
        .hides("raised");
}
