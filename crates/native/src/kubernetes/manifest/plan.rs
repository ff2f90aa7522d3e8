//! Planning a manifest, with as much of the cluster as there is.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use windlass_cluster::{Cluster, Error, Kind, Manager, Object, Shape};
use windlass_provider::{Call, PlanRequest, Planned, Problem, Problems};
use windlass_value::{Path, PathError, Value};

use super::super::patience::could_not;
use super::super::session::Session;
use super::super::shaping::{self, Strangers};
use super::forecast::{Forecast, Sides, on_unknown_cluster};
use super::{Address, computed_fields, drift, manager, path, without_status};

/// What apply's second plan must know of the first, so as to come to the same result without asking.
#[derive(Serialize, Deserialize)]
pub enum Pin {
    /// The provider's settings were unknown, or an update was interrupted.
    Unseen,
    /// There was no schema to go by.
    Untyped,
    Typed {
        drifted: Vec<Path>,
    },
}

impl Pin {
    pub fn read(pinned: Option<&str>) -> Option<Self> {
        serde_json::from_str(pinned?).ok()
    }
}

const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

fn invalid(detail: String) -> Problem {
    Problem::new("Invalid manifest", detail).at(Path::attr("manifest"))
}

/// The manifest as the server takes it.
pub fn to_object(
    manifest: &Value,
    kind: Arc<Kind>,
    shape: &Shape,
    strangers: Strangers,
) -> Result<Object, Problem> {
    let placed = |error: PathError| invalid(format!("At {}: {}", error.path, error.message));
    let body = shaping::json(manifest, shape, strangers).map_err(placed)?;
    let namespace = manifest.attr("metadata").attr("namespace");
    match (kind.namespaced, namespace.is_null() || namespace.as_str() == Some("")) {
        _ if !namespace.is_known() => {}
        (true, true) => return Err(invalid(format!("A {} needs metadata.namespace.", kind.name))),
        (false, false) => {
            return Err(invalid(format!("A {} is in no namespace. Remove metadata.namespace.", kind.name)));
        }
        _ => {}
    }
    let Address { namespace, name, .. } = Address::of(manifest);
    Ok(Object { body, ..Object::named(kind, namespace, name) })
}

pub async fn plan(session: &Session, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
    let (prior, manifest) = (&request.prior.value, request.config.attr("manifest"));
    let (pin, object) = match Pin::read(request.pinned) {
        _ if !session.knows_cluster() => (Pin::Unseen, unseen(prior, manifest)),
        Some(Pin::Unseen) => (Pin::Unseen, unseen(prior, manifest)),
        Some(Pin::Untyped) => (Pin::Untyped, Value::dynamic()),
        Some(Pin::Typed { drifted }) => forecast(session, request, Some(drifted)).await?,
        // The object may have fields from a manifest that state never got.
        None if call.interrupted.is_some() && !prior.is_null() => (Pin::Unseen, unseen(prior, manifest)),
        None => forecast(session, request, None).await?,
    };
    // What is unknown as a whole most likely names the same object. If not, apply stops before changing it.
    let is_moved = |names: &&[&str]| {
        let place = path(names.iter().copied());
        let name = |whole: &Value| place.get(whole).and_then(Value::as_str).unwrap_or_default().to_owned();
        match place.get(manifest) {
            _ if prior.is_null() => false,
            Some(part) if !part.is_known() => true,
            None if !manifest.is_known() || !manifest.attr(names[0]).is_known() => false,
            _ => name(manifest) != name(prior.attr("object")),
        }
    };
    let moved =
        IDENTITY.into_iter().filter(is_moved).map(|names| path(["manifest"].iter().chain(names).copied()));
    let value = request.proposed.with_fields([("object", object)]);
    Ok(Planned {
        requires_replace: moved.collect(),
        // Admission may change what the plan promised, and that is no fault.
        legacy_type_system: true,
        pinned: serde_json::to_string(&pin).ok(),
        ..windlass_provider::Object { value, ..request.prior.clone() }.into()
    })
}

