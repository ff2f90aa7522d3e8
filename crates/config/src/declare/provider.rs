//! Provider requirements, `provider` blocks, and references to them.

use std::fmt;

use windlass_syntax::{Attribute, Body, Diagnostic, Diagnostics, Expr, Schema, Span};
use windlass_value::Str;
use windlass_value::addr::ProviderSource;

use super::call::with_escaped;
use super::merge::Layered;
use super::settings::constraints;
use super::{Repetition, Segment, address_segments, literal};
use crate::version::Constraints;

pub struct RequiredProvider {
    pub source: ProviderSource,
    pub version: Constraints,
    /// Configurations that the caller has to pass.
    pub aliases: Vec<ProviderRef>,
    pub span: Span,
}

impl RequiredProvider {
    pub(super) fn parse(attribute: &Attribute, diagnostics: &mut Diagnostics) -> Self {
        let (source, span) = (ProviderSource::implied(&attribute.name), attribute.span.clone());
        check_local_name(&attribute.name, &attribute.name_span, diagnostics);
        let mut required = Self { source, version: Constraints::default(), aliases: Vec::new(), span };
        let Some(items) = attribute.expr.as_map() else {
            required.version = constraints(&attribute.expr, diagnostics);
            return required;
        };
        for item in items {
            let expr = &item.value;
            match literal::string(&item.key, diagnostics).as_deref() {
                Some("version") => required.version = constraints(expr, diagnostics),
                Some("source") => {
                    let invalid = |error| {
                        Diagnostic::error("Invalid provider source string", format!("{error}."))
                            .at(expr.span())
                    };
                    let parsed = literal::string(expr, diagnostics).map(|text| text.parse().map_err(invalid));
                    required.source =
                        parsed.and_then(|parsed| diagnostics.ok(parsed)).unwrap_or(required.source);
                }
                Some("configuration_aliases") => {
                    let list = diagnostics.ok(expr.expect_list()).unwrap_or_default();
                    required.aliases =
                        list.iter().filter_map(|expr| ProviderRef::parse(expr, diagnostics)).collect();
                }
                _ => {
                    let detail = "A provider requirement takes source, version and configuration_aliases.";
                    diagnostics.push(
                        Diagnostic::error("Invalid required_providers object", detail).at(item.key.span()),
                    );
                }
            }
        }
        required
    }
}

pub(super) fn check_local_name(name: &str, span: &Span, diagnostics: &mut Diagnostics) {
    if name.contains('/') || !name.parse::<ProviderSource>().is_ok_and(|source| &*source.name == name) {
        let detail =
            "A provider's local name holds only lower-case letters, digits and single dashes between them.";
        diagnostics.push(Diagnostic::error("Invalid provider local name", detail).at(span));
    }
}

pub struct ProviderBlock {
    pub name: Str,
    pub alias: Option<Str>,
    pub version: Constraints,
    pub repetition: Repetition,
    /// The arguments that are the provider's own.
    pub body: Body,
    pub span: Span,
}

impl ProviderBlock {
    pub(super) fn parse(layered: &Layered, diagnostics: &mut Diagnostics) -> Self {
        const RESERVED: [&str; 3] = ["count", "depends_on", "source"];
        let (block, schema) =
            (&layered.block, Schema::new().attributes(["alias", "version", "for_each"]).attributes(RESERVED));
        let schema =
            ["lifecycle", "locals", "_"].into_iter().fold(schema, |schema, kind| schema.block(kind, &[]));
        let (content, body) = layered.body().partial_content(&schema, diagnostics);
        let name = block.labels.first().map_or("".into(), |label| label.text.clone());
        check_local_name(&name, &block.span, diagnostics);
        for reserved in RESERVED.iter().filter_map(|name| content.attribute(name)) {
            let detail = format!("A provider block cannot take {}.", reserved.name);
            diagnostics.push(
                Diagnostic::error("Reserved argument name in provider block", detail).at(&reserved.name_span),
            );
        }
        for reserved in content.blocks.iter().filter(|it| &*it.kind != "_") {
            let detail = format!("A provider block cannot hold a {} block.", reserved.kind);
            diagnostics.push(Diagnostic::error("Reserved block type name", detail).at(&reserved.span));
        }
        let body = with_escaped(body, &content, diagnostics);
        let version = content.expr("version").map(|expr| {
            let summary = "Version constraints inside provider configuration blocks are deprecated";
            diagnostics.push(Diagnostic::warning(summary, "Move it to required_providers.").at(expr.span()));
            constraints(expr, diagnostics)
        });
        let alias = literal::text(&content, "alias", diagnostics).filter(|alias| !alias.is_empty());
        alias.iter().for_each(|alias| {
            literal::check_name(alias, &block.span, "provider configuration alias", diagnostics)
        });
        if let (Some(expr), None) = (content.expr("for_each"), &alias) {
            let detail = "A provider's default configuration has one instance. Give this block an alias.";
            diagnostics
                .push(Diagnostic::error("Alias required when using \"for_each\"", detail).at(expr.span()));
        }
        let repetition = content.expr("for_each").cloned().map_or(Repetition::Single, Repetition::ForEach);
        Self { name, alias, version: version.unwrap_or_default(), repetition, body, span: block.span.clone() }
    }

    /// An empty block in a called module only stands for a configuration of its caller.
    pub fn is_empty(&self) -> bool {
        let mut unexpected = Diagnostics::new();
        self.body.content(&Schema::new(), &mut unexpected);
        unexpected.is_empty() && self.version.is_empty() && matches!(self.repetition, Repetition::Single)
    }
}

/// `name`, `name.alias` or `name.alias[key]`.
#[derive(Clone)]
pub struct ProviderRef {
    pub name: Str,
    pub alias: Option<Str>,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ProviderRef {
    /// The provider that a resource type's first word names.
    pub(super) fn implied(type_name: &str, span: &Span) -> Self {
        let name = windlass_value::addr::implied_provider(type_name);
        Self { name: name.into(), alias: None, key: None, span: span.clone() }
    }

    pub(super) fn parse(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<Self> {
        let segments = match expr.as_quoted() {
            Some(_) => Segment::of_traversal(&literal::reference(expr, diagnostics)?),
            None => address_segments(expr),
        };
        let span = expr.span().clone();
        segments.iter().flatten().take(1).for_each(|first| check_local_name(&first.name, &span, diagnostics));
        match segments.as_deref() {
            Some([Segment { name, key: None }]) => {
                Some(Self { name: name.clone(), alias: None, key: None, span })
            }
            Some([Segment { name, key: None }, alias]) if !alias.name.is_empty() => Some(Self {
                name: name.clone(),
                alias: Some(alias.name.clone()),
                key: alias.key.clone(),
                span,
            }),
            _ => {
                let detail =
                    "Write a provider's local name, then perhaps a dot and an alias, such as aws.east.";
                diagnostics
                    .push(Diagnostic::error("Invalid provider configuration reference", detail).at(&span));
                None
            }
        }
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.alias.as_ref().map_or(Ok(()), |alias| write!(out, ".{alias}"))
    }
}
