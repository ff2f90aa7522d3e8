//! The `terraform_remote_state` data source: the outputs in another configuration's state.

use std::sync::{Arc, LazyLock};

use windlass_backend::{DEFAULT_WORKSPACE, Kind, Surroundings};
use windlass_provider::{Attribute, Block, Problem, Schema};
use windlass_state::{Encryption, Snapshot};
use windlass_value::{Path, Type, Value, convert};

use crate::connection::backend_cluster_settings;
use crate::fields::text;

pub const TYPE: &str = "terraform_remote_state";

pub static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let block = Block::new([
        ("backend", Attribute::required(Type::String)),
        ("config", Attribute::optional(Type::Dynamic)),
        ("defaults", Attribute::optional(Type::Dynamic)),
        ("outputs", Attribute::computed(Type::Dynamic)),
        ("workspace", Attribute::optional(Type::String)),
    ]);
    Arc::new(Schema { version: 0, block })
});

fn settings(kind: &Kind, given: &Value) -> Result<Value, Problem> {
    let invalid = |detail: String| Problem::new("Invalid backend settings", detail).at(Path::attr("config"));
    let schema = (kind.schema)();
    let unset = schema.empty_value();
    let setting = |(name, value): &(windlass_value::Str, Value)| {
        let unknown = || invalid(format!("The {} backend has no setting {name:?}.", kind.name));
        let ty = schema
            .attributes
            .get(name)
            .map(|it| &it.ty)
            .or(unset.get(name).map(Value::ty))
            .ok_or_else(unknown)?;
        Ok((name.clone(), convert(value, ty).map_err(|_| invalid(format!("{name} must be of type {ty}.")))?))
    };
    if !given.is_null() && given.as_fields().is_none() {
        return Err(invalid("config must be an object.".into()));
    }
    Ok(unset.with_fields(given.fields().iter().map(setting).collect::<Result<Vec<_>, Problem>>()?))
}

pub fn read(config: &Value, encryption: &Encryption) -> Result<Value, Problem> {
    let name = text(config, "backend");
    let lacking =
        || Problem::new("Not implemented", format!("windlass does not implement the backend {name:?}."));
    let kind = Kind::named(name).ok_or_else(lacking)?;
    let settings = settings(kind, config.attr("config"))?;
    let workspace = config.attr("workspace").as_str().unwrap_or(DEFAULT_WORKSPACE);
    // Reading needs no journal.
    let around = Surroundings { journals: Default::default(), cluster_settings: backend_cluster_settings };
    let stored = || {
        let bytes = (kind.configure)(&settings, &around)?.open(workspace)?.read()?;
        Snapshot::decode(&encryption.open(&bytes)?.bytes)
    };
    let Snapshot { version, state } =
        stored().map_err(|error| Problem::new("Failed to read the remote state", error))?;
    if version.lineage.is_empty() && state.is_empty() {
        let detail = format!("The backend holds no state for the workspace {workspace:?}.");
        return Err(Problem::new("Unable to find remote state", detail));
    }
    let mut outputs: std::collections::BTreeMap<_, _> =
        config.attr("defaults").fields().iter().cloned().collect();
    outputs.extend(state.outputs.iter().map(|(name, output)| (name.clone(), output.value.clone())));
    Ok(config.with_fields([("outputs", Value::object(outputs))]))
}
