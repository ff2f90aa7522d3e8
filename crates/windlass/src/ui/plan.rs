//! A plan, for people.

use std::fmt::{self, Display};

use windlass_engine::{Action, Change, Deferral, Plan, PlanMode, Reason, Tally};
use windlass_provider::ObjectChange;
use windlass_value::addr::{InstanceKey, Mode, Resource};
use windlass_value::{Marks, Value};

use super::diff::{Drawing, Mark, Pair, Place, Row};
use super::{BOLD, CYAN, FAINT, GREEN, RED, YELLOW, inert, paint, put};
use crate::json::stream;

const LEGEND: [(Action, &str); 7] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place"),
    (Action::Delete, "destroy"),
    (Action::DeleteThenCreate, "destroy and then create replacement"),
    (Action::CreateThenDelete, "create replacement and then destroy"),
    (Action::Read, "read (data resources)"),
    (Action::Forget, "forget"),
];

pub fn show(plan: &Plan, show_sensitive: bool) {
    if stream::is_on() { stream::planned(plan) } else { super::print(&draw(plan, show_sensitive)) }
}

pub fn draw(plan: &Plan, show_sensitive: bool) -> String {
    let mut sheet = Sheet { out: String::new(), plan, show_sensitive };
    sheet.drift();
    sheet.changes();
    sheet.outputs();
    sheet.deferred();
    if !plan.has_changes() && plan.deferred.is_empty() {
        let verdict = match plan.options.mode {
            PlanMode::Normal => "Your infrastructure matches the configuration.",
            PlanMode::RefreshOnly => "Your infrastructure still matches the configuration.",
            PlanMode::Destroy => "No objects need to be destroyed.",
        };
        put!(sheet.out, "\n{} {}\n", paint(GREEN.bold(), "No changes."), paint(BOLD, verdict));
    }
    sheet.out
}

/// `1 to add, 0 to change, 0 to destroy`.
pub fn figures(tally: Tally) -> String {
    let figures = [
        (tally.imported, "import", false),
        (tally.added, "add", true),
        (tally.changed, "change", true),
        (tally.destroyed, "destroy", true),
        (tally.forgotten, "forget", false),
    ];
    let figures = figures.iter().filter(|(count, _, always)| *count > 0 || *always);
    figures.map(|(count, verb, _)| format!("{count} to {verb}")).collect::<Vec<_>>().join(", ")
}

struct Sheet<'a> {
    out: String,
    plan: &'a Plan,
    show_sensitive: bool,
}

fn sign(action: Action) -> impl Display {
    let (minus, plus) = (paint(RED, '-'), paint(GREEN, '+'));
    fmt::from_fn(move |out| match action {
        Action::NoOp => Mark::Same.fmt(out),
        Action::Create => Mark::Added.fmt(out),
        Action::Update => Mark::Changed.fmt(out),
        Action::Delete => Mark::Removed.fmt(out),
        Action::DeleteThenCreate => write!(out, "{minus}/{plus}"),
        Action::CreateThenDelete => write!(out, "{plus}/{minus}"),
        Action::Read => write!(out, " {}", paint(CYAN, "<=")),
        Action::Forget => write!(out, "  {}", paint(RED, '.')),
    })
}

/// `resource "type" "name"`.
pub fn header(resource: &Resource) -> String {
    let keyword = if resource.mode == Mode::Managed { "resource" } else { resource.mode.keyword() };
    format!("{keyword} \"{}\" \"{}\"", resource.type_name, resource.name)
}

fn fate(change: &Change) -> String {
    let replaced = paint(RED.bold(), "replaced");
    match (change.action, change.reason) {
        (Action::NoOp, _) if change.moved_from.is_some() => "has moved".into(),
        (Action::NoOp, _) => "will be imported".into(),
        (Action::Create, _) => "will be created".into(),
        (Action::Read, _) => "will be read during apply".into(),
        (Action::Update, _) => "will be updated in-place".into(),
        (Action::Delete, _) => format!("will be {}", paint(RED.bold(), "destroyed")),
        (Action::Forget, _) => {
            format!("will be removed from the state {}", paint(RED.bold(), "but will not be destroyed"))
        }
        (_, Some(Reason::ReplaceBecauseTainted)) => format!("is tainted, so it must be {replaced}"),
        (_, Some(Reason::ReplaceByRequest)) => format!("will be {replaced}, as requested"),
        (_, Some(Reason::ReplaceByTriggers)) => {
            format!("will be {replaced} due to changes in replace_triggered_by")
        }
        _ => format!("must be {replaced}"),
    }
}

