//! The places that providers come from, behind one set of questions.

mod folder;
pub mod network;
mod oci;
mod registry;

use std::collections::BTreeSet;
use std::path::PathBuf;

use windlass_config::version::{Constraints, Version};
use windlass_value::addr::ProviderSource;

use super::layout::Build;
use super::package::Offer;
use crate::cli_config::{Method, Origin};
use crate::hosts::host_of;
use crate::{Error, Hosts, lock};

pub struct Origins<'a> {
    pub hosts: &'a Hosts,
    methods: Vec<Method>,
    /// Whether a provider that a folder holds is kept from its registry, as when no methods are configured.
    prefers_folders: bool,
}

/// The versions of a provider that are on offer.
pub struct Listing {
    /// Spelled as it was found.
    pub source: ProviderSource,
    pub versions: BTreeSet<Version>,
    pub warnings: Vec<String>,
}

impl<'a> Origins<'a> {
    pub fn only(hosts: &'a Hosts, origins: impl IntoIterator<Item = Origin>) -> Self {
        Self { hosts, methods: origins.into_iter().map(Method::from).collect(), prefers_folders: false }
    }

    /// `plugin_dirs` if there are any, and otherwise what the CLI configuration says.
    pub fn for_installing(hosts: &'a Hosts, plugin_dirs: &[PathBuf]) -> Self {
        if !plugin_dirs.is_empty() {
            return Self::only(hosts, plugin_dirs.iter().cloned().map(Origin::Folder));
        }
        if let Some(methods) = &hosts.settings.methods {
            return Self { hosts, methods: methods.clone(), prefers_folders: false };
        }
        let folders =
            hosts.settings.implied_mirrors.iter().filter(|it| it.is_dir()).cloned().map(Origin::Folder);
        Self { prefers_folders: true, ..Self::only(hosts, folders.chain([Origin::Direct])) }
    }

    fn serving(&self, source: &ProviderSource) -> Vec<&Origin> {
        let mut origins: Vec<_> =
            self.methods.iter().filter(|it| it.serves(source)).map(|it| &it.origin).collect();
        let holds = |origin: &&Origin| matches!(origin, Origin::Folder(base) if folder::versions(base, source).is_ok_and(|it| !it.is_empty()));
        if self.prefers_folders && origins.iter().any(holds) {
            origins.pop();
        }
        origins
    }

    /// Lists a provider that is not locked yet. If it is not to be had under its own registry's name, a mirror
    /// that was filled for the other peer can serve.
    pub async fn find(&self, source: &ProviderSource) -> Result<Listing, Error> {
        let listing = self.list(source).await;
        let Some(twin) =
            lock::twin(source).filter(|_| !listing.as_ref().is_ok_and(|it| !it.versions.is_empty()))
        else {
            return listing;
        };
        let mut mirrors = self.serving(&twin);
        mirrors.retain(|origin| **origin != Origin::Direct);
        self.list_in(mirrors, &twin).await.ok().filter(|it| !it.versions.is_empty()).map_or(listing, Ok)
    }

    pub async fn list(&self, source: &ProviderSource) -> Result<Listing, Error> {
        self.list_in(self.serving(source), source).await
    }

    async fn list_in(&self, origins: Vec<&Origin>, source: &ProviderSource) -> Result<Listing, Error> {
        let mut listing = Listing { source: source.clone(), versions: BTreeSet::new(), warnings: Vec::new() };
        for origin in origins {
            listing.versions.extend(match origin {
                Origin::Direct => registry::versions(self.hosts, source, &mut listing.warnings).await?,
                Origin::Folder(base) => folder::versions(base, source)?,
                Origin::NetworkMirror(base) => network::versions(self.hosts, base, source).await?,
                Origin::OciMirror(template) => oci::versions(self.hosts, template, source).await?,
            });
        }
        Ok(listing)
    }

    pub fn newest(&self, listing: &Listing, constraints: &Constraints) -> Result<Version, Error> {
        let newest =
            listing.versions.last().ok_or_else(|| Error::NotFound(self.describe(&listing.source)))?;
        let none =
            || Error::NoMatchingVersion { wanted: constraints.to_string(), newest: newest.to_string() };
        listing.versions.iter().rfind(|version| constraints.allows(version)).cloned().ok_or_else(none)
    }

    /// From the first origin that has the build.
    pub async fn offer(&self, build: &Build) -> Result<Offer, Error> {
        for origin in self.serving(&build.source) {
            let offer = match origin {
                Origin::Direct => registry::offer(self.hosts, build).await?,
                Origin::Folder(base) => folder::offer(base, build),
                Origin::NetworkMirror(base) => network::offer(self.hosts, base, build).await?,
                Origin::OciMirror(template) => oci::offer(self.hosts, template, build).await?,
            };
            if let Some(offer) = offer {
                return Ok(offer);
            }
        }
        Err(Error::NoPackage { searched: self.describe(&build.source), platform: build.platform.clone() })
    }

    fn describe(&self, source: &ProviderSource) -> String {
        let name = |origin| match origin {
            &Origin::Direct => source.host.to_string(),
            Origin::Folder(base) => base.display().to_string(),
            Origin::NetworkMirror(base) => format!("the mirror at {}", host_of(base)),
            Origin::OciMirror(template) => template.clone(),
        };
        let names: Vec<_> = self.serving(source).into_iter().map(name).collect();
        if names.is_empty() { "the provider_installation block".into() } else { names.join(" or ") }
    }
}
