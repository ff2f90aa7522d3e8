//! A plugin's answers to the schema calls, kept on disk under the hash of its binary.
//!
//! The cache only saves time, so whatever goes wrong with it counts as a miss.

use bytes::Bytes;
use prost::Message;
use windlass_fetch::Cache;
use windlass_system::blocking;

use crate::connection::Method;

const SCHEMAS: &str = "plugin-schemas";

/// Variables that change the schema of some provider.
const SWITCHES: [&str; 4] = [
    "ARM_THREEPOINTZERO_BETA",
    "ARM_FOURPOINTZERO_BETA",
    "ARM_FIVEPOINTZERO_BETA",
    "TERRAFORM_MONITOR_FRAMEWORK_PROVIDER",
];

/// The entries of one binary.
#[derive(Clone)]
pub struct Shelf {
    cache: Cache,
    key: String,
}

impl Shelf {
    pub fn new(cache: Cache, sha256: &str) -> Self {
        Self { cache, key: format!("{sha256} {:?}", SWITCHES.map(std::env::var_os)) }
    }

    pub async fn read(&self, method: Method) -> Option<Bytes> {
        let (cache, key) = self.entry(method);
        let stored = blocking(move || cache.read(SCHEMAS, &key)).await.ok()??;
        Bytes::decode_length_delimited(Bytes::from(stored)).ok()
    }

    /// The answer is stored with its length, as a file cut short by a power failure could still decode.
    pub async fn write(&self, method: Method, answer: &Bytes) {
        let ((cache, key), stored) = (self.entry(method), answer.encode_length_delimited_to_vec());
        let _ = blocking(move || cache.write(SCHEMAS, &key, &stored)).await;
    }

    fn entry(&self, method: Method) -> (Cache, String) {
        (self.cache.clone(), format!("{} {method:?}", self.key))
    }
}
