//! Creating, updating and deleting a typed resource's object.

use std::time::Duration;

use serde_json::{Map, Value as Json};
use windlass_cluster::{Cluster, Deletion, Goal, Object, Pending, Verdict};
use windlass_provider::{ApplyFailure, ApplyRequest, Call, Problem};
use windlass_value::Value;

use super::super::patience::{Patience, could_not};
use super::super::session::Session;
use super::plan::spelt_like;
use super::{Core, with_metadata};
use crate::fields::{flag, nested, text};

const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";

/// Deletes an object and waits until it is gone.
pub async fn delete(cluster: &Cluster, object: &Object, patience: &Patience<'_>) -> Result<(), Problem> {
    if patience.insist("delete", || cluster.start_deletion(object)).await? == Deletion::Done {
        return Ok(());
    }
    let report = |pending: &[Pending]| pending.iter().for_each(|it| patience.report(&it.reason));
    patience
        .watch("delete", cluster.wait(std::slice::from_ref(object), Goal::Gone, patience.left(), &report))
        .await
}

impl Core {
    pub async fn apply(
        self,
        session: &Session,
        call: &Call,
        request: ApplyRequest<'_>,
    ) -> Result<windlass_provider::Object, ApplyFailure> {
        let (cluster, prior, planned) = (session.cluster()?, &request.prior.value, &request.planned.value);
        let minutes = |count: u64| Duration::from_secs(60 * count);
        if planned.is_null() {
            let (object, patience) = (
                self.address_of(text(prior, "id")),
                Patience::new(call, prior.attr("timeouts"), "delete", minutes(5)),
            );
            match self {
                Self::Namespace => delete(cluster, &object, &patience).await?,
                _ => patience.insist("delete", || cluster.delete(&object)).await?,
            }
            return Ok(Value::NULL.into());
        }
        let patience = Patience::new(call, planned.attr("timeouts"), "create", minutes(1));
        let wanted = &self.wanted(planned, request.config);
        let may_exist = !wanted.name.is_empty() && (!prior.is_null() || call.interrupted.is_some());
        let existing = if may_exist { cluster.get(wanted).await.map_err(could_not("read"))? } else { None };
        let live = match existing {
            Some(live) => match self.patch(prior, planned, wanted, &live) {
                patch if patch.is_empty() => live,
                patch => {
                    let patch = &patch.into();
                    patience.insist("update", || cluster.merge(wanted, patch)).await?
                }
            },
            None => {
                // If this process is killed, the next finds the note and knows the object for its own.
                call.observer.record("creating").await?;
                patience.insist("create", || cluster.create(wanted)).await?
            }
        };
        let stored = |live| {
            let seen = self.seen(planned, live, Some(session));
            let metadata = spelt_like(nested(&seen, "metadata"), nested(planned, "metadata"));
            windlass_provider::Object {
                value: with_metadata(&spelt_like(&seen, planned), metadata),
                ..request.planned.clone()
            }
        };
        match self.completed(cluster, &live, planned, &patience).await {
            Ok(complete) => Ok(stored(&complete)),
            Err(problem) => Err(ApplyFailure { problems: problem.into(), left: Some(stored(&live)) }),
        }
    }

    /// The merge patch for what has changed in the configuration. On another object than the one in
    /// state, as on a cluster that was replaced, that is everything.
    fn patch(self, prior: &Value, planned: &Value, wanted: &Object, live: &Object) -> Map<String, Json> {
        let is_same_object = live.body["metadata"]["uid"] == text(nested(prior, "metadata"), "uid");
        let old = if is_same_object { self.wanted(prior, &Value::NULL).body } else { Json::Null };
        let revisions = ["data_wo_revision", "binary_data_wo_revision"];
        let is_rewritten =
            !is_same_object || revisions.iter().any(|name| prior.attr(name) != planned.attr(name));
        let entries = |old: &Json, new: &Json, live: &Json| -> Map<String, Json> {
            let keys = old.as_object().into_iter().chain(new.as_object()).flat_map(Map::keys);
            keys.filter(|key| old[key] != new[key] && live[key] != new[key])
                .map(|key| (key.clone(), new[key].clone()))
                .collect()
        };
        let mut patch = Map::new();
        for (name, new) in wanted.body.as_object().into_iter().flatten() {
            let (old, live) = (&old[name], &live.body[name]);
            let change: Json = match name.as_str() {
                "apiVersion" | "kind" => continue,
                "metadata" => {
                    let maps = ["labels", "annotations"]
                        .map(|name| (name, entries(&old[name], &new[name], &live[name])));
                    maps.into_iter().filter(|(_, changes)| !changes.is_empty()).collect()
                }
                // Write-only data waits for a new revision, and the plain data beside it does not.
                "data" if super::body::is_write_only(planned) && !is_rewritten => {
                    let changed = entries(old, &self.wanted(planned, &Value::NULL).body["data"], live);
                    changed.into_iter().map(|(key, _)| (key.clone(), new[&key].clone())).collect()
                }
                "data" if is_same_object && is_rewritten => entries(live, new, live).into(),
                "data" | "binaryData" => entries(old, new, live).into(),
                _ if old == new || live == new => continue,
                _ => new.clone(),
            };
            if change.as_object().is_none_or(|changes| !changes.is_empty()) {
                patch.insert(name.clone(), change);
            }
        }
        patch
    }

    /// The object once the controllers have added what the configuration waits for.
    async fn completed(
        self,
        cluster: &Cluster,
        live: &Object,
        planned: &Value,
        patience: &Patience<'_>,
    ) -> Result<Object, Problem> {
        let report = |missing: &str| patience.report(missing);
        if flag(planned, "wait_for_default_service_account") {
            let account = Self::ServiceAccount.address(&live.name, "default");
            patience
                .watch("wait for", cluster.wait_until(&account, patience.left(), &|_| Verdict::Met, &report))
                .await?;
        }
        let needs_token = live.body["type"] == TOKEN_TYPE && flag(planned, "wait_for_service_account_token");
        let has_token = |it: &Object| {
            Verdict::until(!needs_token || it.body["data"]["token"].is_string(), || {
                "it has no token yet".into()
            })
        };
        patience.watch("wait for", cluster.wait_until(live, patience.left(), &has_token, &report)).await
    }
}
