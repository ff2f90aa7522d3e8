//! When an object counts as ready, by the rules of Helm 3.

use std::sync::Arc;

use serde_json::Value;

use super::Goal;
use crate::object::{count, items, text};
use crate::{Kind, Object, Selector};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum State {
    Reached,
    Waiting(String),
    Failed(String),
}

/// The other objects that decide whether `object` is ready.
pub(super) fn companions(object: &Object, goal: Goal) -> Option<(Arc<Kind>, Selector)> {
    let kind = match (goal, object.kind.group(), object.kind.name.as_str()) {
        (Goal::Finished | Goal::Gone, ..) => return None,
        (_, "apps", "Deployment") => Kind::builtin("apps/v1", "ReplicaSet", "replicasets"),
        (_, "apps", "ReplicaSet") | (_, "", "ReplicationController") => Kind::pods(),
        _ => return None,
    };
    Some((kind, Selector::of_workload(object)?))
}

/// `object` is `None` once it is deleted, and `companions` until they have been read.
pub(super) fn state(object: Option<&Object>, companions: Option<&[&Object]>, goal: Goal) -> State {
    let Some(object) = object else {
        // A finished Job can be deleted by its own time to live.
        let is_fine = matches!(goal, Goal::Gone | Goal::Finished);
        return if is_fine { State::Reached } else { State::Failed("it was deleted".into()) };
    };
    let (body, status) = (&object.body, &object.body["status"]);
    match (goal, object.kind.group(), object.kind.name.as_str()) {
        (Goal::Gone, ..) => match items(&body["metadata"]["finalizers"]) {
            [] => State::Waiting("being deleted".into()),
            names => {
                State::Waiting(format!("held by {}", names.iter().map(text).collect::<Vec<_>>().join(", ")))
            }
        },
        (Goal::Finished, "batch", "Job") => job(body, condition(body, "Complete", "True").is_some()),
        (Goal::Finished, "", "Pod") => match text(&status["phase"]) {
            "Failed" => State::Failed("its containers ended with an error".into()),
            phase => until(phase == "Succeeded", "not finished"),
        },
        (Goal::Finished, ..) => State::Reached,
        (Goal::ReadyWithJobs, "batch", "Job") => {
            job(body, count(&status["succeeded"]) >= count(&body["spec"]["completions"]))
        }
        (_, "", "Pod") => until(is_ready_pod(body), "not ready"),
        (_, "", "PersistentVolumeClaim") => until(status["phase"] == "Bound", "not bound"),
        (_, "", "Service") => service(body),
        (_, "apiextensions.k8s.io", "CustomResourceDefinition") => {
            let is_settled =
                condition(body, "Established", "True").or(condition(body, "NamesAccepted", "False"));
            until(is_settled.is_some(), "not established")
        }
        (_, "apps", "Deployment") if body["spec"]["paused"] == true => State::Reached,
        (_, "apps", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet")
        | (_, "", "ReplicationController") => {
            match (companions.filter(|_| is_observed(body)), object.kind.name.as_str()) {
                (None, _) => State::Waiting("starting".into()),
                (Some(replica_sets), "Deployment") => deployment(body, replica_sets),
                (Some(_), "DaemonSet") => daemon_set(body),
                (Some(_), "StatefulSet") => stateful_set(body),
                (Some(pods), _) => {
                    let ready = pods.iter().filter(|pod| is_ready_pod(&pod.body)).count();
                    enough(ready as i64, pods.len() as i64, "ready")
                }
            }
        }
        _ => State::Reached,
    }
}

pub(super) fn is_ready_pod(pod: &Value) -> bool {
    condition(pod, "Ready", "True").is_some()
}

fn job(job: &Value, is_done: bool) -> State {
    match condition(job, "Failed", "True") {
        Some(failure) => {
            State::Failed(format!("{}: {}", text(&failure["reason"]), text(&failure["message"])))
        }
        None => until(is_done, "not finished"),
    }
}

fn service(service: &Value) -> State {
    let spec = &service["spec"];
    match text(&spec["type"]) {
        "ExternalName" => State::Reached,
        "LoadBalancer" if items(&spec["externalIPs"]).is_empty() => {
            until(service["status"]["loadBalancer"]["ingress"].is_array(), "no load balancer address")
        }
        _ => until(!text(&spec["clusterIP"]).is_empty(), "no cluster address"),
    }
}

fn deployment(deployment: &Value, replica_sets: &[&Object]) -> State {
    let spec = &deployment["spec"];
    let is_current = |set: &&Value| {
        let mut template = set["spec"]["template"].clone();
        if let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") {
            labels.remove("pod-template-hash");
        }
        let owners = items(&set["metadata"]["ownerReferences"]);
        template == spec["template"]
            && owners.iter().any(|owner| owner["uid"] == deployment["metadata"]["uid"])
    };
    let current = replica_sets.iter().map(|set| &set.body).filter(is_current);
    let current = current.min_by_key(|set| text(&set["metadata"]["creationTimestamp"]));
    let Some(current) = current.filter(|set| is_observed(set)) else {
        return State::Waiting("starting".into());
    };

    let (replicas, rolling) = (count(&spec["replicas"]), &spec["strategy"]["rollingUpdate"]);
    let may_be_down =
        match (share(&rolling["maxSurge"], replicas, 99), share(&rolling["maxUnavailable"], replicas, 0)) {
            _ if spec["strategy"]["type"] != "RollingUpdate" => 0,
            (0, 0) => 1,
            (_, unavailable) => unavailable,
        };
    enough(count(&current["status"]["readyReplicas"]), replicas - may_be_down, "ready")
}

