//! Making the edges, and refusing references that are wrong whatever the values are.

use std::collections::BTreeMap;

use windlass_config::{Condition, IgnoreChanges, ModuleId, Output, Repetition, ResourceBlock, Use};
use windlass_syntax::{Call, Diagnostic, Diagnostics, Expr, Severity, Span, Traversal};
use windlass_value::Str;
use windlass_value::addr::InstanceKey;

use super::{Graph, Kind, NodeId, Purpose, Referent, ResourceNode};
use crate::Outcome;
use crate::providers::Providers;

/// Where an expression stands, which decides what it may refer to.
#[derive(Clone, Copy)]
struct Place<'a> {
    module: ModuleId,
    repetition: &'a Repetition,
    has_self: bool,
    /// In the arguments that a resource gives its provider.
    is_argument: bool,
    at_destroy: bool,
}

impl Place<'_> {
    fn of(module: ModuleId) -> Self {
        Self {
            module,
            repetition: &Repetition::Single,
            has_self: false,
            is_argument: false,
            at_destroy: false,
        }
    }
}

/// Gathers what one node needs.
struct Linker<'g, 'c> {
    graph: &'g Graph<'c>,
    id: NodeId,
    needs: Vec<(NodeId, Option<InstanceKey>)>,
    calls: Vec<(ModuleId, Str, Span)>,
    self_reference: Option<Span>,
    leaders: Vec<InstanceKey>,
    faults: Vec<((ModuleId, Span), Diagnostics)>,
    diagnostics: &'g mut Diagnostics,
}

impl Graph<'_> {
    pub(super) async fn link(&mut self, providers: &Providers<'_>, diagnostics: &mut Diagnostics) {
        let mut imports = BTreeMap::<_, Vec<NodeId>>::new();
        for (id, node) in self.nodes.iter().enumerate() {
            if let Kind::Import(import) = node.kind {
                imports.entry(import.block.clone()).or_default().push(id);
            }
        }
        for id in 0..self.nodes.len() {
            let mut linker = Linker {
                graph: self,
                id,
                needs: Vec::new(),
                calls: Vec::new(),
                self_reference: None,
                leaders: Vec::new(),
                faults: Vec::new(),
                diagnostics,
            };
            linker.node();
            let Linker { mut needs, calls, self_reference, leaders, faults, .. } = linker;
            self.latent_faults.extend(faults);
            if let Kind::Resource(resource) = &mut self.nodes[id].kind {
                (resource.self_reference, resource.leaders) = (self_reference, leaders);
            }
            needs.extend(
                self.resource(id)
                    .and_then(|it| imports.get(&it.addr))
                    .into_iter()
                    .flatten()
                    .map(|it| (*it, None)),
            );
            for (module, name, span) in calls {
                let node = diagnostics.ok(self.find_function(module, name, &span, providers).await).flatten();
                needs.extend(node.filter(|node| *node != id).map(|node| (node, None)));
            }
            needs.sort();
            needs.dedup();
            needs.iter().for_each(|(earlier, _)| self.dag.wait(id, *earlier));
            self.nodes[id].needs = needs;
        }
    }
}

impl Linker<'_, '_> {
    fn need(&mut self, id: NodeId) {
        self.needs.push((id, None));
    }

