//! Where keys come from. Each is asked for only when it is needed, and once.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};

use aws_lc_rs::pbkdf2;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{EncryptionError, Metadata, external, random};

/// These numbers also come from the stored state, which is not trusted before it is decrypted.
const MOST_ITERATIONS: u32 = 100_000_000;
const LONGEST_KEY: usize = 1024;

pub enum KeyKind {
    Given { to_encrypt: Vec<u8>, to_decrypt: Option<Vec<u8>> },
    Pbkdf2 { passphrase: Passphrase, derivation: Derivation, salt_length: usize },
    External { command: Vec<String> },
}

pub enum Passphrase {
    Text(String),
    Chained(Arc<KeyProvider>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Derivation {
    pub iterations: u32,
    pub hash_function: String,
    pub key_length: usize,
}

#[derive(Serialize, Deserialize)]
struct Salted {
    salt: String,
    #[serde(flatten)]
    derivation: Derivation,
}

type Key = Vec<u8>;

pub struct KeyProvider {
    /// What its metadata is stored under.
    name: String,
    kind: KeyKind,
    fresh: OnceLock<Result<(Key, Metadata), EncryptionError>>,
    known: Mutex<BTreeMap<Metadata, Option<Key>>>,
}

impl Derivation {
    fn derive(&self, passphrase: &[u8], salt: &[u8]) -> Result<Key, String> {
        let algorithm = match &*self.hash_function {
            "sha256" => pbkdf2::PBKDF2_HMAC_SHA256,
            "sha512" => pbkdf2::PBKDF2_HMAC_SHA512,
            _ => return Err("the hash function must be sha256 or sha512".into()),
        };
        let is_bounded = self.iterations <= MOST_ITERATIONS && (1..=LONGEST_KEY).contains(&self.key_length);
        let Some(iterations) = NonZeroU32::new(self.iterations).filter(|_| is_bounded) else {
            return Err(format!(
                "the limits are {MOST_ITERATIONS} iterations and a key of {LONGEST_KEY} bytes"
            ));
        };
        let mut key = vec![0; self.key_length];
        pbkdf2::derive(algorithm, iterations, salt, passphrase, &mut key);
        Ok(key)
    }
}

impl KeyProvider {
    pub fn new(name: String, kind: KeyKind) -> Arc<Self> {
        Arc::new(Self { name, kind, fresh: OnceLock::new(), known: Mutex::default() })
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<Metadata, Option<Key>>> {
        self.known.lock()
    }

    fn failure(&self, problem: String) -> EncryptionError {
        EncryptionError::Provider { provider: self.name.clone(), problem }
    }

    pub(super) fn for_encryption(&self) -> Result<(Key, Metadata), EncryptionError> {
        self.fresh.get_or_init(|| self.make()).clone()
    }

    fn make(&self) -> Result<(Key, Metadata), EncryptionError> {
        let (key, own, mut meta) = match &self.kind {
            KeyKind::Given { to_encrypt, .. } => return Ok((to_encrypt.clone(), Metadata::new())),
            KeyKind::External { command } => {
                let answer = external::ask(command, None).map_err(|problem| self.failure(problem))?;
                (answer.to_encrypt, json!({"external_data": answer.data}), Metadata::new())
            }
            KeyKind::Pbkdf2 { passphrase, derivation, salt_length } => {
                let (passphrase, meta) = match passphrase {
                    Passphrase::Text(text) => (text.as_bytes().to_vec(), Metadata::new()),
                    Passphrase::Chained(first) => first.for_encryption()?,
                };
                let salt = random(*salt_length)?;
                let key = derivation.derive(&passphrase, &salt).map_err(|problem| self.failure(problem))?;
                (
                    key,
                    json!(Salted { salt: BASE64_STANDARD.encode(salt), derivation: derivation.clone() }),
                    meta,
                )
            }
        };
        if meta.insert(self.name.clone(), BASE64_STANDARD.encode(own.to_string())).is_some() {
            return Err(self.failure("a provider that it is chained to has the same metadata alias".into()));
        }
        self.known().insert(meta.clone(), Some(key.clone()));
        Ok((key, meta))
    }

    /// `None` if this provider had no part in the encryption.
    pub(super) fn for_decryption(&self, meta: &Metadata) -> Result<Option<Key>, EncryptionError> {
        if let Some(key) = self.known().get(meta) {
            return Ok(key.clone());
        }
        let decode = |text| serde_json::from_slice::<Json>(&BASE64_STANDARD.decode(text).ok()?).ok();
        let own =
            meta.get(&self.name).map(|text| decode(text).ok_or(EncryptionError::Damaged)).transpose()?;
        let key = match (&self.kind, own) {
            (KeyKind::Given { to_decrypt, .. }, _) => to_decrypt.clone(),
            (KeyKind::External { command }, own) => {
                external::ask(command, own).map_err(|problem| self.failure(problem))?.to_decrypt
            }
            (KeyKind::Pbkdf2 { .. }, None) => None,
            (KeyKind::Pbkdf2 { passphrase, .. }, Some(own)) => {
                let Salted { salt, derivation } =
                    serde_json::from_value(own).map_err(|_| EncryptionError::Damaged)?;
                let salt = BASE64_STANDARD.decode(salt).map_err(|_| EncryptionError::Damaged)?;
                let passphrase = match passphrase {
                    Passphrase::Text(text) => Some(text.as_bytes().to_vec()),
                    Passphrase::Chained(first) => first.for_decryption(meta)?,
                };
                passphrase
                    .map(|it| derivation.derive(&it, &salt))
                    .transpose()
                    .map_err(|it| self.failure(it))?
            }
        };
        self.known().insert(meta.clone(), key.clone());
        Ok(key)
    }
}
