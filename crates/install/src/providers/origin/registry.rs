//! The provider registry protocol.

use serde::Deserialize;
use windlass_config::version::{Version, parse_version};
use windlass_fetch::Request;
use windlass_system::variable;
use windlass_value::addr::ProviderSource;

use crate::hosts::resolve;
use crate::providers::layout::Build;
use crate::providers::package::{Location, Offer};
use crate::{Error, Hosts, Trust};

const SERVICE: &str = "providers.v1";
const MAX_CHECKSUMS_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Download {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: String,
    signing_keys: Option<Keys>,
}

#[derive(Deserialize)]
struct Keys {
    gpg_public_keys: Option<Vec<Key>>,
}

#[derive(Deserialize)]
struct Key {
    ascii_armor: String,
}

pub async fn versions(
    hosts: &Hosts,
    source: &ProviderSource,
    warnings: &mut Vec<String>,
) -> Result<Vec<Version>, Error> {
    #[derive(Deserialize)]
    struct Answer {
        versions: Option<Vec<Release>>,
        warnings: Option<Vec<String>>,
    }
    #[derive(Deserialize)]
    struct Release {
        version: String,
    }
    let path = format!("{}/{}/versions", source.namespace, source.name);
    let Some(body) = hosts.ask(&source.host, SERVICE, &path).await? else { return Ok(Vec::new()) };
    let answer: Answer = body.json()?;
    warnings.extend(answer.warnings.into_iter().flatten());
    Ok(answer.versions.iter().flatten().filter_map(|it| Some(parse_version(&it.version)?.0)).collect())
}

pub async fn offer(hosts: &Hosts, build: &Build) -> Result<Option<Offer>, Error> {
    let Build { source, version, platform } = build;
    let path =
        format!("{}/{}/{version}/download/{}/{}", source.namespace, source.name, platform.os, platform.arch);
    let Some(body) = hosts.ask(&source.host, SERVICE, &path).await? else { return Ok(None) };
    let download: Download = body.json()?;
    if (&download.os, &download.arch) != (&platform.os, &platform.arch) {
        return Err(Error::bad_server(&source.host, "offered a package for another platform"));
    }
    let protocols = download.protocols.unwrap_or_default();
    if !protocols.is_empty() && !protocols.iter().any(|it| matches!(it.split('.').next(), Some("5" | "6"))) {
        return Err(Error::bad_server(
            &source.host,
            "says that this version speaks neither plugin protocol 5 nor 6",
        ));
    }

    // As in the peers, the registry's token is not sent for files.
    let file = |address: &str| {
        let request = resolve(&body.url, address).and_then(|url| Ok(Request::new(url.as_str())?));
        async { Ok::<_, Error>(hosts.client.get(&request?.limit(MAX_CHECKSUMS_BYTES)).await?) }
    };
    let keys = download.signing_keys.and_then(|it| it.gpg_public_keys).unwrap_or_default();
    let (checksums, trust) = if keys.is_empty() && may_be_unsigned(source) {
        (file(&download.shasums_url).await?, Trust::Checksum)
    } else {
        let (checksums, signature) =
            tokio::try_join!(file(&download.shasums_url), file(&download.shasums_signature_url))?;
        let signer = windlass_fetch::signature::signer(
            &checksums,
            &signature,
            keys.iter().map(|key| key.ascii_armor.as_bytes()),
        )?;
        (checksums, Trust::Signed(signer))
    };

    let checksums = String::from_utf8_lossy(&checksums);
    let is_sha256 = |text: &str| text.len() == 64 && text.chars().all(|it| it.is_ascii_hexdigit());
    let lines = checksums.lines().filter_map(|line| line.split_once(' ')).filter(|(sum, _)| is_sha256(sum));
    let zip_hash = |sum: &str| format!("zh:{}", sum.to_lowercase());
    if !lines
        .clone()
        .any(|(sum, name)| name.trim() == download.filename && sum.eq_ignore_ascii_case(&download.shasum))
    {
        return Err(Error::WrongChecksum("the registry's list of checksums"));
    }
    Ok(Some(Offer {
        location: Location::Url(resolve(&body.url, &download.download_url)?),
        expected: [zip_hash(&download.shasum)].into(),
        vouched: lines.map(|(sum, _)| zip_hash(sum)).collect(),
        trust,
    }))
}

/// The OpenTofu registry lacks the keys of many providers.
fn may_be_unsigned(source: &ProviderSource) -> bool {
    &*source.host == ProviderSource::DEFAULT_HOST
        && variable("OPENTOFU_ENFORCE_GPG_VALIDATION").as_deref() != Some("true")
}
