//! The module registry protocol.

use std::sync::Arc;

use serde::Deserialize;
use windlass_config::version::{Constraints, Version, parse_version};

use super::source::ModuleSource;
use crate::hosts::resolve;
use crate::memo::Memo;
use crate::{Error, Hosts};

const SERVICE: &str = "modules.v1";

/// Asks each question once, however many calls share a module.
pub struct Registries<'a> {
    hosts: &'a Hosts,
    versions: Memo<Arc<Vec<Version>>>,
    locations: Memo<ModuleSource>,
}

impl<'a> Registries<'a> {
    pub fn new(hosts: &'a Hosts) -> Self {
        Self { hosts, versions: Memo::default(), locations: Memo::default() }
    }

    /// The newest version that is allowed, and where its package is.
    pub async fn find(
        &self,
        host: &str,
        path: &str,
        wanted: &Constraints,
    ) -> Result<(Version, ModuleSource), Error> {
        let versions = self.versions.get(&format!("{host}/{path}"), self.list(host, path)).await?;
        let newest = versions.iter().max().ok_or_else(|| Error::NotFound(host.into()))?;
        let none = || Error::NoMatchingVersion { wanted: wanted.to_string(), newest: newest.to_string() };
        let version = versions.iter().filter(|it| wanted.allows(it)).max().ok_or_else(none)?;
        let release = format!("{path}/{version}");
        Ok((
            version.clone(),
            self.locations.get(&format!("{host}/{release}"), self.locate(host, &release)).await?,
        ))
    }

    async fn list(&self, host: &str, path: &str) -> Result<Arc<Vec<Version>>, Error> {
        #[derive(Deserialize)]
        struct Answer {
            modules: Vec<Module>,
        }
        #[derive(Deserialize)]
        struct Module {
            versions: Vec<Release>,
        }
        #[derive(Deserialize)]
        struct Release {
            version: String,
        }
        let Some(body) = self.hosts.ask(host, SERVICE, &format!("{path}/versions")).await? else {
            return Ok(Arc::default());
        };
        let releases = body.json::<Answer>()?.modules.into_iter().take(1).flat_map(|module| module.versions);
        Ok(Arc::new(releases.filter_map(|it| Some(parse_version(&it.version)?.0)).collect()))
    }

    async fn locate(&self, host: &str, release: &str) -> Result<ModuleSource, Error> {
        #[derive(Deserialize)]
        struct Answer {
            location: String,
        }
        let missing = || Error::bad_server(host, format!("does not say where to download {release}"));
        let body =
            self.hosts.ask(host, SERVICE, &format!("{release}/download")).await?.ok_or_else(missing)?;
        let in_body = body.json::<Answer>().ok().map(|it| it.location).filter(|it| !it.is_empty());
        relative_to(&body.url, in_body.as_deref().or(body.header("x-terraform-get")).ok_or_else(missing)?)
    }
}

/// A source that a server at `base` gives.
pub fn relative_to(base: &windlass_fetch::Url, location: &str) -> Result<ModuleSource, Error> {
    if ["/", "./", "../"].iter().any(|prefix| location.starts_with(prefix)) {
        return ModuleSource::remote(resolve(base, location)?.as_str());
    }
    ModuleSource::remote(location)
}
