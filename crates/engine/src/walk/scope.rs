//! What an expression in a module instance sees.

use windlass_config::{ModuleId, Repetition};
use windlass_lang::{CallError, Parameter, ProviderFunction, Scope, evaluate};
use windlass_provider::FunctionParameter;
use windlass_syntax::{Call, Diagnostic, Expr, Traversal};
use windlass_value::addr::{InstanceKey, Mode};
use windlass_value::{Marks, Step, Type, Value};

use super::{Each, Frame, Phase, Walk};
use crate::Outcome;
use crate::graph::{Kind, NodeId, Referent};

#[derive(Clone, Copy)]
pub struct FrameScope<'s> {
    pub walk: &'s Walk<'s>,
    pub frame: &'s Frame,
    /// `count` and `each`, in a block that has them.
    pub each: Option<&'s Each>,
    /// `self`.
    pub own: Option<&'s Value>,
    /// The variable whose validation this is.
    pub validating: Option<NodeId>,
}

impl<'s> FrameScope<'s> {
    pub fn new(walk: &'s Walk<'s>, frame: &'s Frame) -> Self {
        Self { walk, frame, each: None, own: None, validating: None }
    }

    #[must_use]
    pub fn with_each(self, each: &'s Each) -> Self {
        Self { each: Some(each), ..self }
    }

    #[must_use]
    pub fn with_self(self, own: &'s Value) -> Self {
        Self { own: Some(own), ..self }
    }

    pub fn evaluate(&self, expr: &Expr) -> Outcome<Value> {
        evaluate(expr, self)
    }

    fn stored(&self, frame: &Frame, id: NodeId) -> Value {
        frame.value(&self.walk.graph.nodes[id]).unwrap_or_else(Value::dynamic)
    }

    fn input(&self, id: NodeId) -> Value {
        match self.walk.graph.nodes[id].kind {
            // A module must be valid for any value, whatever one caller gives it.
            Kind::Variable(variable)
                if self.walk.start.phase == Phase::Validate && self.validating != Some(id) =>
            {
                Value::unknown(variable.constraint.ty().without_optional()).marked(variable.marks)
            }
            _ => self.stored(self.frame, id),
        }
    }

    /// The value, and whether it is only the instance that `key` names.
    fn resource(&self, id: NodeId, key: Option<&InstanceKey>) -> (Value, bool) {
        let (graph, node) = (self.walk.graph, &self.walk.graph.nodes[id]);
        if let Some(instance) = key.and_then(|key| self.frame.instance(node, key)) {
            return (instance, true);
        }
        let declared = graph
            .resource(id)
            .and_then(|resource| Some((&resource.block?.repetition, resource.schema.block.ty())));
        let value = match declared.filter(|_| self.walk.start.phase != Phase::Validate) {
            Some((repetition, ty)) => self.frame.resource_value(node, repetition, ty),
            None if graph.is_mode(id, Mode::Ephemeral) => Value::dynamic().marked(Marks::EPHEMERAL),
            None => Value::dynamic(),
        };
        (value, false)
    }

    /// The value, and how many more steps it stands for.
    fn module(&self, child: ModuleId, output: Option<(InstanceKey, NodeId)>) -> (Value, usize) {
        let (graph, names) = (self.walk.graph, &self.walk.graph.names[child]);
        let Some(open) = names.bounds.map(|(open, _)| &graph.nodes[open]) else {
            return (Value::dynamic(), 0);
        };
        let Kind::Open(_, call) = open.kind else { return (Value::dynamic(), 0) };
        if self.walk.start.phase == Phase::Validate {
            let object = Type::object(names.outputs.keys().map(|name| (*name, Type::Dynamic)));
            let ty = match call.repetition {
                Repetition::Count(_) => Type::list(object),
                Repetition::ForEach(_) => Type::map(object),
                _ => object,
            };
            return (Value::unknown(ty), 0);
        }
        if let Some((key, id)) = &output
            && let Some(instance) = self.frame.child(open, key)
        {
            return (self.stored(&instance, *id), if key.is_none() { 1 } else { 2 });
        }
        let outputs_of = |instance: &Frame| {
            Value::object(names.outputs.iter().map(|(name, id)| (*name, self.stored(instance, *id))))
        };
        // A reader of one output has not waited for the others, so it must not leave them behind as the whole.
        let value = match output {
            Some(_) => self.frame.passing_call_value(open, &call.repetition, outputs_of),
            None => self.frame.call_value(open, &call.repetition, outputs_of),
        };
        (value, 0)
    }
}

