//! Planning one managed object. Plan does it to decide, and apply again to hold it against the plan.

use windlass_config::IgnoreChanges;
use windlass_provider::{Object, PlanRequest, Planned};
use windlass_value::{Marks, Path, Value};

use super::ignore::ignoring;
use super::{Errand, Live};
use crate::contract::{invalid_plan, proposed};
use crate::{Action, Outcome};

pub struct Request<'a> {
    /// Absent for a create, and for a tainted object.
    pub prior: &'a Live,
    /// With its marks.
    pub config: &'a Value,
    pub force_replace: bool,
    pub pinned: Option<&'a str>,
}

pub struct Proposal {
    /// A replacement is always `DeleteThenCreate` here.
    pub action: Action,
    pub after: Live,
    pub replace_paths: Vec<Path>,
    pub planned: Planned,
}

impl Errand<'_> {
    pub async fn propose(&self, request: Request<'_>) -> Outcome<Proposal> {
        let Request { prior, config, force_replace, pinned } = request;
        let ignored =
            self.node.block.map_or(&IgnoreChanges::Nothing, |block| &block.lifecycle.ignore_changes);
        let effective = ignoring(ignored, Some(&self.node.schema.block), &prior.value, config);
        let mut planned = self.plan_from(&prior.object, &effective, pinned).await?;
        if planned.legacy_type_system {
            // The legacy SDK normalises values, which could bring an ignored change back.
            planned.object.value = ignoring(ignored, None, &prior.object.value, &planned.object.value);
        }
        let mut after = self.live(planned.object.clone(), &effective.path_marks());
        if !prior.exists() {
            return Ok(Proposal { action: Action::Create, after, replace_paths: Vec::new(), planned });
        }

        let replace_paths =
            self.changed_among(&planned.requires_replace, &prior.object.value, &after.object.value);
        let action = if force_replace || !replace_paths.is_empty() {
            let nothing = Object { private: planned.object.private, ..self.absent().object };
            planned = self.plan_from(&nothing, config, pinned).await?;
            after = self.live(planned.object.clone(), &config.path_marks());
            Action::DeleteThenCreate
        } else if is_unchanged(prior, &after)
            && planned.object_changes.is_empty()
            && has_same_secrets(&prior.value, &after.value)
        {
            Action::NoOp
        } else {
            Action::Update
        };
        Ok(Proposal { action, after, replace_paths, planned })
    }

    async fn plan_from(&self, prior: &Object, config: &Value, pinned: Option<&str>) -> Outcome<Planned> {
        let (schema, config) = (&self.node.schema.block, &config.unmarked_deep());
        let proposed = &proposed(schema, &prior.value, config);
        let request = PlanRequest { type_name: self.type_name(), prior, proposed, config, pinned };
        let mut planned = self.line.located(self.provider.plan(&self.line.call, request).await)?;
        planned.object = self.conforming(planned.object)?;
        let is_excused = planned.legacy_type_system && !planned.object.value.is_null();
        match invalid_plan(schema, &prior.value, config, &planned.object.value).filter(|_| !is_excused) {
            Some(fault) => Err(self
                .provider_fault("Provider produced invalid plan", format!("In the planned object, {fault}"))),
            None => Ok(planned),
        }
    }

    /// Providers name attributes that would force a replacement, whether they change or not.
    fn changed_among(&self, paths: &[Path], before: &Value, after: &Value) -> Vec<Path> {
        let part = |path: &Path, whole: &Value| {
            let deepest = path.0.iter().try_fold(whole, |value, step| step.get(value).ok_or(value));
            deepest
                .cloned()
                .unwrap_or_else(|stop| if stop.is_known() { Value::NULL } else { Value::dynamic() })
        };
        let mut changed: Vec<_> = paths
            .iter()
            .filter(|path| {
                self.node.schema.block.attribute_at(path).is_some_and(|attribute| attribute.write_only)
                    || part(path, before).known_equal(&part(path, after)) != Some(true)
            })
            .cloned()
            .collect();
        changed.sort();
        changed.dedup();
        changed
    }
}

pub fn is_unchanged(prior: &Live, after: &Live) -> bool {
    prior.object.value.known_equal(&after.object.value) == Some(true)
}

fn has_same_secrets(before: &Value, after: &Value) -> bool {
    before.marked_paths(Marks::SENSITIVE) == after.marked_paths(Marks::SENSITIVE)
}
