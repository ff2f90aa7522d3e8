//! Matching bodies to the schemas that providers give.

use std::collections::BTreeSet;
use std::sync::Arc;

use windlass_config::{BoundBody, Provisioning};
use windlass_lang::NoVariables;
use windlass_provider::{Launcher, Provider, Schema};
use windlass_syntax::{Body, Diagnostic, Diagnostics, Source, Span, did_you_mean};
use windlass_value::Value;
use windlass_value::addr::Mode;

use super::{BoundProvisioner, Graph, Kind, NodeId, Purpose, ResourceNode};
use crate::Outcome;
use crate::providers::{Providers, errors};

impl<'c> Graph<'c> {
    pub(super) async fn bind_resources(
        &mut self,
        providers: &Providers<'_>,
        launcher: &dyn Launcher,
        purpose: Purpose,
        diagnostics: &mut Diagnostics,
    ) {
        for node in &mut self.nodes {
            let Kind::Resource(resource) = &mut node.kind else { continue };
            let Some(provider) = diagnostics.ok(providers.any(&resource.provider.addr.source)) else {
                continue;
            };
            let Some(schema) = diagnostics.ok(resource.find_schema(&**provider).await) else { continue };
            let report_to =
                if purpose != Purpose::Import { &mut *diagnostics } else { &mut Diagnostics::new() };
            resource.body = resource.block.map(|block| BoundBody::new(&block.body, &schema.block, report_to));
            resource.schema = schema;

            let module = &self.config.modules[node.module].module;
            let mut metas = module.provider_metas.iter().filter(|_| resource.block.is_some());
            if let Some((_, body)) =
                metas.find(|(name, _)| module.provider_source(name) == resource.provider.addr.source)
            {
                resource.meta = diagnostics.ok(meta(&**provider, body).await).unwrap_or(Value::NULL);
            }
            let provisioning =
                resource.block.map(|it| &it.provisioning).or(resource.removed.map(|it| &it.provisioning));
            resource.provisioners =
                provisioning.map(|it| bind_provisioners(it, launcher, diagnostics)).unwrap_or_default();
        }
    }

    /// Only configurations that something uses are bound; the rest take no part.
    pub(super) async fn bind_providers(&mut self, providers: &Providers<'_>, diagnostics: &mut Diagnostics) {
        let used: BTreeSet<NodeId> = self.resources().map(|(_, resource)| resource.provider.node).collect();
        for id in used {
            let Kind::Provider(node) = &mut self.nodes[id].kind else { continue };
            if self.config.doubles.mock_of(&node.addr).is_some() {
                continue;
            }
            let Some(provider) = diagnostics.ok(providers.any(&node.addr.source)) else { continue };
            let span = node.block.map(|block| &block.span);
            let Some(schema) =
                diagnostics.ok(provider.provider_schema().await.map_err(|it| errors(it, span)))
            else {
                continue;
            };
            let implied =
                || Body::empty(Span::new(&Source::new(format!("<implied {}>", node.addr), ""), 0..0));
            let body = node.block.map_or_else(implied, |block| block.body.clone());
            // Arguments that an empty configuration lacks are not a fault until it is used to plan.
            let mut of_empty = Diagnostics::new();
            let report_to = if node.block.is_none_or(|block| block.is_empty()) {
                &mut of_empty
            } else {
                &mut *diagnostics
            };
            node.body = Some(BoundBody::new(&body, &schema.block, report_to));
            node.schema = schema;
        }
    }
}

impl ResourceNode<'_> {
    async fn find_schema(&self, provider: &dyn Provider) -> Outcome<Arc<Schema>> {
        let (mode, type_name) = (self.addr.resource.mode, &self.addr.resource.type_name);
        let span = self.block.map(|block| &block.span);
        if let Some(schema) = provider.schema(mode, type_name).await.map_err(|it| errors(it, span))? {
            return Ok(schema);
        }
        let mut hint = did_you_mean(type_name, provider.type_names(mode).await);
        for other in [Mode::Managed, Mode::Data, Mode::Ephemeral] {
            if provider.type_names(other).await.contains(type_name) {
                hint = format!(" It has a {} of that name.", other.noun());
            }
        }
        let source = self.provider.addr.source.short();
        let detail = format!("The provider {source} has no {} type {type_name:?}.{hint}", mode.noun());
        let summary = if mode == Mode::Data {
            "Invalid data source".to_owned()
        } else {
            format!("Invalid {} type", mode.noun())
        };
        Err(Diagnostic { span: span.cloned(), ..Diagnostic::error(summary, detail) }.into())
    }
}

async fn meta(provider: &dyn Provider, body: &Body) -> Outcome<Value> {
    let unsupported =
        || Diagnostic::error("Provider doesn't support provider_meta", "Remove this block.").at(body.span());
    let schema =
        provider.meta_schema().await.map_err(|it| errors(it, Some(body.span())))?.ok_or_else(unsupported)?;
    let mut diagnostics = Diagnostics::new();
    let bound = BoundBody::new(body, &schema.block, &mut diagnostics);
    diagnostics.into_result(bound)?.evaluate(&schema.block, &NoVariables)
}

fn bind_provisioners<'c>(
    provisioning: &'c Provisioning,
    launcher: &dyn Launcher,
    diagnostics: &mut Diagnostics,
) -> Vec<BoundProvisioner<'c>> {
    let bind = |block: &'c windlass_config::Provisioner| {
        let unknown =
            || windlass_config::not_implemented(format!("the provisioner {:?}", block.kind), &block.span);
        let runner = diagnostics.ok(launcher.provisioner(&block.kind).ok_or_else(unknown))?;
        let connection =
            block.connection.as_ref().map(|it| BoundBody::new(it, runner.connection_schema(), diagnostics));
        Some(BoundProvisioner {
            block,
            body: BoundBody::new(&block.body, runner.schema(), diagnostics),
            connection,
            runner,
        })
    };
    provisioning.provisioners.iter().filter_map(bind).collect()
}
