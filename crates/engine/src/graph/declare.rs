//! Making the nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use windlass_config::{Config, Import, ModuleId, Removed, ResourceBlock};
use windlass_state::State;
use windlass_syntax::{Diagnostic, Diagnostics, Span};
use windlass_value::Value;
use windlass_value::addr::{BlockAddr, Mode, ModulePath, ProviderSource, Target};

use super::{Graph, Kind, Names, Node, NodeId, ProviderLink, Purpose, ResourceNode};
use crate::dag::Dag;

impl<'c> Graph<'c> {
    pub(super) fn declare(
        config: &'c Config,
        purpose: Purpose,
        state: &State,
        undeclared: &[&'c Import],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut graph = Self {
            config,
            purpose,
            nodes: Vec::new(),
            dag: Dag::default(),
            names: config.modules.iter().map(|_| Names::default()).collect(),
            functions: HashMap::default(),
            latent_faults: HashMap::default(),
            provider_nodes: HashMap::default(),
            resource_nodes: HashMap::default(),
            orphans: Vec::new(),
            undeclared: HashMap::default(),
        };
        for id in 0..config.modules.len() {
            graph.declare_providers(id, diagnostics);
            graph.declare_module(id, diagnostics);
        }
        for import in undeclared {
            if let Some(provider) = diagnostics.ok(graph.provider_for(Config::ROOT, &import.provider)) {
                let id = graph.add_resource(Config::ROOT, import.block.clone(), None, None, provider);
                graph.undeclared.insert(id, import);
            }
        }
        graph.declare_orphans(state, diagnostics);
        graph
    }

    pub(super) fn add(&mut self, module: ModuleId, kind: Kind<'c>) -> NodeId {
        let (id, members) = (self.dag.add(), &mut self.names[module].members);
        self.nodes.push(Node { module, slot: members.len(), kind, needs: Vec::new() });
        members.push(id);
        id
    }

    fn declare_module(&mut self, id: ModuleId, diagnostics: &mut Diagnostics) {
        let node = &self.config.modules[id];
        if let Some((caller, call)) = &node.caller {
            self.names[id].bounds =
                Some((self.add(*caller, Kind::Open(id, call)), self.add(*caller, Kind::Close(call))));
        }
        for (name, variable) in &node.module.variables {
            let value = self.add(id, Kind::Variable(variable));
            let checked = if variable.validations.is_empty() {
                value
            } else {
                self.add(id, Kind::Validation(variable, value))
            };
            self.names[id].variables.insert(name, (value, checked));
        }
        for (name, local) in &node.module.locals {
            let added = self.add(id, Kind::Local(local));
            self.names[id].locals.insert(name, added);
        }
        for (name, output) in &node.module.outputs {
            let added = self.add(id, Kind::Output(output));
            self.names[id].outputs.insert(name, added);
        }
        for (resource, block) in &node.module.resources {
            let Some(provider) = diagnostics.ok(self.provider_for(id, &block.provider)) else { continue };
            let addr = BlockAddr { module: node.path.clone(), resource: resource.clone() };
            let added = self.add_resource(id, addr, Some(block), None, provider);
            self.names[id].resources.insert(resource, added);
        }
        let imports = node.module.imports.iter().map(Kind::Import);
        for kind in node.module.checks.iter().map(Kind::Check).chain(imports) {
            self.add(id, kind);
        }
        for removed in node.module.removed.iter().filter(|_| self.purpose == Purpose::Run) {
            let still_there = match absolute(&node.path, &removed.from) {
                Target::Resource(addr) => self.config.resource(&addr.parent.block()).map(|_| "resource"),
                Target::Module(module) => self.config.find(&module.path()).map(|_| "module"),
            };
            let detail =
                format!("{} is still in the configuration. Delete its block, or this one.", removed.from);
            let error = |what| {
                Diagnostic::error(format!("Removed {what} block still exists"), detail).at(&removed.span)
            };
            diagnostics.extend(still_there.map(error));
        }
    }

    fn add_resource(
        &mut self,
        module: ModuleId,
        addr: BlockAddr,
        block: Option<&'c ResourceBlock>,
        removed: Option<&'c Removed>,
        provider: ProviderLink<'c>,
    ) -> NodeId {
        let node = ResourceNode {
            addr: addr.clone(),
            block,
            removed,
            provider,
            schema: Arc::default(),
            body: None,
            meta: Value::NULL,
            provisioners: Vec::new(),
            dependencies: Arc::default(),
            create_before_destroy: block.is_some_and(|block| block.lifecycle.create_before_destroy),
            read_after: Vec::new(),
            self_reference: None,
            leaders: Vec::new(),
        };
        let id = self.add(module, Kind::Resource(Box::new(node)));
        self.resource_nodes.entry(addr).or_default().push(id);
        id
    }

    /// Adds a node for each block that has objects in state and is gone from the configuration.
    fn declare_orphans(&mut self, state: &State, diagnostics: &mut Diagnostics) {
        let config = self.config;
        let removals = config.modules.iter().enumerate().flat_map(|(id, node)| {
            node.module.removed.iter().map(move |removed| (id, absolute(&node.path, &removed.from), removed))
        });
        let removals: Vec<_> = removals.collect();
        for (addr, stored) in state.resources().iter().filter(|(addr, _)| addr.resource.mode == Mode::Managed)
        {
            let block = addr.block();
            if config.resource(&block).is_some() || self.resource_node(&block, &stored.provider).is_some() {
                continue;
            }
            let Some(node) = self.stored_provider(&stored.provider) else {
                let detail = format!(
                    "{addr} was made with {}, which is no longer in the configuration. Put that block back until the resource is destroyed.",
                    stored.provider
                );
                diagnostics.push(Diagnostic::error("Provider configuration not present", detail));
                continue;
            };
            // Of several that cover it, the last counts.
            let removal = removals.iter().rfind(|(_, from, _)| from.touches(&block));
            let (module, removed) =
                removal.map_or((Config::ROOT, None), |(id, _, removed)| (*id, Some(*removed)));
            let id = self.add_resource(
                module,
                block,
                None,
                removed,
                ProviderLink { node, addr: stored.provider.clone(), key: None },
            );
            self.orphans.push(id);
        }
    }

    /// The providers that resources or function calls may need, each with a place that needs it.
    pub(super) fn wanted_providers(&self) -> BTreeMap<ProviderSource, Option<Span>> {
        let mut wanted = BTreeMap::new();
        for (id, resource) in self.resources() {
            wanted
                .entry(resource.provider.addr.source.clone())
                .or_insert_with(|| self.describe(id).1.cloned());
        }
        for module in self.config.modules.iter().map(|node| &node.module) {
            let called =
                module.required_providers.iter().filter(|(name, _)| module.may_call_functions_of(name));
            for (_, required) in called {
                wanted.entry(required.source.clone()).or_insert_with(|| Some(required.span.clone()));
            }
        }
        wanted
    }
}

/// An address written in a module, as seen from the root and with no keys on the way there.
fn absolute(module: &ModulePath, relative: &Target) -> Target {
    relative.within(&module.unkeyed())
}
