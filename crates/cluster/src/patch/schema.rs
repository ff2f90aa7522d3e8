//! How each field merges, from the server's own OpenAPI document. The server applies a patch by these same
//! rules, so a table of ours could only be equal or wrong.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use tokio::sync::OnceCell;

use crate::object::api_path;
use crate::transport::Call;
use crate::{Cluster, Error, Kind, lock};

#[derive(Default)]
pub(crate) struct SchemaCache(Mutex<HashMap<String, Arc<OnceCell<Arc<Schemas>>>>>);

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
pub(super) struct Schemas(HashMap<String, Schema>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    #[serde(rename = "allOf")]
    all_of: Vec<Schema>,
    properties: HashMap<String, Schema>,
    items: Option<Box<Schema>>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    strategy: String,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<String>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<KindName>,
}

#[derive(Deserialize)]
struct KindName {
    group: String,
    version: String,
    kind: String,
}

/// A place in an object. Places the schema does not describe have no strategy.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    schemas: &'a Schemas,
    schema: Option<&'a Schema>,
}

impl Cluster {
    pub(super) async fn patch_schemas(&self, api_version: &str) -> Result<Arc<Schemas>, Error> {
        let cell = lock(&self.0.patch_schemas.0).entry(api_version.to_owned()).or_default().clone();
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
}

impl Schemas {
    pub fn root(&self, kind: &Kind) -> Result<Place<'_>, Error> {
        let version = kind.api_version.rsplit('/').next().unwrap_or_default();
        let is_it =
            |name: &KindName| name.kind == kind.name && name.group == kind.group() && name.version == version;
        match self.0.values().find(|schema| schema.kinds.iter().any(is_it)) {
            Some(schema) => Ok(Place { schemas: self, schema: Some(schema) }),
            None => Err(Error::BadAnswer { action: format!("find the OpenAPI schema of {}", kind.name) }),
        }
    }
}

impl<'a> Place<'a> {
    pub fn field(self, name: &str) -> Self {
        Self { schema: self.definition().and_then(|schema| schema.properties.get(name)), ..self }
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

    fn definition(self) -> Option<&'a Schema> {
        let schema = self.schema?;
        match &schema.all_of.first().unwrap_or(schema).reference {
            Some(reference) => self.schemas.0.get(reference.rsplit('/').next()?),
            None => Some(schema),
        }
    }
}
