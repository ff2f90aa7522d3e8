use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use super::{AddrError, ModulePath};
use crate::Str;

/// Where a provider comes from: `registry.opentofu.org/hashicorp/helm`.
///
/// The OpenTofu and Terraform registries name the same providers, so they compare as equal while
/// each keeps its spelling.
#[derive(Clone, Debug)]
pub struct ProviderSource {
    pub host: Str,
    pub namespace: Str,
    pub name: Str,
}

impl ProviderSource {
    pub const DEFAULT_HOST: &str = "registry.opentofu.org";
    pub const TERRAFORM_HOST: &str = "registry.terraform.io";

    /// The provider that a local name stands for when no source is given.
    pub fn implied(local_name: &str) -> Self {
        let (host, namespace) = if local_name == "terraform" {
            ("terraform.io", "builtin")
        } else {
            (Self::DEFAULT_HOST, "hashicorp")
        };
        Self { host: host.into(), namespace: namespace.into(), name: local_name.into() }
    }

    pub fn is_builtin(&self) -> bool {
        &*self.host == "terraform.io" && &*self.namespace == "builtin"
    }

    /// Whether the host is one of the two public registries.
    pub fn is_public(&self) -> bool {
        matches!(&*self.host, Self::DEFAULT_HOST | Self::TERRAFORM_HOST)
    }

    /// The address without the host where that is a public registry.
    pub fn short(&self) -> String {
        if self.is_public() { format!("{}/{}", self.namespace, self.name) } else { self.to_string() }
    }

    fn identity(&self) -> (&str, &str, &str) {
        (if self.is_public() { Self::DEFAULT_HOST } else { &self.host }, &self.namespace, &self.name)
    }
}

impl PartialEq for ProviderSource {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for ProviderSource {}

impl Hash for ProviderSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Ord for ProviderSource {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for ProviderSource {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

impl FromStr for ProviderSource {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        let invalid = || AddrError::new(text, "a provider source of the form [HOST/]NAMESPACE/NAME");
        let lower = text.to_lowercase();
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (Self::DEFAULT_HOST, "hashicorp", name),
            [namespace, name] => (Self::DEFAULT_HOST, namespace, name),
            [host, namespace, name] => (host.strip_suffix(":443").unwrap_or(host), namespace, name),
            _ => return Err(invalid()),
        };
        let is_label = |part: &str| {
            part.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric))
        };
        let is_host = host.split(['.', ':']).all(|part| is_label(&part.replace("--", "-")));
        if !(is_host && is_label(namespace) && is_label(name)) {
            return Err(invalid());
        }
        Ok(Self { host: host.into(), namespace: namespace.into(), name: name.into() })
    }
}

/// A provider configuration: `module.m.provider["host/namespace/name"].alias`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderConfigAddr {
    pub module: ModulePath,
    pub source: ProviderSource,
    pub alias: Option<Str>,
}

impl fmt::Display for ProviderConfigAddr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.unkeyed().write_prefix(out)?;
        write!(out, "provider[\"{}\"]", self.source)?;
        self.alias.as_ref().map_or(Ok(()), |alias| write!(out, ".{alias}"))
    }
}
