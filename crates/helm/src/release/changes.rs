//! What an install, upgrade or uninstall would do to a cluster's objects.

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use serde_json::Value;
use windlass_cluster::diff::{self, Delta, Side, field_name};
use windlass_cluster::{Cluster, Kind, Object};
use windlass_system::blocking;

use super::drift::{Finding, key};
use super::install::namespace_manifest;
use super::manifest::{documents, flatten};
use super::objects::RESOURCE_POLICY;
use super::{Context, Error, Install, Options, Release, Status};
use crate::{HookEvent, Rendered};

const MAX_GENERATED_NAMED: usize = 4;

/// Where a release goes. Without a cluster that answers, kinds are placed by their names.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub cluster: Option<&'a Cluster>,
    pub namespace: &'a str,
}

/// A document with pointers to its sensitive and its generated fields.
type Marked = (Value, Vec<String>, Vec<String>);

impl Site<'_> {
    pub async fn install_changes(
        self,
        rendered: Rendered,
        install: Install,
        options: &Options,
    ) -> Result<Vec<Delta>, Error> {
        let mut groundwork =
            Vec::from_iter(install.create_namespace.then(|| namespace_manifest(self.namespace)));
        for crd in rendered.crds.iter().filter(|_| !install.skip_crds) {
            groundwork.extend(documents(&crd.content()).await?);
        }
        let groundwork =
            self.place(groundwork.into_iter().map(|it| (it, Vec::new(), Vec::new())).collect()).await?;
        let present = self.present(&groundwork).await;
        let absent = groundwork.into_iter().filter(|side| !present.contains(&key(&side.object)));
        let mut deltas: Vec<_> = absent.map(|side| Delta::new(None, Some(side.abridged()))).collect();

        let events = [HookEvent::PreInstall, HookEvent::PostInstall];
        let hooks = self.hook_runs(&rendered, &events, options).await?;
        deltas.extend(self.annotated(diff::between(Vec::new(), self.sides(rendered).await?), options).await);
        deltas.extend(hooks);
        Ok(deltas)
    }

    async fn sides(self, rendered: Rendered) -> Result<Vec<Side>, Error> {
        let marked = blocking(move || {
            let mut marked = Vec::new();
            for manifest in &rendered.manifests {
                let whole = manifest.to_json().map_err(|error| Error::BadManifest(error.error))?;
                for (root, document) in flatten(whole) {
                    marked.push((
                        document,
                        below(&manifest.sensitive, &root),
                        below(&manifest.generated, &root),
                    ));
                }
            }
            Ok::<_, Error>(marked)
        });
        self.place(marked.await?).await
    }

    async fn hook_runs(
        self,
        rendered: &Rendered,
        events: &[HookEvent],
        options: &Options,
    ) -> Result<Vec<Delta>, Error> {
        let mut deltas = Vec::new();
        for hook in rendered.hooks.iter().filter(|_| !options.skip_hooks) {
            let runs: Vec<_> =
                events.iter().filter(|it| hook.events.contains(it)).map(ToString::to_string).collect();
            if runs.is_empty() {
                continue;
            }
            let marked = documents(&hook.manifest)
                .await?
                .into_iter()
                .map(|it| (it, Vec::new(), hook.generated.clone()));
            for side in self.place(marked.collect()).await? {
                let delta =
                    Delta::new(None, Some(side.abridged())).noted(format!("{} hook", runs.join(" and ")));
                deltas.push(with_generated_note(delta));
            }
        }
        Ok(deltas)
    }

    async fn place(self, documents: Vec<Marked>) -> Result<Vec<Side>, Error> {
        let type_of = |document: &Value| {
            ["apiVersion", "kind"].map(|it| document[it].as_str().unwrap_or_default().to_owned())
        };
        let look_up = async |[api_version, name]: [String; 2]| {
            // Its CRD may come with this same apply.
            let served = match self.cluster {
                Some(cluster) => cluster.kind(&api_version, &name).await.ok(),
                None => None,
            };
            let kind = served.unwrap_or_else(|| Kind::assumed(&api_version, &name));
            ([api_version, name], kind)
        };
        let types: HashSet<_> = documents.iter().map(|(document, ..)| type_of(document)).collect();
        let kinds: HashMap<_, _> =
            join_all(types.into_iter().map(look_up).collect::<Vec<_>>()).await.into_iter().collect();
        let side = |(document, sensitive, generated): Marked| {
            windlass_cluster::check_typed(&document)?;
            let object = Object::new(kinds[&type_of(&document)].clone(), self.namespace, document)?;
            Ok(Side::new(&object, sensitive, generated))
        };
        documents.into_iter().map(side).collect()
    }

    /// The keys of those that the cluster is known to have.
    async fn present<'s>(self, sides: impl IntoIterator<Item = &'s Side>) -> HashSet<String> {
        let Some(cluster) = self.cluster else { return HashSet::new() };
        let served =
            sides.into_iter().map(|side| &side.object).filter(|object| !object.kind.plural.is_empty());
        let found = join_all(served.map(|object| cluster.get(object)).collect::<Vec<_>>()).await;
        found.into_iter().flatten().flatten().map(|object| key(&object)).collect()
    }

    async fn annotated(self, deltas: Vec<Delta>, options: &Options) -> Vec<Delta> {
        let added = deltas.iter().filter(|delta| options.take_ownership && delta.before.is_none());
        let present = self.present(added.filter_map(Delta::side).collect::<Vec<_>>()).await;
        let annotate =
            |delta: Delta| match delta.side().is_some_and(|side| present.contains(&key(&side.object))) {
                true => delta.noted("exists already, and is taken over"),
                false => delta,
            };
        deltas.into_iter().map(annotate).map(with_generated_note).collect()
    }
}

