//! Types, and type constraints (types that hold `Dynamic` or optional attributes).

use std::fmt;
use std::sync::Arc;

use crate::Str;
use crate::extent::TypeExtent;
use crate::text::normalize_shared;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Not decided yet: `any` in a constraint, and the type of a bare `null`.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<TupleType>),
    Object(Arc<ObjectType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttributeType {
    pub name: Str,
    pub ty: Type,
    /// Only constraints have optional attributes; the type of a value never does.
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TupleType {
    elements: Vec<Type>,
    pub(crate) extent: TypeExtent,
}

impl std::ops::Deref for TupleType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.elements
    }
}

/// Attributes in order of name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectType {
    attributes: Vec<AttributeType>,
    pub(crate) extent: TypeExtent,
}

impl ObjectType {
    pub fn get(&self, name: &str) -> Option<&AttributeType> {
        self.attributes
            .binary_search_by(|attribute| attribute.name.bytes().cmp(name.bytes()))
            .ok()
            .map(|at| &self.attributes[at])
    }
}

impl std::ops::Deref for ObjectType {
    type Target = [AttributeType];

    fn deref(&self) -> &[AttributeType] {
        &self.attributes
    }
}

impl Type {
    pub fn list(element: Type) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Self {
        let elements: Vec<_> = elements.into_iter().collect();
        Self::Tuple(Arc::new(TupleType { extent: TypeExtent::around(elements.iter()), elements }))
    }

    pub fn object<Name: Into<Str>>(attributes: impl IntoIterator<Item = (Name, Type)>) -> Self {
        let required = |(name, ty): (Name, Type)| AttributeType { name: name.into(), ty, optional: false };
        Self::object_with_optional(attributes.into_iter().map(required))
    }

    /// Of two attributes with one name, the last counts.
    pub fn object_with_optional(attributes: impl IntoIterator<Item = AttributeType>) -> Self {
        let normal = |it: AttributeType| AttributeType { name: normalize_shared(it.name), ..it };
        let mut attributes: Vec<_> = attributes.into_iter().map(normal).collect();
        crate::value::sort_keeping_last(&mut attributes, |attribute| &attribute.name);
        let extent = TypeExtent::around(attributes.iter().map(|attribute| &attribute.ty));
        Self::Object(Arc::new(ObjectType { attributes, extent }))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The type of an object's attribute.
    pub fn attribute(&self, name: &str) -> Option<&Type> {
        match self {
            Self::Object(attributes) => attributes.get(name).map(|attribute| &attribute.ty),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub fn children(&self) -> impl Iterator<Item = &Type> {
        let elements: &[Type] = if let Self::Tuple(elements) = self { elements } else { &[] };
        let attributes: &[AttributeType] = if let Self::Object(attributes) = self { attributes } else { &[] };
        self.element().into_iter().chain(elements).chain(attributes.iter().map(|attribute| &attribute.ty))
    }

    pub fn has_dynamic(&self) -> bool {
        *self == Self::Dynamic || self.children().any(Self::has_dynamic)
    }

    fn has_optional(&self) -> bool {
        matches!(self, Self::Object(attributes) if attributes.iter().any(|attribute| attribute.optional))
            || self.children().any(Self::has_optional)
    }

    /// The same collection type with another element type. Other types are returned as they are.
    pub fn with_element(&self, element: Type) -> Self {
        match self {
            Self::List(_) => Self::list(element),
            Self::Set(_) => Self::set(element),
            Self::Map(_) => Self::map(element),
            _ => self.clone(),
        }
    }

    /// The type with every optional attribute, at any depth, made required.
    pub fn without_optional(&self) -> Self {
        match self {
            _ if !self.has_optional() => self.clone(),
            Self::Tuple(elements) => Self::tuple(elements.iter().map(Self::without_optional)),
            Self::Object(attributes) => {
                Self::object(attributes.iter().map(|it| (it.name.clone(), it.ty.without_optional())))
            }
            _ => self.element().map_or_else(|| self.clone(), |it| self.with_element(it.without_optional())),
        }
    }

    /// Whether this type is the constraint, apart from what the constraint leaves dynamic.
    pub fn conforms_to(&self, constraint: &Type) -> bool {
        match (self, constraint) {
            (_, Self::Dynamic) => true,
            (Self::List(given), Self::List(wanted))
            | (Self::Set(given), Self::Set(wanted))
            | (Self::Map(given), Self::Map(wanted)) => given.conforms_to(wanted),
            (Self::Tuple(given), Self::Tuple(wanted)) => {
                given.len() == wanted.len() && given.iter().zip(wanted.iter()).all(|(a, b)| a.conforms_to(b))
            }
            (Self::Object(given), Self::Object(wanted)) => {
                Arc::ptr_eq(given, wanted)
                    || (given.len() == wanted.len()
                        && given
                            .iter()
                            .zip(wanted.iter())
                            .all(|(a, b)| a.name == b.name && a.ty.conforms_to(&b.ty)))
            }
            _ => self == constraint,
        }
    }
}

/// The name used in messages, such as `list of string`.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dynamic => out.write_str("dynamic"),
            Self::Bool => out.write_str("bool"),
            Self::Number => out.write_str("number"),
            Self::String => out.write_str("string"),
            Self::List(element) => write!(out, "list of {element}"),
            Self::Set(element) => write!(out, "set of {element}"),
            Self::Map(element) => write!(out, "map of {element}"),
            Self::Tuple(_) => out.write_str("tuple"),
            Self::Object(_) => out.write_str("object"),
        }
    }
}
