//! The `hashicorp/kubernetes` provider: manifests, the four types that charts usually need beside them,
//! and the manifest functions. Every other type goes to the real plugin.

mod functions;
mod lookup;
mod manifest;
mod patience;
mod session;
mod settings;
mod shaping;
mod typed;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use semver::Version;
use windlass_cluster::Clusters;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Attribute, Block, Call, FunctionSignature, ImportKey, Nested, Nesting,
    Object, PlanRequest, Planned, Problem, Problems, Provider, Schema,
};
use windlass_value::addr::Mode;
use windlass_value::{Str, Type, Value};

use self::session::Session;
pub use self::settings::sealed_settings;
use self::typed::Core;

const MANIFEST: &str = "kubernetes_manifest";

pub struct Kubernetes {
    clusters: Clusters,
    schemas: BTreeMap<(Mode, Str), Arc<Schema>>,
    session: OnceLock<Session>,
}

impl Kubernetes {
    /// The provider with the schemas of `version`. Providers that share `clusters` share connections.
    pub fn new(clusters: Clusters, version: &Version) -> Self {
        let untyped = [(Mode::Managed, MANIFEST, manifest::schema())].into_iter().chain(lookup::schemas());
        let all = untyped
            .map(|(mode, name, schema)| (mode, name.to_owned(), schema))
            .chain(typed::schemas(version));
        let schemas = all.map(|(mode, name, schema)| ((mode, name.into()), Arc::new(schema))).collect();
        Self { clusters, schemas, session: OnceLock::new() }
    }

    fn session(&self) -> Result<&Session, Problem> {
        self.session.get().ok_or_else(|| {
            Problem::new("Provider not configured", "The kubernetes provider has no settings yet.")
        })
    }

    fn empty(&self, type_name: &str) -> Value {
        self.schemas
            .get(&(Mode::Managed, type_name.into()))
            .map_or(Value::NULL, |schema| schema.block.empty_value())
    }
}

fn optional_texts<const COUNT: usize>(names: [&'static str; COUNT]) -> [(&'static str, Attribute); COUNT] {
    names.map(|name| (name, Attribute::optional(Type::String)))
}

/// A block that is written at most once, and read as a list.
fn one_block(block: Block) -> Nested {
    Nested::new(Nesting::List, block).at_most(1)
}

#[async_trait]
impl Provider for Kubernetes {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(Arc::new(settings::schema()))
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(self.schemas.get(&(mode, type_name.into())).cloned())
    }

    async fn identity_schema(&self, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        let required = ["api_version", "kind", "name"].map(|name| (name, Attribute::required(Type::String)));
        let namespace = optional_texts(["namespace"])
            .into_iter()
            .filter(|_| Core::of(type_name) != Some(Core::Namespace));
        Ok(Some(Arc::new(Schema { version: 1, block: Block::new(required.into_iter().chain(namespace)) })))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        self.schemas.keys().filter(|(of, _)| *of == mode).map(|(_, name)| name.clone()).collect()
    }

    async fn validate_provider(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        settings::validate(config)
    }

    async fn validate(&self, _: &Call, mode: Mode, type_name: &str, config: &Value) -> Result<(), Problems> {
        match (mode, Core::of(type_name)) {
            (Mode::Managed, Some(_)) => typed::validate(config),
            (Mode::Managed, None) => manifest::validate(config),
            _ => Ok(()),
        }
    }

    async fn configure(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        let session = Session::new(config, &self.clusters)?;
        self.session.get_or_init(|| session);
        Ok(())
    }

    fn can_read(&self) -> bool {
        self.session().is_ok_and(Session::knows_cluster)
    }

    async fn read(&self, _: &Call, type_name: &str, prior: &Object) -> Result<Object, Problems> {
        let session = self.session()?;
        let value = match Core::of(type_name) {
            _ if !session.knows_cluster() => prior.value.clone(),
            Some(core) => core.read(session, &prior.value).await?,
            None => manifest::read(session, &prior.value).await?,
        };
        Ok(Object { value, ..prior.clone() })
    }

    async fn plan(&self, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        match Core::of(request.type_name) {
            Some(core) => Ok(core.plan(self.session()?, request)),
            None => manifest::plan(self.session()?, call, request).await,
        }
    }

    async fn apply(&self, call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        match Core::of(request.type_name) {
            Some(core) => core.apply(self.session()?, call, request).await,
            None => manifest::apply(self.session()?, call, request).await,
        }
    }

    async fn import(&self, _: &Call, type_name: &str, key: &ImportKey) -> Result<Object, Problems> {
        self.session()?.cluster()?;
        match Core::of(type_name) {
            Some(core) => Ok(core.import(&self.empty(type_name), key)?.into()),
            None => Ok(manifest::import(&self.empty(type_name), key)?),
        }
    }

    async fn read_data(&self, _: &Call, type_name: &str, config: &Value) -> Result<Value, Problems> {
        Ok(match Core::of(type_name) {
            Some(core) => core.look_up(self.session()?, config).await?,
            None => lookup::read(self.session()?, config).await?,
        })
    }

    fn function_names(&self) -> Vec<Str> {
        functions::NAMES.map(Str::from).into()
    }

    async fn function(&self, name: &str) -> Result<Option<FunctionSignature>, Problems> {
        Ok(functions::signature(name))
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, Problem> {
        functions::call(name, arguments.first().unwrap_or(&Value::NULL))
    }
}