fn remarks(change: &Change) -> impl Iterator<Item = String> {
    let addr = &change.addr;
    let reason = change.reason.and_then(|reason| {
        Some(match reason {
            Reason::ReadBecauseConfigUnknown => "config refers to values not yet known".into(),
            Reason::ReadBecauseDependencyPending => {
                "depends on a resource or a module with changes pending".into()
            }
            Reason::ReadBecauseCheckNested => "config will be reloaded to verify a check block".into(),
            Reason::DeleteBecauseNoResourceConfig | Reason::DeleteBecauseNoMoveTarget => {
                format!("because {} is not in configuration", addr.resource())
            }
            Reason::DeleteBecauseNoModule => format!("because {} is not in configuration", addr.module()),
            Reason::DeleteBecauseCountIndex => {
                format!("because index {} is out of range for count", addr.key)
            }
            Reason::DeleteBecauseEachKey => format!("because key {} is not in for_each map", addr.key),
            Reason::DeleteBecauseEnabledFalse => "because enabled is false".into(),
            Reason::DeleteBecauseWrongRepetition => match addr.key {
                InstanceKey::None => "because resource uses count or for_each".into(),
                InstanceKey::Index(_) => "because resource does not use count".into(),
                InstanceKey::Name(_) => "because resource does not use for_each".into(),
            },
            _ => return None,
        })
    });
    let destroys_import = change.importing.is_some() && change.action.is_replace();
    [
        reason,
        change
            .deposed
            .as_ref()
            .map(|_| "left over from a partially-failed replacement of this instance".into()),
        change.moved_from.as_ref().map(|from| format!("moved from {from}")),
        change.importing.as_ref().map(|key| format!("imported from {key}")),
        destroys_import.then(|| paint(YELLOW, "this will destroy the imported object").to_string()),
    ]
    .into_iter()
    .flatten()
}

/// Whether two values differ only in how they say "not set", as the legacy SDK's do after a first refresh.
fn is_respelling(before: &Value, after: &Value) -> bool {
    let is_blank = |it: &Value| {
        it.is_null()
            || it.as_str() == Some("")
            || (it.as_fields().is_some() || it.as_items().is_some()) && it.children().next().is_none()
    };
    let has_same_parts =
        before.children().count() == after.children().count() && before.children().next().is_some();
    let are_respelt = || {
        before
            .steps()
            .zip(after.steps())
            .all(|((old, before), (new, after))| old == new && is_respelling(before, after))
    };
    (is_blank(before) && is_blank(after))
        || if has_same_parts { are_respelt() } else { before.same_as(after) }
}

