//! Finding out before an apply whether a chart renders.
//!
//! The cluster may not exist yet, and earlier steps of the apply may add CRDs and objects to it. So a failure
//! is held against the chart only if no such change could mend it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use windlass_cluster::Cluster;

use super::draft::{capabilities, lookup_in};
use super::fingerprint::template_texts;
use super::{Error, Source, compute};
use crate::{Capabilities, Chart, Purpose, ReleaseFacts, RenderError, RenderOptions};

/// A cluster that is made by the same apply often has an address before it answers.
const PATIENCE: Duration = Duration::from_secs(5);

pub enum Preview {
    Renders,
    /// It failed after a `lookup`, whose answer may be another by the time of the apply.
    Undecided(Error),
}

/// Checks the values against the chart's schema and renders it. The cluster is asked only after a failure.
pub async fn preview(
    source: Source,
    facts: ReleaseFacts,
    cluster: Option<&Cluster>,
) -> Result<Preview, Error> {
    source.chart.check_installable()?;
    let mut trial = Trial { source, facts, capabilities: Capabilities::default(), cluster: None };
    match trial.run().await?.failure {
        None => return Ok(Preview::Renders),
        Some(failure @ Error::Render(RenderError::Values(_) | RenderError::Schema { .. })) => {
            return Err(failure);
        }
        Some(_) => {}
    }

    let asked = match cluster {
        Some(cluster) => {
            tokio::time::timeout(PATIENCE, capabilities(cluster)).await.ok().and_then(Result::ok)
        }
        None => None,
    };
    match asked {
        Some(capabilities) => (trial.capabilities, trial.cluster) = (capabilities, cluster.cloned()),
        None => Arc::make_mut(&mut trial.source.chart).metadata.kube_version.clear(),
    }
    let Outcome { failure: Some(failure), looked_up } = trial.run().await? else {
        return Ok(Preview::Renders);
    };

    trial.capabilities.api_versions.extend(mentioned_apis(&trial.source.chart));
    match trial.run().await?.failure {
        None => Ok(Preview::Renders),
        Some(_) if looked_up => Ok(Preview::Undecided(failure)),
        Some(_) => Err(failure),
    }
}

#[derive(Clone)]
struct Trial {
    source: Source,
    facts: ReleaseFacts,
    capabilities: Capabilities,
    cluster: Option<Cluster>,
}

struct Outcome {
    failure: Option<Error>,
    looked_up: bool,
}

impl Trial {
    async fn run(&self) -> Result<Outcome, Error> {
        let Self { source, facts, capabilities, cluster } = self.clone();
        let live = cluster.map(lookup_in);
        compute(move || {
            let looked_up = AtomicBool::new(false);
            let lookup = |api_version: &str, kind: &str, namespace: &str, name: &str| {
                looked_up.store(true, Ordering::Relaxed);
                live.as_ref().map_or(Ok(None), |live| live(api_version, kind, namespace, name))
            };
            let options = RenderOptions {
                purpose: Purpose::Preview,
                lookup: Some(&lookup),
                ..RenderOptions::new(&source.values, &facts, &capabilities)
            };
            let failure = crate::render(&source.chart, &options).err().map(Error::from);
            Ok(Outcome { failure, looked_up: looked_up.into_inner() })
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
