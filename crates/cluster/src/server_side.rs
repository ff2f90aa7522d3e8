//! Server-side apply.

use http::Method;
use serde_json::Value;

use crate::object::{escape, items};
use crate::transport::Call;
use crate::{Cluster, Error, Object};

/// Who applies, and whether it takes fields away from their other owners.
#[derive(Clone, Copy, Debug)]
pub struct Manager<'a> {
    pub name: &'a str,
    pub forces: bool,
}

impl Cluster {
    /// Creates the object, or sets the fields that it has and drops those that the manager set before.
    pub async fn apply(&self, object: &Object, manager: Manager<'_>) -> Result<Object, Error> {
        self.send_apply(object, manager, "").await
    }

    /// What [`Self::apply`] would make of the object, admission included. Nothing is stored.
    pub async fn rehearse(&self, object: &Object, manager: Manager<'_>) -> Result<Object, Error> {
        self.send_apply(object, manager, "&dryRun=All").await
    }

    async fn send_apply(&self, object: &Object, manager: Manager<'_>, option: &str) -> Result<Object, Error> {
        let path = format!(
            "{}?fieldManager={}&force={}{option}",
            object.path()?,
            escape(manager.name),
            manager.forces
        );
        let call = Call::write(Method::PATCH, format!("apply {object}"), path, &object.body);
        self.send(object, &Call { content_type: "application/apply-patch+yaml", ..call }).await
    }
}

impl Object {
    /// The server's record of the fields that a manager has applied and nobody has taken from it.
    pub fn fields_of(&self, manager: &str) -> Option<&Value> {
        let mut entries = items(&self.body["metadata"]["managedFields"]).iter();
        entries
            .find(|entry| entry["manager"] == manager && entry["operation"] == "Apply")
            .map(|entry| &entry["fieldsV1"])
    }
}
