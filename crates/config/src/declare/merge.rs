//! Gathering a module's top-level blocks from its files, with override files applied.

use std::collections::HashMap;
use std::sync::Arc;

use windlass_syntax::{Block, Body, Content, Diagnostic, Diagnostics, Schema, Source, parse_file};
use windlass_value::Str;

use super::literal;
use super::overriding::{overriding_body, overriding_lifecycle};
use crate::files::is_override;
use crate::not_implemented;

/// A block and the bodies that override it, in order.
pub struct Layered {
    pub block: Block,
    pub overrides: Vec<Body>,
}

impl Layered {
    pub fn plain(block: Block) -> Self {
        Self { block, overrides: Vec::new() }
    }

    pub fn body(&self) -> Body {
        self.overrides.iter().fold(self.block.body.clone(), |base, overriding| base.overridden_by(overriding))
    }

    /// Unlike other nested blocks, `lifecycle` is overridden argument by argument.
    pub fn lifecycle(&self, schema: &Schema, diagnostics: &mut Diagnostics) -> Content {
        let outer = Schema::new().block("lifecycle", &[]);
        let layers =
            [&self.block.body].into_iter().chain(&self.overrides).enumerate().filter_map(|(at, body)| {
                let (content, _) = body.partial_content(&outer, &mut Diagnostics::new());
                literal::only_block(&content, "lifecycle", diagnostics)
                    .map(|block| (block.body.clone(), at > 0))
            });
        let layers: Vec<_> = layers.collect();
        let merged = layers.into_iter().fold(None, |base: Option<Body>, (layer, overrides)| {
            let layer =
                if overrides { overriding_lifecycle(layer, base.as_ref(), diagnostics) } else { layer };
            Some(base.map_or(layer.clone(), |base| base.overridden_by(&layer)))
        });
        merged.map(|body| body.content(schema, diagnostics)).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct TopLevel {
    pub blocks: Vec<Layered>,
    /// `terraform` and `locals` blocks of override files, which merge entry by entry.
    pub overriding: Vec<Block>,
}

const TERRAFORM_ONLY: [&str; 2] = ["action", "list"];

fn file_schema() -> Schema<'static> {
    let unlabelled = ["terraform", "locals", "moved", "removed", "import"];
    let schema = unlabelled.into_iter().fold(Schema::new(), |schema, kind| schema.block(kind, &[]));
    let named = ["provider", "variable", "output", "module", "check"];
    let schema = named.into_iter().fold(schema, |schema, kind| schema.block(kind, &["name"]));
    let typed = ["resource", "data", "ephemeral"].into_iter().chain(TERRAFORM_ONLY);
    typed.fold(schema, |schema, kind| schema.block(kind, &["type", "name"]))
}

/// What makes two blocks the same declaration.
fn identity(block: &Block) -> Vec<Str> {
    let mut ignored = Diagnostics::new();
    let alias = (&*block.kind == "provider").then(|| {
        let (content, _) = block.body.partial_content(&Schema::new().attribute("alias"), &mut ignored);
        literal::text(&content, "alias", &mut ignored)
    });
    let labels = block.labels.iter().map(|label| label.text.clone());
    [block.kind.clone()].into_iter().chain(labels).chain(alias.flatten()).collect()
}

pub fn gather(sources: &[Arc<Source>], diagnostics: &mut Diagnostics) -> TopLevel {
    let (schema, mut top) = (file_schema(), TopLevel::default());
    let mut positions = HashMap::new();
    let (overrides, primaries): (Vec<_>, Vec<_>) = sources.iter().partition(|source| is_override(source));
    for source in primaries.into_iter().chain(overrides) {
        let overrides = is_override(source);
        for block in parse_file(source, diagnostics).content(&schema, diagnostics).blocks {
            let (kind, identity) = (block.kind.clone(), identity(&block));
            let earlier = positions.get(&identity).filter(|_| !block.labels.is_empty());
            match (earlier.map(|at: &usize| &mut top.blocks[*at]), &*kind) {
                _ if TERRAFORM_ONLY.contains(&&*kind) => {
                    diagnostics.push(not_implemented(format!("Terraform's {kind} blocks"), &block.span));
                }
                (_, "terraform" | "locals") if overrides => top.overriding.push(block),
                (_, "moved" | "removed" | "import" | "check") if overrides => {
                    let detail = format!("Move this {kind} block to an ordinary file.");
                    diagnostics.push(
                        Diagnostic::error(format!("Cannot override '{kind}' blocks"), detail).at(&block.span),
                    );
                }
                (Some(base), _) if overrides => base.overrides.push(overriding_body(block, diagnostics)),
                (Some(base), _) => {
                    diagnostics.push(literal::duplicate(&identity.join(" "), &base.block.span, &block.span));
                }
                // A provider's default configuration always exists, so it can always be overridden.
                (None, _) if overrides && !(&*kind == "provider" && identity.len() == 2) => {
                    let detail = format!(
                        "No ordinary file declares {}, so there is nothing to override.",
                        identity.join(" ")
                    );
                    diagnostics.push(
                        Diagnostic::error(format!("Missing {kind} to override"), detail).at(&block.span),
                    );
                }
                (None, _) => {
                    positions.insert(identity, top.blocks.len());
                    top.blocks.push(Layered::plain(block));
                }
            }
        }
    }
    top
}
