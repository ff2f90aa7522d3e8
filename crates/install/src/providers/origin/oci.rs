//! Provider mirrors in OCI registries: a tag for each version, on an index with a manifest for each platform.

use windlass_config::version::Version;
use windlass_fetch::oci::{self, Descriptor, Repository};
use windlass_value::addr::ProviderSource;

use crate::hosts::oci::zip_layer;
use crate::providers::layout::Build;
use crate::providers::package::{Location, Offer};
use crate::{Error, Hosts, Trust};

const PACKAGE_TYPE: &str = "application/vnd.opentofu.provider-target";

async fn repository(hosts: &Hosts, template: &str, source: &ProviderSource) -> Result<Repository, Error> {
    let address = template
        .replace("${hostname}", &source.host)
        .replace("${namespace}", &source.namespace)
        .replace("${type}", &source.name);
    if address.contains("${") {
        let problem = "windlass fills in only ${hostname}, ${namespace} and ${type} in a repository_template";
        return Err(Error::BadSource(problem.into()));
    }
    hosts.repository(&address.parse()?).await
}

pub async fn versions(hosts: &Hosts, template: &str, source: &ProviderSource) -> Result<Vec<Version>, Error> {
    match repository(hosts, template, source).await?.tags().await {
        Err(oci::Error::NotFound(_)) => Ok(Vec::new()),
        tags => Ok(tags?.iter().filter_map(|tag| tag.replace('_', "+").parse().ok()).collect()),
    }
}

pub async fn offer(hosts: &Hosts, template: &str, build: &Build) -> Result<Option<Offer>, Error> {
    let repository = repository(hosts, template, &build.source).await?;
    let index = match repository.manifest(&build.version.to_string().replace('+', "_")).await {
        Err(oci::Error::NotFound(_)) => return Ok(None),
        index => index?,
    };
    let fits = |it: &&Descriptor| {
        let is_platform =
            |it: &oci::Platform| it.os == build.platform.os && it.architecture == build.platform.arch;
        it.artifact_type == PACKAGE_TYPE && it.platform.as_ref().is_some_and(is_platform)
    };
    let Some(package) = index.manifests.iter().find(fits) else { return Ok(None) };
    let layer = zip_layer(repository.manifest(&package.digest).await?, PACKAGE_TYPE)?;
    let expected = layer.digest.strip_prefix("sha256:").map(|hex| format!("zh:{hex}")).into_iter().collect();
    let location = Location::Layer(Box::new((repository, layer)));
    Ok(Some(Offer { expected, trust: Trust::Checksum, ..Offer::unauthenticated(location) }))
}
