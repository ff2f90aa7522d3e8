//! Holds values against each chart's `values.schema.json`.
//!
//! `boon` is by the author of Helm's validator, and shares its defaults, its drafts and its wording.

use std::fmt::Write;

use boon::{CompileError, Compiler, ErrorKind, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value as Json;
use windlass_template::{Map, Value, json};

use super::{RenderError, Scope};

const LOCATION: &str = "file:///values.schema.json";

pub(super) fn validate(scope: &Scope, values: &Map, warnings: &mut Vec<String>) -> Result<(), RenderError> {
    let mut report = String::new();
    validate_tree(scope, values, &mut report, warnings)?;
    if report.is_empty() { Ok(()) } else { Err(RenderError::Values(report.trim_end().into())) }
}

fn validate_tree(
    scope: &Scope,
    values: &Map,
    report: &mut String,
    warnings: &mut Vec<String>,
) -> Result<(), RenderError> {
    let name = &scope.metadata.name;
    if let Some(text) = &scope.chart.schema {
        let mut schemas = Schemas::new();
        match compile(text, &mut schemas).map_err(|problem| RenderError::Schema { chart: name.clone(), problem })? {
            Compiled::Root(root) => {
                let instance = Json::Object(json::from_map(values)?);
                if let Err(error) = schemas.validate(&instance, root) {
                    let _ = writeln!(report, "{name}:");
                    describe(&error, 0, report);
                }
            }
            // A part cannot be left out: under `oneOf` or `not`, that would refuse valid values.
            Compiled::Needs(url) => warnings.push(format!(
                "the values of chart {name} are not checked: its schema refers to {url}, which windlass does not load"
            )),
        }
    }
    for child in &scope.children {
        if let Some(Value::Map(values)) = values.get(&child.metadata.name) {
            validate_tree(child, &values, report, warnings)?;
        }
    }
    Ok(())
}

enum Compiled {
    Root(boon::SchemaIndex),
    /// The address of another schema.
    Needs(String),
}

fn compile(text: &[u8], schemas: &mut Schemas) -> Result<Compiled, String> {
    let schema = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    let mut compiler = Compiler::new();
    // With no loaders, a chart cannot make us read a file or call a host.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(LOCATION, schema).map_err(|error| error.to_string())?;
    match compiler.compile(LOCATION, schemas) {
        Ok(root) => Ok(Compiled::Root(root)),
        Err(CompileError::UnsupportedUrlScheme { url } | CompileError::LoadUrlError { url, .. }) => {
            Ok(Compiled::Needs(url))
        }
        Err(other) => Err(format!("{other:#}")),
    }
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
