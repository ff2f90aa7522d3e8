//! Carries out a planned change.

use std::sync::Arc;

use windlass_helm::release::{Context, Deploy, DeployFailure, Event};
use windlass_provider::{ApplyFailure, ApplyRequest, Call, Object, Problem};

use super::charts::or_version;
use super::experiment::with_manifest;
use super::pin::{Pin, outdated};
use super::plan::Task;
use super::secrets::Secrets;
use super::spec::Spec;
use super::state::{address, stored_version};

const MAX_NAMED_IN_PROGRESS: usize = 2;

impl Task<'_> {
    pub async fn apply(&self, request: ApplyRequest<'_>) -> Result<Object, ApplyFailure> {
        let (prior, planned, schemas) = (&request.prior.value, &request.planned.value, self.schemas);
        let address = address(if planned.is_null() { prior } else { planned });
        let context = Context {
            report: reporter(self.call, &self.secrets),
            ..self.session.context(self.call, address)?
        };
        let failed = |verb: &str, error| {
            Problem::new(format!("Could not {verb} the Helm release {:?}", address.1), error)
        };
        // If this process is killed, the next finds the note and knows the release's record for its own.
        self.call.observer.record(&context.attempt).await?;

        if planned.is_null() {
            let options = Spec::new(schemas.edition, prior, prior, prior).options;
            let kept = context.uninstall(&options).await.map_err(|error| failed("uninstall", error))?;
            if !kept.is_empty() {
                let detail =
                    format!("Their helm.sh/resource-policy annotation kept them:\n{}", kept.join("\n"));
                self.warn("Some objects of the release were not deleted", &detail);
            }
            return Ok(schemas.absent());
        }

        let (spec, pin) =
            (Spec::new(schemas.edition, prior, planned, request.config), Pin::read(request.pinned)?);
        // The plan that precedes this call has just read it.
        let latest = self.session.last_observed(address).release.filter(|_| !prior.is_null() || spec.adopt);
        if let Some(Pin::Mend { repairs, .. }) = &pin {
            let release = latest.ok_or_else(|| outdated(address.1))?;
            context.mend(&release, repairs, &spec.options).await.map_err(|error| failed("mend", error))?;
            return Ok(request.planned.clone());
        }

        let unknown =
            || Problem::new("Unknown arguments", "The release's arguments are still unknown at apply.");
        let reference = or_version(spec.chart.clone().ok_or_else(unknown)?, stored_version(planned));
        let located = self.session.charts.locate(&reference).await?;
        located.check_pin(pin.as_ref().and_then(Pin::chart))?;
        let base = self.base_of(latest.as_ref()).await?;
        let source =
            spec.source(Some(located.chart.clone()), &self.secrets, base.as_deref())?.ok_or_else(unknown)?;

        // An update installs if the release is not there, as on a cluster that this apply has replaced.
        let how = Deploy {
            install: spec.install,
            old_values: spec.old_values,
            may_upgrade: !prior.is_null() || spec.adopt,
        };
        match context.deploy(source, how, &spec.options).await {
            Ok(release) => {
                let mut object = schemas.applied(prior, planned, &release);
                if self.session.stores_manifest {
                    match with_manifest(&object.value, &context, &release).await {
                        Ok(value) => object.value = value,
                        Err(error) => {
                            self.warn("The release's `manifest` is not stored yet", &error.to_string())
                        }
                    }
                }
                Ok(object)
            }
            // After a failed upgrade state keeps the old arguments, so the next plan shows the change again.
            Err(DeployFailure { error, release }) => Err(ApplyFailure {
                problems: failed(if base.is_some() { "upgrade" } else { "install" }, error).into(),
                left: release.map(|release| schemas.applied(prior, planned, &release)),
            }),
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
            Event::Mending { objects: count } => format!("mending {}", objects(count)),
            Event::AwaitingLapse { revision, limit } => {
                observer.only_waiting();
                format!(
                    "watching for {}s whether another run still works on revision {revision}",
                    limit.as_secs()
                )
            }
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
