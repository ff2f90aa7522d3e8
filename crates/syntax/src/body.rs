//! The one body model behind native syntax, JSON syntax and override files.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::{Diagnostic, Diagnostics, Expr, Schema, Severity, Span, did_you_mean, json};

/// `name = expr`
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Arc<str>,
    pub expr: Expr,
    pub name_span: Span,
    /// Covers the name and the expression.
    pub span: Span,
}

/// `kind "label" { body }`
#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Arc<str>,
    pub labels: Vec<Label>,
    pub body: Body,
    pub kind_span: Span,
    /// The header: the kind and the labels.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: Arc<str>,
    pub span: Span,
}

/// What a body holds of a schema, in source order. Each block has as many labels as the schema names.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Content {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| &*attribute.name == name)
    }

    /// The expression of the attribute `name`.
    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.expr)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| &*block.kind == kind)
    }
}

/// The inside of a file or a block. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Body(Arc<(Repr, Span)>);

#[derive(Debug)]
enum Repr {
    Native(Content),
    /// Each property, which a schema later makes an attribute or blocks; and any fault in the body's shape.
    Json(Vec<Attribute>, Diagnostics),
    Merged {
        base: Body,
        overriding: Body,
    },
    Joined([Body; 2]),
}

impl Body {
    /// A body that holds `content`, as if it were written in native syntax.
    pub fn new(content: Content, span: Span) -> Self {
        Self(Arc::new((Repr::Native(content), span)))
    }

    pub fn empty(span: Span) -> Self {
        Self::new(Content::default(), span)
    }

    pub(crate) fn json(properties: Vec<Attribute>, faults: Diagnostics, span: Span) -> Self {
        Self(Arc::new((Repr::Json(properties, faults), span)))
    }

    /// This body as changed by an override file: each attribute of `overriding` replaces the one of its
    /// name, and its blocks replace all blocks of their type, `dynamic` ones included.
    #[must_use]
    pub fn overridden_by(&self, overriding: &Body) -> Body {
        let merged = Repr::Merged { base: self.clone(), overriding: overriding.clone() };
        Self(Arc::new((merged, self.span().clone())))
    }

    /// Both bodies as one. An attribute may be in only one of them.
    #[must_use]
    pub fn joined_with(&self, other: &Body) -> Body {
        Self(Arc::new((Repr::Joined([self.clone(), other.clone()]), self.span().clone())))
    }

    /// Where to report something missing from the body: its block's header, or the start of its file.
    pub fn span(&self) -> &Span {
        &self.0.1
    }

    /// Everything in a body that is written in native syntax and not overridden; it needs no schema.
    pub fn as_native(&self) -> Option<&Content> {
        match &self.0.0 {
            Repr::Native(content) => Some(content),
            _ => None,
        }
    }

    /// Whether `name` is written as a block. JSON syntax cannot say, and gives `false`.
    pub fn has_native_block(&self, name: &str) -> bool {
        match &self.0.0 {
            Repr::Native(content) => content.blocks.iter().any(|block| produced_kind(block) == name),
            Repr::Json(..) => false,
            Repr::Joined(parts) => parts.iter().any(|part| part.has_native_block(name)),
            Repr::Merged { base, overriding } => {
                base.has_native_block(name) || overriding.has_native_block(name)
            }
        }
    }

    /// Takes what the schema names, and reports anything else as an error.
    pub fn content(&self, schema: &Schema, diagnostics: &mut Diagnostics) -> Content {
        let (content, rest) = self.partial_content(schema, diagnostics);
        rest.report_unexpected(schema, diagnostics);
        content
    }

    /// Takes what the schema names, and gives the rest as another body.
    pub fn partial_content(&self, schema: &Schema, diagnostics: &mut Diagnostics) -> (Content, Body) {
        let (content, rest) = self.split(schema, diagnostics);
        for name in schema.required.iter().filter(|name| content.attribute(name).is_none()) {
            let detail = format!("The argument {name:?} is required, but it is not set.");
            diagnostics.push(Diagnostic::error("Missing required argument", detail).at(self.span()));
        }
        (content, rest)
    }

