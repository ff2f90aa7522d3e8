//! Sorts a chart's files into metadata, values, templates and subcharts.

use std::collections::BTreeMap;

use super::metadata::{LOCK, METADATA};
use super::{Budget, Chart, File, LoadError, MAX_NESTING, Metadata, archive};
use crate::values;

pub(super) fn chart(files: Vec<File>, budget: &mut Budget, depth: usize) -> Result<Chart, LoadError> {
    let invalid = |file: &File, error| LoadError::Yaml { file: file.name.clone(), error };
    let declaration = files.iter().rfind(|file| file.name == "Chart.yaml").ok_or(LoadError::NoMetadata)?;
    let mut metadata: Metadata =
        METADATA.decode(&declaration.data).map_err(|error| invalid(declaration, error))?;
    if metadata.api_version.is_empty() {
        metadata.api_version = "v1".into();
    }
    let mut chart = Chart { metadata, declaration: declaration.data.clone(), ..Chart::default() };
    let mut subcharts = BTreeMap::<String, Vec<File>>::new();
    for file in files {
        match file.name.as_str() {
            "Chart.yaml" => {}
            "values.yaml" => {
                chart.values = values::parse(&file.data).map_err(|error| invalid(&file, error))?
            }
            "values.schema.json" => chart.schema = Some(file.data.clone()),
            "Chart.lock" | "requirements.lock" => {
                chart.lock = Some(LOCK.decode(&file.data).map_err(|error| invalid(&file, error))?);
            }
            "requirements.yaml" => {
                let listed: Metadata = METADATA.decode(&file.data).map_err(|error| invalid(&file, error))?;
                if !listed.dependencies.is_empty() {
                    chart.metadata.dependencies = listed.dependencies;
                }
            }
            name if name.starts_with("templates/") => chart.templates.push(file.clone()),
            name => match name.strip_prefix("charts/").filter(|_| !name.ends_with(".prov")) {
                Some(path) => {
                    let (subchart, name) = path.split_once('/').unwrap_or((path, ""));
                    subcharts
                        .entry(subchart.into())
                        .or_default()
                        .push(File { name: name.into(), ..file.clone() });
                }
                None => chart.files.push(file.clone()),
            },
        }
        if chart.metadata.api_version == "v1"
            && matches!(file.name.as_str(), "requirements.yaml" | "requirements.lock")
        {
            chart.files.push(file);
        }
    }
    chart.metadata.sanitise();
    chart.metadata.validate().map_err(LoadError::Invalid)?;
    for (name, files) in subcharts.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])) {
        let loaded = subchart(&name, files, budget, depth + 1);
        chart.subcharts.push(loaded.map_err(|error| LoadError::Subchart { name, error: error.into() })?);
    }
    Ok(chart)
}

fn subchart(name: &str, files: Vec<File>, budget: &mut Budget, depth: usize) -> Result<Chart, LoadError> {
    if depth > MAX_NESTING {
        return Err(LoadError::TooDeep(name.into()));
    }
    let files = match files.first() {
        Some(package) if name.ends_with(".tgz") => archive::read(&*package.data, budget)?,
        _ => files,
    };
    chart(files, budget, depth)
}
