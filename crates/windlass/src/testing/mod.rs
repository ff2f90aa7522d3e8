//! Running one test file: its runs in order, and then the destroy of whatever they made.

mod expectations;
pub mod junit;
mod scope;
pub mod scratch;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_config::{Stage, TestFile, TestRun};
use windlass_engine::{Basis, Event, Plan, PlanMode, PlanOptions, Reporter};
use windlass_install::{InstalledModules, data_dir};
use windlass_state::State;
use windlass_syntax::Diagnostics;
use windlass_value::addr::Target;
use windlass_value::{Str, Value};

use self::scope::TestScope;
use self::scratch::Scratch;
use crate::project::Project;
use crate::providers::Providers;
use crate::{Outcome, ui};

/// In order of precedence: several runs together have the greatest status among them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    Fail,
    Error,
}

pub struct Report {
    pub name: Str,
    pub status: Status,
    pub diagnostics: Diagnostics,
    /// With `-verbose`, the plan.
    pub details: String,
}

pub struct Runner<'a> {
    /// The root module, with the values of the command line.
    pub project: &'a Project,
    pub file: &'a TestFile,
    pub is_verbose: bool,
    pub cancel: &'a CancellationToken,
}

/// The state of one module under test, and how to destroy it: as the last run that applied to it was set up.
struct Site {
    source: Option<Str>,
    store: Rc<Scratch>,
    project: Project,
}

struct Silent;

impl Reporter for Silent {
    fn report(&self, _: Event<'_>) {}
}

impl Runner<'_> {
    /// A report for each run, and what went wrong in cleaning up.
    pub async fn run(&self) -> (Vec<Report>, Diagnostics) {
        let (mut reports, mut sites, mut outputs) = (Vec::<Report>::new(), Vec::new(), BTreeMap::new());
        for run in &self.file.runs {
            let mut report = Report {
                name: run.name.clone(),
                status: Status::Skip,
                diagnostics: Diagnostics::new(),
                details: String::new(),
            };
            if !self.cancel.is_cancelled() && reports.iter().all(|it| it.status != Status::Error) {
                let status = self.perform(run, &mut sites, &mut outputs, &mut report).await;
                report.status = report.diagnostics.ok(status).unwrap_or(Status::Error);
            }
            reports.push(report);
        }
        let mut trouble = Diagnostics::new();
        for site in sites.iter().rev() {
            trouble.ok(destroy(site)
                .await
                .map_err(|errors| errors.into_iter().chain(site.store.rescue()).collect::<Diagnostics>()));
        }
        (reports, trouble)
    }

    fn prepare(&self, run: &TestRun, scope: &TestScope<'_>) -> Outcome<Project> {
        let (around, mut inputs) = (self.project.around.clone(), scope.inputs(self.project));
        let config = Stage { file: self.file, run, scope }.load(
            &mut InstalledModules::new(&data_dir()),
            &inputs,
            &around,
        )?;
        inputs.retain(|name| config.root().variables.contains_key(name));
        Project::new(config, inputs, around, Diagnostics::new())
    }

    async fn perform(
        &self,
        run: &TestRun,
        sites: &mut Vec<Site>,
        outputs: &mut BTreeMap<Str, Value>,
        report: &mut Report,
    ) -> Outcome<Status> {
        let scope = TestScope::new(self.project, self.file, run, outputs)?;
        let project = self.prepare(run, &scope)?;
        let source = run.module.as_ref().map(|(source, _)| source.clone());
        let store = match sites.iter().find(|site| site.source == source) {
            Some(site) => site.store.clone(),
            None => Rc::new(Scratch::new(&project)?),
        };
        let (providers, ledger) = (Providers::of(&project)?, store.open()?);
        let engine = project.engine(&providers, Arc::new(Silent), self.cancel.clone());
        let (plan, mut found) =
            engine.plan((ledger.state(), ledger.unfinished()), &project.inputs, &options(run)).await;
        report
            .details
            .extend(plan.iter().filter(|_| self.is_verbose).map(|plan| ui::plan::draw(plan, false)));
        let mut state = ledger.state().clone();
        if run.applies {
            let plan =
                plan.as_ref().ok_or_else(|| expectations::before_apply(run, std::mem::take(&mut found)))?;
            // From here on there may be something to destroy.
            sites.retain(|site| site.source != source);
            sites.push(Site { source, store, project: self.prepare(run, &scope)? });
            let applied = engine.apply(plan, &project.inputs, ledger).await?;
            // A check that fails before the apply may well hold after it.
            found = found.into_iter().filter(|it| it.checked.is_none()).chain(applied.diagnostics).collect();
            state = applied.state;
        }
        report.diagnostics = expectations::settle(run, found)?;

        let planned: Option<&Plan> = plan.as_ref().filter(|_| !run.applies);
        let basis = planned.map_or(Basis::State(&state), Basis::Plan);
        let judge = |module: &dyn windlass_lang::Scope| {
            expectations::assert(run, &scope.around(module, &project), &mut report.diagnostics)
        };
        let status = engine.inspect(basis, &project.inputs, judge).await?;
        let results = results(planned, &state);
        outputs.insert(run.name.clone(), results);
        Ok(status)
    }
}

fn options(run: &TestRun) -> PlanOptions {
    let instance =
        |target: &Target| if let Target::Resource(addr) = target { Some(addr.clone()) } else { None };
    PlanOptions {
        mode: if run.only_refreshes { PlanMode::RefreshOnly } else { PlanMode::Normal },
        skip_refresh: !run.refreshes,
        targets: run.targets.clone(),
        replace: run.replace.iter().filter_map(instance).collect(),
        ..PlanOptions::default()
    }
}

/// The value of `run.NAME`.
fn results(plan: Option<&Plan>, state: &State) -> Value {
    let marked = |value: &Value, is_sensitive: bool| {
        value.clone().marked(if is_sensitive {
            windlass_value::Marks::SENSITIVE
        } else {
            windlass_value::Marks::empty()
        })
    };
    match plan {
        Some(plan) => {
            Value::object(plan.outputs.iter().map(|it| (it.name.clone(), marked(&it.after, it.sensitive))))
        }
        None => Value::object(
            state.outputs.iter().map(|(name, it)| (name.clone(), marked(&it.value, it.sensitive))),
        ),
    }
}

/// Goes on after a first interrupt, since that is when it matters most.
async fn destroy(Site { store, project, .. }: &Site) -> Outcome {
    let (providers, ledger) = (Providers::of(project)?, store.open()?);
    let engine = project.engine(&providers, Arc::new(Silent), CancellationToken::new());
    let options = PlanOptions { mode: PlanMode::Destroy, ..PlanOptions::default() };
    let (plan, errors) = engine.plan((ledger.state(), ledger.unfinished()), &project.inputs, &options).await;
    engine.apply(&plan.ok_or(errors)?, &project.inputs, ledger).await?.diagnostics.into_result(())
}
