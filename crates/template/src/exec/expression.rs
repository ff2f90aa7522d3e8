//! Pipelines, calls and fields.

use super::{Data, Executor, present};
use crate::error::{Result, bail};
use crate::function::Argument;
use crate::syntax::{Operand, Pipeline, Term};
use crate::{Function, Value, clock, limits};

/// What a command passes to its first operand.
#[derive(Default)]
struct Given<'a> {
    arguments: &'a [Operand],
    /// The result of the command before it in the pipeline.
    piped: Option<Data>,
}

impl Given<'_> {
    fn is_empty(&self) -> bool {
        self.arguments.is_empty() && self.piped.is_none()
    }
}

impl Executor<'_> {
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, dot: &Data) -> Result<Data> {
        let mut piped = None;
        for command in &pipeline.commands {
            let given = Given { arguments: &command.arguments, piped };
            let result = limits::spend(1).and_then(|()| self.operand(&command.head, given, dot));
            piped = Some(result.map_err(|error| error.at(command.span))?.and_then(present));
        }
        let result = piped.flatten();
        for &variable in &pipeline.variables {
            if pipeline.assigns {
                *self.variable(variable).map_err(|error| error.at(pipeline.span))? = result.clone();
            } else {
                self.variables.push((variable, result.clone()));
            }
        }
        Ok(result)
    }

    fn operand(&mut self, operand: &Operand, given: Given, dot: &Data) -> Result<Data> {
        let Some((last, path)) = operand.fields.split_last() else {
            return self.term(&operand.term, given, dot);
        };
        let mut receiver = self.term(&operand.term, Given::default(), dot)?;
        for name in path {
            receiver = self.field(receiver, name, Given::default(), dot)?;
        }
        self.field(receiver, last, given, dot)
    }

    fn term(&mut self, term: &Term, given: Given, dot: &Data) -> Result<Data> {
        match term {
            Term::Function(index) => {
                let (name, function) = self.library.get(*index);
                self.call(name, function, given, dot)
            }
            Term::ShortCircuit(decisive) => self.short_circuit(*decisive, given, dot),
            _ if !given.is_empty() => bail!("can't give argument to non-function"),
            Term::Dot => Ok(dot.clone()),
            Term::Nil => bail!("nil is not a command"),
            Term::Constant(value) => Ok(Some(value.clone())),
            Term::Variable(variable) => self.variable(*variable).cloned(),
            Term::Group(pipeline) => {
                let _level = limits::descend()?;
                self.pipeline(pipeline, dot)
            }
        }
    }

    fn field(&mut self, receiver: Data, name: &str, given: Given, dot: &Data) -> Result<Data> {
        let Some(receiver) = receiver else { return Ok(None) };
        let method = match &receiver {
            Value::Map(map) => (map.kind().method)(map, name),
            Value::List(list) => (list.kind().method)(list, name),
            Value::Object(object) => object.method(name),
            Value::Int(value, kind) => clock::integer_method(*value, *kind, name),
            _ => None,
        };
        if let Some(method) = method {
            return self.call(name, &method, given, dot);
        }
        let found = match &receiver {
            Value::Nil => bail!("nil pointer evaluating interface {{}}.{name}"),
            Value::Map(map) => Some(map.get(name).unwrap_or_else(map.kind().zero)),
            Value::Object(object) => object.field(name),
            _ => None,
        };
        match found {
            None => bail!("can't evaluate field {name} in type {}", receiver.type_name()),
            Some(_) if !given.is_empty() => bail!("{name} is not a method but has arguments"),
            found => Ok(found),
        }
    }

    fn argument(&mut self, operand: &Operand, dot: &Data) -> Result<Argument> {
        Ok(match &operand.term {
            Term::Nil => Argument::Absent,
            Term::Constant(value) => Argument::Constant(value.clone()),
            _ => {
                let data =
                    self.operand(operand, Given::default(), dot).map_err(|error| error.at(operand.span))?;
                data.map_or(Argument::Absent, Argument::Value)
            }
        })
    }

    fn call(&mut self, name: &str, function: &Function, given: Given, dot: &Data) -> Result<Data> {
        let mut arguments = Vec::with_capacity(given.arguments.len() + usize::from(given.piped.is_some()));
        for operand in given.arguments {
            arguments.push(self.argument(operand, dot)?);
        }
        arguments.extend(given.piped.map(|data| data.map_or(Argument::Absent, Argument::Value)));
        let result = function.call(self, arguments).map_err(|error| error.calling(name))?;
        match &result {
            Value::Str(text) if !text.is_shared() => limits::spend_text(text.len())?,
            Value::List(list) if !list.is_shared() => limits::spend_list(list.len())?,
            _ => {}
        }
        Ok(Some(result))
    }

    fn short_circuit(&mut self, decisive: bool, given: Given, dot: &Data) -> Result<Data> {
        if given.is_empty() {
            bail!("wrong number of args: want at least 1 got 0");
        }
        let mut last = Value::Nil;
        for operand in given.arguments {
            last = self.argument(operand, dot)?.into_value();
            if last.is_true() == decisive {
                return Ok(Some(last));
            }
        }
        Ok(given.piped.unwrap_or(Some(last)))
    }
}
