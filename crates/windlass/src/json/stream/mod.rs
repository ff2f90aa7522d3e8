//! `plan -json` and `apply -json`: a message on each line, in place of the text for people.

mod hooks;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value as Json, json};
use windlass_config::LANGUAGE_VERSION;
use windlass_engine::{Action, Applied, Change, Plan, PlanMode, Reason, Tally};
use windlass_syntax::Diagnostic;
use windlass_value::addr::{InstanceAddr, InstanceKey};

pub use self::hooks::Hooks;
use super::value::Plain;
use crate::ui;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn begin() {
    IS_ON.store(true, Ordering::Relaxed);
    let version = env!("CARGO_PKG_VERSION");
    let fields = json!({"tofu": LANGUAGE_VERSION.to_string(), "windlass": version, "ui": "1.2"});
    emit("version", &format!("windlass {version}"), fields);
}

pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// `fields` is an object, whose entries go over the usual ones.
fn emit(kind: &str, message: &str, fields: Json) {
    let now = format!("{:.6}", jiff::Timestamp::now());
    let mut line =
        json!({"@level": "info", "@message": message, "@module": "tofu.ui", "@timestamp": now, "type": kind});
    if let (Some(line), Json::Object(fields)) = (line.as_object_mut(), fields) {
        line.extend(fields);
    }
    ui::print(&format!("{line}\n"));
}

pub fn log(message: &str) {
    emit("log", message, json!({}));
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    let (level, title) = if diagnostic.is_error() { ("error", "Error") } else { ("warn", "Warning") };
    let fields = json!({"@level": level, "diagnostic": super::diagnostic::describe(diagnostic)});
    emit("diagnostic", &format!("{title}: {}", diagnostic.summary), fields);
}

fn resource(addr: &InstanceAddr) -> Json {
    let resource = addr.resource();
    let key = match &addr.key {
        InstanceKey::None => Json::Null,
        InstanceKey::Index(index) => json!(index),
        InstanceKey::Name(name) => json!(name),
    };
    json!({
        "addr": addr,
        "module": addr.module(),
        "resource": format!("{resource}{}", addr.key),
        "implied_provider": windlass_value::addr::implied_provider(&resource.type_name),
        "resource_type": resource.type_name,
        "resource_name": resource.name,
        "resource_key": key,
    })
}

fn action_name(action: Action) -> &'static str {
    match action {
        Action::NoOp => "noop",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete => "replace",
        Action::Delete => "delete",
        Action::Forget => "remove",
    }
}

fn change(kind: &str, verb: &str, change: &Change) {
    let action = match change.action {
        Action::NoOp if change.moved_from.is_some() => "move",
        Action::NoOp if change.importing.is_some() => "import",
        action => action_name(action),
    };
    let reason = change.reason.map(|reason| match reason {
        Reason::ReplaceBecauseTainted => json!("tainted"),
        Reason::ReplaceBecauseCannotUpdate => json!("cannot_update"),
        Reason::ReplaceByRequest => json!("requested"),
        Reason::ReplaceByTriggers => json!("replace_triggered_by"),
        other => json!(other),
    });
    let optional = [
        ("previous_resource", change.moved_from.as_ref().map(resource)),
        ("reason", reason),
        ("importing", change.importing.as_ref().map(super::plan::import_key)),
    ];
    let mut described = json!({"resource": resource(&change.addr), "action": action});
    optional.into_iter().for_each(|(name, value)| value.into_iter().for_each(|it| described[name] = it));
    emit(kind, &format!("{}: {verb} {action}", change.addr), json!({"change": described}));
}

pub fn changes(plan: &Plan) {
    plan.drift.iter().for_each(|it| change("resource_drift", "Drift detected:", it));
    plan.changes.iter().filter(|it| it.is_visible()).for_each(|it| change("planned_change", "Plan to", it));
}

pub fn planned(plan: &Plan) {
    changes(plan);
    summary("plan", &format!("Plan: {}.", ui::plan::figures(plan.tally())), plan.tally());
    let each = plan.outputs.iter();
    outputs(each.map(|it| (&*it.name, json!({"sensitive": it.sensitive, "action": action_name(it.action)}))));
}

pub fn applied(mode: PlanMode, message: &str, applied: &Applied) {
    summary(if mode == PlanMode::Destroy { "destroy" } else { "apply" }, message, applied.tally);
    outputs(applied.state.outputs.iter().map(|(name, output)| {
        let mut described = json!({"sensitive": output.sensitive, "type": output.value.ty()});
        if !output.sensitive {
            described["value"] = json!(Plain(output.value.clone()));
        }
        (&**name, described)
    }));
}

fn summary(operation: &str, message: &str, Tally { imported, added, changed, destroyed, forgotten }: Tally) {
    let changes = json!({
        "add": added, "change": changed, "import": imported, "remove": destroyed, "forget": forgotten,
        "operation": operation,
    });
    emit("change_summary", message, json!({"changes": changes}));
}

fn outputs<'a>(described: impl Iterator<Item = (&'a str, Json)>) {
    let outputs: BTreeMap<_, _> = described.collect();
    if !outputs.is_empty() {
        emit("outputs", &format!("Outputs: {}", outputs.len()), json!({"outputs": outputs}));
    }
}
