//! How a function declares its parameters, and the one place where those declarations are enforced.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Deref;

use windlass_value::{Marks, Number, NumberError, Type, Value, convert, hcl_quote};

use crate::eval::Context;
use crate::limits::Limit;
use crate::shape::{Shape, not_null};

pub(crate) type Outcome<T = Value> = Result<T, CallError>;

/// Why a call failed. The message is a phrase, with no capital and no full stop.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub(crate) fault: Fault,
    pub(crate) message: String,
}

#[derive(Debug)]
pub(crate) enum Fault {
    Call,
    Argument(usize),
    TooFewArguments,
    TooManyArguments(usize),
    /// It ends the whole evaluation.
    Limit(Limit),
}

impl From<Limit> for CallError {
    fn from(limit: Limit) -> Self {
        Self { fault: Fault::Limit(limit), message: limit.to_string() }
    }
}

impl From<NumberError> for CallError {
    fn from(error: NumberError) -> Self {
        if error == NumberError::OutOfRange { Limit::Number.into() } else { Self::new(error) }
    }
}

impl CallError {
    pub fn new(message: impl Display) -> Self {
        Self { fault: Fault::Call, message: message.to_string() }
    }

    /// An error in one argument, counted from 0.
    pub fn argument(index: usize, message: impl Display) -> Self {
        Self { fault: Fault::Argument(index), message: message.to_string() }
    }

    pub fn argument_index(&self) -> Option<usize> {
        if let Fault::Argument(index) = self.fault { Some(index) } else { None }
    }
}

/// By default a function sees an argument only when it is known, not null and unmarked.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub(crate) name: Cow<'static, str>,
    ty: Type,
    null: bool,
    unknown: bool,
    untyped: bool,
    marked: bool,
}

impl Parameter {
    /// Arguments are converted to `ty`.
    pub fn new(name: impl Into<Cow<'static, str>>, ty: Type) -> Self {
        Self { name: name.into(), ty, null: false, unknown: false, untyped: false, marked: false }
    }

    /// Null is passed on, and is not an error.
    #[must_use]
    pub fn or_null(self) -> Self {
        Self { null: true, ..self }.or_untyped()
    }

    /// An unknown is passed on, and does not by itself make the result unknown.
    #[must_use]
    pub fn or_unknown(self) -> Self {
        Self { unknown: true, ..self }
    }

    /// An argument of unknown type does not by itself make the result's type unknown.
    pub(crate) fn or_untyped(self) -> Self {
        Self { untyped: true, ..self }
    }

    /// Marks are passed on, and are not moved to the result.
    pub(crate) fn or_marked(self) -> Self {
        Self { marked: true, ..self }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Signature<'a> {
    pub parameters: &'a [Parameter],
    pub variadic: Option<&'a Parameter>,
}

impl<'a> Signature<'a> {
    pub fn parameter(self, index: usize) -> Option<&'a Parameter> {
        self.parameters.get(index).or(self.variadic)
    }

    fn check_count(self, given: usize) -> Outcome<()> {
        let wanted = self.parameters.len();
        let takes = || format!("{wanted} argument{}", if wanted == 1 { "" } else { "s" });
        if let Some(missing) = self.parameters.get(given) {
            let at_least = if self.variadic.is_some() { "at least " } else { "" };
            let message = format!("takes {at_least}{}, and {:?} is missing", takes(), missing.name);
            return Err(CallError { fault: Fault::TooFewArguments, message });
        }
        if given > wanted && self.variadic.is_none() {
            return Err(CallError {
                fault: Fault::TooManyArguments(wanted),
                message: format!("takes only {}", takes()),
            });
        }
        Ok(())
    }
}

pub(crate) trait Callable {
    fn signature(&self) -> Signature<'_>;

    fn run(&self, args: &Args) -> Outcome;

    /// The type of the result, asked in place of [`Self::run`] when an argument is unknown.
    fn result_type(&self, args: &Args) -> Outcome<Type>;

    fn never_null(&self) -> bool;
}

/// A function of a provider, as a [`Scope`](crate::Scope) offers it.
pub struct ProviderFunction<'a> {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub result: Type,
    /// Gets converted, unmarked arguments.
    pub run: RunProviderFunction<'a>,
}

type RunProviderFunction<'a> = Box<dyn Fn(&[Value]) -> Outcome + 'a>;

