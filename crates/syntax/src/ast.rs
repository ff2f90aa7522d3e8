//! The expression tree.
//!
//! Chains of operators and of accessors are flat, so the tree is no deeper than the source is nested.

use std::fmt;
use std::sync::{Arc, OnceLock};

use windlass_value::Value;

use crate::{Diagnostic, Span};

/// An expression in either syntax. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Expr(Arc<(ExprKind, Span)>);

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self(Arc::new((kind, span)))
    }

    pub fn literal(value: Value, span: Span) -> Self {
        Self::new(ExprKind::Literal(value), span)
    }

    pub fn kind(&self) -> &ExprKind {
        &self.0.0
    }

    pub fn span(&self) -> &Span {
        &self.0.1
    }
}

#[derive(Debug)]
pub enum ExprKind {
    /// A number, `true`, `false`, `null`, or a string with nothing interpolated.
    Literal(Value),
    /// A name and the static steps after it: `a.b[0]`.
    Variable(Traversal),
    /// An unquoted object key. It stands for its own name, and is an error to evaluate if it has steps.
    BareKey(Traversal),
    /// Attributes, indexes and splats applied to an expression, left to right.
    Access(Expr, Vec<Accessor>),
    Call(Call),
    Tuple(Vec<Expr>),
    Object(Vec<Item>),
    For(Box<ForExpr>),
    Unary(UnaryOp, Expr),
    /// A first operand and the operations applied to it in turn. Precedence is already resolved.
    Binary(Expr, Vec<(BinaryOp, Expr)>),
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    /// Parentheses, or a template that is one interpolation and nothing else. Both yield the inner value.
    Group(Expr),
    Template(Vec<TemplatePart>),
    JsonString(JsonString),
    /// Unlike a native object, it may not repeat a key.
    JsonObject(Vec<Item>),
}

/// A root name and steps that are known without evaluating anything.
#[derive(Clone, Debug)]
pub struct Traversal {
    pub root: Arc<str>,
    pub steps: Vec<Step>,
    /// Covers the root and all the steps.
    pub span: Span,
}

impl Traversal {
    /// The name in step `index`, if that step is an attribute.
    pub fn attr(&self, index: usize) -> Option<&str> {
        self.steps.get(index)?.as_attr()
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| step.fmt(f))
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    /// `.name`
    Attr(Arc<str>),
    /// `[0]`, `["key"]` or `.0`
    Index(Value),
}

impl Step {
    pub fn as_attr(&self) -> Option<&str> {
        match &self.kind {
            StepKind::Attr(name) => Some(name),
            StepKind::Index(_) => None,
        }
    }

    pub fn as_index(&self) -> Option<&Value> {
        match &self.kind {
            StepKind::Attr(_) => None,
            StepKind::Index(key) => Some(key),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            StepKind::Attr(name) => write!(f, ".{name}"),
            StepKind::Index(key) => match (key.as_str(), key.as_number(), key.as_bool()) {
                (Some(text), ..) => write!(f, "[{text:?}]"),
                (_, Some(number), _) => write!(f, "[{number}]"),
                (.., Some(flag)) => write!(f, "[{flag}]"),
                _ => f.write_str("[null]"),
            },
        }
    }
}

#[derive(Debug)]
pub enum Accessor {
    Step(Step),
    /// `[key]`, where the key must be evaluated. The span includes the brackets.
    Index(Expr, Span),
    /// `[*]` or `.*`, with the accessors that apply to each element.
    Splat(Vec<Accessor>, Span),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Includes any namespace, as in `provider::aws::arn_parse`.
    pub name: Arc<str>,
    pub name_span: Span,
    pub args: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub expand_final: bool,
}

/// One `key = value` of an object.
#[derive(Clone, Debug)]
pub struct Item {
    pub key: Expr,
    pub value: Expr,
}

/// `for key, value in collection`
#[derive(Debug)]
pub struct ForIntro {
    pub key_name: Option<Arc<str>>,
    pub value_name: Arc<str>,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct ForExpr {
    pub intro: ForIntro,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    /// Whether the value is followed by `...`, which gathers the values of equal keys.
    pub grouped: bool,
    pub condition: Option<Expr>,
}

#[derive(Debug)]
pub enum TemplatePart {
    Text(String),
    Interpolation(Expr),
    If { condition: Expr, then: Vec<TemplatePart>, otherwise: Vec<TemplatePart> },
    For { intro: ForIntro, body: Vec<TemplatePart> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// A string in JSON syntax. Its place decides whether it is plain text, a template or an expression, so it
/// is parsed further only on demand.
#[derive(Debug)]
pub struct JsonString {
    pub(crate) text: String,
    pub(crate) span: Span,
    pub(crate) depth: usize,
    pub(crate) template: OnceLock<Result<Expr, Box<Diagnostic>>>,
    pub(crate) expression: OnceLock<Option<Expr>>,
}

impl JsonString {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text read as a template.
    pub fn template(&self) -> Result<&Expr, &Diagnostic> {
        self.template.get_or_init(|| crate::native::template_in_json(self)).as_ref().map_err(Box::as_ref)
    }

    /// The text read as a native expression, if it is one.
    pub fn expression(&self) -> Option<&Expr> {
        self.expression.get_or_init(|| crate::native::expression_in_json(self).ok()).as_ref()
    }
}
