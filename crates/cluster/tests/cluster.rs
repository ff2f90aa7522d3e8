//! Against a real API server.
#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};
use windlass_cluster::{Cluster, Deletion, Error, ExecPlugin, Goal, Kind, Object, Selector, Settings};
use windlass_testkit::sandbox;

const LONG: Duration = Duration::from_secs(90);

fn deployment(name: &str, annotations: Value, pod: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}, "annotations": annotations}, "spec": pod});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn plain_pod() -> Value {
    json!({"containers": [{"name": "app", "image": "example.test/app:1"}]})
}

async fn create(cluster: &Cluster, manifest: Value) -> Object {
    cluster.create(&cluster.resolve(manifest, "default").await.unwrap()).await.unwrap()
}

async fn patch(cluster: &Cluster, previous: &Value, wanted: &Value, live: Object) -> Object {
    cluster.patch(previous, &cluster.resolve(wanted.clone(), "default").await.unwrap(), live).await.unwrap()
}

async fn can_read(settings: Settings) -> Result<(), Error> {
    let selector = Selector { namespace: Some("default".into()), ..Selector::default() };
    Cluster::new(settings).list(&Kind::pods(), &selector).await.map(drop)
}

#[tokio::test]
async fn every_kind_of_credential_connects() {
    let file = |name| Some(std::fs::read_to_string(sandbox().folder().join(name)).unwrap());
    let host = Some(sandbox().server().to_owned());
    let base = Settings { host: host.clone(), ca_certificate: file("ca.crt"), ..Settings::default() };
    assert!(can_read(base.clone()).await.unwrap_err().is_forbidden());
    can_read(Settings { token: file("token"), ..base.clone() }).await.unwrap();
    can_read(Settings {
        client_certificate: file("client.crt"),
        client_key: file("client.key"),
        ..base.clone()
    })
    .await
    .unwrap();

    let untrusted = Settings { host, token: file("token"), ..Settings::default() };
    assert!(matches!(can_read(untrusted.clone()).await, Err(Error::Unreachable { .. })));
    can_read(Settings { insecure: true, ..untrusted }).await.unwrap();

    let printing = |text: String| {
        let exec = Some(ExecPlugin { command: "echo".into(), args: vec![text], ..ExecPlugin::default() });
        can_read(Settings { exec, ..base.clone() })
    };
    printing(json!({"status": {"token": file("token")}}).to_string()).await.unwrap();
    let error = printing("planted".into()).await.unwrap_err().to_string();
    assert!(error.contains("printed no ExecCredential") && !error.contains("planted"), "{error}");
}

#[tokio::test]
async fn a_patch_mends_and_removes_what_the_manifest_owns_and_keeps_the_rest() {
    let cluster = sandbox().cluster();
    let manifest = |env: &[(&str, &str)], volume: Value| {
        let env: Value = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let pod = json!({"containers": [{"name": "app", "image": "i", "env": env}], "volumes": [volume]});
        deployment("patched", json!({}), pod)
    };
    let previous = manifest(&[("EDITED", "1"), ("DROPPED", "1")], json!({"name": "v"}));
    let edited =
        manifest(&[("EDITED", "by hand"), ("DROPPED", "1"), ("INJECTED", "1")], json!({"name": "v"}));
    let wanted =
        manifest(&[("FIRST", "1"), ("EDITED", "1")], json!({"name": "v", "secret": {"secretName": "s"}}));

    let patched = patch(&cluster, &previous, &wanted, create(&cluster, edited).await).await;
    let pod = &patched.body["spec"]["template"]["spec"];
    let env = ["INJECTED", "FIRST", "EDITED"].map(|name| json!({"name": name, "value": "1"}));
    assert_eq!(pod["containers"][0]["env"], json!(env));
    assert_eq!(pod["volumes"], json!([{"name": "v", "secret": {"secretName": "s", "defaultMode": 420}}]));
    let again = patch(&cluster, &wanted, &wanted, patched.clone()).await;
    assert_eq!(again.body["metadata"]["generation"], patched.body["metadata"]["generation"]);
}

