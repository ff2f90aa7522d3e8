//! Stands in for the kubelet and a cloud: pods turn ready, jobs finish, claims are bound and load balancers get
//! an address. Pods get none, so the API server has nothing to dial.

use std::path::Path;
use std::sync::Arc;

use futures::{TryStreamExt, stream};
use serde_json::{Value, json};
use windlass_cluster::{Change, Cluster, Kind, Object, Selector, Settings};

use crate::Error;

/// A pod with this annotation set to `"true"` fails, or crashes again and again if it would be restarted.
pub const FAIL_ANNOTATION: &str = "windlass.sandbox/fail";
/// A pod with this annotation set to `"true"` stays pending.
pub const HANG_ANNOTATION: &str = "windlass.sandbox/hang";

const CONCURRENT_REPORTS: usize = 8;

/// Runs until the API server has been away for a while.
pub async fn run(kubeconfig: &Path) -> Result<(), Error> {
    let cluster = Cluster::new(Settings::from_kubeconfig(kubeconfig));
    tokio::try_join!(
        tend(&cluster, Kind::pods(), pod_status),
        tend(&cluster, Kind::builtin("v1", "Service", "services"), service_status),
        tend(&cluster, Kind::builtin("v1", "PersistentVolumeClaim", "persistentvolumeclaims"), claim_status),
    )?;
    Ok(())
}

async fn tend(
    cluster: &Cluster,
    kind: Arc<Kind>,
    next_status: fn(&Object) -> Option<Value>,
) -> Result<(), Error> {
    let objects = cluster.watch(kind, Selector::default()).map_ok(|change| {
        let objects = match change {
            Change::Listed(objects) => objects,
            Change::Written(object) => vec![object],
            Change::Deleted(_) => Vec::new(),
        };
        stream::iter(objects.into_iter().map(Ok::<_, windlass_cluster::Error>))
    });
    let reports = objects.try_flatten().try_for_each_concurrent(CONCURRENT_REPORTS, |object| async move {
        if let Some(status) = next_status(&object) {
            // The object may be gone by now, or a chart's webhook may refuse: neither concerns the others.
            let _ = cluster.set_status(&object, status).await;
        }
        Ok(())
    });
    Ok(reports.await?)
}

fn pod_status(pod: &Object) -> Option<Value> {
    let is_set = |annotation| pod.annotation(annotation) == Some("true");
    if pod.body["status"]["phase"] != "Pending" || is_set(HANG_ANNOTATION) {
        return None;
    }
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let why = format!("the pod is annotated {FAIL_ANNOTATION}");
    let (phase, state) = match (pod.body["spec"]["restartPolicy"] == "Always", is_set(FAIL_ANNOTATION)) {
        (true, false) => ("Running", json!({"running": {"startedAt": now}})),
        (true, true) => ("Running", json!({"waiting": {"reason": "CrashLoopBackOff", "message": why}})),
        (false, false) => ("Succeeded", json!({"terminated": {"exitCode": 0, "reason": "Completed"}})),
        (false, true) => {
            ("Failed", json!({"terminated": {"exitCode": 1, "reason": "Error", "message": why}}))
        }
    };
    let ready = state.get("running").is_some();
    let report = |container: &Value| {
        let (name, image) = (&container["name"], &container["image"]);
        json!({"name": name, "image": image, "imageID": "", "ready": ready, "restartCount": 0, "state": state})
    };
    let containers: Value = pod.body["spec"]["containers"].as_array()?.iter().map(report).collect();
    let condition =
        json!({"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": now});
    Some(json!({"phase": phase, "conditions": [condition], "containerStatuses": containers}))
}

fn service_status(service: &Object) -> Option<Value> {
    let lacks_address = service.body["status"]["loadBalancer"]["ingress"].is_null();
    (service.body["spec"]["type"] == "LoadBalancer" && lacks_address)
        .then(|| json!({"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}}))
}

fn claim_status(claim: &Object) -> Option<Value> {
    (claim.body["status"]["phase"] == "Pending").then(|| json!({"phase": "Bound"}))
}
