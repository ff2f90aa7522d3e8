//! Validations, preconditions, postconditions and assertions, and the record of their outcomes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use windlass_config::{Condition, Variable};
use windlass_state::{CheckObject, CheckResult, CheckStatus};
use windlass_syntax::{Diagnostic, Diagnostics, Note, Severity, Span};
use windlass_value::addr::{InstanceAddr, ModuleInstance};
use windlass_value::{Type, convert};

use super::{FrameScope, Phase, Walk};
use crate::graph::ResourceNode;
use crate::{Outcome, all_of};

/// What a list of conditions belongs to.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Variable(&'a Variable),
    Output(&'a str),
    Check(&'a str),
    Before(&'a InstanceAddr),
    After(&'a InstanceAddr),
}

impl Subject<'_> {
    fn summary(self) -> &'static str {
        match self {
            Self::Variable(_) => "Invalid value for variable",
            Self::Output(_) => "Module output value precondition failed",
            Self::Check(_) => "Check block assertion failed",
            Self::Before(_) => "Resource precondition failed",
            Self::After(_) => "Resource postcondition failed",
        }
    }

    /// The kind, the address in the configuration, and the address of the object.
    fn names(self, module: &ModuleInstance) -> (&'static str, String, String) {
        let (kind, name) = match self {
            Self::Variable(variable) => ("var", format!("var.{}", variable.name)),
            Self::Output(name) => ("output", format!("output.{name}")),
            Self::Check(name) => ("check", format!("check.{name}")),
            Self::Before(addr) | Self::After(addr) => {
                return ("resource", addr.parent.block().to_string(), addr.to_string());
            }
        };
        if module.is_root() {
            (kind, name.clone(), name)
        } else {
            (kind, format!("{}.{name}", module.path()), format!("{module}.{name}"))
        }
    }
}

type Objects = BTreeMap<String, (CheckStatus, Vec<String>)>;

#[derive(Default)]
pub struct Checks(RefCell<BTreeMap<(String, String), Objects>>);

impl Checks {
    fn record(
        &self,
        subject: Subject<'_>,
        module: &ModuleInstance,
        status: CheckStatus,
        message: Option<String>,
    ) {
        let (kind, config_addr, object_addr) = subject.names(module);
        let mut all = self.0.borrow_mut();
        let entry = all
            .entry((kind.to_owned(), config_addr))
            .or_default()
            .entry(object_addr)
            .or_insert((status, Vec::new()));
        entry.0 = entry.0.max(status);
        entry.1.extend(message);
    }

    /// The outcomes, with those of an earlier phase for the objects that this one did not check.
    pub fn results(&self, earlier: &[CheckResult]) -> Vec<CheckResult> {
        let mut all = self.0.take();
        for result in earlier {
            let objects = all.entry((result.object_kind.clone(), result.config_addr.clone())).or_default();
            for object in result.objects.iter().flatten() {
                objects
                    .entry(object.object_addr.clone())
                    .or_insert((object.status, object.failure_messages.clone()));
            }
        }
        let result = |((object_kind, config_addr), objects): ((String, String), Objects)| {
            let status = objects.values().map(|(status, _)| *status).max().unwrap_or(CheckStatus::Pass);
            let object = |(object_addr, (status, failure_messages))| CheckObject {
                object_addr,
                status,
                failure_messages,
            };
            CheckResult {
                object_kind,
                config_addr,
                status,
                objects: Some(objects.into_iter().map(object).collect()),
            }
        };
        all.into_iter().map(result).collect()
    }
}

impl FrameScope<'_> {
    /// Tests every condition. One that is not known yet passes for now.
    pub fn check(&self, subject: Subject<'_>, conditions: &[Condition]) -> Outcome {
        all_of(conditions.iter().map(|condition| self.check_one(subject, condition)))
    }

    fn check_one(&self, subject: Subject<'_>, condition: &Condition) -> Outcome {
        let (phase, record) = (self.walk.start.phase, |status, message| {
            self.walk.checks.record(subject, &self.frame.addr, status, message)
        });
        let verdict = self.verdict(condition).inspect_err(|_| record(CheckStatus::Error, None))?;
        let is_variable = matches!(subject, Subject::Variable(_));
        if phase == Phase::Validate && !is_variable {
            return self.evaluate(&condition.message).map(drop);
        }
        if verdict != Some(false) {
            record(if verdict.is_some() { CheckStatus::Pass } else { CheckStatus::Unknown }, None);
            return Ok(());
        }
        let message = self.message(condition)?;
        record(CheckStatus::Fail, Some(message.clone()));
        let mut failure = Diagnostic::error(subject.summary(), message).at(condition.test.span());
        failure.checked = Some(subject.names(&self.frame.addr).2.into());
        match subject {
            Subject::Variable(variable) => {
                failure.detail +=
                    &format!("\n\nThis was checked by the validation rule at {}.", condition.span);
                failure.span = Some(self.origin(variable));
                if let Some(value) =
                    self.validating.and_then(|id| self.frame.value(&self.walk.graph.nodes[id]))
                {
                    let shown = windlass_lang::encode_expr(&value)
                        .ok()
                        .filter(|_| value.deep_marks().is_empty() && value.ty().is_primitive());
                    failure.notes.extend(shown.and_then(|text| {
                        Some(Note::Value {
                            reference: format!("var.{}", variable.name),
                            statement: format!("is {}", text.as_str()?),
                        })
                    }));
                }
            }
            Subject::Before(addr) | Subject::After(addr) => {
                failure.notes.push(Note::Subject(addr.to_string()))
            }
            Subject::Output(_) | Subject::Check(_) => {}
        }
        // A failure must not stand in the way of refreshing or destroying.
        if matches!(subject, Subject::Check(_)) || !(phase.is_normal() || is_variable) {
            self.walk.report(Diagnostic { severity: Severity::Warning, ..failure });
            return Ok(());
        }
        Err(failure.into())
    }

    fn verdict(&self, condition: &Condition) -> Outcome<Option<bool>> {
        let invalid = |reason: String| {
            Diagnostic::error(
                "Invalid condition result",
                format!("A condition must be true or false: {reason}."),
            )
            .at(condition.test.span())
        };
        let value = convert(&self.evaluate(&condition.test)?, &Type::Bool)
            .map_err(|error| invalid(error.to_string()))?;
        if value.is_null() { Err(invalid("this one is null".into()).into()) } else { Ok(value.as_bool()) }
    }

    fn message(&self, condition: &Condition) -> Outcome<String> {
        let value = convert(&self.evaluate(&condition.message)?, &Type::String).map_err(|error| {
            Diagnostic::error("Invalid error message", format!("Unsuitable value for the message: {error}."))
                .at(condition.message.span())
        })?;
        Ok(match value.as_str() {
            _ if !value.marks().is_empty() => {
                "The error message is not shown, because it holds a sensitive or ephemeral value.".into()
            }
            Some(text) => text.trim().into(),
            None => "The condition does not hold, and its error message is not known yet.".into(),
        })
    }

    /// Where a variable got its value, unless showing that line would show a secret.
    fn origin(&self, variable: &Variable) -> Span {
        let span = match (
            &self.walk.graph.config.modules[self.frame.module].caller,
            self.walk.start.inputs.origin(&variable.name),
        ) {
            (Some((_, call)), _) => call.arguments.get(&variable.name).map(|argument| argument.expr.span()),
            (None, Some(windlass_config::Origin::File(span))) => Some(span),
            (None, _) => None,
        };
        span.filter(|_| !variable.is_secret()).unwrap_or(&variable.span).clone()
    }
}

impl Walk<'_> {
    /// Turns the failure to read a `check` block's data source into warnings.
    pub fn softened<Read>(&self, node: &ResourceNode<'_>, read: Outcome<Read>) -> Outcome<Option<Read>> {
        match read {
            Err(errors) if node.block.is_some_and(|block| block.check.is_some()) => {
                self.report(
                    errors
                        .into_iter()
                        .map(|it| Diagnostic { severity: Severity::Warning, ..it })
                        .collect::<Diagnostics>(),
                );
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
