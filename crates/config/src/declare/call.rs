//! `module` blocks.

use std::collections::BTreeMap;

use windlass_syntax::{
    Attribute, Body, Diagnostic, Diagnostics, Expr, Schema, Span, Traversal, did_you_mean,
};
use windlass_value::Str;

use super::merge::Layered;
use super::{Module, ProviderRef, Repetition, literal};

pub(super) const META_ARGUMENTS: [&str; 6] =
    ["source", "version", "count", "for_each", "depends_on", "providers"];

pub struct ModuleCall {
    pub name: Str,
    pub source: Expr,
    pub version: Option<Expr>,
    pub repetition: Repetition,
    pub depends_on: Vec<Traversal>,
    pub providers: Vec<PassedProvider>,
    pub arguments: BTreeMap<Str, Attribute>,
    pub span: Span,
}

pub struct PassedProvider {
    pub in_child: ProviderRef,
    pub in_caller: ProviderRef,
}

/// Adds what a `_` block holds, which is how an argument can have a meta-argument's name.
pub(super) fn with_escaped(
    body: Body,
    content: &windlass_syntax::Content,
    diagnostics: &mut Diagnostics,
) -> Body {
    literal::only_block(content, "_", diagnostics)
        .map_or(body.clone(), |escaped| body.joined_with(&escaped.body))
}

impl ModuleCall {
    pub(super) fn parse(layered: &Layered, diagnostics: &mut Diagnostics) -> Option<Self> {
        let schema = Schema::new()
            .required("source")
            .attributes(META_ARGUMENTS)
            .block("lifecycle", &[])
            .block("_", &[]);
        let (content, rest) = layered.body().partial_content(&schema, diagnostics);
        let lifecycle = layered.lifecycle(&Schema::new().attribute("enabled"), diagnostics);
        let mut providers = Vec::<PassedProvider>::new();
        for item in
            content.expr("providers").and_then(|it| diagnostics.ok(it.expect_map())).unwrap_or_default()
        {
            let pair =
                ProviderRef::parse(&item.key, diagnostics).zip(ProviderRef::parse(&item.value, diagnostics));
            let Some((in_child, in_caller)) = pair else { continue };
            if let Some(first) = providers.iter().find(|it| it.in_child.to_string() == in_child.to_string()) {
                diagnostics.push(literal::duplicate(
                    "provider address",
                    &first.in_child.span,
                    &in_child.span,
                ));
            }
            providers.push(PassedProvider { in_child, in_caller });
        }
        let arguments = with_escaped(rest, &content, diagnostics).just_attributes(diagnostics);
        Some(Self {
            name: literal::name(&layered.block, 0, "module instance name", diagnostics),
            version: content.expr("version").cloned(),
            repetition: Repetition::parse(&content, &lifecycle, diagnostics),
            depends_on: literal::references(&content, "depends_on", diagnostics),
            providers,
            arguments: arguments.into_iter().map(|attribute| (attribute.name.clone(), attribute)).collect(),
            source: content.expr("source")?.clone(),
            span: layered.block.span.clone(),
        })
    }

    /// Reports what the called module needs and is not given, and the reverse.
    pub(crate) fn check_against(&self, called: &Module, diagnostics: &mut Diagnostics) {
        for (name, argument) in &self.arguments {
            let Some(variable) = called.variables.get(name) else {
                let detail = format!(
                    "The module has no variable {name:?}.{}",
                    did_you_mean(name, called.variables.keys())
                );
                diagnostics.push(Diagnostic::error("Unsupported argument", detail).at(&argument.name_span));
                continue;
            };
            let warning = |advice: &Str| {
                Diagnostic::warning("Variable marked as deprecated by the module author", &**advice)
            };
            diagnostics
                .extend(variable.deprecated.as_ref().map(|advice| warning(advice).at(&argument.name_span)));
        }
        for variable in called
            .variables
            .values()
            .filter(|it| it.default.is_none() && !self.arguments.contains_key(&it.name))
        {
            let detail = format!("The argument {:?} is required, but it is not set.", variable.name);
            diagnostics.push(Diagnostic::error("Missing required argument", detail).at(&self.span));
        }
        let is_passed = |wanted: &ProviderRef| {
            self.providers.iter().any(|it| it.in_child.to_string() == wanted.to_string())
        };
        let is_configured = |wanted: &ProviderRef| {
            called.providers.iter().any(|it| it.name == wanted.name && it.alias == wanted.alias)
        };
        let aliases = called.required_providers.values().flat_map(|required| &required.aliases);
        for alias in aliases.filter(|it| it.alias.is_some() && !is_passed(it) && !is_configured(it)) {
            let detail = format!(
                "The module needs the provider configuration {alias}. Pass it in the providers argument."
            );
            diagnostics
                .push(Diagnostic::error("Missing required provider configuration", detail).at(&self.span));
        }
        for import in &called.imports {
            let detail = "Only the root module can have import blocks. Move this one there.";
            diagnostics.push(Diagnostic::error("Invalid import configuration", detail).at(&import.span));
        }
    }
}
