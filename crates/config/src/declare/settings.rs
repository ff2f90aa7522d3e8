//! The `terraform` block.

use windlass_syntax::{Block, Body, Diagnostic, Diagnostics, Expr, Schema, Span};
use windlass_value::Str;

use super::provider::check_local_name;
use super::{Module, RequiredProvider, literal};
use crate::version::{ConstraintError, Constraints, Version};
use crate::{LANGUAGE_VERSION, not_implemented};

pub struct BackendBlock {
    pub kind: Str,
    pub body: Body,
    pub span: Span,
}

impl Module {
    pub(super) fn add_settings(&mut self, block: &Block, overrides: bool, diagnostics: &mut Diagnostics) {
        let schema = Schema::new()
            .attributes(["required_version", "experiments", "language"])
            .block("required_providers", &[])
            .block("backend", &["type"])
            .block("provider_meta", &["provider"])
            .block("cloud", &[])
            .block("encryption", &[])
            .block("state_store", &["type"]);
        let content = block.body.content(&schema, diagnostics);
        if let Some(expr) = content.expr("required_version") {
            if overrides {
                self.required_versions.clear();
            }
            self.required_versions.push(expr.clone());
        }
        if let Some(expr) =
            content.expr("experiments").filter(|it| it.as_list().is_none_or(|it| !it.is_empty()))
        {
            diagnostics.push(not_implemented("language experiments", expr.span()));
        }
        if let Some(expr) = content.expr("language").filter(|it| it.as_keyword() != Some("TF2021")) {
            let detail = "The only edition is TF2021, written without quotes.";
            diagnostics.push(Diagnostic::error("Unsupported language edition", detail).at(expr.span()));
        }
        for nested in content.blocks {
            let (label, span) =
                (nested.labels.first().map_or("".into(), |label| label.text.clone()), &nested.span);
            match &*nested.kind {
                "required_providers" => self.add_requirements(&nested, overrides, diagnostics),
                "cloud" => self.cloud = Some(span.clone()),
                "backend" => {
                    self.cloud.take_if(|_| overrides);
                    let first = self.backend.replace(BackendBlock {
                        kind: label,
                        body: nested.body,
                        span: span.clone(),
                    });
                    diagnostics.extend(
                        first
                            .filter(|_| !overrides)
                            .map(|it| literal::duplicate("backend configuration", &it.span, span)),
                    );
                }
                "encryption" => {
                    let first = self.encryption.first().filter(|_| !overrides);
                    diagnostics
                        .extend(first.map(|it| literal::duplicate("encryption block", it.span(), span)));
                    self.encryption.push(nested.body);
                }
                "provider_meta" => {
                    check_local_name(&label, span, diagnostics);
                    for attribute in nested.body.just_attributes(diagnostics) {
                        diagnostics.ok(windlass_lang::evaluate_constant(&attribute.expr));
                    }
                    let first = self.provider_metas.insert(label, nested.body);
                    diagnostics.extend(
                        first
                            .filter(|_| !overrides)
                            .map(|it| literal::duplicate("provider_meta block", it.span(), span)),
                    );
                }
                other => diagnostics.push(not_implemented(format!("the {other} block"), span)),
            }
        }
    }

    /// For once the override files have had their say.
    pub(super) fn check_settings(&self, diagnostics: &mut Diagnostics) {
        self.required_versions.iter().for_each(|expr| check_language_version(expr, diagnostics));
        diagnostics.extend(self.cloud.iter().map(|span| not_implemented("the cloud block", span)));
    }

    fn add_requirements(&mut self, block: &Block, overrides: bool, diagnostics: &mut Diagnostics) {
        if let Some(first) = self.required_providers.values().next().filter(|_| !overrides) {
            diagnostics.push(literal::duplicate(
                "required providers configuration",
                &first.span,
                &block.span,
            ));
        }
        for attribute in block.body.just_attributes(diagnostics) {
            self.required_providers
                .insert(attribute.name.clone(), RequiredProvider::parse(&attribute, diagnostics));
        }
    }
}

pub(super) fn constraints(expr: &Expr, diagnostics: &mut Diagnostics) -> Constraints {
    constraints_by(str::parse, expr, diagnostics)
}

fn constraints_by(
    parse: fn(&str) -> Result<Constraints, ConstraintError>,
    expr: &Expr,
    diagnostics: &mut Diagnostics,
) -> Constraints {
    let invalid =
        |error| Diagnostic::error("Invalid version constraint", format!("{error}.")).at(expr.span());
    let text = literal::string(expr, diagnostics).unwrap_or_default();
    diagnostics.ok(parse(&text).map_err(invalid)).unwrap_or_default()
}

fn check_language_version(expr: &Expr, diagnostics: &mut Diagnostics) {
    if !constraints_by(Constraints::of_module, expr, diagnostics).allows(&LANGUAGE_VERSION) {
        let Version { major, minor, patch, .. } = LANGUAGE_VERSION;
        let detail = format!(
            "windlass counts as version {major}.{minor}.{patch}, the OpenTofu release whose language it \
             implements, and this constraint does not allow that. Widen the constraint if the module can run on it."
        );
        diagnostics.push(Diagnostic::error("Unsupported language version", detail).at(expr.span()));
    }
}
