//! Creating, updating and deleting a manifest's object.

use std::sync::Arc;
use std::time::Duration;

use windlass_cluster::{Cluster, Error, Kind, Shape};
use windlass_provider::{ApplyFailure, ApplyRequest, Call, Object, Problem};
use windlass_value::Value;

use super::super::patience::{Patience, could_not};
use super::super::session::Session;
use super::super::shaping::Strangers;
use super::super::typed::delete;
use super::plan::{Pin, to_object};
use super::{Address, manager, object_value, wait};
use crate::fields::nested;

const TIMEOUT: Duration = Duration::from_secs(600);
/// A schema is published a moment after its kind is served, or never.
const SCHEMA_PAUSES_MS: [u64; 6] = [20, 80, 200, 500, 1000, 2000];

pub async fn apply(
    session: &Session,
    call: &Call,
    request: ApplyRequest<'_>,
) -> Result<Object, ApplyFailure> {
    let (cluster, prior, planned) = (session.cluster()?, &request.prior.value, &request.planned.value);
    if planned.is_null() {
        let patience = Patience::new(call, nested(prior, "timeouts"), "delete", TIMEOUT);
        if let Some(object) =
            Address::of(prior.attr("object")).find(cluster).await.map_err(could_not("delete"))?
        {
            delete(cluster, &object, &patience).await?;
        }
        return Ok(Value::NULL.into());
    }
    let patience = Patience::new(
        call,
        nested(planned, "timeouts"),
        if prior.is_null() { "create" } else { "update" },
        TIMEOUT,
    );
    let (manifest, manager) = (planned.attr("manifest"), manager(planned));
    let address = Address::of(manifest);
    let kind = patience.insist("apply", || cluster.kind(address.api_version, address.kind)).await?;
    let shape = published_shape(cluster, &kind).await.map_err(could_not("apply"))?;
    let wanted = &to_object(manifest, kind, shape.as_deref().unwrap_or(&Shape::Any), Strangers::Sent)?;

    let is_unseen = matches!(Pin::read(request.pinned), Some(Pin::Unseen));
    let existing = if prior.is_null() || is_unseen {
        patience.insist("apply", || cluster.get(wanted)).await?
    } else {
        None
    };
    let is_ours = existing.as_ref().is_some_and(|it| it.fields_of(manager.name).is_some());
    if prior.is_null() && existing.is_some() && !(is_ours && call.interrupted.is_some()) {
        let detail = format!("{wanted} is already in the cluster. Import it, or delete it first.");
        return Err(Problem::new("Cannot create an object that already exists", detail).into());
    }
    // If this process is killed, the next finds the note, knows the object for its own, and applies it again.
    call.observer.record("applying").await?;
    let is_as_stored = is_ours && call.interrupted.is_none() && manifest.same_as(prior.attr("manifest"));
    let live = match existing.filter(|_| is_as_stored) {
        Some(undisturbed) => undisturbed,
        None => patience.insist("apply", || cluster.apply(wanted, manager)).await?,
    };
    if wanted.kind.name == "CustomResourceDefinition" {
        let spec = &live.body["spec"];
        for version in spec["versions"].as_array().into_iter().flatten() {
            cluster.forget_schemas(
                &[&spec["group"], &version["name"]].map(|it| it.as_str().unwrap_or_default()).join("/"),
            );
        }
    }
    let stored = |live| {
        let value = planned.with_fields([("object", object_value(live, shape.as_deref()))]);
        Object { identity: request.prior.identity.clone(), ..value.into() }
    };
    match wait::until_ready(cluster, &live, planned, &patience).await {
        Ok(ready) => Ok(stored(&ready)),
        Err(problem) => {
            let mut left = stored(&live);
            // The manifest has been applied, and state must say so in case it is taken back. With its wait
            // left out, the next apply waits again.
            if !prior.is_null() {
                let (wait, wait_for) = (
                    planned.attr("wait").rebuilt_items(Vec::new()),
                    Value::null(planned.attr("wait_for").ty().clone()),
                );
                left.value = left.value.with_fields([("wait", wait), ("wait_for", wait_for)]);
            }
            Err(ApplyFailure { problems: problem.into(), left: Some(left) })
        }
    }
}

async fn published_shape(cluster: &Cluster, kind: &Kind) -> Result<Option<Arc<Shape>>, Error> {
    for pause in SCHEMA_PAUSES_MS {
        if let Some(shape) = cluster.shape(kind).await? {
            return Ok(Some(shape));
        }
        tokio::time::sleep(Duration::from_millis(pause)).await;
        cluster.forget_schemas(&kind.api_version);
    }
    cluster.shape(kind).await
}
