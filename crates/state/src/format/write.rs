//! Objects are held as JSON text, so writing a snapshot is mostly copying.

use std::fmt::{Display, Write};

use base64::prelude::*;
use windlass_value::addr::{InstanceKey, ProviderConfigAddr, ResourceAddr};
use windlass_value::{Path, Step, Str, json};

use super::Version;
use crate::model::Foreign;
use crate::{Instance, ResourceState, State, StateError, Stored};

/// The version that peers are told wrote the state: the OpenTofu release whose meaning windlass has.
const WRITER_VERSION: &str = "1.11.5";

/// Writes the members of one JSON object.
struct Members<'a> {
    out: &'a mut String,
    is_first: bool,
}

impl<'a> Members<'a> {
    fn open(out: &'a mut String) -> Self {
        out.push('{');
        Self { out, is_first: true }
    }

    fn key(&mut self, name: &str) -> &mut String {
        if !std::mem::take(&mut self.is_first) {
            self.out.push(',');
        }
        windlass_go::json::write_string(self.out, name);
        self.out.push(':');
        self.out
    }

    fn text(&mut self, name: &str, text: &str) {
        windlass_go::json::write_string(self.key(name), text);
    }

    fn raw(&mut self, name: &str, json: impl Display) {
        let _ = write!(self.key(name), "{json}");
    }

    fn close(mut self, foreign: &Foreign) {
        foreign.iter().for_each(|(name, json)| self.raw(name, json));
        self.out.push('}');
    }
}

fn array<Item>(
    out: &mut String,
    items: impl IntoIterator<Item = Item>,
    mut write: impl FnMut(&mut String, Item),
) {
    out.push('[');
    for (at, item) in items.into_iter().enumerate() {
        if at > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(']');
}

impl State {
    pub fn encode(&self, version: &Version) -> Result<String, StateError> {
        let mut out = String::new();
        let mut file = Members::open(&mut out);
        file.raw("version", 4);
        file.text("terraform_version", WRITER_VERSION);
        file.raw("serial", version.serial);
        file.text("lineage", &version.lineage);

        let mut outputs = Members::open(file.key("outputs"));
        for (name, output) in &self.outputs {
            let invalid = |error| StateError::Malformed(format!("output {name:?}: {error}"));
            let mut members = Members::open(outputs.key(name));
            members.raw("value", json::encode(&output.value).map_err(invalid)?);
            members.raw("type", serde_json::to_string(output.value.ty())?);
            if output.sensitive {
                members.raw("sensitive", true);
            }
            members.close(&output.foreign);
        }
        outputs.close(&Foreign::new());

        let mut resources: Vec<_> =
            self.resources.iter().map(|it| (it.0.module.to_string(), it.0, it.1)).collect();
        resources.sort_by(|a, b| a.0.cmp(&b.0));
        array(file.key("resources"), resources, |out, (module, addr, it)| resource(out, &module, addr, it));
        file.raw(
            "check_results",
            serde_json::to_string(&Some(&self.checks).filter(|checks| !checks.is_empty()))?,
        );
        file.close(&self.foreign);
        out.push('\n');
        Ok(out)
    }
}

fn resource(out: &mut String, module: &str, addr: &ResourceAddr, resource: &ResourceState) {
    let objects =
        || resource.instances.iter().flat_map(|(key, it)| it.objects().map(move |object| (key, object)));
    let mut members = Members::open(out);
    if !module.is_empty() {
        members.text("module", module);
    }
    members.text("mode", addr.resource.mode.keyword());
    members.text("type", &addr.resource.type_name);
    members.text("name", &addr.resource.name);
    // The provider is named either once, or on every object.
    let is_keyed = objects().any(|(_, (_, stored))| !stored.provider_key.is_none());
    if !is_keyed {
        members.text("provider", &resource.provider.to_string());
    }
    array(members.key("instances"), objects(), |out, (key, (deposed, stored))| {
        object(out, key, deposed, is_keyed.then_some(&resource.provider), stored);
    });
    members.close(&resource.foreign);
}

/// The objects of one instance, for the journal.
pub fn instance(provider: &ProviderConfigAddr, instance: &Instance) -> String {
    let mut out = String::new();
    array(&mut out, instance.objects(), |out, (deposed, stored)| {
        object(
            out,
            &InstanceKey::None,
            deposed,
            (!stored.provider_key.is_none()).then_some(provider),
            stored,
        );
    });
    out
}

fn object(
    out: &mut String,
    key: &InstanceKey,
    deposed: Option<&Str>,
    provider: Option<&ProviderConfigAddr>,
    stored: &Stored,
) {
    let mut members = Members::open(out);
    match key {
        InstanceKey::None => {}
        InstanceKey::Index(index) => members.raw("index_key", index),
        InstanceKey::Name(name) => members.text("index_key", name),
    }
    if stored.tainted {
        members.text("status", "tainted");
    }
    if let Some(deposed) = deposed {
        members.text("deposed", deposed);
    }
    if let Some(provider) = provider {
        members.text("provider", &format!("{provider}{}", stored.provider_key));
    }
    members.raw("schema_version", stored.schema_version);
    members.raw("attributes", &stored.attributes);
    array(members.key("sensitive_attributes"), &stored.sensitive_paths, path);
    if let Some(identity) = &stored.identity {
        members.raw("identity_schema_version", identity.schema_version);
        members.raw("identity", &identity.json);
    }
    if !stored.private.is_empty() {
        members.text("private", &BASE64_STANDARD.encode(&stored.private));
    }
    if !stored.dependencies.is_empty() {
        array(members.key("dependencies"), stored.dependencies.iter(), |out, addr| {
            windlass_go::json::write_string(out, addr)
        });
    }
    if stored.create_before_destroy {
        members.raw("create_before_destroy", true);
    }
    members.close(&stored.foreign);
}

fn path(out: &mut String, path: &Path) {
    array(out, &path.0, |out, step| {
        let mut members = Members::open(out);
        members.text("type", if matches!(step, Step::Attr(_)) { "get_attr" } else { "index" });
        match step {
            Step::Attr(name) => members.text("value", name),
            Step::Index(index) => {
                members.raw("value", format_args!(r#"{{"value":{index},"type":"number"}}"#))
            }
            Step::Key(key) => {
                let mut typed = Members::open(members.key("value"));
                typed.text("value", key);
                typed.text("type", "string");
                typed.close(&Foreign::new());
            }
        }
        members.close(&Foreign::new());
    });
}
