//! `kubernetes_manifest`: any object, by server-side apply.
//!
//! `manifest` is what the user wrote, and `object` what the server has, typed by the kind's schema.

mod apply;
mod drift;
mod forecast;
mod plan;
mod wait;

use serde_json::Value as Json;
use windlass_cluster::{Cluster, Error, Manager, Object, Shape};
use windlass_provider::{Attribute, Block, ImportKey, MaskIf, Nested, Nesting, Problem, Problems, Schema};
use windlass_syntax::{Source, StepKind, parse_traversal};
use windlass_value::{Path, Step, Type, Value};

pub use self::apply::apply;
pub use self::plan::plan;
use super::patience::{could_not, validate_timeouts};
use super::session::{Session, Sighting};
use super::{one_block, optional_texts, shaping};
use crate::fields::{flag, nested, text};

/// The real provider's, so that either can go on with the other's objects.
const DEFAULT_MANAGER: &str = "Terraform";
/// `{IsImported: true}` in MessagePack. Without it the real provider would replace an imported object.
const IMPORTED: &[u8] = b"\x81\xaaIsImported\xc3";
const SERVER_FIELDS: [&str; 6] =
    ["uid", "creationTimestamp", "resourceVersion", "generation", "selfLink", "managedFields"];

pub fn schema() -> Schema {
    let fields = || Type::map(Type::String);
    let manager = Block::new([
        ("name", Attribute::optional(Type::String)),
        ("force_conflicts", Attribute::optional(Type::Bool)),
    ]);
    let wait =
        Block::new([("fields", Attribute::optional(fields())), ("rollout", Attribute::optional(Type::Bool))])
            .with_block(
                "condition",
                Nested::new(Nesting::List, Block::new(optional_texts(["type", "status"]))),
            );
    let mut block = Block::new([
        ("manifest", Attribute::required(Type::Dynamic)),
        ("object", Attribute::optional_computed(Type::Dynamic)),
        ("computed_fields", Attribute::optional(Type::list(Type::String))),
        (
            "wait_for",
            Attribute { deprecated: true, ..Attribute::optional(Type::object([("fields", fields())])) },
        ),
    ])
    .with_block("field_manager", one_block(manager))
    .with_block("timeouts", one_block(Block::new(optional_texts(["create", "update", "delete"]))))
    .with_block("wait", one_block(wait));
    let if_secret = |name| MaskIf {
        at: path([name, "kind"]),
        equals: "Secret".into(),
        paths: secret_parts(name).collect(),
    };
    block.masked_if = ["manifest", "object"].map(if_secret).into();
    block.mirrored = Some(("manifest".into(), "object".into()));
    Schema { version: 1, block }
}

fn path<'a>(names: impl IntoIterator<Item = &'a str>) -> Path {
    Path(names.into_iter().map(|name| Step::Attr(name.into())).collect())
}

/// Where a Secret under `attribute` has its data.
pub fn secret_parts(attribute: &str) -> impl Iterator<Item = Path> {
    let copy = [attribute, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];
    [path([attribute, "data"]), path([attribute, "stringData"]), path(copy)].into_iter()
}

/// Reads `spec.ports[0]` or `metadata.labels["a/b"]`.
fn field_path(text: &str) -> Result<Path, String> {
    let invalid = || format!("{text:?} is not a field path such as spec.ports[0].name");
    let traversal = parse_traversal(&Source::new("path", text)).map_err(|_| invalid())?;
    let step = |step: &windlass_syntax::Step| match &step.kind {
        StepKind::Attr(name) => Some(Step::Attr(name.clone())),
        StepKind::Index(key) => key
            .as_shared_str()
            .cloned()
            .map(Step::Key)
            .or_else(|| key.as_number()?.to_usize().map(Step::Index)),
    };
    let steps =
        [Some(Step::Attr(traversal.root.clone()))].into_iter().chain(traversal.steps.iter().map(step));
    steps.collect::<Option<_>>().map(Path).ok_or_else(invalid)
}

/// The fields that the server or a controller may change without that being drift.
fn computed_fields(config: &Value) -> Vec<Path> {
    match config.attr("computed_fields").as_items() {
        Some(given) => given.iter().filter_map(|it| field_path(it.as_str()?).ok()).collect(),
        None => vec![path(["metadata", "annotations"]), path(["metadata", "labels"])],
    }
}

fn manager(config: &Value) -> Manager<'_> {
    let block = nested(config, "field_manager");
    Manager {
        name: block.attr("name").as_str().unwrap_or(DEFAULT_MANAGER),
        forces: flag(block, "force_conflicts"),
    }
}

