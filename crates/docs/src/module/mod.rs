//! What the documentation says of a module.
//!
//! The files are read more loosely than a plan reads them, so a module can be documented before it is valid.

mod blocks;
mod comments;
mod load;

use std::path::PathBuf;

use windlass_syntax::{Expr, Span};

use crate::data::Data;

pub struct Module {
    pub folder: PathBuf,
    pub header: String,
    pub footer: String,
    pub requirements: Vec<Provider>,
    pub providers: Vec<Provider>,
    pub calls: Vec<Call>,
    pub resources: Vec<Resource>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
}

/// A provider in use, or a version constraint on a provider or on Terraform.
pub struct Provider {
    pub name: String,
    pub alias: String,
    pub version: String,
}

impl Provider {
    pub fn full_name(&self) -> String {
        if self.alias.is_empty() { self.name.clone() } else { format!("{}.{}", self.name, self.alias) }
    }

    /// ` (VERSION)`, or nothing.
    pub fn version_suffix(&self) -> String {
        if self.version.is_empty() { String::new() } else { format!(" ({})", self.version) }
    }
}

pub struct Call {
    pub name: String,
    pub source: String,
    pub version: String,
    pub description: String,
    span: Span,
}

impl Call {
    pub fn full_source(&self) -> String {
        if self.version.is_empty() {
            self.source.clone()
        } else {
            format!("{},{}", self.source, self.version)
        }
    }
}

pub struct Resource {
    pub is_data: bool,
    /// The type, without the provider's name before it.
    pub short_type: String,
    pub name: String,
    pub provider: String,
    pub provider_source: String,
    /// The provider's version if it is pinned, or `latest`.
    pub version: String,
    pub description: String,
    alias: String,
    span: Span,
}

impl Resource {
    pub fn address(&self) -> String {
        format!("{}_{}.{}", self.provider, self.short_type, self.name)
    }

    pub fn kind(&self) -> &'static str {
        if self.is_data { "data source" } else { "resource" }
    }

    pub fn mode(&self) -> &'static str {
        if self.is_data { "data" } else { "managed" }
    }

    /// Its reference page. A source that names a host has none that we know.
    pub fn url(&self) -> Option<String> {
        let Self { provider_source: source, version, short_type, .. } = self;
        let chapter = if self.is_data { "data-sources" } else { "resources" };
        (source.matches('/').count() < 2).then(|| {
            format!("https://registry.terraform.io/providers/{source}/{version}/docs/{chapter}/{short_type}")
        })
    }
}

pub struct Input {
    pub name: String,
    /// As written, or else the kind of the default.
    pub type_text: String,
    pub description: String,
    pub default: Option<Data>,
    pub contract: Contract,
    span: Span,
}

/// What an input accepts. An override file changes only the arguments that it sets here, as in a plan, while
/// in the rest of an [`Input`] it replaces the block, as in terraform-docs.
#[derive(Default)]
pub struct Contract {
    pub ty: Option<Expr>,
    pub default: Option<Data>,
    pub sensitive: bool,
    pub refuses_null: bool,
    pub rules: Vec<Rule>,
}

/// A `validation` block.
pub struct Rule {
    pub condition: Option<Expr>,
    pub message: String,
}

impl Input {
    pub fn is_required(&self) -> bool {
        self.default.is_none()
    }

    pub fn default_data(&self) -> Data {
        self.default.clone().unwrap_or(Data::Null)
    }

    /// Empty if there is no default.
    pub fn default_json(&self) -> String {
        self.default.as_ref().map(|default| default.to_json(false)).unwrap_or_default()
    }
}

pub struct Output {
    pub name: String,
    pub description: String,
    /// Only with `--output-values`, and masked if sensitive.
    pub value: Option<Data>,
    pub sensitive: bool,
    span: Span,
}

const MASK: &str = "<sensitive>";

impl Output {
    /// Empty if there is no value, or it is null.
    pub fn value_json(&self) -> String {
        self.value.iter().filter(|value| **value != Data::Null).map(|value| value.to_json(true)).collect()
    }

    pub fn shown_value(&self) -> String {
        if self.sensitive { MASK.to_owned() } else { self.value_json() }
    }
}
