//! The evaluator.
//!
//! A part that fails records an error and yields an unknown, so that one run reports every error and the
//! type of a failed branch can still take part in a conditional.

mod access;
mod call;
mod conditional;
mod for_expr;
mod notes;
mod operators;
mod template;

use std::collections::HashSet;

use windlass_syntax::{
    Diagnostic, Diagnostics, Expr, ExprKind, Item, JsonString, Note, Span, Step, Traversal,
};
use windlass_value::{Marks, Type, Value, convert};

use crate::limits::{Limit, Turns, check_value};
use crate::{NoVariables, Scope};

/// One mistake in a loop would otherwise be reported for every element.
const MOST_ERRORS: usize = 20;
/// How many are kept meanwhile, before those with one cause are told apart from the rest.
const MOST_PENDING_ERRORS: usize = 1000;

/// The value of an expression, or everything that is wrong with it.
pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Result<Value, Diagnostics> {
    let turns = Turns::default();
    let mut evaluator = Evaluator::new(Context::new(scope, &turns));
    let value = evaluator.value(expr);
    evaluator.finish(value)
}

/// The value of an expression that may use neither variables nor functions, such as a variable's default
/// or an entry in a `.tfvars` file. Strings in JSON syntax are plain text here, not templates.
pub fn evaluate_constant(expr: &Expr) -> Result<Value, Diagnostics> {
    let turns = Turns::default();
    let mut evaluator = Evaluator { constant: true, ..Evaluator::new(Context::new(&NoVariables, &turns)) };
    let value = evaluator.value(expr);
    evaluator.finish(value)
}

/// What each reference in an expression holds, as the notes of a diagnostic say it.
pub fn describe_references(expr: &Expr, scope: &dyn Scope) -> Vec<Note> {
    Evaluator::new(Context::new(scope, &Turns::default())).notes(expr)
}

/// Applies static steps to a value, as an expression would.
pub fn traverse(value: &Value, steps: &[Step]) -> Result<Value, Diagnostics> {
    let turns = Turns::default();
    let mut evaluator = Evaluator::new(Context::new(&NoVariables, &turns));
    let value = evaluator.steps(value.clone(), steps);
    evaluator.finish(value)
}

/// What an evaluation hands down to the functions it calls, and they to the templates they render.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub scope: &'a dyn Scope,
    /// Set where values may come from secrets without being marked: in a loop over a sensitive
    /// collection, or a function with a sensitive argument. Messages then show no values at all.
    pub secret: bool,
    /// The innermost template that is being rendered around this point.
    pub rendering: Option<&'a Rendering<'a>>,
    /// Set in a branch that is evaluated only for its type and marks.
    pub unused: bool,
    pub turns: &'a Turns,
}

pub(crate) struct Rendering<'a> {
    pub text: &'a str,
    pub depth: usize,
    pub outer: Option<&'a Self>,
}

impl<'a> Context<'a> {
    fn new(scope: &'a dyn Scope, turns: &'a Turns) -> Self {
        Self { scope, secret: false, rendering: None, unused: false, turns }
    }
}

