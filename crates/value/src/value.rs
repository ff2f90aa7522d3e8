//! The value itself: building one and reading it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::text::{normalize, normalize_shared};
use crate::{Marks, Number, Refinements, Str, Type, Unknown};

/// `==` compares structure, types, refinements and marks. The language's `==` is [`Value::known_equal`].
#[derive(Clone)]
pub struct Value {
    pub(crate) kind: Kind,
    pub(crate) marks: Marks,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null(Type),
    Unknown(Arc<Unknown>),
    Bool(bool),
    Number(Number),
    String(Str),
    List(Arc<Items>),
    /// In iteration order, without duplicates. Marks of elements are held by the set.
    Set(Arc<Items>),
    Tuple(Arc<Items>),
    Map(Arc<Fields>),
    Object(Arc<Fields>),
}

/// What a container knows of its contents without walking them.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    has_unknown: bool,
    pub has_oversized_type: bool,
    pub marks: Marks,
    /// Of the deepest element.
    pub depth: u32,
    /// Of all the elements, and their keys.
    pub size: usize,
    /// Given for collections; worked out on first use for tuples and objects.
    ty: OnceLock<Type>,
}

impl Summary {
    fn of<'a>(contents: impl Iterator<Item = &'a Value>, ty: Option<Type>) -> Self {
        let mut summary = Self { ty: ty.map_or_else(OnceLock::new, OnceLock::from), ..Self::default() };
        for value in contents {
            summary.has_unknown |= !value.is_wholly_known();
            summary.has_oversized_type |= value.has_oversized_type();
            summary.marks |= value.deep_marks();
            summary.depth = summary.depth.max(value.depth() as u32);
            summary.size = summary.size.saturating_add(value.size());
        }
        summary
    }
}

/// The elements of a list, set or tuple. Derefs to a slice.
#[derive(Debug)]
pub struct Items {
    values: Vec<Value>,
    summary: Summary,
}

impl Items {
    pub(crate) fn new(values: Vec<Value>, ty: Option<Type>) -> Arc<Self> {
        Arc::new(Self { summary: Summary::of(values.iter(), ty), values })
    }
}

impl std::ops::Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

/// The entries of a map or object, in order of key. Derefs to a slice.
#[derive(Debug)]
pub struct Fields {
    entries: Vec<(Str, Value)>,
    summary: Summary,
}

impl Fields {
    fn new<Key: Into<Str>>(entries: impl IntoIterator<Item = (Key, Value)>, ty: Option<Type>) -> Arc<Self> {
        let normal = |(key, value): (Key, Value)| (normalize_shared(key.into()), value);
        let mut entries: Vec<_> = entries.into_iter().map(normal).collect();
        sort_keeping_last(&mut entries, |(key, _)| key);
        let mut summary = Summary::of(entries.iter().map(|(_, value)| value), ty);
        summary.size = summary.size.saturating_add(entries.iter().map(|(key, _)| key.len()).sum());
        Arc::new(Self { summary, entries })
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let key = normalize(key);
        // Keys are short and mostly differ at once, so this beats a call of `memcmp`.
        self.entries
            .binary_search_by(|(name, _)| name.bytes().cmp(key.bytes()))
            .ok()
            .map(|at| &self.entries[at].1)
    }
}

impl std::ops::Deref for Fields {
    type Target = [(Str, Value)];

    fn deref(&self) -> &[(Str, Value)] {
        &self.entries
    }
}

pub(crate) fn sort_keeping_last<Entry>(entries: &mut Vec<Entry>, key: impl Fn(&Entry) -> &Str) {
    if !entries.is_sorted_by(|a, b| key(a) < key(b)) {
        entries.reverse();
        entries.sort_by(|a, b| key(a).cmp(key(b)));
        entries.dedup_by(|a, b| key(a) == key(b));
    }
}

static NULL: Value = Value::NULL;

impl Value {
    /// A null whose type is not decided.
    pub const NULL: Self = Self::from_kind(Kind::Null(Type::Dynamic));

