//! How each field merges and compares, from the server's own OpenAPI document. The server applies a patch by these same
//! rules, so a table of ours could only be equal or wrong.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::OnceCell;

use crate::object::api_path;
use crate::transport::Call;
use crate::{Cluster, Error, Kind, Shape};

#[derive(Default)]
pub(crate) struct Cache {
    pub documents: Mutex<HashMap<String, Arc<OnceCell<Arc<Schemas>>>>>,
    /// By group version and kind.
    pub shapes: Mutex<HashMap<(String, String), Arc<Shape>>>,
}

#[derive(Deserialize)]
struct Document {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    schemas: Schemas,
}

#[derive(Deserialize)]
struct DocumentV2 {
    definitions: Schemas,
}

/// The named schemas of one group version.
#[derive(Deserialize)]
pub(crate) struct Schemas(HashMap<String, Schema>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Schema {
    #[serde(rename = "type")]
    pub kind: String,
    pub format: String,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub is_int_or_string: bool,
    #[serde(rename = "$ref")]
    reference: Option<String>,
    #[serde(rename = "allOf")]
    all_of: Vec<Schema>,
    pub properties: HashMap<String, Schema>,
    #[serde(rename = "additionalProperties")]
    other_properties: Option<Others>,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub keeps_unknown_fields: bool,
    items: Option<Box<Schema>>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    list_keys: Vec<String>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    strategy: String,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<String>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<KindName>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Others {
    Like(Box<Schema>),
    Any(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
struct KindName {
    group: String,
    version: String,
    kind: String,
}

/// A place in an object. Places the schema does not describe have no strategy.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    schemas: Option<&'a Schemas>,
    schema: Option<&'a Schema>,
}

impl Cluster {
    pub(crate) async fn schemas(&self, api_version: &str) -> Result<Arc<Schemas>, Error> {
        let cell = self.0.schemas.documents.lock().entry(api_version.to_owned()).or_default().clone();
        let fetch = || async {
            let call = |path| Call::get(format!("read the OpenAPI schema of {api_version}"), path);
            match self
                .0
                .transport
                .json::<Document>(&call(format!("/openapi/v3{}", api_path(api_version))))
                .await
            {
                Ok(document) => Ok(Arc::new(document.components.schemas)),
                // Before Kubernetes 1.24 there is only the one large document.
                Err(error) if error.code() == Some(404) => {
                    let document: DocumentV2 = self.0.transport.json(&call("/openapi/v2".into())).await?;
                    Ok(Arc::new(document.definitions))
                }
                Err(error) => Err(error),
            }
        };
        cell.get_or_try_init(fetch).await.cloned()
    }

    /// For work that can do without: aggregated APIs need not publish a schema.
    pub(crate) async fn schemas_if_served(&self, api_version: &str) -> Result<Option<Arc<Schemas>>, Error> {
        match self.schemas(api_version).await {
            Err(Error::BadAnswer { .. }) => Ok(None),
            Err(error) if error.is_refusal() && !error.is_transient() => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Schemas {
    pub fn root(&self, kind: &Kind) -> Result<Place<'_>, Error> {
        let version = kind.api_version.rsplit('/').next().unwrap_or_default();
        let is_it =
            |name: &KindName| name.kind == kind.name && name.group == kind.group() && name.version == version;
        match self.0.values().find(|schema| schema.kinds.iter().any(is_it)) {
            Some(schema) => Ok(Place { schemas: Some(self), schema: Some(schema) }),
            None => Err(Error::BadAnswer { action: format!("find the OpenAPI schema of {}", kind.name) }),
        }
    }
}

impl<'a> Place<'a> {
    pub const UNKNOWN: Self = Self { schemas: None, schema: None };

    pub fn root_or_unknown(schemas: Option<&'a Schemas>, kind: &Kind) -> Self {
        schemas.and_then(|schemas| schemas.root(kind).ok()).unwrap_or(Self::UNKNOWN)
    }

    pub fn field(self, name: &str) -> Self {
        let schema = self.definition().and_then(|schema| match &schema.other_properties {
            Some(Others::Like(others)) => Some(&**others),
            _ => schema.properties.get(name),
        });
        Self { schema, ..self }
    }

    /// False for a field that the server drops because it does not know it.
    pub fn may_have(self, name: &str) -> bool {
        self.definition().is_none_or(|schema| {
            schema.properties.is_empty()
                || schema.keeps_unknown_fields
                || schema.properties.contains_key(name)
        })
    }

    pub fn is_quantity(self) -> bool {
        self.reference().is_some_and(|name| name.ends_with(".resource.Quantity"))
    }

    /// The field that tells the items of a list apart, in built-in and custom kinds.
    pub fn list_key(self) -> Option<&'a str> {
        self.merge_key().or(self.schema?.list_keys.first().map(String::as_str))
    }

    pub fn item(self) -> Self {
        Self { schema: self.definition().and_then(|schema| schema.items.as_deref()), ..self }
    }

    pub fn has_strategy(self, strategy: &str) -> bool {
        self.schema.is_some_and(|schema| schema.strategy.split(',').any(|own| own == strategy))
    }

    pub fn merge_key(self) -> Option<&'a str> {
        self.schema?.merge_key.as_deref()
    }

    pub fn reference(self) -> Option<&'a str> {
        let schema = self.schema?;
        schema.all_of.first().unwrap_or(schema).reference.as_deref()?.rsplit('/').next()
    }

    pub fn definition(self) -> Option<&'a Schema> {
        self.reference().map_or(self.schema, |name| self.schemas?.0.get(name))
    }
}