#[tokio::test]
async fn ports_that_share_a_number_are_not_mixed_up() {
    let cluster = sandbox().cluster();
    let service = |protocols: &[&str]| {
        let ports: Value =
            protocols.iter().map(|p| json!({"name": p.to_lowercase(), "port": 53, "protocol": p})).collect();
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dns"}, "spec": {"ports": ports}})
    };
    let (one, both) = (service(&["TCP"]), service(&["TCP", "UDP"]));
    let protocols = |live: &Object| -> Value {
        live.body["spec"]["ports"].as_array().unwrap().iter().map(|port| port["protocol"].clone()).collect()
    };
    let live = patch(&cluster, &one, &both, create(&cluster, one.clone()).await).await;
    assert_eq!(protocols(&live), json!(["TCP", "UDP"]));
    assert_eq!(protocols(&patch(&cluster, &both, &service(&["UDP"]), live).await), json!(["UDP"]));
}

#[tokio::test]
async fn a_refused_patch_does_not_quote_a_secret() {
    let cluster = sandbox().cluster();
    let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "quoted"}});
    secret["data"] = json!({"key": "cGxhbnRlZA=="});
    let live = create(&cluster, secret.clone()).await;
    secret["stringData"] = json!({"number": 1});
    let error = cluster.patch(&json!({}), &live.with_body(secret), live).await.unwrap_err().to_string();
    assert!(error.contains("cannot convert int64 to string") && !error.contains("cGxhbnRlZA"), "{error}");
}

#[tokio::test]
async fn waiting_names_its_object_and_ends_when_it_is_ready_or_gone() {
    let cluster = sandbox().cluster();
    let objects = [create(&cluster, deployment("healthy", json!({}), plain_pod())).await];
    let heard = Mutex::new(Vec::new());
    cluster
        .wait(&objects, Goal::Ready, LONG, &|pending| heard.lock().unwrap().extend(pending.to_vec()))
        .await
        .unwrap();
    assert_eq!(heard.lock().unwrap()[0].object, "Deployment default/healthy");

    cluster.delete(&objects[0]).await.unwrap();
    cluster.wait(&objects, Goal::Gone, LONG, &|_| {}).await.unwrap();
    assert!(cluster.get(&objects[0]).await.unwrap().is_none());
    cluster.delete(&objects[0]).await.unwrap();
}

#[tokio::test]
async fn a_deletion_is_done_only_when_the_object_is_gone() {
    let cluster = sandbox().cluster();
    // The server answers with a status for the first kind, and with the object for the second.
    for kind in ["ConfigMap", "ServiceAccount"] {
        for (name, finalizers, expected) in
            [("free", json!([]), Deletion::Done), ("held", json!(["example.test/hold"]), Deletion::UnderWay)]
        {
            let metadata = json!({"name": format!("deletion-{name}"), "finalizers": finalizers});
            let object =
                create(&cluster, json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})).await;
            for _ in 0..2 {
                assert_eq!(cluster.start_deletion(&object).await.unwrap(), expected, "{object}");
                assert_eq!(cluster.get(&object).await.unwrap().is_none(), expected == Deletion::Done);
            }
        }
    }
}

#[tokio::test]
async fn kinds_are_the_same_from_the_list_of_all_apis_as_from_their_group() {
    let [listing, asking] = [(); 2].map(|()| Cluster::new(Settings::from_kubeconfig(sandbox().kubeconfig())));
    listing.api_versions().await.unwrap();
    for (api_version, name) in [("v1", "Namespace"), ("v1", "Endpoints"), ("apps/v1", "Deployment")] {
        let (listed, asked) = (listing.kind(api_version, name).await, asking.kind(api_version, name).await);
        assert_eq!(listed.unwrap(), asked.unwrap());
    }
    assert!(listing.kind("apps/v1", "Scale").await.is_err());
}

