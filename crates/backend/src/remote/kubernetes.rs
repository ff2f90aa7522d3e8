//! State in a Secret, compressed, and its lock in a Lease.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde_json::{Value as Json, json};
use tokio::runtime::Handle;
use windlass_cluster::{Cluster, Object, Selector, Settings};
use windlass_fetch::variable;
use windlass_provider::{Block, Nested, Nesting};
use windlass_state::StateError;
use windlass_value::{Type, Value};

use super::{Remote, Service, wait};
use crate::site::{Configured, optional};
use crate::{Backend, Kind, LockError, LockInfo, Site, Surroundings};

pub const KIND: Kind = Kind { name: "kubernetes", schema, configure };

const LOCK_ANNOTATION: &str = "app.terraform.io/lock-info";
const TEXTS: &[&str] = &[
    "secret_suffix",
    "namespace",
    "host",
    "username",
    "password",
    "token",
    "client_certificate",
    "client_key",
    "cluster_ca_certificate",
    "config_path",
    "config_context",
    "config_context_auth_info",
    "config_context_cluster",
];

fn schema() -> Block {
    let (list, map) = (Type::list(Type::String), Type::map(Type::String));
    let exec = [
        optional(&Type::String, &["api_version", "command"]),
        optional(&list, &["args"]),
        optional(&map, &["env"]),
    ];
    let attributes = [
        optional(&Type::String, TEXTS),
        optional(&Type::Bool, &["in_cluster_config", "load_config_file", "insecure"]),
        optional(&list, &["config_paths"]),
        optional(&map, &["labels"]),
    ];
    let exec = Nested::new(Nesting::List, Block::new(exec.into_iter().flatten())).at_most(1);
    Block::new(attributes.into_iter().flatten()).with_block("exec", exec)
}

#[derive(Clone)]
struct Namespace {
    cluster: Cluster,
    /// Tells the cluster from others, with no secret.
    identity: String,
    name: String,
    suffix: String,
    labels: Vec<(String, String)>,
    journals: PathBuf,
}

fn configure(settings: &Value, around: &Surroundings) -> Configured {
    let text = |name| settings.attr(name).as_str().map(str::to_owned);
    let by_variable = || variable("KUBE_IN_CLUSTER_CONFIG").is_some_and(|it| it == "true" || it == "1");
    let is_inside = settings.attr("in_cluster_config").as_bool().unwrap_or_else(by_variable);
    let way = if is_inside { Settings::default() } else { (around.cluster_settings)(settings) };
    let labels = settings.attr("labels").fields().iter();
    let missing = || StateError::backend("the kubernetes backend needs the setting secret_suffix");
    Ok(Box::new(Namespace {
        identity: format!("{:?}", (&way.host, &way.config_paths, &way.context, &way.context_cluster)),
        cluster: Cluster::new(way),
        name: text("namespace").or_else(|| variable("KUBE_NAMESPACE")).unwrap_or_else(|| "default".into()),
        suffix: text("secret_suffix").ok_or_else(missing)?,
        labels: labels.filter_map(|(name, value)| Some((name.to_string(), value.as_str()?.into()))).collect(),
        journals: around.journals.clone(),
    }))
}

fn secrets() -> Arc<windlass_cluster::Kind> {
    windlass_cluster::Kind::builtin("v1", "Secret", "secrets")
}

impl Namespace {
    fn workspace(&self, workspace: &str) -> Workspace {
        let mut labels = json!({
            "tfstate": "true",
            "tfstateSecretSuffix": self.suffix,
            "tfstateWorkspace": workspace,
            "app.kubernetes.io/managed-by": "terraform",
        });
        self.labels.iter().for_each(|(name, value)| labels[name] = json!(value));
        let blank = |kind: Arc<windlass_cluster::Kind>, name: String| {
            let metadata = json!({"name": name, "labels": labels});
            let body = json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata});
            Object::named(kind, &self.name, &name).with_body(body)
        };
        let name = format!("tfstate-{workspace}-{}", self.suffix);
        let leases = windlass_cluster::Kind::builtin("coordination.k8s.io/v1", "Lease", "leases");
        Workspace {
            cluster: self.cluster.clone(),
            name: format!("kubernetes {} {}/{name}", self.identity, self.name),
            lease: blank(leases, format!("lock-{name}")),
            secret: blank(secrets(), name),
        }
    }
}

