//! `.terraform/terraform.tfstate`, in which `init` records the backend for every engine.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::{Value as Json, json};
use windlass_backend::Kind;
use windlass_install::data_dir;
use windlass_system::files::{Readers, replace};
use windlass_value::{Type, Value, json::decode_dropping_extra};

use super::Choice;
use crate::json::value::Plain;
use crate::ui::put;
use crate::{Outcome, error, failed};

fn path() -> PathBuf {
    data_dir().join("terraform.tfstate")
}

pub fn read() -> Outcome<Option<Choice>> {
    let unusable = |problem: &str| {
        let detail =
            format!("{} {problem}. To start afresh, run `windlass init -reconfigure`.", path().display());
        error("Backend initialization required", detail)
    };
    let bytes = match fs::read(path()) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        outcome => outcome.map_err(|cause| unusable(&format!("cannot be read: {cause}")))?,
    };
    let record: Json = serde_json::from_slice(&bytes).map_err(|_| unusable("is not JSON"))?;
    let backend = &record["backend"];
    let Some(name) = backend["type"].as_str().filter(|name| !name.is_empty()) else { return Ok(None) };
    let lacking = || unusable(&format!("names the backend {name:?}, which windlass does not implement"));
    let kind = Kind::named(name).ok_or_else(lacking)?;
    let settings = decode_dropping_extra(&backend["config"].to_string(), (kind.schema)().ty());
    let settings = settings.map_err(|_| unusable("has settings of the wrong types"))?;
    Ok(Some(Choice { kind, settings, hash: backend["hash"].as_u64().unwrap_or_default() }))
}

pub fn write(choice: Option<&Choice>) -> Outcome {
    let mut record = json!({"version": 3});
    if let Some(Choice { kind, settings, hash }) = choice {
        record["backend"] = json!({"type": kind.name, "config": Plain(settings.clone()), "hash": hash});
    }
    // The settings can hold secrets.
    replace(&path(), format!("{record:#}").as_bytes(), Readers::Owner)
        .map_err(failed("Failed to record the backend"))
}

/// The number by which OpenTofu notices an edited `backend` block: a CRC-32 of its kind and value.
pub fn hash(kind: &Kind, settings: &Value) -> u64 {
    let mut text = String::new();
    spell(&Value::tuple([kind.name.into(), settings.clone()]), &mut text);
    crc32fast::hash(text.as_bytes()).into()
}

fn spell(value: &Value, text: &mut String) {
    let [open, close] = match (value.as_str(), value.as_number(), value.as_bool(), value.ty()) {
        _ if value.is_null() => return text.push('~'),
        (Some(string), ..) => return put!(*text, "{string:?}"),
        (_, Some(number), ..) => return put!(*text, "{number}"),
        (_, _, Some(flag), _) => return text.push(if flag { 'T' } else { 'F' }),
        (.., Type::Map(_)) => ['{', '}'],
        (.., Type::List(_) | Type::Set(_)) => ['[', ']'],
        _ => ['<', '>'],
    };
    text.push(open);
    let fields = value.fields().iter().map(|(name, field)| (Some(name).filter(|_| open == '{'), field));
    for (key, part) in fields.chain(value.items().iter().map(|item| (None, item))) {
        key.into_iter().for_each(|key| put!(*text, "{key:?}:"));
        spell(part, text);
        text.push(';');
    }
    text.push(close);
}
