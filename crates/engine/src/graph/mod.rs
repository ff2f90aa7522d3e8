//! The static graph: a node for each thing a module declares, and an edge for each reference.
//!
//! A node stands for all instances of its block, in all instances of its module.

mod ancestry;
mod declare;
mod functions;
mod link;
mod outline;
mod reference;
mod schemas;
mod select;
mod wiring;

use std::sync::Arc;

use foldhash::HashMap;
use windlass_config::{
    BoundBody, CheckBlock, Config, Import, Local, ModuleCall, ModuleId, Output, ProviderBlock, Removed,
    ResourceBlock, Variable,
};
use windlass_provider::{FunctionSignature, Provisioner, Schema};
use windlass_state::State;
use windlass_syntax::{Diagnostic, Diagnostics, Expr, Span};
use windlass_value::addr::{BlockAddr, InstanceKey, Mode, ProviderConfigAddr, ProviderSource, Resource};
use windlass_value::{Str, Value};

pub use reference::Referent;
pub use select::Selection;

use crate::dag::Dag;
use crate::providers::Providers;
use crate::{Engine, Outcome};

pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The module may be meant for a caller, or still lack the blocks that its imports will generate.
    Validate,
    Run,
    /// The `import` command, for which resource blocks need not have their arguments yet.
    Import,
}

pub struct Graph<'c> {
    pub config: &'c Config,
    pub purpose: Purpose,
    pub nodes: Vec<Node<'c>>,
    pub dag: Dag,
    /// By module.
    pub names: Vec<Names<'c>>,
    pub functions: HashMap<(ModuleId, Str), Function>,
    /// Bad references in the content of `dynamic` blocks. Each is an error only if it is evaluated.
    pub latent_faults: HashMap<(ModuleId, Span), Diagnostics>,
    provider_nodes: HashMap<ProviderConfigAddr, NodeId>,
    resource_nodes: HashMap<BlockAddr, Vec<NodeId>>,
    /// Resources that only the state has.
    orphans: Vec<NodeId>,
    /// Nodes that stand for a resource block which is yet to be generated, each with its import.
    pub undeclared: HashMap<NodeId, &'c Import>,
}

pub struct Node<'c> {
    pub module: ModuleId,
    /// Where an instance of the module keeps the node's value.
    pub slot: usize,
    pub kind: Kind<'c>,
    /// What it waits for. A key says that only that instance of a resource is read.
    pub needs: Vec<(NodeId, Option<InstanceKey>)>,
}