impl Scope for FrameScope<'_> {
    fn variable(&self, traversal: &Traversal) -> Outcome<(Value, usize)> {
        let (engine, module) = (self.walk.engine, self.frame.module);
        let faults = &self.walk.graph.latent_faults;
        if !faults.is_empty()
            && let Some(errors) = faults.get(&(module, traversal.span.clone()))
        {
            return Err(errors.clone());
        }
        let (referent, steps) = self.walk.graph.resolve(module, traversal)?;
        let value = match referent {
            Referent::Variable { value, .. } => Some(self.input(value)),
            Referent::Local(id) => Some(self.stored(self.frame, id)),
            Referent::Resource(id, key) => {
                let (value, is_instance) = self.resource(id, key.as_ref());
                return Ok((value, steps + usize::from(is_instance)));
            }
            Referent::Module(child, output) => {
                let (value, more) = self.module(child, output);
                return Ok((value, steps + more));
            }
            Referent::CountIndex => self.each.and_then(Each::index),
            Referent::EachKey => self.each.and_then(Each::name),
            Referent::EachValue => self.each.and_then(|each| each.value.clone()),
            Referent::Own => self.own.cloned(),
            Referent::Applying => {
                Some(Value::from(matches!(self.walk.start.phase, Phase::Apply(_))).marked(Marks::EPHEMERAL))
            }
            Referent::Fact => engine.around.fact(
                engine.config,
                module,
                &traversal.root,
                traversal.attr(0).unwrap_or_default(),
            ),
        };
        let missing = || {
            Diagnostic::error("Invalid reference", format!("{traversal} has no value for this object."))
                .at(&traversal.span)
        };
        Ok((value.ok_or_else(missing)?, steps))
    }

    fn runs_impure_functions(&self) -> bool {
        matches!(self.walk.start.phase, Phase::Apply(_))
    }

    fn plan_timestamp(&self) -> Option<&str> {
        self.walk.start.timestamp
    }

    fn provider_function(&self, call: &Call) -> Outcome<Option<ProviderFunction<'_>>> {
        // Linking finds every call in the configuration, but not those in template files.
        let function =
            self.walk.graph.functions.get(&(self.frame.module, call.name.clone())).ok_or_else(|| {
                let detail = format!(
                    "{} can be used in a template file only if the module also calls it directly.",
                    call.name
                );
                Diagnostic::error("Provider function not available", detail).at(&call.name_span)
            })?;
        let configured = function
            .node
            .and_then(|node| self.walk.configured.borrow().get(&(node, InstanceKey::None)).cloned());
        let provider = configured.map_or_else(|| self.walk.providers.any(&function.source).cloned(), Ok)?;
        let run = move |arguments: &[Value]| {
            provider.call_function(&function.name, arguments).map_err(|problem| {
                match problem.path.0.first() {
                    Some(Step::Index(index)) => CallError::argument(*index, problem.detail),
                    _ => CallError::new(problem.detail),
                }
            })
        };
        Ok(Some(ProviderFunction {
            parameters: function.signature.parameters.iter().map(parameter).collect(),
            variadic: function.signature.variadic.as_ref().map(parameter),
            result: function.signature.result.clone(),
            run: Box::new(run),
        }))
    }
}

fn parameter(declared: &FunctionParameter) -> Parameter {
    let plain = Parameter::new(declared.name.to_string(), declared.ty.clone());
    let nullable = if declared.allow_null { plain.or_null() } else { plain };
    if declared.allow_unknown { nullable.or_unknown() } else { nullable }
}
