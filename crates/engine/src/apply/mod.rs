//! Carrying out a plan, in the order that `order` gives.

mod destroy;
mod make;
mod provision;
mod transcript;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use futures::FutureExt;
use windlass_config::{Config, Given, Inputs, Origin};
use windlass_state::{Instance, Intent, Ledger, Output, Recorder, State, StateError, Verb};
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{InstanceAddr, Mode, ModuleInstance, ResourceAddr};
use windlass_value::{Marks, Str, Value};

use self::transcript::Transcript;
use crate::graph::{Graph, NodeId, Purpose, ResourceNode};
use crate::order::{Order, Part, Task};
use crate::walk::{Errand, Frame, FrameScope, Phase, Start, Walk, for_all};
use crate::{Action, Activity, Change, Engine, Event, Outcome, Plan, PlanMode, Stage};

/// What was done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub imported: usize,
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub forgotten: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.imported += other.imported;
        self.added += other.added;
        self.changed += other.changed;
        self.destroyed += other.destroyed;
        self.forgotten += other.forgotten;
    }
}

pub struct Applied {
    pub state: State,
    pub tally: Tally,
    pub diagnostics: Diagnostics,
    /// Set if `state` could not be stored.
    pub unsaved: Option<StateError>,
}

struct Applier<'a> {
    walk: Walk<'a>,
    plan: &'a Plan,
    recorder: &'a Arc<Recorder>,
    transcript: &'a Arc<Transcript>,
    state: RefCell<State>,
    tally: Cell<Tally>,
    each_values: RefCell<HashMap<InstanceAddr, Value>>,
    /// Where `create_before_destroy` has put each object that it replaced.
    deposed: RefCell<HashMap<InstanceAddr, Str>>,
}

/// One operation on one object.
#[derive(Clone, Copy)]
struct Job<'a> {
    id: NodeId,
    node: &'a ResourceNode<'a>,
    change: &'a Change,
    /// Whether what it makes is stored as `create_before_destroy`.
    creates_first: bool,
}

impl Engine<'_> {
    /// Applies a plan to the state it was made from. `inputs` serve for ephemeral variables.
    pub async fn apply(&self, plan: &Plan, inputs: &Inputs, ledger: Ledger) -> Outcome<Applied> {
        let mut inputs = inputs.clone();
        plan.variables
            .iter()
            .for_each(|(name, value)| inputs.set(name.clone(), Given::Value(value.clone()), Origin::Plan));
        let unfinished = ledger.unfinished().clone();
        let start = Start {
            phase: Phase::Apply(plan.options.mode),
            inputs: &inputs,
            timestamp: Some(&plan.timestamp),
            converge: false,
            unfinished: &unfinished,
        };
        // The plan has already given any warnings about the configuration.
        let (graph, providers) =
            Graph::build(self, Purpose::Run, &plan.prior_state, &[], &mut Diagnostics::new()).await?;
        let order = Order::new(&graph, plan)?;
        let recorder = Arc::new(ledger.begin(&plan.prior_state).map_err(not_recorded)?);

        let transcript = Transcript::new(self.reporter.clone());
        let engine = Engine { reporter: transcript.clone(), cancel: self.cancel.clone(), ..*self };
        let applier = Applier {
            transcript: &transcript,
            walk: Walk::new(&engine, &graph, &providers, start),
            plan,
            recorder: &recorder,
            state: RefCell::new(plan.prior_state.clone()),
            tally: Cell::default(),
            each_values: RefCell::default(),
            deposed: RefCell::default(),
        };
        applier.walk.seed_from(plan);
        let work = order.dag.run(|id| {
            order.tasks.get(&id).map(|task| {
                applier
                    .walk
                    .attempt(applier.perform(*task, order.creates_first.get(id) == Some(&true)).boxed_local())
            })
        });
        let on_signal = async {
            self.cancel.cancelled().await;
            recorder.save_soon();
            std::future::pending().await
        };
        let is_complete = tokio::select! { is_complete = work => is_complete, never = on_signal => never };
        let diagnostics = applier.walk.finish(is_complete).await;
        let (state, tally) = (applier.final_state(is_complete), applier.tally.get());
        drop(applier);
        let settles_all = is_complete && !plan.is_partial() && plan.options.mode != PlanMode::RefreshOnly;
        let unsaved = Arc::into_inner(recorder).map_or_else(
            || Some(StateError::JournalFailed("a provider is still writing to it".into())),
            |recorder| recorder.finish(state.clone(), settles_all).err(),
        );
        transcript.close();
        Ok(Applied { state, tally, diagnostics, unsaved })
    }
}

fn not_recorded(error: StateError) -> Diagnostics {
    Diagnostic::error("Failed to record state", format!("Nothing more is changed, because {error}.")).into()
}

fn inconsistent(addr: &dyn std::fmt::Display) -> Diagnostics {
    let detail = format!(
        "The plan has {addr}, but the configuration no longer gives that instance. Something it reads has changed: plan again."
    );
    Diagnostic::error("Inconsistent plan", detail).into()
}

