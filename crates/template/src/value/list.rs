use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Str, Value};
use crate::Function;
use crate::limits::Claim;

/// A Go slice.
#[derive(Clone)]
pub struct List {
    kind: &'static ListType,
    items: Rc<Items>,
}

struct Items {
    original: Vec<Value>,
    /// `sortAlpha` sorts a `[]string` in place, which is the only change that a list can undergo.
    sorted: OnceCell<Vec<Value>>,
    _memory: Claim,
}

pub struct ListType {
    pub name: &'static str,
    /// Whether this is the type's nil, which JSON writes as `null`.
    pub nil: bool,
    pub method: fn(&List, &str) -> Option<Function<'static>>,
}

impl ListType {
    pub const ANY: Self = Self::named("[]interface {}");
    pub const NIL: Self = Self { nil: true, ..Self::ANY };
    pub const STRINGS: Self = Self::named("[]string");
    pub const NIL_STRINGS: Self = Self { nil: true, ..Self::STRINGS };

    pub const fn named(name: &'static str) -> Self {
        Self { name, nil: false, method: |_, _| None }
    }
}

impl List {
    pub fn new(kind: &'static ListType, items: Vec<Value>) -> Self {
        let _memory = Claim::new(size_of::<Items>() + items.capacity() * size_of::<Value>());
        Self { kind, items: Rc::new(Items { original: items, sorted: OnceCell::new(), _memory }) }
    }

    pub fn strings<T: Into<Str>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::new(&ListType::STRINGS, items.into_iter().map(|item| Value::Str(item.into())).collect())
    }

    pub fn kind(&self) -> &'static ListType {
        self.kind
    }

    pub fn is_nil(&self) -> bool {
        self.kind.nil
    }

    pub(crate) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.items) > 1
    }

    pub(crate) fn set_sorted(&self, sorted: &[Value]) {
        self.items.sorted.get_or_init(|| sorted.to_vec());
    }

    pub(super) fn into_unshared(self) -> impl Iterator<Item = Value> {
        Rc::into_inner(self.items).map(|mut items| std::mem::take(&mut items.original)).into_iter().flatten()
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.items.sorted.get().unwrap_or(&self.items.original)
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::new(&ListType::ANY, items.into_iter().collect())
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        super::dismantle(self.original.drain(..));
    }
}
