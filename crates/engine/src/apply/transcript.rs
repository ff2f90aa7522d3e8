//! Keeping an apply's events in the order in which they happened.
//!
//! A change is reported complete only once it is safe, and its dependants do not wait for that. So that
//! none seems to start too early, whatever follows such a report is held back with it.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use windlass_state::Recorder;
use windlass_value::Str;
use windlass_value::addr::InstanceAddr;

use crate::{Activity, Event, Reporter, Stage};

pub struct Transcript {
    reporter: Arc<dyn Reporter>,
    /// Unless it is empty, it begins with a completion.
    held: Mutex<VecDeque<Held>>,
}

struct Held {
    addr: InstanceAddr,
    deposed: Option<Str>,
    activity: Activity,
    stage: Stage<Box<str>>,
    is_completion: bool,
}

impl Held {
    fn of(Event { addr, deposed, activity, stage }: Event<'_>, is_completion: bool) -> Self {
        let stage = stage.map(|text| (*text).into());
        Self { addr: addr.clone(), deposed: deposed.cloned(), activity, stage, is_completion }
    }

    fn report_to(&self, reporter: &dyn Reporter) {
        let Self { addr, deposed, activity, stage, .. } = self;
        reporter.report(Event {
            addr,
            deposed: deposed.as_ref(),
            activity: *activity,
            stage: stage.map(|it| &**it),
        });
    }
}

impl Transcript {
    pub fn new(reporter: Arc<dyn Reporter>) -> Arc<Self> {
        Arc::new(Self { reporter, held: Mutex::default() })
    }

    fn held(&self) -> MutexGuard<'_, VecDeque<Held>> {
        self.held.lock()
    }

    /// Reports the end of a change whose result the recorder has been given.
    pub fn complete(self: &Arc<Self>, recorder: &Recorder, event: Event<'_>) {
        self.held().push_back(Held::of(event, true));
        let transcript = self.clone();
        recorder.when_safe(move || {
            let mut held = transcript.held();
            let mut next = held.pop_front();
            while let Some(event) = next {
                event.report_to(&*transcript.reporter);
                next = held.pop_front_if(|it| !it.is_completion);
            }
        });
    }

    /// Reports what is left, but for the completions that never became safe.
    pub fn close(&self) {
        self.held().drain(..).filter(|it| !it.is_completion).for_each(|it| it.report_to(&*self.reporter));
    }
}

impl Reporter for Transcript {
    fn report(&self, event: Event<'_>) {
        let mut held = self.held();
        if held.is_empty() { self.reporter.report(event) } else { held.push_back(Held::of(event, false)) }
    }
}
