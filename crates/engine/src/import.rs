//! The `import` command.

use windlass_config::Inputs;
use windlass_provider::ImportKey;
use windlass_state::{Instance, State, Stored};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::Value;
use windlass_value::addr::{InstanceAddr, Mode, ProviderConfigAddr, ResourceAddr};

use crate::graph::{Graph, Kind, NodeId, Purpose, ResourceNode};
use crate::walk::{Errand, FrameScope, Walk};
use crate::{Basis, Engine, Outcome};

fn refuse(summary: &str, detail: String) -> Diagnostics {
    Diagnostic::error(summary, detail).into()
}

fn undeclared(addr: &InstanceAddr) -> Diagnostics {
    refuse("Import target does not exist", format!("Add a resource block for {addr} first. It may be empty."))
}

impl Engine<'_> {
    /// `state` with an existing object in it. The resource's block need not have its arguments yet.
    pub async fn import(
        &self,
        state: &State,
        inputs: &Inputs,
        addr: &InstanceAddr,
        key: &ImportKey,
    ) -> Outcome<State> {
        if state.instance(addr).is_some_and(|it| it.current.is_some()) {
            let detail = format!("The state has {addr}. Remove it first with `state rm`.");
            return Err(refuse("Resource already managed", detail));
        }
        let (graph, providers) =
            Graph::build(self, Purpose::Import, &State::default(), &[], &mut Diagnostics::new()).await?;
        let declared =
            graph.declared_node(&addr.parent.block()).filter(|id| graph.is_mode(*id, Mode::Managed));
        let node = declared.and_then(|id| graph.resource(id)).ok_or_else(|| undeclared(addr))?;
        let walk = &self.survey(&graph, &providers, Basis::State(state), inputs);

        // Managed resources have their values from the state, so their providers need not start.
        let needed =
            graph.dag.closure(declared, |id| Some(id) == declared || !graph.is_mode(id, Mode::Managed));
        let is_complete = graph.dag.run(|id| needed[id].then(|| walk.attempt(evaluate(walk, id)))).await;
        let stored = if is_complete { fetch(walk, node, addr, key).await } else { Err(Diagnostics::new()) };
        walk.finish(is_complete).await.into_result(())?;

        let instance =
            Instance { current: Some(stored?), ..state.instance(addr).cloned().unwrap_or_default() };
        let own = &node.provider.addr;
        let mut spellings = state.resources().values().map(|resource| &resource.provider.source);
        let source = spellings
            .find(|it| **it == own.source)
            .cloned()
            .unwrap_or_else(|| self.launcher.spelling(&own.source));
        let mut state = state.clone();
        state.put(addr, &ProviderConfigAddr { source, ..own.clone() }, instance);
        Ok(state)
    }
}

/// Data sources are read and ephemeral resources opened, since keys and providers' settings may come from them.
async fn evaluate(walk: &Walk<'_>, id: NodeId) -> Outcome {
    let Kind::Resource(node) = &walk.graph.nodes[id].kind else { return walk.evaluate_node(id).await };
    let Some(block) = node.block else { return Ok(()) };
    for frame in walk.frames_of(id) {
        let (scope, slot) = (FrameScope::new(walk, &frame), &walk.graph.nodes[id]);
        if block.addr.mode == Mode::Managed {
            // What is not imported yet may have any instances.
            if !frame.has_instances(slot) {
                frame.set_value(slot, Value::dynamic());
            }
            continue;
        }
        let parent = ResourceAddr { module: frame.addr.clone(), resource: block.addr.clone() };
        let Ok(Some(instances)) = scope.expand(&block.repetition) else {
            frame.set_value(slot, Value::dynamic());
            continue;
        };
        for each in &instances {
            let (scope, addr) = (scope.with_each(each), parent.instance(each.key.clone()));
            let value = match block.addr.mode {
                Mode::Ephemeral => scope.open(node, &addr, false).await?,
                _ => read(scope, node, &addr).await?,
            };
            frame.set_instance(slot, addr.key, value);
        }
    }
    Ok(())
}

async fn read(scope: FrameScope<'_>, node: &ResourceNode<'_>, addr: &InstanceAddr) -> Outcome<Value> {
    let mut errand = Errand::begin(scope.walk, node, addr, None, scope.provider_key(node)?).await?;
    let config = errand.configuration(&scope).await?;
    if !config.is_wholly_known() {
        return Ok(Value::unknown(node.schema.block.ty().clone()));
    }
    Ok(errand.read(&config).await?.value)
}

async fn fetch(
    walk: &Walk<'_>,
    node: &ResourceNode<'_>,
    addr: &InstanceAddr,
    key: &ImportKey,
) -> Outcome<std::sync::Arc<Stored>> {
    let (frame, block) = walk.frame_at(addr.module()).zip(node.block).ok_or_else(|| undeclared(addr))?;
    let scope = FrameScope::new(walk, &frame);
    let instances = scope.expand(&block.repetition)?.unwrap_or_default();
    let no_key = || {
        refuse(
            "Import target does not exist",
            format!("The configuration has no instance {addr}. Check its key."),
        )
    };
    let scope = scope.with_each(instances.iter().find(|each| each.key == addr.key).ok_or_else(no_key)?);
    let mut errand = Errand::begin(walk, node, addr, None, scope.provider_key(node)?).await?;
    let live = errand.import(key, Some(&scope)).await?;
    errand.store(&live, &Stored { dependencies: node.dependencies.clone(), ..Stored::default() })
}