    /// All the attributes, in source order, of a body that may hold no blocks.
    pub fn just_attributes(&self, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
        match &self.0.0 {
            Repr::Native(content) => {
                if let Some(block) = content.blocks.first() {
                    let summary = format!("Unexpected {:?} block", block.kind);
                    let detail = "Only arguments, written as name = value, are allowed here.";
                    diagnostics.push(Diagnostic::error(summary, detail).at(&block.kind_span));
                }
                content.attributes.clone()
            }
            Repr::Json(properties, faults) => {
                diagnostics.extend(faults.iter().cloned());
                without_repeats(properties.clone(), "Duplicate attribute definition", diagnostics)
            }
            Repr::Joined(parts) => {
                let attributes = parts.iter().flat_map(|part| part.just_attributes(diagnostics)).collect();
                without_repeats(attributes, "Duplicate argument", diagnostics)
            }
            Repr::Merged { base, overriding } => override_attributes(
                base.just_attributes(diagnostics),
                overriding.just_attributes(diagnostics),
            ),
        }
    }

    fn split(&self, schema: &Schema, diagnostics: &mut Diagnostics) -> (Content, Body) {
        let (mut taken, mut rest) = (Content::default(), Content::default());
        match &self.0.0 {
            Repr::Native(content) => {
                (taken.attributes, rest.attributes) =
                    content.attributes.iter().cloned().partition(|each| schema.has_attribute(&each.name));
                for block in &content.blocks {
                    match schema.labels_of(&block.kind) {
                        None => rest.blocks.push(block.clone()),
                        Some(names) if names.len() == block.labels.len() => taken.blocks.push(block.clone()),
                        Some(names) => diagnostics.push(wrong_label_count(block, names)),
                    }
                }
                (taken, Body::new(rest, self.span().clone()))
            }
            Repr::Json(properties, faults) => {
                diagnostics.extend(faults.iter().cloned());
                for property in properties {
                    if schema.has_attribute(&property.name) {
                        taken.attributes.push(property.clone());
                    } else if let Some(names) = schema.labels_of(&property.name) {
                        json::unpack_blocks(property, names, &mut taken.blocks, diagnostics);
                    } else {
                        rest.attributes.push(property.clone());
                    }
                }
                taken.attributes = without_repeats(taken.attributes, "Duplicate argument", diagnostics);
                (taken, Body::json(rest.attributes, Diagnostics::new(), self.span().clone()))
            }
            Repr::Joined(parts) => {
                let [(first, first_rest), (second, second_rest)] =
                    parts.each_ref().map(|part| part.split(schema, diagnostics));
                taken.blocks = [first.blocks, second.blocks].concat();
                taken.attributes = without_repeats(
                    [first.attributes, second.attributes].concat(),
                    "Duplicate argument",
                    diagnostics,
                );
                (taken, first_rest.joined_with(&second_rest))
            }
            Repr::Merged { base, overriding } => {
                let (base, base_rest) = base.split(schema, diagnostics);
                let (overriding, overriding_rest) = overriding.split(schema, diagnostics);
                let replaced: HashSet<&str> = overriding.blocks.iter().map(produced_kind).collect();
                taken.blocks = base.blocks;
                taken.blocks.retain(|block| !replaced.contains(produced_kind(block)));
                taken.blocks.extend(overriding.blocks);
                taken.attributes = override_attributes(base.attributes, overriding.attributes);
                (taken, base_rest.overridden_by(&overriding_rest))
            }
        }
    }

