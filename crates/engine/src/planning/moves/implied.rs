//! The moves that adding or removing `count` implies.

use foldhash::HashSet;
use windlass_config::{Config, Repetition};
use windlass_value::addr::{InstanceAddr, InstanceKey, ModuleInstance, Target};

use super::statement::{Statement, with_module};

/// The key that an instance gets when `count` comes or goes.
fn implied_key(key: &InstanceKey, repetition: &Repetition) -> Option<InstanceKey> {
    match (key, repetition) {
        (InstanceKey::None, Repetition::Count(_)) => Some(InstanceKey::Index(0)),
        (InstanceKey::Index(0), Repetition::Single | Repetition::Enabled(_)) => Some(InstanceKey::None),
        _ => None,
    }
}

/// `occupied` has the module instances with resources of their own in the state.
pub fn implied_destination(
    config: &Config,
    statements: &[Statement<'_>],
    occupied: &HashSet<&ModuleInstance>,
    addr: &InstanceAddr,
) -> Option<InstanceAddr> {
    let is_mentioned = |test: &dyn Fn(&Statement<'_>, &Target) -> bool| {
        let mentions = |it| {
            Statement::ends_around(it, addr.module())
                .is_some_and(|(from, to)| test(it, &from) || test(it, &to))
        };
        statements.iter().any(mentions)
    };
    let (mut id, mut steps) = (Config::ROOT, addr.module().0.to_vec());
    for (depth, step) in steps.iter_mut().enumerate() {
        let repetition = &config.modules[id].module.calls.get(&step.name)?.repetition;
        id = *config.modules[id].children.get(&step.name)?;
        // As in OpenTofu, any statement about the instance or a resource in it takes the place of the implied one.
        let instance = addr.module().ancestor(depth + 1);
        let concerns_instance = |statement: &Statement<'_>, end: &Target| match end {
            Target::Module(module) if statement.is_whole() => module.path() == instance.path(),
            Target::Module(module) => *module == instance,
            Target::Resource(resource) => *resource.module() == instance,
        };
        step.key = implied_key(&step.key, repetition)
            .filter(|_| occupied.contains(&instance) && !is_mentioned(&concerns_instance))
            .unwrap_or(step.key.clone());
    }
    let names_resource =
        |_: &Statement<'_>, end: &Target| matches!(end, Target::Resource(it) if it.parent == addr.parent);
    let block = config.modules[id].module.resources.get(addr.resource());
    let key = block
        .and_then(|it| implied_key(&addr.key, &it.repetition))
        .filter(|_| !is_mentioned(&names_resource));
    let moved = InstanceAddr { key: key.unwrap_or(addr.key.clone()), ..with_module(addr, steps) };
    (moved != *addr).then_some(moved)
}
