//! A plan as `show -json` gives it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;
use windlass_config::{Config, LANGUAGE_VERSION};
use windlass_engine::{Action, Change, OutputChange, Plan, PlanMode, Reason};
use windlass_provider::{ImportKey, ObjectChange};
use windlass_value::addr::{InstanceAddr, ModuleInstance, ProviderSource};
use windlass_value::{Marks, Path, Str, Value};

use super::state::{self, Naming, Object, OutputValue, Values};
use super::value::{Plain, Redacted, Secrets, Unknowns};
use crate::Outcome;

#[derive(Serialize)]
pub struct Document<'a> {
    format_version: &'static str,
    terraform_version: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<&'a Str, Variable>,
    planned_values: Values,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_drift: Vec<ResourceChange<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resource_changes: Vec<ResourceChange<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    output_changes: BTreeMap<&'a Str, Transition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prior_state: Option<state::Document>,
    configuration: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Json>,
    timestamp: &'a str,
    errored: bool,
}

#[derive(Serialize)]
struct Variable {
    value: Plain,
}

#[derive(Serialize)]
struct ResourceChange<'a> {
    #[serde(flatten)]
    naming: Naming,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<&'a InstanceAddr>,
    #[serde(skip_serializing_if = "ModuleInstance::is_root")]
    module_address: &'a ModuleInstance,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<&'a Str>,
    change: Transition,
    #[serde(skip_serializing_if = "Option::is_none")]
    action_reason: Option<Reason>,
    /// windlass's own addition.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    object_changes: Vec<ManagedObject<'a>>,
}

#[derive(Serialize)]
struct Transition {
    actions: &'static [&'static str],
    before: Plain,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Plain>,
    after_unknown: Unknowns,
    before_sensitive: Secrets,
    after_sensitive: Secrets,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replace_paths: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importing: Option<Json>,
}

#[derive(Serialize)]
struct ManagedObject<'a> {
    name: &'a str,
    actions: &'static [&'static str],
    before: Redacted,
    after: Redacted,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
}

pub fn actions(action: Action) -> &'static [&'static str] {
    match action {
        Action::NoOp => &["no-op"],
        Action::Create => &["create"],
        Action::Read => &["read"],
        Action::Update => &["update"],
        Action::DeleteThenCreate => &["delete", "create"],
        Action::CreateThenDelete => &["create", "delete"],
        Action::Delete => &["delete"],
        Action::Forget => &["forget"],
    }
}

impl Transition {
    /// `all_known` is what stands for the unknowns of a value that has none.
    fn new(action: Action, [before, after]: [Value; 2], all_known: Value) -> Self {
        Self {
            actions: actions(action),
            before: Plain(before.clone()),
            after: after.is_known().then(|| Plain(after.clone())),
            after_unknown: Unknowns(if after.is_wholly_known() { all_known } else { after.clone() }),
            before_sensitive: Secrets(before),
            after_sensitive: Secrets(after),
            replace_paths: Vec::new(),
            importing: None,
        }
    }
}

fn managed_object(object: &ObjectChange) -> ManagedObject<'_> {
    let action = match (object.before.is_null(), object.after.is_null()) {
        (true, false) => Action::Create,
        (false, true) => Action::Delete,
        _ => Action::Update,
    };
    let (before, after) = (Redacted(object.before.clone()), Redacted(object.after.clone()));
    ManagedObject {
        name: &object.name,
        actions: actions(action),
        before,
        after,
        note: object.note.as_deref(),
    }
}

pub fn import_key(key: &ImportKey) -> Json {
    match key {
        ImportKey::Id(id) => serde_json::json!({"id": id}),
        ImportKey::Identity(identity) => serde_json::json!({"identity": Plain(identity.clone())}),
    }
}

fn resource_change(change: &Change) -> ResourceChange<'_> {
    let steps =
        |path: &Path| path.0.iter().map(|step| step.position().map_or_else(Json::from, Json::from)).collect();
    ResourceChange {
        naming: Naming::new(&change.addr, &change.provider.source),
        previous_address: change.moved_from.as_ref(),
        module_address: change.addr.module(),
        deposed: change.deposed.as_ref(),
        change: Transition {
            replace_paths: change.replace_paths.iter().map(steps).collect(),
            importing: change.importing.as_ref().map(import_key),
            ..Transition::new(change.action, change.masked_values(), Value::object::<Str>([]))
        },
        action_reason: change.reason,
        object_changes: change.object_changes.iter().map(managed_object).collect(),
    }
}

fn opening((addr, provider): &(InstanceAddr, ProviderSource)) -> ResourceChange<'_> {
    let nothing = Transition::new(Action::NoOp, [Value::NULL; 2], Value::object::<Str>([]));
    ResourceChange {
        naming: Naming::new(addr, provider),
        previous_address: None,
        module_address: addr.module(),
        deposed: None,
        change: Transition { actions: &["open"], ..nothing },
        action_reason: None,
        object_changes: Vec::new(),
    }
}

fn output_change(output: &OutputChange) -> (&Str, Transition) {
    let flag =
        || Secrets(Value::NULL.marked(if output.sensitive { Marks::SENSITIVE } else { Marks::empty() }));
    let transition =
        Transition::new(output.action, [output.before.clone(), output.after.clone()], Value::NULL);
    (&output.name, Transition { before_sensitive: flag(), after_sensitive: flag(), ..transition })
}

fn planned_values(plan: &Plan) -> Values {
    let object = |change: &Change| {
        let version =
            plan.schemas.get(&change.provider.source, change.addr.resource()).map_or(0, |it| it.version);
        let [_, after] = change.masked_values();
        Object::new(Naming::new(&change.addr, &change.provider.source), version, &after)
    };
    let outputs = plan.outputs.iter().filter(|output| output.action != Action::Delete);
    Values {
        outputs: outputs.map(|it| (it.name.clone(), OutputValue::new(&it.after, it.sensitive))).collect(),
        root_module: plan
            .changes
            .iter()
            .filter(|it| !it.after.is_null() && it.deposed.is_none())
            .map(object)
            .collect(),
    }
}

pub fn describe<'a>(plan: &'a Plan, config: &Config) -> Outcome<Document<'a>> {
    let opened = plan.ephemeral.iter().filter(|_| plan.options.mode != PlanMode::Destroy);
    let prior = &plan.prior_state;
    let prior_objects = state::decode(prior, &plan.schemas)?;
    Ok(Document {
        format_version: "1.2",
        terraform_version: LANGUAGE_VERSION.to_string(),
        variables: plan
            .variables
            .iter()
            .map(|(name, it)| (name, Variable { value: Plain(it.clone()) }))
            .collect(),
        planned_values: planned_values(plan),
        resource_drift: plan.drift.iter().map(resource_change).collect(),
        resource_changes: plan.changes.iter().map(resource_change).chain(opened.map(opening)).collect(),
        output_changes: plan.outputs.iter().map(output_change).collect(),
        prior_state: (!prior.is_empty()).then(|| state::describe(prior, &prior_objects)),
        configuration: super::configuration::describe(config, &plan.schemas),
        checks: state::checks(&plan.checks),
        timestamp: &plan.timestamp,
        errored: false,
    })
}
