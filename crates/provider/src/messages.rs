//! Requests to a provider and its answers.

use serde::{Deserialize, Serialize};
use windlass_value::{Path, Str, Type, Value, json};

use crate::{Problem, Problems};

/// A resource instance as its provider sees it. A null value means that it does not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub value: Value,
    /// The provider's own bytes, kept in state.
    pub private: Vec<u8>,
    pub identity: Option<Identity>,
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self { value, private: Vec::new(), identity: None }
    }
}

/// A provider's stable name for an object, as state holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub schema_version: u64,
    pub json: Str,
}

/// An object as it was stored, perhaps under an older schema.
#[derive(Clone, Copy)]
pub struct StoredObject<'a> {
    pub schema_version: u64,
    pub json: &'a str,
    pub private: &'a [u8],
    pub identity: Option<&'a Identity>,
}

#[derive(Clone, Copy)]
pub struct PlanRequest<'a> {
    pub type_name: &'a str,
    /// Null for a create, and for the second call that plans a replacement.
    pub prior: &'a Object,
    /// The configuration, with computed attributes that it leaves null taken from `prior`.
    /// Null for a destroy.
    pub proposed: &'a Value,
    pub config: &'a Value,
    /// When apply plans the instance again: [`Planned::pinned`] of the plan that was approved.
    pub pinned: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub object: Object,
    /// Attributes that cannot change in place. The engine ignores those that do not change.
    pub requires_replace: Vec<Path>,
    /// Grants the allowances of the legacy SDK: the result need not agree with the configuration,
    /// nor the applied object with the plan.
    pub legacy_type_system: bool,
    /// What the change does to things the resource manages. Any entry makes it at least an update.
    pub object_changes: Vec<ObjectChange>,
    /// Parts of the prior and planned values to hide on display, without making them sensitive.
    pub masked: Vec<Path>,
    /// What must not differ when the plan is applied, such as a chart's digest. Never put in state.
    pub pinned: Option<String>,
}

impl From<Object> for Planned {
    fn from(object: Object) -> Self {
        Self {
            object,
            requires_replace: Vec::new(),
            legacy_type_system: false,
            object_changes: Vec::new(),
            masked: Vec::new(),
            pinned: None,
        }
    }
}

/// A change to something a resource manages, such as one Kubernetes object of a Helm release.
/// Sensitive marks in the two values hide what they cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectChange {
    /// Such as `Deployment default/web`.
    pub name: String,
    /// Null if it is added.
    pub before: Value,
    /// Null if it is removed.
    pub after: Value,
    /// Why, where that is not the configuration: `edited outside of windlass`.
    pub note: Option<String>,
}

#[derive(Clone, Copy)]
pub struct ApplyRequest<'a> {
    pub type_name: &'a str,
    /// Null for a create.
    pub prior: &'a Object,
    /// Null for a destroy.
    pub planned: &'a Object,
    pub config: &'a Value,
    /// [`Planned::pinned`] of the plan being carried out.
    pub pinned: Option<&'a str>,
}

#[derive(Debug)]
pub struct ApplyFailure {
    pub problems: Problems,
    /// The object as it now is, for state. After a failed create it is stored as tainted. With
    /// `None`, state keeps what it had.
    pub left: Option<Object>,
}

impl From<Problems> for ApplyFailure {
    fn from(problems: Problems) -> Self {
        Self { problems, left: None }
    }
}

impl From<Problem> for ApplyFailure {
    fn from(problem: Problem) -> Self {
        Problems::from(problem).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImportKey {
    Id(Str),
    Identity(Value),
}

/// The id in quotes, or the identity in JSON.
impl std::fmt::Display for ImportKey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Id(id) => out.write_str(&windlass_go::quote(id)),
            Self::Identity(identity) => out.write_str(&json::encode(identity).unwrap_or_default()),
        }
    }
}

impl ImportKey {
    pub fn id(&self) -> Option<&str> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }
}

/// An open ephemeral resource.
#[derive(Clone, Debug)]
pub struct Ephemeral {
    pub object: Object,
    pub renew_at: Option<std::time::SystemTime>,
}

#[derive(Clone, Debug)]
pub struct FunctionParameter {
    pub name: Str,
    pub description: String,
    pub ty: Type,
    pub allow_null: bool,
    pub allow_unknown: bool,
}

#[derive(Clone, Debug)]
pub struct FunctionSignature {
    pub parameters: Vec<FunctionParameter>,
    pub variadic: Option<FunctionParameter>,
    pub result: Type,
    pub summary: String,
    pub description: String,
}

impl FunctionSignature {
    /// Of a function with one parameter. A lenient one takes null and unknown values.
    pub fn unary(name: &str, ty: Type, is_lenient: bool, result: Type) -> Self {
        let (name, description) = (name.into(), String::new());
        let only =
            FunctionParameter { name, description, ty, allow_null: is_lenient, allow_unknown: is_lenient };
        Self {
            parameters: vec![only],
            variadic: None,
            result,
            summary: String::new(),
            description: String::new(),
        }
    }
}
