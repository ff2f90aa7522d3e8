//! A `.prov` file: the chart's metadata and the checksum of its package, in a signed text.

use std::path::Path;

use super::{Error, Package, read_file, sha256};

pub(super) fn verify(package: &Package, keyring: &Path) -> Result<(), Error> {
    let provenance = package.provenance.as_deref().unwrap_or_default();
    let signed = windlass_fetch::signature::signed_text(provenance, &read_file(keyring)?)
        .map_err(|error| Error::Unverified(format!("{error} (keyring {})", keyring.display())))?;
    let sums = signed
        .replace("\r\n", "\n")
        .split("\n...\n")
        .nth(1)
        .and_then(|it| windlass_yaml::json::from_str(it).ok());
    let (sums, actual) = (sums.unwrap_or_default(), format!("sha256:{}", sha256(&package.bytes)));
    let mut listed = sums["files"].as_object().into_iter().flatten();
    // The name holds the version, so a signed older package cannot stand in for this one.
    if listed.any(|(name, sum)| *sum == actual && package.name.as_ref().is_none_or(|own| own == name)) {
        return Ok(());
    }
    Err(Error::Unverified("its provenance file does not list this package's name and checksum".into()))
}