pub enum Kind<'c> {
    Variable(&'c Variable),
    /// Stands between a variable and its readers.
    Validation(&'c Variable, NodeId),
    Local(&'c Local),
    Output(&'c Output),
    Resource(Box<ResourceNode<'c>>),
    /// Makes the instances of a called module. It belongs to the caller.
    Open(ModuleId, &'c ModuleCall),
    /// Waits for everything in a called module.
    Close(&'c ModuleCall),
    Provider(Box<ProviderNode<'c>>),
    Check(&'c CheckBlock),
    Import(&'c Import),
}

pub struct ResourceNode<'c> {
    pub addr: BlockAddr,
    /// `None` if only the state has it.
    pub block: Option<&'c ResourceBlock>,
    pub removed: Option<&'c Removed>,
    pub provider: ProviderLink<'c>,
    pub schema: Arc<Schema>,
    pub body: Option<BoundBody>,
    pub meta: Value,
    pub provisioners: Vec<BoundProvisioner<'c>>,
    /// Every resource block that it depends on, however indirectly, as state records them for managed resources.
    pub dependencies: Arc<[Str]>,
    /// As declared, or because something that depends on it has it.
    pub create_before_destroy: bool,
    /// The managed resources whose pending changes put off reading this one.
    pub read_after: Vec<NodeId>,
    /// Where its arguments refer to the block itself, which is a fault only once it has an instance.
    pub self_reference: Option<Span>,
    /// Its own instances that its provisioners and postconditions name, and that the others so wait for.
    pub leaders: Vec<InstanceKey>,
}

#[derive(Clone)]
pub struct ProviderLink<'c> {
    pub node: NodeId,
    pub addr: ProviderConfigAddr,
    /// Which instance of a provider with `for_each`: an expression in the resource, or in the call of a module.
    pub key: Option<(&'c Expr, Option<ModuleId>)>,
}

pub struct BoundProvisioner<'c> {
    pub block: &'c windlass_config::Provisioner,
    pub runner: Arc<dyn Provisioner>,
    pub body: BoundBody,
    pub connection: Option<BoundBody>,
}

pub struct ProviderNode<'c> {
    pub addr: ProviderConfigAddr,
    /// `None` for the empty default configuration that every provider has.
    pub block: Option<&'c ProviderBlock>,
    pub schema: Arc<Schema>,
    /// Set only if something uses the configuration.
    pub body: Option<BoundBody>,
}

pub struct Function {
    pub name: Str,
    pub signature: FunctionSignature,
    pub source: ProviderSource,
    /// The configuration to call it on, if there is one in the source.
    pub node: Option<NodeId>,
}

/// The nodes of one module, by name.
#[derive(Default)]
pub struct Names<'c> {
    pub members: Vec<NodeId>,
    /// The node that opens this module, and the one that closes it.
    pub bounds: Option<(NodeId, NodeId)>,
    /// The node that holds the value, and the one that readers wait for.
    variables: HashMap<&'c str, (NodeId, NodeId)>,
    locals: HashMap<&'c str, NodeId>,
    pub outputs: HashMap<&'c str, NodeId>,
    resources: HashMap<&'c Resource, NodeId>,
}

impl<'c> Graph<'c> {
    /// Builds the graph of the configuration and of whatever else `state` holds, starting the providers.
    pub async fn build(
        engine: &Engine<'c>,
        purpose: Purpose,
        state: &State,
        undeclared: &[&'c Import],
        warnings: &mut Diagnostics,
    ) -> Outcome<(Self, Providers<'c>)> {
        let mut diagnostics = Diagnostics::new();
        let mut graph = Self::declare(engine.config, purpose, state, undeclared, &mut diagnostics);
        let providers = match Providers::start(engine.launcher, graph.wanted_providers()).await {
            Ok(providers) => providers,
            Err(errors) => return Err(diagnostics.into_iter().chain(errors).collect()),
        };
        graph.bind_resources(&providers, engine.launcher, purpose, &mut diagnostics).await;
        graph.bind_providers(&providers, &mut diagnostics).await;
        graph.link(&providers, &mut diagnostics).await;
        match graph.dag.sorted() {
            Ok(order) => graph.trace_ancestry(&order),
            Err(cycle) => diagnostics.push(graph.cycle_error(&cycle)),
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        warnings.extend(diagnostics);
        Ok((graph, providers))
    }

    pub fn resource(&self, id: NodeId) -> Option<&ResourceNode<'c>> {
        if let Kind::Resource(resource) = &self.nodes[id].kind { Some(resource) } else { None }
    }

    pub fn resources(&self) -> impl Iterator<Item = (NodeId, &ResourceNode<'c>)> {
        (0..self.nodes.len()).filter_map(|id| Some((id, self.resource(id)?)))
    }

    /// The node that looks after the objects of a block that use a provider.
    pub fn resource_node(&self, addr: &BlockAddr, provider: &ProviderConfigAddr) -> Option<NodeId> {
        let serves = |id: &NodeId| {
            self.resource(*id).is_some_and(|it| it.block.is_some() || it.provider.addr == *provider)
        };
        self.resource_nodes.get(addr)?.iter().copied().find(serves)
    }

    /// The node of a block that is in the configuration.
    pub fn declared_node(&self, addr: &BlockAddr) -> Option<NodeId> {
        self.resource_nodes
            .get(addr)?
            .first()
            .copied()
            .filter(|id| self.resource(*id).is_some_and(|it| it.block.is_some()))
    }

    pub fn is_mode(&self, id: NodeId, mode: Mode) -> bool {
        self.resource(id).is_some_and(|resource| resource.addr.resource.mode == mode)
    }

    /// The node's address and its place in the source.
    pub fn describe(&self, id: NodeId) -> (String, Option<&'c Span>) {
        let node = &self.nodes[id];
        let (name, span) = match &node.kind {
            Kind::Variable(variable) | Kind::Validation(variable, _) => {
                (format!("var.{}", variable.name), &variable.span)
            }
            Kind::Local(local) => (format!("local.{}", local.name), &local.span),
            Kind::Output(output) => (format!("output.{}", output.name), &output.span),
            Kind::Open(_, call) | Kind::Close(call) => (format!("module.{}", call.name), &call.span),
            Kind::Check(check) => (format!("check.{}", check.name), &check.span),
            Kind::Import(import) => (format!("import of {}", import.block), &import.span),
            Kind::Resource(resource) => {
                return (resource.addr.to_string(), resource.block.map(|block| &block.span));
            }
            Kind::Provider(provider) => {
                return (provider.addr.to_string(), provider.block.map(|block| &block.span));
            }
        };
        let path = &self.config.modules[node.module].path;
        (if path.is_root() { name } else { format!("{path}.{name}") }, Some(span))
    }

    fn cycle_error(&self, cycle: &[NodeId]) -> Diagnostic {
        let mut names: Vec<_> = cycle.iter().map(|id| self.describe(*id).0).collect();
        names.dedup();
        let detail =
            "Each of these depends on the next, and the last on the first. Remove one of those references.";
        let span = cycle.iter().find_map(|id| self.describe(*id).1).cloned();
        Diagnostic { span, ..Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail) }
    }
}
