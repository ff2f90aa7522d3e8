//! Which provider configuration each resource uses.

use std::sync::Arc;

use windlass_config::{Config, ModuleId, PassedProvider, ProviderBlock, ProviderRef, Repetition};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::Str;
use windlass_value::addr::{ProviderConfigAddr, ProviderSource};

use super::{Graph, Kind, NodeId, ProviderLink, ProviderNode, Purpose};

impl<'c> Graph<'c> {
    pub(super) fn declare_providers(&mut self, id: ModuleId, diagnostics: &mut Diagnostics) {
        let node = &self.config.modules[id];
        for block in &node.module.providers {
            let source = node.module.provider_source(&block.name);
            if id != Config::ROOT && block.is_empty() {
                // Unless the caller passes one, this is a configuration of its own and inherits nothing. It
                // uses no values, so it serves however many instances the module has.
                if self.passed(id, &source, block.alias.as_ref()).is_none() {
                    let addr =
                        ProviderConfigAddr { module: node.path.clone(), source, alias: block.alias.clone() };
                    self.add_provider(Config::ROOT, addr, None);
                }
                continue;
            }
            let calls = self.config.ancestors(id).filter_map(|id| self.config.modules[id].caller.as_ref());
            for (_, call) in
                calls.filter(|(_, it)| it.repetition.expr().is_some() || !it.depends_on.is_empty())
            {
                let detail = format!(
                    "{} configures the provider {} itself, at {}. Move that block to the caller.",
                    node.path, block.name, block.span
                );
                let summary = "Module is incompatible with count, for_each, enabled and depends_on";
                diagnostics.push(Diagnostic::error(summary, detail).at(&call.span));
            }
            if let Some(passed) = self.passed(id, &source, block.alias.as_ref()) {
                let detail = format!(
                    "The module has its own configuration for {}, at {}.",
                    passed.in_child, block.span
                );
                diagnostics.push(
                    Diagnostic::error("Cannot override provider configuration", detail)
                        .at(&passed.in_child.span),
                );
            }
            self.add_provider(
                id,
                ProviderConfigAddr { module: node.path.clone(), source, alias: block.alias.clone() },
                Some(block),
            );
        }
        if id == Config::ROOT && self.purpose == Purpose::Validate {
            // A module that is validated by itself has no caller to pass the configurations that it asks for.
            for required in node.module.required_providers.values() {
                for wanted in &required.aliases {
                    let (module, source) = (node.path.clone(), required.source.clone());
                    let addr = ProviderConfigAddr { module, source, alias: wanted.alias.clone() };
                    if !self.provider_nodes.contains_key(&addr) {
                        self.add_provider(id, addr, None);
                    }
                }
            }
        }
        for passed in
            node.caller.iter().flat_map(|(caller, call)| call.providers.iter().map(move |it| (*caller, it)))
        {
            diagnostics.ok(self.check_passed(id, passed.0, passed.1));
        }
    }

    fn check_passed(
        &mut self,
        id: ModuleId,
        caller: ModuleId,
        passed: &'c PassedProvider,
    ) -> Result<(), Diagnostic> {
        let child = &self.config.modules[id].module;
        let given = self.provider_for(caller, &passed.in_caller)?.addr.source;
        let wanted = child.provider_source(&passed.in_child.name);
        if given == wanted {
            return Ok(());
        }
        let detail = format!(
            "In the module {} is {wanted}, but {} is {given}. Declare the same source in both.",
            passed.in_child, passed.in_caller
        );
        Err(Diagnostic::error("Provider type mismatch", detail).at(&passed.in_child.span))
    }

    fn add_provider(
        &mut self,
        module: ModuleId,
        addr: ProviderConfigAddr,
        block: Option<&'c ProviderBlock>,
    ) -> NodeId {
        let node = ProviderNode { addr: addr.clone(), block, schema: Arc::default(), body: None };
        let id = self.add(module, Kind::Provider(Box::new(node)));
        self.provider_nodes.insert(addr, id);
        id
    }

    /// The entry of a module's `providers` argument that gives it this configuration.
    fn passed(
        &self,
        id: ModuleId,
        source: &ProviderSource,
        alias: Option<&Str>,
    ) -> Option<&'c PassedProvider> {
        let node = &self.config.modules[id];
        let is_it =
            |it: &ProviderRef| it.alias.as_ref() == alias && node.module.provider_source(&it.name) == *source;
        node.caller.as_ref()?.1.providers.iter().find(|passed| is_it(&passed.in_child))
    }

    /// The node for an address in state. A default configuration at the root is implied, and a module that had its
    /// own may now be passed one.
    pub(super) fn stored_provider(&mut self, stored: &ProviderConfigAddr) -> Option<NodeId> {
        let is_passed = |id: &ModuleId| self.passed(*id, &stored.source, stored.alias.as_ref()).is_some();
        let found = |id| self.find_provider(id, stored.source.clone(), stored.alias.clone()).0;
        let addr = self.config.find(&stored.module).filter(is_passed).map_or_else(|| stored.clone(), found);
        let is_implied = addr.module.is_root() && addr.alias.is_none();
        let declared = self.provider_nodes.get(&addr).copied();
        declared.or_else(|| is_implied.then(|| self.add_provider(Config::ROOT, addr, None)))
    }

    /// Follows a reference up through the callers to the configuration it means.
    pub(super) fn find_provider(
        &self,
        mut id: ModuleId,
        source: ProviderSource,
        alias: Option<Str>,
    ) -> (ProviderConfigAddr, Option<(&'c windlass_syntax::Expr, Option<ModuleId>)>) {
        let (mut addr, mut key) =
            (ProviderConfigAddr { module: self.config.modules[id].path.clone(), source, alias }, None);
        while let Some((caller, _)) =
            self.config.modules[id].caller.as_ref().filter(|_| !self.provider_nodes.contains_key(&addr))
        {
            match self.passed(id, &addr.source, addr.alias.as_ref()) {
                Some(passed) => {
                    addr.alias.clone_from(&passed.in_caller.alias);
                    key = passed.in_caller.key.as_ref().map(|expr| (expr, Some(id))).or(key);
                }
                None if addr.alias.is_some() => break,
                None => {}
            }
            (id, addr.module) = (*caller, self.config.modules[*caller].path.clone());
        }
        (addr, key)
    }

    pub(super) fn provider_for(
        &mut self,
        id: ModuleId,
        wanted: &'c ProviderRef,
    ) -> Result<ProviderLink<'c>, Diagnostic> {
        let source = self.config.modules[id].module.provider_source(&wanted.name);
        let (addr, passed_key) = self.find_provider(id, source, wanted.alias.clone());
        let error = |summary, detail: String| Diagnostic::error(summary, detail).at(&wanted.span);
        let node = self.stored_provider(&addr).ok_or_else(|| {
            let detail = format!("There is no configuration {wanted} here. Declare it with a provider block, or pass it to this module.");
            error("Provider configuration not present", detail)
        })?;
        let key = wanted.key.as_ref().map(|expr| (expr, None)).or(passed_key);
        let is_repeated = matches!(&self.nodes[node].kind, Kind::Provider(it) if it.block.is_some_and(|it| !matches!(it.repetition, Repetition::Single)));
        if is_repeated != key.is_some() {
            let detail = format!(
                "Give an instance key, as in {wanted}[\"key\"], exactly when the provider block has for_each."
            );
            return Err(error("Invalid provider configuration reference", detail));
        }
        Ok(ProviderLink { node, addr, key })
    }
}
