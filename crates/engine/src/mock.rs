//! What stands in for a provider in a test. It validates as the real one does, and makes nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Block, Call, Ephemeral, Object, PlanRequest, Planned, Problem, Problems,
    Provider, Schema,
};
use windlass_value::addr::Mode;
use windlass_value::{Str, Type, Value, convert};

/// Serves one resource block.
pub struct Mock {
    pub real: Arc<dyn Provider>,
    pub schema: Arc<Schema>,
    /// Values for computed attributes. The rest are made up.
    pub given: Value,
}

/// The same for every object of a type, so that a second plan finds nothing to change.
fn invented(ty: &Type, seed: &str) -> Value {
    match ty {
        Type::Bool => false.into(),
        Type::Number => 0_i64.into(),
        Type::String => {
            let mut hasher = DefaultHasher::new();
            seed.hash(&mut hasher);
            format!("m{:010x}", hasher.finish() >> 24).into()
        }
        Type::List(element) => Value::list((**element).clone(), []),
        Type::Set(element) => Value::set((**element).clone(), []),
        Type::Map(element) => Value::map::<Str>((**element).clone(), []),
        Type::Object(attributes) => Value::object(
            attributes.iter().map(|it| (it.name.clone(), invented(&it.ty, &format!("{seed}.{}", it.name)))),
        ),
        Type::Tuple(_) | Type::Dynamic => Value::null(ty.clone()),
    }
}

/// `config` with a value for each computed attribute that it leaves null.
fn completed(schema: &Block, config: &Value, given: &Value, seed: &str) -> Result<Value, Problem> {
    if config.as_fields().is_none() {
        return Ok(config.clone());
    }
    let invalid =
        |name: &str, why: &str| Problem::new(format!("Invalid mock or override field `{name}`"), why);
    let mut fields = Vec::new();
    for (name, value) in given.fields().iter().filter(|(name, _)| !schema.blocks.contains_key(name)) {
        let attribute = schema
            .attributes
            .get(name)
            .ok_or_else(|| invalid(name, "The resource has no such attribute."))?;
        if !attribute.computed || !config.attr(name).is_null() {
            return Err(invalid(
                name,
                "Only a computed attribute that the configuration leaves unset can be given.",
            ));
        }
        let converted = convert(value, &attribute.ty)
            .map_err(|error| invalid(name, &format!("The value has the wrong type: {error}.")));
        fields.push((name.clone(), converted?));
    }
    let open = schema
        .attributes
        .iter()
        .filter(|(name, it)| it.computed && config.attr(name).is_null() && given.get(name).is_none());
    fields.extend(
        open.map(|(name, it)| (name.clone(), invented(&it.ty.without_optional(), &format!("{seed}.{name}")))),
    );
    for (name, nested) in &schema.blocks {
        let mut failure = None;
        let complete = |one: &Value| {
            completed(&nested.block, one, given.attr(name), &format!("{seed}.{name}")).unwrap_or_else(
                |problem| {
                    failure = Some(problem);
                    one.clone()
                },
            )
        };
        fields.push((name.clone(), nested.map_objects(config.attr(name), complete)));
        failure.map_or(Ok(()), Err)?;
    }
    Ok(config.with_fields(fields))
}

#[async_trait]
impl Provider for Mock {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        self.real.provider_schema().await
    }

    async fn schema(&self, _: Mode, _: &str) -> Result<Option<Arc<Schema>>, Problems> {
        Ok(Some(self.schema.clone()))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        self.real.type_names(mode).await
    }

    async fn validate(
        &self,
        call: &Call,
        mode: Mode,
        type_name: &str,
        config: &Value,
    ) -> Result<(), Problems> {
        self.real.validate(call, mode, type_name, config).await
    }

    async fn plan(&self, call: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        let object = Object::from(self.read_data(call, request.type_name, request.config).await?);
        Ok(Planned { legacy_type_system: true, ..object.into() })
    }

    async fn apply(&self, _: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        Ok(request.planned.clone())
    }

    async fn read_data(&self, _: &Call, type_name: &str, config: &Value) -> Result<Value, Problems> {
        Ok(completed(&self.schema.block, config, &self.given, type_name)?)
    }

    async fn open(&self, call: &Call, type_name: &str, config: &Value) -> Result<Ephemeral, Problems> {
        Ok(Ephemeral { object: self.read_data(call, type_name, config).await?.into(), renew_at: None })
    }
}
