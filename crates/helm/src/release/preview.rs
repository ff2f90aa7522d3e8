//! Rendering a chart before the apply.
//!
//! The cluster may not exist yet, and earlier steps of the apply may add CRDs and objects to it. So a failure
//! is held against the chart only if no such change could mend it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use windlass_cluster::Cluster;
use windlass_system::blocking;

use super::draft::lookup_in;
use super::fingerprint::template_texts;
use super::install::served_kinds;
use super::manifest::documents;
use super::{Error, Source};
use crate::{Capabilities, Chart, Purpose, ReleaseFacts, RenderError, Rendered};

pub enum Preview {
    Renders(Box<Rendered>),
    /// It failed after a `lookup` or in a post-renderer, and either may do better by the time of the apply.
    Undecided(Error),
}

/// Checks the values against the chart's schema and renders it. `installs_crds` counts those of `crds/` as served.
pub async fn preview(
    source: Source,
    facts: ReleaseFacts,
    cluster: Option<(Cluster, Capabilities)>,
    installs_crds: bool,
) -> Result<Preview, Error> {
    source.chart.check_installable()?;
    let (cluster, capabilities) = cluster.unzip();
    let mut trial = Trial { source, facts, capabilities: capabilities.unwrap_or_default(), cluster };
    if trial.cluster.is_none() && !trial.source.chart.metadata.kube_version.is_empty() {
        Arc::make_mut(&mut trial.source.chart).metadata.kube_version.clear();
    }
    for file in if installs_crds { trial.source.crds().await? } else { Vec::new() } {
        for kind in documents(&file).await?.iter().flat_map(served_kinds) {
            trial
                .capabilities
                .api_versions
                .extend(kind.rsplit_once('/').map(|(version, _)| version.to_owned()));
            trial.capabilities.api_versions.push(kind);
        }
    }
    let (failure, looked_up) = match trial.run().await? {
        (Ok(rendered), _) => return Ok(Preview::Renders(rendered.into())),
        (Err(failure @ (RenderError::Values(_) | RenderError::Schema { .. })), _) => {
            return Err(failure.into());
        }
        (Err(failure @ RenderError::PostRender(_)), _) => return Ok(Preview::Undecided(failure.into())),
        (Err(failure), looked_up) => (failure.into(), looked_up),
    };
    trial.capabilities.api_versions.extend(mentioned_apis(&trial.source.chart));
    match trial.run().await?.0 {
        Ok(rendered) => Ok(Preview::Renders(rendered.into())),
        Err(_) if looked_up => Ok(Preview::Undecided(failure)),
        Err(_) => Err(failure),
    }
}

#[derive(Clone)]
struct Trial {
    source: Source,
    facts: ReleaseFacts,
    capabilities: Capabilities,
    cluster: Option<Cluster>,
}

impl Trial {
    /// Also says whether the chart called `lookup`.
    async fn run(&self) -> Result<(Result<Rendered, RenderError>, bool), Error> {
        let Self { source, facts, capabilities, cluster } = self.clone();
        let live = cluster.map(lookup_in);
        blocking(move || {
            let looked_up = AtomicBool::new(false);
            let lookup = |api_version: &str, kind: &str, namespace: &str, name: &str| {
                looked_up.store(true, Ordering::Relaxed);
                live.as_ref().map_or(Ok(None), |live| live(api_version, kind, namespace, name))
            };
            let rendered = source.render(&facts, &capabilities, &lookup, Purpose::Preview);
            Ok((rendered, looked_up.into_inner()))
        })
        .await
    }
}

/// Every `group/version` and `group/version/Kind` that a template could be asking the cluster for.
fn mentioned_apis(chart: &Chart) -> Vec<String> {
    static API: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"[a-z0-9.-]+/v[0-9][a-z0-9]*(/[A-Za-z0-9]+)?").ok());
    let texts = template_texts(chart);
    let found = API.iter().flat_map(|api| texts.iter().flat_map(|text| api.find_iter(text)));
    found.map(|found| found.as_str().to_owned()).collect()
}
