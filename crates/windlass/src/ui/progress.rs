//! What the engine is doing: a line for each step, and on a terminal a live list of what is under way.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::{Mutex, MutexGuard};
use windlass_engine::{Activity, Event, Reporter, Stage};
use windlass_value::Str;
use windlass_value::addr::InstanceAddr;

use super::{BOLD, FAINT, inert, paint, put};

const TICK: Duration = Duration::from_millis(80);
const REMINDER: Duration = Duration::from_secs(10);
const MOST_LIVE_LINES: usize = 12;

pub struct Progress {
    is_concise: bool,
    board: Mutex<Board>,
}

struct Board {
    /// Written once a tick, so that a fast run is not slowed by its own report.
    unwritten: String,
    running: BTreeMap<Subject, Running>,
    live: ProgressBar,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Subject(InstanceAddr, Option<Str>);

struct Running {
    activity: Activity,
    since: Instant,
    reminders: u32,
    status: String,
}

impl Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)?;
        self.1.iter().try_for_each(|key| write!(out, " (deposed object {key})"))
    }
}

/// What is said while an activity lasts, and when it is complete.
pub fn words(activity: Activity) -> (&'static str, Option<&'static str>) {
    match activity {
        Activity::Refresh => ("Refreshing state", None),
        Activity::Plan => ("Planning", None),
        Activity::Import => ("Preparing import", None),
        Activity::Read => ("Reading", Some("Read")),
        Activity::Create => ("Creating", Some("Creation")),
        Activity::Update => ("Modifying", Some("Modifications")),
        Activity::Destroy => ("Destroying", Some("Destruction")),
        Activity::Forget => ("Forgetting", Some("Removal from state")),
        Activity::Open => ("Opening", Some("Open")),
        Activity::Close => ("Closing", Some("Close")),
    }
}

fn elapsed(since: Instant) -> String {
    match since.elapsed().as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m{}s", seconds / 60, seconds % 60),
    }
}

fn id_suffix(id: Option<&str>) -> impl Display {
    fmt::from_fn(move |out| id.iter().try_for_each(|id| write!(out, " [id={}]", inert(id))))
}

impl Progress {
    pub fn start(is_concise: bool) -> Arc<Self> {
        let style =
            ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let live = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout()).with_style(style);
        let board = Mutex::new(Board { unwritten: String::new(), running: BTreeMap::new(), live });
        let progress = Arc::new(Self { is_concise, board });
        let weak = Arc::downgrade(&progress);
        tokio::spawn(async move {
            while let Some(progress) = tick_after_pause(&weak).await {
                progress.board().tick();
            }
        });
        progress
    }

    /// Writes what is pending and clears the live list, so that something else can be shown.
    pub fn settle(&self) {
        let mut board = self.board();
        board.running.clear();
        board.tick();
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock()
    }
}

async fn tick_after_pause(progress: &Weak<Progress>) -> Option<Arc<Progress>> {
    tokio::time::sleep(TICK).await;
    progress.upgrade()
}

impl Board {
    fn tick(&mut self) {
        let Self { unwritten, running, live } = self;
        if live.is_hidden() {
            for (subject, it) in
                running.iter_mut().filter(|(_, it)| it.since.elapsed() > REMINDER * (it.reminders + 1))
            {
                it.reminders += 1;
                let doing = words(it.activity).0.to_lowercase();
                put!(
                    *unwritten,
                    "{subject}: Still {doing}... [{} elapsed]{}\n",
                    elapsed(it.since),
                    it.status
                );
            }
        } else {
            let line = |(subject, it): (&Subject, &Running)| {
                format!("  {subject}: {} {}{}", words(it.activity).0, elapsed(it.since), it.status)
            };
            let more =
                running.len().checked_sub(MOST_LIVE_LINES + 1).map(|more| format!("  and {} more", more + 1));
            let lines: Vec<_> = running.iter().take(MOST_LIVE_LINES).map(line).chain(more).collect();
            let message =
                if lines.is_empty() { String::new() } else { paint(FAINT, lines.join("\n")).to_string() };
            if message.is_empty() && !live.message().is_empty() {
                live.set_message("");
                live.finish_and_clear();
            } else if !message.is_empty() {
                live.reset();
                live.set_message(message);
            }
        }
        if !unwritten.is_empty() {
            let write = || super::print(unwritten);
            if live.message().is_empty() {
                write()
            } else {
                live.suspend(write)
            }
            unwritten.clear();
        }
    }
}

impl Reporter for Progress {
    fn report(&self, Event { addr, deposed, activity, stage }: Event<'_>) {
        let is_change =
            matches!(activity, Activity::Create | Activity::Update | Activity::Destroy | Activity::Forget);
        if self.is_concise && !is_change {
            return;
        }
        let (subject, (doing, done)) = (Subject(addr.clone(), deposed.cloned()), words(activity));
        let mut board = self.board();
        let Board { unwritten, running, .. } = &mut *board;
        let mut say = |line: fmt::Arguments<'_>| {
            put!(*unwritten, "{}\n", paint(BOLD, format_args!("{subject}: {line}")))
        };
        match stage {
            Stage::Started { id } => {
                if activity != Activity::Plan {
                    say(format_args!("{doing}...{}", id_suffix(id)));
                }
                running.insert(
                    subject,
                    Running { activity, since: Instant::now(), reminders: 0, status: String::new() },
                );
            }
            Stage::Status(status) => {
                running
                    .get_mut(&subject)
                    .into_iter()
                    .for_each(|it| it.status = format!(" ({})", inert(status)));
            }
            Stage::Provisioning { provisioner } => say(format_args!("Provisioning with '{provisioner}'...")),
            Stage::Output { provisioner, line } => {
                put!(*unwritten, "{subject} ({provisioner}): {}\n", inert(line))
            }
            Stage::Finished { id } => {
                let since = running.remove(&subject).map_or_else(Instant::now, |it| it.since);
                done.iter().for_each(|done| {
                    say(format_args!("{done} complete after {}{}", elapsed(since), id_suffix(id)))
                });
            }
            Stage::Provisioned { .. } => {}
            Stage::Failed => drop(running.remove(&subject)),
        }
    }
}
