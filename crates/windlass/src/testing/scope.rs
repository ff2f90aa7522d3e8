//! What the expressions of a test file see: `var` and `run`.

use std::collections::BTreeMap;

use windlass_config::{Given, Inputs, Origin, TestFile, TestRun};
use windlass_lang::{ProviderFunction, Scope, evaluate};
use windlass_syntax::{Call, Diagnostic, Traversal};
use windlass_value::{Str, Value};

use crate::Outcome;
use crate::project::Project;

#[derive(Clone)]
pub struct TestScope<'a> {
    root: &'a Project,
    /// Set by the file and the run.
    variables: BTreeMap<Str, (Value, Origin)>,
    runs: &'a BTreeMap<Str, Value>,
    /// In an assertion, the module under test.
    module: Option<(&'a dyn Scope, &'a Project)>,
}

impl<'a> TestScope<'a> {
    pub fn new(
        root: &'a Project,
        file: &TestFile,
        run: &TestRun,
        runs: &'a BTreeMap<Str, Value>,
    ) -> Outcome<Self> {
        let mut scope = Self { root, variables: BTreeMap::new(), runs, module: None };
        for block in [&file.variables, &run.variables] {
            let evaluated = block.iter().map(|it| {
                Ok((it.name.clone(), (evaluate(&it.expr, &scope)?, Origin::File(it.span.clone()))))
            });
            let evaluated: Vec<_> = evaluated.collect::<Outcome<_>>()?;
            scope.variables.extend(evaluated);
        }
        Ok(scope)
    }

    /// The values of the command line, under those of the file and the run.
    pub fn inputs(&self, root: &Project) -> Inputs {
        let mut inputs = root.inputs.clone();
        self.variables.iter().for_each(|(name, (value, origin))| {
            inputs.set(name.clone(), Given::Value(value.clone()), origin.clone())
        });
        inputs
    }

    pub fn around<'m>(&self, module: &'m dyn Scope, project: &'m Project) -> TestScope<'m>
    where
        'a: 'm,
    {
        TestScope { module: Some((module, project)), ..self.clone() }
    }

    fn input(&self, name: &str) -> Option<Value> {
        let declared = || self.root.inputs.resolve(self.root.config.root().variables.get(name)?).ok();
        let given = || match self.root.inputs.given(name)? {
            Given::Text(text) => Some(text.as_str().into()),
            Given::Value(value) => Some(value.clone()),
        };
        self.variables.get(name).map(|(value, _)| value.clone()).or_else(declared).or_else(given)
    }
}

impl Scope for TestScope<'_> {
    fn variable(&self, traversal: &Traversal) -> Outcome<(Value, usize)> {
        let name = traversal.attr(0).unwrap_or_default();
        let (found, remedy) = match (&*traversal.root, self.module) {
            ("run", _) => (self.runs.get(name).cloned(), "Only earlier runs of this file can be read."),
            ("var", Some((module, project))) if project.config.root().variables.contains_key(name) => {
                return module.variable(traversal);
            }
            ("var", _) => (self.input(name), "Set it in the file's variables block, or with -var."),
            (_, Some((module, _))) => return module.variable(traversal),
            (_, None) => (None, "Outside an assertion, a test file can read only var and run."),
        };
        let missing = || {
            Diagnostic::error("Invalid reference", format!("{traversal} has no value here. {remedy}"))
                .at(&traversal.span)
        };
        Ok((found.ok_or_else(missing)?, 1))
    }

    fn runs_impure_functions(&self) -> bool {
        self.module.is_none_or(|(module, _)| module.runs_impure_functions())
    }

    fn plan_timestamp(&self) -> Option<&str> {
        self.module?.0.plan_timestamp()
    }

    fn provider_function(&self, call: &Call) -> Outcome<Option<ProviderFunction<'_>>> {
        self.module
            .map_or(&windlass_lang::NoVariables as &dyn Scope, |(module, _)| module)
            .provider_function(call)
    }
}
