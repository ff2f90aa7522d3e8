//! Go's values, with as much of their types as a template can observe.

mod list;
mod map;
mod object;
mod string;

use std::rc::Rc;

pub use list::{List, ListType};
pub use map::{Map, MapType};
pub use object::{Field, Object, Record};
pub use string::Str;

use crate::error::Result;
use crate::limits;

/// Cloning is cheap and shares maps, as assignment does in Go.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    Str(Str),
    /// A `[]byte`.
    Bytes(Str),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    /// Held in the bits of an `i64`.
    Uint64,
    Duration,
    Month,
    Weekday,
}

impl IntType {
    /// The number that the bits of a [`Value::Int`] stand for.
    pub fn widen(self, value: i64) -> i128 {
        if self == Self::Uint64 { i128::from(value.cast_unsigned()) } else { i128::from(value) }
    }
}

impl Value {
    pub fn int(value: i64) -> Self {
        Self::Int(value, IntType::Int)
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// Nil, or a nil list or map.
    pub fn is_nil_like(&self) -> bool {
        match self {
            Self::List(list) => list.is_nil(),
            Self::Map(map) => map.is_nil(),
            other => other.is_nil(),
        }
    }

    /// What `if` asks, and the opposite of `empty`.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(value) => *value,
            Self::Int(value, _) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Str(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.entries().is_empty(),
            Self::Object(_) => true,
        }
    }

    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::Int(_, IntType::Duration) => "time.Duration",
            Self::Int(_, IntType::Month) => "time.Month",
            Self::Int(_, IntType::Weekday) => "time.Weekday",
            Self::Bytes(_) => "[]uint8",
            Self::List(list) => list.kind().name,
            Self::Map(map) => map.kind().name,
            Self::Object(object) => object.type_name(),
            other => other.kind_name(),
        }
    }

    /// What `kindOf` prints.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int | IntType::Month | IntType::Weekday) => "int",
            Self::Int(_, IntType::Int64 | IntType::Duration) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Str(_) => "string",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.type_name().starts_with('*') => "ptr",
            Self::Object(_) => "struct",
        }
    }

    /// The elements of any kind of slice.
    pub fn as_list(&self) -> Option<List> {
        match self {
            Self::List(list) => Some(list.clone()),
            Self::Bytes(bytes) => {
                Some(bytes.iter().map(|&byte| Self::Int(byte.into(), IntType::Uint8)).collect())
            }
            _ => None,
        }
    }

    /// A copy that shares no map with the original.
    pub fn deep_copy(&self) -> Result<Self> {
        Ok(match self {
            Self::Map(map) => map.deep_copy()?.into(),
            Self::List(list) => {
                let _level = limits::descend()?;
                limits::spend_list(list.len())?;
                List::new(list.kind(), list.iter().map(Self::deep_copy).collect::<Result<_>>()?).into()
            }
            other => other.clone(),
        })
    }

    /// Go's `reflect.DeepEqual`, for which the types must match too.
    pub fn deep_equal(&self, other: &Self) -> Result<bool> {
        fn all<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Result<bool> {
            let _level = limits::descend()?;
            for (a, b) in pairs {
                if !a.deep_equal(b)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        Ok(match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a, a_type), Self::Int(b, b_type)) => (a, a_type) == (b, b_type),
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Str(a), Self::Str(b)) | (Self::Bytes(a), Self::Bytes(b)) => a == b,
            _ if self.type_name() != other.type_name() || self.is_nil_like() != other.is_nil_like() => false,
            (Self::List(a), Self::List(b)) => a.len() == b.len() && all(a.iter().zip(b.iter()))?,
            (Self::Map(a), Self::Map(b)) => {
                let (x, y) = (a.entries(), b.entries());
                a.is_same(b) || (x.keys().eq(y.keys()) && all(x.values().zip(y.values()))?)
            }
            (Self::Object(a), Self::Object(b)) => {
                a.text() == b.text()
                    && all(a.fields().iter().zip(b.fields()).map(|(a, b)| (&a.value, &b.value)))?
            }
            _ => false,
        })
    }
}

/// Frees values without recursing, since a loop can nest lists deeper than any stack.
fn dismantle(values: impl Iterator<Item = Value>) {
    let is_container = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
    let mut pending: Vec<_> = values.filter(is_container).collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) => pending.extend(list.into_unshared().filter(is_container)),
            Value::Map(map) => pending.extend(map.into_unshared().filter(is_container)),
            _ => {}
        }
    }
}

macro_rules! convert {
    ($($source:ty => $make:expr),* $(,)?) => {
        $(impl From<$source> for Value {
            fn from(value: $source) -> Self {
                $make(value)
            }
        })*
    };
}

convert! {
    bool => Self::Bool,
    i64 => |value| Self::Int(value, IntType::Int64),
    f64 => Self::Float,
    Str => Self::Str,
    &str => |text| Self::Str(Str::from(text)),
    &[u8] => |text| Self::Str(Str::from(text)),
    String => |text| Self::Str(Str::from(text)),
    Vec<u8> => |text| Self::Str(Str::from(text)),
    List => Self::List,
    Map => Self::Map,
    Record => |record| Self::Object(Rc::new(record)),
    Option<Value> => Option::unwrap_or_default,
}
