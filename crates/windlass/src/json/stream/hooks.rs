//! The messages about work on one object.

use std::collections::BTreeMap;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use windlass_engine::{Activity, Event, Reporter, Stage};
use windlass_value::Str;
use windlass_value::addr::InstanceAddr;

use super::{emit, resource};
use crate::ui::progress::words;

#[derive(Default)]
pub struct Hooks {
    started: Mutex<BTreeMap<(InstanceAddr, Option<Str>), Instant>>,
}

impl Reporter for Hooks {
    fn report(&self, Event { addr, deposed, activity, stage }: Event<'_>) {
        let action = match activity {
            Activity::Refresh => None,
            Activity::Read => Some("read"),
            Activity::Create => Some("create"),
            Activity::Update => Some("update"),
            Activity::Destroy => Some("delete"),
            Activity::Plan | Activity::Import | Activity::Forget | Activity::Open | Activity::Close => return,
        };
        let mut started = self.started.lock();
        let since = started.entry((addr.clone(), deposed.cloned())).or_insert_with(Instant::now);
        if matches!(stage, Stage::Started { .. }) {
            *since = Instant::now();
        }
        let ((doing, done), seconds) = (words(activity), since.elapsed().as_secs());
        let done = done.unwrap_or("Refresh");
        let work = |step: &str, id: Option<&str>| {
            let mut hook = id.map_or_else(|| json!({}), |id| json!({"id_key": "id", "id_value": id}));
            let Some(action) = action else { return (format!("refresh_{step}"), hook) };
            hook["action"] = action.into();
            if step != "start" {
                hook["elapsed_seconds"] = seconds.into();
            }
            (format!("apply_{step}"), hook)
        };
        let provision = |step: &str, name: &str| (format!("provision_{step}"), json!({"provisioner": name}));
        let ((kind, mut hook), message): ((String, Json), _) = match stage {
            Stage::Status(_) | Stage::Failed if action.is_none() => return,
            Stage::Started { id } => (work("start", id), format!("{doing}...")),
            Stage::Status(status) => (work("progress", None), format!("{doing}... ({status})")),
            Stage::Finished { id } => (work("complete", id), format!("{done} complete after {seconds}s")),
            Stage::Failed => (work("errored", None), format!("{done} errored after {seconds}s")),
            Stage::Provisioning { provisioner } => {
                (provision("start", provisioner), format!("Provisioning with '{provisioner}'..."))
            }
            Stage::Output { provisioner, line } => {
                let (kind, mut hook) = provision("progress", provisioner);
                hook["output"] = line.into();
                ((kind, hook), format!("({provisioner}): {line}"))
            }
            Stage::Provisioned { provisioner, succeeded } => {
                let step = if succeeded { "complete" } else { "errored" };
                (provision(step, provisioner), format!("({provisioner}) Provisioning {step}"))
            }
        };
        hook["resource"] = resource(addr);
        emit(&kind, &format!("{addr}: {message}"), json!({"hook": hook}));
    }
}
