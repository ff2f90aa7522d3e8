//! Digests, password hashes and AES.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, EncryptionContext, PaddedBlockEncryptingKey, UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::{digest, hmac};

use super::encoding::decode_base64;
use crate::error::{Result, bail};
use crate::{Error, Executor, Generator, Library, Str, limits};

pub(super) fn install(library: &mut Library) {
    let sum = |algorithm| move |text: Str| hex::encode(digest::digest(algorithm, &text));
    library.add("sha1sum", sum(&digest::SHA1_FOR_LEGACY_USE_ONLY));
    library.add("sha256sum", sum(&digest::SHA256));
    library.add("sha512sum", sum(&digest::SHA512));
    library.add("adler32sum", |text: Str| adler2::adler32_slice(&text).to_string());
    library.add("bcrypt", |executor: &mut Executor, password: Str| {
        hash_password(executor.generator.on_behalf_of("bcrypt"), &password)
    });
    library.add("htpasswd", |executor: &mut Executor, user: String, password: Str| {
        if user.contains(':') {
            return Ok(format!("invalid username: {user}"));
        }
        Ok(format!("{user}:{}", hash_password(executor.generator.on_behalf_of("htpasswd"), &password)?))
    });
    library.add("derivePassword", derive_password);
    library.add("encryptAES", encrypt);
    library.add("decryptAES", decrypt);
}

fn hash_password(generator: &mut Generator, password: &[u8]) -> Result<String> {
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    limits::PASSWORD_HASHES.spend()?;
    let cost = if generator.is_rehearsal() { 4 } else { 10 };
    let hash = bcrypt::hash_with_salt(password, cost, generator.bytes()?).map_err(Error::new)?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}

/// The password itself, cut or padded to 32 bytes.
fn aes_key(password: &[u8]) -> Result<UnboundCipherKey, Unspecified> {
    let mut key = password.to_vec();
    key.resize(32, 0);
    UnboundCipherKey::new(&AES_256, &key)
}

fn encrypt(executor: &mut Executor, password: Str, text: Str) -> Result<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let vector: [u8; 16] = executor.generator.on_behalf_of("encryptAES").bytes()?;
    let mut data = text.to_vec();
    aes_key(&password)
        .and_then(PaddedBlockEncryptingKey::cbc_pkcs7)
        .and_then(|key| key.less_safe_encrypt(&mut data, EncryptionContext::Iv128(vector.into())))
        .map_err(|_| Error::new("encryption failed"))?;
    Ok(windlass_go::base64::encode(&[&vector[..], &data].concat()))
}

fn decrypt(password: Str, text: Str) -> Result<Vec<u8>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let mut data = decode_base64(&text)?;
    let plain = data.split_first_chunk_mut::<16>().and_then(|(vector, blocks)| {
        let key = aes_key(&password).and_then(DecryptingKey::cbc).ok()?;
        let padded = key.decrypt(blocks, DecryptionContext::Iv128((*vector).into())).ok()?;
        Some(padded[..padded.len().checked_sub((*padded.last()?).into())?].to_vec())
    });
    plain.ok_or_else(|| Error::new("the text was not encrypted with this password"))
}

/// The Master Password algorithm, whose templates and alphabets these are.
fn derive_password(counter: i64, kind: String, password: Str, user: Str, site: Str) -> Result<String> {
    let templates = match kind.as_str() {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno \
             CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno \
             CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno \
             CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        _ => return Ok(format!("cannot find password template {kind}")),
    };
    let alphabet = |class| match class {
        'C' => "BCDFGHJKLMNPQRSTVWXYZ",
        'v' => "aeiou",
        'c' => "bcdfghjklmnpqrstvwxyz",
        'a' => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        'n' => "0123456789",
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
        _ => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    };
    if counter < 0 {
        bail!("the counter must not be negative");
    }
    limits::PASSWORD_HASHES.spend()?;
    let scoped =
        |name: &[u8]| [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat();
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2, key.len()).map_err(Error::new)?;
    scrypt::scrypt(&password, &scoped(&user), &cost, &mut key).map_err(Error::new)?;
    let seed = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, &key),
        &[scoped(&site), (counter as u32).to_be_bytes().into()].concat(),
    );
    let seed = seed.as_ref();
    let templates: Vec<_> = templates.split(' ').collect();
    let classes = templates[usize::from(seed[0]) % templates.len()].chars().map(alphabet);
    Ok(classes
        .zip(&seed[1..])
        .map(|(class, &byte)| char::from(class.as_bytes()[usize::from(byte) % class.len()]))
        .collect())
}
