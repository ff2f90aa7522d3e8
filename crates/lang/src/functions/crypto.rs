//! Hashes, UUIDs and decryption.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;
use windlass_go::base64;
use windlass_value::Type;

use super::encoding::{from_base64, utf8};
use super::{Args, Builtin, CallError, Outcome, files, function, number, string};
use crate::formats::rsa_key;

const DEFAULT_BCRYPT_COST: i64 = 10;
const LEAST_BCRYPT_COST: i64 = 4;
const LONGEST_BCRYPT_INPUT: usize = 72;

pub(super) fn functions() -> Vec<Builtin> {
    let of_text = |name, run| function(name, [string("str")], Type::String, run);
    let of_file = |name, run| function(name, [string("path")], Type::String, run);
    vec![
        of_text("base64sha256", |args| Ok(base64::encode(&Sha256::digest(args.text(0))).into())),
        of_text("base64sha512", |args| Ok(base64::encode(&Sha512::digest(args.text(0))).into())),
        of_text("md5", |args| Ok(hex::encode(Md5::digest(args.text(0))).into())),
        of_text("sha1", |args| Ok(hex::encode(Sha1::digest(args.text(0))).into())),
        of_text("sha256", |args| Ok(hex::encode(Sha256::digest(args.text(0))).into())),
        of_text("sha512", |args| Ok(hex::encode(Sha512::digest(args.text(0))).into())),
        of_file("filebase64sha256", |args| Ok(base64::encode(&file_digest::<Sha256>(args)?).into())),
        of_file("filebase64sha512", |args| Ok(base64::encode(&file_digest::<Sha512>(args)?).into())),
        of_file("filemd5", |args| Ok(hex::encode(file_digest::<Md5>(args)?).into())),
        of_file("filesha1", |args| Ok(hex::encode(file_digest::<Sha1>(args)?).into())),
        of_file("filesha256", |args| Ok(hex::encode(file_digest::<Sha256>(args)?).into())),
        of_file("filesha512", |args| Ok(hex::encode(file_digest::<Sha512>(args)?).into())),
        of_text("bcrypt", bcrypt).variadic(number("cost")).impure(),
        function("rsadecrypt", [string("ciphertext"), string("privatekey")], Type::String, rsadecrypt),
        function("uuid", [], Type::String, |_| Ok(Uuid::new_v4().to_string().into())).impure(),
        function("uuidv5", [string("namespace"), string("name")], Type::String, uuidv5),
    ]
}

fn file_digest<Hasher: Digest + std::io::Write>(args: &Args) -> Outcome<Vec<u8>> {
    let mut hasher = Hasher::new();
    std::io::copy(&mut files::open(args)?, &mut hasher).map_err(|error| files::read_error(args, &error))?;
    Ok(hasher.finalize().to_vec())
}

fn bcrypt(args: &Args) -> Outcome {
    let cost = match args.len() {
        1 => DEFAULT_BCRYPT_COST,
        2 => Some(args.integer(1)?).filter(|&cost| cost >= LEAST_BCRYPT_COST).unwrap_or(DEFAULT_BCRYPT_COST),
        _ => return Err(CallError::new("one or two arguments are required")),
    };
    if args.text(0).len() > LONGEST_BCRYPT_INPUT {
        return Err(CallError::argument(
            0,
            format!("it must not be longer than {LONGEST_BCRYPT_INPUT} bytes"),
        ));
    }
    let hash = bcrypt::hash_with_result(args.text(0), u32::try_from(cost).unwrap_or(u32::MAX));
    Ok(hash
        .map_err(|error| CallError::new(args.unless_secret(error)))?
        .format_for_version(bcrypt::Version::TwoA)
        .into())
}

fn rsadecrypt(args: &Args) -> Outcome {
    let ciphertext = from_base64(args, 0)?;
    let key = rsa_key::parse(args.text(1)).map_err(|error| CallError::argument(1, error))?;
    let mut buffer = vec![0; key.min_output_size()];
    let plain = key
        .decrypt(&ciphertext, &mut buffer)
        .map_err(|_| CallError::new("this key does not decrypt the text"))?;
    utf8(plain.to_vec())
}

fn uuidv5(args: &Args) -> Outcome {
    let namespace = match args.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => {
            other.parse().map_err(|_| CallError::argument(0, "it must be dns, url, oid, x500 or a UUID"))?
        }
    };
    Ok(Uuid::new_v5(&namespace, args.text(1).as_bytes()).to_string().into())
}
