//! State with its objects decoded, and the tree of modules that `show -json` makes of objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use windlass_config::LANGUAGE_VERSION;
use windlass_engine::Schemas;
use windlass_provider::Schema;
use windlass_state::{CheckResult, Output, State, Stored};
use windlass_value::addr::{InstanceAddr, InstanceKey, ModuleInstance, ProviderSource};
use windlass_value::{Str, Type, Value, json};

use super::is_false;
use super::value::{Plain, Secrets};
use crate::{Outcome, error};

/// A stored object as a value, with its marks.
pub struct Decoded<'a> {
    pub addr: InstanceAddr,
    pub deposed: Option<&'a Str>,
    pub provider: &'a ProviderSource,
    pub stored: &'a Stored,
    pub schema: Arc<Schema>,
    pub value: Value,
}

/// Objects with no schema in `schemas` are left out.
pub fn decode<'a>(state: &'a State, schemas: &Schemas) -> Outcome<Vec<Decoded<'a>>> {
    let mut decoded = Vec::new();
    for (parent, resource) in state.resources() {
        let provider = &resource.provider.source;
        let Some(schema) = schemas.get(provider, &parent.resource) else { continue };
        for (key, instance) in &resource.instances {
            for (deposed, stored) in instance.objects() {
                let addr = parent.instance(key.clone());
                let value = json::decode_dropping_extra(&stored.attributes, schema.block.ty()).map_err(|cause| {
                    let detail = format!("{addr} does not fit the provider's schema: {cause}. Run `windlass apply -refresh-only` to upgrade it.");
                    error("Failed to read an object in the state", detail)
                })?;
                let value = schema
                    .block
                    .mark_sensitive(&schema.block.mark_masked(&value.with_path_marks(&stored.marks())));
                decoded.push(Decoded { addr, deposed, provider, stored, schema: schema.clone(), value });
            }
        }
    }
    Ok(decoded)
}

/// The fields that name a resource instance.
#[derive(Serialize)]
pub struct Naming {
    address: InstanceAddr,
    mode: &'static str,
    r#type: Str,
    name: Str,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<Plain>,
    provider_name: String,
}

impl Naming {
    pub fn new(addr: &InstanceAddr, provider: &ProviderSource) -> Self {
        let resource = addr.resource();
        let index = match &addr.key {
            InstanceKey::None => None,
            InstanceKey::Index(index) => Some(Plain((*index).into())),
            InstanceKey::Name(name) => Some(Plain(name.clone().into())),
        };
        let (mode, r#type, name) =
            (resource.mode.keyword(), resource.type_name.clone(), resource.name.clone());
        Self { address: addr.clone(), mode, r#type, name, index, provider_name: provider.to_string() }
    }
}

#[derive(Serialize)]
pub struct Object {
    #[serde(flatten)]
    naming: Naming,
    schema_version: u64,
    values: Plain,
    sensitive_values: Secrets,
    #[serde(skip_serializing_if = "<[Str]>::is_empty")]
    depends_on: Arc<[Str]>,
    #[serde(skip_serializing_if = "is_false")]
    tainted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed_key: Option<Str>,
}

impl Object {
    pub fn new(naming: Naming, schema_version: u64, value: &Value) -> Self {
        let (values, sensitive_values) = (Plain(value.clone()), Secrets(value.clone()));
        Self {
            naming,
            schema_version,
            values,
            sensitive_values,
            depends_on: Arc::default(),
            tainted: false,
            deposed_key: None,
        }
    }
}

#[derive(Default, Serialize)]
pub struct Module {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<Object>,
    #[serde(skip_serializing_if = "ModuleInstance::is_root")]
    address: ModuleInstance,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "without_keys")]
    child_modules: BTreeMap<ModuleInstance, Module>,
}

fn without_keys<S: serde::Serializer>(
    modules: &BTreeMap<ModuleInstance, Module>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(modules.values())
}

impl FromIterator<Object> for Module {
    fn from_iter<Objects: IntoIterator<Item = Object>>(objects: Objects) -> Self {
        let mut root = Self::default();
        for object in objects {
            let path = object.naming.address.module();
            let home =
                (1..=path.0.len()).map(|depth| path.ancestor(depth)).fold(&mut root, |outer, address| {
                    outer
                        .child_modules
                        .entry(address.clone())
                        .or_insert_with(|| Self { address, ..Self::default() })
                });
            home.resources.push(object);
        }
        root
    }
}

#[derive(Serialize)]
pub struct OutputValue {
    sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<Type>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Plain>,
}

impl OutputValue {
    pub fn new(value: &Value, sensitive: bool) -> Self {
        let known = Some(value).filter(|it| it.is_wholly_known());
        Self { sensitive, r#type: known.map(|it| it.ty().clone()), value: known.cloned().map(Plain) }
    }
}

pub fn outputs(outputs: &BTreeMap<Str, Output>) -> BTreeMap<Str, OutputValue> {
    outputs.iter().map(|(name, it)| (name.clone(), OutputValue::new(&it.value, it.sensitive))).collect()
}

#[derive(Serialize)]
pub struct Values {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<Str, OutputValue>,
    pub root_module: Module,
}

#[derive(Serialize)]
pub struct Document {
    format_version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    terraform_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<serde_json::Value>,
}

pub fn describe(state: &State, objects: &[Decoded<'_>]) -> Document {
    let object = |it: &Decoded<'_>| Object {
        depends_on: it.stored.dependencies.clone(),
        tainted: it.stored.tainted,
        deposed_key: it.deposed.cloned(),
        ..Object::new(Naming::new(&it.addr, it.provider), it.stored.schema_version, &it.value)
    };
    let values =
        || Values { outputs: outputs(&state.outputs), root_module: objects.iter().map(object).collect() };
    Document {
        format_version: "1.0",
        terraform_version: (!state.is_empty()).then(|| LANGUAGE_VERSION.to_string()),
        values: (!state.is_empty()).then(values),
        checks: checks(&state.checks),
    }
}

pub fn checks(results: &[CheckResult]) -> Vec<serde_json::Value> {
    use serde_json::json;
    let describe = |result: &CheckResult| {
        let instance = |it: &windlass_state::CheckObject| {
            let mut instance = json!({"address": {"to_display": it.object_addr}, "status": it.status});
            if !it.failure_messages.is_empty() {
                instance["problems"] =
                    it.failure_messages.iter().map(|message| json!({"message": message})).collect();
            }
            instance
        };
        let kind = if result.object_kind == "output" { "output_value" } else { &result.object_kind };
        let mut address = json!({"kind": kind, "to_display": result.config_addr});
        let mut names: Vec<_> = result.config_addr.split('.').collect();
        address["name"] = names.pop().into();
        let keyword = names.pop();
        if kind == "resource" {
            address["type"] = keyword.into();
            let is_data = names.len() % 2 == 1;
            address["mode"] = names.pop_if(|_| is_data).unwrap_or("managed").into();
        }
        if !names.is_empty() {
            address["module"] = names.join(".").into();
        }
        let instances: Vec<_> = result.objects.iter().flatten().map(instance).collect();
        json!({"address": address, "status": result.status, "instances": instances})
    };
    results.iter().map(describe).collect()
}
