//! The record of one revision, in Helm's own format. Fields that are not known here survive a rewrite.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::sensitive::Sensitive;
use crate::chart::null_as_default;
use crate::{Chart, Hook, Values};

/// What a Secret or ConfigMap can hold.
const MAX_ENCODED: usize = 1 << 20;
const MAX_DECODED: u64 = 256 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    #[serde(rename = "version")]
    pub revision: u64,
    pub info: Info,
    /// The chart without its subcharts.
    pub chart: Chart,
    /// The values that were given, without the chart's defaults.
    #[serde(with = "crate::values::stored", skip_serializing_if = "Map::is_empty")]
    pub config: Values,
    pub manifest: String,
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Hook>,
    /// Ours alone. Helm passes over it, and leaves it out of the records it writes.
    #[serde(rename = "windlass_chart_fingerprint", skip_serializing_if = "Option::is_none")]
    pub(super) fingerprint: Option<String>,
    /// Ours alone too.
    #[serde(rename = "windlass_sensitive", skip_serializing_if = "Option::is_none")]
    pub(super) sensitive: Option<Sensitive>,
    /// Kept on the Secret or ConfigMap, not in the record.
    #[serde(skip)]
    pub(super) labels: BTreeMap<String, String>,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
}

/// Times stay as text, because Helm writes "no time" as an empty string.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Info {
    #[serde(deserialize_with = "null_as_default")]
    pub(super) first_deployed: String,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) last_deployed: String,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) deleted: String,
    pub description: String,
    pub status: Status,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Unknown,
    Deployed,
    Uninstalled,
    Superseded,
    Failed,
    Uninstalling,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
}

impl Release {
    pub(super) fn set_status(&mut self, status: Status, description: impl Into<String>) {
        (self.info.status, self.info.description) = (status, description.into());
    }

    /// JSON, gzipped, in base64.
    pub(super) fn encode(&self) -> std::io::Result<String> {
        let json = serde_json::to_vec(self)?;
        let pack = |level| {
            let mut gzip = GzEncoder::new(Vec::new(), level);
            gzip.write_all(&json)?;
            gzip.finish().map(|bytes| BASE64_STANDARD.encode(bytes))
        };
        // Helm always packs as tightly as it can, which is several times slower and matters only near the limit.
        let quick = pack(Compression::new(4))?;
        if quick.len() < MAX_ENCODED * 9 / 10 { Ok(quick) } else { pack(Compression::best()) }
    }

    /// The error quotes nothing of the record, which holds secrets.
    pub(super) fn decode(encoded: &[u8]) -> Result<Self, String> {
        let mut bytes = BASE64_STANDARD.decode(encoded).map_err(|_| "it is not base64")?;
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let mut json = Vec::new();
            GzDecoder::new(bytes.as_slice())
                .take(MAX_DECODED)
                .read_to_end(&mut json)
                .map_err(|e| e.to_string())?;
            if json.len() as u64 == MAX_DECODED {
                return Err(format!("it unpacks to more than the limit of {MAX_DECODED} bytes"));
            }
            bytes = json;
        }
        serde_json::from_slice(&bytes)
            .map_err(|error| format!("its JSON is not a release, at byte {}", error.column()))
    }
}

impl Info {
    pub fn first_deployed(&self) -> Option<Timestamp> {
        self.first_deployed.parse().ok()
    }

    pub fn last_deployed(&self) -> Option<Timestamp> {
        self.last_deployed.parse().ok()
    }
}

impl Status {
    pub fn is_under_way(self) -> bool {
        matches!(
            self,
            Self::Uninstalling | Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub(super) fn now() -> String {
    Timestamp::now().to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unknown_fields_survive_a_rewrite() {
        let record = json!({
            "name": "a",
            "apply_method": "ssa",
            "info": {"status": "pending-upgrade", "rollback_revision": 3},
            "hooks": [{"name": "h", "output_log_policies": ["hook-failed"]}],
        });
        let read = Release::decode(BASE64_STANDARD.encode(record.to_string()).as_bytes()).unwrap();
        assert_eq!(read.info.status.to_string(), "pending-upgrade");
        let again =
            serde_json::to_value(Release::decode(read.encode().unwrap().as_bytes()).unwrap()).unwrap();
        for pointer in ["/apply_method", "/info/rollback_revision", "/hooks/0/output_log_policies"] {
            assert_eq!(again.pointer(pointer), record.pointer(pointer));
        }
    }
}
