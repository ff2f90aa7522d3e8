//! Table tests. Each file in `cases/` lists expressions, each followed by a `=>` line with what OpenTofu
//! 1.11 plans for it: a value in the notation of `notation.rs`, or `error: ` and the errors' summaries.
//! A case written `type <- value` is a variable of that type with that default.

#![allow(clippy::unwrap_used)]

mod behaviour;
mod notation;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use windlass_lang::{NoVariables, Scope, TypeConstraint, evaluate, evaluate_constant};
use windlass_syntax::{Diagnostic, Diagnostics, Source, Traversal, parse_expression, parse_native};
use windlass_value::{Str, Value};

/// The text of every secret in the cases, which no message may show.
const SECRET: &str = "hunter2";

fn tests_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// A module whose only variables are the locals of `cases/prelude.hcl`.
struct Module {
    locals: HashMap<Str, Value>,
    dir: PathBuf,
    applying: bool,
}

impl Module {
    fn new() -> Self {
        let mut module = Self { locals: HashMap::new(), dir: tests_dir(), applying: false };
        let mut errors = Diagnostics::new();
        let prelude =
            parse_native(&Source::new("prelude.hcl", include_str!("../cases/prelude.hcl")), &mut errors);
        for local in prelude.just_attributes(&mut errors) {
            let value = evaluate(&local.expr, &module).unwrap();
            module.locals.insert(local.name, value);
        }
        errors.into_result(module).unwrap()
    }

    fn evaluate(&self, text: &str) -> Result<Value, Diagnostics> {
        let parse = |text| parse_expression(&Source::new("case", text));
        let Some((ty, default)) = text.split_once(" <- ") else { return evaluate(&parse(text)?, self) };
        let converted = TypeConstraint::parse(&parse(ty)?)?.convert(&evaluate_constant(&parse(default)?)?);
        Ok(converted
            .map_err(|error| Diagnostic::error("Invalid default value for variable", error.to_string()))?)
    }
}

impl Scope for Module {
    fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
        match traversal.attr(0).filter(|_| &*traversal.root == "local").and_then(|name| self.locals.get(name))
        {
            Some(value) => Ok((value.clone(), 1)),
            None => NoVariables.variable(traversal),
        }
    }

    fn base_dir(&self) -> &Path {
        &self.dir
    }

    fn runs_impure_functions(&self) -> bool {
        self.applying
    }
}

fn is_same_error(expected: &str, summary: &str) -> bool {
    // We point at the faulty argument more often than OpenTofu does, and that changes the summary.
    let in_call = |summary| matches!(summary, "Error in function call" | "Invalid function argument");
    let mut expected =
        expected.strip_prefix("error: ").into_iter().flat_map(|summaries| summaries.split(" | "));
    expected.any(|expected| expected == summary || in_call(expected) && in_call(summary))
}

/// What is wrong with our result for one case, if anything is.
fn disagreement(module: &Module, text: &str, expected: &str) -> Option<String> {
    let actual = match module.evaluate(text) {
        Ok(value) => notation::of(&value),
        Err(errors)
            if !text.contains(SECRET)
                && !text.contains("nonsensitive")
                && format!("{errors:?}").contains(SECRET) =>
        {
            format!("a leak: {errors:?}")
        }
        Err(errors) if errors.iter().any(|error| is_same_error(expected, &error.summary)) => return None,
        // OpenTofu panics here, and reports that as the error.
        Err(_) if expected == "error" => return None,
        Err(errors) => format!("error: {}", errors[0]),
    };
    (actual != expected).then(|| format!("{text}\n  want {expected}\n  got  {actual}"))
}

#[test]
fn results_are_those_of_opentofu() {
    let module = Module::new();
    let (mut count, mut wrong) = (0, Vec::new());
    for file in fs::read_dir(tests_dir().join("cases")).unwrap() {
        let path = file.unwrap().path();
        let cases = fs::read_to_string(&path).unwrap();
        let mut rest = cases.as_str();
        while let Some((text, after)) = rest.split_once("\n=> ") {
            let expected;
            (expected, rest) = after.split_once('\n').unwrap();
            wrong.extend(disagreement(&module, text, expected));
            count += 1;
        }
    }
    assert!(count > 1000, "only {count} cases were found");
    assert!(wrong.is_empty(), "{} of {count} cases differ:\n{}", wrong.len(), wrong.join("\n"));
}
