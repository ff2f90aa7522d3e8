//! The functions that Helm adds to Sprig's.

use std::collections::HashMap;
use std::net::ToSocketAddrs;

use bstr::ByteSlice;
use parking_lot::Mutex;
use serde_json::Value as Json;
use windlass_template::{DataText, Error, Executor, Library, List, ListType, Map, Result, Str, Value, json};

use super::{Lookup, toml, yaml};

/// Asks for each object once, so that every template and both passes of a preview see the same cluster.
pub(super) struct Cluster<'a> {
    lookup: Option<Lookup<'a>>,
    answers: Mutex<HashMap<[String; 4], Option<Json>>>,
}

impl<'a> Cluster<'a> {
    pub fn new(lookup: Option<Lookup<'a>>) -> Self {
        Self { lookup, answers: Mutex::default() }
    }

    /// The same answers with other data in each Secret. `None` if no Secret has been found.
    pub fn with_decoy_secrets(&self) -> Option<Self> {
        let mut answers = self.answers.lock().clone();
        let mut found = answers
            .iter_mut()
            .filter(|([_, kind, ..], _)| kind == "Secret")
            .flat_map(|(_, it)| it)
            .peekable();
        found.peek()?;
        found.for_each(super::contrast::disguise_secret);
        Some(Self { lookup: self.lookup, answers: Mutex::new(answers) })
    }

    fn get(&self, query: [String; 4]) -> Result<Value> {
        let mut answers = self.answers.lock();
        if let Some(lookup) = self.lookup.filter(|_| !answers.contains_key(&query)) {
            let [api_version, kind, namespace, name] = &query;
            answers.insert(query.clone(), lookup(api_version, kind, namespace, name).map_err(Error::new)?);
        }
        Ok(answers.get(&query).and_then(Option::as_ref).map_or_else(|| Map::default().into(), json::to_value))
    }
}

pub(super) fn library<'a>(cluster: &'a Cluster, enable_dns: bool) -> Library<'a> {
    let mut library = Library::sprig();
    library.add("include", |executor: &mut Executor, name: Str, data: Value| executor.execute(&name, data));
    library.add("tpl", |executor: &mut Executor, text: Str, data: Value| {
        let output =
            if text.contains_str("{{") { executor.execute_text(&text, data)? } else { text.to_vec() };
        Ok(without_no_value(output))
    });
    library.add("required", |message: Str, value: Value| match value {
        Value::Nil => Err(Error::refusal(message)),
        Value::Str(text) if text.is_empty() => Err(Error::refusal(message)),
        present => Ok(present),
    });
    library.add("lookup", |api_version, kind, namespace, name| {
        cluster.get([api_version, kind, namespace, name])
    });
    library.add("getHostByName", move |host: String| {
        if !enable_dns {
            return Ok(String::new());
        }
        let found = (host.as_str(), 0).to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
        found
            .map(|address| address.ip().to_string())
            .ok_or_else(|| Error::new(format!("cannot resolve {host:?}")))
    });

    library.add("toYaml", |value: Value| yaml::to_yaml(&value).map(yaml::without_last_newline));
    library.add("toYamlPretty", |value: Value| yaml::to_yaml_pretty(&value).map(yaml::without_last_newline));
    library.add("toToml", |value: Value| toml::to_toml(&value));

    // These report a fault as data: under the key `Error`, or as the only element.
    const IN_YAML: &str = "error unmarshaling JSON: while decoding JSON: ";
    library
        .add("fromYaml", |DataText(text)| read_yaml(&text).map(|read| as_map(read, IN_YAML, Map::default())));
    library.add("fromYamlArray", |DataText(text)| {
        read_yaml(&text).map(|read| as_list(read, IN_YAML, &ListType::ANY))
    });
    library.add("fromJson", |DataText(text)| as_map(json::read(&text), "", Map::nil()));
    library.add("fromJsonArray", |DataText(text)| as_list(json::read(&text), "", &ListType::NIL));
    library.add("fromToml", |DataText(text)| as_map(toml::from_toml(&text.text()), "", Map::default()));
    library
}

/// Go prints this for a missing value, and Helm takes it out again.
pub(super) fn without_no_value(output: Vec<u8>) -> Vec<u8> {
    const MARKER: &str = "<no value>";
    if output.contains_str(MARKER) { output.replace(MARKER, "") } else { output }
}

/// A limit fails the render: as data it would give other manifests than Helm's, and no word of it.
fn read_yaml(text: &[u8]) -> Result<Result<Value, String>> {
    match windlass_yaml::json::from_str(text) {
        Ok(data) => Ok(Ok(json::to_value_with_floats(&data))),
        Err(error) if error.is_limit() => Err(Error::new(error)),
        Err(error) => Ok(Err(format!("error converting YAML to JSON: {}", error.go_message()))),
    }
}

fn as_map(read: Result<Value, String>, prefix: &str, for_null: Map) -> Map {
    let problem = match read {
        Ok(Value::Map(map)) => return map,
        Ok(Value::Nil) => return for_null,
        Ok(other) => wrong_shape(prefix, &other, "map[string]interface {}"),
        Err(problem) => problem,
    };
    Map::from_iter([("Error", problem)])
}

fn as_list(read: Result<Value, String>, prefix: &str, for_null: &'static ListType) -> List {
    let problem = match read {
        Ok(Value::List(list)) => return list,
        Ok(Value::Nil) => return List::new(for_null, Vec::new()),
        Ok(other) => wrong_shape(prefix, &other, "[]interface {}"),
        Err(problem) => problem,
    };
    List::from_iter([problem.into()])
}

fn wrong_shape(prefix: &str, found: &Value, wanted: &str) -> String {
    let shape = match found {
        Value::Float(_) => "number",
        Value::List(_) => "array",
        Value::Map(_) => "object",
        other => other.kind_name(),
    };
    format!("{prefix}json: cannot unmarshal {shape} into Go value of type {wanted}")
}
