//! Which providers are native, and at which versions.

use std::ops::RangeInclusive;
use std::sync::Arc;

use semver::Version;
use windlass_cluster::Clusters;
use windlass_provider::{Launcher, Provider};
use windlass_value::Value;
use windlass_value::addr::{Mode, ProviderSource};

use crate::kubernetes::{Kubernetes, sealed_settings};
use crate::mixed::{Mixed, Seal};
use crate::{Helm, Utils};

/// Lists providers, such as `hashicorp/helm`, that must run as their real plugins. `all` names every one.
const PLUGINS_VARIABLE: &str = "WINDLASS_USE_PLUGINS";

/// Releases of a real provider that share a schema.
struct Family {
    source: &'static str,
    /// A major version, minor versions, and the last patch release of each of those.
    releases: &'static [(u64, RangeInclusive<u64>, u64)],
    make: fn(&Clusters, &Version) -> Arc<dyn Provider>,
    /// Set if the real provider has types that the native one lacks.
    sealed: Option<Seal>,
}

const FAMILIES: &[Family] = &[
    Family {
        source: "hashicorp/helm",
        releases: &[
            (2, 9..=17, 0),
            (2, 10..=10, 1),
            (2, 12..=14, 1),
            (2, 13..=13, 2),
            (2, 16..=16, 1),
            (3, 0..=1, 2),
        ],
        make: |clusters, version| Arc::new(Helm::new(clusters.clone(), version)),
        sealed: None,
    },
    Family {
        source: "hashicorp/kubernetes",
        releases: &[
            (2, 22..=38, 0),
            (2, 25..=25, 2),
            (2, 28..=28, 1),
            (2, 35..=35, 1),
            (2, 37..=37, 1),
            (3, 0..=0, 1),
            (3, 1..=1, 0),
            (3, 2..=2, 1),
        ],
        make: |clusters, version| Arc::new(Kubernetes::new(clusters.clone(), version)),
        sealed: Some(sealed_settings),
    },
    Family {
        source: "cloudposse/utils",
        releases: &[
            (0, 14..=14, 2),
            (0, 15..=16, 0),
            (0, 17..=17, 28),
            (1, 0..=35, 0),
            (1, 4..=4, 1),
            (1, 7..=7, 1),
            (1, 19..=19, 2),
            (2, 0..=0, 2),
            (2, 1..=5, 0),
        ],
        make: |_, _| Arc::new(Utils),
        sealed: Some(Value::clone),
    },
];

fn refused_families() -> Vec<String> {
    let list = windlass_system::variable(PLUGINS_VARIABLE).unwrap_or_default();
    list.split(',').map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect()
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{PLUGINS_VARIABLE} names {0:?}, which is not built in. Write `all`, or sources such as hashicorp/helm"
)]
pub struct UnknownFamily(String);

impl Family {
    fn all_of(source: &ProviderSource) -> impl Iterator<Item = &'static Self> {
        let name = source.short();
        let is_refused = refused_families().iter().any(|it| it == "all" || *it == name);
        FAMILIES.iter().filter(move |family| !is_refused && family.source == name)
    }

    fn find(source: &ProviderSource, version: &Version) -> Option<&'static Self> {
        Self::all_of(source).find(|family| family.versions().any(|it| it == *version))
    }

    fn versions(&self) -> impl Iterator<Item = Version> {
        self.releases.iter().flat_map(|(major, minors, last_patch)| {
            minors
                .clone()
                .flat_map(move |minor| (0..=*last_patch).map(move |patch| Version::new(*major, minor, patch)))
        })
    }
}

/// Makes native providers. Those that it makes share their connections to clusters.
#[derive(Default)]
pub struct Router {
    clusters: Clusters,
}

impl Router {
    /// A misspelt name would leave a provider built in without a word.
    pub fn check_environment() -> Result<(), UnknownFamily> {
        let is_known = |name: &String| name == "all" || FAMILIES.iter().any(|family| family.source == name);
        refused_families()
            .into_iter()
            .find(|name| !is_known(name))
            .map_or(Ok(()), |name| Err(UnknownFamily(name)))
    }

    /// The real versions that windlass stands for.
    pub fn versions(source: &ProviderSource) -> Vec<Version> {
        Family::all_of(source).flat_map(Family::versions).collect()
    }

    /// Whether a block of this type needs the real plugin.
    pub async fn needs_plugin(
        source: &ProviderSource,
        version: &Version,
        mode: Mode,
        type_name: &str,
    ) -> bool {
        let Some(family) = Family::find(source, version) else { return true };
        let native = (family.make)(&Clusters::default(), version);
        family.sealed.is_some() && matches!(native.schema(mode, type_name).await, Ok(None))
    }

    /// `None` if that version is not native. `plugins` serves the types that are not.
    pub fn provider(
        &self,
        source: &ProviderSource,
        version: &Version,
        plugins: &Arc<dyn Launcher>,
    ) -> Option<Arc<dyn Provider>> {
        let family = Family::find(source, version)?;
        let native = (family.make)(&self.clusters, version);
        Some(match family.sealed {
            Some(seal) => Arc::new(Mixed::new(native, source.clone(), plugins.clone(), seal)),
            None => native,
        })
    }
}
