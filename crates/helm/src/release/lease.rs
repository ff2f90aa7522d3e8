//! Telling an operation that was killed from one that is still running.
//!
//! A record under way is annotated with the attempt that wrote it, which renews the annotation as it works and
//! stops working if it cannot. Helm writes no such annotation, so its operations are never taken over.

use std::time::{Duration, SystemTime};

use super::store::Entry;
use super::{Context, Error, Event, Options, Status};

pub(super) const ATTEMPT: &str = "windlass/attempt";
pub(super) const RENEWED: &str = "windlass/renewed";

const RENEW_EVERY: Duration = Duration::from_secs(10);
const GIVE_UP_AFTER: Duration = Duration::from_secs(30);
/// Measured by watching the record, so that no two clocks need to agree.
const LAPSED_AFTER: Duration = Duration::from_secs(45);
const TICK: Duration = Duration::from_secs(1);

impl Context {
    /// Does the `work` of a revision that is under way, until it is cancelled or its lease is lost.
    pub(super) async fn leased<T>(
        &self,
        revision: u64,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let renewing = async {
            // The wall clock, because it runs on while the machine sleeps.
            let mut renewed = SystemTime::now();
            loop {
                tokio::time::sleep(TICK).await;
                let (now, age) = (SystemTime::now(), renewed.elapsed().unwrap_or_default());
                if age > GIVE_UP_AFTER {
                    return;
                }
                if age >= RENEW_EVERY {
                    match tokio::time::timeout(RENEW_EVERY, self.renew(revision)).await {
                        Ok(Ok(true)) => renewed = now,
                        Ok(Ok(false)) => return,
                        Ok(Err(_)) | Err(_) => {}
                    }
                }
            }
        };
        self.unless_cancelled(async {
            tokio::select! {
                biased;
                () = renewing => Err(Error::LeaseLost),
                outcome = work => outcome,
            }
        })
        .await
    }

    /// Ends the operation that left `last` under way, once it is certain that nothing works on it any more.
    pub(super) async fn recover(&self, last: &Entry, options: &Options) -> Result<(), Error> {
        if last.attempt.as_ref() != Some(&self.attempt) {
            self.unless_cancelled(self.await_lapse(last)).await?;
        }
        if last.status == Status::Uninstalling {
            return self.uninstall(options).await.map(drop);
        }
        let mut release = self.load(last.revision).await?;
        release.set_status(Status::Failed, "Interrupted");
        self.save(&release).await
    }

    async fn await_lapse(&self, last: &Entry) -> Result<(), Error> {
        let in_progress =
            || Error::InProgress { name: self.name.clone(), revision: last.revision, status: last.status };
        last.attempt.as_ref().ok_or_else(in_progress)?;
        (self.report)(Event::AwaitingLapse { revision: last.revision, limit: LAPSED_AFTER });
        let start = tokio::time::Instant::now();
        while start.elapsed() < LAPSED_AFTER {
            tokio::time::sleep(TICK).await;
            if self.history().await?.last() != Some(last) {
                return Err(in_progress());
            }
        }
        Ok(())
    }

    /// False if the revision is no longer this attempt's.
    async fn renew(&self, revision: u64) -> Result<bool, Error> {
        let record = self.cluster.get(&self.record_address(revision)).await?;
        let Some(mut record) = record.filter(|record| record.annotation(ATTEMPT) == Some(&self.attempt))
        else {
            return Ok(false);
        };
        record.body["metadata"]["annotations"][RENEWED] = super::record::now().into();
        // Not a patch: a role that is written for Helm need not allow one.
        self.cluster.replace(&record).await?;
        Ok(true)
    }
}