    pub(crate) const fn from_kind(kind: Kind) -> Self {
        Self { kind, marks: Marks::empty() }
    }

    pub fn null(ty: Type) -> Self {
        Self::from_kind(Kind::Null(ty))
    }

    pub fn unknown(ty: Type) -> Self {
        Self::from_kind(Kind::Unknown(Arc::new(Unknown { ty, refinements: Refinements::default() })))
    }

    /// An unknown whose type is unknown too.
    pub fn dynamic() -> Self {
        Self::unknown(Type::Dynamic)
    }

    pub fn string(text: impl Into<Str>) -> Self {
        Self::from_kind(Kind::String(normalize_shared(text.into())))
    }

    /// The elements must have the type `element`. To find one for them, convert a tuple instead.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Self {
        Self::from_kind(Kind::List(Items::new(items.into_iter().collect(), Some(Type::list(element)))))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::from_kind(Kind::Tuple(Items::new(items.into_iter().collect(), None)))
    }

    /// The values must have the type `element`. Of two entries with one key, the last counts.
    pub fn map<Key: Into<Str>>(element: Type, entries: impl IntoIterator<Item = (Key, Value)>) -> Self {
        Self::from_kind(Kind::Map(Fields::new(entries, Some(Type::map(element)))))
    }

    /// Of two entries with one key, the last counts.
    pub fn object<Key: Into<Str>>(entries: impl IntoIterator<Item = (Key, Value)>) -> Self {
        Self::from_kind(Kind::Object(Fields::new(entries, None)))
    }

    /// What the value is, whatever its marks.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub fn ty(&self) -> &Type {
        match &self.kind {
            Kind::Null(ty) => ty,
            Kind::Unknown(unknown) => &unknown.ty,
            Kind::Bool(_) => &Type::Bool,
            Kind::Number(_) => &Type::Number,
            Kind::String(_) => &Type::String,
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
                items.summary.ty.get_or_init(|| Type::tuple(items.iter().map(|item| item.ty().clone())))
            }
            Kind::Map(fields) | Kind::Object(fields) => fields.summary.ty.get_or_init(|| {
                Type::object(fields.iter().map(|(key, value)| (key.clone(), value.ty().clone())))
            }),
        }
    }

    pub(crate) fn summary(&self) -> Option<&Summary> {
        match &self.kind {
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => Some(&items.summary),
            Kind::Map(fields) | Kind::Object(fields) => Some(&fields.summary),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null(_))
    }

    /// Whether the value itself is known; what it contains may not be.
    pub fn is_known(&self) -> bool {
        !matches!(self.kind, Kind::Unknown(_))
    }

    pub fn is_wholly_known(&self) -> bool {
        self.is_known() && !self.summary().is_some_and(|summary| summary.has_unknown)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind { Some(value) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Kind::Number(number) = &self.kind { Some(number) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.to_i64()
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_shared_str().map(|text| &**text)
    }

    pub fn as_shared_str(&self) -> Option<&Str> {
        if let Kind::String(text) = &self.kind { Some(text) } else { None }
    }

    /// The elements of a known list, set or tuple. They do not carry this value's marks.
    pub fn as_items(&self) -> Option<&[Value]> {
        match &self.kind {
            Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a known map or object. They do not carry this value's marks.
    pub fn as_fields(&self) -> Option<&Fields> {
        match &self.kind {
            Kind::Map(fields) | Kind::Object(fields) => Some(fields),
            _ => None,
        }
    }

    /// Like [`Value::as_items`], but empty for anything else.
    pub fn items(&self) -> &[Value] {
        self.as_items().unwrap_or_default()
    }

    /// Like [`Value::as_fields`], but empty for anything else.
    pub fn fields(&self) -> &[(Str, Value)] {
        self.as_fields().map_or(&[], |fields| fields)
    }

    /// The elements or field values directly inside.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        self.items().iter().chain(self.fields().iter().map(|(_, value)| value))
    }

    /// An entry of a known map or object, without this value's marks.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_fields()?.get(key)
    }

    /// Like [`Value::get`], but null where there is no such entry.
    pub fn attr(&self, name: &str) -> &Value {
        self.get(name).unwrap_or(&NULL)
    }

    /// A copy of a known object or map with some entries set.
    pub fn with_fields<Key: Into<Str>>(&self, changed: impl IntoIterator<Item = (Key, Value)>) -> Self {
        let changed = changed.into_iter().map(|(key, value)| (key.into(), value));
        self.rebuilt_fields(self.fields().iter().cloned().chain(changed).collect())
    }

    /// A container of the same kind and marks as this one, holding `items`.
    pub fn rebuilt_items(&self, items: Vec<Value>) -> Self {
        let element = || self.element_type_for(items.iter());
        let rebuilt = match self.ty_if_collection() {
            Some(Type::List(_)) => Self::list(element(), items),
            Some(Type::Set(_)) => Self::set(element(), items),
            _ => Self::tuple(items),
        };
        rebuilt.marked(self.marks)
    }

    /// A container of the same kind and marks as this one, holding `entries`.
    pub fn rebuilt_fields(&self, entries: Vec<(Str, Value)>) -> Self {
        let rebuilt = match self.ty_if_collection() {
            Some(Type::Map(_)) => {
                Self::map(self.element_type_for(entries.iter().map(|(_, value)| value)), entries)
            }
            _ => Self::object(entries),
        };
        rebuilt.marked(self.marks)
    }

    /// The type, unless working it out would mean walking a tuple or object.
    fn ty_if_collection(&self) -> Option<&Type> {
        (!matches!(self.kind, Kind::Tuple(_) | Kind::Object(_))).then(|| self.ty())
    }

    fn element_type_for<'a>(&'a self, contents: impl Iterator<Item = &'a Value>) -> Type {
        let decided = contents.map(Self::ty).find(|ty| **ty != Type::Dynamic);
        decided.or(self.ty().element()).cloned().unwrap_or(Type::Dynamic)
    }

    /// The container with `change` applied to each value directly inside. Other values stay as they are.
    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Self {
        if let Some(items) = self.as_items() {
            self.rebuilt_items(items.iter().map(change).collect())
        } else if let Some(fields) = self.as_fields() {
            self.rebuilt_fields(fields.iter().map(|(key, value)| (key.clone(), change(value))).collect())
        } else {
            self.clone()
        }
    }

    /// The value with every unknown in it replaced by a null of the same type.
    pub fn unknowns_as_null(&self) -> Self {
        match &self.kind {
            _ if self.is_wholly_known() => self.clone(),
            Kind::Unknown(unknown) => Self::null(unknown.ty.clone()).marked(self.marks),
            _ => self.map_children(Self::unknowns_as_null),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::from_kind(Kind::Bool(value))
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::from_kind(Kind::Number(number))
    }
}

macro_rules! convert_through {
    ($through:expr => $($source:ty),+) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $through(source).into()
            }
        }
    )+};
}

convert_through!(Number::from => i64, u64, usize);
convert_through!(Value::string => &str, String, Str);

/// Never shows what is marked, so a value is safe in logs and panics.
impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            _ if !self.marks.is_empty() => write!(out, "({:?})", self.marks),
            Kind::Null(ty) => write!(out, "null({ty})"),
            Kind::Unknown(unknown) if unknown.refinements == Refinements::default() => {
                write!(out, "unknown({})", unknown.ty)
            }
            Kind::Unknown(unknown) => write!(out, "unknown({}, {:?})", unknown.ty, unknown.refinements),
            Kind::Bool(value) => value.fmt(out),
            Kind::Number(number) => number.fmt(out),
            Kind::String(text) => text.fmt(out),
            Kind::Tuple(items) => items.values.fmt(out),
            Kind::List(items) | Kind::Set(items) => write!(out, "{} {:?}", self.ty(), items.values),
            Kind::Map(fields) | Kind::Object(fields) => {
                if matches!(self.kind, Kind::Map(_)) {
                    write!(out, "{} ", self.ty())?;
                }
                out.debug_map().entries(fields.iter().map(|(key, value)| (key, value))).finish()
            }
        }
    }
}
