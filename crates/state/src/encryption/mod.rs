//! OpenTofu's encryption of state, which covers plans and journals too.

mod external;
mod keys;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::aead::{self, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

pub use self::keys::{Derivation, KeyKind, KeyProvider, Passphrase};
use crate::Version;

#[derive(Clone, Debug, thiserror::Error)]
pub enum EncryptionError {
    #[error("it is encrypted, and no method is set for it. Add an encryption block, or set TF_ENCRYPTION")]
    NoMethod,
    #[error(
        "it is not encrypted. To encrypt it, add a fallback with the method \"unencrypted\" for one apply"
    )]
    NotEncrypted,
    #[error("no method can decrypt it: the key is another, or a key provider has been renamed")]
    WrongKey,
    #[error("its encryption is damaged, or of a later kind than v0")]
    Damaged,
    #[error("aes_gcm needs a key of 16, 24 or 32 bytes, and got {0}")]
    KeyLength(usize),
    #[error("{provider} failed: {problem}")]
    Provider { provider: String, problem: String },
    #[error("the system gave no random numbers")]
    NoRandomness,
}

/// What each key provider needs to give the same key again, as JSON in Base64.
type Metadata = BTreeMap<String, String>;

#[derive(Clone)]
pub enum Method {
    Unencrypted,
    AesGcm { keys: Arc<KeyProvider>, associated_data: Vec<u8> },
}

/// The first method encrypts, and each may decrypt. With none, nothing is encrypted.
#[derive(Clone, Default)]
pub struct Encryption(pub Vec<Method>);

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<String>,
    meta: Option<Metadata>,
    #[serde(borrow)]
    encrypted_data: Cow<'a, str>,
    encryption_version: String,
}

pub struct Opened<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Whether it took a fallback.
    pub is_outdated: bool,
}

impl Encryption {
    pub fn is_sealed(bytes: &[u8]) -> bool {
        serde_json::from_slice::<Envelope<'_>>(bytes).is_ok()
    }

    pub fn encrypts(&self) -> bool {
        matches!(self.0.first(), Some(Method::AesGcm { .. }))
    }

    /// A state's `version` stays readable, for stores that index it.
    pub fn seal(&self, plain: Vec<u8>, version: Option<&Version>) -> Result<Vec<u8>, EncryptionError> {
        let Some(Method::AesGcm { keys, associated_data }) = self.0.first() else { return Ok(plain) };
        let ((key, meta), nonce, mut data) = (keys.for_encryption()?, random(NONCE_LEN)?, plain);
        cipher(&key)?
            .seal_in_place_append_tag(nonce_of(&nonce)?, Aad::from(associated_data), &mut data)
            .map_err(|_| EncryptionError::Damaged)?;
        let envelope = Envelope {
            serial: version.map(|it| it.serial),
            lineage: version.map(|it| it.lineage.clone()),
            meta: Some(meta),
            encrypted_data: BASE64_STANDARD.encode([nonce, data].concat()).into(),
            encryption_version: "v0".into(),
        };
        serde_json::to_vec(&envelope).map_err(|_| EncryptionError::Damaged)
    }

    /// What is not encrypted is refused unless a method allows it: anyone could have put it there.
    pub fn open<'a>(&self, stored: &'a [u8]) -> Result<Opened<'a>, EncryptionError> {
        let as_it_is = |is_outdated| Ok(Opened { bytes: stored.into(), is_outdated });
        if self.0.is_empty() || stored.is_empty() {
            return as_it_is(false);
        }
        let Ok(envelope) = serde_json::from_slice::<Envelope<'_>>(stored) else {
            let allowed = self.0.iter().position(|method| matches!(method, Method::Unencrypted));
            return as_it_is(allowed.ok_or(EncryptionError::NotEncrypted)? > 0);
        };
        let data = BASE64_STANDARD.decode(&*envelope.encrypted_data).ok();
        let data = data.filter(|_| envelope.encryption_version == "v0").ok_or(EncryptionError::Damaged)?;
        let (nonce, sealed) = data.split_at_checked(NONCE_LEN).ok_or(EncryptionError::Damaged)?;
        let (meta, mut failure) = (envelope.meta.unwrap_or_default(), EncryptionError::WrongKey);
        for (position, method) in self.0.iter().enumerate() {
            let Method::AesGcm { keys, associated_data } = method else { continue };
            let found = keys.for_decryption(&meta).and_then(|key| key.as_deref().map(cipher).transpose());
            let Ok(Some(cipher)) = found.map_err(|error| failure = error) else { continue };
            let mut bytes = sealed.to_vec();
            if let Ok(plain) = cipher.open_in_place(nonce_of(nonce)?, Aad::from(associated_data), &mut bytes)
            {
                let length = plain.len();
                bytes.truncate(length);
                return Ok(Opened { bytes: bytes.into(), is_outdated: position > 0 });
            }
        }
        Err(failure)
    }

    /// For a file that the user has named, which may be the plain output of `state pull`.
    pub fn open_if_sealed<'a>(&self, given: &'a [u8]) -> Result<Cow<'a, [u8]>, EncryptionError> {
        if !self.0.is_empty() && Self::is_sealed(given) {
            Ok(self.open(given)?.bytes)
        } else {
            Ok(given.into())
        }
    }
}

fn cipher(key: &[u8]) -> Result<LessSafeKey, EncryptionError> {
    let algorithms = [&aead::AES_128_GCM, &aead::AES_192_GCM, &aead::AES_256_GCM];
    let fitting = algorithms.into_iter().find_map(|algorithm| UnboundKey::new(algorithm, key).ok());
    fitting.map(LessSafeKey::new).ok_or(EncryptionError::KeyLength(key.len()))
}

fn nonce_of(bytes: &[u8]) -> Result<Nonce, EncryptionError> {
    Nonce::try_assume_unique_for_key(bytes).map_err(|_| EncryptionError::Damaged)
}

fn random(length: usize) -> Result<Vec<u8>, EncryptionError> {
    let mut bytes = vec![0; length];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| EncryptionError::NoRandomness)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn method(byte: u8) -> Method {
        let kind = KeyKind::Given { to_encrypt: vec![byte; 16], to_decrypt: Some(vec![byte; 16]) };
        Method::AesGcm { keys: KeyProvider::new("given".into(), kind), associated_data: vec![1] }
    }

    #[test]
    fn only_a_listed_method_opens_and_a_fallback_is_noticed() {
        let open =
            |methods, bytes| Encryption(methods).open(bytes).map(|it| (it.bytes.to_vec(), it.is_outdated));
        let sealed = Encryption(vec![method(1)]).seal(b"{}".into(), None).unwrap();
        assert_eq!(open(vec![method(1)], &sealed).unwrap(), (b"{}".into(), false));
        assert_eq!(open(vec![method(2), method(1)], &sealed).unwrap(), (b"{}".into(), true));
        assert_eq!(open(vec![method(1), Method::Unencrypted], b"{}").unwrap(), (b"{}".into(), true));
        assert!(matches!(open(vec![method(2)], &sealed), Err(EncryptionError::WrongKey)));
        assert!(matches!(open(vec![method(1)], b"{}"), Err(EncryptionError::NotEncrypted)));
    }
}
