//! Which backend the working directory uses: the one in its configuration, as `init` has recorded it.

mod migration;
mod record;
pub mod setup;

use windlass_backend::{Kind, LOCAL, Surroundings};
use windlass_config::{BoundBody, Config, not_implemented};
use windlass_install::data_dir;
use windlass_syntax::{Body, Diagnostic, Diagnostics};
use windlass_value::Value;

use crate::project::Project;
use crate::store::Workspaces;
use crate::{Outcome, error, failed};

#[derive(Clone)]
struct Choice {
    kind: &'static Kind,
    settings: Value,
    /// Of the `backend` block alone, without what `-backend-config` added.
    hash: u64,
}

impl Choice {
    fn is_same_as(&self, other: &Self) -> bool {
        self.kind.name == other.kind.name && self.settings == other.settings
    }

    /// Whether this record was made from that block.
    fn stands_for(&self, written: &Self) -> bool {
        (self.kind.name, self.hash) == (written.kind.name, written.hash) || self.is_same_as(written)
    }
}

fn evaluate(project: &Project, kind: &Kind, body: &Body) -> Outcome<Value> {
    let (schema, mut found) = ((kind.schema)(), Diagnostics::new());
    let body = BoundBody::new(body, &schema, &mut found);
    let body = found.into_result(body)?;
    let Project { config, inputs, around, .. } = project;
    let settings =
        config.with_early_scope(Config::ROOT, inputs, around, |scope| body.evaluate(&schema, scope))?;
    if !settings.is_wholly_known() {
        return Err(error(
            "Invalid backend settings",
            "They can use only values that are known before a plan.",
        ));
    }
    Ok(settings.unmarked_deep())
}

fn written(project: &Project) -> Outcome<Option<Choice>> {
    let Some(block) = &project.config.root().backend else { return Ok(None) };
    let lacking = || not_implemented(format!("the backend {:?}", block.kind), &block.span);
    let kind = Kind::named(&block.kind).ok_or_else(lacking)?;
    let settings = evaluate(project, kind, &block.body)?;
    Ok(Some(Choice { kind, hash: record::hash(kind, &settings), settings }))
}

/// With no choice, state is local.
fn connect(project: &Project, choice: Option<&Choice>) -> Outcome<Workspaces> {
    let around =
        Surroundings { journals: data_dir(), cluster_settings: windlass_native::backend_cluster_settings };
    let (kind, settings) = choice.map_or((&LOCAL, Value::NULL), |it| (it.kind, it.settings.clone()));
    let block = project.config.root().backend.as_ref().filter(|block| *block.kind == *kind.name);
    let placed = |error| block.iter().fold(error, |error: Diagnostic, block| error.at(&block.span));
    let site = (kind.configure)(&settings, &around).map_err(|cause| {
        failed("Invalid backend settings")(cause).into_iter().map(placed).collect::<Diagnostics>()
    })?;
    Ok(Workspaces { site, encryption: project.encryption()?.state.clone() })
}

pub fn workspaces(project: &Project) -> Outcome<Workspaces> {
    match (written(project)?, record::read()?) {
        (None, None) => connect(project, None),
        (Some(written), None) if written.kind.name == LOCAL.name => connect(project, Some(&written)),
        (Some(written), Some(recorded)) if recorded.stands_for(&written) => connect(project, Some(&recorded)),
        _ => Err(error(
            "Backend initialization required",
            "The backend in the configuration is not the one that this folder was initialized with. Run `windlass init`.",
        )),
    }
}
