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

/// Makes, of a plugin's empty settings, those that it gets while the real ones are unknown.
pub type Seal = fn(&Value) -> Value;

/// Tells apply that an object was planned while the settings were unknown.
const UNSEEN: &str = "unseen";

pub struct Mixed {
    seal: Seal,
    native: Arc<dyn Provider>,
    source: ProviderSource,
    plugins: Arc<dyn Launcher>,
    plugin: OnceCell<Result<Arc<dyn Provider>, Problems>>,
    settings: OnceLock<(Call, Value)>,
    plugin_configured: OnceCell<Result<(), Problems>>,
}

impl Mixed {
    pub fn new(
        native: Arc<dyn Provider>,
        source: ProviderSource,
        plugins: Arc<dyn Launcher>,
        seal: Seal,
    ) -> Self {
        let (plugin, plugin_configured) = (OnceCell::new(), OnceCell::new());
        Self { seal, native, source, plugins, plugin, settings: OnceLock::new(), plugin_configured }
    }

    /// The provider of a type, configured if this one is.
    async fn owner(&self, mode: Mode, type_name: &str) -> Result<&dyn Provider, Problems> {
        if self.native.schema(mode, type_name).await?.is_some() {
            return Ok(&*self.native);
        }
        let plugin = self.plugin.get_or_init(|| self.plugins.launch(&self.source)).await;
        let plugin = &**plugin.as_ref().map_err(Clone::clone)?;
        if let Some((call, config)) = self.settings.get() {
            self.plugin_configured
                .get_or_init(|| self.configure_plugin(plugin, call, config))
                .await
                .clone()?;
        }
        Ok(plugin)
    }

    async fn configure_plugin(
        &self,
        plugin: &dyn Provider,
        call: &Call,
        config: &Value,
    ) -> Result<(), Problems> {
        let empty = plugin.provider_schema().await?.block.empty_value();
        // One native schema stands for several releases, so this release may have fewer settings.
        let config = if self.can_read() { fitted(config, &empty)? } else { (self.seal)(&empty) };
        plugin.validate_provider(call, &config).await?;
        plugin.configure(call, &config).await
    }

    async fn is_native(&self, type_name: &str) -> Result<bool, Problems> {
        Ok(self.native.schema(Mode::Managed, type_name).await?.is_some())
    }
}

/// An object that the plugin could not look for may be on a cluster that is about to be replaced. It is
/// planned as an update with everything computed unknown, and at apply is left, changed or made anew.
async fn plan_unseen(
    plugin: &dyn Provider,
    call: &Call,
    request: PlanRequest<'_>,
) -> Result<Planned, Problems> {
    let nothing = Object::from(Value::null(request.prior.value.ty().clone()));
    let anew =
        plugin.plan(call, PlanRequest { prior: &nothing, proposed: request.config, ..request }).await?;
    let in_place = plugin.plan(call, request).await?;
    let pinned = match request.pinned {
        None => UNSEEN.to_owned(),
        Some(_) => {
            serde_json::to_string(&in_place.object).map_err(|error| Problem::new("Invalid plan", error))?
        }
    };
    Ok(Planned { object: anew.object, legacy_type_system: true, pinned: Some(pinned), ..in_place })
}

async fn apply_unseen(
    plugin: &dyn Provider,
    call: &Call,
    request: ApplyRequest<'_>,
    in_place: Object,
) -> Result<Object, ApplyFailure> {
    let found = plugin.read(call, request.type_name, request.prior).await?;
    match () {
        () if found.value.is_null() => plugin.apply(call, ApplyRequest { prior: &found, ..request }).await,
        () if in_place.value.same_as(&request.prior.value) => Ok(found),
        () => plugin.apply(call, ApplyRequest { planned: &in_place, ..request }).await,
    }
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

    fn can_read(&self) -> bool {
        self.native.can_read()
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
        if !self.can_read() {
            return Ok(prior.clone());
        }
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
        let owner = self.owner(Mode::Managed, request.type_name).await?;
        let is_unseen = !self.can_read() || request.pinned == Some(UNSEEN);
        let is_update = !request.prior.value.is_null() && !request.proposed.is_null();
        if is_unseen && is_update && !self.is_native(request.type_name).await? {
            return plan_unseen(owner, call, request).await;
        }
        owner.plan(call, request).await
    }

    async fn apply(&self, call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let owner = self.owner(Mode::Managed, request.type_name).await?;
        let is_native = self.is_native(request.type_name).await?;
        match request.pinned.filter(|_| !is_native).and_then(|pinned| serde_json::from_str(pinned).ok()) {
            Some(in_place) => apply_unseen(owner, call, request, in_place).await,
            None => owner.apply(call, request).await,
        }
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

    fn function_names(&self) -> Vec<Str> {
        self.native.function_names()
    }

    async fn function(&self, name: &str) -> Result<Option<FunctionSignature>, Problems> {
        self.native.function(name).await
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, Problem> {
        self.native.call_function(name, arguments)
    }
}
