//! The `wait` block.

use serde_json::Value as Json;
use windlass_cluster::{Cluster, Object, Verdict};
use windlass_go::regexp::Regexp;
use windlass_provider::Problem;
use windlass_value::{Path, Value};

use super::super::patience::Patience;
use super::field_path;
use crate::fields::{flag, nested, text};

/// The older `wait_for` argument wins.
fn settings(config: &Value) -> &Value {
    Some(config.attr("wait_for")).filter(|it| !it.is_null()).unwrap_or(nested(config, "wait"))
}

fn invalid(detail: impl std::fmt::Display) -> Problem {
    Problem::new("Invalid wait", detail).at(Path::attr("wait"))
}

/// Each field that must match, with the pattern for it.
fn matchers(settings: &Value) -> impl Iterator<Item = Result<(Path, Regexp), Problem>> {
    let given = settings
        .attr("fields")
        .fields()
        .iter()
        .filter_map(|(field, pattern)| Some((field, pattern.as_str()?)));
    given.map(|(field, pattern)| {
        Ok((
            field_path(field).map_err(invalid)?,
            Regexp::new(if pattern == "*" { "" } else { pattern }).map_err(invalid)?,
        ))
    })
}

pub fn problems(config: &Value) -> impl Iterator<Item = Problem> {
    let settings = settings(config);
    let ways = [
        !settings.attr("fields").is_null(),
        !settings.attr("rollout").is_null(),
        !settings.attr("condition").items().is_empty(),
    ];
    let several = (ways.into_iter().filter(|it| *it).count() > 1)
        .then(|| invalid("Use only one of fields, rollout and condition."));
    matchers(settings).filter_map(Result::err).chain(several)
}

pub async fn until_ready(
    cluster: &Cluster,
    live: &Object,
    config: &Value,
    patience: &Patience<'_>,
) -> Result<Object, Problem> {
    let settings = settings(config);
    let matchers: Vec<_> = matchers(settings).collect::<Result<_, _>>()?;
    let test = |object: &Object| {
        let conditions = settings.attr("condition").items().iter().map(|wanted| condition(object, wanted));
        let fields = matchers.iter().map(|(path, pattern)| field(object, path, pattern));
        let mut all = flag(settings, "rollout")
            .then(|| Verdict::of_rollout(object))
            .into_iter()
            .chain(conditions)
            .chain(fields);
        all.find(|verdict| *verdict != Verdict::Met).unwrap_or(Verdict::Met)
    };
    patience
        .watch(
            "wait for",
            cluster.wait_until(live, patience.left(), &test, &|missing| patience.report(missing)),
        )
        .await
}

fn condition(object: &Object, wanted: &Value) -> Verdict {
    let (name, status) = (text(wanted, "type"), text(wanted, "status"));
    let mut conditions = object.body["status"]["conditions"].as_array().into_iter().flatten();
    let found = conditions.find(|it| it["type"] == name).unwrap_or(&Json::Null);
    let why = found["message"].as_str().map_or(String::new(), |message| format!(": {message}"));
    Verdict::until(found["status"] == status, || format!("the condition {name} is not {status}{why}"))
}

/// The field's value is not reported, since it may be a secret.
fn field(object: &Object, path: &Path, pattern: &Regexp) -> Verdict {
    let is_met = match super::drift::at(&object.body, path) {
        Json::Null => false,
        Json::String(text) => pattern.is_match(text),
        Json::Array(_) | Json::Object(_) => {
            return Verdict::Hopeless(format!("{path} is not a string, number or bool"));
        }
        scalar => pattern.is_match(scalar.to_string()),
    };
    Verdict::until(is_met, || format!("{path} does not match {:?}", pattern.as_str()))
}
