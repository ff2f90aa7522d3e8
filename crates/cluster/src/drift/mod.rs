//! Drift: a field that a manifest sets, and that the live object has otherwise.
//!
//! A local comparison finds candidates, and the server judges them in a dry run of the mending patch. So
//! nothing that it would default, normalise or rewrite again counts as drift.

mod compare;
mod keepers;
mod quantity;

use std::collections::HashSet;

use serde_json::Value;

use self::compare::{Zeros, put_back};
pub use self::keepers::Keeper;
use crate::patch::{MERGE, two_way};
use crate::schema::Place;
use crate::{Cluster, Error, Object};

/// An object with this annotation set to `"true"`, in its manifest or on the cluster, never drifts.
pub const IGNORE_ANNOTATION: &str = "windlass/ignore-drift";
const MAX_MEND_ATTEMPTS: u32 = 5;

/// Has no `Debug`, because a value can be a Secret's.
#[derive(Clone, PartialEq)]
pub struct Difference {
    /// A JSON pointer into the [comparable](Object::comparable) form of the manifest.
    pub pointer: String,
    /// What the live object has there. Null if nothing.
    pub found: Value,
}

#[derive(Clone, Default)]
pub struct Drift {
    /// What mending would put back.
    pub edited: Vec<Difference>,
    /// What is never mended.
    pub left: Vec<(Difference, Keeper)>,
}

impl Cluster {
    /// Changes nothing. `companions` were deployed together with `wanted`, and show what else may write to it.
    pub async fn drift(&self, wanted: &Object, live: &Object, companions: &[Object]) -> Result<Drift, Error> {
        let manifest = wanted.comparable();
        let compare = |live: &Object, place, zeros| put_back(&manifest, live, place, zeros, &|_| true).0;
        if wanted.ignores_drift()
            || live.ignores_drift()
            || compare(live, Place::UNKNOWN, Zeros::Count).is_empty()
        {
            return Ok(Drift::default());
        }
        let schemas = self.schemas_if_served(&wanted.kind.api_version).await?;
        let place = Place::root_or_unknown(schemas.as_deref(), &wanted.kind);

        let (mut drift, mut candidates) = (Drift::default(), Vec::new());
        for difference in compare(live, place, Zeros::Count) {
            match self.keeper_of(wanted, live, &difference, companions).await? {
                Some(keeper) => drift.left.push((difference, keeper)),
                None => candidates.push(difference),
            }
        }
        // Without the server's word, a zero in the manifest may just be asking for the default.
        let is_certain = |difference: &Difference| {
            compare(live, place, Zeros::MeanUnset).iter().any(|certain| certain.pointer == difference.pointer)
        };
        let mut batches = vec![candidates];
        while let Some(mut batch) = batches.pop().filter(|batch| !batch.is_empty()) {
            let pointers: HashSet<_> = batch.iter().map(|difference| difference.pointer.as_str()).collect();
            let (_, mended) = put_back(&manifest, live, place, Zeros::Count, &|at| pointers.contains(at));
            match self.send_patch(live, "", MERGE, &patch_between(&live.body, &mended), true).await {
                Ok(result) => {
                    let lasting = compare(&result, place, Zeros::Count);
                    drift.edited.extend(batch.into_iter().filter(|difference| !lasting.contains(difference)));
                }
                // One field that cannot change must not hide the others.
                Err(error) if (error.is_invalid() || error.is_denied()) && batch.len() > 1 => {
                    batches.extend([batch.split_off(batch.len() / 2), batch]);
                }
                Err(error) if error.is_invalid() || error.is_denied() => {
                    drift.left.extend(batch.into_iter().filter(is_certain).map(|it| (it, Keeper::Immutable)));
                }
                // A role that only reads, or a webhook that is down.
                Err(error) if error.is_refusal() => drift.edited.extend(batch.into_iter().filter(is_certain)),
                Err(error) => return Err(error),
            }
        }
        Ok(drift)
    }

    /// Puts back those of the fields at `pointers` that still differ, and touches no other.
    pub async fn mend(
        &self,
        wanted: &Object,
        mut live: Object,
        pointers: &[String],
    ) -> Result<Object, Error> {
        let schemas = self.schemas_if_served(&wanted.kind.api_version).await?;
        let place = Place::root_or_unknown(schemas.as_deref(), &wanted.kind);
        let (manifest, chosen): (_, HashSet<_>) =
            (wanted.comparable(), pointers.iter().map(String::as_str).collect());
        let mut attempts = 1;
        loop {
            let (differences, mended) =
                put_back(&manifest, &live, place, Zeros::Count, &|at| chosen.contains(at));
            if differences.is_empty() {
                return Ok(live);
            }
            // The patch holds whole lists as they were read, so it must apply to that version only.
            let mut patch = patch_between(&live.body, &mended);
            patch["metadata"]["resourceVersion"] = live.body["metadata"]["resourceVersion"].clone();
            match self.send_patch(&live, "", MERGE, &patch, false).await {
                Err(error) if error.is_conflict() && attempts < MAX_MEND_ATTEMPTS => {
                    live = self.get(wanted).await?.ok_or(error)?;
                    attempts += 1;
                }
                result => return result,
            }
        }
    }
}

impl Object {
    pub fn ignores_drift(&self) -> bool {
        self.annotation(IGNORE_ANNOTATION) == Some("true")
    }
}

/// A comparable manifest with what was found in place of what it sets.
pub fn as_found<'a>(manifest: &Value, differences: impl IntoIterator<Item = &'a Difference>) -> Value {
    fn drop_missing(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.retain(|_, field| !field.is_null()),
            Value::Array(items) => items.retain(|item| !item.is_null()),
            _ => {}
        }
    }
    let (mut body, mut holes) = (manifest.clone(), Vec::new());
    for Difference { pointer, found } in differences {
        body.pointer_mut(pointer).into_iter().for_each(|field| field.clone_from(found));
        holes.extend(pointer.rsplit_once('/').filter(|_| found.is_null()).map(|(parent, _)| parent));
    }
    // The deepest first, because closing a hole in a list moves what is behind it.
    holes.sort_by_key(|parent| std::cmp::Reverse(parent.len()));
    holes.into_iter().for_each(|parent| body.pointer_mut(parent).into_iter().for_each(drop_missing));
    body
}

fn patch_between(live: &Value, mended: &Value) -> Value {
    live.as_object()
        .zip(mended.as_object())
        .map(|(live, mended)| two_way(live, mended))
        .unwrap_or_default()
        .into()
}
