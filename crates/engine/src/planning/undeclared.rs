//! Reading the objects that `import` blocks name and no resource block declares, so that
//! configuration can be written for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use windlass_config::{Import, Inputs};
use windlass_provider::{ImportKey, Schema};
use windlass_state::{Intent, State};
use windlass_syntax::{Diagnostics, Severity};
use windlass_value::Value;
use windlass_value::addr::{
    InstanceAddr, InstanceKey, ModuleInstance, Resource, ResourceAddr, Target, implied_provider,
};

use super::Planner;
use super::resource::Job;
use crate::graph::{NodeId, ResourceNode};
use crate::{Engine, Outcome, PlanOptions};

#[derive(Debug)]
pub struct Undeclared {
    pub resource: Resource,
    /// What the block's `provider` argument must be, unless its type implies it.
    pub provider: Option<String>,
    pub key: ImportKey,
    pub schema: Arc<Schema>,
    /// With its sensitive marks.
    pub value: Value,
}

impl Engine<'_> {
    /// In order of address. It plans only what the imports depend on, and changes nothing.
    pub async fn find_undeclared(
        &self,
        stored: (&State, &BTreeMap<InstanceAddr, Intent>),
        inputs: &Inputs,
    ) -> Outcome<Vec<Undeclared>> {
        let target = |import: &Import| Target::Resource(only_instance(&import.block.resource));
        let targets: Vec<_> = self.config.imports_to_generate().map(target).collect();
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let options = PlanOptions { targets, finds_undeclared: true, ..PlanOptions::default() };
        let (plan, diagnostics) = self.plan(stored, inputs, &options).await;
        let errors =
            || diagnostics.into_iter().filter(|it| it.severity == Severity::Error).collect::<Diagnostics>();
        let mut found = plan.map(|plan| plan.undeclared).ok_or_else(errors)?;
        found.sort_by(|a, b| a.resource.cmp(&b.resource));
        Ok(found)
    }
}

fn only_instance(resource: &Resource) -> InstanceAddr {
    ResourceAddr { module: ModuleInstance::default(), resource: resource.clone() }.instance(InstanceKey::None)
}

impl Planner<'_> {
    pub(super) async fn read_undeclared(
        &self,
        id: NodeId,
        node: &ResourceNode<'_>,
        import: &Import,
    ) -> Outcome {
        let resource = node.addr.resource.clone();
        let job =
            Job { id, node, addr: only_instance(&resource), deposed: None, stored: None, is_declared: true };
        let Some(wanted) = self.take_import(&job) else { return Ok(()) };
        let mut errand = self.errand(&job, InstanceKey::None).await?;
        let (live, key) = self.import(&job, &mut errand, wanted, None).await?;
        let provider =
            Some(import.provider.to_string()).filter(|it| implied_provider(&resource.type_name) != *it);
        let found = Undeclared { resource, provider, key, schema: node.schema.clone(), value: live.value };
        self.found.borrow_mut().undeclared.push(found);
        Ok(())
    }
}