pub(crate) struct Evaluator<'a> {
    context: Context<'a>,
    constant: bool,
    /// Names bound by `for`, innermost last.
    locals: Vec<(&'a str, Value)>,
    /// Errors that `try`, or a branch not taken, can discard.
    errors: Vec<Diagnostic>,
    /// Errors that nothing discards.
    fatal: Option<Diagnostics>,
    /// Set while errors are likely to be discarded, so that no time goes into explaining them.
    speculating: bool,
    /// Once this is set, no loop turns and no function is called.
    pub exceeded: Option<Limit>,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (locals, errors) = (Vec::new(), Vec::new());
        Self { context, constant: false, locals, errors, fatal: None, speculating: false, exceeded: None }
    }

    pub fn finish(self, value: Value) -> Result<Value, Diagnostics> {
        if self.errors.is_empty() && self.fatal.is_none() {
            return Ok(value);
        }
        let mut seen = HashSet::new();
        let place = |error: &Diagnostic| (error.summary.clone(), error.span.as_ref().map(Span::range));
        let all = self.fatal.into_iter().flatten().chain(self.errors);
        Err(all.filter(|error| seen.insert(place(error))).take(MOST_ERRORS).collect())
    }

    pub fn value(&mut self, expr: &'a Expr) -> Value {
        let built = match expr.kind() {
            ExprKind::Literal(value) => return value.clone(),
            ExprKind::Variable(traversal) => return self.explained(expr, |this| this.variable(traversal)),
            ExprKind::BareKey(name) => self.bare_key(name),
            ExprKind::Access(source, accessors) => {
                return self.explained(expr, |this| this.access(source, accessors));
            }
            ExprKind::Call(call) => self.explained(expr, |this| this.call(call, expr.span())),
            ExprKind::Tuple(elements) => Value::tuple(elements.iter().map(|element| self.value(element))),
            ExprKind::Object(items) => self.object(items, false),
            ExprKind::JsonObject(items) => self.object(items, true),
            ExprKind::For(each) => self.for_expr(each),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(first, rest) => self.binary(first, rest),
            ExprKind::Conditional { condition, then, otherwise } => {
                self.conditional(condition, expr.span(), |this, truth| {
                    this.value(if truth { then } else { otherwise })
                })
            }
            ExprKind::Group(inner) => self.value(inner),
            ExprKind::Template(parts) => self.template(parts, expr.span()),
            ExprKind::JsonString(string) => self.json_string(string),
        };
        if self.is_within(check_value(&built), expr.span()) { built } else { Value::dynamic() }
    }

    /// Whether evaluation may go on after a check. The first limit that is exceeded is reported.
    #[inline]
    fn is_within(&mut self, checked: Result<(), Limit>, span: &Span) -> bool {
        if let Err(limit) = checked {
            self.exceed(limit, span);
        }
        self.exceeded.is_none()
    }

    #[cold]
    fn exceed(&mut self, limit: Limit, span: &Span) -> Value {
        if self.exceeded.is_none() {
            self.exceeded = Some(limit);
            let error = Diagnostic::error("Limit exceeded", format!("This cannot be evaluated: {limit}."));
            self.fatal.get_or_insert_default().push(error.at(span));
        }
        Value::dynamic()
    }

    /// Records an error, and gives the value that stands in for the failed part.
    fn fail(&mut self, span: &Span, summary: &str, detail: impl Into<String>) -> Value {
        self.errors.push(Diagnostic::error(summary, detail).at(span));
        Value::dynamic()
    }

    /// Like [`Self::fail`], for when the value of `expr` is what is wrong.
    fn reject(&mut self, expr: &'a Expr, summary: &str, detail: impl Into<String>) -> Value {
        self.explained(expr, |this| this.fail(expr.span(), summary, detail))
    }

    fn fail_fatally(&mut self, errors: Diagnostics) -> Value {
        let fatal = self.fatal.get_or_insert_default();
        if fatal.len() < MOST_PENDING_ERRORS {
            fatal.extend(errors);
        }
        Value::dynamic()
    }

    /// Runs `part`, and hands over its errors instead of keeping them.
    fn set_aside(
        &mut self,
        speculating: bool,
        part: impl FnOnce(&mut Self) -> Value,
    ) -> (Value, Vec<Diagnostic>) {
        let (before, outer) = (self.errors.len(), self.speculating);
        self.speculating |= speculating;
        let value = part(self);
        self.speculating = outer;
        (value, self.errors.drain(before..).collect())
    }

    /// [`Self::set_aside`] for a branch whose value may be `unused`.
    fn branch(&mut self, unused: bool, part: impl FnOnce(&mut Self) -> Value) -> (Value, Vec<Diagnostic>) {
        let outer = self.context.unused;
        self.context.unused |= unused;
        let outcome = self.set_aside(unused, part);
        self.context.unused = outer;
        outcome
    }

    fn variable(&mut self, traversal: &Traversal) -> Value {
        match self.resolve(traversal) {
            Ok((value, used)) => self.steps(value, traversal.steps.get(used..).unwrap_or_default()),
            Err(errors) if self.constant => {
                self.errors.extend(errors);
                Value::dynamic()
            }
            Err(errors) => self.fail_fatally(errors),
        }
    }

    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
        match self.locals.iter().rfind(|(name, _)| *name == &*traversal.root) {
            Some((_, value)) => Ok((value.clone(), 0)),
            None => self.context.scope.variable(traversal),
        }
    }

    fn bare_key(&mut self, name: &Traversal) -> Value {
        if name.steps.is_empty() {
            return Value::string(name.root.clone());
        }
        let detail =
            "Put a reference in parentheses to use its value as the key, or in quotes to use its text.";
        self.fail(&name.span, "Ambiguous attribute key", detail)
    }

    fn json_string(&mut self, string: &'a JsonString) -> Value {
        if self.constant {
            return string.text().into();
        }
        match string.template() {
            Ok(template) => self.value(template),
            Err(error) => {
                self.errors.push(error.clone());
                Value::dynamic()
            }
        }
    }

    fn object(&mut self, items: &'a [Item], keys_are_unique: bool) -> Value {
        let mut entries = Vec::with_capacity(items.len());
        let mut marks = Marks::empty();
        let mut seen = HashSet::new();
        for item in items {
            let before = self.errors.len();
            let key = self.value(&item.key);
            let key =
                if self.errors.len() > before { Value::dynamic() } else { self.object_key(&item.key, &key) };
            let value = self.value(&item.value);
            marks |= key.marks();
            let Some(key) = key.as_shared_str() else { continue };
            if keys_are_unique && !seen.insert(key.clone()) {
                self.fail(
                    item.key.span(),
                    "Duplicate object attribute",
                    "An earlier property has this name.",
                );
            }
            entries.push((key.clone(), value));
        }
        if entries.len() == items.len() { Value::object(entries).marked(marks) } else { Value::dynamic() }
    }

    fn object_key(&mut self, expr: &'a Expr, key: &Value) -> Value {
        match convert(key, &Type::String) {
            _ if key.is_null() => self.reject(expr, "Null value as key", "A key cannot be null."),
            Ok(key) => key,
            Err(error) => self.reject(expr, "Incorrect key type", format!("This cannot be a key: {error}.")),
        }
    }
}
