//! `provisioner` and `connection` blocks.

use windlass_syntax::{Block, Body, Content, Diagnostics, Schema, Span};
use windlass_value::Str;

use super::call::with_escaped;
use super::literal;

#[derive(Default)]
pub struct Provisioning {
    pub provisioners: Vec<Provisioner>,
}

pub struct Provisioner {
    pub kind: Str,
    pub at_destroy: bool,
    pub continue_on_failure: bool,
    pub body: Body,
    /// Its own `connection` block over that of its resource.
    pub connection: Option<Body>,
    pub span: Span,
}

impl Provisioning {
    pub(super) fn parse(content: &Content, diagnostics: &mut Diagnostics) -> Self {
        let shared = literal::only_block(content, "connection", diagnostics).map(|block| &block.body);
        Self {
            provisioners: content
                .blocks_of("provisioner")
                .map(|it| Provisioner::parse(it, shared, diagnostics))
                .collect(),
        }
    }
}

impl Provisioner {
    fn parse(block: &Block, shared: Option<&Body>, diagnostics: &mut Diagnostics) -> Self {
        let schema =
            Schema::new().attributes(["when", "on_failure"]).block("connection", &[]).block("_", &[]);
        let (content, body) = block.body.partial_content(&schema, diagnostics);
        let own = literal::only_block(&content, "connection", diagnostics).map(|block| &block.body);
        Self {
            kind: block.labels.first().map_or("".into(), |label| label.text.clone()),
            at_destroy: literal::is_second(&content, "when", ["create", "destroy"], diagnostics),
            continue_on_failure: literal::is_second(
                &content,
                "on_failure",
                ["fail", "continue"],
                diagnostics,
            ),
            connection: shared
                .into_iter()
                .chain(own)
                .cloned()
                .reduce(|shared, own| shared.overridden_by(&own)),
            body: with_escaped(body, &content, diagnostics),
            span: block.span.clone(),
        }
    }
}
