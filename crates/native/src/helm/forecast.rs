//! What a planned install or upgrade does to objects. It also reports now what would fail the apply.

use std::sync::Arc;

use windlass_helm::release::{Error, OldValues, Preview, Release, Site, Status, preview};
use windlass_helm::{Chart, ReleaseFacts, lint};
use windlass_provider::{ObjectChange, Problem, Problems};
use windlass_value::Path;

use super::plan::{Seen, Task};
use super::session::unreadable;
use super::spec::Spec;

impl Task<'_> {
    /// Empty if the inputs or the objects that the release has now are not known.
    pub async fn forecast(
        &self,
        spec: &Spec,
        chart: Option<Arc<Chart>>,
        seen: Seen,
        is_update: bool,
    ) -> Result<Vec<ObjectChange>, Problems> {
        let Some((namespace, name)) = &spec.address else {
            return spec.source(None, &self.secrets, None).map(|_| Vec::new());
        };
        let latest = match seen {
            Seen::Found(release) => Some(release),
            // A plan that does not refresh must work without the cluster.
            Seen::NotAsked if is_update => {
                self.session.observe(self.call, (namespace, name)).await.unwrap_or_default()
            }
            _ => None,
        };
        let is_blind = is_update && latest.is_none();
        let base = self.base_of(latest.as_ref()).await?;
        let Some(source) = spec.source(chart, &self.secrets, base.as_deref())? else { return Ok(Vec::new()) };
        let inherits = spec.old_values == OldValues::Reuse
            || (spec.old_values == OldValues::KeepIfNoneGiven && source.values.is_empty());
        let source = match &base {
            Some(base) => source.inheriting(base, spec.old_values),
            // Part of the values lie in a record that has not been read.
            None if inherits && is_blind => return Ok(Vec::new()),
            None => source,
        };

        let revision = latest.as_ref().map_or(1, |release| release.revision.saturating_add(1));
        let facts = ReleaseFacts {
            name: name.clone(),
            namespace: namespace.clone(),
            revision: revision.try_into().unwrap_or(i64::MAX),
            is_upgrade: is_blind || base.is_some(),
        };
        let (chart, cluster) = (source.chart.clone(), self.session.answering_cluster().await);
        let at_chart = |what: &str, detail: &dyn std::fmt::Display| {
            Problem::new(format!("The chart {} {what}", chart.name()), detail).at(Path::attr("chart"))
        };
        let installs_crds = base.is_none() && !spec.install.skip_crds;
        let rendered = match preview(source, facts, cluster.clone(), installs_crds).await {
            Ok(Preview::Renders(rendered)) => *rendered,
            Ok(Preview::Undecided(error)) => {
                let detail = format!(
                    "{error}\n\nThe apply may first make what it needs. The plan cannot show its objects."
                );
                self.warn(&format!("The chart {} does not render yet", chart.name()), &detail);
                return Ok(Vec::new());
            }
            Err(error) => return Err(at_chart("does not render", &error).into()),
        };
        let faults = if spec.lint { lint(&chart, &rendered.manifests) } else { Vec::new() };
        if !faults.is_empty() {
            return Err(at_chart("does not pass `lint`", &faults.join("\n")).into());
        }

        let deltas = match base.as_deref().zip(latest.as_deref()) {
            Some(revisions) => {
                let context = self.session.context(self.call, (namespace, name))?;
                context.upgrade_changes(revisions, rendered, &spec.options).await
            }
            None if is_blind => return Ok(Vec::new()),
            None => {
                let site = Site { cluster: cluster.as_ref().map(|(cluster, _)| cluster), namespace };
                site.install_changes(rendered, spec.install, &spec.options).await
            }
        };
        match deltas {
            Ok(deltas) => Ok(self.shown(deltas).await),
            Err(
                error @ (Error::BadManifest(_) | Error::Cluster(windlass_cluster::Error::InvalidObject(_))),
            ) => Err(at_chart("renders an invalid object", &error).into()),
            // The upgrade may be what repairs the API that refuses.
            Err(Error::Cluster(error)) if error.is_refusal() => {
                self.warn(
                    &format!("The plan cannot show the objects of the release {name:?}"),
                    &error.to_string(),
                );
                Ok(Vec::new())
            }
            Err(error) => Err(unreadable(name, error).into()),
        }
    }

    /// The revision that an upgrade would start from. `None` if the apply will install instead.
    pub async fn base_of(&self, latest: Option<&Arc<Release>>) -> Result<Option<Arc<Release>>, Problem> {
        let Some(latest) = latest else { return Ok(None) };
        match latest.info.status {
            Status::Deployed => Ok(Some(latest.clone())),
            Status::PendingInstall | Status::Uninstalling | Status::Uninstalled => Ok(None),
            _ => {
                let deployed =
                    self.session.context(self.call, (&latest.namespace, &latest.name))?.deployed().await;
                let deployed = deployed.map_err(|error| unreadable(&latest.name, error))?;
                Ok(Some(deployed.map_or_else(|| latest.clone(), Arc::new)))
            }
        }
    }
}
