//! Drift is seen and mended, and nothing else is taken for it.

use serde_json::{Value as Json, json};
use windlass_testkit::sandbox;

use crate::helm_support::{Project, V2, V3, eventually};

fn container(deployment: &mut Json) -> &mut Json {
    &mut deployment["spec"]["template"]["spec"]["containers"][0]
}

#[test]
fn four_kinds_of_drift_are_mended_without_a_revision_or_a_hook() {
    let project = Project::new("drift", V3, "");
    project
        .write("chart/templates/more.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: gone}}");
    let hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: 'pre-upgrade,post-upgrade'}}}";
    project.write("chart/templates/hook.yaml", hook);
    project.apply();
    project.is_settled().hides("Warning");

    project.delete("ServiceAccount", "gone");
    project.edit("ConfigMap", "app", |it| it["data"] = json!({"greeting": "edited", "added": "by hand"}));
    project.edit("Secret", "app", |it| it["data"]["password"] = "ZWRpdGVk".into());
    project.edit("Deployment", "app", |it| {
        it["spec"]["replicas"] = 3.into();
        container(it)["image"] = "example.test/app:edited".into();
    });
    assert_eq!(
        project.object_changes(),
        ["create ServiceAccount gone", "update Secret app", "update ConfigMap app", "update Deployment app"]
    );
    project
        .run("show plan")
        .says("3 -> 1")
        .says(r#""edited" -> "hello""#)
        .says("deleted outside of windlass")
        .hides("ZWRpdGVk");
    project.run("apply plan").ok();

    assert_eq!(
        project.get("ConfigMap", "app").unwrap()["data"],
        json!({"greeting": "hello", "added": "by hand"})
    );
    let mut deployment = project.get("Deployment", "app").unwrap();
    assert_eq!(
        (deployment["spec"]["replicas"].clone(), container(&mut deployment)["image"].clone()),
        (json!(1), json!("example.test/app:1"))
    );
    assert_eq!(
        project.get("ServiceAccount", "gone").unwrap()["metadata"]["annotations"]["meta.helm.sh/release-name"],
        "app"
    );
    assert!(project.get("ConfigMap", "hook").is_none());
    assert_eq!(project.history(), ["deployed"]);
    project.is_settled();
}

#[test]
fn a_saved_plan_mends_only_what_it_showed() {
    let project = Project::new("drift-saved", V2, "");
    project.apply();
    project.edit("ConfigMap", "app", |it| it["data"]["greeting"] = "edited".into());
    project.run("plan -out=plan").ok();
    project.edit("Deployment", "app", |it| it["spec"]["replicas"] = 2.into());
    project.run("apply plan").ok();
    assert_eq!(project.object_changes(), ["update Deployment app"]);
    project.helm("upgrade app ./chart").ok();
    project.run("apply plan").exits(1).says("The release has changed since the plan");
}

#[test]
fn what_something_else_manages_is_noted_and_left_alone() {
    let project = Project::new("kept", V3, "");
    let rbac = "apiVersion: rbac.authorization.k8s.io/v1";
    project.write("chart/templates/more.yaml", format!(r#"
{rbac}
kind: Role
metadata: {{name: upgrader}}
rules: [{{apiGroups: [extensions, apps], resources: [deployments], verbs: [get, patch]}}]
---
{rbac}
kind: RoleBinding
metadata: {{name: upgrader}}
subjects: [{{kind: ServiceAccount, name: upgrader}}]
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: upgrader}}
---
{rbac}
kind: ClusterRole
metadata: {{name: kept}}
aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{rbac.authorization.k8s.io/aggregate-to-view: "true"}}}}]}}
rules: []
---
{{apiVersion: v1, kind: Secret, metadata: {{name: certificate}}, data: {{key: ''}}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: kept}}
webhooks:
  - name: kept.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {{url: "https://127.0.0.1:1/", caBundle: Cg==}}