    fn node(&mut self) {
        let (graph, node) = (self.graph, &self.graph.nodes[self.id]);
        let here = Place::of(node.module);
        if graph.resource(self.id).is_none_or(|resource| resource.block.is_some()) {
            self.needs.extend(graph.names[node.module].bounds.map(|(open, _)| (open, None)));
        }
        match &node.kind {
            Kind::Variable(variable) => {
                if let Some((caller, call)) = &graph.config.modules[node.module].caller {
                    let place = Place { repetition: &call.repetition, ..Place::of(*caller) };
                    self.exprs(call.arguments.get(&variable.name).map(|argument| &argument.expr), place);
                }
            }
            Kind::Validation(variable, value) => {
                self.need(*value);
                self.exprs(Condition::exprs(&variable.validations), here);
            }
            Kind::Local(local) => self.exprs([&local.expr], here),
            Kind::Output(output) => {
                self.exprs(Condition::exprs(&output.preconditions).chain([&output.expr]), here);
                self.depends_on(&output.depends_on, here);
            }
            Kind::Open(_, call) => {
                self.exprs(call.repetition.expr(), here);
                self.exprs(
                    call.providers.iter().filter_map(|it| it.in_caller.key.as_ref()),
                    Place { repetition: &call.repetition, ..here },
                );
                self.depends_on(&call.depends_on, here);
            }
            Kind::Close(call) => {
                let child = graph.config.modules[node.module]
                    .children
                    .get(&call.name)
                    .map(|child| &graph.names[*child]);
                let is_work = |id: &&NodeId| match &graph.nodes[**id].kind {
                    Kind::Resource(resource) => resource.block.is_some_and(|block| block.check.is_none()),
                    other => !matches!(other, Kind::Provider(_) | Kind::Check(_)),
                };
                let members = child.into_iter().flat_map(|it| {
                    it.members.iter().filter(is_work).copied().chain(it.bounds.map(|it| it.0))
                });
                self.needs.extend(members.map(|id| (id, None)));
            }
            Kind::Provider(provider) => {
                if let Some((block, body)) = provider.block.zip(provider.body.as_ref()) {
                    self.exprs(block.repetition.expr(), here);
                    self.uses(body.uses(), Place { repetition: &block.repetition, ..here });
                }
            }
            Kind::Check(check) => {
                self.exprs(Condition::exprs(&check.assertions), here);
                self.needs.extend(
                    check
                        .data
                        .as_ref()
                        .and_then(|it| graph.names[node.module].resources.get(it))
                        .map(|id| (*id, None)),
                );
            }
            Kind::Import(import) => {
                self.exprs(import.repetition.expr(), here);
                let keys = import.to.iter().filter_map(|segment| segment.key.as_ref());
                self.exprs(keys.chain([&import.key]), Place { repetition: &import.repetition, ..here });
                let mut nodes = graph.resource_nodes.get(&import.block).into_iter().flatten();
                if graph.purpose == Purpose::Run
                    && graph.config.resource(&import.block).is_none()
                    && !nodes.any(|id| graph.undeclared.contains_key(id))
                {
                    let detail = format!(
                        "There is no block for {}. Write one, or correct the address. For a single instance in the root module, plan -generate-config-out=FILE writes one.",
                        import.block
                    );
                    self.diagnostics.push(
                        Diagnostic::error("Configuration for import target does not exist", detail)
                            .at(&import.span),
                    );
                }
            }
            Kind::Resource(resource) => self.resource(resource, here),
        }
    }

    fn resource(&mut self, resource: &ResourceNode<'_>, here: Place<'_>) {
        self.need(resource.provider.node);
        let inside =
            Place { repetition: resource.block.map_or(here.repetition, |block| &block.repetition), ..here };
        for provisioner in &resource.provisioners {
            let place = Place { has_self: true, at_destroy: provisioner.block.at_destroy, ..inside };
            self.uses(
                provisioner.connection.iter().chain([&provisioner.body]).flat_map(|body| body.uses()),
                place,
            );
        }
        let Some(block @ ResourceBlock { lifecycle, .. }) = resource.block else { return };
        self.exprs(block.repetition.expr(), here);
        self.depends_on(&block.depends_on, here);
        self.uses(resource.body.iter().flat_map(|body| body.uses()), Place { is_argument: true, ..inside });
        self.exprs(
            Condition::exprs(&lifecycle.preconditions)
                .chain(&lifecycle.replace_triggered_by)
                .chain(&block.provider.key),
            inside,
        );
        self.exprs(Condition::exprs(&lifecycle.postconditions), Place { has_self: true, ..inside });
        if let IgnoreChanges::Paths(paths) = &lifecycle.ignore_changes {
            for path in paths {
                let steps =
                    [Some(&*path.root)].into_iter().chain(path.steps.iter().map(|step| step.as_attr()));
                self.diagnostics.ok(resource.check_attributes(steps, path));
            }
        }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, place: Place<'_>) {
        self.uses(exprs.into_iter().flat_map(Use::of), place);
    }

