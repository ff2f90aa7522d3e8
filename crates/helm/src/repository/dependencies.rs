//! Fetching the dependencies of a chart on disk. They stay in memory: a plan writes nothing into the sources.

use std::collections::BTreeSet;
use std::path::Path;

use futures::future::try_join_all;
use windlass_template::semver;

use super::{Access, Error, Reference, Repositories};
use crate::Chart;

impl Repositories {
    /// As in Helm, one that is missing has all of them fetched anew, each in the newest version allowed.
    pub(super) async fn update_dependencies(&self, chart: &mut Chart, folder: &Path) -> Result<(), Error> {
        let listed = chart.metadata.dependencies.iter().filter(|it| !it.repository.is_empty());
        let wanted: BTreeSet<_> = listed.map(|it| (&it.name, &it.version, &it.repository)).collect();
        let fetch = async |(name, version, repository): (&String, &String, &String)| {
            let fetched = self.dependency(name, version, repository, folder).await;
            fetched.map_err(|error| Error::Dependency { name: name.clone(), error: Box::new(error) })
        };
        let mut fetched = try_join_all(wanted.into_iter().map(fetch).collect::<Vec<_>>()).await?;
        fetched.dedup_by(|a, b| a.metadata == b.metadata);
        chart.subcharts.retain(|old| !fetched.iter().any(|new| new.name() == old.name()));
        chart.subcharts.extend(fetched);
        Ok(())
    }

    async fn dependency(
        &self,
        name: &str,
        version: &str,
        repository: &str,
        folder: &Path,
    ) -> Result<Chart, Error> {
        if let Some(path) = repository.strip_prefix("file://") {
            let path = folder.join(path);
            let chart = super::blocking(move || Chart::load(&path)).await?;
            if !version.is_empty() && !semver::satisfies(&chart.metadata.version, version) {
                return Err(Error::NoVersion {
                    chart: name.into(),
                    wanted: version.into(),
                    repository: repository.into(),
                });
            }
            return Ok(chart);
        }
        let entry = match repository.strip_prefix('@').or(repository.strip_prefix("alias:")) {
            Some(named) => Some(self.paths.repository(named)?),
            None => self.paths.owner_of(repository)?,
        };
        let access = entry.as_ref().map(|entry| entry.access_or(&Access::default())).unwrap_or_default();
        let repository =
            entry.filter(|_| !repository.contains("://")).map_or(repository.into(), |entry| entry.url);
        let reference = Reference {
            chart: name.into(),
            repository,
            version: version.into(),
            access,
            ..Reference::default()
        };
        let package = self.package(reference.remote_place()?, &reference).await?;
        Ok(super::blocking(move || Chart::from_archive(&package.bytes)).await?)
    }
}