#[tokio::test]
async fn a_failure_says_what_the_pod_did() {
    let cluster = sandbox().cluster();
    let mut pod = plain_pod();
    pod["restartPolicy"] = "Never".into();
    let template = json!({"metadata": {"annotations": {"windlass.sandbox/fail": "true"}}, "spec": pod});
    let spec = json!({"backoffLimit": 0, "template": template});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "doomed"}, "spec": spec});
    let job = [create(&cluster, job).await];
    let error = cluster.wait(&job, Goal::Finished, LONG, &|_| {}).await.unwrap_err().to_string();
    assert!(error.starts_with("Job default/doomed failed: BackoffLimitExceeded"), "{error}");
    assert!(error.contains("container app exited with code 1"), "{error}");

    let stuck =
        [create(&cluster, deployment("stuck", json!({"windlass.sandbox/hang": "true"}), plain_pod())).await];
    let error =
        cluster.wait(&stuck, Goal::Ready, Duration::from_secs(1), &|_| {}).await.unwrap_err().to_string();
    assert!(error.starts_with("timed out after 1s waiting for:\n  Deployment default/stuck"), "{error}");
}

#[tokio::test]
async fn a_kind_is_found_once_its_crd_arrives_and_its_objects_go_with_it() {
    let cluster = sandbox().cluster();
    let widget = json!({"apiVersion": "late.example.test/v1", "kind": "Widget", "metadata": {"name": "w"}});
    assert!(matches!(cluster.resolve(widget.clone(), "default").await, Err(Error::UnknownKind { .. })));
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.late.example.test"},
        "spec": {
            "group": "late.example.test",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [version],
        },
    });
    let crd = [create(&cluster, crd).await];
    cluster.wait_until_served(&["late.example.test/v1/Widget".into()], LONG).await.unwrap();
    let widget = create(&cluster, widget).await;
    cluster.delete(&crd[0]).await.unwrap();
    cluster.wait(&crd, Goal::Gone, LONG, &|_| {}).await.unwrap();
    assert!(cluster.get(&widget).await.unwrap().is_none());
}

/// A server that gives `answers` in turn, and the last one for ever.
fn scripted(answers: &'static [(&str, &str)]) -> Cluster {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = Some(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for (turn, mut stream) in listener.incoming().flatten().enumerate() {
            let (head, body) = answers[turn.min(answers.len() - 1)];
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
    });
    Cluster::new(Settings { host, ..Settings::default() })
}

