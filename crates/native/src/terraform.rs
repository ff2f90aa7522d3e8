//! The built-in `terraform` provider, with its `terraform_data` resource, its data source and its functions.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use windlass_lang::{CallError, decode_tfvars, encode_expr, encode_tfvars};
use windlass_provider::{
    ApplyFailure, ApplyRequest, Attribute, Block, Call, FunctionSignature, ImportKey, Object, PlanRequest,
    Planned, Problem, Problems, Provider, Schema, StoredObject,
};
use windlass_state::Encryption;
use windlass_value::addr::{Mode, ProviderSource};
use windlass_value::{Path, Step, Str, Type, Value, json};

use crate::remote_state;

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

/// Gives the encryption of the state that a `terraform_remote_state` block reads, by that block's name.
pub type RemoteEncryption = Arc<dyn Fn(&str) -> Encryption + Send + Sync>;

pub struct Builtin(pub RemoteEncryption);

#[async_trait]
impl Provider for Builtin {
    async fn provider_schema(&self) -> Result<Arc<Schema>, Problems> {
        Ok(Arc::default())
    }

    async fn schema(&self, mode: Mode, type_name: &str) -> Result<Option<Arc<Schema>>, Problems> {
        if mode == Mode::Data && type_name == remote_state::TYPE {
            return Ok(Some(remote_state::SCHEMA.clone()));
        }
        Ok((mode == Mode::Managed && type_name == DATA).then(|| DATA_SCHEMA.clone()))
    }

    async fn type_names(&self, mode: Mode) -> Vec<Str> {
        match mode {
            Mode::Managed => vec![DATA.into()],
            Mode::Data => vec![remote_state::TYPE.into()],
            Mode::Ephemeral => Vec::new(),
        }
    }

    async fn read_data(&self, call: &Call, _: &str, config: &Value) -> Result<Value, Problems> {
        let addr = call.addr.as_ref().map(ToString::to_string).unwrap_or_default();
        let name = addr.replacen(&format!("data.{}.", remote_state::TYPE), "", 1);
        let (config, encryption) = (config.clone(), (self.0)(name.strip_prefix("module.").unwrap_or(&name)));
        Ok(windlass_system::blocking(move || remote_state::read(&config, &encryption)).await?)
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
            true if input.is_null() => input.clone(),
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

    fn function_names(&self) -> Vec<Str> {
        ["decode_tfvars", "encode_expr", "encode_tfvars"].map(Str::from).into()
    }

    async fn function(&self, name: &str) -> Result<Option<FunctionSignature>, Problems> {
        let (parameter, ty, result) = match name {
            "encode_tfvars" | "encode_expr" => ("value", Type::Dynamic, Type::String),
            "decode_tfvars" => ("src", Type::String, Type::Dynamic),
            _ => return Ok(None),
        };
        Ok(Some(FunctionSignature::unary(parameter, ty, true, result)))
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, Problem> {
        let result = match (name, arguments) {
            ("decode_tfvars", [text]) if !text.is_known() => Ok(Value::dynamic()),
            ("decode_tfvars", [text]) => text
                .as_str()
                .ok_or_else(|| CallError::argument(0, "must not be null"))
                .and_then(decode_tfvars),
            (_, [value]) if !value.is_wholly_known() => Ok(Value::unknown_not_null(Type::String)),
            ("encode_tfvars", [value]) => encode_tfvars(value),
            ("encode_expr", [value]) => encode_expr(value),
            _ => return Err(Problem::unsupported(format!("the function {name}"))),
        };
        result.map_err(|error| {
            let path = Path(error.argument_index().map(Step::Index).into_iter().collect());
            Problem::new("Invalid function argument", error).at(path)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_survive_encoding_and_unknowns_pass_through() {
        let call = |name, argument| {
            Builtin(Arc::new(|_| Encryption::default())).call_function(name, &[argument]).unwrap()
        };
        let variables = Value::object([("size", Value::from(2_i64))]);
        assert_eq!(call("encode_tfvars", variables.clone()), "size = 2\n".into());
        assert_eq!(call("decode_tfvars", "size = 2\n".into()), variables);
        assert_eq!(call("encode_expr", Value::NULL), "null".into());
        assert!(!call("encode_expr", Value::tuple([Value::dynamic()])).is_known());
    }
}
