//! State format 4, which OpenTofu and Terraform read and write too.

mod fields;
mod read;
mod write;

pub(crate) use read::instance as read_instance;
pub(crate) use write::instance as write_instance;

use serde::{Deserialize, Serialize};

use crate::{Encryption, State, StateError};

/// Which history a snapshot belongs to, and its place in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Empty until state is first stored.
    pub lineage: String,
    pub serial: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub version: Version,
    pub state: State,
}

impl State {
    /// The bytes to store.
    pub fn sealed(&self, version: &Version, encryption: &Encryption) -> Result<Vec<u8>, StateError> {
        Ok(encryption.seal(self.encode(version)?.into_bytes(), Some(version))?)
    }
}

/// For saved plans, which carry the state they start from.
impl Serialize for State {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.encode(&Version::default()).map_err(serde::ser::Error::custom)?.serialize(out)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let snapshot = Snapshot::decode(String::deserialize(input)?.as_bytes());
        snapshot.map(|snapshot| snapshot.state).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = concat!(
        r#"{"version":4,"terraform_version":"1.11.5","serial":7,"lineage":"l","#,
        r#""outputs":{"o":{"value":[12345678901234567890],"type":["set","number"],"sensitive":true,"later":1}},"#,
        r#""resources":[{"mode":"data","type":"a","name":"b","provider":"provider[\"registry.terraform.io/x/a\"]","#,
        r#""instances":[{"schema_version":0,"attributes":{},"sensitive_attributes":[]}],"later":[2]},"#,
        r#"{"module":"module.m[\"k\"]","mode":"managed","type":"a","name":"b","instances":[{"index_key":2,"#,
        r#""status":"tainted","deposed":"00ff00ff","provider":"provider[\"example.com/x/a\"].east[\"one\"]","#,
        r#""schema_version":3,"attributes":{"n":0.10000000000000000001},"sensitive_attributes":[[{"type":"get_attr","#,
        r#""value":"n"},{"type":"index","value":{"value":0,"type":"number"}}]],"identity_schema_version":1,"#,
        r#""identity":{"id":"i"},"private":"e30=","dependencies":["data.a.b"],"create_before_destroy":true,"#,
        r#""later":{"x":null}}]}],"check_results":null,"later":"kept"}"#,
        "\n"
    );

    #[test]
    fn every_field_survives_a_rewrite() {
        let snapshot = Snapshot::decode(SAMPLE.as_bytes()).unwrap();
        assert_eq!(snapshot.state.encode(&snapshot.version).unwrap(), SAMPLE);
        assert_eq!(Snapshot::decode(format!("\u{feff}{SAMPLE}\r\n").as_bytes()).unwrap(), snapshot);
    }

    #[test]
    fn what_is_not_format_4_is_refused() {
        let refusal = |text: &str| Snapshot::decode(text.as_bytes()).unwrap_err();
        assert!(matches!(refusal(r#"{"version":3}"#), StateError::Format(3)));
        assert!(matches!(refusal(r#"{"serial":1,"encrypted_data":""}"#), StateError::Encryption(_)));
        assert!(matches!(refusal(&SAMPLE[..200]), StateError::Malformed(_)));
        assert!(matches!(refusal("{}"), StateError::Malformed(_)));
    }
}
