//! A repository's `index.yaml`.
//!
//! Public ones run to tens of megabytes, of which three fields an entry matter. Those are cached, and the
//! file is parsed again only when its content has changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use windlass_fetch::{Cache, Client, Request, Validators};

use super::{Error, blocking, read_file, sha256};
use crate::shape::Shape::{self, Any, Map, Struct, Text};

const AREA: &str = "chart-indexes";

pub(super) type Index = BTreeMap<String, Vec<Entry>>;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub version: String,
    pub url: String,
    /// SHA-256 in lower-case hex, or empty.
    pub digest: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    validators: Validators,
    content_hash: String,
    index: Index,
}

/// One that cannot be read is as good as none.
fn cached(cache: &Cache, key: &str) -> Result<Summary, Error> {
    Ok(cache.read(AREA, key)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
}

pub(super) async fn fetch(client: &Client, request: &Request, cache: Cache) -> Result<Index, Error> {
    let key = request.url().to_string();
    let known = cached(&cache, &key)?;
    let Some(body) = client.get_if_changed(request, &known.validators).await? else { return Ok(known.index) };
    let location = request.to_string();
    blocking(move || refresh(known, &body.bytes, body.validators, &cache, &key, location)).await
}

pub(super) async fn read(path: PathBuf, cache: Cache) -> Result<Index, Error> {
    let location = path.display().to_string();
    of_text(blocking(move || read_file(&path)).await?, location, cache).await
}

pub(super) async fn of_text(text: Vec<u8>, location: String, cache: Cache) -> Result<Index, Error> {
    blocking(move || {
        refresh(cached(&cache, &location)?, &text, Validators::default(), &cache, &location, location.clone())
    })
    .await
}

fn refresh(
    known: Summary,
    text: &[u8],
    validators: Validators,
    cache: &Cache,
    key: &str,
    location: String,
) -> Result<Index, Error> {
    let content_hash = sha256(text);
    let index = match known.content_hash == content_hash {
        true if known.validators == validators => return Ok(known.index),
        true => known.index,
        false => parse(text).map_err(|problem| Error::Index { location, problem })?,
    };
    let summary = Summary { validators, content_hash, index };
    cache.write(AREA, key, &serde_json::to_vec(&summary).unwrap_or_default())?;
    Ok(summary.index)
}

/// The index of a large public repository is far longer than any other YAML.
const MAX_NODES: usize = 12_000_000;

const FILE: Shape = Struct(&[
    ("apiVersion", Text),
    ("entries", Map(&Shape::SparseList(&Struct(&[("version", Text), ("urls", Any), ("digest", Text)])))),
]);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    api_version: String,
    entries: Option<BTreeMap<String, Option<Vec<Option<Listed>>>>>,
}

#[derive(Deserialize)]
struct Listed {
    version: Option<String>,
    urls: Option<Vec<String>>,
    digest: Option<String>,
}

fn parse(text: &[u8]) -> Result<Index, String> {
    let from_yaml = |_| {
        let root = windlass_yaml::parse_all(text).allowing_nodes(MAX_NODES).next().transpose()?;
        root.map_or(Ok(File::default()), |root| FILE.decode_node(&root))
    };
    // `helm repo index --json` writes JSON under the same name.
    let file: File = serde_json::from_slice(text).or_else(from_yaml).map_err(|error| error.to_string())?;
    if file.api_version.is_empty() {
        return Err("no API version specified".into());
    }
    let entry = |listed: Listed| {
        let digest = listed.digest.unwrap_or_default().trim_start_matches("sha256:").to_lowercase();
        let digest = if digest.len() == 64 { digest } else { String::new() };
        Some(Entry { version: listed.version?, url: listed.urls?.into_iter().next()?, digest })
    };
    let charts = file.entries.into_iter().flatten();
    Ok(charts
        .map(|(name, versions)| (name, versions.into_iter().flatten().flatten().filter_map(entry).collect()))
        .collect())
}
