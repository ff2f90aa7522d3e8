use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Str, Value, hcl_quote};

/// Which instance of a block: by `count`, by `for_each`, or its only one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum InstanceKey {
    #[default]
    None,
    Index(usize),
    Name(Str),
}

impl InstanceKey {
    pub fn is_none(&self) -> bool {
        *self == Self::None
    }

    /// The key that a known string or whole number stands for.
    pub fn from_value(value: &Value) -> Option<Self> {
        let index = || value.as_number()?.to_usize().map(Self::Index);
        value.as_shared_str().cloned().map(Self::Name).or_else(index)
    }
}

impl fmt::Display for InstanceKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Index(index) => write!(out, "[{index}]"),
            Self::Name(name) => write!(out, "[{}]", hcl_quote(name)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: Str,
    pub key: InstanceKey,
}

/// A module in the configuration: `module.a.module.b`. The root is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModulePath(pub Arc<[Str]>);

impl ModulePath {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    #[must_use]
    pub fn child(&self, name: &Str) -> Self {
        Self(self.0.iter().chain([name]).cloned().collect())
    }

    /// The instance with no keys.
    pub fn unkeyed(&self) -> ModuleInstance {
        ModuleInstance(
            self.0.iter().map(|name| ModuleStep { name: name.clone(), key: InstanceKey::None }).collect(),
        )
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unkeyed().fmt(out)
    }
}

/// An instance of a module: `module.a[0].module.b["x"]`. The root is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleInstance(pub Arc<[ModuleStep]>);

impl ModuleInstance {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    #[must_use]
    pub fn child(&self, name: &Str, key: InstanceKey) -> Self {
        Self(self.0.iter().cloned().chain([ModuleStep { name: name.clone(), key }]).collect())
    }

    /// The instance `depth` calls below the root on the way to this one.
    #[must_use]
    pub fn ancestor(&self, depth: usize) -> Self {
        if depth >= self.0.len() { self.clone() } else { Self(self.0[..depth].into()) }
    }

    pub fn path(&self) -> ModulePath {
        ModulePath(self.0.iter().map(|step| step.name.clone()).collect())
    }

    /// Writes the address as the start of a longer one.
    pub(super) fn write_prefix(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_root() { Ok(()) } else { write!(out, "{self}.") }
    }
}

impl fmt::Display for ModuleInstance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, ModuleStep { name, key })| {
            write!(out, "{}module.{name}{key}", if at == 0 { "" } else { "." })
        })
    }
}