/// Its `uid` is always unknown, so that apply comes to look for the object.
fn unseen(prior: &Value, manifest: &Value) -> Value {
    let found = Some(prior.attr("object")).filter(|it| !it.is_null());
    let object = on_unknown_cluster(Sides { wanted: manifest, applied: prior.attr("manifest"), found });
    match object.attr("metadata") {
        metadata if metadata.as_fields().is_some() => {
            object.with_fields([("metadata", metadata.with_fields([("uid", Value::dynamic())]))])
        }
        _ => object,
    }
}

/// The kind and its shape, if the cluster is there and has both.
async fn described<'s>(
    session: &'s Session,
    manifest: &Value,
) -> Option<(&'s Cluster, Arc<Kind>, Arc<Shape>)> {
    let (api_version, kind) = (manifest.attr("apiVersion").as_str()?, manifest.attr("kind").as_str()?);
    let cluster = session.answering_cluster().await?;
    let kind = cluster.kind(api_version, kind).await.ok()?;
    let shape = cluster.shape(&kind).await.ok()??;
    Some((cluster, kind, shape))
}

/// `drifted` is given when apply plans again; the cluster has then been asked already.
async fn forecast(
    session: &Session,
    request: PlanRequest<'_>,
    drifted: Option<Vec<Path>>,
) -> Result<(Pin, Value), Problem> {
    let (prior, config) = (&request.prior.value, request.config);
    let (manifest, applied, found) = (config.attr("manifest"), prior.attr("manifest"), prior.attr("object"));
    let is_unchanged = manifest.is_wholly_known() && manifest.same_as(applied);
    let sighting = session.sighting(&Address::of(found).key());
    if is_unchanged && sighting.is_none() && drifted.as_ref().is_none_or(Vec::is_empty) {
        return Ok((Pin::Typed { drifted: Vec::new() }, found.clone()));
    }
    let described = described(session, manifest).await;
    let shape = described.as_ref().map_or(&Shape::Any, |(.., shape)| shape);
    let mut computed = computed_fields(config);
    let drifted = match (drifted, &sighting) {
        (Some(drifted), _) => drifted,
        (None, Some(sighting)) if !applied.is_null() => {
            let applied = to_object(applied, sighting.live.kind.clone(), shape, Strangers::Sent);
            match applied {
                Ok(applied) => drift::drifted(
                    session.cluster()?,
                    &applied,
                    (sighting, found),
                    &computed,
                    manager(prior).name,
                )
                .await
                .map_err(could_not("read"))?,
                Err(_) => Vec::new(),
            }
        }
        (None, _) => Vec::new(),
    };
    if is_unchanged && drifted.is_empty() {
        return Ok((Pin::Typed { drifted }, found.clone()));
    }
    let Some((cluster, kind, shape)) = &described else { return Ok((Pin::Untyped, Value::dynamic())) };
    if request.pinned.is_none() {
        let wanted = to_object(manifest, kind.clone(), shape, Strangers::Refused)?;
        if !is_unchanged && manifest.is_wholly_known() && Address::of(manifest) == Address::of(found) {
            refuse_if_invalid(cluster.rehearse(&wanted, Manager { forces: true, ..manager(config) }).await)?;
        }
    }
    if kind.name == "Secret" {
        computed.extend(["data", "stringData"].map(Path::attr));
    }
    // The server copies one into the other, and controllers annotate what they see change.
    let upset = [Path::attr("data"), path(["metadata", "annotations"])]
        .into_iter()
        .filter(|it| computed.contains(it));
    let unsettled: Vec<_> = drifted.iter().cloned().chain(upset).collect();
    let sides = Sides { wanted: manifest, applied, found: Some(found).filter(|it| !it.is_null()) };
    let object = Forecast { computed: &computed, drifted: &unsettled }.of(sides, shape, &Path::root());
    Ok((Pin::Typed { drifted }, if object.is_known() { without_status(&object) } else { object }))
}

/// Other refusals, such as of a missing namespace or by a webhook that is down, may have passed by apply.
fn refuse_if_invalid(rehearsal: Result<Object, Error>) -> Result<(), Problem> {
    match rehearsal {
        Err(error) if error.is_invalid() => {
            Err(invalid(format!("The cluster would refuse the change: {error}")))
        }
        _ => Ok(()),
    }
}
