//! One folder's declarations.

use std::collections::BTreeMap;
use std::sync::Arc;

use windlass_syntax::{Block, Body, Diagnostic, Diagnostics, Expr, Source, Span};
use windlass_value::Str;
use windlass_value::addr::{Mode, ProviderSource, Resource};

use super::merge::{Layered, gather};
use super::{
    BackendBlock, CheckBlock, Import, Local, ModuleCall, Moved, Output, ProviderBlock, Removed,
    RequiredProvider, ResourceBlock, Segment, Variable, literal,
};

#[derive(Default)]
pub struct Module {
    pub variables: BTreeMap<Str, Variable>,
    pub locals: BTreeMap<Str, Local>,
    pub outputs: BTreeMap<Str, Output>,
    /// Of every mode, with the data sources of `check` blocks.
    pub resources: BTreeMap<Resource, ResourceBlock>,
    pub calls: BTreeMap<Str, Arc<ModuleCall>>,
    pub providers: Vec<ProviderBlock>,
    /// By local name.
    pub required_providers: BTreeMap<Str, RequiredProvider>,
    pub provider_metas: BTreeMap<Str, Body>,
    pub backend: Option<BackendBlock>,
    /// The `encryption` block, and then those that override it.
    pub encryption: Vec<Body>,
    pub checks: Vec<CheckBlock>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
    pub(super) required_versions: Vec<Expr>,
    pub(super) cloud: Option<Span>,
    sources: Vec<Arc<Source>>,
}

impl Module {
    /// After an error the module holds what could be read.
    pub fn parse(sources: &[Arc<Source>], diagnostics: &mut Diagnostics) -> Self {
        let top = gather(sources, diagnostics);
        let mut module = Self { sources: sources.to_vec(), ..Self::default() };
        for layered in &top.blocks {
            module.declare(layered, diagnostics);
        }
        for block in &top.overriding {
            match &*block.kind {
                "locals" => module.add_locals(block, true, diagnostics),
                _ => module.add_settings(block, true, diagnostics),
            }
        }
        module.check_settings(diagnostics);
        module.check_imports(diagnostics);
        module
    }

    fn check_imports(&self, diagnostics: &mut Diagnostics) {
        let mut firsts = BTreeMap::new();
        for import in &self.imports {
            if let Some(addr) = Segment::constant_target(&import.to).map(|it| it.to_string())
                && let Some(first) = firsts.insert(addr.clone(), &import.span)
            {
                diagnostics.push(literal::duplicate(
                    &format!("import configuration for {addr}"),
                    first,
                    &import.span,
                ));
            }
            let target = self.resources.get(&import.block.resource).filter(|_| import.block.module.is_root());
            let agrees = |it: &ResourceBlock| {
                it.names_provider && it.provider.to_string() == import.provider.to_string()
            };
            if import.names_provider && target.is_some_and(|it| !agrees(it)) {
                let detail =
                    "The resource block decides the provider. Remove this argument, or write the same there.";
                diagnostics.push(
                    Diagnostic::error("Invalid import provider argument", detail).at(&import.provider.span),
                );
            }
        }
    }

    /// A copy that can be changed. What is wrong with the module was reported when it was first parsed.
    pub(crate) fn reparsed(&self) -> Self {
        Self::parse(&self.sources, &mut Diagnostics::new())
    }

    fn declare(&mut self, layered: &Layered, diagnostics: &mut Diagnostics) {
        let block = &layered.block;
        match &*block.kind {
            "terraform" => self.add_settings(block, false, diagnostics),
            "locals" => self.add_locals(block, false, diagnostics),
            "variable" => {
                let variable = Variable::parse(layered, diagnostics);
                self.variables.insert(variable.name.clone(), variable);
            }
            "output" => {
                self.outputs.extend(Output::parse(layered, diagnostics).map(|it| (it.name.clone(), it)))
            }
            "module" => self
                .calls
                .extend(ModuleCall::parse(layered, diagnostics).map(|it| (it.name.clone(), it.into()))),
            "provider" => self.providers.push(ProviderBlock::parse(layered, diagnostics)),
            "moved" => self.moved.extend(Moved::parse(block, diagnostics)),
            "removed" => self.removed.extend(Removed::parse(layered, diagnostics)),
            "import" => self.imports.extend(Import::parse(block, diagnostics)),
            "check" => {
                let (check, data) = CheckBlock::parse(block, diagnostics);
                self.checks.push(check);
                data.into_iter().for_each(|data| self.add_resource(data, diagnostics));
            }
            "data" => self.add_resource(ResourceBlock::parse(Mode::Data, layered, diagnostics), diagnostics),
            "ephemeral" => {
                self.add_resource(ResourceBlock::parse(Mode::Ephemeral, layered, diagnostics), diagnostics)
            }
            _ => self.add_resource(ResourceBlock::parse(Mode::Managed, layered, diagnostics), diagnostics),
        }
    }

    fn add_resource(&mut self, resource: ResourceBlock, diagnostics: &mut Diagnostics) {
        let (addr, span) = (resource.addr.clone(), resource.span.clone());
        if let Some(first) = self.resources.insert(addr.clone(), resource) {
            diagnostics.push(literal::duplicate(&addr.to_string(), &first.span, &span));
        }
    }

    fn add_locals(&mut self, block: &Block, overrides: bool, diagnostics: &mut Diagnostics) {
        for attribute in block.body.just_attributes(diagnostics) {
            let (name, span) = (attribute.name, attribute.name_span);
            literal::check_name(&name, &span, "local value name", diagnostics);
            match self
                .locals
                .insert(name.clone(), Local { name: name.clone(), expr: attribute.expr, span: span.clone() })
            {
                Some(first) if !overrides => {
                    diagnostics.push(literal::duplicate("local value definition", &first.span, &span))
                }
                None if overrides => {
                    let detail =
                        format!("No ordinary file defines local.{name}, so there is nothing to override.");
                    diagnostics.push(
                        Diagnostic::error("Missing base local value definition to override", detail)
                            .at(&span),
                    );
                }
                _ => {}
            }
        }
    }

    /// Whether the provider may be needed for its functions. Bodies cannot be searched for calls
    /// until providers have given their schemas, so this goes by the text.
    pub fn may_call_functions_of(&self, local_name: &str) -> bool {
        let call = format!("provider::{local_name}::");
        self.sources.iter().any(|source| source.text().contains(&call))
    }

    /// The provider that a local name stands for here.
    pub fn provider_source(&self, local_name: &str) -> ProviderSource {
        let declared = self.required_providers.get(local_name).map(|required| required.source.clone());
        declared.unwrap_or_else(|| ProviderSource::implied(local_name))
    }
}
