//! Moving a cluster from one set of objects to another. Kinds go in order, and the objects of a kind together.

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;
use windlass_cluster::{Deletion, Kind, Object, Selector};

use super::{Context, Error, Event, Options};

pub(super) const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

/// The step from the objects of one revision to those of the next.
pub(super) struct Transition {
    previous: Vec<Object>,
    /// Those of the revisions that failed since `previous`, and may have been applied in part.
    abandoned: Vec<Object>,
    wanted: Vec<Object>,
    /// Kept here, so that it outlives a run that fails or is cancelled.
    created: Mutex<Vec<Object>>,
}

impl Transition {
    pub fn created(self) -> Vec<Object> {
        self.created.into_inner()
    }
}

impl Context {
    /// Changes nothing yet. Fails if a new object exists already and is not marked as this release's.
    pub(super) async fn transition(
        &self,
        previous: &str,
        abandoned: &str,
        wanted: &str,
        options: &Options,
    ) -> Result<Transition, Error> {
        let (mut previous, mut abandoned, wanted) = tokio::try_join!(
            self.stored_objects_of(previous),
            self.stored_objects_of(abandoned),
            self.owned_objects_of(wanted)
        )?;
        abandoned.retain(|object| !object.name.is_empty());
        let known: HashSet<_> = previous.iter().map(Object::identity).collect();
        let new =
            wanted.iter().filter(|object| !object.name.is_empty() && !known.contains(&object.identity()));
        let adopt = async |object: &Object| match self.cluster.get(object).await? {
            // Nothing is known of what was set before, so nothing will be removed from it.
            Some(live) if options.take_ownership => Ok(Some(live.with_body(Value::Null))),
            Some(live) => self.check_owned(&live).map(|()| Some(live.with_body(Value::Null))),
            None => Ok(None),
        };
        let adopted = Error::gather(join_all(new.map(adopt).collect::<Vec<_>>()).await)?;
        previous.extend(adopted.into_iter().flatten());
        Ok(Transition { previous, abandoned, wanted, created: Mutex::default() })
    }

    /// Creates and changes the wanted objects, deletes the others, and waits if `options` say so.
    pub(super) async fn carry_out(&self, transition: &Transition, options: &Options) -> Result<(), Error> {
        (self.report)(Event::Applying { objects: transition.wanted.len() });
        let previous: HashMap<_, _> =
            transition.previous.iter().map(|object| (object.identity(), object)).collect();
        let mut abandoned = HashMap::<_, Vec<_>>::new();
        transition
            .abandoned
            .iter()
            .for_each(|object| abandoned.entry(object.identity()).or_default().push(object));
        let mut applied = Vec::new();
        for batch in by_kind(&transition.wanted) {
            let puts = batch.iter().map(|object| {
                let abandoned = abandoned.get(&object.identity()).map_or(&[][..], Vec::as_slice);
                self.put(previous.get(&object.identity()).copied(), abandoned, object, transition, options)
            });
            applied.extend(Error::gather(join_all(puts).await)?);
        }

        let wanted: HashSet<_> = transition.wanted.iter().map(Object::identity).collect();
        let strays = transition.abandoned.iter().filter(|object| !previous.contains_key(&object.identity()));
        let dropped = transition.previous.iter().chain(strays).filter(|old| !old.name.is_empty());
        let dropped: Vec<_> = dropped.filter(|old| !wanted.contains(&old.identity())).cloned().collect();
        for batch in by_kind(&dropped) {
            let prunes =
                batch.iter().map(|object| self.prune(object, previous.contains_key(&object.identity())));
            self.warn_of(Error::gather(join_all(prunes).await));
        }
        if options.recreate_pods {
            for object in applied.iter().filter(|object| previous.contains_key(&object.identity())) {
                self.warn_of(self.delete_pods_of(object).await);
            }
        }
        self.wait_until_ready(&applied, options).await
    }

    pub(super) async fn create_all(&self, objects: &[Object]) -> Result<Vec<Object>, Error> {
        let mut created = Vec::new();
        for batch in by_kind(objects) {
            let results = join_all(batch.iter().map(|object| self.cluster.create(object))).await;
            created.extend(Error::gather(results.into_iter().map(|result| Ok(result?)))?);
        }
        Ok(created)
    }

