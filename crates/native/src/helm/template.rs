//! The data source `helm_template`.

use std::collections::BTreeMap;

use windlass_helm::listing::{self, Listing};
use windlass_helm::release::capabilities;
use windlass_helm::{Capabilities, KubeVersion, ReleaseFacts, RenderOptions, Rendered, manifest};
use windlass_provider::{Problem, Problems};
use windlass_template::semver::Version;
use windlass_value::{Path, Type, Value};

use super::inputs::Inputs;
use super::plan::Task;
use super::spec::{VALUE_ARGUMENTS, chart_reference};
use super::state::address;
use crate::fields::{flag, nested, text, texts, with_defaults, with_present};

/// What the real provider assumes without `kube_version`.
const KUBE_VERSION: &str = "1.20.0";

impl Task<'_> {
    pub async fn read_template(&self, config: &Value) -> Result<Value, Problems> {
        let edition = self.schemas.edition;
        let arguments = self.template_arguments(config);
        self.warn_of_ignored_arguments(config);
        let located = self.session.charts.locate(&chart_reference(config)).await?;
        let named = [&VALUE_ARGUMENTS[..], &["set_wo"]].concat();
        let values = Inputs::read(edition, config, &named).merged(|path| self.secrets.cover(path))?.values;

        let (namespace, name) = address(&arguments);
        let failed = |error: &dyn std::fmt::Display| {
            Problem::new(format!("The chart {} does not render", located.chart.name()), error)
                .at(Path::attr("chart"))
        };
        let context = flag(config, "validate")
            .then(|| self.session.context(self.call, (namespace, name)))
            .transpose()?;
        let capabilities = match &context {
            Some(context) => capabilities(&context.cluster).await.map_err(|error| failed(&error))?,
            None => assumed_capabilities(config)?,
        };
        let facts =
            ReleaseFacts { name: name.into(), namespace: namespace.into(), revision: 1, is_upgrade: false };
        let (include_crds, subchart_notes) =
            (flag(config, "include_crds"), flag(&arguments, "render_subchart_notes"));
        let chart = located.chart.clone();
        let rendering = windlass_system::blocking(move || {
            let options = RenderOptions {
                include_crds,
                subchart_notes,
                ..RenderOptions::new(&values, &facts, &capabilities)
            };
            windlass_helm::render(&chart, &options)
        });
        let rendered = rendering.await.map_err(|error| failed(&error))?;
        if let Some(context) = &context {
            context.validate(&rendered.manifest, false).await.map_err(|error| failed(&error))?;
        }
        Ok(with_present(&arguments, results(&rendered, config)?.into_iter().chain([("id", name.into())])))
    }

    /// The configuration with the defaults that the real provider stores.
    fn template_arguments(&self, config: &Value) -> Value {
        let edition = self.schemas.edition;
        let mut defaults = edition.defaults();
        defaults.retain(|(name, _)| *name != "pass_credentials");
        defaults.extend(["include_crds", "is_upgrade", "validate"].map(|name| (name, false.into())));
        if !edition.is_legacy() {
            defaults.retain(|(name, _)| !matches!(*name, "render_subchart_notes" | "wait"));
            defaults.extend(["render_subchart_notes", "skip_tests", "wait"].map(|name| (name, false.into())));
            defaults.extend(["description", "keyring"].map(|name| (name, "".into())));
            defaults.extend((!text(config, "version").is_empty()).then(|| ("devel", false.into())));
        }
        with_defaults(config, defaults)
    }

    fn warn_of_ignored_arguments(&self, config: &Value) {
        let ignored = [
            ("is_upgrade", flag(config, "is_upgrade")),
            ("postrender", !nested(config, "postrender").is_null()),
            ("set_string", !config.attr("set_string").items().is_empty()),
        ];
        for (name, _) in ignored.into_iter().filter(|(_, is_set)| *is_set) {
            let detail = "The real provider's helm_template ignores it, and windlass gives the same result.";
            self.call
                .observer
                .warn(Problem::new(format!("`{name}` has no effect"), detail).at(Path::attr(name)));
        }
    }
}

fn assumed_capabilities(config: &Value) -> Result<Capabilities, Problem> {
    let given =
        Some(text(config, "kube_version")).filter(|version| !version.is_empty()).unwrap_or(KUBE_VERSION);
    let invalid =
        |error| Problem::new("Invalid value for `kube_version`", error).at(Path::attr("kube_version"));
    let version: Version = given.parse().map_err(invalid)?;
    let (major, minor) = (version.major.to_string(), version.minor.to_string());
    let mut capabilities = Capabilities {
        kube_version: KubeVersion { version: format!("v{version}"), major, minor },
        ..Capabilities::default()
    };
    capabilities.api_versions.extend(texts(config.attr("api_versions")));
    Ok(capabilities)
}

fn results(rendered: &Rendered, config: &Value) -> Result<[(&'static str, Value); 4], Problem> {
    let listing =
        Listing { skip_hooks: flag(config, "disable_webhooks"), skip_tests: flag(config, "skip_tests") };
    let whole = listing.text(rendered);
    let documents = manifest::split(&whole);
    let mut patterns = texts(config.attr("show_only"));
    patterns.retain(|pattern| !pattern.is_empty());
    let mut shown = match patterns.is_empty() {
        true => (0..documents.len()).collect(),
        false => listing::select(&documents, &patterns)
            .map_err(|error| Problem::new("No such template", error).at(Path::attr("show_only")))?,
    };
    // The real provider sorts the positions as text, which puts the eleventh document third.
    shown.sort_by_cached_key(ToString::to_string);

    let (mut joined, mut by_template) = (String::new(), BTreeMap::<_, String>::new());
    for document in shown.into_iter().map(|position| documents[position]) {
        for text in
            [&mut joined, by_template.entry(listing::template_of(document).unwrap_or_default()).or_default()]
        {
            text.extend(["---\n", document, "\n"]);
        }
    }
    Ok([
        ("manifest", joined.into()),
        (
            "manifests",
            Value::map(Type::String, by_template.into_iter().map(|(path, text)| (path, text.into()))),
        ),
        ("crds", Value::list(Type::String, rendered.crds.iter().map(|crd| crd.content().as_ref().into()))),
        ("notes", rendered.notes.as_str().into()),
    ])
}
