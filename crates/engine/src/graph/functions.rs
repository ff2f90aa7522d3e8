//! Finding the functions of providers that expressions call.

use windlass_config::ModuleId;
use windlass_syntax::{Diagnostic, Span};
use windlass_value::Str;

use super::{Function, Graph, Kind, NodeId};
use crate::Outcome;
use crate::providers::{Providers, errors};

impl Graph<'_> {
    /// Looks up `provider::NAME[::ALIAS]::FUNCTION`, and gives the configuration that it runs on.
    pub(super) async fn find_function(
        &mut self,
        module: ModuleId,
        called: Str,
        span: &Span,
        providers: &Providers<'_>,
    ) -> Outcome<Option<NodeId>> {
        let error = |summary, detail: String| Diagnostic::error(summary, detail).at(span);
        let (local_name, alias, name) = match called.split("::").collect::<Vec<_>>()[..] {
            [_, local_name, name] => (local_name, None, name),
            [_, local_name, alias, name] => (local_name, Some(alias.into()), name),
            _ => {
                return Err(error("Invalid function format", "Write provider::NAME::FUNCTION.".into()).into());
            }
        };
        let required =
            self.config.modules[module].module.required_providers.get(local_name).ok_or_else(|| {
                error(
                    "Unknown function provider",
                    format!("Add {local_name:?} to this module's required_providers."),
                )
            })?;
        let source = required.source.clone();
        let signature = providers.any(&source)?.function(name).await.map_err(|it| errors(it, Some(span)))?;
        let signature = signature.ok_or_else(|| {
            error("Function not found in provider", format!("{} has no function {name:?}.", source.short()))
        })?;
        let node = self.provider_nodes.get(&self.find_provider(module, source.clone(), alias).0).copied();
        let node = node.filter(|id| matches!(&self.nodes[*id].kind, Kind::Provider(it) if it.block.is_some() && it.body.is_some()));
        self.functions
            .insert((module, called.clone()), Function { name: name.into(), signature, source, node });
        Ok(node)
    }
}
