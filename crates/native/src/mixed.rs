//! A native provider that hands the types it lacks to the real plugin, started on first need.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::OnceCell;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Call, Ephemeral, FunctionSignature, ImportKey, Launcher, Object, PlanRequest,
    Planned, Problem, Problems, Provider, Schema, StoredObject,
};
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Str, Value};

pub struct Mixed {
    native: Arc<dyn Provider>,
    source: ProviderSource,
    plugins: Arc<dyn Launcher>,
    plugin: OnceCell<Result<Arc<dyn Provider>, Problems>>,
    settings: OnceLock<(Call, Value)>,
    plugin_configured: OnceCell<Result<(), Problems>>,
}

impl Mixed {
    pub fn new(native: Arc<dyn Provider>, source: ProviderSource, plugins: Arc<dyn Launcher>) -> Self {
        let (plugin, plugin_configured) = (OnceCell::new(), OnceCell::new());
        Self { native, source, plugins, plugin, settings: OnceLock::new(), plugin_configured }
    }

    /// The provider of a type, configured if this one is.
    async fn owner(&self, mode: Mode, type_name: &str) -> Result<&dyn Provider, Problems> {
        if self.native.schema(mode, type_name).await?.is_some() {
            return Ok(&*self.native);
        }
        let plugin = self.plugin.get_or_init(|| self.plugins.launch(&self.source)).await;
        let plugin = &**plugin.as_ref().map_err(Clone::clone)?;
        if let Some((call, config)) = self.settings.get() {
            self.plugin_configured.get_or_init(|| configure(plugin, call, config)).await.clone()?;
        }
        Ok(plugin)
    }
}

async fn configure(plugin: &dyn Provider, call: &Call, config: &Value) -> Result<(), Problems> {
    // One native schema stands for several releases, so this release may have fewer settings.
    let config = fitted(config, &plugin.provider_schema().await?.block.empty_value())?;
    plugin.validate_provider(call, &config).await?;
    plugin.configure(call, &config).await
}

fn fitted(config: &Value, empty: &Value) -> Result<Value, Problem> {
    let is_set = |value: &Value| !value.is_null() && value.as_items().is_none_or(|items| !items.is_empty());
    let given = config.fields().iter().filter(|(_, value)| is_set(value));
    match given.clone().find(|(name, _)| empty.get(name).is_none()) {
        Some((name, _)) => Err(Problem::unsupported(format!("the setting {name} in this version"))),
        None => Ok(empty.with_fields(given.cloned())),
    }
}

#[async_trait]
impl Provider for Mixed {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        self.native.provider_schema().await
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        self.owner(mode, type_name).await?.schema(mode, type_name).await
    }

    async fn identity_schema(&self, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        self.owner(Mode::Managed, type_name).await?.identity_schema(type_name).await
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        match self.plugin.get() {
            Some(Ok(plugin)) => plugin.type_names(mode).await,
            _ => self.native.type_names(mode).await,
        }
    }

    async fn validate_provider(&self, call: &Call, config: &Value) -> Result<(), Problems> {
        self.native.validate_provider(call, config).await
    }

    async fn validate(
        &self,
        call: &Call,
        mode: Mode,
        type_name: &str,
        config: &Value,
    ) -> Result<(), Problems> {
        self.owner(mode, type_name).await?.validate(call, mode, type_name, config).await
    }

    async fn configure(&self, call: &Call, config: &Value) -> Result<(), Problems> {
        self.settings.get_or_init(|| (call.clone(), config.clone()));
        self.native.configure(call, config).await
    }

    async fn upgrade(
        &self,
        call: &Call,
        type_name: &str,
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        self.owner(Mode::Managed, type_name).await?.upgrade(call, type_name, stored).await
    }

    async fn move_from(
        &self,
        call: &Call,
        type_name: &str,
        from: (&ProviderSource, &str),
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        self.owner(Mode::Managed, type_name).await?.move_from(call, type_name, from, stored).await
    }

    async fn read(&self, call: &Call, type_name: &str, prior: &Object) -> Result<Object, Problems> {
        self.owner(Mode::Managed, type_name).await?.read(call, type_name, prior).await
    }

    async fn plans_destroy(&self, type_name: &str) -> bool {
        match self.owner(Mode::Managed, type_name).await {
            Ok(owner) => owner.plans_destroy(type_name).await,
            // The call to plan then reports why.
            Err(_) => true,
        }
    }

    async fn plan(&self, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        self.owner(Mode::Managed, request.type_name).await?.plan(call, request).await
    }

    async fn apply(&self, call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        self.owner(Mode::Managed, request.type_name).await?.apply(call, request).await
    }

    async fn import(&self, call: &Call, type_name: &str, key: &ImportKey) -> Result<Object, Problems> {
        self.owner(Mode::Managed, type_name).await?.import(call, type_name, key).await
    }

    async fn read_data(&self, call: &Call, type_name: &str, config: &Value) -> Result<Value, Problems> {
        self.owner(Mode::Data, type_name).await?.read_data(call, type_name, config).await
    }

    async fn open(&self, call: &Call, type_name: &str, config: &Value) -> Result<Ephemeral, Problems> {
        self.owner(Mode::Ephemeral, type_name).await?.open(call, type_name, config).await
    }

    async fn renew(&self, call: &Call, type_name: &str, open: &Ephemeral) -> Result<Ephemeral, Problems> {
        self.owner(Mode::Ephemeral, type_name).await?.renew(call, type_name, open).await
    }

    async fn close(&self, call: &Call, type_name: &str, open: &Ephemeral) -> Result<(), Problems> {
        self.owner(Mode::Ephemeral, type_name).await?.close(call, type_name, open).await
    }

    async fn function(&self, name: &str) -> Result<Option<FunctionSignature>, Problems> {
        self.native.function(name).await
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, Problem> {
        self.native.call_function(name, arguments)
    }
}
