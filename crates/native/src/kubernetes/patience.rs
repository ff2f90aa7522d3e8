//! How long an operation on an object may take, and what is said when it fails.

use std::time::{Duration, Instant};

use futures::FutureExt;
use windlass_cluster::Error;
use windlass_go::duration;
use windlass_provider::{Call, Problem};
use windlass_value::{Path, Value};

use crate::fields::text;

/// For `map_err`.
pub fn could_not(verb: &'static str) -> impl Fn(Error) -> Problem {
    move |error| {
        let remedy = match error.is_conflict() && verb == "apply" {
            true => "\n\nTo take these fields over, set force_conflicts = true in a field_manager block.",
            false => "",
        };
        Problem::new(format!("Could not {verb} the Kubernetes object"), format!("{error}{remedy}"))
    }
}

/// The time that one operation has, and whom to tell what it waits for.
pub struct Patience<'a> {
    pub call: &'a Call,
    began: Instant,
    pub timeout: Duration,
}

impl<'a> Patience<'a> {
    /// `timeouts` is the block of that name.
    pub fn new(call: &'a Call, timeouts: &Value, operation: &str, default: Duration) -> Self {
        Self {
            call,
            began: Instant::now(),
            timeout: duration::parse(text(timeouts, operation)).unwrap_or(default),
        }
    }

    /// Never zero, which some waits take as no limit.
    pub fn left(&self) -> Duration {
        self.timeout.saturating_sub(self.began.elapsed()).max(Duration::from_millis(1))
    }

    pub fn report(&self, awaited: &str) {
        self.call.observer.only_waiting();
        self.call.observer.progress(awaited);
    }

    /// Runs a wait, which an interrupt ends.
    pub async fn watch<T>(
        &self,
        verb: &'static str,
        wait: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Problem> {
        let interrupted = || Problem::new("Interrupted", "The wait for the Kubernetes object was stopped.");
        let whole = |error| match error {
            Error::TimedOut { details, .. } => Error::TimedOut { timeout: self.timeout, details },
            other => other,
        };
        self.call
            .cancel
            .run_until_cancelled(wait)
            .await
            .ok_or_else(interrupted)?
            .map_err(whole)
            .map_err(could_not(verb))
    }

    /// Repeats a request for as long as the cluster lacks what will come by itself: a kind, or a webhook.
    /// Neither can be watched.
    pub async fn insist<T, Attempt: Future<Output = Result<T, Error>>>(
        &self,
        verb: &'static str,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Problem> {
        loop {
            let error = match attempt().await {
                Err(error) if error.is_premature() => error,
                outcome => return outcome.map_err(could_not(verb)),
            };
            if self.began.elapsed() >= self.timeout {
                let details = format!("\n  {error}");
                return Err(could_not(verb)(Error::TimedOut { timeout: self.timeout, details }));
            }
            self.report(&match &error {
                Error::UnknownKind { api_version, kind } => {
                    format!("waiting for the kind {kind} in {api_version}")
                }
                other => format!("trying again: {other}"),
            });
            let pause = (self.began.elapsed() / 8).clamp(Duration::from_millis(50), Duration::from_secs(2));
            self.watch(verb, tokio::time::sleep(pause.min(self.left())).map(Ok)).await?;
        }
    }
}

pub fn validate_timeouts(timeouts: &Value) -> impl Iterator<Item = Problem> {
    let given = timeouts.fields().iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
    given.filter(|(_, text)| duration::parse(text).is_none()).map(|(name, text)| {
        let detail = format!("`{name}` is {text:?}. Write a duration such as \"90s\" or \"10m\".");
        Problem::new("Invalid timeout", detail).at(Path::attr("timeouts"))
    })
}
