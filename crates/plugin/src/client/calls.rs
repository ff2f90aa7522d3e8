//! Each method of the provider trait as a call of the protocol.

use std::sync::Arc;

use async_trait::async_trait;
use prost::Message;
use tokio_util::sync::CancellationToken;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Call, Ephemeral, FunctionSignature, ImportKey, Object, PlanRequest, Planned,
    Problem, Problems, Provider, Schema, StoredObject,
};
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Path, Step, Str, Value};

use super::{CAPABILITIES, Client, errors_among, invalid_answer, path, receive, refuse_deferral, send, time};
use crate::connection::Method;
use crate::{legacy, msgpack, wire};

#[async_trait]
impl Provider for Client {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(self.catalog.provider.clone())
    }

    async fn meta_schema(&self) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(self.catalog.meta.clone())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(self.catalog.schema(mode, type_name)?)
    }

    async fn identity_schema(&self, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(self.catalog.identity(&self.session, type_name).await?.map(Arc::new))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        self.catalog.type_names(mode)
    }

    async fn validate_provider(&self, call: &Call, config: &Value) -> Result<(), Problems> {
        // Plan asks again after validation, and the legacy SDK checks all its own schemas each time.
        if self.accepted.get() == Some(config) {
            return Ok(());
        }
        let request =
            wire::ValidateProviderRequest { config: send(config, self.catalog.provider.block.ty()) };
        self.ask::<wire::ProviderChecked>(call, Method::ValidateProviderConfig, &request).await?;
        self.accepted.get_or_init(|| config.clone());
        Ok(())
    }

    async fn validate(
        &self,
        call: &Call,
        mode: Mode,
        type_name: &str,
        config: &Value,
    ) -> Result<(), Problems> {
        let method = match mode {
            Mode::Managed => Method::ValidateResourceConfig,
            Mode::Data => Method::ValidateDataResourceConfig,
            Mode::Ephemeral => Method::ValidateEphemeralResourceConfig,
        };
        let request = wire::ConfigRequest {
            type_name: type_name.to_owned(),
            config: send(config, self.schema_of(mode, type_name)?.block.ty()),
            capabilities: CAPABILITIES.filter(|_| mode == Mode::Managed),
        };
        self.ask::<wire::Checked>(call, method, &request).await.map(drop)
    }

    async fn configure(&self, call: &Call, config: &Value) -> Result<(), Problems> {
        let request = wire::ConfigureRequest {
            terraform_version: self.language_version.clone(),
            config: send(config, self.catalog.provider.block.ty()),
            capabilities: CAPABILITIES,
        };
        self.ask::<wire::Checked>(call, Method::ConfigureProvider, &request).await.map(drop)
    }

    /// Providers also normalise here, so they are asked even if the version is current.
    async fn upgrade(
        &self,
        call: &Call,
        type_name: &str,
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        let schema = self.schema_of(Mode::Managed, type_name)?;
        let request = wire::UpgradeRequest {
            type_name: type_name.to_owned(),
            version: stored.schema_version,
            raw: Some(wire::RawState { json: legacy::without_removed_attributes(stored, &schema).into() }),
        };
        let answer: wire::ValueResponse = self.ask(call, Method::UpgradeResourceState, &request).await?;
        Ok(Object {
            value: receive(answer.value, schema.block.ty())?,
            private: stored.private.to_vec(),
            identity: self.upgrade_identity(call, type_name, stored.identity).await?,
        })
    }

    async fn move_from(
        &self,
        call: &Call,
        type_name: &str,
        (source, old_type): (&ProviderSource, &str),
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        let raw = |json: &str| wire::RawState { json: json.into() };
        // Providers know each other by their addresses in Terraform's registry.
        let host = if source.is_public() { ProviderSource::TERRAFORM_HOST } else { &source.host };
        let request = wire::MoveRequest {
            source_provider: ProviderSource { host: host.into(), ..source.clone() }.to_string(),
            source_type_name: old_type.to_owned(),
            source_schema_version: stored.schema_version,
            source_state: Some(raw(stored.json)),
            target_type_name: type_name.to_owned(),
            source_private: stored.private.to_vec(),
            source_identity: stored.identity.map(|it| raw(&it.json)),
            source_identity_version: stored.identity.map_or(0, |it| it.schema_version),
        };
        let answer: wire::MoveResponse = self.ask(call, Method::MoveResourceState, &request).await?;
        let moved = self.object(type_name, (answer.state, answer.private, answer.identity), None).await?;
        if moved.value.is_null() {
            return Err(Problem::unsupported(format!("moving a {old_type} to a {type_name}")).into());
        }
        Ok(moved)
    }

    async fn read(&self, call: &Call, type_name: &str, prior: &Object) -> Result<Object, Problems> {
        let schema = self.schema_of(Mode::Managed, type_name)?;
        let request = wire::ReadRequest {
            type_name: type_name.to_owned(),
            state: send(&prior.value, schema.block.ty()),
            private: prior.private.clone(),
            meta: self.meta(call),
            capabilities: CAPABILITIES,
            identity: self.identity_to_send(type_name, prior.identity.as_ref()).await?,
        };
        let answer: wire::ReadResponse = self.ask(call, Method::ReadResource, &request).await?;
        refuse_deferral(answer.deferred)?;
        let read =
            self.object(type_name, (answer.state, answer.private, answer.identity), Some(prior)).await?;
        Ok(Object { value: legacy::with_empty_blocks(&schema.block, &read.value), ..read })
    }

    async fn plans_destroy(&self, _type_name: &str) -> bool {
        self.catalog.capabilities.plan_destroy
    }

    async fn plan(&self, call: &Call, given: PlanRequest<'_>) -> Result<Planned, Problems> {
        let PlanRequest { type_name, prior, .. } = given;
        let schema = self.schema_of(Mode::Managed, type_name)?;
        let request = wire::PlanRequest {
            type_name: type_name.to_owned(),
            prior: send(&prior.value, schema.block.ty()),
            proposed: send(given.proposed, schema.block.ty()),
            config: send(given.config, schema.block.ty()),
            private: prior.private.clone(),
            meta: self.meta(call),
            capabilities: CAPABILITIES,
            identity: self.identity_to_send(type_name, prior.identity.as_ref()).await?,
        };
        let answer: wire::PlanResponse = self.ask(call, Method::PlanResourceChange, &request).await?;
        refuse_deferral(answer.deferred)?;
        let planned =
            self.object(type_name, (answer.state, answer.private, answer.identity), Some(prior)).await?;
        Ok(Planned {
            requires_replace: answer.requires_replace.iter().map(path).collect(),
            legacy_type_system: answer.legacy_type_system,
            ..planned.into()
        })
    }

    async fn apply(&self, call: &Call, given: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let ApplyRequest { type_name, prior, planned, .. } = given;
        let schema = self.schema_of(Mode::Managed, type_name)?;
        let identity = planned.identity.as_ref().or(prior.identity.as_ref());
        let request = wire::ApplyRequest {
            type_name: type_name.to_owned(),
            prior: send(&prior.value, schema.block.ty()),
            planned: send(&planned.value, schema.block.ty()),
            config: send(given.config, schema.block.ty()),
            private: planned.private.clone(),
            meta: self.meta(call),
            identity: self.identity_to_send(type_name, identity).await?,
        };
        let answer = self.exchange(Method::ApplyResourceChange, &request, &call.cancel).await?;
        let answer = wire::ApplyResponse::decode(answer).map_err(invalid_answer)?;

        // Whatever else went wrong, the object that the provider left must reach state.
        let mut problems = errors_among(call, &answer.diagnostics);
        let value = receive(answer.state, schema.block.ty()).map_err(|it| problems.0.push(it)).ok();
        let received = self.identity_received(type_name, answer.identity).await;
        let received = received.map_err(|it| problems.0.extend(it.0)).ok().flatten();
        let identity = received.or_else(|| identity.cloned());
        match value.map(|value| Object { value, private: answer.private, identity }) {
            Some(object) if problems.0.is_empty() => Ok(object),
            left => Err(ApplyFailure { problems, left: left.filter(|it| !it.value.is_null()) }),
        }
    }

    async fn import(&self, call: &Call, type_name: &str, key: &ImportKey) -> Result<Object, Problems> {
        let mut request = wire::ImportRequest {
            type_name: type_name.to_owned(),
            capabilities: CAPABILITIES,
            ..Default::default()
        };
        match key {
            ImportKey::Id(id) => request.id = id.to_string(),
            ImportKey::Identity(identity) => {
                let unsupported = || Problem::unsupported(format!("importing a {type_name} by identity"));
                let schema = self.identity_schema(type_name).await?.ok_or_else(unsupported)?;
                request.identity = Some(wire::IdentityData { data: send(identity, schema.block.ty()) });
            }
        }
        let answer: wire::ImportResponse = self.ask(call, Method::ImportResourceState, &request).await?;
        refuse_deferral(answer.deferred)?;
        // A few importers add related objects of other types, for which there is no address.
        let (own, related): (Vec<_>, Vec<_>) =
            answer.imported.into_iter().partition(|it| it.type_name == type_name);
        if let Some(other) = related.first() {
            let detail = format!("The provider also found a {}, which is not imported.", other.type_name);
            call.observer.warn(Problem::new("Related objects not imported", detail));
        }
        let [found] = <[_; 1]>::try_from(own).map_err(|own| {
            let detail =
                format!("The provider found {} objects of the type {type_name}, not one.", own.len());
            Problem::new("Cannot import", detail)
        })?;
        self.object(type_name, (found.state, found.private, found.identity), None).await
    }

    async fn read_data(&self, call: &Call, type_name: &str, config: &Value) -> Result<Value, Problems> {
        let schema = self.schema_of(Mode::Data, type_name)?;
        let request = wire::ReadDataRequest {
            type_name: type_name.to_owned(),
            config: send(config, schema.block.ty()),
            meta: self.meta(call),
            capabilities: CAPABILITIES,
        };
        let answer: wire::ValueResponse = self.ask(call, Method::ReadDataSource, &request).await?;
        refuse_deferral(answer.deferred)?;
        Ok(receive(answer.value, schema.block.ty())?)
    }

    async fn open(&self, call: &Call, type_name: &str, config: &Value) -> Result<Ephemeral, Problems> {
        let schema = self.schema_of(Mode::Ephemeral, type_name)?;
        let request = wire::ConfigRequest {
            type_name: type_name.to_owned(),
            config: send(config, schema.block.ty()),
            capabilities: CAPABILITIES,
        };
        let answer: wire::OpenResponse = self.ask(call, Method::OpenEphemeralResource, &request).await?;
        refuse_deferral(answer.deferred)?;
        let object = Object { private: answer.private, ..receive(answer.result, schema.block.ty())?.into() };
        Ok(Ephemeral { object, renew_at: time(answer.renew_at) })
    }

    async fn renew(&self, call: &Call, type_name: &str, open: &Ephemeral) -> Result<Ephemeral, Problems> {
        let request =
            wire::LeaseRequest { type_name: type_name.to_owned(), private: open.object.private.clone() };
        let answer: wire::LeaseResponse = self.ask(call, Method::RenewEphemeralResource, &request).await?;
        let object = Object { private: answer.private, ..open.object.clone() };
        Ok(Ephemeral { object, renew_at: time(answer.renew_at) })
    }

    async fn close(&self, call: &Call, type_name: &str, open: &Ephemeral) -> Result<(), Problems> {
        let request =
            wire::LeaseRequest { type_name: type_name.to_owned(), private: open.object.private.clone() };
        // A lease is given back even when the run is stopping.
        let call = Call { cancel: CancellationToken::new(), ..call.clone() };
        self.ask::<wire::Checked>(&call, Method::CloseEphemeralResource, &request).await.map(drop)
    }

    fn function_names(&self) -> Vec<Str> {
        self.catalog.function_names()
    }

    async fn function(&self, name: &str) -> Result<Option<FunctionSignature>, Problems> {
        Ok(self.catalog.function(name)?)
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, Problem> {
        let signature = self
            .catalog
            .function(name)?
            .ok_or_else(|| Problem::unsupported(format!("the function {name}")))?;
        let result = signature.result.without_optional();
        let mut request = wire::CallFunctionRequest { name: name.to_owned(), arguments: Vec::new() };
        let parameters = signature.parameters.iter().chain(signature.variadic.iter().cycle());
        for (argument, parameter) in arguments.iter().zip(parameters) {
            // For plugins, unlike built-in functions, this covers unknowns at any depth.
            if !parameter.allow_unknown && !argument.is_wholly_known() {
                return Ok(Value::unknown(result));
            }
            request.arguments.push(msgpack::encode(argument, &parameter.ty));
        }
        let client = self.clone();
        let answer = self.session.wait_for(async move {
            client.exchange(Method::CallFunction, &request, &CancellationToken::new()).await
        })?;
        let answer = wire::CallFunctionResponse::decode(answer).map_err(invalid_answer)?;
        match answer.error {
            None => receive(answer.result, &result),
            Some(error) => {
                let argument = error.argument.map(|index| Step::Index(index as usize));
                Err(Problem::new("Error in function call", error.text)
                    .at(Path(argument.into_iter().collect())))
            }
        }
    }
}
