//! Decides which subcharts take part and under which names, and imports their values.

use serde_json::{Value as Json, json};
use windlass_template::{Map, Value, json as template_json, semver};

use super::coalesce::{self, Nulls};
use super::{Crd, MAX_CHARTS, RenderError};
use crate::Chart;
use crate::chart::{Dependency, Metadata};

/// A chart as one release sees it.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub chart: &'a Chart,
    pub metadata: Metadata,
    /// Never changed in place, since two aliases of a chart share them.
    pub defaults: Map,
    pub children: Vec<Scope<'a>>,
}

impl<'a> Scope<'a> {
    pub fn resolve(chart: &'a Chart, given: &Map) -> Result<Self, RenderError> {
        if count_with_aliases(chart) > MAX_CHARTS {
            return Err(RenderError::TooManyCharts(chart.name().into()));
        }
        let mut scope = Self::new(chart);
        scope.choose_children(given, "")?;
        scope.import_values()?;
        Ok(scope)
    }

    fn new(chart: &'a Chart) -> Self {
        Self {
            chart,
            metadata: chart.metadata.clone(),
            defaults: template_json::to_map(&chart.values),
            children: chart.subcharts.iter().map(Self::new).collect(),
        }
    }

    /// `given` is always the top chart's values, and `prefix` the path from there to this chart's.
    fn choose_children(&mut self, given: &Map, prefix: &str) -> Result<(), RenderError> {
        if self.metadata.dependencies.is_empty() {
            return Ok(());
        }
        self.apply_aliases();
        let values = coalesce::with_defaults(self, given, Nulls::Remove, &mut Vec::new())?;
        for dependency in &mut self.metadata.dependencies {
            dependency.enabled = is_enabled(dependency, &values, prefix);
            self.children.retain(|child| dependency.enabled || child.metadata.name != dependency.name);
        }
        self.metadata.dependencies.retain(|dependency| dependency.enabled);
        self.children.iter_mut().try_for_each(|child| {
            child.choose_children(&values, &format!("{prefix}{}.", child.metadata.name))
        })
    }

    /// Subcharts that no dependency names stay as they are. Each dependency then gets its own copy of the first
    /// subchart that fits it.
    fn apply_aliases(&mut self) {
        let fits = |child: &Self, wanted: &Dependency| {
            child.metadata.name == wanted.name && semver::satisfies(&child.metadata.version, &wanted.version)
        };
        let (listed, unlisted): (Vec<_>, _) = std::mem::take(&mut self.children)
            .into_iter()
            .partition(|child| self.metadata.dependencies.iter().any(|wanted| fits(child, wanted)));
        self.children = unlisted;
        for dependency in &mut self.metadata.dependencies {
            let found = listed.iter().find(|child| fits(child, dependency)).cloned();
            dependency.name = dependency.local_name().to_owned();
            if let Some(mut child) = found {
                child.metadata.name.clone_from(&dependency.name);
                self.children.push(child);
            }
        }
    }

    /// Imports see only defaults, never the user's values, and yield to the importing chart's own.
    fn import_values(&mut self) -> Result<(), RenderError> {
        self.children.iter_mut().try_for_each(Self::import_values)?;
        if self.metadata.dependencies.is_empty() {
            return Ok(());
        }
        let ignored = &mut Vec::new();
        let values = coalesce::with_defaults(self, &Map::default(), Nulls::Keep, ignored)?;
        let imported = Map::default();
        for dependency in &mut self.metadata.dependencies {
            let imports: Vec<_> = dependency.import_values.iter().filter_map(import_paths).collect();
            for (child, parent) in &imports {
                if let Some(table) = coalesce::table_at(&values, &format!("{}.{child}", dependency.name)) {
                    let keys = parent.rsplit('.').filter(|_| parent != ".");
                    let placed = keys.fold(table, |inner, key| Map::from_iter([(key, inner)]));
                    coalesce::fill(&imported, &placed, Nulls::Keep, "", ignored);
                }
            }
            dependency.import_values =
                imports.iter().map(|(child, parent)| json!({"child": child, "parent": parent})).collect();
        }
        self.defaults = values.deep_copy()?;
        coalesce::fill(&self.defaults, &imported, Nulls::Keep, "", ignored);
        Ok(())
    }

    /// Calls `visit` with this chart and each below it, and its path, such as `web/charts/cache`.
    fn each(&self, path: &str, visit: &mut impl FnMut(&Self, &str)) {
        visit(self, path);
        for child in &self.children {
            child.each(&child.path_below(path), visit);
        }
    }

    pub fn path_below(&self, parent: &str) -> String {
        format!("{parent}/charts/{}", self.metadata.name)
    }

    pub fn crds(&self) -> Vec<Crd> {
        let mut crds = Vec::new();
        self.each(&self.metadata.name, &mut |scope, path| {
            for file in scope.chart.files.iter().filter(|file| file.name.starts_with("crds/")) {
                if matches!(
                    windlass_go::path::extension(&file.name).to_lowercase().as_str(),
                    ".yaml" | ".yml" | ".json"
                ) {
                    crds.push(Crd { source: format!("{path}/{}", file.name), data: file.data.clone() });
                }
            }
        });
        crds
    }

    pub fn to_stored(&self) -> Result<Chart, RenderError> {
        let Chart { lock, templates, schema, files, other, .. } = self.chart;
        Ok(Chart {
            metadata: self.metadata.clone(),
            values: template_json::from_map(&self.defaults)?,
            lock: lock.clone(),
            templates: templates.clone(),
            schema: schema.clone(),
            files: files.clone(),
            other: other.clone(),
            ..Chart::default()
        })
    }
}

/// Each alias is a copy of a subchart and of all below it, so a few small files can name billions.
fn count_with_aliases(chart: &Chart) -> usize {
    let copies = |subchart: &Chart| {
        let listed = chart.metadata.dependencies.iter().filter(|wanted| wanted.name == subchart.name());
        listed.count().max(1).saturating_mul(count_with_aliases(subchart))
    };
    chart.subcharts.iter().map(copies).fold(1, usize::saturating_add)
}

/// The first condition that is a boolean decides. Failing that, one true tag outweighs any false ones.
fn is_enabled(dependency: &Dependency, values: &Map, prefix: &str) -> bool {
    let flag = |value| if let Some(Value::Bool(flag)) = value { Some(flag) } else { None };
    let mut conditions = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
    conditions
        .find_map(|path| flag(coalesce::value_at(values, &format!("{prefix}{path}"))))
        .or_else(|| {
            let tags = coalesce::table_at(values, "tags")?;
            dependency.tags.iter().filter_map(|tag| flag(tags.get(tag))).max()
        })
        .unwrap_or(true)
}

/// The path in the child, and the path in the parent.
fn import_paths(import: &Json) -> Option<(String, String)> {
    let text = |key: &str| match &import[key] {
        Json::String(text) => text.clone(),
        Json::Null => "<nil>".into(),
        other => other.to_string(),
    };
    match import {
        Json::String(name) => Some((format!("exports.{name}"), ".".into())),
        Json::Object(_) => Some((text("child"), text("parent"))),
        _ => None,
    }
}
