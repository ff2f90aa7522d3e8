//! The provider network mirror protocol.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use windlass_config::version::Version;
use windlass_fetch::{Body, Url};
use windlass_value::addr::ProviderSource;

use crate::hosts::{host_of, resolve};
use crate::lock::Hashes;
use crate::providers::layout::Build;
use crate::providers::package::{Location, Offer};
use crate::{Error, Hosts, Trust};

/// `VERSION.json`
#[derive(Default, Deserialize, Serialize)]
pub struct Release {
    /// By platform.
    pub archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
pub struct Archive {
    pub hashes: Option<Hashes>,
    pub url: String,
}

async fn get(hosts: &Hosts, base: &Url, source: &ProviderSource, name: &str) -> Result<Option<Body>, Error> {
    hosts.get(&host_of(base), &resolve(base, &format!("./{source}/{name}.json"))?).await
}

pub async fn versions(hosts: &Hosts, base: &Url, source: &ProviderSource) -> Result<Vec<Version>, Error> {
    #[derive(Deserialize)]
    struct Index {
        versions: BTreeMap<String, IgnoredAny>,
    }
    let Some(body) = get(hosts, base, source, "index").await? else { return Ok(Vec::new()) };
    Ok(body.json::<Index>()?.versions.keys().filter_map(|text| text.parse().ok()).collect())
}

pub async fn offer(hosts: &Hosts, base: &Url, build: &Build) -> Result<Option<Offer>, Error> {
    let Some(body) = get(hosts, base, &build.source, &build.version.to_string()).await? else {
        return Ok(None);
    };
    let Some(archive) = body.json::<Release>()?.archives.remove(&build.platform.to_string()) else {
        return Ok(None);
    };
    let expected = archive.hashes.unwrap_or_default();
    let trust = if expected.is_empty() { Trust::Unauthenticated } else { Trust::Checksum };
    Ok(Some(Offer {
        expected,
        trust,
        ..Offer::unauthenticated(Location::Url(resolve(&body.url, &archive.url)?))
    }))
}