pub fn validate(config: &Value) -> Result<(), Problems> {
    let manifest = config.attr("manifest");
    let invalid = |detail: String| Problem::new("Invalid manifest", detail).at(Path::attr("manifest"));
    let mut problems: Vec<_> =
        validate_timeouts(nested(config, "timeouts")).chain(wait::problems(config)).collect();
    if manifest.is_known() {
        let missing =
            ["apiVersion", "kind", "metadata"].into_iter().filter(|name| manifest.attr(name).is_null());
        problems.extend(
            missing.map(|name| invalid(format!("The manifest must be an object with the field {name:?}."))),
        );
    }
    if manifest.attr("metadata").as_fields().is_some() && manifest.attr("metadata").attr("name").is_null() {
        problems.push(invalid("Server-side apply needs metadata.name.".into()));
    }
    if manifest.get("status").is_some() {
        problems.push(invalid("The cluster writes an object's status. Remove that field.".into()));
    }
    let paths = config.attr("computed_fields").items().iter().filter_map(|it| field_path(it.as_str()?).err());
    problems.extend(paths.map(|reason| {
        Problem::new("Invalid computed field", format!("{reason}.")).at(Path::attr("computed_fields"))
    }));
    Problems(problems).into_result()
}

/// What names an object, in a manifest or in `object`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Address<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> Address<'a> {
    fn of(object: &'a Value) -> Self {
        let metadata = object.attr("metadata");
        let (api_version, kind) = (text(object, "apiVersion"), text(object, "kind"));
        Self { api_version, kind, namespace: text(metadata, "namespace"), name: text(metadata, "name") }
    }

    fn key(self) -> String {
        [self.api_version, self.kind, self.namespace, self.name].join(" ")
    }

    /// `None` if the cluster serves the kind in no version, which proves that the object is gone.
    async fn find(self, cluster: &Cluster) -> Result<Option<Object>, Error> {
        let kind = cluster.kind_of_stored(self.api_version, self.kind).await?;
        Ok(kind.map(|kind| Object::named(kind, self.namespace, self.name)))
    }
}

/// The `object` attribute: without the status, and without what the server changes at every write.
fn object_value(live: &Object, shape: Option<&Shape>) -> Value {
    let mut body = live.body.clone();
    if let Some(metadata) = body["metadata"].as_object_mut() {
        metadata.retain(|name, _| !SERVER_FIELDS.contains(&name.as_str()));
    }
    body["status"] = Json::Null;
    without_status(&shaping::value(&body, shape.unwrap_or(&Shape::Any)))
}

fn without_status(object: &Value) -> Value {
    Value::object(object.fields().iter().filter(|(name, _)| &**name != "status").cloned())
}

pub async fn read(session: &Session, prior: &Value) -> Result<Value, Problem> {
    let (cluster, stored, failed) = (session.cluster()?, prior.attr("object"), could_not("read"));
    let address = Address::of(stored);
    let Some(wanted) = address.find(cluster).await.map_err(&failed)? else { return Ok(Value::NULL) };
    let (live, shape) =
        tokio::try_join!(cluster.get(&wanted), cluster.shape(&wanted.kind)).map_err(&failed)?;
    let Some(live) = live else { return Ok(Value::NULL) };
    if live.kind.api_version != address.api_version {
        return Ok(prior.clone());
    }
    let object = object_value(&live, shape.as_deref());
    session.note(Address::of(&object).key(), Sighting { live, stored: stored.clone() });
    Ok(prior.with_fields([("object", object)]))
}

pub fn import(empty: &Value, key: &ImportKey) -> Result<windlass_provider::Object, Problem> {
    let part = |in_id: &str, in_identity: &str| match key {
        ImportKey::Id(id) => {
            id.split(',').find_map(|part| part.strip_prefix(in_id)?.strip_prefix('=')).map(Value::from)
        }
        ImportKey::Identity(identity) => identity.attr(in_identity).as_str().map(Value::from),
    };
    let (Some(api_version), Some(kind), Some(name)) =
        (part("apiVersion", "api_version"), part("kind", "kind"), part("name", "name"))
    else {
        return Err(Problem::new(
            "Invalid import ID",
            "Write it as apiVersion=v1,kind=Secret,namespace=NAMESPACE,name=NAME.",
        ));
    };
    let metadata = Value::object([
        ("name", name),
        ("namespace", part("namespace", "namespace").unwrap_or("default".into())),
    ]);
    let object = Value::object([("apiVersion", api_version), ("kind", kind), ("metadata", metadata)]);
    Ok(windlass_provider::Object {
        private: IMPORTED.to_vec(),
        ..empty.with_fields([("object", object)]).into()
    })
}
