//! The working directory: its configuration, and the values given to it.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_config::{Config, Given, Inputs, Locator, Origin, Surroundings, Variable};
use windlass_engine::{Engine, PlanMode, PlanOptions, Reporter};
use windlass_install::{InstalledModules, data_dir};
use windlass_syntax::Diagnostics;

use crate::encryption::Targets;
use crate::flags::{RunFlags, VariableFlags};
use crate::providers::Providers;
use crate::saved_plan::SavedPlan;
use crate::ui::prompt::Question;
use crate::{Outcome, error, workspaces};

/// What every command is started with.
pub struct Context {
    /// The directory before `-chdir`.
    pub original_dir: PathBuf,
}

pub struct Project {
    pub config: Config,
    pub inputs: Inputs,
    pub around: Surroundings,
    /// Found while loading, and not yet shown.
    pub warnings: Diagnostics,
    encryption: OnceCell<Arc<Targets>>,
}

impl Project {
    /// Fails if `found` has errors.
    pub fn new(config: Config, inputs: Inputs, around: Surroundings, found: Diagnostics) -> Outcome<Self> {
        if found.has_errors() {
            return Err(found);
        }
        Ok(Self { config, inputs, around, warnings: found, encryption: OnceCell::new() })
    }

    pub fn encryption(&self) -> Outcome<&Arc<Targets>> {
        if let Some(targets) = self.encryption.get() {
            return Ok(targets);
        }
        let targets = Arc::new(Targets::of(self)?);
        Ok(self.encryption.get_or_init(|| targets))
    }

    /// The whole module tree, as `init` has installed it.
    pub fn load(context: &Context, variables: &VariableFlags) -> Outcome<Self> {
        Self::load_from(&mut InstalledModules::new(&data_dir()), context, variables)
    }

    pub fn load_from(
        locator: &mut dyn Locator,
        context: &Context,
        variables: &VariableFlags,
    ) -> Outcome<Self> {
        Self::gather(context, variables, |inputs, around, found| Config::load(locator, inputs, around, found))
    }

    /// Only the root module, for commands that work on the state alone.
    pub fn load_root(context: &Context, variables: &VariableFlags) -> Outcome<Self> {
        let locator = &mut InstalledModules::new(&data_dir());
        Self::gather(context, variables, |_, _, found| Config::load_root(locator, found))
    }

    /// The configuration and values that a plan was made with, whatever is on disk now.
    pub fn of_plan(saved: &SavedPlan, context: &Context, variables: &VariableFlags) -> Outcome<Self> {
        let project = Self::gather(context, variables, |inputs, around, found| {
            found.extend(saved.fix_variables(inputs));
            around.workspace = saved.workspace.clone();
            Config::load(&mut saved.files.clone(), inputs, around, found)
        })?;
        Ok(Self { warnings: Diagnostics::new(), ..project })
    }

    fn gather(
        context: &Context,
        variables: &VariableFlags,
        load: impl FnOnce(&mut Inputs, &mut Surroundings, &mut Diagnostics) -> Config,
    ) -> Outcome<Self> {
        let mut found = Diagnostics::new();
        let mut inputs = variables.inputs(&mut found);
        let mut around =
            Surroundings { original_dir: context.original_dir.clone(), workspace: workspaces::current()? };
        let config = load(&mut inputs, &mut around, &mut found);
        Self::new(config, inputs, around, found)
    }

    pub fn engine<'a>(
        &'a self,
        providers: &'a Providers,
        reporter: Arc<dyn Reporter>,
        cancel: CancellationToken,
    ) -> Engine<'a> {
        let Self { config, around, .. } = self;
        Engine { config, around, launcher: providers, reporter, parallelism: 10, cancel }
    }

    /// Like [`Self::load`], and asks for the variables that have no value.
    pub async fn load_to_plan(
        context: &Context,
        flags: &RunFlags,
        options: &PlanOptions,
        cancel: &CancellationToken,
    ) -> Outcome<Self> {
        let mut project = Self::load(context, &flags.variables)?;
        if project.config.is_empty() && options.mode != PlanMode::Destroy {
            let detail = "This folder holds no .tf file. To destroy everything in the state, use -destroy.";
            return Err(error("No configuration files", detail));
        }
        if flags.may_ask() {
            project.ask_for_missing(|_| true, cancel).await?;
        }
        Ok(project)
    }

    /// Asks for each variable that passes the test and has neither a value nor a default.
    pub async fn ask_for_missing(
        &mut self,
        is_wanted: fn(&Variable) -> bool,
        cancel: &CancellationToken,
    ) -> Outcome {
        for variable in
            self.config.root().variables.values().filter(|it| it.default.is_none() && is_wanted(it))
        {
            if self.inputs.origin(&variable.name).is_some() {
                continue;
            }
            let question = Question {
                title: &format!("var.{}", variable.name),
                explanation: variable.description.as_deref().unwrap_or_default(),
                is_secret: variable.is_secret(),
            };
            let Some(answer) = question.ask(cancel).await? else { break };
            self.inputs.set(variable.name.clone(), Given::Text(answer), Origin::Prompt);
        }
        Ok(())
    }
}
