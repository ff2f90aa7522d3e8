//! Running an object's provisioners.

use windlass_syntax::{Diagnostic, Diagnostics, Severity};
use windlass_value::Value;

use super::Applier;
use crate::graph::BoundProvisioner;
use crate::walk::{Errand, FrameScope};
use crate::{Outcome, Stage};

impl Applier<'_> {
    pub(super) async fn provision(
        &self,
        errand: &mut Errand<'_>,
        scope: FrameScope<'_>,
        at_destroy: bool,
    ) -> Outcome {
        for provisioner in errand.node.provisioners.iter().filter(|it| it.block.at_destroy == at_destroy) {
            let config = provisioner.body.evaluate(provisioner.runner.schema(), &scope)?;
            let connection = provisioner
                .connection
                .as_ref()
                .map(|body| body.evaluate(provisioner.runner.connection_schema(), &scope));
            let Err(errors) =
                run(errand, provisioner, &config, &connection.transpose()?.unwrap_or(Value::NULL)).await
            else {
                continue;
            };
            let goes_on = provisioner.block.continue_on_failure && !self.walk.engine.cancel.is_cancelled();
            let severity = if goes_on { Severity::Warning } else { Severity::Error };
            let placed: Diagnostics = errors
                .into_iter()
                .map(|it| Diagnostic { severity, ..it }.at(&provisioner.block.span))
                .collect();
            if !goes_on {
                return Err(placed);
            }
            self.walk.report(placed);
        }
        Ok(())
    }
}

async fn run(
    errand: &mut Errand<'_>,
    provisioner: &BoundProvisioner<'_>,
    config: &Value,
    connection: &Value,
) -> Outcome {
    let (line, kind) = (&mut errand.line, &provisioner.block.kind);
    if !config.is_wholly_known() || !connection.is_wholly_known() {
        let detail =
            "It names an instance that is not made yet. Use `self`, or name one instance by a literal key.";
        return Err(Diagnostic::error("Provisioner configuration contains unknown value", detail).into());
    }
    line.report(Stage::Provisioning { provisioner: kind });
    let is_secret = !config.deep_marks().is_empty();
    if is_secret {
        line.report(Stage::Output {
            provisioner: kind,
            line: "(output suppressed due to sensitive value in config)",
        });
    }
    line.show_output_of((!is_secret).then(|| kind.clone()));
    let (connection, config) = (line.reveal(connection), line.reveal(config));
    let outcome = provisioner.runner.run(&line.call, &config, &connection).await;
    line.report(Stage::Provisioned { provisioner: kind, succeeded: outcome.is_ok() });
    line.located(outcome)
}
