//! A `helm_release` as plans and state hold it.

use serde_json::Value as Json;
use windlass_helm::release::{Release, Status};
use windlass_helm::values::{self, Syntax};
use windlass_helm::{Chart, Values};
use windlass_provider::{Object, Planned, Problem, StoredObject};
use windlass_value::{Path, Step, Type, Value, json};

use super::arguments::{arguments, inputs};
use super::schema::{METADATA, RELEASE_SCHEMA};
use super::{block, text};
use crate::helm::secrets::HIDDEN;

/// The legacy SDK keeps the schema version in the private bytes, and fails on bytes that are not its own.
const PRIVATE: &[u8] = br#"{"schema_version":"1"}"#;

pub fn absent() -> Object {
    Value::null(RELEASE_SCHEMA.block.ty().clone()).into()
}

/// The namespace and the name.
pub fn address(release: &Value) -> (&str, &str) {
    (
        Some(text(release, "namespace")).filter(|namespace| !namespace.is_empty()).unwrap_or("default"),
        text(release, "name"),
    )
}

pub fn stored_version(release: &Value) -> Option<&str> {
    release.attr("version").as_str().filter(|version| !version.is_empty())
}

pub fn upgrade_state(stored: StoredObject<'_>) -> Result<Object, Problem> {
    let schema = &RELEASE_SCHEMA.block;
    let value = json::decode_dropping_extra(stored.json, schema.ty())
        .map_err(|error| Problem::new("Invalid object in state", error))?;
    // Blocks and switches that the version which wrote this did not have yet.
    let empty = schema.empty_value();
    let blocks = schema.blocks.keys().map(|name| (&**name, empty.attr(name).clone()));
    let switches = ["pass_credentials", "wait_for_jobs"].into_iter().filter(|_| stored.schema_version == 0);
    let added = blocks
        .chain(switches.map(|name| (name, false.into())))
        .filter(|(name, _)| value.attr(name).is_null());
    Ok(Object { value: value.with_fields(added), private: stored.private.to_vec(), identity: None })
}

pub fn planned_no_change(prior: &Object) -> Planned {
    planned(prior.clone())
}

pub fn planned_destroy() -> Planned {
    planned(absent())
}

/// `chart` and `current` are given as far as they are known.
pub fn planned_change(
    prior: &Object,
    arguments: &Value,
    chart: Option<&Chart>,
    current: Option<&Release>,
) -> Planned {
    let unknown = || Value::unknown(Type::String);
    let version = chart.map_or_else(unknown, |chart| chart.metadata.version.as_str().into());
    let mut computed = vec![("status", Value::from("deployed")), ("version", version)];
    if prior.value.is_null() {
        computed.extend([
            ("id", unknown()),
            ("manifest", unknown()),
            ("metadata", Value::unknown(Type::list(METADATA.clone()))),
        ]);
    } else {
        // What an upgrade cannot change stays known, or whatever reads the release's name or namespace from
        // here would be replaced with it.
        let (namespace, name) = address(&prior.value);
        let mut known = vec![("name", name.into()), ("namespace", namespace.into())];
        if let Some(current) = current {
            known.extend(chart.into_iter().flat_map(chart_facts));
            if current.info.status == Status::Deployed {
                known.push(("first_deployed", seconds(current.info.first_deployed())));
            }
        }
        let Type::Object(attributes) = &*METADATA else { unreachable!("metadata is an object") };
        let blank =
            Value::object(attributes.iter().map(|it| (it.name.clone(), Value::unknown(it.ty.clone()))));
        computed.push(("metadata", Value::list(METADATA.clone(), [blank.with_fields(known)])));
    }
    let mut planned = planned(stored(arguments.with_fields(computed)));
    if !prior.value.is_null() {
        planned.requires_replace = vec![Path::attr("name"), Path::attr("namespace")];
    }
    planned
}

pub fn applied(prior: &Value, planned: &Value, release: &Release) -> Object {
    stored(with_release(&planned.unknowns_as_null(), release, cloaked_values(prior, planned, release)))
}

pub fn refreshed(prior: &Value, release: &Release) -> Value {
    let metadata = block(prior, "metadata");
    // A failed upgrade is not in state, so nothing there says which of its values are sensitive.
    let values = match metadata.attr("values").as_str() {
        Some(known) if release.info.status != Status::Deployed => known.to_owned(),
        _ => cloaked_values(prior, prior, release),
    };
    with_release(prior, release, values)
}

pub fn imported(release: &Release) -> Object {
    let given = [
        ("name", &release.name),
        ("description", &release.info.description),
        ("chart", &release.chart.metadata.name),
    ];
    let config = RELEASE_SCHEMA
        .block
        .empty_value()
        .with_fields(given.map(|(name, text)| (name, text.as_str().into())));
    stored(refreshed(&arguments(&absent().value, &config), release))
}

fn stored(value: Value) -> Object {
    Object { value, private: PRIVATE.to_vec(), identity: None }
}

