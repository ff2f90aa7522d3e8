//! RSA private keys in PEM: PKCS #1, PKCS #8, and the format that `ssh-keygen` writes.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{
    KeyPair, KeyPairComponents, Pkcs1PrivateDecryptingKey, PrivateDecryptingKey, PublicKeyComponents,
};
use num_bigint::BigUint;

#[derive(Debug, thiserror::Error)]
#[error("an RSA private key of 2048 to 8192 bits is required, in PEM and with no passphrase")]
pub struct KeyError;

pub fn parse(text: &str) -> Result<Pkcs1PrivateDecryptingKey, KeyError> {
    let block = pem::parse(text).map_err(|_| KeyError)?;
    let pair = match block.tag() {
        "RSA PRIVATE KEY" => KeyPair::from_der(block.contents()).ok(),
        "PRIVATE KEY" => KeyPair::from_pkcs8(block.contents()).ok(),
        "OPENSSH PRIVATE KEY" => from_openssh(block.contents()),
        _ => None,
    };
    let pkcs8 = pair.and_then(|pair| pair.as_der().ok()).ok_or(KeyError)?;
    let key = PrivateDecryptingKey::from_pkcs8(pkcs8.as_ref()).map_err(|_| KeyError)?;
    Pkcs1PrivateDecryptingKey::new(key).map_err(|_| KeyError)
}

/// Takes `N` fields, each after its 32-bit length.
fn fields<'a, const N: usize>(rest: &mut &'a [u8]) -> Option<[&'a [u8]; N]> {
    let mut fields = [&[][..]; N];
    for field in &mut fields {
        let (length, after) = rest.split_first_chunk()?;
        (*field, *rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    Some(fields)
}

fn from_openssh(bytes: &[u8]) -> Option<KeyPair> {
    let mut rest = bytes.strip_prefix(b"openssh-key-v1\0")?;
    let [cipher, _derivation, _options] = fields(&mut rest)?;
    let [_public, private] = fields(&mut rest.strip_prefix(&1u32.to_be_bytes())?)?;
    // Two check numbers come first.
    let [kind, numbers @ ..] = fields::<7>(&mut private.get(8..)?)?;
    let [n, e, d, q_inverse, p, q] = numbers.map(BigUint::from_bytes_be);
    if cipher != b"none" || kind != b"ssh-rsa" || p.bits() < 2 || q.bits() < 2 {
        return None;
    }
    let (dp, dq) = (&d % (&p - 1u8), &d % (&q - 1u8));
    let [n, e, d, p, q, dp, dq, qi] = [n, e, d, p, q, dp, dq, q_inverse].map(|number| number.to_bytes_be());
    let public_key = PublicKeyComponents { n, e };
    KeyPair::from_components(&KeyPairComponents { public_key, d, p, q, dP: dp, dQ: dq, qInv: qi }).ok()
}
