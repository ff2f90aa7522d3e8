//! Chooses between install and upgrade, after clearing up what an interrupted run left.

use super::store::Entry;
use super::{Context, Error, Fingerprint, Install, OldValues, Options, Release, Source, Status};

#[derive(Clone, Copy, Debug, Default)]
pub struct Deploy {
    pub install: Install,
    pub old_values: OldValues,
    /// Whether a release that has this name already is the caller's to change.
    pub may_upgrade: bool,
}

pub struct DeployFailure {
    pub error: Error,
    /// The release, if a failed install leaves the cluster with one.
    pub release: Option<Box<Release>>,
}

impl From<Error> for DeployFailure {
    fn from(error: Error) -> Self {
        Self { error, release: None }
    }
}

impl Context {
    /// Makes `source` the deployed revision.
    pub async fn deploy(
        &self,
        source: Source,
        how: Deploy,
        options: &Options,
    ) -> Result<Release, DeployFailure> {
        let mut history = self.unless_cancelled(self.history()).await?;
        let last = match history.last().cloned() {
            Some(last) if how.may_upgrade || self.is_own(&last, &source).await? => last,
            _ => return self.install(source, how.install, history, options).await,
        };
        if last.status.is_under_way() {
            self.recover(&last, options).await?;
            history = self.history().await?;
        }
        let must_install = match last.status {
            Status::PendingInstall | Status::Uninstalling | Status::Uninstalled => true,
            Status::Failed => !how.may_upgrade,
            // The run was killed between the end of the install and the writing of state.
            Status::Deployed if !how.may_upgrade => match self.load(last.revision).await? {
                release if has_inputs(&release, &source) => return Ok(release),
                _ => false,
            },
            _ => false,
        };
        match must_install {
            true => self.install(source, Install { replace: true, ..how.install }, history, options).await,
            false => Ok(self.upgrade(source, how.old_values, history, options).await?),
        }
    }

    /// A run that lost its machine left no journal, but its unfinished install has the very same inputs.
    async fn is_own(&self, last: &Entry, source: &Source) -> Result<bool, Error> {
        Ok(match &last.attempt {
            Some(attempt) if *attempt == self.attempt => true,
            Some(_) if last.status == Status::PendingInstall => {
                has_inputs(&self.load(last.revision).await?, source)
            }
            _ => false,
        })
    }
}

fn has_inputs(release: &Release, source: &Source) -> bool {
    release.fingerprint == Some(Fingerprint::of(source.chart.clone()).with(&source.values))
        && release.config == crate::values::as_stored(&source.values)
        && source.post_renderer.is_none()
}
