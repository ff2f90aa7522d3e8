//! Holds values against each chart's `values.schema.json`.
//!
//! `boon` is by the author of Helm's validator, and shares its defaults, its drafts and its wording.

use std::fmt::Write;

use boon::{CompileError, Compiler, ErrorKind, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value as Json;
use windlass_template::{Map, Value, json};

use super::{RenderError, Scope};

const LOCATION: &str = "file:///values.schema.json";

pub(super) fn validate(scope: &Scope, values: &Map) -> Result<(), RenderError> {
    let mut report = String::new();
    validate_tree(scope, values, &mut report)?;
    if report.is_empty() { Ok(()) } else { Err(RenderError::Values(report.trim_end().into())) }
}

fn validate_tree(scope: &Scope, values: &Map, report: &mut String) -> Result<(), RenderError> {
    let name = &scope.metadata.name;
    if let Some(text) = &scope.chart.schema {
        let mut schemas = Schemas::new();
        let root = compile(text, &mut schemas)
            .map_err(|problem| RenderError::Schema { chart: name.clone(), problem })?;
        let instance = Json::Object(json::from_map(values)?);
        if let Err(error) = schemas.validate(&instance, root) {
            let _ = writeln!(report, "{name}:");
            describe(&error, 0, report);
        }
    }
    for child in &scope.children {
        if let Some(Value::Map(values)) = values.get(&child.metadata.name) {
            validate_tree(child, &values, report)?;
        }
    }
    Ok(())
}

fn compile(text: &[u8], schemas: &mut Schemas) -> Result<boon::SchemaIndex, String> {
    let schema = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    let mut compiler = Compiler::new();
    // With no loaders, a chart cannot make us read a file or call a host.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(LOCATION, schema).map_err(|error| error.to_string())?;
    compiler.compile(LOCATION, schemas).map_err(|error| match error {
        CompileError::UnsupportedUrlScheme { url } | CompileError::LoadUrlError { url, .. } => {
            format!("it refers to {url}, and loading other schemas is not implemented; copy that one in, or skip schema validation")
        }
        other => format!("{other:#}"),
    })
}

fn describe(error: &ValidationError, depth: usize, report: &mut String) {
    let fault = match &error.kind {
        ErrorKind::Schema { .. } => None,
        ErrorKind::Reference { .. } if error.causes.len() == 1 => None,
        // The library would quote the value, which may be a secret.
        ErrorKind::Pattern { want, .. } => Some(format!("value does not match pattern '{want}'")),
        ErrorKind::Format { want, .. } => Some(format!("value is not valid {want}")),
        other => Some(other.to_string()),
    };
    if let Some(fault) = &fault {
        let _ = writeln!(report, "{}- at '{}': {fault}", "  ".repeat(depth), error.instance_location);
    }
    for cause in &error.causes {
        describe(cause, depth + usize::from(fault.is_some()), report);
    }
}
