//! The built-in `terraform` provider, with its `terraform_data` resource.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use windlass_provider::{
    ApplyFailure, ApplyRequest, Attribute, Block, Call, ImportKey, Object, PlanRequest, Planned, Problem,
    Problems, Provider, Schema, StoredObject,
};
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Path, Str, Type, Value, json};

const DATA: &str = "terraform_data";

static DATA_SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let block = Block::new([
        ("id", Attribute::computed(Type::String)),
        ("input", Attribute::optional(Type::Dynamic)),
        ("output", Attribute::computed(Type::Dynamic)),
        ("triggers_replace", Attribute::optional(Type::Dynamic)),
    ]);
    Arc::new(Schema { version: 0, block })
});

pub struct Builtin;

#[async_trait]
impl Provider for Builtin {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(Arc::default())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        if mode == Mode::Data && type_name == "terraform_remote_state" {
            let detail = "windlass does not implement the data source terraform_remote_state.";
            return Err(Problem::new("Not implemented", detail).into());
        }
        Ok((mode == Mode::Managed && type_name == DATA).then(|| DATA_SCHEMA.clone()))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        if mode == Mode::Managed { vec![DATA.into()] } else { Vec::new() }
    }

    async fn move_from(
        &self,
        _: &Call,
        _: &str,
        (source, old_type): (&ProviderSource, &str),
        stored: StoredObject<'_>,
    ) -> Result<Object, Problems> {
        if *source != ProviderSource::implied("null") || old_type != "null_resource" {
            return Err(Problem::unsupported(format!("moving a {old_type} to a {DATA}")).into());
        }
        let old = json::decode_implied(stored.json)
            .map_err(|error| Problem::new("Invalid object in state", error))?;
        let kept = [("id", old.attr("id").clone()), ("triggers_replace", old.attr("triggers").clone())];
        Ok(DATA_SCHEMA.block.empty_value().with_fields(kept).into())
    }

    async fn plan(&self, _: &Call, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        let (prior, proposed) = (&request.prior.value, request.proposed);
        let changes = |name| prior.attr(name) != proposed.attr(name);
        let is_new = prior.is_null() || changes("triggers_replace");
        let input = proposed.attr("input");
        let output = match is_new {
            true if input.is_null() => Value::NULL,
            false if !changes("input") => proposed.attr("output").clone(),
            _ => Value::unknown(input.ty().clone()),
        };
        let id = if is_new { Value::unknown_not_null(Type::String) } else { proposed.attr("id").clone() };
        let mut planned = Planned::from(Object::from(proposed.with_fields([("id", id), ("output", output)])));
        if is_new && !prior.is_null() {
            planned.requires_replace.push(Path::attr("triggers_replace"));
        }
        Ok(planned)
    }

    async fn apply(&self, _: &Call, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let planned = &request.planned.value;
        if planned.is_null() {
            return Ok(planned.clone().into());
        }
        let id = (!planned.attr("id").is_known()).then(|| ("id", uuid::Uuid::new_v4().to_string().into()));
        let output = (!planned.attr("output").is_known()).then(|| ("output", planned.attr("input").clone()));
        Ok(planned.with_fields(id.into_iter().chain(output)).into())
    }

    async fn import(&self, _: &Call, _: &str, key: &ImportKey) -> Result<Object, Problems> {
        match key {
            ImportKey::Id(id) => {
                Ok(DATA_SCHEMA.block.empty_value().with_fields([("id", id.clone().into())]).into())
            }
            ImportKey::Identity(_) => Err(Problem::unsupported("importing by identity").into()),
        }
    }
}
