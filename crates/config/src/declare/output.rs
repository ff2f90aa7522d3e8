//! Local values and outputs.

use windlass_syntax::{Diagnostics, Expr, Schema, Span, Traversal};
use windlass_value::Str;

use super::merge::Layered;
use super::{Condition, literal};

pub struct Local {
    pub name: Str,
    pub expr: Expr,
    pub span: Span,
}

pub struct Output {
    pub name: Str,
    pub expr: Expr,
    pub description: Option<Str>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub deprecated: Option<Str>,
    pub depends_on: Vec<Traversal>,
    pub preconditions: Vec<Condition>,
    pub span: Span,
}

impl Output {
    pub(super) fn parse(layered: &Layered, diagnostics: &mut Diagnostics) -> Option<Self> {
        let optional = ["description", "sensitive", "ephemeral", "deprecated", "depends_on"];
        let schema = Schema::new().required("value").attributes(optional).block("precondition", &[]);
        let content = layered.body().content(&schema, diagnostics);
        Some(Self {
            name: literal::name(&layered.block, 0, "output name", diagnostics),
            description: literal::text(&content, "description", diagnostics),
            sensitive: literal::flag(&content, "sensitive", diagnostics).unwrap_or(false),
            ephemeral: literal::flag(&content, "ephemeral", diagnostics).unwrap_or(false),
            deprecated: literal::deprecation(&content, diagnostics),
            depends_on: literal::references(&content, "depends_on", diagnostics),
            preconditions: Condition::parse_all(&content, "precondition", diagnostics),
            expr: content.expr("value")?.clone(),
            span: layered.block.span.clone(),
        })
    }
}