    fn report_unexpected(&self, schema: &Schema, diagnostics: &mut Diagnostics) {
        match &self.0.0 {
            Repr::Native(content) => {
                for Attribute { name, name_span, .. } in &content.attributes {
                    let hint = match schema.labels_of(name) {
                        Some(_) => {
                            format!(" It is a block type: write {name} {{ ... }}, with no equals sign.")
                        }
                        None => did_you_mean(name, &schema.attributes),
                    };
                    let detail = format!("An argument named {name:?} is not expected here.{hint}");
                    diagnostics.push(Diagnostic::error("Unsupported argument", detail).at(name_span));
                }
                for Block { kind, kind_span, .. } in &content.blocks {
                    let hint = if schema.has_attribute(kind) {
                        format!(" It is an argument: write {kind} = ..., with an equals sign.")
                    } else {
                        did_you_mean(kind, schema.block_kinds())
                    };
                    let detail = format!("A block of type {kind:?} is not expected here.{hint}");
                    diagnostics.push(Diagnostic::error("Unsupported block type", detail).at(kind_span));
                }
            }
            Repr::Json(properties, _) => {
                for Attribute { name, name_span, .. } in properties {
                    let hint =
                        did_you_mean(name, schema.block_kinds().chain(schema.attributes.iter().copied()));
                    let detail = format!("{name:?} is neither an argument nor a block type here.{hint}");
                    diagnostics
                        .push(Diagnostic::error("Extraneous JSON object property", detail).at(name_span));
                }
            }
            Repr::Joined(parts) => parts.iter().for_each(|part| part.report_unexpected(schema, diagnostics)),
            Repr::Merged { base, overriding } => {
                // OpenTofu ignores these in an overridden block, so they must not stop a run.
                let mut ignored = Diagnostics::new();
                base.report_unexpected(schema, &mut ignored);
                overriding.report_unexpected(schema, &mut ignored);
                ignored.iter_mut().for_each(|each| each.severity = Severity::Warning);
                diagnostics.extend(ignored);
            }
        }
    }
}

/// The type of block that this one stands for, which for a `dynamic` block is its label.
fn produced_kind(block: &Block) -> &str {
    match block.labels.first() {
        Some(label) if &*block.kind == "dynamic" => &label.text,
        _ => &block.kind,
    }
}

fn override_attributes(mut base: Vec<Attribute>, overriding: Vec<Attribute>) -> Vec<Attribute> {
    let replaced: HashSet<&str> = overriding.iter().map(|attribute| &*attribute.name).collect();
    base.retain(|attribute| !replaced.contains(&*attribute.name));
    base.extend(overriding);
    base
}

/// Keeps the first attribute of each name, and reports the others under `summary`.
pub(crate) fn without_repeats(
    mut attributes: Vec<Attribute>,
    summary: &str,
    diagnostics: &mut Diagnostics,
) -> Vec<Attribute> {
    if attributes.len() < 2 {
        return attributes;
    }
    let mut first = HashMap::with_capacity(attributes.len());
    attributes.retain(|Attribute { name, name_span, .. }| {
        if let Some(earlier) = first.get(name) {
            let detail = format!("The argument {name:?} is already set at {earlier}. Remove one of the two.");
            diagnostics.push(Diagnostic::error(summary, detail).at(name_span));
            return false;
        }
        first.insert(Arc::clone(name), name_span.clone());
        true
    });
    attributes
}

fn wrong_label_count(block: &Block, names: &[&str]) -> Diagnostic {
    let kind = &block.kind;
    let detail = match names {
        [] => format!("A {kind} block takes no labels."),
        [name] => format!("A {kind} block takes one label: its {name}."),
        _ => format!("A {kind} block takes {} labels: {}.", names.len(), names.join(", ")),
    };
    match names.get(block.labels.len()) {
        Some(missing) => Diagnostic::error(format!("Missing {missing} for {kind}"), detail).at(&block.span),
        None => {
            let extra = block.labels.get(names.len()).map_or(&block.span, |label| &label.span);
            Diagnostic::error(format!("Extraneous label for {kind}"), detail).at(extra)
        }
    }
}
