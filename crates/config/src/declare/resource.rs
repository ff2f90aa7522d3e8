//! `resource`, `data` and `ephemeral` blocks.

use windlass_syntax::{Body, Content, Diagnostic, Diagnostics, Expr, Schema, Span, Traversal};
use windlass_value::Str;
use windlass_value::addr::{Mode, Resource};

use super::call::with_escaped;
use super::merge::Layered;
use super::provider::check_local_name;
use super::{Condition, ProviderRef, Provisioning, Repetition, literal};

pub struct ResourceBlock {
    pub addr: Resource,
    pub repetition: Repetition,
    pub provider: ProviderRef,
    /// Whether `provider` is written, and not implied.
    pub(super) names_provider: bool,
    pub depends_on: Vec<Traversal>,
    pub lifecycle: Lifecycle,
    pub provisioning: Provisioning,
    /// The arguments that the provider's schema describes.
    pub body: Body,
    /// The `check` block that holds this data source.
    pub check: Option<Str>,
    pub span: Span,
}

#[derive(Default)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: bool,
    pub ignore_changes: IgnoreChanges,
    pub replace_triggered_by: Vec<Expr>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
}

#[derive(Default)]
pub enum IgnoreChanges {
    #[default]
    Nothing,
    /// Each starts at an attribute of the resource.
    Paths(Vec<Traversal>),
    All,
}

impl ResourceBlock {
    pub(super) fn parse(mode: Mode, layered: &Layered, diagnostics: &mut Diagnostics) -> Self {
        let block = &layered.block;
        let mut schema = Schema::new()
            .attributes(["count", "for_each", "provider", "depends_on"])
            .block("lifecycle", &[])
            .block("locals", &[])
            .block("_", &[]);
        let mut lifecycle =
            Schema::new().attribute("enabled").block("precondition", &[]).block("postcondition", &[]);
        if mode == Mode::Managed {
            schema = schema.block("provisioner", &["type"]).block("connection", &[]);
            lifecycle = lifecycle.attributes([
                "create_before_destroy",
                "prevent_destroy",
                "ignore_changes",
                "replace_triggered_by",
            ]);
        }
        let (content, body) = layered.body().partial_content(&schema, diagnostics);
        let lifecycle = layered.lifecycle(&lifecycle, diagnostics);
        let type_name = literal::name(block, 0, &format!("{} type name", mode.noun()), diagnostics);
        let name = literal::name(block, 1, &format!("{} name", mode.noun()), diagnostics);
        let provider = content.expr("provider").and_then(|expr| ProviderRef::parse(expr, diagnostics));
        let provider = provider.unwrap_or_else(|| {
            let implied = ProviderRef::implied(&type_name, &block.span);
            check_local_name(&implied.name, &block.span, diagnostics);
            implied
        });
        for reserved in content.blocks_of("locals") {
            let detail = "Move this locals block to the top level of the file.";
            diagnostics.push(Diagnostic::error("Reserved block type name", detail).at(&reserved.span));
        }
        Self {
            provider,
            names_provider: content.expr("provider").is_some(),
            addr: Resource { mode, type_name, name },
            repetition: Repetition::parse(&content, &lifecycle, diagnostics),
            depends_on: literal::references(&content, "depends_on", diagnostics),
            lifecycle: Lifecycle::parse(&lifecycle, diagnostics),
            provisioning: Provisioning::parse(&content, diagnostics),
            body: with_escaped(body, &content, diagnostics),
            check: None,
            span: block.span.clone(),
        }
    }
}

impl Lifecycle {
    fn parse(content: &Content, diagnostics: &mut Diagnostics) -> Self {
        let ignore_changes = match content.expr("ignore_changes") {
            None => IgnoreChanges::Nothing,
            Some(expr) if expr.as_keyword() == Some("all") => IgnoreChanges::All,
            Some(_) => IgnoreChanges::Paths(literal::references(content, "ignore_changes", diagnostics)),
        };
        let triggers =
            content.expr("replace_triggered_by").and_then(|expr| diagnostics.ok(expr.expect_list()));
        let triggers = triggers.unwrap_or_default().iter().filter_map(|expr| diagnostics.ok(trigger(expr)));
        Self {
            replace_triggered_by: triggers.collect(),
            create_before_destroy: literal::flag(content, "create_before_destroy", diagnostics)
                .unwrap_or(false),
            prevent_destroy: literal::flag(content, "prevent_destroy", diagnostics).unwrap_or(false),
            ignore_changes,
            preconditions: Condition::parse_all(content, "precondition", diagnostics),
            postconditions: Condition::parse_all(content, "postcondition", diagnostics),
        }
    }

    pub fn has_conditions(&self) -> bool {
        !self.preconditions.is_empty() || !self.postconditions.is_empty()
    }
}

/// One resource, indexed by nothing but constants, `count.index` and `each.key`.
fn trigger(expr: &Expr) -> Result<Expr, Diagnostic> {
    let is_key =
        |it: &&Traversal| matches!((&*it.root, it.attr(0)), ("count", Some("index")) | ("each", Some("key")));
    let is_valid = |expr: &&Expr| {
        let variables = expr.variables();
        let mut subjects = variables.iter().filter(|it| !is_key(it));
        let is_resource = |it: &&Traversal| {
            !matches!(&*it.root, "var" | "local" | "module" | "path" | "self" | "each" | "count")
        };
        subjects.next().is_some_and(is_resource) && subjects.next().is_none() && expr.calls().is_empty()
    };
    expr.as_native().filter(is_valid).cloned().ok_or_else(|| {
        let detail = "Name one resource or one of its attributes. Only count.index and each.key may be used in an index.";
        Diagnostic::error("Invalid reference in replace_triggered_by expression", detail).at(expr.span())
    })
}