fn planned(object: Object) -> Planned {
    // Both can hold secrets that reached the chart through `values`, in this revision or an earlier one.
    let masked = ["notes", "values"]
        .map(|name| Path::attr("metadata").join(Step::Index(0)).join(Step::Attr(name.into())));
    Planned { legacy_type_system: true, masked: masked.into(), ..object.into() }
}

fn with_release(base: &Value, release: &Release, values: String) -> Value {
    let own = [
        ("name", release.name.as_str().into()),
        ("namespace", release.namespace.as_str().into()),
        ("revision", i64::try_from(release.revision).unwrap_or(i64::MAX).into()),
        ("first_deployed", seconds(release.info.first_deployed())),
        ("last_deployed", seconds(release.info.last_deployed())),
        ("notes", release.info.notes.as_str().into()),
        ("values", values.into()),
    ];
    base.with_fields([
        ("id", release.name.as_str().into()),
        ("namespace", release.namespace.as_str().into()),
        ("version", release.chart.metadata.version.as_str().into()),
        ("status", release.info.status.to_string().into()),
        (
            "metadata",
            Value::list(
                METADATA.clone(),
                [Value::object(own.into_iter().chain(chart_facts(&release.chart)))],
            ),
        ),
    ])
}

fn chart_facts(chart: &Chart) -> [(&'static str, Value); 3] {
    let metadata = &chart.metadata;
    [("chart", &metadata.name), ("version", &metadata.version), ("app_version", &metadata.app_version)]
        .map(|(name, text)| (name, text.as_str().into()))
}

fn seconds(time: Option<jiff::Timestamp>) -> Value {
    /// The year 1, which Go has for "no time".
    const NEVER: i64 = -62_135_596_800;
    time.map_or(NEVER, jiff::Timestamp::as_second).into()
}

/// The release's values as Go writes JSON, with a placeholder for each that is or was set as sensitive.
fn cloaked_values(prior: &Value, arguments: &Value, release: &Release) -> String {
    let mut shown = release.config.clone();
    // Helm can carry a value over from an earlier revision after its `set_sensitive` block is gone.
    if let Ok(earlier) = serde_json::from_str::<Values>(text(block(prior, "metadata"), "values")) {
        let mut inputs = inputs(arguments);
        inputs.assignments.retain(|assignment| assignment.argument != "set_sensitive");
        cloak_as(&mut shown, &earlier, &inputs.merged(|_| true).unwrap_or_default().into());
    }
    for name in arguments.attr("set_sensitive").items().iter().map(|entry| text(entry, "name")) {
        // The real provider only splits the name at dots, which misses list items and escaped dots.
        let mut place = Values::new();
        if values::set(&mut place, &format!("{name}={HIDDEN}"), Syntax::String).is_ok() {
            cloak_as(&mut shown, &place, &Json::Null);
        }
        let mut keys: Vec<_> = name.split('.').collect();
        let last = keys.pop().unwrap_or_default();
        if let Some(parent) =
            keys.into_iter().try_fold(&mut shown, |map, key| map.get_mut(key)?.as_object_mut())
        {
            parent.insert(last.into(), HIDDEN.into());
        }
    }
    let mut written = String::new();
    write_as_go(&shown.into(), &mut written);
    written
}

/// Puts the placeholder wherever `model` has it, except where `public` sets a value.
fn cloak_as(shown: &mut Values, model: &Values, public: &Json) {
    fn cloak(shown: &mut Json, model: &Json, public: &Json) {
        match (shown, model) {
            (Json::Object(shown), Json::Object(model)) => cloak_as(shown, model, public),
            (Json::Array(shown), Json::Array(model)) => {
                shown
                    .iter_mut()
                    .zip(model)
                    .enumerate()
                    .for_each(|(at, (item, model))| cloak(item, model, &public[at]));
            }
            (shown, model) if model == HIDDEN && public.is_null() => *shown = HIDDEN.into(),
            _ => {}
        }
    }
    for (key, model) in model {
        if let Some(value) = shown.get_mut(key) {
            cloak(value, model, &public[key]);
        }
    }
}

fn write_as_go(value: &Json, out: &mut String) {
    match value {
        Json::String(text) => json::write_string(out, text),
        // A record is read back with every number a float, and state must not change when it is.
        Json::Number(number) => match number.as_f64().unwrap_or_default() {
            float if float.abs() >= 1e21 => *out += &format!("{float:e}").replace('e', "e+"),
            float if float.abs() < 1e-6 && float != 0.0 => *out += &format!("{float:e}"),
            float => *out += &float.to_string(),
        },
        Json::Array(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write_as_go(item, out);
            }
            out.push(']');
        }
        Json::Object(map) => {
            out.push('{');
            for (position, (key, item)) in map.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                json::write_string(out, key);
                out.push(':');
                write_as_go(item, out);
            }
            out.push('}');
        }
        Json::Bool(_) | Json::Null => *out += &value.to_string(),
    }
}