impl Sheet<'_> {
    fn drift(&mut self) {
        let is_refresh = self.plan.options.mode == PlanMode::RefreshOnly;
        let shown: Vec<_> = self
            .plan
            .drift
            .iter()
            .filter(|it| is_refresh || (self.plan.is_relevant(it) && !is_respelling(&it.before, &it.after)))
            .collect();
        if shown.is_empty() || !self.plan.has_changes() {
            return;
        }
        put!(
            self.out,
            "\n{} {}\n",
            paint(CYAN.bold(), "Note:"),
            paint(BOLD, "Objects have changed outside of windlass")
        );
        for change in shown {
            let fate = match change.action {
                Action::Delete => "has been deleted",
                Action::NoOp => "has moved",
                _ => "has changed",
            };
            self.resource(change, fate);
        }
        self.out.push_str(match is_refresh {
            true => "\nApplying this refresh-only plan records these changes in the state, and changes no object.\n",
            false => "\nThe plan may undo these changes, or respond to them.\n",
        });
    }

    fn changes(&mut self) {
        let shown: Vec<_> = self.plan.changes.iter().filter(|change| change.is_visible()).collect();
        if shown.is_empty() {
            return;
        }
        let used: Vec<_> =
            LEGEND.iter().filter(|(action, _)| shown.iter().any(|it| it.action == *action)).collect();
        if !used.is_empty() {
            self.out.push_str("\nResource actions are indicated with the following symbols:\n");
        }
        used.iter().for_each(|(action, meaning)| put!(self.out, "{} {meaning}\n", sign(*action)));
        self.out.push_str("\nwindlass will perform the following actions:\n");
        shown.iter().for_each(|change| self.resource(change, &fate(change)));
        put!(self.out, "\n{} {}.\n", paint(BOLD, "Plan:"), figures(self.plan.tally()));
    }

    fn shown(&self, value: Value) -> Value {
        if self.show_sensitive { value.unmarked_deep() } else { value }
    }

    fn resource(&mut self, change: &Change, fate: &str) {
        put!(self.out, "\n  {}", paint(BOLD, format_args!("# {}", change.addr)));
        change.deposed.iter().for_each(|key| put!(self.out, " (deposed object {key})"));
        put!(self.out, " {fate}\n");
        remarks(change).for_each(|remark| put!(self.out, "  # ({remark})\n"));
        put!(self.out, "{} {} {{", sign(change.action), header(change.addr.resource()));

        let [before, after] = change.masked_values().map(|value| self.shown(value));
        let is_forgotten = change.action == Action::Forget;
        let pair = Pair::of(&before, if is_forgotten { &before } else { &after });
        if let Some(schema) = self.plan.schemas.get(&change.provider.source, change.addr.resource()) {
            let place = Place::default().showing_all(change.importing.is_some() || is_forgotten);
            Drawing::new(&mut self.out, &change.replace_paths).body(pair, &schema.block, place);
        }
        self.objects(&change.object_changes);
        self.out.push_str("\n    }\n");
    }

    /// What the resource manages: added and removed objects by name, changed ones field by field.
    fn objects(&mut self, objects: &[ObjectChange]) {
        if objects.is_empty() {
            return;
        }
        let mark = |it: &ObjectChange| match (it.before.is_null(), it.after.is_null()) {
            (true, false) => Mark::Added,
            (false, true) => Mark::Removed,
            _ => Mark::Changed,
        };
        let [added, changed, removed] = [Mark::Added, Mark::Changed, Mark::Removed]
            .map(|kind| objects.iter().filter(|it| mark(it) == kind).count());
        put!(self.out, "\n\n        # Objects: {added} to add, {changed} to change, {removed} to remove");
        for object in objects {
            let [before, after] = [&object.before, &object.after].map(|value| self.shown(value.clone()));
            let (pair, mut drawing) = (Pair::of(&before, &after), Drawing::new(&mut self.out, &[]));
            drawing.line(1, mark(object));
            put!(drawing.out, "{}", paint(BOLD, inert(&object.name)));
            object
                .note
                .iter()
                .for_each(|note| put!(drawing.out, " {}", paint(FAINT, format_args!("({})", inert(note)))));
            if pair.mark() == Mark::Changed {
                drawing.out.push(' ');
                drawing.value(pair, Place::at_depth(1));
            }
        }
    }

    fn deferred(&mut self) {
        if !self.plan.deferred.is_empty() {
            put!(self.out, "\n{}\n", paint(BOLD, "Deferred to a later round:"));
        }
        for deferral in &self.plan.deferred {
            match deferral {
                Deferral::Unknown(name) => put!(self.out, "  {name}: its instances are not known yet\n"),
                Deferral::Dependant(name) => put!(self.out, "  {name}: depends on what is deferred\n"),
                Deferral::Destroy(addr) => {
                    put!(self.out, "  {addr}: is destroyed once nothing deferred may use it\n")
                }
            }
        }
    }

    fn outputs(&mut self) {
        let changed = self.plan.outputs.iter().filter(|output| output.action != Action::NoOp);
        let values = |it: &'_ windlass_engine::OutputChange| {
            let marks = if it.sensitive { Marks::SENSITIVE } else { Marks::empty() };
            (it.name.clone(), [&it.before, &it.after].map(|value| self.shown(value.clone().marked(marks))))
        };
        let changed: Vec<_> = changed.map(values).collect();
        if changed.is_empty() {
            return;
        }
        let rows: Vec<_> =
            changed.iter().map(|(name, [before, after])| Row::new(name, Pair::of(before, after))).collect();
        self.out.push_str("\nChanges to Outputs:");
        Drawing::new(&mut self.out, &[]).rows(&rows, Place::default(), false);
        self.out.push('\n');
    }
}
