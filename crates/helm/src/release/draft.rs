//! From a chart and values to a revision that is ready to be stored.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::runtime::Handle;
use windlass_cluster::{Cluster, Error as ClusterError, Object, Selector};
use windlass_system::blocking;

use super::record::now;
use super::sensitive::Sensitive;
use super::{Context, Error, Event, Fingerprint, Info, OldValues, PostRenderer, Release};
use crate::{
    Capabilities, Chart, KubeVersion, Lookup, Purpose, ReleaseFacts, RenderError, RenderOptions, Rendered,
    Values, values,
};

/// What a revision is made from.
#[derive(Clone)]
pub struct Source {
    pub chart: Arc<Chart>,
    /// The user's values, without the chart's defaults.
    pub values: Values,
    /// JSON pointers to the secrets in `values`.
    pub sensitive: Vec<String>,
    pub subchart_notes: bool,
    pub post_renderer: Option<PostRenderer>,
}

impl Source {
    /// This source with what it takes over from the revision that it replaces.
    pub fn inheriting(mut self, current: &Release, old_values: OldValues) -> Self {
        match old_values {
            OldValues::KeepIfNoneGiven if self.values.is_empty() => self.values.clone_from(&current.config),
            OldValues::KeepIfNoneGiven | OldValues::Reset => return self,
            OldValues::Reuse => {
                values::coalesce(&mut self.values, &current.config);
                // Helm also keeps the old chart's defaults in place of the new one's.
                let mut defaults = current.config.clone();
                values::coalesce(&mut defaults, &current.chart.values);
                Arc::make_mut(&mut self.chart).values = defaults;
            }
        }
        self.sensitive.extend(current.sensitive.iter().flat_map(|sensitive| sensitive.values.clone()));
        self.sensitive.sort();
        self.sensitive.dedup();
        self
    }

    pub(super) fn render(
        &self,
        facts: &ReleaseFacts,
        capabilities: &Capabilities,
        lookup: Lookup,
        purpose: Purpose,
    ) -> Result<Rendered, RenderError> {
        let post_render = self.post_renderer.as_ref().map(|program| |manifest: &str| program.run(manifest));
        let options = RenderOptions {
            purpose,
            sensitive: Some(&self.sensitive),
            lookup: Some(lookup),
            post_render: post_render.as_ref().map(|run| run as _),
            subchart_notes: self.subchart_notes,
            ..RenderOptions::new(&self.values, facts, capabilities)
        };
        crate::render(&self.chart, &options)
    }

    /// The text of each file under `crds/`.
    pub(super) async fn crds(&self) -> Result<Vec<String>, Error> {
        let source = self.clone();
        blocking(move || {
            Ok(crate::crds(&source.chart, &source.values)?
                .iter()
                .map(|crd| crd.content().into_owned())
                .collect())
        })
        .await
    }
}

impl Context {
    /// Renders an install, or with `upgrading` the revision after that one.
    pub(super) async fn render(
        &self,
        source: Source,
        upgrading: Option<(u64, &Release, OldValues)>,
    ) -> Result<Release, Error> {
        source.chart.check_installable()?;
        let capabilities = capabilities(&self.cluster).await?;
        let revision = upgrading.map_or(1, |(last, ..)| last + 1);
        let facts = ReleaseFacts {
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            revision: revision.try_into().unwrap_or(i64::MAX),
            is_upgrade: upgrading.is_some(),
        };
        let given = source.chart.clone();
        let source = match upgrading {
            Some((_, current, old_values)) => source.inheriting(current, old_values),
            None => source,
        };
        let (lookup, report) = (lookup_in(self.cluster.clone()), self.report.clone());
        blocking(move || {
            let rendered = source.render(&facts, &capabilities, &lookup, Purpose::Apply)?;
            rendered.warnings.iter().for_each(|warning| report(Event::Warning(warning)));
            let time = now();
            Ok(Release {
                name: facts.name,
                namespace: facts.namespace,
                revision,
                info: Info {
                    first_deployed: time.clone(),
                    last_deployed: time,
                    notes: rendered.notes,
                    ..Info::default()
                },
                chart: rendered.chart,
                fingerprint: Some(Fingerprint::of(given).with(&source.values)),
                config: source.values,
                manifest: rendered.manifest,
                hooks: rendered.hooks,
                sensitive: Some(Sensitive::new(source.sensitive, &rendered.manifests)),
                ..Release::default()
            })
        })
        .await
    }
}

/// Read anew for each render, because an earlier step of the same apply may have added CRDs.
pub async fn capabilities(cluster: &Cluster) -> Result<Capabilities, Error> {
    let (version, api_versions) = tokio::try_join!(cluster.version(), cluster.api_versions())?;
    let version = version.clone();
    Ok(Capabilities {
        kube_version: KubeVersion {
            version: version.git_version,
            major: version.major,
            minor: version.minor,
        },
        api_versions: api_versions.into_iter().collect(),
    })
}

/// The template function `lookup`, to be called from a blocking thread.
pub fn lookup_in(
    cluster: Cluster,
) -> impl Fn(&str, &str, &str, &str) -> Result<Option<Value>, String> + Sync {
    let runtime = Handle::current();
    move |api_version, kind, namespace, name| {
        runtime
            .block_on(lookup(&cluster, api_version, kind, namespace, name))
            .map_err(|error| error.to_string())
    }
}

async fn lookup(
    cluster: &Cluster,
    api_version: &str,
    kind: &str,
    namespace: &str,
    name: &str,
) -> Result<Option<Value>, ClusterError> {
    let kind = cluster.kind(api_version, kind).await?;
    if name.is_empty() {
        let namespace = Some(namespace.to_owned()).filter(|namespace| !namespace.is_empty());
        let listed = cluster.list(&kind, &Selector { namespace, ..Selector::default() }).await?;
        let typed = |mut object: Object| {
            (object.body["apiVersion"], object.body["kind"]) =
                (api_version.into(), kind.name.as_str().into());
            object.body
        };
        let items: Value = listed.into_iter().map(typed).collect();
        return Ok(Some(
            json!({"apiVersion": api_version, "kind": format!("{}List", kind.name), "items": items}),
        ));
    }
    if kind.namespaced && namespace.is_empty() {
        return Ok(None);
    }
    Ok(cluster.get(&Object::named(kind, namespace, name)).await?.map(|object| object.body))
}
