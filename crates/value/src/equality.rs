//! The two equalities: of structure, and the language's, which can be unknown.

use std::sync::Arc;

use crate::{Kind, Value};

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.marks == other.marks && same_structure(self, other, Self::eq)
    }
}

fn same_structure(left: &Value, right: &Value, same_child: fn(&Value, &Value) -> bool) -> bool {
    match (&left.kind, &right.kind) {
        (Kind::Null(a), Kind::Null(b)) => a == b,
        (Kind::Unknown(a), Kind::Unknown(b)) => a == b,
        (Kind::Bool(a), Kind::Bool(b)) => a == b,
        (Kind::Number(a), Kind::Number(b)) => a == b,
        (Kind::String(a), Kind::String(b)) => a == b,
        (Kind::List(_), Kind::List(_)) | (Kind::Set(_), Kind::Set(_)) | (Kind::Map(_), Kind::Map(_))
            if left.ty() != right.ty() =>
        {
            false
        }
        (Kind::List(a), Kind::List(b)) | (Kind::Set(a), Kind::Set(b)) | (Kind::Tuple(a), Kind::Tuple(b)) => {
            Arc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same_child(a, b)))
        }
        (Kind::Map(a), Kind::Map(b)) | (Kind::Object(a), Kind::Object(b)) => {
            Arc::ptr_eq(a, b)
                || (a.len() == b.len()
                    && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && same_child(&a.1, &b.1)))
        }
        _ => false,
    }
}

impl Value {
    /// Like `==`, whatever the marks.
    pub fn same_as(&self, other: &Self) -> bool {
        same_structure(self, other, Self::same_as)
    }

    /// The language's `==`, whatever the marks, or `None` if it is not known yet.
    pub fn known_equal(&self, other: &Self) -> Option<bool> {
        match (&self.kind, &other.kind) {
            (Kind::Unknown(_), Kind::Unknown(_)) => None,
            (Kind::Unknown(unknown), _) => (!unknown.may_become(other)).then_some(false),
            (_, Kind::Unknown(_)) => other.known_equal(self),
            (Kind::Null(_), _) | (_, Kind::Null(_)) => Some(self.is_null() && other.is_null()),
            _ if self.is_wholly_known() && other.is_wholly_known() => Some(self.same_as(other)),
            _ if self.has_unknown_type() || other.has_unknown_type() => {
                (!self.ty().conforms_to(other.ty()) && !other.ty().conforms_to(self.ty())).then_some(false)
            }
            _ if self.ty() != other.ty() => Some(false),
            (Kind::Set(_), _) => None,
            _ => {
                let same_keys =
                    self.fields().iter().map(|it| &it.0).eq(other.fields().iter().map(|it| &it.0));
                if !same_keys || self.items().len() != other.items().len() {
                    return Some(false);
                }
                let mut outcomes = self.children().zip(other.children()).map(|(a, b)| a.known_equal(b));
                outcomes.find(|outcome| *outcome != Some(true)).unwrap_or(Some(true))
            }
        }
    }

    /// Whether an unknown in the value leaves part of its type open.
    pub fn has_unknown_type(&self) -> bool {
        match &self.kind {
            _ if self.is_wholly_known() => false,
            Kind::Unknown(unknown) => unknown.ty.has_dynamic(),
            _ => self.children().any(Self::has_unknown_type),
        }
    }
}
