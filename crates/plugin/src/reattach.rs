//! `TF_REATTACH_PROVIDERS`: plugins that someone else has started, such as a debugger.

use std::collections::BTreeMap;

use serde::Deserialize;
use windlass_value::addr::ProviderSource;

use crate::SettingsError;
use crate::connection::{Address, Protocol};

#[derive(Default)]
pub struct Reattach(BTreeMap<ProviderSource, Address>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    /// Old SDKs leave it out, or write 0.
    #[serde(default)]
    protocol_version: u32,
    addr: Socket,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Socket {
    network: String,
    string: String,
}

impl Reattach {
    pub fn from_env() -> Result<Self, SettingsError> {
        let text = std::env::var("TF_REATTACH_PROVIDERS").unwrap_or_default();
        if text.is_empty() { Ok(Self::default()) } else { text.parse() }
    }

    /// These need not be installed, and no native provider should stand in for them.
    pub fn sources(&self) -> impl Iterator<Item = &ProviderSource> {
        self.0.keys()
    }

    pub(crate) fn address(&self, source: &ProviderSource) -> Option<&Address> {
        self.0.get(source)
    }
}

impl std::str::FromStr for Reattach {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let entry = |(source, Entry { protocol_version, addr }): (String, Entry)| {
            let protocol =
                if protocol_version == 0 { Protocol::V5 } else { protocol_version.to_string().parse()? };
            let source = source.parse::<ProviderSource>().map_err(|error| error.to_string())?;
            Ok((source, Address { protocol, network: addr.network.parse()?, place: addr.string }))
        };
        let entries =
            serde_json::from_str::<BTreeMap<String, Entry>>(text).map_err(|error| error.to_string());
        entries.and_then(|it| it.into_iter().map(entry).collect()).map(Self).map_err(SettingsError::Reattach)
    }
}
