//! Runs every template of a chart and its subcharts, in Helm's order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use windlass_go::path;
use windlass_template::{Executor, Generator, Map, Value};

use super::context::{self, VALUES};
use super::{Cluster, MAX_RENDERED_BYTES, RenderError, RenderOptions, Scope, coalesce, files, functions};

pub(super) struct Output {
    /// By path, such as `web/templates/service.yaml`.
    pub files: BTreeMap<String, Vec<u8>>,
    pub generators: BTreeSet<&'static str>,
}

struct Template<'a> {
    text: &'a [u8],
    /// The `.` that all templates of its chart share, and may change.
    context: Map,
    base_path: String,
}

pub(super) fn run(
    scope: &Scope,
    values: Map,
    options: &RenderOptions,
    cluster: &Cluster,
    generator: Generator,
) -> Result<Output, RenderError> {
    let mut collector = Collector {
        release: context::release(options.release),
        capabilities: context::capabilities(options.capabilities).into(),
        templates: BTreeMap::new(),
    };
    collector.chart(scope, &scope.metadata.name, values, true);
    // The deepest come first, so that a parent's definitions replace those of its subcharts.
    let mut templates: Vec<_> = collector.templates.into_iter().rev().collect();
    templates.sort_by_cached_key(|(name, _)| Reverse(name.matches('/').count()));

    let library = functions::library(cluster, options.enable_dns);
    let mut executor = Executor::new(&library, generator);
    for (name, template) in &templates {
        executor.add(name, template.text.into())?;
    }
    let (mut files, mut bytes) = (BTreeMap::new(), 0);
    for (name, Template { context, base_path, .. }) in
        templates.into_iter().filter(|(name, _)| !is_partial(name))
    {
        context.insert(
            "Template",
            Map::from_iter([("Name", name.clone()), ("BasePath", base_path)]).with_kind(&VALUES),
        );
        let output = executor.execute(name.as_bytes(), context.with_kind(&VALUES).into())?;
        bytes += output.len();
        if bytes > MAX_RENDERED_BYTES {
            return Err(RenderError::TooLong(name));
        }
        files.insert(name, functions::without_no_value(output));
    }
    Ok(Output { files, generators: executor.generator.used().clone() })
}

fn is_partial(name: &str) -> bool {
    path::base(name).starts_with('_')
}

struct Collector<'a> {
    release: Map,
    capabilities: Value,
    templates: BTreeMap<String, Template<'a>>,
}

impl<'a> Collector<'a> {
    /// Returns the chart's context.
    fn chart(&mut self, scope: &Scope<'a>, path: &str, values: Map, is_root: bool) -> Map {
        let subcharts = scope.children.iter().map(|child| {
            let values = coalesce::table_at(&values, &child.metadata.name).unwrap_or_default();
            (child.metadata.name.as_str(), self.chart(child, &child.path_below(path), values, false))
        });
        let context = Map::from_iter([
            ("Subcharts", Value::from(subcharts.collect::<Map>())),
            ("Chart", context::chart(&scope.metadata, is_root).into()),
            ("Files", files::object(&scope.chart.files).into()),
            ("Release", self.release.clone().into()),
            ("Capabilities", self.capabilities.clone()),
            ("Values", values.with_kind(&VALUES).into()),
        ]);
        for file in
            scope.chart.templates.iter().filter(|file| !scope.metadata.is_library() || is_partial(&file.name))
        {
            let template = Template {
                text: &file.data,
                context: context.clone(),
                base_path: format!("{path}/templates"),
            };
            self.templates.insert(format!("{path}/{}", file.name), template);
        }
        context
    }
}
