//! Waiting for objects, from watches.

mod diagnose;
mod readiness;
mod until;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use futures::stream::{self, StreamExt, TryStreamExt};
use parking_lot::Mutex;

use self::readiness::{State, companions, state};
use crate::{Change, Cluster, Error, Object};

pub use self::until::Verdict;

/// Each watch holds a connection. All objects must get there, so waiting for them in turns loses nothing.
const MAX_WATCHED_AT_ONCE: usize = 32;
const REPORT_INTERVAL: Duration = Duration::from_millis(250);
const MAX_DIAGNOSED: usize = 5;
const DIAGNOSIS_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Ready, as `helm --wait` means it.
    Ready,
    /// The same, and Jobs have completed.
    ReadyWithJobs,
    /// Jobs and Pods have run to their end, as hooks must.
    Finished,
    Gone,
}

/// An object that is not there yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    pub object: String,
    pub reason: String,
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.object, self.reason)
    }
}

impl Cluster {
    /// Waits until all `objects` reach `goal`. Except for [`Goal::Gone`], their bodies must be the server's.
    /// `report` hears what is still awaited when that changes. A zero `timeout` sets no limit.
    pub async fn wait(
        &self,
        objects: &[Object],
        goal: Goal,
        timeout: Duration,
        report: &(dyn Fn(&[Pending]) + Sync),
    ) -> Result<(), Error> {
        let awaited = Mutex::new(BTreeMap::new());
        let note = &|index: usize, reason: Option<String>| {
            match reason {
                Some(reason) => {
                    awaited.lock().insert(index, Pending { object: objects[index].to_string(), reason })
                }
                None => awaited.lock().remove(&index),
            };
        };
        let all =
            stream::iter(0..objects.len()).map(Ok).try_for_each_concurrent(MAX_WATCHED_AT_ONCE, |index| {
                self.wait_for_one(&objects[index], goal, move |reason| note(index, reason))
            });
        let reporting = async {
            let mut reported = Vec::new();
            loop {
                let pending: Vec<_> = awaited.lock().values().cloned().collect();
                if pending != reported && !pending.is_empty() {
                    report(&pending);
                    reported = pending;
                }
                tokio::time::sleep(REPORT_INTERVAL).await;
            }
        };
        tokio::select! {
            biased;
            result = all => return result,
            () = tokio::time::sleep(timeout), if !timeout.is_zero() => {}
            () = reporting => {}
        }

        let awaited = std::mem::take(&mut *awaited.lock());
        let mut details = String::new();
        for (position, (index, pending)) in awaited.into_iter().enumerate() {
            details += &format!("\n  {pending}");
            if position < MAX_DIAGNOSED {
                details += &self.explain(&objects[index]).await;
            }
        }
        Err(Error::TimedOut { timeout, details })
    }

    async fn wait_for_one(
        &self,
        object: &Object,
        goal: Goal,
        note: impl Fn(Option<String>),
    ) -> Result<(), Error> {
        let address = object.with_body(serde_json::Value::Null);
        let mut current = Some(if goal == Goal::Gone { address } else { object.clone() });
        let own = self.watch_one(current.as_ref().unwrap_or(object)).map_ok(|change| (true, change));
        let (mut others, other_changes) = match companions(object, goal) {
            Some((kind, selector)) => (None, self.watch(kind, selector)),
            None => (Some(BTreeMap::new()), stream::empty().boxed()),
        };
        let mut changes = stream::select(own, other_changes.map_ok(|change| (false, change)));
        loop {
            let known: Option<Vec<_>> = others.as_ref().map(|others| others.values().collect());
            match state(current.as_ref(), known.as_deref(), goal) {
                State::Reached => {
                    note(None);
                    return Ok(());
                }
                // Most deleted objects turn out to be gone at the first look.
                State::Waiting(_) if current.as_ref().is_some_and(|unread| unread.body.is_null()) => {}
                State::Waiting(reason) => note(Some(reason)),
                State::Failed(reason) => {
                    let details = self.explain(object).await;
                    return Err(Error::Failed { object: object.to_string(), reason, details });
                }
            }
            let ended = || Error::BadAnswer { action: format!("watch {object}") };
            match changes.try_next().await?.ok_or_else(ended)? {
                (true, Change::Listed(mut found)) => current = found.pop(),
                (true, Change::Written(found)) => current = Some(found),
                (true, Change::Deleted(_)) => current = None,
                (false, Change::Listed(found)) => {
                    others = Some(found.into_iter().map(|other| (other.name.clone(), other)).collect());
                }
                (false, Change::Written(other)) => {
                    others.get_or_insert_default().insert(other.name.clone(), other);
                }
                (false, Change::Deleted(other)) => {
                    others.get_or_insert_default().remove(&other.name);
                }
            }
        }
    }

    /// The failure matters more than its explanation, so trouble in finding one is dropped.
    async fn explain(&self, object: &Object) -> String {
        let lines = tokio::time::timeout(DIAGNOSIS_TIMEOUT, self.diagnose(object)).await.unwrap_or_default();
        lines.iter().map(|line| format!("\n    {line}")).collect()
    }
}