#[tokio::test]
async fn no_error_is_read_as_gone() {
    let pod = Object::named(Kind::pods(), "default", "p");
    let answers: [&[_]; 4] = [
        &[("404 Not Found", "<html>no such site</html>")],
        &[("401 Unauthorized", r#"{"kind": "Status", "reason": "Unauthorized"}"#)],
        &[("503 Service Unavailable", "")],
        &[("200 OK", r#"{"metadata": {}}"#)],
    ];
    for answer in answers {
        assert!(scripted(answer).get(&pod).await.is_err(), "{answer:?}");
        assert!(scripted(answer).list(&Kind::pods(), &Selector::default()).await.is_err(), "{answer:?}");
    }
}

#[tokio::test]
async fn a_throttled_request_is_sent_again() {
    let cluster =
        scripted(&[("429 Too Many Requests\r\nretry-after: 0", ""), ("200 OK", r#"{"kind": "Pod"}"#)]);
    assert!(cluster.get(&Object::named(Kind::pods(), "default", "p")).await.unwrap().is_some());
}

/// Edits an object made from `manifest`, and gives the pointers that drift and those that are left, and the
/// object once it is mended.
async fn drift_after(manifest: Value, edit: impl Fn(&mut Value)) -> (Vec<String>, Vec<String>, Value) {
    let cluster = sandbox().cluster();
    let wanted = cluster.resolve(manifest, "default").await.unwrap();
    let mut live = cluster.create(&wanted).await.unwrap();
    let untouched = cluster.drift(&wanted, &live, &[]).await.unwrap();
    assert!(untouched.edited.is_empty() && untouched.left.is_empty());
    edit(&mut live.body);
    let live = cluster.overwrite(&live, live.clone()).await.unwrap();
    let drift = cluster.drift(&wanted, &live, &[]).await.unwrap();
    let edited: Vec<_> = drift.edited.into_iter().map(|difference| difference.pointer).collect();
    let mended = cluster.mend(&wanted, live, &edited).await.unwrap();
    assert!(cluster.drift(&wanted, &mended, &[]).await.unwrap().edited.is_empty());
    (edited, drift.left.into_iter().map(|(difference, _)| difference.pointer).collect(), mended.body)
}

#[tokio::test]
async fn mending_restores_items_in_place_and_drops_only_what_excludes_them() {
    let source = json!({"fieldRef": {"fieldPath": "metadata.name"}});
    let container = json!({
        "name": "app",
        "image": "example.test/app:1",
        "args": ["a", "b"],
        "env": [{"name": "FIRST", "value": "1"}, {"name": "POD", "valueFrom": source}, {"name": "EMPTY", "value": ""}],
        "ports": [{"containerPort": 53, "protocol": "TCP"}, {"containerPort": 53, "protocol": "UDP"}],
        "securityContext": {"allowPrivilegeEscalation": false},
        "readinessProbe": {"tcpSocket": {"port": 53}, "timeoutSeconds": 0},
        "resources": {"requests": {"cpu": 0.1}},
        "unknownField": "dropped",
    });
    let pod =
        json!({"containers": [container], "volumes": [{"name": "data", "emptyDir": {}}], "tolerations": []});
    let (edited, left, mended) = drift_after(deployment("drifting", json!({}), pod), |live| {
        let pod = &mut live["spec"]["template"]["spec"];
        pod["volumes"][0] = json!({"name": "data", "configMap": {"name": "other"}});
        let container = &mut pod["containers"][0];
        container["args"] = json!(["a", "b", "c"]);
        container["env"] =
            json!([{"name": "POD", "value": "x"}, {"name": "EMPTY"}, {"name": "ADDED", "value": "y"}]);
        container["securityContext"] = json!({});
        pod["containers"]
            .as_array_mut()
            .unwrap()
            .insert(0, json!({"name": "injected", "image": "example.test/side"}));
    })
    .await;
    let expected = [
        "containers/0/args",
        "containers/0/env/0",
        "containers/0/env/1/valueFrom",
        "containers/0/securityContext/allowPrivilegeEscalation",
        "volumes/0/emptyDir",
    ];
    assert_eq!((edited, left), (expected.map(|end| format!("/spec/template/spec/{end}")).into(), vec![]));
    let pod = &mended["spec"]["template"]["spec"];
    let names =
        |list: &Value| list.as_array().unwrap().iter().map(|item| item["name"].clone()).collect::<Value>();
    assert_eq!(names(&pod["containers"]), json!(["injected", "app"]));
    assert_eq!(names(&pod["containers"][1]["env"]), json!(["FIRST", "POD", "EMPTY", "ADDED"]));
    assert_eq!(pod["volumes"], json!([{"name": "data", "emptyDir": {}}]));
}

#[tokio::test]
async fn a_field_that_cannot_change_back_is_left_and_the_others_are_mended() {
    let metadata = json!({"name": "frozen", "labels": {"a": "1"}});
    let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "1"}});
    let (edited, left, _) = drift_after(manifest, |live| {
        (live["metadata"]["labels"]["a"], live["data"]["a"], live["immutable"]) =
            ("2".into(), "2".into(), true.into());
    })
    .await;
    assert_eq!((edited, left), (vec!["/metadata/labels/a".to_owned()], vec!["/data/a".to_owned()]));
}
