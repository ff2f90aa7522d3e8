//! What a `helm_release` asks for, whichever schema family it was written in.

use std::sync::Arc;

use windlass_helm::release::{Install, OldValues, Options, PostRenderer, Source};
use windlass_helm::values::{self, Syntax};
use windlass_helm::{Chart, Values};
use windlass_provider::{Problem, Problems};
use windlass_value::{Path, Step};

use super::charts::ChartRef;

/// Each `Option` here is `None` while the configuration leaves it unknown.
pub(super) struct Spec {
    /// The namespace and the name.
    pub address: Option<(String, String)>,
    pub chart: Option<ChartRef>,
    pub inputs: Option<Inputs>,
    pub options: Options,
    pub install: Install,
    pub old_values: OldValues,
    /// Upgrade a release that exists already, where a create would otherwise fail.
    pub adopt: bool,
    pub subchart_notes: bool,
    pub post_renderer: Option<PostRenderer>,
}

/// The values, from lowest to highest precedence.
pub(super) struct Inputs {
    pub documents: Vec<String>,
    pub assignments: Vec<Assignment>,
}

/// One `--set`.
pub(super) struct Assignment {
    pub argument: &'static str,
    pub name: String,
    pub value: String,
    pub is_string: bool,
}

impl Spec {
    pub fn source(&self, chart: Arc<Chart>, values: Values) -> Source {
        Source {
            chart,
            values,
            subchart_notes: self.subchart_notes,
            post_renderer: self.post_renderer.clone(),
        }
    }
}

impl Inputs {
    /// `is_sensitive` says of an argument whether its text must stay out of errors.
    pub fn merged(&self, is_sensitive: impl Fn(&str) -> bool) -> Result<Values, Problems> {
        let (mut merged, mut problems) = (Values::new(), Problems::default());
        for (index, document) in self.documents.iter().enumerate() {
            match values::parse(document) {
                Ok(overlay) => values::merge(&mut merged, overlay),
                Err(error) => {
                    let problem =
                        Problem::new("Invalid values", format!("values[{index}] is not valid: {error}"));
                    problems.0.push(problem.at(Path::attr("values").join(Step::Index(index))));
                }
            }
        }
        for Assignment { argument, name, value, is_string } in &self.assignments {
            let syntax = if *is_string { Syntax::String } else { Syntax::Typed };
            if let Err(error) = values::set(&mut merged, &format!("{name}={value}"), syntax) {
                let reason = match is_sensitive(argument) {
                    true => "it is not in Helm's --set syntax. Write a comma as \\, and a backslash as \\\\"
                        .into(),
                    false => error.to_string(),
                };
                let detail = format!("The {argument} entry {name:?} cannot be read: {reason}.");
                problems.0.push(Problem::new("Invalid values", detail).at(Path::attr(*argument)));
            }
        }
        problems.into_result().map(|()| merged)
    }
}
