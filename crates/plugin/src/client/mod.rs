//! A plugin as a [`Provider`](windlass_provider::Provider): what every call has in common.

mod calls;
mod identity;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use prost::Message;
use tokio_util::sync::CancellationToken;
use windlass_provider::{Call, Object, Problem, Problems, Schema};
use windlass_value::addr::Mode;
use windlass_value::{Path, Step, Type, Value};

use crate::catalog::Catalog;
use crate::connection::{Method, interrupted};
use crate::session::Session;
use crate::{msgpack, wire};

const CAPABILITIES: Option<wire::ClientCapabilities> =
    Some(wire::ClientCapabilities { write_only_attributes_allowed: true });

#[derive(Clone)]
pub struct Client {
    session: Arc<Session>,
    catalog: Arc<Catalog>,
    /// What the plugin is told of the program that runs it.
    language_version: String,
    /// The first provider configuration that it found valid.
    accepted: OnceLock<Value>,
}

impl Client {
    pub fn new(session: Session, catalog: Arc<Catalog>, language_version: String) -> Self {
        Self { session: Arc::new(session), catalog, language_version, accepted: OnceLock::new() }
    }

    /// The answer, still encoded.
    async fn exchange(
        &self,
        method: Method,
        request: &impl Message,
        cancel: &CancellationToken,
    ) -> Result<Bytes, Problem> {
        let ready = async {
            // Unless it says otherwise, a plugin sets itself up while it gives its schema.
            if !self.catalog.capabilities.get_provider_schema_optional {
                self.session.schema().await?;
            }
            self.session.connection().await
        };
        cancel.run_until_cancelled(ready).await.ok_or_else(interrupted)??.call(method, request, cancel).await
    }

    async fn ask<Answer: wire::Response>(
        &self,
        call: &Call,
        method: Method,
        request: &impl Message,
    ) -> Result<Answer, Problems> {
        self.session.log.iter().for_each(|log| log.conceal(&call.observer.secrets()));
        checked(call, self.exchange(method, request, &call.cancel).await?)
    }

    fn schema_of(&self, mode: Mode, type_name: &str) -> Result<Arc<Schema>, Problem> {
        self.catalog
            .schema(mode, type_name)?
            .ok_or_else(|| Problem::unsupported(format!("the type {type_name}")))
    }

    fn meta(&self, call: &Call) -> Option<wire::DynamicValue> {
        send(&call.meta, self.catalog.meta.as_ref()?.block.ty())
    }

    /// An answer about a managed object. One without an identity leaves the `earlier` one's.
    async fn object(
        &self,
        type_name: &str,
        (state, private, identity): (Option<wire::DynamicValue>, Vec<u8>, Option<wire::IdentityData>),
        earlier: Option<&Object>,
    ) -> Result<Object, Problems> {
        let value = receive(state, self.schema_of(Mode::Managed, type_name)?.block.ty())?;
        let identity = self.identity_received(type_name, identity).await?;
        Ok(Object { value, private, identity: identity.or_else(|| earlier?.identity.clone()) })
    }
}

fn send(value: &Value, ty: &Type) -> Option<wire::DynamicValue> {
    Some(msgpack::encode(value, ty))
}

fn receive(encoded: Option<wire::DynamicValue>, ty: &Type) -> Result<Value, Problem> {
    msgpack::decode(encoded.as_ref(), ty).map_err(invalid_answer)
}

fn invalid_answer(reason: impl std::fmt::Display) -> Problem {
    Problem::new("Invalid answer from plugin", format!("The plugin's answer cannot be read: {reason}."))
}

/// We never allow a provider to defer, and what comes with a deferral is not an answer.
fn refuse_deferral(deferred: Option<()>) -> Result<(), Problem> {
    let detail = "The provider put this off, since its configuration is not yet known. \
                  Apply what it depends on first, with -target.";
    deferred.map_or(Ok(()), |()| Err(Problem::new("Provider deferred the operation", detail)))
}

/// Decodes an answer, passes its warnings on, and fails if it has errors.
pub fn checked<Answer: wire::Response>(call: &Call, encoded: Bytes) -> Result<Answer, Problems> {
    let answer = Answer::decode(encoded).map_err(invalid_answer)?;
    errors_among(call, answer.diagnostics()).into_result().map(|()| answer)
}

fn errors_among(call: &Call, diagnostics: &[wire::Diagnostic]) -> Problems {
    let mut errors = Vec::new();
    for it in diagnostics {
        let problem = Problem::new(String::from_utf8_lossy(&it.summary), String::from_utf8_lossy(&it.detail))
            .at(it.attribute.as_ref().map(path).unwrap_or_default());
        if it.severity == wire::WARNING { call.observer.warn(problem) } else { errors.push(problem) }
    }
    Problems(errors)
}

/// Stops short at a step that the protocol cannot express, which is one into a set.
fn path(given: &wire::AttributePath) -> Path {
    let step = |it: &wire::PathStep| match it {
        wire::PathStep { attribute: Some(name), .. } => Some(Step::Attr(name.as_str().into())),
        wire::PathStep { key: Some(key), .. } => Some(Step::Key(key.as_str().into())),
        wire::PathStep { index, .. } => usize::try_from((*index)?).ok().map(Step::Index),
    };
    Path(given.steps.iter().map_while(step).collect())
}

fn time(given: Option<wire::Timestamp>) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(given?.seconds.try_into().ok()?))
}