impl Callable for ProviderFunction<'_> {
    fn signature(&self) -> Signature<'_> {
        Signature { parameters: &self.parameters, variadic: self.variadic.as_ref() }
    }

    fn run(&self, args: &Args) -> Outcome {
        let signature = self.signature();
        // A plugin that has not asked for unknowns cannot decode one at any depth.
        let fits = |(at, arg): (usize, &Value)| {
            arg.is_wholly_known() || signature.parameter(at).is_some_and(|it| it.unknown)
        };
        if !args.iter().enumerate().all(fits) {
            return Ok(Value::unknown(self.result.clone()));
        }
        (self.run)(args).map_err(|error| CallError { message: args.unless_secret(&error.message), ..error })
    }

    fn result_type(&self, _: &Args) -> Outcome<Type> {
        Ok(self.result.clone())
    }

    fn never_null(&self) -> bool {
        false
    }
}

/// Arguments that have been checked against their parameters. Dereferences to a slice.
pub(crate) struct Args<'a> {
    values: Vec<Value>,
    pub context: Context<'a>,
}

impl Deref for Args<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

impl Args<'_> {
    /// The argument of a string parameter.
    pub fn text(&self, index: usize) -> &str {
        self[index].as_str().unwrap_or("")
    }

    pub fn number(&self, index: usize) -> Outcome<&Number> {
        self[index].as_number().ok_or_else(|| CallError::argument(index, "a number is required"))
    }

    pub fn integer(&self, index: usize) -> Outcome<i64> {
        self[index]
            .as_i64()
            .ok_or_else(|| CallError::argument(index, "a whole number that fits 64 bits is required"))
    }

    /// A whole number that is not negative.
    pub fn count(&self, index: usize) -> Outcome<usize> {
        usize::try_from(self.integer(index)?)
            .map_err(|_| CallError::argument(index, "it must not be negative"))
    }

    /// Converts the argument at `index`, or a part of it.
    pub fn converted(&self, index: usize, value: &Value, ty: &Type) -> Outcome {
        converted(index, value, ty, self.context)
    }

    /// The marks on the arguments themselves, for a function that takes marked arguments.
    pub fn marks(&self) -> Marks {
        self.iter().map(Value::marks).collect()
    }

    /// Text from the arguments, as a message may show it.
    pub fn quote(&self, text: &str) -> String {
        if self.context.secret { "(sensitive value)".to_owned() } else { hcl_quote(text) }
    }

    /// An explanation that may quote the arguments, as a message may show it.
    pub fn unless_secret(&self, explanation: impl Display) -> String {
        if self.context.secret {
            "the reason is not shown, as it may reveal a sensitive value".to_owned()
        } else {
            explanation.to_string()
        }
    }
}

fn converted(index: usize, value: &Value, ty: &Type, context: Context) -> Outcome {
    // The path in an error may spell out keys.
    convert(value, ty).map_err(|error| match Limit::behind(&error) {
        Some(limit) => limit.into(),
        None => CallError::argument(index, if context.secret { error.message } else { error.to_string() }),
    })
}

pub(crate) fn call(function: &dyn Callable, mut values: Vec<Value>, mut context: Context) -> Outcome {
    let signature = function.signature();
    signature.check_count(values.len())?;
    let parameters = || signature.parameters.iter().chain(signature.variadic.into_iter().cycle());
    let mut marks = Marks::empty();
    for (index, (value, parameter)) in values.iter_mut().zip(parameters()).enumerate() {
        context.secret |= !value.deep_marks().is_empty();
        *value = converted(index, value, &parameter.ty, context)?;
        if !parameter.marked && !value.deep_marks().is_empty() {
            marks |= value.deep_marks();
            *value = value.unmarked_deep();
        }
    }
    let mut waits_for_unknown = false;
    for (index, (value, parameter)) in values.iter().zip(parameters()).enumerate() {
        if value.is_null() && !parameter.null {
            return Err(CallError::argument(index, "argument must not be null"));
        }
        if !parameter.untyped && Shape::of(value) == Shape::Dynamic {
            return Ok(Value::dynamic().marked(marks));
        }
        waits_for_unknown |= !value.is_known() && !parameter.unknown;
    }
    let args = Args { values, context };
    let result =
        if waits_for_unknown { Value::unknown(function.result_type(&args)?) } else { function.run(&args)? };
    Ok(if function.never_null() { not_null(result) } else { result }.marked(marks))
}
