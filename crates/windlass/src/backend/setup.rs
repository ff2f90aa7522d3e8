//! What `init` does about the backend.

use std::path::Path;

use windlass_config::read_source;
use windlass_lang::evaluate_constant;
use windlass_syntax::{Diagnostic, Diagnostics, Source, did_you_mean, parse_expression, parse_file};
use windlass_value::{Str, Value, convert};

use super::migration::Migration;
use super::{Choice, connect, evaluate, record, written};
use crate::flags::LockFlags;
use crate::project::Project;
use crate::{Outcome, error, ui};

#[derive(clap::Args)]
pub struct BackendFlags {
    /// Add a setting to the backend block, or those of a file. It can be repeated
    #[arg(long, value_name = "NAME=VALUE|FILE")]
    backend_config: Vec<String>,
    /// Copy the state from the former backend to the one now configured
    #[arg(long)]
    migrate_state: bool,
    /// Like -migrate-state, without asking
    #[arg(long)]
    force_copy: bool,
    /// Forget the former backend, and copy nothing from it
    #[arg(long)]
    reconfigure: bool,
    #[command(flatten)]
    lock: LockFlags,
}

pub async fn run(project: &Project, flags: &BackendFlags, may_ask: bool) -> Outcome {
    let migrates = flags.migrate_state || flags.force_copy;
    if flags.migrate_state && flags.reconfigure {
        return Err(error("Incompatible options", "Use either -migrate-state or -reconfigure."));
    }
    let mut wanted = written(project)?;
    let former = if flags.reconfigure { None } else { record::read()? };
    if wanted.is_none() && !flags.backend_config.is_empty() {
        let detail =
            "-backend-config adds to a backend block. Without one it has no effect, and the state is local.";
        ui::diagnostics::show(Diagnostic::warning("Missing backend configuration", detail).into());
    }
    match (&mut wanted, &former) {
        (None, None) if !flags.reconfigure => return Ok(()),
        (Some(wanted), Some(former)) if flags.backend_config.is_empty() && former.stands_for(wanted) => {
            return Ok(());
        }
        (Some(wanted), _) => {
            for given in flags.backend_config.iter().filter(|given| !given.is_empty()) {
                wanted.settings = wanted.settings.with_fields(settings_in(given, project, wanted)?);
            }
        }
        (None, _) => {}
    }
    let to = connect(project, wanted.as_ref())?;
    if !wanted.as_ref().zip(former.as_ref()).is_some_and(|(wanted, former)| wanted.is_same_as(former)) {
        if former.is_some() && !migrates {
            let detail = "To copy the state from the former backend, run `windlass init -migrate-state`. \
                          To use the new one as it is, run `windlass init -reconfigure`.";
            return Err(error("Backend configuration changed", detail));
        }
        let (from, to) = (&connect(project, former.as_ref())?, &to);
        let migration = Migration { from, to, lock: &flags.lock, empties_source: former.is_none() };
        migration.run(flags.force_copy, may_ask).await?;
    }
    record::write(wanted.as_ref())
}

/// `given` is `NAME=VALUE` or the name of a file.
fn settings_in(given: &str, project: &Project, choice: &Choice) -> Outcome<Vec<(Str, Value)>> {
    let schema = (choice.kind.schema)();
    let Some((name, text)) = given.split_once('=') else {
        let mut found = Diagnostics::new();
        let body = parse_file(&read_source(Path::new(given))?, &mut found);
        let (settings, unset) =
            (evaluate(project, choice.kind, &found.into_result(body)?)?, schema.empty_value());
        return Ok(settings
            .fields()
            .iter()
            .filter(|(name, value)| value != unset.attr(name))
            .cloned()
            .collect());
    };
    let invalid = |detail| error("Invalid -backend-config option", detail);
    let (name, kind) = (name.trim(), choice.kind.name);
    let suggestion = || did_you_mean(name, schema.attributes.keys());
    let unknown = || invalid(format!("The {kind} backend has no setting {name:?}.{}", suggestion()));
    let ty = &schema.attributes.get(name).ok_or_else(unknown)?.ty;
    let unfit = || invalid(format!("{name} is of type {ty}. Write its value as in the backend block."));
    // The error of an expression would quote it, and it may hold a secret.
    let written = || evaluate_constant(&parse_expression(&Source::new(name, text)).ok()?).ok();
    let value = if ty.is_primitive() { Some(text.into()) } else { written() };
    Ok(vec![(name.into(), value.and_then(|value| convert(&value, ty).ok()).ok_or_else(unfit)?)])
}
