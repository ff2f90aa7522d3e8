//! Talking to a provider: a slot of `-parallelism`, progress, and problems placed in the source.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::OwnedSemaphorePermit;
use windlass_config::BoundBody;
use windlass_provider::{Call, Observer, Problem, Problems, Provider};
use windlass_state::{Intent, Recorder, Verb};
use windlass_syntax::{Diagnostic, Diagnostics, Note, Severity};
use windlass_value::addr::{InstanceAddr, InstanceKey, Mode};
use windlass_value::{Marks, Str, Value};

use super::{FrameScope, Phase, Walk};
use crate::graph::ResourceNode;
use crate::mock::Mock;
use crate::{Activity, Event, Outcome, Reporter, Stage};

/// Shorter secrets would match ordinary words, and hiding those would point at them.
const SHORTEST_SECRET: usize = 4;

/// The engine's end of a call. Providers may use it from any thread.
struct Watcher {
    reporter: Arc<dyn Reporter>,
    object: Option<(InstanceAddr, Option<Str>)>,
    state: Mutex<Watched>,
}

#[derive(Default)]
struct Watched {
    activity: Option<Activity>,
    warnings: Vec<Problem>,
    slot: Option<OwnedSemaphorePermit>,
    journal: Option<(Weak<Recorder>, Verb)>,
    /// The provisioner that is running, unless its output is to be hidden.
    provisioner: Option<Str>,
    secrets: Vec<Str>,
}

impl Watcher {
    fn state(&self) -> MutexGuard<'_, Watched> {
        self.state.lock()
    }

    fn report(&self, stage: Stage<&str>) {
        let activity = self.state().activity.unwrap_or(Activity::Plan);
        if let Some((addr, deposed)) = &self.object {
            self.reporter.report(Event { addr, deposed: deposed.as_ref(), activity, stage });
        }
    }

    /// Plugins do not know what is sensitive, and quote their input in errors.
    fn scrubbed(&self, text: &str) -> String {
        self.state()
            .secrets
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(&**secret, "(sensitive value)"))
    }
}

#[async_trait]
impl Observer for Watcher {
    fn warn(&self, warning: Problem) {
        self.state().warnings.push(warning);
    }

    fn progress(&self, status: &str) {
        self.report(Stage::Status(&self.scrubbed(status)));
    }

    fn output(&self, line: &str) {
        let running = self.state().provisioner.clone();
        if let Some(provisioner) = &running {
            self.report(Stage::Output { provisioner: &**provisioner, line: &self.scrubbed(line) });
        }
    }

    fn secrets(&self) -> Vec<Str> {
        self.state().secrets.clone()
    }

    fn only_waiting(&self) {
        self.state().slot = None;
    }

    async fn record(&self, note: &str) -> Result<(), Problems> {
        let journal =
            self.state().journal.as_ref().and_then(|(recorder, verb)| Some((recorder.upgrade()?, *verb)));
        let Some(((recorder, verb), (addr, _))) = journal.zip(self.object.as_ref()) else { return Ok(()) };
        let written = async {
            recorder.intend(addr, Intent { verb, note: Some(note.to_owned()) })?;
            recorder.durable().await
        };
        written.await.map_err(|error| Problem::new("Failed to write the journal", error).into())
    }
}

/// A series of calls about one thing. Its warnings are reported when it is dropped.
pub struct Line<'e> {
    pub walk: &'e Walk<'e>,
    pub call: Call,
    watcher: Arc<Watcher>,
    name: String,
    body: Option<&'e BoundBody>,
}

impl<'e> Line<'e> {
    /// `name` serves where there is no `object`.
    pub fn new(
        walk: &'e Walk<'e>,
        name: String,
        body: Option<&'e BoundBody>,
        object: Option<(InstanceAddr, Option<Str>)>,
    ) -> Self {
        let watcher =
            Arc::new(Watcher { reporter: walk.engine.reporter.clone(), object, state: Mutex::default() });
        Self { walk, call: Call::new(watcher.clone(), walk.engine.cancel.clone()), watcher, name, body }
    }

    /// The configuration as a provider gets it. What was marked is kept out of messages from now on.
    pub fn reveal(&mut self, config: &Value) -> Value {
        fn strings(value: &Value, found: &mut Vec<Str>) {
            found.extend(value.as_shared_str().filter(|text| text.len() >= SHORTEST_SECRET).cloned());
            value.children().for_each(|child| strings(child, found));
        }
        self.call.sensitive_paths = config.marked_paths(Marks::all());
        let secrets = &mut self.watcher.state().secrets;
        self.call
            .sensitive_paths
            .iter()
            .filter_map(|path| path.get(config))
            .for_each(|value| strings(value, secrets));
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        config.unmarked_deep()
    }

    pub fn diagnostic(&self, severity: Severity, problem: &Problem) -> Diagnostic {
        let name =
            self.watcher.object.as_ref().map_or_else(|| self.name.clone(), |(addr, _)| addr.to_string());
        Diagnostic {
            checked: None,
            severity,
            summary: self.watcher.scrubbed(&problem.summary),
            detail: self.watcher.scrubbed(&problem.detail),
            span: self.body.map(|body| body.span_of(&problem.path).clone()),
            notes: vec![Note::Subject(name.to_string())],
        }
    }

