//! The `provider "kubernetes"` block, and what one configuration of it holds while it lives.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::sync::OnceCell;
use windlass_cluster::{Cluster, Clusters, Error, Object};
use windlass_go::duration;
use windlass_go::regexp::Regexp;
use windlass_provider::{Attribute, Block, Call, Nested, Nesting, Problem, Problems, Schema};
use windlass_value::{Path, Type, Value};

use super::optional_texts;
use crate::connection::{Paths, cluster_settings};
use crate::fields::{text, texts};

/// A cluster that is made by the same apply often has an address before it answers.
const PATIENCE: Duration = Duration::from_secs(5);
const IGNORE_LISTS: [&str; 2] = ["ignore_annotations", "ignore_labels"];

pub fn schema() -> Schema {
    let texts = optional_texts([
        "client_certificate",
        "client_key",
        "cluster_ca_certificate",
        "config_context",
        "config_context_auth_info",
        "config_context_cluster",
        "config_path",
        "host",
        "password",
        "proxy_url",
        "tls_server_name",
        "token",
        "username",
    ]);
    let list = || Attribute::optional(Type::list(Type::String));
    let lists = ["config_paths"].into_iter().chain(IGNORE_LISTS).map(|name| (name, list()));
    let exec = Block::new([
        ("api_version", Attribute::required(Type::String)),
        ("command", Attribute::required(Type::String)),
        ("args", list()),
        ("env", Attribute::optional(Type::map(Type::String))),
    ]);
    let experiments = Block::new([(
        "manifest_resource",
        Attribute { deprecated: true, ..Attribute::optional(Type::Bool) },
    )]);
    let block =
        Block::new(texts.into_iter().chain(lists).chain([("insecure", Attribute::optional(Type::Bool))]))
            .with_block("exec", Nested::new(Nesting::List, exec))
            .with_block("experiments", Nested::new(Nesting::List, experiments));
    Schema { version: 0, block }
}

/// What the plugin is given in the place of unknown settings. It would take those as unset, and go by the
/// environment to some other cluster; these lead nowhere.
pub fn sealed_settings(empty: &Value) -> Value {
    empty.with_fields([("host", "https://127.0.0.1:0".into()), ("config_path", "/dev/null".into())])
}

pub fn validate(config: &Value) -> Result<(), Problems> {
    if !text(config, "config_path").is_empty() && !config.attr("config_paths").items().is_empty() {
        let conflict =
            Problem::new("Conflicting arguments", "Set either `config_path` or `config_paths`, not both.");
        return Err(conflict.at(Path::attr("config_paths")).into());
    }
    IGNORE_LISTS.into_iter().try_for_each(|name| Ok(patterns(config, name).map(drop)?))
}

fn patterns(config: &Value, name: &str) -> Result<Vec<Regexp>, Problem> {
    texts(config.attr(name))
        .into_iter()
        .map(|source| Regexp::new(&source))
        .collect::<Result<_, _>>()
        .map_err(|error| Problem::new("Invalid regular expression", error).at(Path::attr(name)))
}

pub struct Session {
    /// `None` while any setting is unknown.
    cluster: Option<Cluster>,
    pub ignored_annotations: Vec<Regexp>,
    pub ignored_labels: Vec<Regexp>,
    answers: OnceCell<bool>,
    sightings: Mutex<HashMap<String, Arc<Sighting>>>,
}

/// What a refresh found, for the plan that follows it.
pub struct Sighting {
    pub live: Object,
    /// The `object` attribute before the refresh.
    pub stored: Value,
}

impl Session {
    pub fn new(config: &Value, clusters: &Clusters) -> Result<Self, Problems> {
        validate(config)?;
        Ok(Self {
            cluster: config
                .is_wholly_known()
                .then(|| clusters.get(cluster_settings(Paths::FirstGiven, config))),
            ignored_annotations: patterns(config, "ignore_annotations")?,
            ignored_labels: patterns(config, "ignore_labels")?,
            answers: OnceCell::new(),
            sightings: Mutex::default(),
        })
    }

    pub fn knows_cluster(&self) -> bool {
        self.cluster.is_some()
    }

    pub fn cluster(&self) -> Result<&Cluster, Problem> {
        let detail = "The kubernetes provider's settings are not known yet. Apply what they depend on first.";
        self.cluster.as_ref().ok_or_else(|| Problem::new("Cluster not known", detail))
    }

    /// For work that can do without the cluster. It is asked once.
    pub async fn answering_cluster(&self) -> Option<&Cluster> {
        let cluster = self.cluster.as_ref()?;
        let ask = async || {
            tokio::time::timeout(PATIENCE, cluster.version()).await.is_ok_and(|answer| answer.is_ok())
        };
        self.answers.get_or_init(ask).await.then_some(cluster)
    }

    pub fn note(&self, address: String, sighting: Sighting) {
        self.sightings().insert(address, Arc::new(sighting));
    }

    pub fn sighting(&self, address: &str) -> Option<Arc<Sighting>> {
        self.sightings().get(address).cloned()
    }

    fn sightings(&self) -> MutexGuard<'_, HashMap<String, Arc<Sighting>>> {
        self.sightings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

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
