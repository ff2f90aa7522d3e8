//! State in memory, indexed by address. Objects are shared, so a copy costs only its index.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use windlass_provider::{Identity, StoredObject};
use windlass_value::addr::{InstanceAddr, InstanceKey, ProviderConfigAddr, ResourceAddr};
use windlass_value::{Marks, Path, PathMarks, Str, Value};

/// Fields that windlass does not know, as JSON text. They are written back as they were read.
pub(crate) type Foreign = BTreeMap<String, Str>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// No resource here is without instances.
    pub(crate) resources: BTreeMap<ResourceAddr, ResourceState>,
    pub outputs: BTreeMap<Str, Output>,
    pub checks: Vec<CheckResult>,
    pub(crate) foreign: Foreign,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResourceState {
    pub provider: ProviderConfigAddr,
    pub instances: BTreeMap<InstanceKey, Instance>,
    pub(crate) foreign: Foreign,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub current: Option<Arc<Stored>>,
    /// Objects that a replacement has been created for, and that are yet to be destroyed.
    pub deposed: BTreeMap<Str, Arc<Stored>>,
}

/// One remote object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub schema_version: u64,
    /// JSON under that version of the schema.
    pub attributes: Str,
    pub sensitive_paths: Vec<Path>,
    pub private: Vec<u8>,
    pub identity: Option<Identity>,
    pub tainted: bool,
    pub create_before_destroy: bool,
    /// Addresses of resource blocks, sorted. All instances of a block share the list.
    pub dependencies: Arc<[Str]>,
    /// Which instance of the provider configuration, if that has `for_each`.
    pub provider_key: InstanceKey,
    pub foreign: BTreeMap<String, Str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Known, and without marks.
    pub value: Value,
    pub sensitive: bool,
    pub foreign: BTreeMap<String, Str>,
}

/// The outcome of the conditions on one block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub object_kind: String,
    pub config_addr: String,
    pub status: CheckStatus,
    pub objects: Option<Vec<CheckObject>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckObject {
    pub object_addr: String,
    pub status: CheckStatus,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_messages: Vec<String>,
}

/// In order of precedence: several checks together have the greatest status among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Unknown,
    Fail,
    Error,
}

impl Stored {
    pub fn for_provider(&self) -> StoredObject<'_> {
        StoredObject {
            schema_version: self.schema_version,
            json: &self.attributes,
            private: &self.private,
            identity: self.identity.as_ref(),
        }
    }

    pub fn marks(&self) -> PathMarks {
        self.sensitive_paths.iter().map(|path| (path.clone(), Marks::SENSITIVE)).collect()
    }
}

impl Instance {
    pub fn is_empty(&self) -> bool {
        self.current.is_none() && self.deposed.is_empty()
    }

    /// The current object, then each deposed one with its key.
    pub fn objects(&self) -> impl Iterator<Item = (Option<&Str>, &Arc<Stored>)> {
        let deposed = self.deposed.iter().map(|(key, object)| (Some(key), object));
        self.current.iter().map(|object| (None, object)).chain(deposed)
    }

    pub fn object(&self, deposed: Option<&Str>) -> Option<&Arc<Stored>> {
        deposed.map_or(self.current.as_ref(), |key| self.deposed.get(key))
    }

    /// Sets or removes the current object, or a deposed one.
    pub fn set(&mut self, deposed: Option<&Str>, object: Option<Arc<Stored>>) {
        match (deposed, object) {
            (None, object) => self.current = object,
            (Some(key), Some(object)) => drop(self.deposed.insert(key.clone(), object)),
            (Some(key), None) => drop(self.deposed.remove(key)),
        }
    }
}

impl State {
    pub fn resources(&self) -> &BTreeMap<ResourceAddr, ResourceState> {
        &self.resources
    }

    pub fn instance(&self, addr: &InstanceAddr) -> Option<&Instance> {
        self.resources.get(&addr.parent)?.instances.get(&addr.key)
    }

    pub fn instances(&self) -> impl Iterator<Item = (InstanceAddr, &Instance)> {
        self.resources.iter().flat_map(|(addr, resource)| {
            resource.instances.iter().map(|(key, instance)| (addr.instance(key.clone()), instance))
        })
    }

    /// Replaces an instance; an empty one is removed. A provider that is the stored one under
    /// another spelling leaves the stored spelling in place.
    pub fn put(&mut self, addr: &InstanceAddr, provider: &ProviderConfigAddr, instance: Instance) {
        if instance.is_empty() {
            self.take(addr);
            return;
        }
        let resource = self.resources.entry(addr.parent.clone()).or_insert_with(|| ResourceState {
            provider: provider.clone(),
            instances: BTreeMap::new(),
            foreign: Foreign::new(),
        });
        if resource.provider != *provider {
            resource.provider = provider.clone();
        }
        resource.instances.insert(addr.key.clone(), instance);
    }

    /// Gives a resource to another provider, or to the same under another spelling.
    pub fn set_provider(&mut self, addr: &ResourceAddr, provider: ProviderConfigAddr) {
        if let Some(resource) = self.resources.get_mut(addr) {
            resource.provider = provider;
        }
    }

    /// Removes an instance, and returns it with its provider.
    pub fn take(&mut self, addr: &InstanceAddr) -> Option<(ProviderConfigAddr, Instance)> {
        let resource = self.resources.get_mut(&addr.parent)?;
        let taken = (resource.provider.clone(), resource.instances.remove(&addr.key)?);
        if resource.instances.is_empty() {
            self.resources.remove(&addr.parent);
        }
        Some(taken)
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.is_empty()
    }
}
