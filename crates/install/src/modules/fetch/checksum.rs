//! The `checksum` option of an archive's address.

use std::fs::File;
use std::io;
use std::path::Path;

use sha2::Digest;
use windlass_fetch::Request;

use crate::modules::source::split_query;
use crate::{Error, Hosts};

/// `checksum` is `[ALGORITHM:]HEX`, or `file:URL` for a list of checksums that names the archive at `address`.
pub async fn verify(hosts: &Hosts, checksum: &str, archive: &Path, address: &str) -> Result<(), Error> {
    let expected = match checksum.split_once(':') {
        Some(("file", url)) => {
            let list =
                hosts.client.get(&super::web::request(Request::new(url)?.url())?.limit(1 << 20)).await?;
            let name = split_query(address).0.rsplit('/').next().unwrap_or_default();
            let missing = || Error::BadSource(format!("its list of checksums has none for {name}"));
            listed(&String::from_utf8_lossy(&list), name).ok_or_else(missing)?
        }
        Some((_, hex)) => hex.to_owned(),
        None => checksum.to_owned(),
    };
    let digest = match expected.len() {
        32 => digest::<md5::Md5>,
        40 => digest::<sha1::Sha1>,
        64 => digest::<sha2::Sha256>,
        128 => digest::<sha2::Sha512>,
        _ => {
            return Err(Error::BadSource(
                "its checksum is not an MD5, SHA-1, SHA-256 or SHA-512 in hex".into(),
            ));
        }
    };
    let path = archive.to_owned();
    let actual = windlass_system::blocking(move || digest(&path)).await.map_err(Error::file(archive))?;
    if actual.eq_ignore_ascii_case(&expected) { Ok(()) } else { Err(Error::WrongChecksum("its address")) }
}

fn listed(list: &str, wanted: &str) -> Option<String> {
    let is_wanted = |name: &str| name.trim_matches(['*', '(', ')']).rsplit('/').next() == Some(wanted);
    list.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [hex] => Some(hex.into()),
        [hex, name] | [_, name, "=", hex] if is_wanted(name) => Some(hex.into()),
        _ => None,
    })
}

fn digest<Algorithm: Digest + io::Write>(path: &Path) -> io::Result<String> {
    let mut hasher = Algorithm::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
