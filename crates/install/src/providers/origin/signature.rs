//! OpenPGP signatures on lists of checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::SignatureType;
use pgp::types::KeyDetails;

use crate::Error;

/// The identifier of the key that signed `document`. As in OpenTofu, a key that has expired since still counts.
pub fn signer<'a>(
    document: &[u8],
    signatures: &[u8],
    keyrings: impl Iterator<Item = &'a str>,
) -> Result<String, Error> {
    let signatures =
        DetachedSignature::from_bytes_many(signatures).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut signatures = signatures.map_err(|_| Error::BadSignature("the signature cannot be read"))?;
    signatures.retain(|it| matches!(it.signature.typ(), Some(SignatureType::Binary | SignatureType::Text)));
    let mut problem = "no key matches the signature";
    for keyring in keyrings {
        let Ok((keys, _)) = SignedPublicKey::from_string_many(keyring) else {
            problem = "a key cannot be read";
            continue;
        };
        for key in keys.flatten() {
            let is_revoked = |it: &pgp::packet::Signature| it.typ() == Some(SignatureType::SubkeyRevocation);
            let has_signed = |signature: &DetachedSignature| {
                signature.verify(&key, document).is_ok()
                    || key.public_subkeys.iter().any(|subkey| {
                        signature.verify(subkey, document).is_ok()
                            && subkey.verify_bindings(&key.primary_key).is_ok()
                            && !subkey.signatures.iter().any(is_revoked)
                    })
            };
            if !signatures.iter().any(has_signed) {
                continue;
            }
            if key.details.revocation_signatures.is_empty() {
                return Ok(hex::encode_upper(key.legacy_key_id()));
            }
            problem = "the key is revoked";
        }
    }
    Err(Error::BadSignature(problem))
}