    pub fn located<Found>(&self, outcome: Result<Found, impl Into<Problems>>) -> Outcome<Found> {
        outcome.map_err(|problems| {
            problems.into().0.iter().map(|it| self.diagnostic(Severity::Error, it)).collect()
        })
    }

    pub fn report(&self, stage: Stage<&str>) {
        self.watcher.report(stage);
    }

    pub fn start(&self, activity: Activity, id: Option<&str>) {
        self.watcher.state().activity = Some(activity);
        self.report(Stage::Started { id });
    }

    /// Reports how the activity ended.
    pub fn end<Found>(&self, outcome: Outcome<Found>, id: Option<&str>) -> Outcome<Found> {
        self.report(if outcome.is_ok() { Stage::Finished { id } } else { Stage::Failed });
        self.watcher.state().activity = None;
        outcome
    }

    /// Lets the provider add notes to the journal.
    pub fn journal_to(&self, recorder: &Arc<Recorder>, verb: Verb) {
        self.watcher.state().journal = Some((Arc::downgrade(recorder), verb));
    }

    pub fn show_output_of(&self, provisioner: Option<Str>) {
        self.watcher.state().provisioner = provisioner;
    }

    pub fn release_slot(&self) {
        self.watcher.only_waiting();
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.release_slot();
        let warnings = std::mem::take(&mut self.watcher.state().warnings);
        self.walk.report(
            warnings.iter().map(|it| self.diagnostic(Severity::Warning, it)).collect::<Diagnostics>(),
        );
    }
}

/// The calls about one resource object. It holds a slot until it is dropped or only waits.
pub struct Errand<'e> {
    pub line: Line<'e>,
    pub node: &'e ResourceNode<'e>,
    pub provider: Arc<dyn Provider>,
    pub provider_key: InstanceKey,
}

impl<'e> Errand<'e> {
    /// Waits for a slot. Fails quietly if the run is stopping by then.
    pub async fn begin(
        walk: &'e Walk<'e>,
        node: &'e ResourceNode<'e>,
        addr: &InstanceAddr,
        deposed: Option<&Str>,
        provider_key: InstanceKey,
    ) -> Outcome<Self> {
        let provider = match walk.graph.config.doubles.values_for(&node.addr, &node.provider.addr) {
            Some(given) => {
                let real = walk.providers.any(&node.provider.addr.source)?.clone();
                Arc::new(Mock { real, schema: node.schema.clone(), given })
            }
            None => walk.provider_of(node, &provider_key)?,
        };
        let slot =
            walk.slots.clone().acquire_owned().await.ok().filter(|_| !walk.engine.cancel.is_cancelled());
        let mut line =
            Line::new(walk, String::new(), node.body.as_ref(), Some((addr.clone(), deposed.cloned())));
        line.watcher.state().slot = Some(slot.ok_or_else(Diagnostics::new)?);
        line.call.addr = Some(addr.clone());
        line.call.meta = node.meta.clone();
        line.call.interrupted = walk.start.unfinished.get(addr).and_then(|intent| intent.note.clone());
        Ok(Self { line, node, provider, provider_key })
    }

    pub fn type_name(&self) -> &'e str {
        &self.node.addr.resource.type_name
    }

    /// Evaluates the block and has the provider validate it. The result keeps its marks.
    pub async fn configuration(&mut self, scope: &FrameScope<'_>) -> Outcome<Value> {
        let (schema, mode) = (&self.node.schema.block, self.node.addr.resource.mode);
        let Some(body) = &self.node.body else { return Ok(Value::null(schema.ty().clone())) };
        if let Some(span) =
            self.node.self_reference.as_ref().filter(|_| scope.walk.start.phase != Phase::Validate)
        {
            let detail = "A block's configuration cannot refer to the block itself.";
            return Err(Diagnostic::error("Self-referential block", detail).at(span).into());
        }
        let config = body.evaluate(schema, scope)?;
        let revealed = self.line.reveal(&schema.mark_sensitive(&config));
        let mut problems = Problems::default();
        if mode != Mode::Ephemeral && config.deep_marks().contains(Marks::EPHEMERAL) {
            let detail = "Only write-only arguments take ephemeral values, because all others are stored.";
            let stored = schema.without_write_only(&config).marked_paths(Marks::EPHEMERAL);
            problems.0.extend(
                stored.into_iter().map(|path| {
                    Problem::new("Ephemeral value used in non-ephemeral context", detail).at(path)
                }),
            );
        }
        for (name, _) in schema
            .attributes
            .iter()
            .filter(|(name, it)| it.computed && !it.optional && !config.attr(name).is_null())
        {
            let detail = format!("The provider decides {name:?}, so it cannot be set. Remove the argument.");
            problems.0.push(
                Problem::new("Invalid configuration", detail).at(windlass_value::Path::attr(name.clone())),
            );
        }
        self.line.located(problems.into_result())?;
        self.line
            .located(self.provider.validate(&self.line.call, mode, self.type_name(), &revealed).await)?;
        Ok(config)
    }

    /// An error for a broken contract.
    pub fn provider_fault(&self, summary: &str, what: impl std::fmt::Display) -> Diagnostics {
        let source = self.node.provider.addr.source.short();
        let detail =
            format!("{what}.\n\nThis is a fault in the provider {source}. Report it to its maintainers.");
        self.line.diagnostic(Severity::Error, &Problem::new(summary, detail)).into()
    }
}
