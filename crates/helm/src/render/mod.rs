//! Turns a chart and values into manifests.

mod coalesce;
mod context;
mod contrast;
mod dependencies;
mod documents;
mod engine;
mod files;
mod functions;
mod schema;
mod toml;
mod yaml;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use windlass_template::{Executor, Generator, Library, Value, json, limits, semver};

use self::dependencies::Scope;
use self::functions::Cluster;
use crate::manifest::ManifestError;
use crate::{Capabilities, Chart, Hook, Manifest, Values};

/// The most text that the templates of a chart and its subcharts may give together.
const MAX_RENDERED_BYTES: usize = 64 << 20;
/// The most YAML documents in that text.
const MAX_DOCUMENTS: usize = 100_000;
/// The most charts in one render, each alias counted.
const MAX_CHARTS: usize = 10_000;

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
    /// JSON pointers to the secrets in `values`. If given, each document lists its [secrets](Manifest::sensitive).
    pub sensitive: Option<&'a [String]>,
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
            sensitive: None,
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
    /// The chart as Helm puts it in the release record: it lists enabled dependencies only, under their
    /// aliases, and has their values folded in and no subcharts.
    pub chart: Chart,
    /// The text that Helm stores.
    pub manifest: String,
    /// The documents of that text that came from templates or the post-renderer, in install order.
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
    /// Shared with the chart: these files can be most of it, and most renders never read them.
    data: Arc<[u8]>,
}

impl Crd {
    pub fn content(&self) -> Cow<'_, str> {
        str::from_utf8(&self.data).map_or_else(|_| String::from_utf8_lossy(&self.data), Cow::Borrowed)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("chart requires kubeVersion: {required} which is incompatible with Kubernetes {actual}")]
    KubeVersion { required: String, actual: String },
    #[error("type mismatch on {0}: the values of a subchart must be a map")]
    SubchartValues(String),
    /// Each chart's name, and under it a line for each fault. They quote no strings from the values.
    #[error("values don't meet the specifications of the schema(s) in the following chart(s):\n{0}")]
    Values(String),
    #[error("cannot use values.schema.json of chart {chart}: {problem}")]
    Schema { chart: String, problem: String },
    #[error(transparent)]
    Template(#[from] windlass_template::Error),
    #[error("with {0}, the chart's output is longer than the limit of {MAX_RENDERED_BYTES} bytes")]
    TooLong(String),
    #[error("with {0}, the chart's output has more than the limit of {MAX_DOCUMENTS} documents")]
    TooManyDocuments(String),
    #[error(
        "the Chart.yaml files of {0} name more than the limit of {MAX_CHARTS} subcharts, aliases counted"
    )]
    TooManyCharts(String),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("error while running post render on files: {0}")]
    PostRender(String),
}

/// Renders a chart as `helm install` and `helm upgrade` do. This blocks; call it off the async threads.
pub fn render(chart: &Chart, options: &RenderOptions) -> Result<Rendered, RenderError> {
    let (required, actual) = (&chart.metadata.kube_version, &options.capabilities.kube_version.version);
    if !required.is_empty() && !semver::satisfies(actual, required) {
        return Err(RenderError::KubeVersion { required: required.clone(), actual: actual.clone() });
    }
    let cluster = Cluster::new(options.lookup);
    let variation = |first: &Rendered, values, cluster: &Cluster, shifted| {
        let options = RenderOptions { values, skip_schema_validation: true, ..*options };
        let render =
            || render_once(chart, &options, cluster, Generator::rehearsal(shifted), &first.manifests);
        limits::run(render).ok()?.ok()
    };
    let is_preview = options.purpose == Purpose::Preview;
    let generator = if is_preview { Generator::rehearsal(false) } else { Generator::real() };
    let mut rendered = limits::run(|| render_once(chart, options, &cluster, generator, &[]))??;
    let generates = !rendered.generators.is_empty();
    if is_preview && generates {
        let found =
            contrast::differing(&rendered, variation(&rendered, options.values, &cluster, true).as_ref());
        let manifests = rendered.manifests.iter_mut().map(|one| &mut one.generated);
        let all = manifests.chain(rendered.hooks.iter_mut().map(|one| &mut one.generated));
        all.zip(found).for_each(|(generated, found)| *generated = found);
    }

    // Against a real render, a rehearsal also differs in what is generated, which is mostly keys and passwords.
    let disguised = options.sensitive.and_then(|_| cluster.with_decoy_secrets());
    let has_secrets =
        |given: &&[String]| !given.is_empty() || disguised.is_some() || (generates && !is_preview);
    if let Some(pointers) = options.sensitive.filter(has_secrets) {
        let decoys = contrast::with_decoys(options.values, pointers);
        // A chart may refuse an altered certificate that it has looked up.
        let other = disguised
            .iter()
            .chain([&cluster])
            .find_map(|cluster| variation(&rendered, &decoys, cluster, false));
        let mut found = contrast::differing(&rendered, other.as_ref());
        // Switches get a render of their own, since they turn whole objects off. That an object exists shows anyway.
        let flipped = contrast::with_switches_flipped(options.values, pointers);
        let other = flipped.as_ref().and_then(|flipped| variation(&rendered, flipped, &cluster, false));
        let switched = other.map(|other| contrast::differing(&rendered, Some(&other)));
        for (found, more) in found.iter_mut().zip(switched.unwrap_or_default()) {
            found.extend(more.into_iter().filter(|pointer| !pointer.is_empty()));
        }
        rendered.manifests.iter_mut().zip(found).for_each(|(manifest, found)| manifest.sensitive = found);
    }
    Ok(rendered)
}

/// The CRDs of a chart and its enabled subcharts, for installing before the cluster's capabilities are read.
pub fn crds(chart: &Chart, values: &Values) -> Result<Vec<Crd>, RenderError> {
    limits::run(|| Ok(Scope::resolve(chart, &json::to_map(values))?.crds()))?
}

/// Runs a template that has Sprig's functions and no data, as `--name-template` does.
pub fn render_name(template: &str) -> Result<String, RenderError> {
    limits::run(|| {
        let library = Library::sprig();
        let output = Executor::new(&library, Generator::real()).execute_text(&template.into(), Value::Nil)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    })?
}

/// Documents that come out the same as one of `known` are not parsed again.
fn render_once(
    chart: &Chart,
    options: &RenderOptions,
    cluster: &Cluster,
    generator: Generator,
    known: &[Manifest],
) -> Result<Rendered, RenderError> {
    let given = json::to_map(options.values);
    let scope = Scope::resolve(chart, &given)?;
    let mut warnings = Vec::new();
    let values = coalesce::with_defaults(&scope, &given, coalesce::Nulls::Remove, &mut warnings)?;
    if !options.skip_schema_validation {
        schema::validate(&scope, &values, &mut warnings)?;
    }
    let output = engine::run(&scope, values, options, cluster, generator)?;
    let mut rendered = Rendered {
        chart: scope.to_stored()?,
        manifest: String::new(),
        manifests: Vec::new(),
        hooks: Vec::new(),
        notes: String::new(),
        crds: scope.crds(),
        generators: output.generators,
        warnings,
    };
    documents::collect(&mut rendered, output.files, options, known)?;
    Ok(rendered)
}
