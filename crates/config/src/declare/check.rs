//! Conditions, and `check` blocks.

use windlass_syntax::{Block, Content, Diagnostic, Diagnostics, Expr, Schema, Span};
use windlass_value::Str;
use windlass_value::addr::{Mode, Resource};

use super::merge::Layered;
use super::{ResourceBlock, literal};

/// A `validation`, `precondition`, `postcondition` or `assert` block.
pub struct Condition {
    pub test: Expr,
    pub message: Expr,
    pub span: Span,
}

impl Condition {
    pub(super) fn parse_all(content: &Content, kind: &str, diagnostics: &mut Diagnostics) -> Vec<Self> {
        let schema = Schema::new().required("condition").required("error_message");
        let parse = |block: &Block| {
            let content = block.body.content(&schema, diagnostics);
            let test = content.expr("condition")?.clone();
            if test.variables().is_empty() {
                let detail = "The condition refers to nothing in the configuration, so it checks nothing.";
                diagnostics
                    .push(Diagnostic::error(format!("Invalid {kind} expression"), detail).at(test.span()));
            }
            Some(Self { test, message: content.expr("error_message")?.clone(), span: block.span.clone() })
        };
        content.blocks_of(kind).filter_map(parse).collect()
    }

    pub fn exprs(conditions: &[Self]) -> impl Iterator<Item = &Expr> {
        conditions.iter().flat_map(|condition| [&condition.test, &condition.message])
    }
}

pub struct CheckBlock {
    pub name: Str,
    pub data: Option<Resource>,
    pub assertions: Vec<Condition>,
    pub span: Span,
}

impl CheckBlock {
    /// Also gives the data source that the block holds.
    pub(super) fn parse(block: &Block, diagnostics: &mut Diagnostics) -> (Self, Option<ResourceBlock>) {
        let name = literal::name(block, 0, "check block name", diagnostics);
        let content = block
            .body
            .content(&Schema::new().block("data", &["type", "name"]).block("assert", &[]), diagnostics);
        let data = literal::only_block(&content, "data", diagnostics).map(|data| {
            let data = ResourceBlock::parse(Mode::Data, &Layered::plain(data.clone()), diagnostics);
            if let Some(expr) = data.repetition.expr() {
                let detail = "The data source of a check block has exactly one instance.";
                diagnostics.push(Diagnostic::error("Invalid nested data block", detail).at(expr.span()));
            }
            ResourceBlock { check: Some(name.clone()), ..data }
        });
        if content.blocks_of("assert").next().is_none() {
            diagnostics.push(
                Diagnostic::error("Zero assert blocks", "A check block needs an assert block.")
                    .at(&block.span),
            );
        }
        let assertions = Condition::parse_all(&content, "assert", diagnostics);
        (
            Self {
                name,
                data: data.as_ref().map(|data| data.addr.clone()),
                assertions,
                span: block.span.clone(),
            },
            data,
        )
    }
}