fn ask<T: Send>(
    work: impl AsyncFnOnce() -> Result<T, windlass_cluster::Error> + Send,
) -> Result<T, StateError> {
    wait(&Handle::try_current().map_err(StateError::backend)?, work).map_err(StateError::backend)
}

impl Site for Namespace {
    fn open(&self, workspace: &str) -> Result<Arc<dyn Backend>, StateError> {
        Remote::backend(self.workspace(workspace), &self.journals, workspace)
    }

    fn stored_workspaces(&self) -> Result<Vec<String>, StateError> {
        let selector = Selector {
            namespace: Some(self.name.clone()),
            labels: "tfstate=true".into(),
            ..Selector::default()
        };
        let found = ask(async || self.cluster.list_metadata(&secrets(), &selector).await)?;
        let labels = found.iter().map(|secret| &secret.body["metadata"]["labels"]);
        let ours = labels.filter(|labels| labels["tfstateSecretSuffix"] == self.suffix);
        Ok(ours.filter_map(|labels| Some(labels["tfstateWorkspace"].as_str()?.to_owned())).collect())
    }

    fn delete(&self, workspace: &str) -> Result<(), StateError> {
        let Workspace { cluster, secret, lease, .. } = self.workspace(workspace);
        ask(async || {
            cluster.delete(&secret).await?;
            cluster.delete(&lease).await
        })
    }
}

/// The two objects are as they would be created.
struct Workspace {
    cluster: Cluster,
    name: String,
    secret: Object,
    lease: Object,
}

impl Workspace {
    /// The object as the cluster has it, or else `blank`.
    async fn current(&self, blank: &Object) -> Result<Object, StateError> {
        Ok(self.cluster.get(blank).await.map_err(StateError::backend)?.unwrap_or_else(|| blank.clone()))
    }

    /// Whether it was stored, which it is not if someone has written it since it was read.
    async fn store(&self, object: &Object) -> Result<bool, StateError> {
        let is_new = object.body["metadata"]["resourceVersion"].is_null();
        match if is_new { self.cluster.create(object).await } else { self.cluster.replace(object).await } {
            Err(error) if error.is_conflict() || error.is_already_exists() => Ok(false),
            outcome => outcome.map(|_| true).map_err(StateError::backend),
        }
    }

    /// Takes the lease for `info` or gives it up, unless another has it.
    async fn set_holder(&self, info: &LockInfo, is_taking: bool) -> Result<(), LockError> {
        loop {
            let mut lease = self.current(&self.lease).await?;
            let holder = lease.body["spec"]["holderIdentity"].as_str().filter(|id| !id.is_empty());
            if holder.is_some_and(|id| id != info.id) {
                let described = lease.body["metadata"]["annotations"][LOCK_ANNOTATION].as_str();
                return Err(LockError::Held(described.and_then(|it| serde_json::from_str(it).ok())));
            }
            if holder.is_some() == is_taking {
                return Ok(());
            }
            lease.body["spec"]["holderIdentity"] = json!(is_taking.then_some(&info.id));
            let annotations = &mut lease.body["metadata"]["annotations"];
            annotations[LOCK_ANNOTATION] = info.json().into();
            if let (false, Json::Object(annotations)) = (is_taking, annotations) {
                annotations.remove(LOCK_ANNOTATION);
            }
            if self.store(&lease).await? {
                return Ok(());
            }
        }
    }
}

fn all_of(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes)
}

impl Service for Workspace {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn read(&self) -> Result<Vec<u8>, StateError> {
        let secret = self.current(&self.secret).await?;
        let Some(encoded) = secret.body["data"]["tfstate"].as_str() else { return Ok(Vec::new()) };
        let compressed = BASE64_STANDARD.decode(encoded).map_err(StateError::backend)?;
        all_of(GzDecoder::new(&*compressed)).map_err(|cause| {
            StateError::Malformed(format!("{secret} does not hold all of one compressed state ({cause})"))
        })
    }

    async fn write(&self, snapshot: &[u8], _: Option<&LockInfo>) -> Result<(), StateError> {
        let compressed =
            all_of(GzEncoder::new(snapshot, Compression::default())).map_err(StateError::backend)?;
        let mut secret = self.current(&self.secret).await?;
        secret.body["metadata"]["annotations"]["encoding"] = "gzip".into();
        secret.body["data"]["tfstate"] = BASE64_STANDARD.encode(compressed).into();
        if self.store(&secret).await? { Ok(()) } else { Err(StateError::Overtaken) }
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        self.set_holder(info, true).await
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        self.set_holder(info, false).await
    }
}
