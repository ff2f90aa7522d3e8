//! `manifest_decode`, `manifest_decode_multi` and `manifest_encode`.

use serde_json::Value as Json;
use windlass_cluster::Shape;
use windlass_provider::{FunctionSignature, Problem};
use windlass_value::{Type, Value, json};
use windlass_yaml::json as yaml;

use super::shaping;

pub const NAMES: [&str; 3] = ["manifest_decode", "manifest_decode_multi", "manifest_encode"];

pub fn signature(name: &str) -> Option<FunctionSignature> {
    let (ty, result) = match name {
        "manifest_decode" | "manifest_decode_multi" => (Type::String, Type::Dynamic),
        "manifest_encode" => (Type::Dynamic, Type::String),
        _ => return None,
    };
    Some(FunctionSignature::unary("manifest", ty, false, result))
}

fn invalid(reason: impl std::fmt::Display) -> Problem {
    Problem::new("Invalid Kubernetes manifest", reason)
}

fn checked(document: &Json) -> Result<&Json, Problem> {
    match ["apiVersion", "kind", "metadata"].into_iter().find(|name| document.get(name).is_none()) {
        Some(name) => Err(invalid(format!("a manifest must be an object with the field {name:?}"))),
        None => Ok(document),
    }
}

pub fn call(name: &str, argument: &Value) -> Result<Value, Problem> {
    if name == "manifest_encode" {
        return encode(argument).map(Value::from);
    }
    let documents = yaml::documents(argument.as_str().unwrap_or_default()).map_err(invalid)?;
    let filled =
        documents.iter().filter(|it| !it.is_null() && it.as_object().is_none_or(|fields| !fields.is_empty()));
    let manifests: Vec<_> =
        filled.map(|it| Ok(shaping::value(checked(it)?, &Shape::Any))).collect::<Result<_, Problem>>()?;
    match (name, &manifests[..]) {
        ("manifest_decode_multi", _) => Ok(Value::tuple(manifests)),
        (_, [only]) => Ok(only.clone()),
        (_, []) => Err(invalid("the YAML text holds no manifest")),
        _ => Err(invalid("the YAML text holds several manifests; use manifest_decode_multi")),
    }
}

fn encode(argument: &Value) -> Result<String, Problem> {
    match serde_json::from_str(&json::encode(argument).map_err(invalid)?).map_err(invalid)? {
        Json::Array(manifests) => {
            manifests.iter().map(|it| Ok(format!("---\n{}", yaml::to_string(checked(it)?)))).collect()
        }
        manifest => Ok(yaml::to_string(checked(&manifest)?)),
    }
}