impl Context {
    /// `base` is the revision that the upgrade starts from, and `latest` a later one if that failed.
    pub async fn upgrade_changes(
        &self,
        (base, latest): (&Release, &Release),
        rendered: Rendered,
        options: &Options,
    ) -> Result<Vec<Delta>, Error> {
        let site = Site { cluster: Some(&self.cluster), namespace: &self.namespace };
        let hooks =
            site.hook_runs(&rendered, &[HookEvent::PreUpgrade, HookEvent::PostUpgrade], options).await?;
        let (mut survey, after) = tokio::try_join!(self.survey(base), site.sides(rendered))?;
        if latest.info.status != Status::Deployed {
            let mut history = self.history().await?;
            history.retain(|entry| entry.revision < latest.revision);
            let earlier = self.abandoned(&history, base.revision).await?;
            let mut known: HashSet<_> = survey.0.iter().map(|one| key(&one.stored.object)).collect();
            for failed in [latest].into_iter().filter(|it| it.revision != base.revision).chain(&earlier) {
                let is_left_over = |one: &super::drift::Surveyed| {
                    matches!(one.finding, Finding::Present { .. }) && known.insert(key(&one.stored.object))
                };
                survey.0.extend(self.survey(failed).await?.0.into_iter().filter(is_left_over));
            }
        }

        let (mut before, mut notes) = (Vec::new(), HashMap::new());
        for one in &survey.0 {
            // An upgrade puts back every field of a built-in kind, whoever changed it.
            let resets_all = one.stored.object.kind.merges_three_ways() || options.force;
            let shows_drift = resets_all || options.mend || !matches!(one.finding, Finding::Present { .. });
            before.extend(if shows_drift { one.as_found(resets_all) } else { Some(one.stored.clone()) });
            let is_kept = matches!(one.finding, Finding::Present { is_kept: true, .. });
            notes.insert(
                key(&one.stored.object),
                (one.drift_note(resets_all).filter(|_| shows_drift), is_kept),
            );
        }
        let annotate = |mut delta: Delta| {
            let (drift, is_kept) =
                delta.side().and_then(|side| notes.get(&key(&side.object))).copied().unwrap_or_default();
            match (&mut delta.before, &delta.after) {
                (before, None) => return removal(before.take(), is_kept),
                // Another tool's record does not say where its secrets are, and a value may just have become one.
                (Some(before), Some(after)) => before.sensitive.extend(after.sensitive.clone()),
                _ => {}
            }
            delta.notes.extend(drift.map(String::from));
            delta
        };
        let mut deltas =
            site.annotated(diff::between(before, after).into_iter().map(annotate).collect(), options).await;
        deltas.extend(hooks);
        Ok(deltas)
    }

    pub async fn uninstall_changes(&self, release: &Release) -> Result<Vec<Delta>, Error> {
        let remove = |object: &Object| {
            removal(
                Some(Side::new(object, Vec::new(), Vec::new())),
                object.annotation(RESOURCE_POLICY).is_some(),
            )
        };
        Ok(self.stored_objects_of(&release.manifest).await?.iter().map(remove).collect())
    }
}

fn removal(before: Option<Side>, is_kept: bool) -> Delta {
    let delta = Delta::new(before.map(Side::abridged), None);
    if is_kept {
        delta.noted("leaves the release, but its resource policy keeps it on the cluster")
    } else {
        delta
    }
}

fn with_generated_note(delta: Delta) -> Delta {
    let generated = delta.after.as_ref().map_or(&[][..], |after| &after.unknown);
    let mut names: Vec<_> =
        generated.iter().take(MAX_GENERATED_NAMED).map(|pointer| field_name(pointer)).collect();
    if generated.len() > names.len() {
        names.push(format!("and {} more", generated.len() - names.len()));
    }
    match names.join(", ") {
        _ if generated.is_empty() => delta,
        all if all.is_empty() => delta.noted("the chart generates it afresh"),
        names => delta.noted(format!("the chart generates afresh: {names}")),
    }
}

/// Those of `pointers` that touch the document at `root`, from there.
pub(super) fn below(pointers: &[String], root: &str) -> Vec<String> {
    let within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).filter(|rest| rest.is_empty() || rest.starts_with('/')).map(String::from)
    };
    pointers
        .iter()
        .filter_map(|pointer| within(pointer, root).or(within(root, pointer).map(|_| String::new())))
        .collect()
}
