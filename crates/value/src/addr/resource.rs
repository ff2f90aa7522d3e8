use std::fmt;

use serde::{Deserialize, Serialize};

use super::{InstanceKey, ModuleInstance, ModulePath};
use crate::Str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Data,
    Ephemeral,
    Managed,
}

impl Mode {
    /// How state and plans spell it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Managed => "managed",
        }
    }

    /// What a block of this mode is called in messages.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Data => "data source",
            Self::Ephemeral => "ephemeral resource",
            Self::Managed => "resource",
        }
    }
}

/// A resource block within its module: `data.a.b`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub mode: Mode,
    pub type_name: Str,
    pub name: Str,
}

/// The local name of the provider that a resource type implies.
pub fn implied_provider(type_name: &str) -> String {
    type_name.split('_').next().unwrap_or_default().to_lowercase()
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.mode {
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
            Mode::Managed => "",
        };
        write!(out, "{prefix}{}.{}", self.type_name, self.name)
    }
}

/// A resource block in the configuration: `module.m.a.b`. Dependencies are between these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockAddr {
    pub module: ModulePath,
    pub resource: Resource,
}

impl fmt::Display for BlockAddr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.unkeyed().write_prefix(out)?;
        self.resource.fmt(out)
    }
}

/// A resource block in one module instance: `module.m[0].a.b`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceAddr {
    pub module: ModuleInstance,
    pub resource: Resource,
}

impl ResourceAddr {
    pub fn block(&self) -> BlockAddr {
        BlockAddr { module: self.module.path(), resource: self.resource.clone() }
    }

    pub fn instance(&self, key: InstanceKey) -> InstanceAddr {
        InstanceAddr { parent: self.clone(), key }
    }
}

impl fmt::Display for ResourceAddr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.write_prefix(out)?;
        self.resource.fmt(out)
    }
}

/// One instance of a resource: `module.m[0].a.b["x"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceAddr {
    pub parent: ResourceAddr,
    pub key: InstanceKey,
}

impl InstanceAddr {
    pub fn module(&self) -> &ModuleInstance {
        &self.parent.module
    }

    pub fn resource(&self) -> &Resource {
        &self.parent.resource
    }
}

impl fmt::Display for InstanceAddr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.parent, self.key)
    }
}

/// A module or a resource, as `-target` and `moved` name them. A last key that is left out stands
/// for every instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Module(ModuleInstance),
    Resource(InstanceAddr),
}

impl Target {
    /// Whether any step names an instance.
    pub fn has_keys(&self) -> bool {
        let (module, key) = match self {
            Self::Module(module) => (module, &InstanceKey::None),
            Self::Resource(addr) => (addr.module(), &addr.key),
        };
        module.0.iter().map(|step| &step.key).chain([key]).any(|key| !key.is_none())
    }

    /// An address that is relative to a module, as seen from the root.
    #[must_use]
    pub fn within(&self, outer: &ModuleInstance) -> Self {
        let join =
            |inner: &ModuleInstance| ModuleInstance(outer.0.iter().chain(inner.0.iter()).cloned().collect());
        match self {
            Self::Module(module) => Self::Module(join(module)),
            Self::Resource(addr) => {
                let parent = ResourceAddr { module: join(addr.module()), resource: addr.resource().clone() };
                Self::Resource(parent.instance(addr.key.clone()))
            }
        }
    }

    pub fn contains(&self, addr: &InstanceAddr) -> bool {
        match self {
            Self::Resource(own) => own.parent == addr.parent && (own.key.is_none() || own.key == addr.key),
            Self::Module(own) => {
                let (own, theirs) = (&own.0, &addr.module().0);
                own.len() <= theirs.len()
                    && own.iter().zip(theirs.iter()).enumerate().all(|(at, (step, other))| {
                        step == other
                            || (at + 1 == own.len() && step.key.is_none() && step.name == other.name)
                    })
            }
        }
    }

    /// Whether some instance of the block could be in the target.
    pub fn touches(&self, block: &BlockAddr) -> bool {
        match self {
            Self::Resource(own) => own.parent.block() == *block,
            Self::Module(own) => block.module.0.starts_with(&own.path().0),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(module) => module.fmt(out),
            Self::Resource(instance) => instance.fmt(out),
        }
    }
}
