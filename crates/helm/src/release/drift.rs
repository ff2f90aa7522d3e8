//! The objects of a release as the cluster has them, and putting them back as its manifest says.

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;
use windlass_cluster::Object;
use windlass_cluster::diff::{Delta, Side, field_name};
use windlass_cluster::drift::{Drift, as_found};

use super::objects::{by_kind, is_kept};
use super::{Context, Error, Event, Options, Release};

/// For each object to mend, pointers to its fields. None at all means that it is to be created again.
pub type Repairs = BTreeMap<String, Vec<String>>;

pub struct Survey(pub(super) Vec<Surveyed>);

pub(super) struct Surveyed {
    /// As the manifest has it.
    pub stored: Side,
    pub finding: Finding,
}

pub(super) enum Finding {
    Present {
        drift: Drift,
        is_kept: bool,
    },
    Deleted,
    /// Gone, and rightly so.
    Expired,
    /// The cluster would not say.
    Unchecked(String),
}

impl Context {
    /// Holds each object of `release` against the cluster.
    pub async fn survey(&self, release: &Release) -> Result<Survey, Error> {
        let objects = self.distinct_objects_of(release).await?;
        let look = async |object: &Object| {
            let finding = match self.finding(object, &objects).await {
                Err(error) if error.is_refusal() => Finding::Unchecked(error.to_string()),
                other => other?,
            };
            Ok(Surveyed { stored: Side::new(object, release.sensitive_fields(object), Vec::new()), finding })
        };
        let surveyed = join_all(objects.iter().map(look).collect::<Vec<_>>()).await;
        surveyed.into_iter().collect::<Result<_, _>>().map(Survey)
    }

    /// Those that have a name. Of two documents for one object, the later was applied last.
    async fn distinct_objects_of(&self, release: &Release) -> Result<Vec<Object>, Error> {
        let (mut objects, mut seen) = (self.stored_objects_of(&release.manifest).await?, HashSet::new());
        objects.reverse();
        objects.retain(|object| !object.name.is_empty() && seen.insert(key(object)));
        objects.reverse();
        Ok(objects)
    }

    async fn finding(
        &self,
        stored: &Object,
        companions: &[Object],
    ) -> Result<Finding, windlass_cluster::Error> {
        // Fields cannot be compared across versions of an API, nor an object be created in one that is gone.
        let is_comparable = stored.body["apiVersion"] == *stored.kind.api_version;
        let Some(live) = self.cluster.get(stored).await? else {
            let expires =
                stored.kind.name == "Job" && stored.body["spec"]["ttlSecondsAfterFinished"].is_number();
            let is_missed = is_comparable && !expires && !stored.ignores_drift();
            return Ok(if is_missed { Finding::Deleted } else { Finding::Expired });
        };
        let is_handed_over = self.is_anothers(&live);
        let drift = match is_comparable && !is_handed_over {
            true => self.cluster.drift(&self.without_ownership_marks(stored), &live, companions).await?,
            false => Drift::default(),
        };
        Ok(Finding::Present { drift, is_kept: is_kept(&live) })
    }

    /// Makes `repairs` and no others. It runs no hooks and makes no revision.
    pub async fn mend(&self, release: &Release, repairs: &Repairs, options: &Options) -> Result<(), Error> {
        let repair = async |object: &Object| {
            let pointers = repairs.get(&key(object)).map_or(&[][..], Vec::as_slice);
            Ok(match self.cluster.get(object).await? {
                Some(live) => self.cluster.mend(object, live, pointers).await?,
                None => self.cluster.create(object).await?,
            })
        };
        self.unless_cancelled(async {
            let mut objects = self.distinct_objects_of(release).await?;
            objects.retain(|object| repairs.contains_key(&key(object)));
            objects.iter_mut().try_for_each(|object| self.mark_as_owned(object))?;
            (self.report)(Event::Mending { objects: objects.len() });
            let mut mended = Vec::new();
            for batch in by_kind(&objects) {
                mended.extend(Error::gather(join_all(batch.iter().map(&repair).collect::<Vec<_>>()).await)?);
            }
            self.wait_until_ready(&mended, options).await
        })
        .await
    }

    /// The objects of `release` that the cluster has.
    pub async fn live_objects(&self, release: &Release) -> Result<Vec<Object>, Error> {
        let objects = self.stored_objects_of(&release.manifest).await?;
        let reads =
            objects.iter().filter(|object| !object.name.is_empty()).map(|object| self.cluster.get(object));
        let found = join_all(reads.collect::<Vec<_>>()).await;
        Ok(found.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }
}

impl Survey {
    pub fn repairs(&self) -> Repairs {
        let repair = |Surveyed { stored, finding }: &Surveyed| match finding {
            Finding::Deleted => Some((key(&stored.object), Vec::new())),
            Finding::Present { drift, .. } if !drift.edited.is_empty() => {
                Some((key(&stored.object), drift.edited.iter().map(|it| it.pointer.clone()).collect()))
            }
            _ => None,
        };
        self.0.iter().filter_map(repair).collect()
    }

    /// What the [repairs](Self::repairs) do.
    pub fn changes(&self) -> Vec<Delta> {
        let change = |one: &Surveyed| {
            let note = one.drift_note(false)?;
            Some(Delta::new(one.as_found(false), Some(one.stored.clone())).noted(note))
        };
        self.0.iter().filter_map(change).collect()
    }

    /// A line for each field that differs and is never mended.
    pub fn left_alone(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Surveyed { stored: Side { object, .. }, finding } in &self.0 {
            if let Finding::Present { drift, .. } = finding {
                lines.extend(
                    drift
                        .left
                        .iter()
                        .map(|(it, keeper)| format!("{object}: {}: {keeper}", field_name(&it.pointer))),
                );
            }
        }
        lines
    }

    /// Why some objects could not be checked.
    pub fn refusals(&self) -> Vec<String> {
        let refusal = |one: &Surveyed| {
            if let Finding::Unchecked(why) = &one.finding { Some(why.clone()) } else { None }
        };
        self.0.iter().filter_map(refusal).collect()
    }
}

impl Surveyed {
    /// The stored object with its edits, and `with_left` also with what others manage.
    pub fn as_found(&self, with_left: bool) -> Option<Side> {
        let mut side = self.stored.clone();
        match &self.finding {
            Finding::Deleted | Finding::Expired => return None,
            Finding::Unchecked(_) => {}
            Finding::Present { drift, .. } => {
                let left = drift.left.iter().filter(|_| with_left).map(|(difference, _)| difference);
                side.object.body = as_found(&side.object.body, drift.edited.iter().chain(left));
            }
        }
        Some(side)
    }

    pub fn drift_note(&self, with_left: bool) -> Option<&'static str> {
        match &self.finding {
            Finding::Deleted => Some("deleted outside of windlass"),
            Finding::Present { drift, .. } if !drift.edited.is_empty() => Some("edited outside of windlass"),
            Finding::Present { drift, .. } if with_left && !drift.left.is_empty() => {
                Some("the upgrade resets fields that something else manages")
            }
            _ => None,
        }
    }
}

pub(super) fn key(object: &Object) -> String {
    format!("{object} {}", object.kind.group())
}
