//! Function calls: finding the function, evaluating its arguments, and placing its errors.

use windlass_syntax::{Call, Expr, Span, did_you_mean};
use windlass_value::{Type, Value};

use super::{Evaluator, MOST_ERRORS};
use crate::functions::{self, CallError, Callable, Fault};
use crate::limits::TURNS_PER_CALL;
use crate::shape::Shape;

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, call: &'a Call, span: &Span) -> Value {
        if self.constant {
            let detail = "This value must be written out; it cannot call a function.";
            return self.fail(span, "Function calls not allowed", detail);
        }
        if !self.is_within(self.context.turns.take(TURNS_PER_CALL), span) {
            return Value::dynamic();
        }
        match call.name.strip_prefix("core::").unwrap_or(&call.name) {
            "try" => self.try_each(call, span),
            "can" => self.can(call, span),
            _ if call.name.starts_with("provider::") => match self.context.scope.provider_function(call) {
                Ok(Some(function)) => self.invoke(&function, call, span),
                Ok(None) => self.arguments(call).map_or_else(Value::dynamic, |args| {
                    args.iter().fold(Value::dynamic(), |result, arg| result.marked(arg.deep_marks()))
                }),
                Err(errors) => self.fail_fatally(errors),
            },
            name => match functions::builtin(name) {
                Some(function) => self.invoke(function, call, span),
                None => {
                    // In a loop, the search for a like name would take far longer than the loop itself.
                    let hint = if self.errors.len() < MOST_ERRORS {
                        did_you_mean(name, functions::function_names())
                    } else {
                        String::new()
                    };
                    let detail = format!("There is no function named {:?}.{hint}", call.name);
                    self.fail(&call.name_span, "Call to unknown function", detail)
                }
            },
        }
    }

    fn invoke(&mut self, function: &dyn Callable, call: &'a Call, span: &Span) -> Value {
        let Some(args) = self.arguments(call) else { return Value::dynamic() };
        functions::call(function, args, self.context)
            .unwrap_or_else(|error| self.call_failed(function, call, span, error))
    }

    /// The arguments, expanded; or `None` after an error, or if their number is not known yet.
    fn arguments(&mut self, call: &'a Call) -> Option<Vec<Value>> {
        let before = self.errors.len();
        let (plain, expanded) = self.split_arguments(call)?;
        let args = plain.iter().map(|arg| self.value(arg)).chain(expanded).collect();
        (self.errors.len() == before).then_some(args)
    }

    /// The ordinary arguments, not evaluated, and the values that a final `...` adds to them.
    fn split_arguments(&mut self, call: &'a Call) -> Option<(&'a [Expr], Vec<Value>)> {
        let Some((last, plain)) = call.args.split_last().filter(|_| call.expand_final) else {
            return Some((&call.args, Vec::new()));
        };
        let before = self.errors.len();
        let sequence = self.value(last);
        let shape = Shape::of(&sequence);
        if self.errors.len() > before {
            return None;
        }
        if sequence.is_null() || !(shape.is_sequence() || shape == Shape::Dynamic) {
            let detail = "The argument before ... must be a list, a set or a tuple, and not null.";
            self.reject(last, "Invalid expanding argument value", detail);
            return None;
        }
        Some((plain, sequence.as_items()?.iter().map(|item| item.clone().marked(sequence.marks())).collect()))
    }

    fn call_failed(&mut self, function: &dyn Callable, call: &Call, span: &Span, error: CallError) -> Value {
        let (name, message) = (&call.name, &error.message);
        let argument = |at: usize| call.args.get(at).or(call.args.last()).map_or(span, Expr::span);
        let in_call = format!("Call to function {name:?} failed: {message}.");
        match error.fault {
            Fault::Call => self.fail(span, "Error in function call", in_call),
            Fault::Argument(at) => {
                let parameter = function.signature().parameter(at).map_or("", |parameter| &parameter.name);
                let detail = format!("Invalid value for the {parameter:?} parameter of {name}: {message}.");
                self.fail(argument(at), "Invalid function argument", detail)
            }
            Fault::TooFewArguments => {
                self.fail(span, "Not enough function arguments", format!("{name} {message}."))
            }
            Fault::TooManyArguments(at) => {
                self.fail(argument(at), "Too many function arguments", format!("{name} {message}."))
            }
            Fault::Limit(limit) => self.exceed(limit, span),
        }
    }

    fn try_each(&mut self, call: &'a Call, span: &Span) -> Value {
        // An unknown part may yet fail, so it is not known which argument will be the result.
        let settled = |value: Value| if value.is_wholly_known() { value } else { Value::dynamic() };
        let Some((plain, expanded)) = self.split_arguments(call) else { return Value::dynamic() };
        let mut failures = Vec::new();
        for expr in plain {
            let (value, errors) = self.set_aside(true, |this| this.value(expr));
            if errors.is_empty() {
                return settled(value);
            }
            failures.extend(errors.into_iter().take(1));
        }
        expanded.into_iter().next().map(settled).unwrap_or_else(|| {
            let reasons: String = failures.iter().map(|failure| format!("\n- {failure}")).collect();
            let detail =
                format!("Call to function \"try\" failed: at least one argument must succeed.{reasons}");
            self.fail(span, "Error in function call", detail)
        })
    }

    fn can(&mut self, call: &'a Call, span: &Span) -> Value {
        let Some((plain, expanded)) = self.split_arguments(call) else { return Value::dynamic() };
        let (value, errors) = match (plain, expanded.as_slice()) {
            ([expr], []) => self.set_aside(true, |this| this.value(expr)),
            ([], [value]) => (value.clone(), Vec::new()),
            ([], []) => return self.fail(span, "Not enough function arguments", "can takes one argument."),
            _ => return self.fail(span, "Too many function arguments", "can takes one argument."),
        };
        if errors.is_empty() && !value.is_wholly_known() {
            Value::unknown(Type::Bool)
        } else {
            errors.is_empty().into()
        }
    }
}
