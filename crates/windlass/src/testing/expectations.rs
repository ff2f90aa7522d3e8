//! `expect_failures` and `assert`.

use windlass_config::{Condition, TestRun};
use windlass_lang::{Scope, evaluate};
use windlass_syntax::{Diagnostic, Diagnostics, Severity, Traversal};
use windlass_value::{Type, convert};

use super::Status;
use crate::Outcome;

/// A resource that is named without a key stands for all its instances.
fn names(expected: &Traversal, failure: &Diagnostic) -> bool {
    let rest = failure.checked.as_ref().and_then(|it| it.strip_prefix(&expected.to_string()));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

/// Takes the expected failures out. In a test, a failed `check` block is an error too.
pub fn settle(run: &TestRun, found: Diagnostics) -> Outcome<Diagnostics> {
    let missing = run.expected_failures.iter().filter(|expected| !found.iter().any(|it| names(expected, it)));
    let missing = missing.map(|it| {
        Diagnostic::error("Missing expected failure", format!("{it} was expected to fail, and did not."))
            .at(&it.span)
    });
    let unexpected =
        found.iter().filter(|it| !run.expected_failures.iter().any(|expected| names(expected, it))).cloned();
    let unexpected = unexpected
        .map(|it| if it.checked.is_some() { Diagnostic { severity: Severity::Error, ..it } } else { it });
    let left: Diagnostics = unexpected.chain(missing).collect();
    if left.has_errors() { Err(left) } else { Ok(left) }
}

/// The errors of a plan that was to be applied.
pub fn before_apply(run: &TestRun, mut errors: Diagnostics) -> Diagnostics {
    if let Some(expected) = run
        .expected_failures
        .iter()
        .find(|expected| errors.iter().any(|it| it.is_error() && names(expected, it)))
    {
        let detail = format!(
            "{expected} failed already at plan, so there was nothing to apply. Give this run command = plan."
        );
        errors.push(Diagnostic::warning("Expected failure while planning", detail).at(&expected.span));
    }
    errors
}

pub fn assert(run: &TestRun, scope: &dyn Scope, found: &mut Diagnostics) -> Status {
    let judge = |assertion| match failure(assertion, scope) {
        Ok(None) => Status::Pass,
        Ok(Some(failure)) => {
            found.push(failure);
            Status::Fail
        }
        Err(errors) => {
            found.extend(errors);
            Status::Error
        }
    };
    run.assertions.iter().map(judge).max().unwrap_or(Status::Pass)
}

fn failure(Condition { test, message, .. }: &Condition, scope: &dyn Scope) -> Outcome<Option<Diagnostic>> {
    let verdict = convert(&evaluate(test, scope)?, &Type::Bool).ok();
    let (summary, detail) = match verdict.as_ref().map(|it| (it.as_bool(), it.is_known())) {
        Some((Some(true), _)) => return Ok(None),
        Some((Some(false), _)) => {
            let message =
                convert(&evaluate(message, scope)?, &Type::String).ok().filter(|it| it.marks().is_empty());
            let text = message
                .as_ref()
                .and_then(|it| it.as_str())
                .unwrap_or("The message is sensitive or not known.");
            let notes = windlass_lang::describe_references(test, scope);
            return Ok(Some(Diagnostic {
                notes,
                ..Diagnostic::error("Test assertion failed", text).at(test.span())
            }));
        }
        Some((_, false)) => (
            "Unknown condition",
            "It depends on what is known only after apply. Use command = apply, or override that value.",
        ),
        _ => ("Invalid condition", "A condition must be true or false."),
    };
    Err(Diagnostic::error(summary, detail).at(test.span()).into())
}
