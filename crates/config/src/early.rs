//! Evaluation before there is a plan, for module sources and backends. It sees variables, local
//! values and paths, and nothing that needs a provider.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use windlass_lang::{Scope, evaluate};
use windlass_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use windlass_value::{Str, Type, Value, convert};

use crate::version::Constraints;
use crate::{Config, Inputs, ModuleCall, ModuleId, is_local_source};

/// Values here are found by recursion, so the length of a chain of them is bounded.
const MAX_CHAIN: usize = 100;

/// What expressions can learn of where a run takes place.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// Where the command was started, before `-chdir`.
    pub original_dir: PathBuf,
    pub workspace: Str,
}

impl Surroundings {
    /// The value of `path.*` or `terraform.workspace`, if that is what the names spell.
    pub fn fact(&self, config: &Config, module: ModuleId, root: &str, name: &str) -> Option<Value> {
        let path = |path: &PathBuf| Value::from(path.to_string_lossy().replace('\\', "/"));
        match (root, name) {
            ("path", "module") => Some(path(&config.modules[module].dir)),
            ("path", "root") => Some(path(&config.modules[Config::ROOT].dir)),
            ("path", "cwd") => Some(path(&self.original_dir)),
            ("terraform" | "tofu", "workspace") => Some(self.workspace.clone().into()),
            _ => None,
        }
    }
}

type Key = (ModuleId, Str, Str);

pub(crate) struct Early<'a> {
    config: &'a Config,
    inputs: &'a Inputs,
    around: &'a Surroundings,
    found: RefCell<HashMap<Key, Value>>,
    chain: RefCell<Vec<Key>>,
}

impl Config {
    /// Runs `read` with the scope that a module has before planning.
    pub fn with_early_scope<Read>(
        &self,
        module: ModuleId,
        inputs: &Inputs,
        around: &Surroundings,
        read: impl FnOnce(&dyn Scope) -> Read,
    ) -> Read {
        read(&InModule(&Early::new(self, inputs, around), module))
    }
}

impl<'a> Early<'a> {
    pub fn new(config: &'a Config, inputs: &'a Inputs, around: &'a Surroundings) -> Self {
        Self { config, inputs, around, found: RefCell::default(), chain: RefCell::default() }
    }

    pub fn source_of(&self, caller: ModuleId, call: &ModuleCall) -> Result<(Str, Constraints), Diagnostics> {
        let source = self.text(caller, &call.source)?.unwrap_or_default();
        let Some(expr) = &call.version else { return Ok((source, Constraints::default())) };
        let invalid =
            |detail: String| Diagnostic::error("Invalid version constraint", detail).at(expr.span());
        let version = self.text(caller, expr)?.unwrap_or_default();
        if is_local_source(&source) && !version.is_empty() {
            return Err(
                invalid("Only a module from a registry has versions. Remove this argument.".into()).into()
            );
        }
        Ok((source, Constraints::of_module(&version).map_err(|error| invalid(format!("{error}.")))?))
    }

    fn text(&self, module: ModuleId, expr: &Expr) -> Result<Option<Str>, Diagnostics> {
        let value = convert(&evaluate(expr, &InModule(self, module))?, &Type::String).ok();
        let detail =
            "This must be a string that is known before planning, and neither sensitive nor ephemeral.";
        let invalid = || Diagnostic::error("Unsuitable value", detail).at(expr.span());
        Ok(value
            .filter(|it| it.is_known() && it.marks().is_empty())
            .ok_or_else(invalid)?
            .as_shared_str()
            .cloned())
    }

    fn compute(&self, id: ModuleId, traversal: &Traversal, name: &str) -> Result<Value, Diagnostics> {
        let node = &self.config.modules[id];
        let error = |summary, detail: String| {
            Diagnostics::from(Diagnostic::error(summary, detail).at(&traversal.span))
        };
        let undeclared = |summary| error(summary, format!("{}.{name} is not declared.", traversal.root));
        match &*traversal.root {
            "local" => evaluate(&node.module.locals.get(name).ok_or_else(|| undeclared("Undefined local"))?.expr, &InModule(self, id)),
            "var" => {
                let variable = node.module.variables.get(name).ok_or_else(|| undeclared("Undefined variable"))?;
                let Some((caller, call)) = &node.caller else { return self.inputs.resolve(variable) };
                let Some(argument) = call.arguments.get(name) else { return variable.default_value().ok_or_else(Diagnostics::new) };
                let given = evaluate(&argument.expr, &InModule(self, *caller))?;
                variable.accept(&given).map_err(|reason| error("Invalid value for input variable", format!("The value does not suit var.{name}: {reason}.")))
            }
            root => self.around.fact(self.config, id, root, name).ok_or_else(|| {
                let detail = format!("{traversal} is not known before planning. Use only variables, local values and paths here.");
                error("Dynamic value in static context", detail)
            }),
        }
    }
}

struct InModule<'a>(&'a Early<'a>, ModuleId);

impl Scope for InModule<'_> {
    fn variable(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostics> {
        let (Self(early, module), name) = (self, traversal.attr(0).unwrap_or_default());
        let key = (*module, traversal.root.clone(), Str::from(name));
        if let Some(value) = early.found.borrow().get(&key) {
            return Ok((value.clone(), 1));
        }
        if early.chain.borrow().contains(&key) || early.chain.borrow().len() >= MAX_CHAIN {
            let detail =
                format!("{traversal} depends on itself, or on a chain of more than {MAX_CHAIN} values.");
            return Err(Diagnostic::error("Circular reference", detail).at(&traversal.span).into());
        }
        early.chain.borrow_mut().push(key.clone());
        let value = early.compute(*module, traversal, name);
        early.chain.borrow_mut().pop();
        Ok((early.found.borrow_mut().entry(key).or_insert(value?).clone(), 1))
    }
}
