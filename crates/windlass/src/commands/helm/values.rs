//! The flags that give values, and the order in which they override each other.

use std::io::Read;

use windlass_helm::Values;
use windlass_helm::repository::Repositories;
use windlass_helm::values::{self, Syntax};

use crate::{Outcome, failed};

#[derive(clap::Args)]
pub struct ValueFlags {
    /// A file or URL with values, or - for standard input
    #[arg(
        long = "values",
        short = 'f',
        value_delimiter = ',',
        value_name = "FILE",
        allow_hyphen_values = true
    )]
    files: Vec<String>,
    /// Set values to JSON
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Set values
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Set values to strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Set values to the contents of files
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// Set one value to a string, with no escapes
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
}

impl ValueFlags {
    pub async fn merged(&self, repositories: &Repositories) -> Outcome<Values> {
        let read = |path: &str| match path.trim() {
            "-" => {
                let mut bytes = Vec::new();
                std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            }
            _ => std::fs::read(path),
        };
        let mut merged = Values::new();
        for file in &self.files {
            // The query of a URL can be a secret.
            let name = file.split('?').next().unwrap_or_default();
            let unusable =
                format!("Could not use the values in {}", name.rsplit('@').next().unwrap_or_default());
            let text = match file.starts_with("http://") || file.starts_with("https://") {
                true => repositories.get(file).await.map_err(failed(&unusable))?,
                false => read(file).map_err(failed(&unusable))?,
            };
            values::merge(&mut merged, values::parse(text).map_err(failed(&unusable))?);
        }
        let read_text = |path: &str| match read(path) {
            Ok(bytes) => {
                String::from_utf8(bytes).map_err(|_| format!("{path} is not UTF-8; encode it as base64"))
            }
            Err(cause) => Err(format!("cannot read {path}: {cause}")),
        };
        for (flag, assignments, syntax) in [
            ("--set-json", &self.set_json, Syntax::Json),
            ("--set", &self.set, Syntax::Typed),
            ("--set-string", &self.set_string, Syntax::String),
            ("--set-file", &self.set_file, Syntax::File(&read_text)),
            ("--set-literal", &self.set_literal, Syntax::Literal),
        ] {
            for text in assignments {
                values::set(&mut merged, text, syntax).map_err(failed(&format!("Invalid {flag}")))?;
            }
        }
        Ok(merged)
    }
}
