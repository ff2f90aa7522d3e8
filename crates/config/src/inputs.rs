//! Values for the root module's variables, from the environment, files and flags.

use std::collections::BTreeMap;
use std::path::Path;

use windlass_lang::evaluate_constant;
use windlass_syntax::{Diagnostic, Diagnostics, Source, Span, did_you_mean, parse_expression, parse_file};
use windlass_value::{Str, Value};

use crate::files::file_names;
use crate::{Module, Variable, read_source};

#[derive(Clone, Debug)]
pub enum Given {
    /// A string, or an expression if the variable's type calls for one.
    Text(String),
    Value(Value),
}

#[derive(Clone, Debug)]
pub enum Origin {
    Environment,
    Flag,
    File(Span),
    Prompt,
    Plan,
}

/// Of several values for one variable, the last one set counts.
#[derive(Clone, Debug, Default)]
pub struct Inputs(BTreeMap<Str, (Given, Origin)>);

impl Inputs {
    pub fn set(&mut self, name: impl Into<Str>, given: Given, origin: Origin) {
        self.0.insert(name.into(), (given, origin));
    }

    pub fn origin(&self, name: &str) -> Option<&Origin> {
        self.0.get(name).map(|(_, origin)| origin)
    }

    pub fn given(&self, name: &str) -> Option<&Given> {
        self.0.get(name).map(|(given, _)| given)
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    /// Takes the `TF_VAR_` entries.
    pub fn add_environment(&mut self, environment: impl IntoIterator<Item = (String, String)>) {
        for (name, text) in environment {
            if let Some(name) = name.strip_prefix("TF_VAR_") {
                self.set(name, Given::Text(text), Origin::Environment);
            }
        }
    }

    /// Reads `terraform.tfvars`, its JSON form, and the `*.auto.tfvars` files in order of name.
    pub fn add_automatic_files(&mut self, dir: &Path, diagnostics: &mut Diagnostics) {
        let names = file_names(dir).unwrap_or_default();
        let native_name = |name: &String| name.strip_suffix(".json").unwrap_or(name).to_owned();
        let standard = names.iter().filter(|name| native_name(name) == "terraform.tfvars");
        for name in standard.chain(names.iter().filter(|name| native_name(name).ends_with(".auto.tfvars"))) {
            self.add_file(&dir.join(name), diagnostics);
        }
    }

    pub fn add_file(&mut self, path: &Path, diagnostics: &mut Diagnostics) {
        let Some(source) = diagnostics.ok(read_source(path)) else { return };
        for attribute in parse_file(&source, diagnostics).just_attributes(diagnostics) {
            // An unknown stands in for a bad value, so that it is not reported as missing too.
            let value = diagnostics.ok(evaluate_constant(&attribute.expr)).unwrap_or_else(Value::dynamic);
            self.set(attribute.name, Given::Value(value), Origin::File(attribute.span));
        }
    }

    /// Takes the `NAME=VALUE` of a `-var` flag.
    pub fn add_flag(&mut self, assignment: &str, diagnostics: &mut Diagnostics) {
        match assignment.split_once('=') {
            Some((name, text)) if !name.ends_with(' ') => {
                self.set(name, Given::Text(text.to_owned()), Origin::Flag)
            }
            // The text may be a secret that lost its name, so it is not repeated.
            _ => diagnostics.push(Diagnostic::error(
                "Invalid -var option",
                "Write -var NAME=VALUE, with no space before the equals sign.",
            )),
        }
    }

    /// Reports values that no variable takes: an error for a flag, a warning for a file.
    pub fn check_declared(&self, root: &Module, diagnostics: &mut Diagnostics) {
        const SUMMARY: &str = "Value for undeclared variable";
        for (name, (_, origin)) in self.0.iter().filter(|(name, _)| !root.variables.contains_key(*name)) {
            let hint = did_you_mean(name, root.variables.keys());
            let detail = |place: &str| {
                format!("{place} sets {name:?}, but the root module declares no such variable.{hint}")
            };
            match origin {
                Origin::Flag => diagnostics.push(Diagnostic::error(SUMMARY, detail("A -var option"))),
                Origin::File(span) => diagnostics.push(Diagnostic::warning(SUMMARY, detail(&place(span)))),
                Origin::Environment | Origin::Prompt | Origin::Plan => {}
            }
        }
    }

    /// The variable's final value, with its marks.
    pub fn resolve(&self, variable: &Variable) -> Result<Value, Diagnostics> {
        let name = &variable.name;
        let Some((given, origin)) = self.0.get(name) else {
            let detail = format!(
                "The variable {name:?} has no default. Set it with -var, -var-file or TF_VAR_{name}."
            );
            let missing = || Diagnostic::error("No value for required variable", detail).at(&variable.span);
            return Ok(variable.default_value().ok_or_else(missing)?);
        };
        // Showing the line that sets a secret would show the secret.
        let (span, how) = match origin {
            Origin::File(span) if !variable.is_secret() => (span, String::new()),
            Origin::File(span) => (&variable.span, format!(" set at {}", place(span))),
            Origin::Flag => (&variable.span, " set with -var".to_owned()),
            Origin::Environment => (&variable.span, format!(" set with TF_VAR_{name}")),
            Origin::Prompt | Origin::Plan => (&variable.span, String::new()),
        };
        let invalid = |reason: String| {
            let detail = format!("The value{how} does not suit var.{name}: {reason}.");
            Diagnostic::error("Invalid value for input variable", detail).at(span)
        };
        let value = match given {
            Given::Value(value) => value.clone(),
            Given::Text(text) if variable.takes_plain_text => text.as_str().into(),
            Given::Text(text) => {
                let expr = parse_expression(&Source::new(format!("<value for var.{name}>"), text.clone()));
                let value = expr.map_err(Diagnostics::from).and_then(|expr| evaluate_constant(&expr));
                let hidden =
                    || invalid("it must be written as a literal value, with strings in quotes".into()).into();
                value.map_err(|errors| if variable.is_secret() { hidden() } else { errors })?
            }
        };
        Ok(variable.accept(&value).map_err(invalid)?)
    }
}

fn place(span: &Span) -> String {
    format!("{} line {}", span.source().name(), span.start().line)
}
