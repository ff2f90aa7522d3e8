//! What plans say of a release, and what applies do.

use serde_json::json;
use windlass_testkit::sandbox;

use crate::helm_support::{Project, V2, V3};

fn map(name: &str, annotations: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  annotations: {{{annotations}}}\n"
    )
}

#[test]
fn a_plan_lists_the_objects_that_are_added_changed_and_removed() {
    let project = Project::new("objects", V3, "");
    project
        .write("chart/templates/more.yaml", map("old", "") + &map("kept", "helm.sh/resource-policy: keep"));
    let added = [
        "Namespace objects",
        "Secret app",
        "ConfigMap app",
        "ConfigMap old",
        "ConfigMap kept",
        "Deployment app",
    ];
    assert_eq!(project.object_changes(), added.map(|name| format!("create {name}")));
    project.apply();
    project.is_settled();

    // Only the chart's files change.
    project.write("chart/templates/more.yaml", map("new", "") + &map("hook", "helm.sh/hook: pre-upgrade"));
    project.write("chart/values.yaml", project.read("chart/values.yaml").replace("hello", "goodbye"));
    let changes = [
        "update ConfigMap app",
        "create ConfigMap new",
        "delete ConfigMap old",
        "delete ConfigMap kept",
        "create ConfigMap hook",
    ];
    assert_eq!(project.object_changes(), changes);
    let shown = project
        .run("show plan")
        .says(r#""hello" -> "goodbye""#)
        .says("pre-upgrade hook")
        .says("keeps it on the cluster");
    shown.hides("name           = \"app\" ->");
    project.run("apply plan").ok();
    assert_eq!(
        ["old", "kept", "new", "hook"].map(|name| project.get("ConfigMap", name).is_some()),
        [false, true, true, true]
    );
    project.is_settled();
    project.run("destroy -auto-approve").ok().says("- Deployment objects/app");
    assert!(project.history().is_empty() && project.get("Deployment", "app").is_none());
}

#[test]
fn generated_values_are_marked_and_cause_no_change() {
    let project = Project::new("generated", V3, "");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {crt: {{ (genCA \"a\" 1).Cert | b64enc }}, fixed: YQ==}}";
    project.write("chart/templates/tls.yaml", secret);
    project.apply();
    project.is_settled();
    project.configure("timeout = 200");
    assert_eq!(project.object_changes(), ["update Secret tls"]);
    project.run("show plan").says("(the chart generates afresh: data.crt)").hides("Warning");
}

#[test]
fn metadata_stays_known_where_an_upgrade_cannot_change_it() {
    let project = Project::new("metadata", V3, "");
    let reader = "resource \"terraform_data\" \"reader\" { triggers_replace = [for name in [\"name\", \"namespace\", \"version\", \"first_deployed\"] : helm_release.app.metadata[name]] }";
    project.write("reader.tf", reader);
    project.apply();
    project.configure(r#"set = [{ name = "greeting", value = "hi" }]"#);
    project.apply().says("0 added, 1 changed, 0 destroyed");
}

#[test]
fn what_would_fail_the_apply_fails_the_plan() {
    let project = Project::new("refused", V3, r#"chart = "./missing""#);
    project.run("plan").exits(1).says("not found");
    project.configure(r#"version = "2.0.0""#);
    project.run("plan").exits(1).says("The chart has another version");
    project.configure("lint = true");
    project.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: 1.5\n");
    project.run("plan").exits(1).says("appVersion must be a string");
    project.configure("");
    project.write("chart/templates/bad.yaml", "{kind: ConfigMap, metadata: {name: a}}");
    project.run("plan").exits(1).says("needs both apiVersion and kind");
    project.write("chart/values.schema.json", r#"{"properties": {"greeting": {"type": "number"}}}"#);
    project.run("plan").exits(1).says("/greeting");
}

#[test]
fn a_saved_plan_is_refused_once_its_chart_has_changed() {
    let project = Project::new("pinned", V2, "");
    project.run("plan -out=plan").ok();
    project.write("chart/templates/more.yaml", map("unplanned", ""));
    project.run("apply plan").exits(1).says("The chart has changed since the plan");
    assert!(project.history().is_empty());
}

#[test]
fn a_failed_wait_says_why_and_atomic_rolls_back() {
    let project = Project::new("atomic", V3, "");
    project.apply();
    project.configure("atomic = true\ntimeout = 6\nvalues = [\"{crash: true, greeting: lost}\"]");
    let failed = project.run("apply -auto-approve").exits(1);
    failed.says("Deployment atomic/app (0 of 1 pods ready)").says("CrashLoopBackOff").says("was rolled back");
    assert_eq!(project.history(), ["superseded", "failed", "deployed"]);
    assert_eq!(project.get("ConfigMap", "app").unwrap()["data"]["greeting"], "hello");
    project.run("plan -detailed-exitcode").exits(2);
}

#[test]
fn going_back_from_a_failed_upgrade_removes_what_it_added() {
    let project = Project::new("reverted", V2, "");
    let extra = "{{ if .Values.hang }}\n".to_owned()
        + &map("extra", "")
        + "{{ end }}\n"
        + &map("own", " {{ if .Values.hang }}a: b{{ end }} ");
    project.write("chart/templates/extra.yaml", extra);
    project.configure("values = [\"hang: false\"]");
    project.apply();
    project.configure("timeout = 1\nvalues = [\"hang: true\"]");
    project.run("apply -auto-approve").exits(1);
    project.configure("values = [\"hang: false\"]");
    assert_eq!(project.object_changes(), ["update Deployment app", "delete ConfigMap extra"]);
    project.apply();
    assert!(project.get("ConfigMap", "extra").is_none());
    assert!(project.get("ConfigMap", "own").unwrap()["metadata"]["annotations"]["a"].is_null());
}

#[test]
fn hooks_run_by_weight_and_are_deleted_by_their_policy() {
    let project = Project::new("hooks", V3, "");
    let job = |name: &str, events: &str, weight: i32, policy: &str, fails: bool| {
        let annotations = json!({"helm.sh/hook": events, "helm.sh/hook-weight": weight.to_string(), "helm.sh/hook-delete-policy": policy});
        let pod = json!({
            "metadata": {"annotations": {"windlass.sandbox/fail": fails.to_string()}},
            "spec": {"restartPolicy": "Never", "containers": [{"name": "job", "image": "example.test/job"}]},
        });
        let metadata = json!({"name": name, "annotations": annotations});
        let manifest = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"backoffLimit": 0, "template": pod}});
        project.write(&format!("chart/templates/{name}.yaml"), manifest.to_string());
    };
    job("second", "pre-install", 2, "before-hook-creation", false);
    job("third", "post-install", 0, "hook-succeeded", false);
    project.write(
        "chart/templates/first.yaml",
        map("z-first", "helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'"),
    );
    project.apply();
    let written = |kind, name| {
        project.get(kind, name).unwrap()["metadata"]["resourceVersion"]
            .as_str()
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    assert!(
        written("ConfigMap", "z-first") < written("Job", "second")
            && written("Job", "second") < written("ConfigMap", "app")
    );
    assert!(project.get("Job", "third").is_none());

    job("failing", "pre-upgrade", 0, "hook-failed", true);
    project.run("apply -auto-approve").exits(1).says("pre-upgrade hook").says("exited with code 1");
    assert!(project.get("Job", "failing").is_none());
}

#[test]
fn objects_of_others_are_taken_only_on_request() {
    let project = Project::new("ownership", V3, "");
    sandbox().create_namespace("ownership");
    sandbox()
        .create("ownership", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}}));
    project.run("apply -auto-approve").exits(1).says("does not belong to this release");
    project.configure("take_ownership = true");
    project.apply().says("exists already, and is taken over");
    assert_eq!(project.get("ConfigMap", "app").unwrap()["data"]["greeting"], "hello");
}

#[test]
fn the_configmap_driver_a_history_limit_and_a_post_renderer_work_together() {
    let project = Project::new("driver", V2, "").with_env("HELM_DRIVER", "configmap");
    for greeting in ["one", "two", "three"] {
        project.configure(&format!(
            "max_history = 2\npostrender {{\nbinary_path = \"sed\"\nargs = [\"s/hello/{greeting}/\"]\n}}"
        ));
        project.apply();
    }
    assert_eq!(project.get("ConfigMap", "app").unwrap()["data"]["greeting"], "three");
    let records = [1, 2, 3]
        .map(|revision| project.get("ConfigMap", &format!("sh.helm.release.v1.app.v{revision}")).is_some());
    assert_eq!(records, [false, true, true]);
    project.is_settled();
}

#[test]
fn unknown_provider_settings_disturb_nothing_and_restore_what_is_absent() {
    let project = Project::new("unknown", V3, "");
    let provider = |tag: u32| {
        let path = sandbox().kubeconfig();
        let cluster = format!(
            "resource \"terraform_data\" \"cluster\" {{ input = {{ path = {path:?}, tag = {tag} }} }}"
        );
        project.write(
            "provider.tf",
            cluster
                + "\nprovider \"helm\" { kubernetes = { config_path = terraform_data.cluster.output.path } }",
        );
    };
    provider(1);
    project.apply().says("+ Deployment unknown/app");
    provider(2);
    project.apply().says("0 to add, 2 to change, 0 to destroy");
    assert_eq!(project.history(), ["deployed"]);

    // To windlass this is a cluster that the apply has replaced.
    project.helm("uninstall app --wait").ok();
    provider(3);
    project.apply();
    assert_eq!(project.history(), ["deployed"]);
    project.is_settled();
}
