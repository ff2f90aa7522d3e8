//! The `hashicorp/helm` provider.
//!
//! A front such as [`v2`] knows one family's schema and how its values look in state. The rest works on a
//! [`spec::Spec`], and is the same for every family.

mod apply;
mod charts;
mod plan;
mod secrets;
mod session;
mod spec;
mod v2;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use windlass_cluster::Clusters;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Call, ImportKey, Object, PlanRequest, Planned, Problem, Problems, Provider,
    Schema, StoredObject,
};
use windlass_value::addr::Mode;
use windlass_value::{Str, Value};

use self::secrets::Secrets;
use self::session::Session;

const RELEASE: &str = "helm_release";

pub struct Helm {
    clusters: Clusters,
    session: OnceLock<Session>,
}

impl Helm {
    /// The provider with the schema of version 2.17.0. Providers that share `clusters` share connections.
    pub fn v2(clusters: Clusters) -> Self {
        Self { clusters, session: OnceLock::new() }
    }

    fn session(&self) -> Result<&Session, Problem> {
        self.session
            .get()
            .ok_or_else(|| Problem::new("Provider not configured", "The helm provider has no settings yet."))
    }
}

#[async_trait]
impl Provider for Helm {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(v2::PROVIDER_SCHEMA.clone())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        if mode == Mode::Data && type_name == "helm_template" {
            return Err(not_implemented("the data source helm_template").into());
        }
        Ok((mode == Mode::Managed && type_name == RELEASE).then(|| v2::RELEASE_SCHEMA.clone()))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        if mode == Mode::Managed { vec![RELEASE.into()] } else { Vec::new() }
    }

    async fn validate_provider(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        v2::validate_provider(config)
    }

    async fn validate(&self, _: &Call, _: Mode, _: &str, config: &Value) -> Result<(), Problems> {
        v2::validate_release(config)
    }

    async fn configure(&self, _: &Call, config: &Value) -> Result<(), Problems> {
        let settings = v2::provider_settings(config)?;
        self.session.get_or_init(|| Session::new(settings, &self.clusters));
        Ok(())
    }

    async fn upgrade(&self, _: &Call, _: &str, stored: StoredObject<'_>) -> Result<Object, Problems> {
        Ok(v2::upgrade_state(stored)?)
    }

    async fn read(&self, call: &Call, _: &str, prior: &Object) -> Result<Object, Problems> {
        let session = self.session()?;
        if !session.knows_cluster() {
            return Ok(prior.clone());
        }
        let (namespace, name) = v2::address(&prior.value);
        Ok(match session.observe(call, namespace, name).await? {
            Some(release) => Object { value: v2::refreshed(&prior.value, &release), ..prior.clone() },
            None => v2::absent(),
        })
    }

    async fn plans_destroy(&self, _: &str) -> bool {
        true
    }

    async fn plan(&self, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        let secrets = Secrets::of(call, request.config, &request.prior.value);
        plan::plan(self.session()?, call, &secrets, request)
            .await
            .map_err(|problems| secrets.hide_in(problems))
    }

    async fn apply(&self, call: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let secrets = Secrets::of(call, request.config, &request.prior.value);
        let result = apply::apply(self.session()?, call, &secrets, request).await;
        result.map_err(|failure| ApplyFailure { problems: secrets.hide_in(failure.problems), ..failure })
    }

    async fn import(&self, call: &Call, _: &str, key: &ImportKey) -> Result<Object, Problems> {
        let ImportKey::Id(id) = key else { return Err(Problem::unsupported("importing by identity").into()) };
        let malformed =
            || Problem::new("Invalid import ID", format!("Write it as NAMESPACE/NAME, not {id:?}."));
        let (namespace, name) =
            id.split_once('/').filter(|(namespace, _)| !namespace.is_empty()).ok_or_else(malformed)?;
        match self.session()?.observe(call, namespace, name).await? {
            Some(release) => Ok(v2::imported(&release)),
            None => Err(Problem::new(
                "No such release",
                format!("The namespace {namespace} has no release {name}."),
            )
            .into()),
        }
    }
}

fn not_implemented(what: &str) -> Problem {
    Problem::new("Not implemented", format!("windlass does not implement {what}."))
}