    /// Goes on past a failure, so that as little as possible is left. Gives those that are not gone yet.
    pub(super) async fn delete_all(&self, objects: &[Object]) -> Result<Vec<Object>, Error> {
        let mut results = Vec::new();
        for batch in by_kind(objects) {
            results.extend(join_all(batch.iter().map(|object| self.cluster.start_deletion(object))).await);
        }
        let deletions = Error::gather(results.into_iter().map(|result| Ok(result?)))?;
        let lingering = objects.iter().zip(deletions).filter(|(_, deletion)| *deletion == Deletion::UnderWay);
        Ok(lingering.map(|(object, _)| object.with_body(Value::Null)).collect())
    }

    pub(super) fn warn_of<T>(&self, result: Result<T, Error>) {
        if let Err(error) = result {
            (self.report)(Event::Warning(&error.to_string()));
        }
    }

    async fn put(
        &self,
        previous: Option<&Object>,
        abandoned: &[&Object],
        wanted: &Object,
        transition: &Transition,
        options: &Options,
    ) -> Result<Object, Error> {
        if let Some(previous) = previous.filter(|_| !wanted.name.is_empty())
            && let Some(live) = self.cluster.get(wanted).await?
        {
            if options.force {
                return Ok(self.cluster.overwrite(wanted, live).await?);
            }
            let mut live = self.cluster.patch(&previous.body, wanted, live).await?;
            for abandoned in abandoned.iter().filter(|abandoned| abandoned.body != previous.body) {
                live = self.cluster.patch(&abandoned.body, wanted, live).await?;
            }
            if options.mend && !wanted.kind.merges_three_ways() {
                match self.cluster.drift(wanted, &live, &transition.wanted).await {
                    Ok(drift) if drift.edited.is_empty() => {}
                    Ok(drift) => {
                        let pointers: Vec<_> = drift.edited.into_iter().map(|edit| edit.pointer).collect();
                        live = self.cluster.mend(wanted, live, &pointers).await?;
                    }
                    Err(error) => self.warn_of::<()>(Err(error.into())),
                }
            }
            return Ok(live);
        }
        let created = self.cluster.create(wanted).await?;
        transition.created.lock().push(created.with_body(Value::Null));
        Ok(created)
    }

    /// What only a failed revision wanted may never have been made, and be somebody else's by now.
    async fn prune(&self, object: &Object, was_deployed: bool) -> Result<(), Error> {
        let live = self.cluster.get(object).await?;
        if live.is_some_and(|live| !is_kept(&live) && (was_deployed || self.check_owned(&live).is_ok())) {
            self.cluster.delete(object).await?;
        }
        Ok(())
    }

    async fn delete_pods_of(&self, object: &Object) -> Result<(), Error> {
        let has_pods = matches!(
            (object.kind.group(), object.kind.name.as_str()),
            ("apps", _) | ("batch", "Job") | ("", "ReplicationController" | "Service")
        );
        match Selector::of_workload(object).filter(|_| has_pods) {
            Some(selector) => {
                self.delete_all(&self.cluster.list_metadata(&Kind::pods(), &selector).await?).await.map(drop)
            }
            None => Ok(()),
        }
    }
}

/// Such a role must be deleted before the roles it is made of. Otherwise its controller, writing the smaller
/// set of rules, can bring it back.
pub(super) fn is_aggregated_role(object: &Object) -> bool {
    object.kind.name == "ClusterRole" && object.body["aggregationRule"].is_object()
}

/// In an upgrade the live object's policy counts, so that one can be saved by annotating it by hand.
pub(super) fn is_kept(live: &Object) -> bool {
    live.annotation(RESOURCE_POLICY) == Some("keep")
}

/// What can be sent together. Of two documents for one object the later must win, so it begins a new batch.
pub(super) fn by_kind(objects: &[Object]) -> Vec<&[Object]> {
    let (mut batches, mut start, mut seen) = (Vec::new(), 0, HashSet::new());
    for (at, object) in objects.iter().enumerate() {
        let first = &objects[start];
        let is_alike =
            first.kind.name == object.kind.name && is_aggregated_role(first) == is_aggregated_role(object);
        if !is_alike || !object.name.is_empty() && seen.contains(&object.identity()) {
            batches.push(&objects[std::mem::replace(&mut start, at)..at]);
            seen.clear();
        }
        seen.insert(object.identity());
    }
    batches.extend(Some(&objects[start..]).filter(|rest| !rest.is_empty()));
    batches
}