fn daemon_set(set: &Value) -> State {
    let (strategy, status) = (&set["spec"]["updateStrategy"], &set["status"]);
    let (desired, updated) =
        (count(&status["desiredNumberScheduled"]), count(&status["updatedNumberScheduled"]));
    if strategy["type"] != "RollingUpdate" {
        State::Reached
    } else if updated != desired {
        State::Waiting(format!("{updated} of {desired} pods updated"))
    } else {
        let may_be_down = share(&strategy["rollingUpdate"]["maxUnavailable"], desired, 99);
        enough(count(&status["numberReady"]), desired - may_be_down, "ready")
    }
}

fn stateful_set(set: &Value) -> State {
    let (strategy, status) = (&set["spec"]["updateStrategy"], &set["status"]);
    let replicas = set["spec"]["replicas"].as_i64().unwrap_or(1);
    let partition = count(&strategy["rollingUpdate"]["partition"]);
    let (updated, ready) = (count(&status["updatedReplicas"]), count(&status["readyReplicas"]));
    if strategy["type"] != "RollingUpdate" {
        State::Reached
    } else if updated < replicas - partition {
        enough(updated, replicas - partition, "updated")
    } else if ready != replicas {
        State::Waiting(format!("{ready} of {replicas} pods ready"))
    } else {
        until(partition > 0 || status["currentRevision"] == status["updateRevision"], "rolling out")
    }
}

/// A number, or a percentage of `total` that `bias` rounds up (99) or down (0).
fn share(amount: &Value, total: i64, bias: i64) -> i64 {
    match text(amount).strip_suffix('%').and_then(|percent| percent.parse::<i32>().ok()) {
        Some(percent) => i64::from(percent).saturating_mul(total).saturating_add(bias) / 100,
        None => count(amount),
    }
}

fn condition<'a>(object: &'a Value, name: &str, status: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"])
        .iter()
        .find(|entry| entry["type"] == name && entry["status"] == status)
}

fn is_observed(object: &Value) -> bool {
    count(&object["status"]["observedGeneration"]) == count(&object["metadata"]["generation"])
}

fn enough(actual: i64, needed: i64, adjective: &str) -> State {
    until(actual >= needed, &format!("{actual} of {needed} pods {adjective}"))
}

fn until(is_reached: bool, otherwise: &str) -> State {
    if is_reached { State::Reached } else { State::Waiting(otherwise.to_owned()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::seen;

    fn deployment_state(replicas: i64, image_of_set: &str, ready: i64) -> State {
        let rolling = json!({"maxSurge": "25%", "maxUnavailable": "25%"});
        let deployment = json!({
            "metadata": {"uid": "u", "generation": 2},
            "spec": {
                "replicas": replicas,
                "strategy": {"type": "RollingUpdate", "rollingUpdate": rolling},
                "template": {"metadata": {"labels": {}}, "spec": "new"},
            },
            "status": {"observedGeneration": 2},
        });
        let set = json!({
            "metadata": {"ownerReferences": [{"uid": "u"}]},
            "spec": {"template": {"metadata": {"labels": {"pod-template-hash": "h"}}, "spec": image_of_set}},
            "status": {"readyReplicas": ready},
        });
        let kind = Kind::builtin("apps/v1", "Deployment", "deployments");
        state(Some(&seen(&kind, deployment)), Some(&[&seen(&kind, set)]), Goal::Ready)
    }

    #[test]
    fn a_deployment_needs_its_new_pods_less_those_that_may_be_down() {
        assert_eq!(deployment_state(1, "new", 0), State::Waiting("0 of 1 pods ready".into()));
        assert_eq!(deployment_state(4, "new", 2), State::Waiting("2 of 3 pods ready".into()));
        assert_eq!(deployment_state(4, "new", 3), State::Reached);
        assert_eq!(deployment_state(4, "old", 4), State::Waiting("starting".into()));
    }

    #[test]
    fn a_custom_kind_with_a_built_in_name_is_not_judged() {
        let kind = Kind::builtin("serving.example.test/v1", "Service", "services");
        assert_eq!(state(Some(&seen(&kind, json!({}))), Some(&[]), Goal::Ready), State::Reached);
    }
}
