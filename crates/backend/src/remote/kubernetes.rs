//! State in a Secret, compressed, and its lock in a Lease.

use std::io::{self, Read};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde_json::{Value as Json, json};
use windlass_cluster::{Cluster, Object, Selector};
use windlass_provider::{Block, Nested, Nesting};
use windlass_state::StateError;
use windlass_value::{Type, Value};

use super::{Server, Service, site};
use crate::settings::{Settings, block};
use crate::site::Configured;
use crate::{Error, Kind, LockError, LockInfo, Surroundings};

pub const KIND: Kind = Kind { name: "kubernetes", schema, configure };

const LOCK_ANNOTATION: &str = "app.terraform.io/lock-info";

fn schema() -> Block {
    let texts = "secret_suffix namespace host username password token client_certificate client_key
        cluster_ca_certificate config_path config_context config_context_auth_info config_context_cluster";
    let (list, map) = (Type::list(Type::String), Type::map(Type::String));
    let exec = block(&[(Type::String, "api_version command"), (list.clone(), "args"), (map.clone(), "env")]);
    let flags = "in_cluster_config load_config_file insecure";
    block(&[(Type::String, texts), (Type::Bool, flags), (list, "config_paths"), (map, "labels")])
        .with_block("exec", Nested::new(Nesting::List, exec).at_most(1))
}

struct Namespace {
    cluster: Cluster,
    /// Tells the cluster from others, with no secret.
    identity: String,
    name: String,
    suffix: String,
    labels: Vec<(String, String)>,
}

fn configure(given: &Value, around: &Surroundings) -> Configured {
    let given = Settings(given);
    let is_inside = given.is_on("in_cluster_config", &["KUBE_IN_CLUSTER_CONFIG"])?;
    let way = if is_inside { Default::default() } else { (around.cluster_settings)(given.0) };
    let namespace = Namespace {
        identity: format!("{:?}", (&way.host, &way.config_paths, &way.context, &way.context_cluster)),
        cluster: Cluster::new(way),
        name: given.text("namespace", &["KUBE_NAMESPACE"]).unwrap_or_else(|| "default".into()),
        suffix: given.required("secret_suffix")?,
        labels: given.pairs("labels"),
    };
    site(namespace, around)
}

fn secrets() -> Arc<windlass_cluster::Kind> {
    windlass_cluster::Kind::builtin("v1", "Secret", "secrets")
}

impl Server for Namespace {
    fn workspace(&self, workspace: &str) -> Result<impl Service, Error> {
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
        Ok(Workspace {
            cluster: self.cluster.clone(),
            name: format!("kubernetes {} {}/{name}", self.identity, self.name),
            lease: blank(leases, format!("lock-{name}")),
            secret: blank(secrets(), name),
        })
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        let selector = Selector {
            namespace: Some(self.name.clone()),
            labels: "tfstate=true".into(),
            ..Selector::default()
        };
        let found = self.cluster.list_metadata(&secrets(), &selector).await?;
        let labels = found.iter().map(|secret| &secret.body["metadata"]["labels"]);
        let ours = labels.filter(|labels| labels["tfstateSecretSuffix"] == self.suffix);
        Ok(ours.filter_map(|labels| Some(labels["tfstateWorkspace"].as_str()?.to_owned())).collect())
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
    async fn current(&self, blank: &Object) -> Result<Object, Error> {
        Ok(self.cluster.get(blank).await?.unwrap_or_else(|| blank.clone()))
    }

    /// Whether it was stored, which it is not if someone has written it since it was read.
    async fn store(&self, object: &Object) -> Result<bool, Error> {
        let is_new = object.body["metadata"]["resourceVersion"].is_null();
        match if is_new { self.cluster.create(object).await } else { self.cluster.replace(object).await } {
            Err(error) if error.is_conflict() || error.is_already_exists() => Ok(false),
            outcome => outcome.map(|_| true).map_err(Error::other),
        }
    }

    /// Takes the lease for `info` or gives it up, unless another has it.
    async fn set_holder(&self, info: &LockInfo, is_taking: bool) -> Result<(), LockError> {
        loop {
            let mut lease = self.current(&self.lease).await?;
            let holder = lease.body["spec"]["holderIdentity"].as_str().filter(|id| !id.is_empty());
            if holder.is_some_and(|id| id != info.id) {
                let described = lease.body["metadata"]["annotations"][LOCK_ANNOTATION].as_str();
                return Err(LockError::Held(described.and_then(LockInfo::parse)));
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

    async fn read(&self) -> Result<Vec<u8>, Error> {
        let secret = self.current(&self.secret).await?;
        let Some(encoded) = secret.body["data"]["tfstate"].as_str() else { return Ok(Vec::new()) };
        let compressed = BASE64_STANDARD.decode(encoded).map_err(Error::other)?;
        all_of(GzDecoder::new(&*compressed)).map_err(|cause| {
            StateError::Malformed(format!("{secret} does not hold all of one compressed state ({cause})"))
                .into()
        })
    }

    async fn write(&self, snapshot: &[u8], _: Option<&LockInfo>) -> Result<(), Error> {
        let compressed = all_of(GzEncoder::new(snapshot, Compression::default())).map_err(Error::other)?;
        let mut secret = self.current(&self.secret).await?;
        secret.body["metadata"]["annotations"]["encoding"] = "gzip".into();
        secret.body["data"]["tfstate"] = BASE64_STANDARD.encode(compressed).into();
        if self.store(&secret).await? { Ok(()) } else { Err(StateError::Overtaken.into()) }
    }

    async fn delete(&self, _: Option<&LockInfo>) -> Result<(), Error> {
        self.cluster.delete(&self.secret).await?;
        Ok(self.cluster.delete(&self.lease).await?)
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        self.set_holder(info, true).await
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        self.set_holder(info, false).await
    }
}
