//! Objects on their way between state and a provider.

use std::sync::Arc;

use windlass_provider::{ImportKey, Object, Problem};
use windlass_state::Stored;
use windlass_value::addr::ProviderSource;
use windlass_value::{Marks, PathMarks, Value, json};

use super::{Errand, FrameScope};
use crate::graph::ResourceNode;
use crate::{Activity, Outcome};

/// An object under the current schema.
#[derive(Clone)]
pub struct Live {
    /// As the provider sees it.
    pub object: Object,
    /// As expressions and plans see it: with its marks.
    pub value: Value,
}

impl Live {
    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }
}

/// What to call an object in progress lines.
pub fn id_of(value: &Value) -> Option<&str> {
    Some(value.attr("id")).filter(|id| id.marks().is_empty() && value.marks().is_empty())?.as_str()
}

/// An object's value without asking its provider. `None` if it does not fit the schema as it is.
pub fn stored_value(node: &ResourceNode<'_>, stored: &Stored) -> Option<Value> {
    let schema = &node.schema.block;
    let value = json::decode_dropping_extra(&stored.attributes, schema.ty()).ok()?;
    Some(schema.mark_sensitive(&value.with_path_marks(&stored.marks())))
}

impl Errand<'_> {
    /// Puts marks on an object: the given ones, and those that its schema asks for.
    pub fn live(&self, object: Object, marks: &PathMarks) -> Live {
        let marked = self.node.schema.block.mark_sensitive(&object.value.with_path_marks(marks));
        Live { value: marked.without_marks_deep(Marks::EPHEMERAL), object }
    }

    pub fn absent(&self) -> Live {
        let value = Value::null(self.node.schema.block.ty().clone());
        Live { object: value.clone().into(), value }
    }

    /// Refuses an answer of the wrong type, and blanks what must never be stored.
    pub fn conforming(&self, mut object: Object) -> Outcome<Object> {
        let schema = &self.node.schema.block;
        if object.value.is_null() {
            object.value = Value::null(schema.ty().clone());
        }
        if !object.value.ty().conforms_to(schema.ty()) || !object.value.is_known() {
            return Err(self.provider_fault(
                "Provider produced invalid object",
                "The object does not fit the provider's own schema",
            ));
        }
        Ok(Object { value: schema.without_write_only(&object.value), ..object })
    }

    fn known(&self, object: Object) -> Outcome<Object> {
        if !object.value.is_wholly_known() {
            return Err(
                self.provider_fault("Provider produced invalid object", "The object has unknown parts")
            );
        }
        self.conforming(object)
    }

    /// Reads a stored object. `moved_from` is its provider and type, if it was stored as another.
    pub async fn load(&self, stored: &Stored, moved_from: Option<(&ProviderSource, &str)>) -> Outcome<Live> {
        let (call, version) = (&self.line.call, self.node.schema.version);
        let loaded = match moved_from {
            Some(from) => self.provider.move_from(call, self.type_name(), from, stored.for_provider()).await,
            None if stored.schema_version > version => {
                let detail = format!(
                    "State has it at schema version {}, and this provider knows only {version}. Select a newer provider.",
                    stored.schema_version
                );
                Err(Problem::new("Resource instance managed by newer provider version", detail).into())
            }
            None => self.provider.upgrade(call, self.type_name(), stored.for_provider()).await,
        };
        Ok(self.live(self.known(self.line.located(loaded)?)?, &stored.marks()))
    }

    pub async fn refresh(&mut self, prior: &Live) -> Outcome<Live> {
        self.line.reveal(&prior.value);
        self.line.start(Activity::Refresh, id_of(&prior.value));
        let read =
            self.line.located(self.provider.read(&self.line.call, self.type_name(), &prior.object).await);
        let object = self.line.end(read.and_then(|object| self.known(object)), id_of(&prior.value))?;
        Ok(self.live(object, &prior.value.path_marks()))
    }

    /// Finds an existing object. What is sensitive in its configuration, as `scope` sees that, is so in it too.
    pub async fn import(&mut self, key: &ImportKey, scope: Option<&FrameScope<'_>>) -> Outcome<Live> {
        self.line.start(Activity::Import, key.id());
        let found = self.provider.import(&self.line.call, self.type_name(), key).await;
        let stub = self.line.end(self.line.located(found).and_then(|it| self.conforming(it)), None)?;
        let read = self.refresh(&self.live(stub, &Vec::new())).await?;
        let config = self
            .node
            .body
            .as_ref()
            .zip(scope)
            .map(|(body, scope)| body.evaluate(&self.node.schema.block, scope));
        let live = self
            .live(read.object, &config.and_then(Result::ok).map(|it| it.path_marks()).unwrap_or_default());
        if !live.exists() {
            let detail = format!(
                "The provider finds nothing for {key}. Check that, and where the provider is looking."
            );
            return self.line.located(Err(Problem::new("Cannot import non-existent remote object", detail)));
        }
        Ok(live)
    }

    /// Reads a data source whose configuration is known.
    pub async fn read(&self, config: &Value) -> Outcome<Live> {
        self.line.start(Activity::Read, None);
        let read = self.provider.read_data(&self.line.call, self.type_name(), &config.unmarked_deep()).await;
        let live = self
            .line
            .located(read)
            .and_then(|value| self.known(value.into()))
            .map(|it| self.live(it, &config.path_marks()));
        let id = live.as_ref().ok().and_then(|live| id_of(&live.value)).map(str::to_owned);
        self.line.end(live, id.as_deref())
    }

    /// The object as state holds it. What the object does not say is taken from `like`.
    pub fn store(&self, live: &Live, like: &Stored) -> Outcome<Arc<Stored>> {
        let attributes = json::encode_typed(&live.object.value, self.node.schema.block.ty());
        Ok(Arc::new(Stored {
            schema_version: self.node.schema.version,
            attributes: attributes
                .map_err(|error| self.provider_fault("Provider produced invalid object", error))?
                .into(),
            sensitive_paths: live.value.marked_paths(Marks::SENSITIVE),
            private: live.object.private.clone(),
            identity: live.object.identity.clone(),
            provider_key: self.provider_key.clone(),
            ..like.clone()
        }))
    }
}
