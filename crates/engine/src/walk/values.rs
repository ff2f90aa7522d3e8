//! Evaluating every node that is not a resource.

use std::rc::Rc;

use windlass_config::{ModuleCall, ModuleId, Output, Variable};
use windlass_syntax::Diagnostic;
use windlass_value::{Marks, Value};

use super::{Each, Frame, FrameScope, Phase, Subject, Walk};
use crate::graph::{Kind, Node, NodeId};
use crate::{Outcome, all_of};

impl Walk<'_> {
    /// Resources and imports are left to the phase.
    pub async fn evaluate_node(&self, id: NodeId) -> Outcome {
        match &self.graph.nodes[id].kind {
            Kind::Provider(provider) => self.configure(id, provider).await,
            _ => {
                all_of(self.frames_of(id).iter().map(|frame| self.evaluate_in(&self.graph.nodes[id], frame)))
            }
        }
    }

    fn evaluate_in(&self, node: &Node<'_>, frame: &Rc<Frame>) -> Outcome {
        let scope = FrameScope::new(self, frame);
        let value = match node.kind {
            Kind::Variable(variable) => self.variable(variable, frame)?,
            Kind::Local(local) => scope.evaluate(&local.expr)?,
            Kind::Output(output) => self.output(output, scope)?,
            Kind::Validation(variable, value) => {
                let scope = FrameScope { validating: Some(value), ..scope };
                return scope.check(Subject::Variable(variable), &variable.validations);
            }
            Kind::Check(check) => return scope.check(Subject::Check(&check.name), &check.assertions),
            Kind::Open(child, call) => return self.open(node, child, call, frame),
            Kind::Close(_) | Kind::Provider(_) | Kind::Resource(_) | Kind::Import(_) => return Ok(()),
        };
        frame.set_value(node, value);
        Ok(())
    }

    fn variable(&self, variable: &Variable, frame: &Frame) -> Outcome<Value> {
        let Some(((_, call), caller)) =
            self.graph.config.modules[frame.module].caller.as_ref().zip(frame.parent())
        else {
            return match self.start.phase {
                Phase::Validate => {
                    Ok(Value::unknown(variable.constraint.ty().without_optional()).marked(variable.marks))
                }
                _ => self.start.inputs.resolve(variable),
            };
        };
        let Some(argument) = call.arguments.get(&variable.name) else {
            return Ok(variable.default_value().unwrap_or_else(Value::dynamic));
        };
        let given = FrameScope::new(self, &caller).with_each(&frame.each).evaluate(&argument.expr)?;
        variable.accept(&given).map_err(|reason| {
            let detail = format!(
                "The value does not suit {}.var.{}, declared at {}: {reason}.",
                frame.addr.path(),
                variable.name,
                variable.span
            );
            Diagnostic::error("Invalid value for input variable", detail).at(argument.expr.span()).into()
        })
    }

    fn output(&self, output: &Output, scope: FrameScope<'_>) -> Outcome<Value> {
        scope.check(Subject::Output(&output.name), &output.preconditions)?;
        let (value, is_root) = (scope.evaluate(&output.expr)?, scope.frame.addr.is_root());
        let refuse = |summary, detail| Err(Diagnostic::error(summary, detail).at(&output.span).into());
        if is_root && output.ephemeral {
            return refuse(
                "Invalid output configuration",
                "A root module's outputs are stored in state, so they cannot be ephemeral.",
            );
        }
        if value.deep_marks().contains(Marks::EPHEMERAL) && !output.ephemeral {
            return refuse(
                "Output does not allow ephemeral value",
                "The value is ephemeral. In a called module, add ephemeral = true to the output.",
            );
        }
        if is_root && value.deep_marks().contains(Marks::SENSITIVE) && !output.sensitive {
            return refuse(
                "Output refers to sensitive values",
                "Add sensitive = true to the output to confirm that you mean to export a secret.",
            );
        }
        let mut marks = Marks::empty();
        marks.set(Marks::SENSITIVE, output.sensitive);
        marks.set(Marks::EPHEMERAL, output.ephemeral);
        Ok(value.marked(marks))
    }

    fn open(&self, node: &Node<'_>, child: ModuleId, call: &ModuleCall, caller: &Rc<Frame>) -> Outcome {
        let mut instances = FrameScope::new(self, caller).expand(&call.repetition)?;
        if self.start.phase == Phase::Validate {
            instances = Some(vec![Each::any()]);
        }
        if instances.is_none() {
            caller.set_value(node, Value::dynamic());
        }
        for each in instances.unwrap_or_default() {
            let frame = Frame::new(
                self.graph,
                child,
                caller.addr.child(&call.name, each.key.clone()),
                Some(caller),
                each,
            );
            self.register(&frame);
            caller.add_child(node, frame);
        }
        Ok(())
    }
}
