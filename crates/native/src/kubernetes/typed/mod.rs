//! Namespaces, service accounts, secrets and config maps, with the legacy SDK's habits: null, an empty
//! string and an empty map all mean "not set".

mod apply;
mod body;
mod plan;
mod schema;

use std::sync::Arc;

use windlass_cluster::{Kind, Object};
use windlass_provider::{ImportKey, Problem};
use windlass_value::Value;

pub use self::apply::delete;
pub use self::schema::{schemas, validate};
use super::patience::could_not;
use super::session::Session;
use crate::fields::{nested, text, with_present};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    Namespace,
    ServiceAccount,
    Secret,
    ConfigMap,
}

impl Core {
    const ALL: [Self; 4] = [Self::Namespace, Self::ServiceAccount, Self::Secret, Self::ConfigMap];

    /// The type's name without `_v1`, the kind, and its plural.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Namespace => ("kubernetes_namespace", "Namespace", "namespaces"),
            Self::ServiceAccount => ("kubernetes_service_account", "ServiceAccount", "serviceaccounts"),
            Self::Secret => ("kubernetes_secret", "Secret", "secrets"),
            Self::ConfigMap => ("kubernetes_config_map", "ConfigMap", "configmaps"),
        }
    }

    pub fn of(type_name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|core| core.names().0 == type_name.strip_suffix("_v1").unwrap_or(type_name))
    }

    fn address(self, namespace: &str, name: &str) -> Object {
        let (_, kind, plural) = self.names();
        let kind = Kind {
            namespaced: self != Self::Namespace,
            ..Arc::unwrap_or_clone(Kind::builtin("v1", kind, plural))
        };
        Object::named(Arc::new(kind), if namespace.is_empty() { "default" } else { namespace }, name)
    }

    /// Of an id: `NAMESPACE/NAME`, or a namespace's name.
    fn address_of(self, id: &str) -> Object {
        let (namespace, name) = id.split_once('/').unwrap_or(("", id));
        self.address(namespace, name)
    }

    pub async fn read(self, session: &Session, prior: &Value) -> Result<Value, Problem> {
        let live =
            session.cluster()?.get(&self.address_of(text(prior, "id"))).await.map_err(could_not("read"))?;
        Ok(live.map_or(Value::NULL, |live| self.seen(prior, &live, Some(session))))
    }

    /// The data source. An object that is not there is no error, and has only its id.
    pub async fn look_up(self, session: &Session, config: &Value) -> Result<Value, Problem> {
        let metadata = nested(config, "metadata");
        let address = self.address(text(metadata, "namespace"), text(metadata, "name"));
        let live = session.cluster()?.get(&address).await.map_err(could_not("read"))?;
        Ok(live.map_or_else(
            || config.with_fields([("id", id(&address))]),
            |live| self.seen(config, &live, None),
        ))
    }

    pub fn import(self, empty: &Value, key: &ImportKey) -> Result<Value, Problem> {
        let address = match key {
            ImportKey::Id(id) if id.contains('/') == (self != Self::Namespace) => self.address_of(id),
            ImportKey::Identity(identity) => {
                self.address(text(identity, "namespace"), text(identity, "name"))
            }
            ImportKey::Id(_) => {
                return Err(Problem::new(
                    "Invalid import ID",
                    "Write NAMESPACE/NAME, or for a namespace its name.",
                ));
            }
        };
        Ok(with_present(empty, [("id", id(&address))]))
    }
}

fn id(object: &Object) -> Value {
    object.namespace.iter().chain([&object.name]).map(String::as_str).collect::<Vec<_>>().join("/").into()
}

/// Whether the legacy SDK would take the value as not set.
fn is_unset(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
        || (value.as_fields().is_some() || value.as_items().is_some()) && value.children().all(Value::is_null)
}

/// `value` with other fields in its one `metadata` block.
fn with_metadata(value: &Value, metadata: Value) -> Value {
    value.with_fields([("metadata", Value::list(metadata.ty().clone(), [metadata]))])
}