"#));
    project.apply();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 3});
    sandbox().create("kept", json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "app"}, "spec": spec}));
    eventually(|| project.get("Deployment", "app").unwrap()["spec"]["replicas"] == 2);
    eventually(|| project.get("ClusterRole", "kept").unwrap()["rules"].is_array());
    project.edit("Deployment", "app", |it| container(it)["image"] = "example.test/app:2".into());
    project.edit("Secret", "certificate", |it| it["data"]["key"] = "aXNzdWVk".into());
    project.edit("ValidatingWebhookConfiguration", "kept", |it| {
        it["webhooks"][0]["clientConfig"]["caBundle"] = "aW5qZWN0ZWQ=".into()
    });
    project
        .is_settled()
        .says("an autoscaler sets it")
        .says("injected CA bundle")
        .says("service account")
        .says("aggregated");

    // Mending another field of the same object spares them too.
    project.edit("Deployment", "app", |it| container(it)["resources"]["limits"]["cpu"] = "2".into());
    project.apply().says(r#""2" -> "1000m""#);
    let mut deployment = project.get("Deployment", "app").unwrap();
    assert_eq!(deployment["spec"]["replicas"], 2);
    assert_eq!(
        (
            container(&mut deployment)["image"].clone(),
            container(&mut deployment)["resources"]["limits"]["cpu"].clone()
        ),
        (json!("example.test/app:2"), json!("1"))
    );

    // Helm's upgrade does reset them, so the plan must say so.
    project.configure("timeout = 200");
    project
        .run("plan")
        .ok()
        .says(r#""example.test/app:2" -> "example.test/app:1""#)
        .says("something else manages");
}

#[test]
fn a_release_or_an_object_can_opt_out() {
    let project = Project::new("opt-out", V2, r#"description = "Tuned by hand; windlass:ignore-drift""#);
    project.apply();
    project.edit("ConfigMap", "app", |it| it["data"]["greeting"] = "edited".into());
    project.is_settled();
    project.configure("");
    assert_eq!(project.object_changes(), ["update ConfigMap app"]);
    project.edit("ConfigMap", "app", |it| {
        it["metadata"]["annotations"]["windlass/ignore-drift"] = "true".into()
    });
    project.is_settled();
}

#[test]
fn custom_resources_are_mended_also_by_an_upgrade_and_expired_jobs_are_not() {
    let project = Project::new("drift-custom", V3, "");
    let spec = json!({"type": "object", "properties": {"size": {"type": "integer"}, "colour": {"type": "string", "default": "red"}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.widgets.example.test"},
        "spec": {"group": "widgets.example.test", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]},
    });
    project.write("chart/crds/widget.yaml", crd.to_string());
    project.write("chart/templates/widget.yaml", "{apiVersion: widgets.example.test/v1, kind: Widget, metadata: {name: app}, spec: {size: 1, pruned: true}}");
    let pod = "{spec: {restartPolicy: Never, containers: [{name: job, image: example.test/job}]}}";
    project.write("chart/templates/job.yaml", format!("{{apiVersion: batch/v1, kind: Job, metadata: {{name: once}}, spec: {{ttlSecondsAfterFinished: 0, template: {pod}}}}}"));
    project.apply().says("+ CustomResourceDefinition widgets.widgets.example.test");
    eventually(|| project.get("Job", "once").is_none());
    project.is_settled();

    for arguments in ["", "timeout = 200"] {
        project.configure(arguments);
        project.edit("Widget", "app", |it| it["spec"]["size"] = 2.into());
        project.apply().says("2 -> 1");
        assert_eq!(project.get("Widget", "app").unwrap()["spec"], json!({"size": 1, "colour": "red"}));
    }
}

#[test]
fn a_denied_field_and_another_releases_object_are_left_alone() {
    let project = Project::new("drift-denied", V3, "");
    project.apply();
    project.edit("Deployment", "app", |it| {
        it["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = "other".into();
        it["spec"]["replicas"] = 3.into();
    });
    project.is_settled();

    project.edit("ConfigMap", "app", |it| it["data"]["greeting"] = "edited".into());
    let policy = |kind: &str, spec: Json| {
        let (version, metadata) = ("admissionregistration.k8s.io/v1", json!({"name": "drift-denied"}));
        sandbox()
            .create("", json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}));
    };
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]});
    let only_here = json!({"matchLabels": {"kubernetes.io/metadata.name": "drift-denied"}});
    policy(
        "ValidatingAdmissionPolicy",
        json!({
            "matchConstraints": {"resourceRules": [rule], "namespaceSelector": only_here},
            "validations": [{"expression": "false", "reason": "Forbidden"}],
        }),
    );
    policy(
        "ValidatingAdmissionPolicyBinding",
        json!({"policyName": "drift-denied", "validationActions": ["Deny"]}),
    );
    eventually(|| project.run("plan -detailed-exitcode").code == Some(0));
    project.is_settled().says("refuses to change it back");
}
