//! Waiting until one object passes a test of the caller's.

use std::time::Duration;

use futures::TryStreamExt;
use serde_json::Value;

use crate::object::{count, items, text};
use crate::{Change, Cluster, Error, Object};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Met,
    /// What is still missing.
    Waiting(String),
    Hopeless(String),
}

impl Verdict {
    pub fn until(is_met: bool, missing: impl FnOnce() -> String) -> Self {
        if is_met { Self::Met } else { Self::Waiting(missing()) }
    }

    /// Whether a workload is rolled out, as `kubectl rollout status` means it.
    pub fn of_rollout(object: &Object) -> Self {
        let (spec, status) = (&object.body["spec"], &object.body["status"]);
        let enough = |name: &str, wanted: i64, what: &str| {
            Self::until(count(&status[name]) >= wanted, || {
                format!("{} of {wanted} {what}", count(&status[name]))
            })
        };
        let (replicas, strategy) = (count(&spec["replicas"]), &spec["updateStrategy"]);
        let has_given_up =
            |it: &Value| it["type"] == "Progressing" && it["reason"] == "ProgressDeadlineExceeded";
        let steps = match (object.kind.group(), object.kind.name.as_str()) {
            ("apps", "DaemonSet" | "StatefulSet") if strategy["type"] != "RollingUpdate" => {
                return Self::Hopeless("only the RollingUpdate strategy has a rollout to wait for".into());
            }
            ("apps", "Deployment") if items(&status["conditions"]).iter().any(has_given_up) => {
                vec![Self::Hopeless("it exceeded its progress deadline".into())]
            }
            ("apps", "Deployment") => vec![
                enough("updatedReplicas", replicas, "updated"),
                Self::until(count(&status["replicas"]) <= count(&status["updatedReplicas"]), || {
                    "old pods remain".into()
                }),
                enough("availableReplicas", count(&status["updatedReplicas"]), "available"),
            ],
            ("apps", "DaemonSet") => {
                let wanted = count(&status["desiredNumberScheduled"]);
                vec![
                    enough("updatedNumberScheduled", wanted, "updated"),
                    enough("numberAvailable", wanted, "available"),
                ]
            }
            ("apps", "StatefulSet") => vec![
                enough("readyReplicas", replicas, "ready"),
                match strategy["rollingUpdate"]["partition"].as_i64() {
                    Some(partition) => enough("updatedReplicas", replicas - partition, "updated"),
                    None => Self::until(
                        text(&status["updateRevision"]) == text(&status["currentRevision"]),
                        || "updating".into(),
                    ),
                },
            ],
            (_, kind) => return Self::Hopeless(format!("a {kind} has no rollout to wait for")),
        };
        let is_observed =
            count(&status["observedGeneration"]) >= count(&object.body["metadata"]["generation"]);
        let all = [Self::until(is_observed, || "starting".into())].into_iter().chain(steps);
        all.into_iter().find(|step| *step != Self::Met).unwrap_or(Self::Met)
    }
}

impl Cluster {
    /// Gives the object as it passed. One without a body need not exist yet; any other must be the server's.
    pub async fn wait_until(
        &self,
        object: &Object,
        timeout: Duration,
        test: &(dyn Fn(&Object) -> Verdict + Sync),
        report: &(dyn Fn(&str) + Sync),
    ) -> Result<Object, Error> {
        let mut missing = String::from("it does not exist");
        let follow = async {
            let (mut changes, mut current) =
                (self.watch_one(object), Some(object.clone()).filter(|it| !it.body.is_null()));
            loop {
                match current.take().map(|current| (test(&current), current)) {
                    Some((Verdict::Met, current)) => return Ok(Ok(current)),
                    Some((Verdict::Hopeless(reason), _)) => return Ok(Err(reason)),
                    Some((Verdict::Waiting(reason), _)) => missing = reason,
                    None if object.body.is_null() => {}
                    None => return Ok(Err("it was deleted".into())),
                }
                report(&missing);
                current = match changes.try_next().await? {
                    Some(Change::Listed(mut found)) => found.pop(),
                    Some(Change::Written(found)) => Some(found),
                    Some(Change::Deleted(_)) => None,
                    None => return Err(Error::BadAnswer { action: format!("watch {object}") }),
                };
            }
        };
        match tokio::time::timeout(timeout, follow).await {
            Ok(Ok(Ok(passed))) => Ok(passed),
            Ok(Ok(Err(reason))) => {
                Err(Error::Failed { object: object.to_string(), reason, details: self.explain(object).await })
            }
            Ok(Err(error)) => Err(error),
            Err(_) => Err(Error::TimedOut {
                timeout,
                details: format!("\n  {object} ({missing}){}", self.explain(object).await),
            }),
        }
    }
}
