//! Charts in OCI registries. A tag is the chart's version, with `_` for `+`.

use windlass_fetch::oci::{self, Descriptor, Login, Reference, Repository};
use windlass_template::semver::Version;

use super::{Access, CHART_AREA, Error, Package, Repositories, choose};
use crate::chart::{MAX_CHART_BYTES, MAX_FILE_BYTES};

const CHART_TYPES: [&str; 2] =
    ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const PROVENANCE_TYPE: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";

impl Repositories {
    /// `wanted` is a version, a range, or `*`.
    pub(super) async fn pull(
        &self,
        url: &str,
        wanted: &str,
        access: &Access,
        signed: bool,
    ) -> Result<Package, Error> {
        let (address, digest) =
            url.split_at(url.find('@').filter(|at| !url[*at..].contains('/')).unwrap_or(url.len()));
        let reference: Reference = format!("{}{digest}", address.replace('+', "_")).parse()?;
        let login = self.login(&reference.host, access).await?;
        let attempt = async |plain_http| {
            let repository =
                Repository::new(self.client(access)?, &reference, login.clone()).plain_http(plain_http);
            self.pull_from(&repository, &reference, wanted, signed).await
        };
        // The provider has no setting for plain HTTP, which is what a registry on this machine mostly speaks.
        if !access.plain_http && access.tls()? == Default::default() && is_loopback(&reference.host) {
            match attempt(true).await {
                Err(Error::Registry(oci::Error::Fetch(_))) => {}
                answered => return answered,
            }
        }
        attempt(access.plain_http).await
    }

    async fn login(&self, host: &str, access: &Access) -> Result<Option<Login>, Error> {
        let given = Some(access).filter(|access| access.credentials().is_some());
        let is_for_host =
            |url: &str| url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next() == Some(host);
        let listed = self.logins.iter().find(|(url, _)| is_for_host(url)).map(|(_, access)| access);
        if let Some(Access { username, password, .. }) = given.or(listed).cloned() {
            return Ok(Some(Login::Password { username, password }));
        }
        let files = [vec![self.paths.registry_file()], oci::docker_config_files()].concat();
        Ok(oci::find_login(&files, host).await?)
    }

    async fn pull_from(
        &self,
        repository: &Repository,
        reference: &Reference,
        wanted: &str,
        signed: bool,
    ) -> Result<Package, Error> {
        let name = reference.name.rsplit('/').next().unwrap_or_default();
        let exact = wanted.parse::<Version>().is_ok().then(|| wanted.replace('+', "_"));
        let tag = match (&reference.tag, exact) {
            (Some(tag), Some(version)) if *tag != version => {
                return Err(Error::TagMismatch { tag: tag.clone(), version });
            }
            (Some(tag), _) => Some(tag.clone()),
            (None, None) if reference.digest.is_none() => {
                let mut versions: Vec<_> =
                    repository.tags().await?.iter().map(|tag| tag.replace('_', "+")).collect();
                // Helm passes over tags such as `v1` and `1.2`.
                versions
                    .retain(|tag| tag.parse::<Version>().is_ok_and(|version| version.to_string() == *tag));
                let none = || Error::NoVersion {
                    chart: name.into(),
                    wanted: wanted.into(),
                    repository: reference.to_string(),
                };
                Some(choose(&versions, |version| version, wanted)?.ok_or_else(none)?.replace('+', "_"))
            }
            (None, exact) => exact,
        };
        let manifest =
            repository.manifest(reference.digest.as_deref().or(tag.as_deref()).unwrap_or_default()).await?;
        let layer = |types: &[&str], what| {
            let found = manifest.layers.iter().find(|layer| types.contains(&layer.media_type.as_str()));
            found.ok_or_else(|| Error::NoLayer { reference: reference.to_string(), what })
        };
        let provenance = match signed {
            true => {
                Some(repository.blob(layer(&[PROVENANCE_TYPE], "provenance file")?, MAX_FILE_BYTES).await?)
            }
            false => None,
        };
        let bytes = self.cached_blob(repository, layer(&CHART_TYPES, "chart")?).await?;
        Ok(Package {
            bytes,
            name: tag.map(|tag| format!("{name}-{}.tgz", tag.replace('_', "+"))),
            provenance,
        })
    }

    async fn cached_blob(&self, repository: &Repository, layer: &Descriptor) -> Result<Vec<u8>, Error> {
        let (cache, key) = (windlass_fetch::Cache::from_env()?, layer.digest.trim_start_matches("sha256:"));
        if let Some(bytes) =
            cache.read(CHART_AREA, key)?.filter(|bytes| oci::verify(bytes, &layer.digest).is_ok())
        {
            return Ok(bytes);
        }
        let bytes = repository.blob(layer, MAX_CHART_BYTES).await?;
        cache.write(CHART_AREA, key, &bytes)?;
        Ok(bytes)
    }
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(name, _port)| name);
    windlass_system::is_loopback(name)
}
