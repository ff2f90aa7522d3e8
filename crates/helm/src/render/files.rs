//! `.Files`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;
use windlass_go::path;
use windlass_template::{Error, Function, List, Map, MapType, Result, Str, Value, limits};

use super::yaml;
use crate::chart::File;
use crate::path_pattern::Pattern;

const FILES: MapType =
    MapType { name: "engine.files", nil: false, zero: || Value::Bytes(Str::default()), method };

pub(super) fn object(files: &[File]) -> Map {
    files
        .iter()
        .map(|file| (file.name.as_str(), Value::Bytes((*file.data).into())))
        .collect::<Map>()
        .with_kind(&FILES)
}

fn method(files: &Map, name: &str) -> Option<Function<'static>> {
    let files = files.clone();
    Some(match name {
        "Get" => Function::new(move |name: Str| content(&files, &name).unwrap_or_default()),
        "GetBytes" => {
            Function::new(move |name: Str| Value::Bytes(content(&files, &name).unwrap_or_default()))
        }
        "Glob" => Function::new(move |pattern: String| glob(&files, &pattern)),
        "Lines" => Function::new(move |name: Str| match content(&files, &name) {
            None => Ok(List::strings::<Str>([])),
            Some(text) if text.is_empty() => Err(Error::new(format!("{name} is empty"))),
            Some(text) => Ok(List::strings(text.strip_suffix(b"\n").unwrap_or(&text).split_str("\n"))),
        }),
        "AsConfig" => Function::new(move || by_base_name(&files, |content| content)),
        "AsSecrets" => Function::new(move || by_base_name(&files, |content| STANDARD.encode(content).into())),
        _ => return None,
    })
}

fn content(files: &Map, name: &[u8]) -> Option<Str> {
    match files.get(name)? {
        Value::Bytes(content) => Some(content),
        _ => None,
    }
}

/// A malformed pattern matches everything, as in Helm.
fn glob(files: &Map, pattern: &str) -> Result<Map> {
    const COMPILE_STEPS: usize = 1_000;
    limits::spend(COMPILE_STEPS + files.entries().len())?;
    let pattern = Pattern::glob(pattern);
    let matching = files
        .snapshot()
        .into_iter()
        .filter(|(name, _)| pattern.as_ref().is_none_or(|pattern| pattern.matches(&name.text())));
    Ok(matching.collect::<Map>().with_kind(&FILES))
}

fn by_base_name(files: &Map, encode: fn(Str) -> Str) -> Result<String> {
    let entry =
        |name: &Str| (path::base(&name.text()).to_owned(), encode(content(files, name).unwrap_or_default()));
    yaml::to_yaml(&files.entries().keys().map(entry).collect::<Map>().into()).map(yaml::without_last_newline)
}
