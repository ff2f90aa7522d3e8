//! OpenPGP signatures. As in OpenTofu and Helm, a key that has expired since still counts.

use pgp::composed::{CleartextSignedMessage, Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::KeyDetails;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the signature cannot be read")]
    BadSignature,
    #[error("a key cannot be read")]
    BadKey,
    #[error("no key matches the signature")]
    NoMatch,
    #[error("the key is revoked")]
    Revoked,
}

/// The identifier of the key that made one of the detached `signatures`. A keyring is armoured or binary.
pub fn signer<'a>(
    document: &[u8],
    signatures: &[u8],
    keyrings: impl Iterator<Item = &'a [u8]>,
) -> Result<String, Error> {
    let read =
        DetachedSignature::from_bytes_many(signatures).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let signatures: Vec<_> =
        read.map_err(|_| Error::BadSignature)?.into_iter().map(|it| it.signature).collect();
    find_signer(document, &signatures, keyrings)
}

/// The text of a `BEGIN PGP SIGNED MESSAGE` block, with CRLF line ends, if a key of `keyring` signed it.
pub fn signed_text(message: &[u8], keyring: &[u8]) -> Result<String, Error> {
    let (message, _) = CleartextSignedMessage::from_armor(message).map_err(|_| Error::BadSignature)?;
    let text = message.signed_text();
    find_signer(text.as_bytes(), message.signatures(), [keyring].into_iter()).map(|_| text)
}

fn find_signer<'a>(
    document: &[u8],
    signatures: &[Signature],
    keyrings: impl Iterator<Item = &'a [u8]>,
) -> Result<String, Error> {
    let signs_data = |it: &&Signature| matches!(it.typ(), Some(SignatureType::Binary | SignatureType::Text));
    let is_revocation = |it: &Signature| it.typ() == Some(SignatureType::SubkeyRevocation);
    let mut problem = Error::NoMatch;
    for keyring in keyrings {
        let Ok((keys, _)) = SignedPublicKey::from_reader_many(keyring) else {
            problem = Error::BadKey;
            continue;
        };
        for key in keys.flatten() {
            let has_signed = |signature: &Signature| {
                signature.verify(&key, document).is_ok()
                    || key.public_subkeys.iter().any(|subkey| {
                        signature.verify(subkey, document).is_ok()
                            && subkey.verify_bindings(&key.primary_key).is_ok()
                            && !subkey.signatures.iter().any(is_revocation)
                    })
            };
            if !signatures.iter().filter(signs_data).any(has_signed) {
                continue;
            }
            if key.details.revocation_signatures.is_empty() {
                return Ok(hex::encode_upper(key.legacy_key_id()));
            }
            problem = Error::Revoked;
        }
    }
    Err(problem)
}