impl Applier<'_> {
    async fn perform(&self, task: Task<'_>, creates_first: bool) -> Outcome {
        let (id, change, part) = match task {
            Task::Evaluate(id) => return self.walk.evaluate_node(id).await,
            Task::Expand(id, module) => return self.expand(id, module).await,
            Task::Operation(id, change, part) => (id, change, part),
        };
        let job = Job {
            id,
            node: self.walk.graph.resource(id).ok_or_else(Diagnostics::new)?,
            change,
            creates_first,
        };
        match part {
            Part::Make | Part::Confirm => self.make(job).await,
            Part::Destroy | Part::DestroyLast => self.destroy(job).await,
            Part::Forget => self.forget(job),
        }
    }

    fn frame(&self, module: &ModuleInstance) -> Outcome<Rc<Frame>> {
        self.walk.frame_at(module).ok_or_else(|| inconsistent(module))
    }

    async fn expand(&self, id: NodeId, module: &ModuleInstance) -> Outcome {
        let Some((node, block)) = self.walk.graph.resource(id).and_then(|node| Some((node, node.block?)))
        else {
            return Ok(());
        };
        let (frame, parent) =
            (self.frame(module)?, ResourceAddr { module: module.clone(), resource: block.addr.clone() });
        let scope = FrameScope::new(&self.walk, &frame);
        let instances = scope.expand(&block.repetition)?.unwrap_or_default();
        if block.addr.mode != Mode::Ephemeral {
            self.each_values.borrow_mut().extend(
                instances.into_iter().filter_map(|each| Some((parent.instance(each.key), each.value?))),
            );
            return Ok(());
        }
        for_all(&instances, |each| {
            let (scope, addr) = (scope.with_each(each), parent.instance(each.key.clone()));
            async move {
                let value = scope.open(node, &addr, false).await?;
                scope.frame.set_instance(&self.walk.graph.nodes[id], addr.key, value);
                Ok(())
            }
        })
        .await
    }

    fn instance(&self, job: Job<'_>) -> Instance {
        self.state.borrow().instance(&job.change.addr).cloned().unwrap_or_default()
    }

    /// Notes in the journal that the provider is about to be called.
    fn intend(&self, job: Job<'_>, errand: &Errand<'_>, verb: Verb) -> Outcome {
        errand.line.journal_to(self.recorder, verb);
        let intent = Intent { verb, note: errand.line.call.interrupted.clone() };
        self.recorded(self.recorder.intend(&job.change.addr, intent))
    }

    /// Edits the instance in state and in the journal.
    fn settle(&self, job: Job<'_>, edit: impl FnOnce(&mut Instance)) -> Outcome {
        let (Change { addr, provider, .. }, mut instance) = (job.change, self.instance(job));
        edit(&mut instance);
        self.state.borrow_mut().put(addr, provider, instance.clone());
        self.recorded(self.recorder.settle(addr, provider, instance))
    }

    /// What cannot be recorded must not be done, so a failing journal stops the run.
    fn recorded(&self, outcome: Result<(), StateError>) -> Outcome {
        outcome.map_err(not_recorded).inspect_err(|_| self.walk.engine.cancel.cancel())
    }

    fn complete(&self, job: Job<'_>, deposed: Option<&Str>, activity: Activity, id: Option<&str>) {
        let addr = &job.change.addr;
        self.transcript
            .complete(self.recorder, Event { addr, deposed, activity, stage: Stage::Finished { id } });
        self.count(|tally| match activity {
            Activity::Create => &mut tally.added,
            Activity::Destroy => &mut tally.destroyed,
            Activity::Forget => &mut tally.forgotten,
            _ => &mut tally.changed,
        });
    }

    fn count(&self, counter: impl FnOnce(&mut Tally) -> &mut usize) {
        let mut tally = self.tally.get();
        *counter(&mut tally) += 1;
        self.tally.set(tally);
    }

    fn final_state(&self, is_complete: bool) -> State {
        let (graph, mut state) = (self.walk.graph, self.state.take());
        let is_destroy = self.plan.options.mode == PlanMode::Destroy;
        for change in &self.plan.outputs {
            let node = graph.names[Config::ROOT].outputs.get(&*change.name).map(|id| &graph.nodes[*id]);
            let value = match node.and_then(|node| self.walk.root.value(node)) {
                Some(value) if change.after.is_wholly_known() => change.after.clone().marked(value.marks()),
                Some(value) => value.unknowns_as_null(),
                None if change.action == Action::Delete && (is_complete || !is_destroy) => Value::NULL,
                // What the plan knew stands, even if something that the output waits for has failed.
                None if change.after.is_wholly_known() && !is_destroy => {
                    let is_sensitive =
                        graph.config.root().outputs.get(&change.name).is_some_and(|it| it.sensitive);
                    change.after.clone().marked(if is_sensitive { Marks::SENSITIVE } else { Marks::empty() })
                }
                None => continue,
            };
            let foreign = state.outputs.remove(&change.name).map(|output| output.foreign).unwrap_or_default();
            if !value.is_null() {
                state.outputs.insert(
                    change.name.clone(),
                    Output { value: value.unmarked_deep(), sensitive: value.is_sensitive(), foreign },
                );
            }
        }
        state.checks = if is_destroy { Vec::new() } else { self.walk.checks.results(&self.plan.checks) };
        if is_destroy && is_complete && !self.plan.options.is_partial() {
            let read: Vec<_> = state
                .instances()
                .map(|(addr, _)| addr)
                .filter(|addr| addr.resource().mode == Mode::Data)
                .collect();
            read.iter().for_each(|addr| drop(state.take(addr)));
        }
        state
    }
}
