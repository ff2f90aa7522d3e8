//! Finding things by the names in their addresses, so that n `moved` blocks do not cost n × n.

use std::collections::BTreeSet;

use foldhash::HashMap;
use windlass_value::Str;
use windlass_value::addr::{InstanceAddr, InstanceKey, ModuleInstance, Resource, Target};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name {
    Resource(Resource),
    Module(Str),
}

/// The last step of an address.
fn last_step(target: &Target) -> Option<(Name, &InstanceKey)> {
    match target {
        Target::Resource(addr) => Some((Name::Resource(addr.resource().clone()), &addr.key)),
        Target::Module(module) => module.0.last().map(|step| (Name::Module(step.name.clone()), &step.key)),
    }
}

pub struct ByName<Item>(HashMap<Name, HashMap<InstanceKey, BTreeSet<Item>>>);

impl<Item> Default for ByName<Item> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Item: Ord> ByName<Item> {
    fn slot(&mut self, (name, key): (Name, &InstanceKey)) -> &mut BTreeSet<Item> {
        self.0.entry(name).or_default().entry(key.clone()).or_default()
    }

    pub fn insert(&mut self, target: &Target, item: Item) {
        if let Some(step) = last_step(target) {
            self.slot(step).insert(item);
        }
    }

    /// What has the target's last name, with its key or with none. With `is_whole`, any key will do.
    pub fn named_by(&self, target: &Target, is_whole: bool) -> BTreeSet<&Item> {
        let Some((by_key, key)) = last_step(target).and_then(|(name, key)| Some((self.0.get(&name)?, key)))
        else {
            return BTreeSet::new();
        };
        match is_whole {
            true => by_key.values().flatten().collect(),
            false => {
                [key, &InstanceKey::None].into_iter().filter_map(|key| by_key.get(key)).flatten().collect()
            }
        }
    }
}

/// The instances in the state, under each step of their addresses.
#[derive(Default)]
pub struct Index {
    instances: ByName<InstanceAddr>,
    counts: HashMap<ModuleInstance, usize>,
}

fn steps(addr: &InstanceAddr) -> impl Iterator<Item = (Name, &InstanceKey)> {
    let modules = addr.module().0.iter().map(|step| (Name::Module(step.name.clone()), &step.key));
    modules.chain([(Name::Resource(addr.resource().clone()), &addr.key)])
}

impl Index {
    pub fn add(&mut self, addr: &InstanceAddr) {
        for step in steps(addr) {
            self.instances.slot(step).insert(addr.clone());
        }
        *self.counts.entry(addr.module().clone()).or_default() += 1;
    }

    pub fn remove(&mut self, addr: &InstanceAddr) {
        for step in steps(addr) {
            self.instances.slot(step).remove(addr);
        }
        self.counts.entry(addr.module().clone()).and_modify(|count| *count -= 1);
    }

    pub fn named_by(&self, target: &Target, is_whole: bool) -> BTreeSet<&InstanceAddr> {
        self.instances.named_by(target, is_whole)
    }

    /// Whether the module instance has resources of its own.
    pub fn is_occupied(&self, module: &ModuleInstance) -> bool {
        self.counts.get(module).is_some_and(|count| *count > 0)
    }
}
