//! The trait that native providers and the plugin client implement.

use std::sync::Arc;

use async_trait::async_trait;
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Str, Value, json};

use crate::{
    ApplyFailure, ApplyRequest, Call, Ephemeral, FunctionSignature, ImportKey, Object, PlanRequest, Planned,
    Problem, Problems, Provisioner, Schema, StoredObject,
};

/// One provider configuration for one phase.
///
/// Calls run concurrently, and are polled on the engine's one thread: anything that blocks or
/// computes for long belongs on another. Each default is what a provider without that feature does.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The schema of the `provider` block.
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems>;

    /// The schema of a `provider_meta` block, if it takes one.
    async fn meta_schema(&self) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(None)
    }

    /// `None` if the provider has no such type.
    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems>;

    /// The attributes that identify an object of a managed type. Those that an import needs are required.
    async fn identity_schema(&self, _type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(None)
    }

    /// For suggestions after a misspelling, and for listing the schemas.
    async fn type_names(&self, mode: Mode) -> Vec<Str>;

    /// The configuration may hold unknowns. Comes before `configure`.
    async fn validate_provider(&self, _call: &Call, _config: &Value) -> Result<(), Problems> {
        Ok(())
    }

    /// The configuration may hold unknowns, and the provider may not be configured.
    async fn validate(
        &self,
        _call: &Call,
        _mode: Mode,
        _type_name: &str,
        _config: &Value,
    ) -> Result<(), Problems> {
        Ok(())
    }

    /// Called once. During plan the configuration may hold unknowns.
    async fn configure(&self, _call: &Call, _config: &Value) -> Result<(), Problems> {
        Ok(())
    }

    /// False while unknown settings keep the provider from reading, so that its data sources wait for apply.
    fn can_read(&self) -> bool {
        true
    }

    /// Reads a stored object under the current schema. The engine has refused newer versions.
    async fn upgrade(
        &self,
        _call: &Call,
        type_name: &str,
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        let schema =
            self.schema(Mode::Managed, type_name).await?.filter(|it| it.version == stored.schema_version);
        let older =
            || Problem::unsupported(format!("schema version {} of {type_name}", stored.schema_version));
        let value = json::decode_dropping_extra(stored.json, schema.ok_or_else(older)?.block.ty())
            .map_err(|error| Problem::new("Invalid object in state", error))?;
        Ok(Object { value, private: stored.private.to_vec(), identity: stored.identity.cloned() })
    }

    /// Turns a stored object of another type into one of `type_name`, for a `moved` block.
    async fn move_from(
        &self,
        _call: &Call,
        type_name: &str,
        (_, old_type): (&ProviderSource, &str),
        _stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        Err(Problem::unsupported(format!("moving a {old_type} to a {type_name}")).into())
    }

    /// The object as it is now. A null value means that it is certainly gone.
    async fn read(&self, _call: &Call, _type_name: &str, prior: &Object) -> Result<Object, Problems> {
        Ok(prior.clone())
    }

    /// Whether `plan` should also be called for a destroy.
    async fn plans_destroy(&self, _type_name: &str) -> bool {
        false
    }

    /// Called during plan, and again just before `apply` with everything known.
    async fn plan(&self, _call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        Err(Problem::unsupported(format!("the resource type {}", request.type_name)).into())
    }

    /// Creates, updates or destroys. The result of a destroy is a null value.
    async fn apply(&self, _call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        Err(Problem::unsupported(format!("the resource type {}", request.type_name)).into())
    }

    /// Enough of an existing object for `read` to fill in the rest.
    async fn import(&self, _call: &Call, type_name: &str, _key: &ImportKey) -> Result<Object, Problems> {
        Err(Problem::unsupported(format!("importing a {type_name}")).into())
    }

    /// The configuration is wholly known.
    async fn read_data(&self, _call: &Call, type_name: &str, _config: &Value) -> Result<Value, Problems> {
        Err(Problem::unsupported(format!("the data source {type_name}")).into())
    }

    async fn open(&self, _call: &Call, type_name: &str, _config: &Value) -> Result<Ephemeral, Problems> {
        Err(Problem::unsupported(format!("the ephemeral resource {type_name}")).into())
    }

    async fn renew(&self, _call: &Call, _type_name: &str, open: &Ephemeral) -> Result<Ephemeral, Problems> {
        Ok(Ephemeral { renew_at: None, ..open.clone() })
    }

    async fn close(&self, _call: &Call, _type_name: &str, _open: &Ephemeral) -> Result<(), Problems> {
        Ok(())
    }

    fn function_names(&self) -> Vec<Str> {
        Vec::new()
    }

    /// `None` if the provider has no such function.
    async fn function(&self, _name: &str) -> Result<Option<FunctionSignature>, Problems> {
        Ok(None)
    }

    /// Blocks, since it is called in the middle of evaluating an expression. The arguments fit the
    /// signature. A problem's path, if it has one, is the index of the argument at fault.
    fn call_function(&self, name: &str, _arguments: &[Value]) -> Result<Value, Problem> {
        Err(Problem::unsupported(format!("the function {name}")))
    }
}

/// Makes providers. Each result is a new one, to be configured once; dropping it ends it.
#[async_trait]
pub trait Launcher: Send + Sync {
    async fn launch(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>, Problems>;

    /// The source as state should spell it, if state does not have the provider yet.
    fn spelling(&self, source: &ProviderSource) -> ProviderSource {
        source.clone()
    }

    /// `None` if there is no provisioner of that name.
    fn provisioner(&self, name: &str) -> Option<Arc<dyn Provisioner>>;
}
