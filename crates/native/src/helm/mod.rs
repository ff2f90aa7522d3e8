//! The `hashicorp/helm` provider.
//!
//! [`schema`] knows the shape of each version, and the fronts [`v2`] and [`v3`] how a family's arguments look in
//! state. The rest works on a [`spec::Spec`], and is the same for both.

mod apply;
mod charts;
mod cloak;
mod experiment;
mod forecast;
mod inputs;
mod pin;
mod plan;
mod schema;
mod secrets;
mod session;
mod settings;
mod spec;
mod state;
mod template;
mod v2;
mod v3;
mod validate;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use semver::Version;
use windlass_cluster::Clusters;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Call, ImportKey, Object, PlanRequest, Planned, Problem, Problems, Provider,
    Schema, StoredObject,
};
use windlass_value::addr::Mode;
use windlass_value::{Str, Value};

use self::plan::Task;
use self::schema::{Edition, Schemas};
use self::secrets::{Secrets, sensitive_texts};
use self::session::{Session, unreadable};
use self::state::address;
use crate::fields::{text, with_present};

const RELEASE: &str = "helm_release";
const TEMPLATE: &str = "helm_template";

pub struct Helm {
    clusters: Clusters,
    schemas: Schemas,
    session: OnceLock<Session>,
}

impl Helm {
    /// The provider with the schema of `version`. Providers that share `clusters` share connections.
    pub fn new(clusters: Clusters, version: &Version) -> Self {
        Self {
            clusters,
            schemas: Schemas::new(Edition(version.major, version.minor)),
            session: OnceLock::new(),
        }
    }

    fn session(&self) -> Result<&Session, Problem> {
        self.session
            .get()
            .ok_or_else(|| Problem::new("Provider not configured", "The helm provider has no settings yet."))
    }

    fn task<'a>(&'a self, call: &'a Call, config: &Value, prior: &Value) -> Result<Task<'a>, Problem> {
        let session = self.session()?;
        let secrets = Secrets::of(call, config, prior, session.last_observed(address(prior)));
        Ok(Task { schemas: &self.schemas, session, call, secrets })
    }
}

#[async_trait]
impl Provider for Helm {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(self.schemas.provider.clone())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(match (mode, type_name) {
            (Mode::Managed, RELEASE) => Some(self.schemas.release.clone()),
            (Mode::Data, TEMPLATE) => Some(self.schemas.template.clone()),
            _ => None,
        })
    }

    async fn identity_schema(&self, _: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(self.schemas.edition.identity())
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        match mode {
            Mode::Managed => vec![RELEASE.into()],
            Mode::Data => vec![TEMPLATE.into()],
            Mode::Ephemeral => Vec::new(),
        }
    }

    async fn validate_provider(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        settings::validate_provider(config)
    }

    async fn validate(&self, _: &Call, _: Mode, _: &str, config: &Value) -> Result<(), Problems> {
        validate::validate(self.schemas.edition, config)
    }

    async fn configure(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        let settings = settings::provider_settings(self.schemas.edition, config)?;
        self.session.get_or_init(|| Session::new(settings, &self.clusters));
        Ok(())
    }

    async fn upgrade(&self, _: &Call, _: &str, stored: StoredObject<'_>) -> Result<Object, Problems> {
        Ok(self.schemas.upgraded(stored)?)
    }

    async fn read(&self, call: &Call, _: &str, prior: &Object) -> Result<Object, Problems> {
        let (session, address) = (self.session()?, address(&prior.value));
        session.note_secrets(address, sensitive_texts(call, &prior.value));
        if !session.knows_cluster() {
            return Ok(prior.clone());
        }
        let Some(release) = session.observe(call, address).await? else { return Ok(self.schemas.absent()) };
        let mut value = self.schemas.refreshed(&prior.value, &release);
        if session.stores_manifest {
            let filled = experiment::with_manifest(&value, &session.context(call, address)?, &release).await;
            value = filled.map_err(|error| unreadable(address.1, error))?;
        } else if !self.schemas.edition.is_legacy() {
            let unset = |name| (name, Value::null(value.attr(name).ty().clone()));
            value = with_present(&value, ["manifest", "resources"].map(unset));
        }
        Ok(Object { private: prior.private.clone(), ..self.schemas.stored(value) })
    }

    async fn plans_destroy(&self, _: &str) -> bool {
        true
    }

    async fn plan(&self, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        let task = self.task(call, request.config, &request.prior.value)?;
        task.plan(request).await.map_err(|problems| task.secrets.hide_in(problems))
    }

    async fn apply(&self, call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let task = self.task(call, request.config, &request.prior.value)?;
        let result = task.apply(request).await;
        result.map_err(|failure| ApplyFailure { problems: task.secrets.hide_in(failure.problems), ..failure })
    }

    async fn import(&self, call: &Call, _: &str, key: &ImportKey) -> Result<Object, Problems> {
        let (namespace, name) = match key {
            ImportKey::Id(id) => {
                id.split_once('/').filter(|(namespace, _)| !namespace.is_empty()).ok_or_else(|| {
                    Problem::new("Invalid import ID", format!("Write it as NAMESPACE/NAME, not {id:?}."))
                })?
            }
            ImportKey::Identity(identity) => (address(identity).0, text(identity, "release_name")),
        };
        let missing =
            || Problem::new("No such release", format!("The namespace {namespace} has no release {name}."));
        let release = self.session()?.observe(call, (namespace, name)).await?.ok_or_else(missing)?;
        Ok(self.schemas.imported(&release))
    }

    async fn read_data(&self, call: &Call, _: &str, config: &Value) -> Result<Value, Problems> {
        let task = self.task(call, config, &Value::NULL)?;
        task.read_template(config).await.map_err(|problems| task.secrets.hide_in(problems))
    }
}
