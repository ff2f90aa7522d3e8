//! Which fields that a manifest sets have been changed by someone else.
//!
//! Most objects equal their manifest, which takes no request to see. Where one does not, the cause may be
//! a default, admission or a normalised value, and only the server can tell: it is asked for a dry run.

use serde_json::Value as Json;
use windlass_cluster::{Cluster, Error, Manager, Object};
use windlass_value::{Path, Step, Value};

use super::super::session::Sighting;

pub fn at<'a>(json: &'a Json, path: &Path) -> &'a Json {
    path.0
        .iter()
        .fold(json, |json, step| step.position().map_or_else(|index| &json[index], |name| &json[name]))
}

/// Collects the deepest places at which `live` lacks what `wanted` has.
fn differences(wanted: &Json, live: &Json, path: &mut Path, found: &mut Vec<Path>) {
    let mut below = |step, wanted, live| {
        path.0.push(step);
        differences(wanted, live, path, found);
        path.0.pop();
    };
    match (wanted, live) {
        (Json::Object(fields), Json::Object(_)) => {
            fields
                .iter()
                .for_each(|(name, field)| below(Step::Attr(name.as_str().into()), field, &live[name]));
        }
        (Json::Array(wanted), Json::Array(live)) if wanted.len() == live.len() => {
            wanted
                .iter()
                .zip(live)
                .enumerate()
                .for_each(|(at, (wanted, live))| below(Step::Index(at), wanted, live));
        }
        _ if wanted == live => {}
        _ => found.push(path.clone()),
    }
}

/// `applied` is the manifest of the last apply, and `current` the refreshed `object`.
pub async fn drifted(
    cluster: &Cluster,
    applied: &Object,
    (sighting, current): (&Sighting, &Value),
    computed: &[Path],
    manager: &str,
) -> Result<Vec<Path>, Error> {
    let (live, mut suspects) = (sighting.live.comparable(), Vec::new());
    differences(&applied.comparable(), &live, &mut Path::root(), &mut suspects);
    suspects.retain(|path| !computed.iter().any(|computed| path.starts_with(computed)));
    if suspects.is_empty() {
        return Ok(suspects);
    }
    let rehearsed = match cluster.rehearse(applied, Manager { name: manager, forces: true }).await {
        Ok(rehearsed) => Some(rehearsed),
        // Someone who may only read can still plan.
        Err(error) if error.is_refusal() => None,
        Err(error) => return Err(error),
    };
    // An edit takes a field away from its manager, while admission does not. A Secret's `stringData` is an
    // exception, as the field that is edited is another.
    let regains_fields = applied.is_secret()
        || rehearsed.as_ref().is_some_and(|it| it.fields_of(manager) != sighting.live.fields_of(manager));
    let rehearsed = rehearsed.map(|it| it.comparable());
    suspects.retain(|path| {
        rehearsed.as_ref().is_none_or(|rehearsed| at(rehearsed, path) != at(&live, path))
            && (regains_fields || path.get(&sighting.stored) != path.get(current))
    });
    Ok(suspects)
}
