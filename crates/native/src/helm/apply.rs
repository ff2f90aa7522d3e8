//! Carries out a planned change.

use std::sync::Arc;

use windlass_helm::release::{Context, Event, Install, InstallFailure, Status};
use windlass_provider::{ApplyFailure, ApplyRequest, Call, Object, Problem};

use super::secrets::Secrets;
use super::session::Session;
use super::v2;

const MAX_NAMED_IN_PROGRESS: usize = 2;

pub(super) async fn apply(
    session: &Session,
    call: &Call,
    secrets: &Secrets,
    request: ApplyRequest<'_>,
) -> Result<Object, ApplyFailure> {
    let (prior, planned) = (&request.prior.value, &request.planned.value);
    let (namespace, name) = v2::address(if planned.is_null() { prior } else { planned });
    let context = Context { report: reporter(call, secrets), ..session.context(call, namespace, name)? };
    let failed =
        |verb: &str, error| Problem::new(format!("Could not {verb} the Helm release {name:?}"), error);

    if planned.is_null() {
        let kept = context
            .uninstall(&v2::spec(prior, prior).options)
            .await
            .map_err(|error| failed("uninstall", error))?;
        if !kept.is_empty() {
            let detail = format!("Their helm.sh/resource-policy annotation kept them:\n{}", kept.join("\n"));
            call.observer
                .warn(Problem::new("Some objects of the release were not deleted", secrets.hide(&detail)));
        }
        return Ok(v2::absent());
    }

    let spec = v2::spec(planned, request.config);
    let (Some(chart), Some(inputs)) = (&spec.chart, &spec.inputs) else {
        return Err(
            Problem::new("Unknown arguments", "The release's arguments are still unknown at apply.").into()
        );
    };
    let located = session.charts.locate(&chart.clone().or_version(v2::stored_version(planned))).await?;
    located.check_pin(request.pinned)?;
    let source = spec.source(located.chart.clone(), inputs.merged(|argument| secrets.cover(argument))?);

    // An update installs if the release is not there, as on a cluster that this apply has replaced.
    let may_upgrade = !prior.is_null() || spec.adopt;
    let status = if may_upgrade {
        context.latest_status().await.map_err(|error| failed("read", error))?
    } else {
        None
    };
    if status.is_some_and(|status| status != Status::Uninstalled) {
        // After a failure state keeps the old arguments, so the next plan shows the change again.
        let release = context
            .upgrade(source, spec.old_values, &spec.options)
            .await
            .map_err(|error| failed("upgrade", error))?;
        return Ok(v2::applied(prior, planned, &release));
    }
    let install = Install { replace: spec.install.replace || may_upgrade, ..spec.install };
    match context.install(source, install, &spec.options).await {
        Ok(release) => Ok(v2::applied(prior, planned, &release)),
        Err(InstallFailure { error, release }) => {
            let left = release.map(|release| v2::applied(prior, planned, &release));
            Err(ApplyFailure { problems: failed("install", error).into(), left })
        }
    }
}

fn reporter(call: &Call, secrets: &Secrets) -> Arc<dyn Fn(Event<'_>) + Send + Sync> {
    let (observer, secrets) = (call.observer.clone(), secrets.clone());
    Arc::new(move |event| {
        let objects = |count| if count == 1 { "1 object".to_owned() } else { format!("{count} objects") };
        let status = match event {
            Event::Applying { objects: count } => format!("applying {}", objects(count)),
            Event::Deleting { objects: count } => format!("deleting {}", objects(count)),
            Event::RunningHook { event, name } => format!("running the {event} hook {name}"),
            Event::RollingBack { revision } => format!("rolling back to revision {revision}"),
            Event::Waiting(pending) => {
                observer.only_waiting();
                let named: Vec<_> =
                    pending.iter().take(MAX_NAMED_IN_PROGRESS).map(ToString::to_string).collect();
                match pending.len() - named.len() {
                    0 => format!("waiting for {}", named.join(", ")),
                    others => format!("waiting for {} and {others} more", named.join(", ")),
                }
            }
            Event::Warning(text) => {
                return observer.warn(Problem::new("Warning from Helm", secrets.hide(text)));
            }
        };
        observer.progress(&secrets.hide(&status));
    })
}
