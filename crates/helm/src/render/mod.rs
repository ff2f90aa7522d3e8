//! Turns a chart and values into manifests.

use std::collections::BTreeSet;

use crate::manifest::ManifestError;
use crate::{Capabilities, Chart, Hook, Manifest, Values};

/// Answers `lookup API_VERSION KIND NAMESPACE NAME` with the object, or with the list when the name is empty.
/// `Ok(None)` is "not found". It is called on a plain thread, where it may block on an async runtime.
pub type Lookup<'a> =
    &'a (dyn Fn(&str, &str, &str, &str) -> Result<Option<serde_json::Value>, String> + Sync);

/// Rewrites the joined manifest text. Hooks do not pass through it.
pub type PostRender<'a> = &'a (dyn Fn(&str) -> Result<String, String> + Sync);

/// What `.Release` says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReleaseFacts {
    pub name: String,
    pub namespace: String,
    pub revision: i64,
    pub is_upgrade: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The result will be installed or handed to the user.
    Apply,
    /// The result will only be shown or compared, and must never be installed: keys and random values are
    /// cheap stand-ins. Each document lists its [generated](Manifest::generated) fields.
    Preview,
}

#[derive(Clone, Copy)]
pub struct RenderOptions<'a> {
    /// The user's values, without the chart's defaults.
    pub values: &'a Values,
    pub release: &'a ReleaseFacts,
    pub capabilities: &'a Capabilities,
    pub purpose: Purpose,
    /// Without it, `lookup` finds nothing.
    pub lookup: Option<Lookup<'a>>,
    pub post_render: Option<PostRender<'a>>,
    /// Puts the CRDs at the head of the manifest text, as `helm template --include-crds` does.
    pub include_crds: bool,
    pub subchart_notes: bool,
    pub skip_schema_validation: bool,
    /// Lets `getHostByName` ask the resolver.
    pub enable_dns: bool,
}

impl<'a> RenderOptions<'a> {
    /// Helm's defaults.
    pub fn new(values: &'a Values, release: &'a ReleaseFacts, capabilities: &'a Capabilities) -> Self {
        Self {
            values,
            release,
            capabilities,
            purpose: Purpose::Apply,
            lookup: None,
            post_render: None,
            include_crds: false,
            subchart_notes: false,
            skip_schema_validation: false,
            enable_dns: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rendered {
    /// The chart as Helm puts it in the release record: enabled dependencies only, under their aliases, with
    /// their values folded in.
    pub chart: Chart,
    /// The text that Helm stores.
    pub manifest: String,
    /// The documents of that text, in install order.
    pub manifests: Vec<Manifest>,
    /// In the order in which Helm stores them: by kind, not yet by weight.
    pub hooks: Vec<Hook>,
    pub notes: String,
    pub crds: Vec<Crd>,
    /// The functions called whose results differ from one render to the next, such as `genCA` and `now`.
    pub generators: BTreeSet<&'static str>,
    /// What Helm would log: values of the wrong shape, unknown hooks. They quote no values.
    pub warnings: Vec<String>,
}

/// A file under `crds/`, which is not a template and may hold several documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crd {
    pub source: String,
    pub content: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("rendering chart templates is not implemented")]
    NotImplemented,
}

/// Renders a chart as `helm install` and `helm upgrade` do. This blocks; call it off the async threads.
pub fn render(_chart: &Chart, _options: &RenderOptions) -> Result<Rendered, RenderError> {
    Err(RenderError::NotImplemented)
}

/// The CRDs of a chart and its enabled subcharts, for installing before the cluster's capabilities are read.
pub fn crds(_chart: &Chart, _values: &Values) -> Result<Vec<Crd>, RenderError> {
    Err(RenderError::NotImplemented)
}
