//! What all phases share: module instances with their values, and the evaluation of everything but
//! resources. A phase supplies only how a resource instance gets its value.

mod conditions;
mod configure;
mod ephemeral;
mod errand;
mod expand;
mod frame;
mod ignore;
mod objects;
mod propose;
mod scope;
mod values;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::Semaphore;
use windlass_config::{Config, Inputs, ModuleId};
use windlass_provider::Provider;
use windlass_state::Intent;
use windlass_syntax::{Diagnostic, Diagnostics, Span};
use windlass_value::Value;
use windlass_value::addr::{InstanceAddr, InstanceKey, ModuleInstance};

pub use conditions::{Checks, Subject};
pub use errand::Errand;
pub use expand::Each;
pub use frame::Frame;
pub use ignore::{misspelt, without_effect};
pub use objects::{Live, id_of, stored_value};
pub use propose::{Proposal, Request, is_unchanged};
pub use scope::FrameScope;

use crate::graph::{Graph, NodeId};
use crate::providers::Providers;
use crate::{Engine, Outcome, Plan, PlanMode, all_of, dag};

/// Bounds the memory that the instances of one block take while they wait for a provider.
const INSTANCES_AT_ONCE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Validate,
    Plan(PlanMode),
    Apply(PlanMode),
}

impl Phase {
    /// Whether resources are as the configuration says, so that everything that follows from them can be expected to hold.
    pub fn is_normal(self) -> bool {
        matches!(self, Self::Plan(PlanMode::Normal) | Self::Apply(PlanMode::Normal))
    }
}

/// What a phase starts from.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub phase: Phase,
    pub inputs: &'a Inputs,
    pub timestamp: Option<&'a str>,
    /// Whether unknown instances are put off, and not an error.
    pub converge: bool,
    pub unfinished: &'a BTreeMap<InstanceAddr, Intent>,
}

type Seed = (NodeId, InstanceKey, Value);

pub struct Walk<'a> {
    pub engine: &'a Engine<'a>,
    pub graph: &'a Graph<'a>,
    pub providers: &'a Providers<'a>,
    pub start: Start<'a>,
    pub root: Rc<Frame>,
    pub checks: Checks,
    /// The `count`, `for_each` and `enabled` expressions that were put off as unknown, each with its module.
    pub unexpanded: RefCell<HashSet<(ModuleId, Span)>>,
    /// Resource values for module instances that are yet to be opened.
    seeds: RefCell<HashMap<ModuleInstance, Vec<Seed>>>,
    /// By module.
    frames: RefCell<Vec<Vec<Rc<Frame>>>>,
    by_addr: RefCell<HashMap<ModuleInstance, Rc<Frame>>>,
    configured: RefCell<HashMap<(NodeId, InstanceKey), Arc<dyn Provider>>>,
    opened: RefCell<Vec<ephemeral::Opened>>,
    census: expand::Census,
    slots: Arc<Semaphore>,
    diagnostics: RefCell<Diagnostics>,
}

impl<'a> Walk<'a> {
    pub fn new(
        engine: &'a Engine<'a>,
        graph: &'a Graph<'a>,
        providers: &'a Providers<'a>,
        start: Start<'a>,
    ) -> Self {
        let root = Frame::new(graph, Config::ROOT, ModuleInstance::default(), None, Each::default());
        let walk = Self {
            engine,
            graph,
            providers,
            start,
            root: root.clone(),
            checks: Checks::default(),
            unexpanded: RefCell::default(),
            seeds: RefCell::default(),
            frames: RefCell::new(vec![Vec::new(); graph.names.len()]),
            by_addr: RefCell::default(),
            configured: RefCell::default(),
            opened: RefCell::default(),
            census: expand::Census::default(),
            slots: Arc::new(Semaphore::new(engine.parallelism.clamp(1, Semaphore::MAX_PERMITS))),
            diagnostics: RefCell::default(),
        };
        walk.register(&root);
        walk
    }

    fn register(&self, frame: &Rc<Frame>) {
        for (id, key, value) in self.seeds.borrow_mut().remove(&frame.addr).unwrap_or_default() {
            frame.set_instance(&self.graph.nodes[id], key, value);
        }
        self.frames.borrow_mut()[frame.module].push(frame.clone());
        self.by_addr.borrow_mut().insert(frame.addr.clone(), frame.clone());
    }

    /// Gives a resource instance a value, now or when its module instance is opened.
    pub fn seed(&self, id: NodeId, addr: &InstanceAddr, value: Value) {
        match self.frame_at(addr.module()) {
            Some(frame) => frame.set_instance(&self.graph.nodes[id], addr.key.clone(), value),
            None => self.seeds.borrow_mut().entry(addr.module().clone()).or_default().push((
                id,
                addr.key.clone(),
                value,
            )),
        }
    }

    /// Gives every instance the value that the plan has for it.
    pub fn seed_from(&self, plan: &Plan) {
        let kept = plan
            .changes
            .iter()
            .filter(|change| !change.after.is_null())
            .map(|change| (&change.addr, &change.after));
        for (addr, value) in kept.chain(plan.values.iter().map(|(addr, value)| (addr, value))) {
            if let Some(id) = self.graph.declared_node(&addr.parent.block()) {
                self.seed(id, addr, value.clone());
            }
        }
    }

    /// The instances of the module that a node is in.
    pub fn frames_of(&self, id: NodeId) -> Vec<Rc<Frame>> {
        self.frames.borrow()[self.graph.nodes[id].module].clone()
    }

    pub fn frame_at(&self, addr: &ModuleInstance) -> Option<Rc<Frame>> {
        self.by_addr.borrow().get(addr).cloned()
    }

    pub fn module_instances(&self) -> Vec<ModuleInstance> {
        self.frames.borrow().iter().flatten().map(|frame| frame.addr.clone()).collect()
    }

    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.diagnostics.borrow_mut().extend(diagnostics.into());
    }

    /// Does a node's work unless the run is stopping, keeps its errors, and says whether it succeeded.
    pub async fn attempt(&self, work: impl Future<Output = Outcome>) -> bool {
        !self.engine.cancel.is_cancelled() && work.await.map_err(|errors| self.report(errors)).is_ok()
    }

    /// Ends the walk. If it is not complete, either something was put off or an error says why.
    pub async fn finish(&self, is_complete: bool) -> Diagnostics {
        self.close_ephemerals().await;
        let mut diagnostics = self.diagnostics.take();
        let is_explained = diagnostics.has_errors() || !self.unexpanded.borrow().is_empty();
        if !is_complete && (self.engine.cancel.is_cancelled() || !is_explained) {
            diagnostics.push(Diagnostic::error("Interrupted", "The run stopped before everything was done."));
        }
        diagnostics
    }
}

/// Does the work for every item, overlapping where it waits, and fails if any does.
pub async fn for_all<Item, Work: Future<Output = Outcome>>(
    items: impl IntoIterator<Item = Item>,
    work: impl FnMut(Item) -> Work,
) -> Outcome {
    let (mut running, mut failures) = (FuturesUnordered::new(), Vec::new());
    for each in items.into_iter().map(work) {
        failures.extend(dag::begin(&mut running, each).await.filter(Result::is_err));
        if running.len() >= INSTANCES_AT_ONCE {
            failures.extend(running.next().await.filter(Result::is_err));
        }
    }
    failures.extend(running.collect::<Vec<_>>().await);
    all_of(failures)
}