    fn uses<'e>(&mut self, uses: impl IntoIterator<Item = Use<'e>>, place: Place<'_>) {
        for used in uses {
            match used {
                Use::Variable(traversal) => {
                    let outcome = self.reference(traversal, place);
                    self.diagnostics.ok(outcome);
                }
                Use::Possibly(traversal) => {
                    if let Err(errors) = self.reference(traversal, place) {
                        self.diagnostics.extend(
                            errors.iter().map(|it| Diagnostic { severity: Severity::Warning, ..it.clone() }),
                        );
                        self.faults.push(((place.module, traversal.span.clone()), errors));
                    }
                }
                Use::Function(Call { name, name_span, .. }) if name.starts_with("provider::") => {
                    self.calls.push((place.module, name.clone(), name_span.clone()));
                }
                Use::Function(_) => {}
            }
        }
    }

    fn depends_on(&mut self, references: &[Traversal], place: Place<'_>) {
        for traversal in references {
            if let Ok((Referent::Resource(_, key), steps)) = self.graph.resolve(place.module, traversal)
                && traversal.steps.len() > steps + usize::from(key.is_some())
            {
                let detail = "depends_on takes whole resources. Remove the attribute from this reference.";
                self.diagnostics
                    .push(Diagnostic::error("Invalid depends_on reference", detail).at(&traversal.span));
            }
        }
        self.uses(references.iter().map(Use::Variable), place);
    }

    fn reference(&mut self, traversal: &Traversal, place: Place<'_>) -> Outcome {
        let graph = self.graph;
        let refuse =
            |summary: &str, detail: &str| Err(Diagnostic::error(summary, detail).at(&traversal.span).into());
        let (referent, steps) = graph.resolve(place.module, traversal)?;
        match referent {
            Referent::Fact | Referent::Applying => {}
            Referent::Own if place.has_self => {
                return graph.resource(self.id).map_or(Ok(()), |it| it.check_steps(traversal, 0, true));
            }
            Referent::Own => {
                return refuse(
                    "Invalid \"self\" reference",
                    "self exists only in provisioners, connections and postconditions.",
                );
            }
            Referent::CountIndex | Referent::EachKey if place.at_destroy => {}
            _ if place.at_destroy => {
                let detail = "A destroy-time provisioner can use only self, count.index and each.key, since nothing else may exist by then.";
                return refuse("Invalid reference from destroy provisioner", detail);
            }
            Referent::CountIndex if matches!(place.repetition, Repetition::Count(_)) => {}
            Referent::CountIndex => {
                return refuse(
                    "Reference to \"count\" in non-counted context",
                    "count.index exists only in a block that has count.",
                );
            }
            Referent::EachKey | Referent::EachValue if matches!(place.repetition, Repetition::ForEach(_)) => {
            }
            Referent::EachKey | Referent::EachValue => {
                return refuse(
                    "Reference to \"each\" in context without for_each",
                    "each exists only in a block that has for_each.",
                );
            }
            // Validations may look at each other's variables.
            Referent::Variable { value, .. } if matches!(graph.nodes[self.id].kind, Kind::Validation(..)) => {
                self.need(value)
            }
            Referent::Variable { checked: id, .. } | Referent::Local(id) => self.need(id),
            Referent::Module(_, Some((_, id))) => {
                if let Kind::Output(Output { deprecated: Some(advice), .. }) = graph.nodes[id].kind {
                    let warning = Diagnostic::warning("Value derived from a deprecated source", &**advice);
                    self.diagnostics.push(warning.at(&traversal.span));
                }
                self.need(id);
            }
            Referent::Module(child, None) => {
                self.needs.extend(graph.names[child].bounds.map(|(_, close)| (close, None)))
            }
            Referent::Resource(id, key) if id == self.id && place.has_self => self.leaders.extend(key),
            Referent::Resource(id, _) if id == self.id && place.is_argument => {
                self.self_reference = Some(traversal.span.clone());
            }
            Referent::Resource(id, _) if id == self.id => {
                return refuse(
                    "Self-referential block",
                    "A block's configuration cannot refer to the block itself.",
                );
            }
            Referent::Resource(id, _) if !graph.is_visible(id, self.id) => {
                return refuse(
                    "Reference to scoped resource",
                    "This data source can be used only in the check block that holds it.",
                );
            }
            Referent::Resource(id, key) => {
                let Some(resource) = graph.resource(id) else { return Ok(()) };
                // A key of the other kind is converted, and may then name any instance.
                let fits = |key: &InstanceKey| {
                    matches!(
                        (key, resource.block.map(|it| &it.repetition)),
                        (InstanceKey::Index(_), Some(Repetition::Count(_)))
                            | (InstanceKey::Name(_), Some(Repetition::ForEach(_)))
                    )
                };
                self.needs.push((id, key.filter(fits)));
                return resource.check_steps(traversal, steps, false);
            }
        }
        Ok(())
    }
}
