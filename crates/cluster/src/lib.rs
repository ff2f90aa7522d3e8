//! Talking to a Kubernetes API server: connecting, discovery, patching, readiness, drift and object diffs.

mod api;
mod connect;
pub mod diff;
mod discovery;
pub mod drift;
mod error;
mod object;
mod patch;
mod schema;
mod server_side;
mod shape;
mod transport;
mod wait;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

pub use api::{Deletion, Selector};
pub use connect::{ExecPlugin, Settings};
pub use discovery::ServerVersion;
pub use error::Error;
pub use object::{Kind, Object, check_typed};
pub use server_side::Manager;
pub use shape::Shape;
pub use wait::{Goal, Pending, Verdict};
pub use watch::Change;

/// One cluster. Nothing is read or sent before the first request; clones share the connection and all caches.
#[derive(Clone)]
pub struct Cluster(Arc<Shared>, FieldManager);

/// The name under which the server notes who set a field.
type FieldManager = &'static str;

struct Shared {
    transport: transport::Transport,
    discovery: discovery::Cache,
    schemas: schema::Cache,
}

impl Cluster {
    pub fn new(settings: Settings) -> Self {
        Self(
            Arc::new(Shared {
                transport: transport::Transport::new(settings),
                discovery: discovery::Cache::default(),
                schemas: schema::Cache::default(),
            }),
            "windlass",
        )
    }

    #[must_use]
    pub fn writing_as(self, field_manager: &'static str) -> Self {
        Self(self.0, field_manager)
    }
}

/// Gives provider configurations with equal settings the same [`Cluster`].
#[derive(Clone, Default)]
pub struct Clusters(Arc<Mutex<HashMap<Settings, Cluster>>>);

impl Clusters {
    pub fn get(&self, settings: Settings) -> Cluster {
        self.0.lock().entry(settings).or_insert_with_key(|settings| Cluster::new(settings.clone())).clone()
    }
}
