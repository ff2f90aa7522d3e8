use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Str, Value};
use crate::Function;
use crate::error::Result;
use crate::limits::{self, Claim};

/// A Go map with string keys. Clones share their entries, and may see them under different types.
#[derive(Clone)]
pub struct Map {
    kind: &'static MapType,
    entries: Rc<Entries>,
}

struct Entries {
    tree: RefCell<BTreeMap<Str, Value>>,
    memory: Claim,
}

impl Entries {
    fn new(tree: BTreeMap<Str, Value>) -> Rc<Self> {
        Rc::new(Self { memory: Claim::new(Self::bytes_for(tree.len())), tree: RefCell::new(tree) })
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<Str, Value>)) {
        let mut tree = self.tree.borrow_mut();
        change(&mut tree);
        self.memory.resize(Self::bytes_for(tree.len()));
    }

    /// The nodes of a tree have room for 11 entries, and may be half empty.
    fn bytes_for(count: usize) -> usize {
        size_of::<Self>() + count.div_ceil(6) * 11 * size_of::<(Str, Value)>()
    }
}

pub struct MapType {
    pub name: &'static str,
    /// Whether this is the type's nil, which JSON writes as `null` and which cannot be added to.
    pub nil: bool,
    /// What a missing key gives. Nil marks a map of `interface {}`, which is what dict functions take.
    pub zero: fn() -> Value,
    pub method: fn(&Map, &str) -> Option<Function<'static>>,
}

impl MapType {
    pub const ANY: Self =
        Self { name: "map[string]interface {}", nil: false, zero: Value::default, method: |_, _| None };
    pub const NIL: Self = Self { nil: true, ..Self::ANY };
    pub const STRINGS: Self =
        Self { name: "map[string]string", zero: || Value::Str(Str::default()), ..Self::ANY };
    pub const NIL_STRINGS: Self = Self { nil: true, ..Self::STRINGS };
}

impl Map {
    pub fn nil() -> Self {
        Self::default().with_kind(&MapType::NIL)
    }

    /// The same entries under another type.
    pub fn with_kind(self, kind: &'static MapType) -> Self {
        Self { kind, ..self }
    }

    pub fn kind(&self) -> &'static MapType {
        self.kind
    }

    pub fn is_nil(&self) -> bool {
        self.kind.nil
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.entries, &other.entries)
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.entries().get(key.as_ref()).cloned()
    }

    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) {
        self.entries.change(|tree| drop(tree.insert(key.into(), value.into())));
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) {
        self.entries.change(|tree| drop(tree.remove(key.as_ref())));
    }

    /// The entries in key order. Use [`snapshot`](Self::snapshot) if any map may change meanwhile.
    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        self.entries.tree.borrow()
    }

    pub fn snapshot(&self) -> Vec<(Str, Value)> {
        self.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// A new map that holds the same values.
    pub fn shallow_copy(&self) -> Self {
        Self { kind: self.kind, entries: Entries::new(self.entries().clone()) }
    }

    pub fn deep_copy(&self) -> Result<Self> {
        let _level = limits::descend()?;
        limits::spend(self.entries().len())?;
        let copy = self.shallow_copy();
        for value in copy.entries.tree.borrow_mut().values_mut() {
            if let Value::Map(_) | Value::List(_) = value {
                *value = value.deep_copy()?;
            }
        }
        Ok(copy)
    }

    pub(super) fn into_unshared(self) -> impl Iterator<Item = Value> {
        Rc::into_inner(self.entries).map(|entries| entries.tree.take().into_values()).into_iter().flatten()
    }
}

impl Default for Map {
    fn default() -> Self {
        Self { kind: &MapType::ANY, entries: Entries::new(BTreeMap::new()) }
    }
}

impl<K: Into<Str>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self { kind: &MapType::ANY, entries: Entries::new(entries) }
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        super::dismantle(self.tree.take().into_values());
    }
}
