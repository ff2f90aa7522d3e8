//! Addresses of modules, resources and providers, spelt as in state files and on the command line.

mod module;
mod parse;
mod provider;
mod resource;

pub use module::{InstanceKey, ModuleInstance, ModulePath, ModuleStep};
pub use parse::AddrError;
pub use provider::{ProviderConfigAddr, ProviderSource};
pub use resource::{BlockAddr, InstanceAddr, Mode, Resource, ResourceAddr, Target, implied_provider};

/// Serialises each type as the text it displays and parses.
macro_rules! serde_as_text {
    ($($address:ty),+) => {$(
        impl serde::Serialize for $address {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $address {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}

serde_as_text!(
    ModuleInstance,
    BlockAddr,
    ResourceAddr,
    InstanceAddr,
    Target,
    ProviderSource,
    ProviderConfigAddr
);
