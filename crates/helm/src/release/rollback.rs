use super::record::now;
use super::{Context, Error, Event, Options, Release, Status};
use crate::HookEvent;

impl Context {
    /// Makes a new revision with the content of an earlier one.
    pub async fn rollback(&self, revision: u64, options: &Options) -> Result<Release, Error> {
        (self.report)(Event::RollingBack { revision });
        let prepare = async {
            let history = self.history().await?;
            let last = history.last().map_or(revision, |last| last.revision);
            let (current, mut release) = tokio::try_join!(self.load(last), self.load(revision))?;
            release.revision = last + 1;
            (release.info.first_deployed, release.info.last_deployed) = (current.info.first_deployed, now());
            release.info.deleted.clear();
            // Helm 4 notes here how it applied a revision.
            release.other.remove("apply_method");
            release.set_status(Status::PendingRollback, format!("Rollback to {revision}"));
            let transition = self.transition(&current.manifest, "", &release.manifest, options).await?;
            Ok((history, release, transition))
        };
        let (history, mut release, transition) = self.unless_cancelled(prepare).await?;
        self.begin(&mut release, &history, options.max_history).await?;

        let revision = release.revision;
        let work = async {
            self.run_hooks(&mut release, HookEvent::PreRollback, options).await?;
            self.carry_out(&transition, options).await?;
            self.run_hooks(&mut release, HookEvent::PostRollback, options).await
        };
        if let Err(error) = self.leased(revision, work).await {
            return Err(self.record_failure("Rollback", release, transition, error, options).await);
        }
        release.info.status = Status::Deployed;
        self.save(&release).await?;
        self.supersede_deployed(&history, None).await?;
        Ok(release)
    }
}
