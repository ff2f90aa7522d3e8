//! One instance of a module, and the values of what it declares.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use windlass_config::{ModuleId, Repetition};
use windlass_value::addr::{InstanceKey, ModuleInstance};
use windlass_value::{Type, Value};

use super::Each;
use crate::graph::{Graph, Node};

pub struct Frame {
    pub module: ModuleId,
    pub addr: ModuleInstance,
    parent: Weak<Frame>,
    /// Its place among the instances of its call.
    pub each: Each,
    slots: Vec<RefCell<Slot>>,
}

#[derive(Default)]
struct Slot {
    /// The node's whole value. For a resource or module call it is built on first use and then shared.
    value: Option<Value>,
    instances: BTreeMap<InstanceKey, Value>,
    children: BTreeMap<InstanceKey, Rc<Frame>>,
}

impl Frame {
    pub fn new(
        graph: &Graph<'_>,
        module: ModuleId,
        addr: ModuleInstance,
        parent: Option<&Rc<Self>>,
        each: Each,
    ) -> Rc<Self> {
        let slots = graph.names[module].members.iter().map(|_| RefCell::default()).collect();
        Rc::new(Self { module, addr, parent: parent.map_or_else(Weak::new, Rc::downgrade), each, slots })
    }

    pub fn parent(&self) -> Option<Rc<Self>> {
        self.parent.upgrade()
    }

    pub fn value(&self, node: &Node<'_>) -> Option<Value> {
        self.slots[node.slot].borrow().value.clone()
    }

    pub fn set_value(&self, node: &Node<'_>, value: Value) {
        self.slots[node.slot].borrow_mut().value = Some(value);
    }

    pub fn instance(&self, node: &Node<'_>, key: &InstanceKey) -> Option<Value> {
        self.slots[node.slot].borrow().instances.get(key).cloned()
    }

    pub fn has_instances(&self, node: &Node<'_>) -> bool {
        !self.slots[node.slot].borrow().instances.is_empty()
    }

    pub fn set_instance(&self, node: &Node<'_>, key: InstanceKey, value: Value) {
        let mut slot = self.slots[node.slot].borrow_mut();
        slot.instances.insert(key, value);
        slot.value = None;
    }

    pub fn child(&self, open: &Node<'_>, key: &InstanceKey) -> Option<Rc<Self>> {
        self.slots[open.slot].borrow().children.get(key).cloned()
    }

    pub fn add_child(&self, open: &Node<'_>, child: Rc<Self>) {
        self.slots[open.slot].borrow_mut().children.insert(child.each.key.clone(), child);
    }

    /// All instances of a resource as one value.
    pub fn resource_value(&self, node: &Node<'_>, repetition: &Repetition, ty: &Type) -> Value {
        let Slot { value, instances, .. } = &mut *self.slots[node.slot].borrow_mut();
        value
            .get_or_insert_with(|| {
                whole(repetition, ty, instances.iter().map(|(key, value)| (key, value.clone())))
            })
            .clone()
    }

    /// All instances of a called module as one value, once all their outputs are there.
    pub fn call_value(
        &self,
        open: &Node<'_>,
        repetition: &Repetition,
        outputs_of: impl Fn(&Frame) -> Value,
    ) -> Value {
        let value = self.passing_call_value(open, repetition, outputs_of);
        self.set_value(open, value.clone());
        value
    }

    /// All instances of a called module as they are at the moment.
    pub fn passing_call_value(
        &self,
        open: &Node<'_>,
        repetition: &Repetition,
        outputs_of: impl Fn(&Frame) -> Value,
    ) -> Value {
        let Slot { value, children, .. } = &*self.slots[open.slot].borrow();
        value.clone().unwrap_or_else(|| {
            whole(repetition, &Type::Dynamic, children.iter().map(|(key, child)| (key, outputs_of(child))))
        })
    }
}

/// The instances come in order of key.
fn whole<'a>(
    repetition: &Repetition,
    ty: &Type,
    mut instances: impl Iterator<Item = (&'a InstanceKey, Value)>,
) -> Value {
    let only = |(key, value): (&InstanceKey, Value)| key.is_none().then_some(value);
    match repetition {
        Repetition::Single => instances.find_map(only).unwrap_or_else(|| Value::unknown(ty.clone())),
        Repetition::Enabled(_) => instances.find_map(only).unwrap_or_else(|| Value::null(ty.clone())),
        Repetition::ForEach(_) => Value::object(instances.filter_map(|(key, it)| {
            if let InstanceKey::Name(name) = key { Some((name.clone(), it)) } else { None }
        })),
        Repetition::Count(_) => {
            let mut items = Vec::new();
            for (key, value) in instances {
                if let InstanceKey::Index(index) = key {
                    items.resize_with(*index, || Value::unknown(ty.clone()));
                    items.push(value);
                }
            }
            Value::tuple(items)
        }
    }
}
