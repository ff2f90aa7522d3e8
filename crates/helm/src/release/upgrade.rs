use futures::future::join_all;

use super::objects::Transition;
use super::store::Entry;
use super::{Context, Error, Options, Release, Source, Status};
use crate::HookEvent;

/// What becomes of the values of the revision that is upgraded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OldValues {
    /// They are kept if no new ones are given at all.
    #[default]
    KeepIfNoneGiven,
    Reset,
    /// The new ones are merged over them.
    Reuse,
}

impl Context {
    pub(super) async fn upgrade(
        &self,
        source: Source,
        old_values: OldValues,
        history: Vec<Entry>,
        options: &Options,
    ) -> Result<Release, Error> {
        let prepare = async {
            let (last, base) = self.upgrade_base(&history)?;
            let current = self.load(base.revision).await?;
            let mut release = self.render(source, Some((last.revision, &current, old_values))).await?;
            release.info.first_deployed.clone_from(&current.info.first_deployed);
            release.labels.clone_from(&current.labels);
            release.set_status(Status::PendingUpgrade, "Preparing upgrade");
            let abandoned = self.abandoned_manifest(&history, base.revision).await?;
            let transition =
                self.transition(&current.manifest, &abandoned, &release.manifest, options).await?;
            Ok((current, release, transition))
        };
        let (current, mut release, transition) = self.unless_cancelled(prepare).await?;
        self.begin(&mut release, &history, options.max_history).await?;

        let revision = release.revision;
        let work = async {
            self.run_hooks(&mut release, HookEvent::PreUpgrade, options).await?;
            self.carry_out(&transition, options).await?;
            self.run_hooks(&mut release, HookEvent::PostUpgrade, options).await
        };
        let mut outcome = self.leased(revision, work).await;
        if outcome.is_ok() {
            release
                .set_status(Status::Deployed, options.description.as_deref().unwrap_or("Upgrade complete"));
            outcome = self.save(&release).await;
        }
        let Err(error) = outcome else {
            self.warn_of(self.supersede_deployed(&history, Some(current)).await);
            return Ok(release);
        };

        let error = self.record_failure("Upgrade", release, transition, error, options).await;
        if !options.atomic || matches!(error, Error::LeaseLost) || self.cancel.is_cancelled() {
            return Err(error);
        }
        Err(match self.roll_back_to_last_success(options).await {
            Ok(_) => Error::Undone { how: "rolled back", cause: Box::new(error) },
            failure => error.and_then("rolling it back", failure),
        })
    }

    /// Marks an upgrade or rollback as failed, and cleans up after it if `options` say so.
    pub(super) async fn record_failure(
        &self,
        verb: &str,
        mut release: Release,
        transition: Transition,
        error: Error,
        options: &Options,
    ) -> Error {
        if matches!(error, Error::LeaseLost) {
            return error;
        }
        release.set_status(Status::Failed, format!("{verb} {:?} failed: {}", self.name, error.headline()));
        let error = error.and_then("recording the failure", self.save(&release).await);
        if !options.cleanup_on_fail {
            return error;
        }
        error.and_then("cleaning up", self.delete_all(&transition.created()).await)
    }

    /// The failed revisions at the end of `history` but for `base`. Each may have left part of its work on the cluster.
    pub(super) async fn abandoned(&self, history: &[Entry], base: u64) -> Result<Vec<Release>, Error> {
        let failed = history.iter().rev().take_while(|entry| entry.status == Status::Failed);
        let loads = failed.filter(|entry| entry.revision != base).map(|entry| self.load(entry.revision));
        Error::gather(join_all(loads.collect::<Vec<_>>()).await)
    }

    pub(super) async fn abandoned_manifest(&self, history: &[Entry], base: u64) -> Result<String, Error> {
        let manifests: Vec<_> =
            self.abandoned(history, base).await?.into_iter().map(|it| it.manifest).collect();
        Ok(manifests.join("\n---\n"))
    }

    /// The newest revision, and the one whose objects and values the upgrade starts from.
    fn upgrade_base<'a>(&self, history: &'a [Entry]) -> Result<(&'a Entry, &'a Entry), Error> {
        let nothing_deployed = || Error::NothingDeployed(self.name.clone());
        let last = history.last().ok_or_else(nothing_deployed)?;
        if last.status.is_under_way() {
            return Err(Error::InProgress {
                name: self.name.clone(),
                revision: last.revision,
                status: last.status,
            });
        }
        match history.iter().rfind(|entry| entry.status == Status::Deployed) {
            Some(deployed) => Ok((last, deployed)),
            None if matches!(last.status, Status::Failed | Status::Superseded) => Ok((last, last)),
            None => Err(nothing_deployed()),
        }
    }

    async fn roll_back_to_last_success(&self, options: &Options) -> Result<Release, Error> {
        let history = self.history().await?;
        let success =
            history.iter().rfind(|entry| matches!(entry.status, Status::Deployed | Status::Superseded));
        let revision = success.ok_or_else(|| Error::NothingDeployed(self.name.clone()))?.revision;
        self.rollback(revision, &Options { cleanup_on_fail: false, max_history: 0, ..options.clone() }).await
    }
}
