use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use windlass_provider::Identity;
use windlass_value::addr::{InstanceKey, ProviderConfigAddr, Resource, ResourceAddr};
use windlass_value::{Path, Step, Str, Type, json};

use super::fields::{Fields, missing};
use super::{Snapshot, Version};
use crate::encryption::EncryptionError;
use crate::{Instance, Output, ResourceState, State, StateError, Stored};

fn malformed(reason: impl ToString) -> StateError {
    StateError::Malformed(reason.to_string())
}

impl Snapshot {
    /// An empty file is an empty state.
    pub fn decode(bytes: &[u8]) -> Result<Self, StateError> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let text = str::from_utf8(bytes).map_err(malformed)?;
        let mut file = Fields::of_file(text.strip_prefix('\u{feff}').unwrap_or(text))?;
        if file.take("encrypted_data").is_some() {
            return Err(EncryptionError::NoMethod.into());
        }
        match file.required("version")? {
            4 => file.take("terraform_version"),
            other => return Err(StateError::Format(other)),
        };
        let version = Version { lineage: file.or_default("lineage")?, serial: file.or_default("serial")? };
        let mut state = State { checks: file.or_default("check_results")?, ..State::default() };
        for (name, fields) in file.or_default::<BTreeMap<Str, Fields>>("outputs")? {
            state.outputs.insert(name, output(fields)?);
        }
        let mut reader = ObjectReader::default();
        for fields in std::mem::take(&mut file.listed) {
            if let Some((addr, resource)) = reader.resource(fields)?
                && state.resources.insert(addr.clone(), resource).is_some()
            {
                return Err(malformed(format!("it holds {addr} twice")));
            }
        }
        state.foreign = file.rest();
        Ok(Self { version, state })
    }
}

fn output(mut fields: Fields) -> Result<Output, StateError> {
    let ty: Type = fields.required("type")?;
    let text = fields.take("value").map_or("null", RawValue::get);
    let value = json::decode_typed(text, &ty).map_err(malformed)?;
    Ok(Output { value, sensitive: fields.or_default("sensitive")?, foreign: fields.rest() })
}

/// Reads what [`super::write_instance`] wrote.
pub fn instance(objects: &str) -> Result<Instance, StateError> {
    let (mut reader, mut instance) = (ObjectReader::default(), Instance::default());
    for mut fields in serde_json::from_str::<Vec<Fields>>(objects)? {
        let deposed = fields.optional("deposed")?;
        instance.set(deposed.as_ref(), Some(reader.object(fields, &mut None)?));
    }
    Ok(instance)
}

/// Keeps one copy of each list of dependencies.
#[derive(Default)]
struct ObjectReader<'a> {
    dependencies: HashMap<&'a str, Arc<[Str]>>,
}

impl<'a> ObjectReader<'a> {
    fn resource(
        &mut self,
        mut fields: Fields<'a>,
    ) -> Result<Option<(ResourceAddr, ResourceState)>, StateError> {
        let resource = Resource {
            mode: fields.required("mode")?,
            type_name: fields.required("type")?,
            name: fields.required("name")?,
        };
        let addr = ResourceAddr { module: fields.or_default("module")?, resource };
        // The keys of the instances say the same.
        fields.take("each");
        let mut provider: Option<ProviderConfigAddr> = fields.optional("provider")?;
        let mut instances = BTreeMap::<InstanceKey, Instance>::new();
        for mut object in std::mem::take(&mut fields.listed) {
            let key: InstanceKey = object.or_default("index_key")?;
            let deposed: Option<Str> = object.optional("deposed")?;
            let instance = instances.entry(key.clone()).or_default();
            if instance.object(deposed.as_ref()).is_some() {
                return Err(malformed(format!("it holds {addr}{key} twice")));
            }
            instance.set(deposed.as_ref(), Some(self.object(object, &mut provider)?));
        }
        if instances.is_empty() {
            return Ok(None);
        }
        let provider = provider.ok_or_else(|| malformed(format!("{addr} has no provider")))?;
        Ok(Some((addr, ResourceState { provider, instances, foreign: fields.rest() })))
    }

    fn object(
        &mut self,
        mut fields: Fields<'a>,
        provider: &mut Option<ProviderConfigAddr>,
    ) -> Result<Arc<Stored>, StateError> {
        let mut provider_key = InstanceKey::None;
        if let Some(text) = fields.optional::<String>("provider")? {
            let (config, key) = ProviderConfigAddr::parse_with_key(&text).map_err(malformed)?;
            (*provider, provider_key) = (Some(config), key);
        }
        if fields.take("attributes_flat").is_some() {
            return Err(malformed(
                "it holds an object from Terraform 0.11 (attributes_flat). Refresh it once with tofu",
            ));
        }
        let identity = match fields.take("identity") {
            Some(raw) => Some(Identity {
                schema_version: fields.or_default("identity_schema_version")?,
                json: raw.get().into(),
            }),
            None => None,
        };
        let listed = fields.take("dependencies").map_or("[]", RawValue::get);
        let dependencies = match self.dependencies.get(listed) {
            Some(shared) => shared.clone(),
            None => self.dependencies.entry(listed).or_insert(serde_json::from_str(listed)?).clone(),
        };
        let paths = fields.or_default::<Vec<Vec<StoredStep>>>("sensitive_attributes")?;
        Ok(Arc::new(Stored {
            schema_version: fields.or_default("schema_version")?,
            attributes: fields.take("attributes").ok_or_else(|| missing("attributes"))?.get().into(),
            sensitive_paths: paths.into_iter().map(path).collect(),
            private: BASE64_STANDARD.decode(fields.or_default::<String>("private")?).map_err(malformed)?,
            identity,
            tainted: match &*fields.or_default::<String>("status")? {
                "" => false,
                "tainted" => true,
                other => return Err(malformed(format!("an object has the unknown status {other:?}"))),
            },
            create_before_destroy: fields.or_default("create_before_destroy")?,
            dependencies,
            provider_key,
            foreign: fields.rest(),
        }))
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
enum StoredStep {
    GetAttr(Str),
    Index { value: serde_json::Value },
}

/// A step into a set names a whole element. The path stops before it, since marks apply to the set.
fn path(steps: Vec<StoredStep>) -> Path {
    let step = |step| match step {
        StoredStep::GetAttr(name) => Some(Step::Attr(name)),
        StoredStep::Index { value } => {
            let index = || value.as_u64().and_then(|index| usize::try_from(index).ok()).map(Step::Index);
            value.as_str().map(|key| Step::Key(key.into())).or_else(index)
        }
    };
    Path(steps.into_iter().map_while(step).collect())
}
