//! The difference between two values, drawn as the peers' plans draw it.
//!
//! A side that is `None` is absent, which inside a value is not the same as null.

mod align;
mod block;
mod text;

use std::fmt::{self, Display};

use windlass_syntax::is_identifier;
use windlass_value::{Kind, Path, Step, Str, Value};

use super::{FAINT, GREEN, RED, YELLOW, counted, paint, put};

#[derive(Clone, Copy)]
pub struct Pair<'a>(pub Option<&'a Value>, pub Option<&'a Value>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Same,
    Added,
    Removed,
    Changed,
}

impl Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => out.write_str("   "),
            Self::Added => write!(out, "  {}", paint(GREEN, '+')),
            Self::Removed => write!(out, "  {}", paint(RED, '-')),
            Self::Changed => write!(out, "  {}", paint(YELLOW, '~')),
        }
    }
}

impl<'a> Pair<'a> {
    /// Takes null to mean absent.
    pub fn of(before: &'a Value, after: &'a Value) -> Self {
        Self(Some(before), Some(after)).keeping(|value| !value.is_null())
    }

    fn keeping(self, test: impl Fn(&Value) -> bool) -> Self {
        Self(self.0.filter(|it| test(it)), self.1.filter(|it| test(it)))
    }

    fn sides(self) -> impl Iterator<Item = &'a Value> {
        self.0.into_iter().chain(self.1)
    }

    fn child(self, name: &str) -> Self {
        Self(self.0.and_then(|it| it.get(name)), self.1.and_then(|it| it.get(name)))
    }

    pub fn mark(self) -> Mark {
        match self {
            Self(None, None) => Mark::Same,
            Self(None, Some(_)) => Mark::Added,
            Self(Some(_), None) => Mark::Removed,
            Self(Some(before), Some(after)) if align::is_same(before, after) => Mark::Same,
            Self(Some(_), Some(_)) => Mark::Changed,
        }
    }
}

/// What a value's surroundings decide about how it is drawn.
#[derive(Clone, Copy, Default)]
pub struct Place {
    depth: usize,
    /// Whether what does not change is drawn too.
    shows_all: bool,
    /// Whether a removal goes without `-> null`.
    is_bare: bool,
}

impl Place {
    pub fn at_depth(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    pub fn showing_all(self, shows_all: bool) -> Self {
        Self { shows_all: self.shows_all || shows_all, ..self }
    }

    fn inner(self, is_bare: bool) -> Self {
        Self { depth: self.depth + 1, is_bare, ..self }
    }
}

pub struct Drawing<'a> {
    pub out: &'a mut String,
    /// The paths that force a replacement.
    forcing: &'a [Path],
    path: Path,
    /// How far left of a plan's margin the drawing lies: state has no column of signs.
    outdent: usize,
}

impl<'a> Drawing<'a> {
    pub fn new(out: &'a mut String, forcing: &'a [Path]) -> Self {
        Self { out, forcing, path: Path::root(), outdent: 0 }
    }

    pub fn without_signs(out: &'a mut String) -> Self {
        Self { outdent: 4, ..Self::new(out, &[]) }
    }

    /// Begins a line.
    pub fn line(&mut self, depth: usize, mark: Mark) {
        self.out.push('\n');
        let margin = if mark == Mark::Same { (depth + 1) * 4 - self.outdent } else { depth * 4 };
        self.out.extend(std::iter::repeat_n(' ', margin));
        if mark != Mark::Same {
            put!(self.out, "{mark} ");
        }
    }

    fn hidden(&mut self, depth: usize, count: usize, noun: &str) {
        if count > 0 {
            self.line(depth, Mark::Same);
            put!(
                self.out,
                "{}",
                paint(FAINT, format_args!("# ({} hidden)", counted(count, &format!("unchanged {noun}"))))
            );
        }
    }

    fn within(&mut self, step: Step, draw: impl FnOnce(&mut Self)) {
        self.path.0.push(step);
        draw(self);
        self.path.0.pop();
    }

    /// Says so if the value forces a replacement. With `or_inside`, also if a part of it does.
    fn forces(&mut self, or_inside: bool) {
        let is_here =
            |path: &Path| path.starts_with(&self.path) && (or_inside || path.0.len() == self.path.0.len());
        if self.forcing.iter().any(is_here) {
            put!(self.out, " {}", paint(RED, "# forces replacement"));
        }
    }

    fn arrow(&mut self) {
        put!(self.out, " {} ", paint(YELLOW, "->"));
    }

    fn null_suffix(&mut self, pair: Pair<'_>, place: Place) {
        if pair.1.is_none() && !place.is_bare {
            put!(self.out, " {}", paint(FAINT, "-> null"));
        }
    }

    pub fn value(&mut self, pair: Pair<'_>, place: Place) {
        let Some(shown) = pair.1.or(pair.0) else { return };
        if pair.sides().any(Value::is_sensitive) {
            self.out.push_str("(sensitive value)");
        } else if let Pair(Some(before), Some(after)) = pair
            && (!after.is_known() || align::shape(before) != align::shape(after))
        {
            let forcing = std::mem::take(&mut self.forcing);
            let bare = Place { is_bare: true, ..place };
            if before.is_known() {
                self.value(Pair(Some(before), None), bare);
                self.arrow();
            }
            self.value(Pair(None, Some(after)), bare);
            self.forcing = forcing;
        } else {
            match shown.kind() {
                Kind::String(_) => return self.text(pair, place),
                Kind::List(_) | Kind::Set(_) | Kind::Tuple(_) => return self.items(pair, place),
                Kind::Map(_) => return self.fields(pair, place, true),
                Kind::Object(_) => return self.fields(pair, place, false),
                _ => self.scalars(pair),
            }
        }
        self.null_suffix(pair, place);
        self.forces(true);
    }

    fn scalars(&mut self, pair: Pair<'_>) {
        let shown = if pair.mark() == Mark::Same { Pair(None, pair.1) } else { pair };
        for (index, side) in shown.sides().enumerate() {
            if index > 0 {
                self.arrow();
            }
            match side.kind() {
                Kind::String(text) => self.out.push_str(&windlass_go::quote(text)),
                Kind::Bool(truth) => put!(self.out, "{truth}"),
                Kind::Number(number) => put!(self.out, "{number}"),
                Kind::Null(_) => put!(self.out, "{}", paint(FAINT, "null")),
                _ => self.out.push_str("(known after apply)"),
            }
        }
    }

    fn bracketed(
        &mut self,
        pair: Pair<'_>,
        place: Place,
        [open, close]: [char; 2],
        draw: impl FnOnce(&mut Self),
    ) {
        self.out.push(open);
        let is_empty = pair.sides().all(|side| side.children().next().is_none());
        if !is_empty {
            self.forces(pair.sides().any(|side| matches!(side.kind(), Kind::Set(_))));
            draw(self);
            self.line(place.depth, Mark::Same);
        }
        self.out.push(close);
        self.null_suffix(pair, place);
        if is_empty {
            self.forces(true);
        }
    }

    fn items(&mut self, pair: Pair<'_>, place: Place) {
        let is_set = pair.sides().any(|side| matches!(side.kind(), Kind::Set(_)));
        let rows = align::items(pair, is_set);
        let marks: Vec<_> = rows.iter().map(|(_, row)| row.mark()).collect();
        self.bracketed(pair, place, ['[', ']'], |this| {
            let mut skipped = 0;
            for (at, (index, row)) in rows.iter().enumerate() {
                // A list keeps one element on each side of a change, to show where it is.
                let near = if is_set {
                    &marks[at..=at]
                } else {
                    &marks[at.saturating_sub(1)..marks.len().min(at + 2)]
                };
                if !place.shows_all && near.iter().all(|mark| *mark == Mark::Same) {
                    skipped += 1;
                    continue;
                }
                if !is_set {
                    this.hidden(place.depth + 1, std::mem::take(&mut skipped), "element");
                }
                this.line(place.depth + 1, marks[at]);
                let inner = place.inner(true).showing_all(marks[at] == Mark::Same);
                this.within(Step::Index(*index), |this| this.value(*row, inner));
                this.out.push(',');
            }
            this.hidden(place.depth + 1, skipped, "element");
        });
    }

    fn fields(&mut self, pair: Pair<'_>, place: Place, is_map: bool) {
        let row = |name: &'_ Str| {
            let child = pair.child(name);
            // An object has every attribute of its type, so there null means that it is not set.
            let is_unset = !is_map && child.sides().all(Value::is_null);
            let label =
                if is_map || !is_identifier(name) { windlass_go::quote(name) } else { name.to_string() };
            (!is_unset).then(|| Row { name: name.clone(), label, pair: child })
        };
        let rows: Vec<_> = align::names(pair).into_iter().filter_map(row).collect();
        let inner = place.inner(!is_map || pair.1.is_none());
        self.bracketed(pair, place, ['{', '}'], |this| this.rows(&rows, inner, !is_map));
    }

    /// Lines of `name = value`. Attributes that tell which object this is are drawn even if unchanged.
    pub fn rows(&mut self, rows: &[Row<'_>], place: Place, are_attributes: bool) {
        let width = rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0);
        let mut skipped = 0;
        for Row { name, label, pair } in rows {
            let (mark, is_telling) =
                (pair.mark(), are_attributes && matches!(&**name, "id" | "name" | "tags"));
            if mark == Mark::Same && !is_telling && !place.shows_all {
                skipped += 1;
                continue;
            }
            if let Pair(Some(before), Some(after)) = pair
                && before.is_sensitive() != after.is_sensitive()
            {
                let change = if after.is_sensitive() { "becomes sensitive" } else { "stops being sensitive" };
                let unchanged = if before.same_as(after) { " It is otherwise unchanged." } else { "" };
                self.line(place.depth, Mark::Same);
                put!(self.out, "# {} this value {change}.{unchanged}", paint(YELLOW, "Warning:"));
            }
            self.line(place.depth, mark);
            put!(self.out, "{label:width$} = ");
            self.within(Step::Attr(name.clone()), |this| this.value(*pair, place.showing_all(is_telling)));
        }
        self.hidden(place.depth, skipped, if are_attributes { "attribute" } else { "element" });
    }
}

pub struct Row<'a> {
    pub name: Str,
    pub label: String,
    pub pair: Pair<'a>,
}

impl<'a> Row<'a> {
    pub fn new(name: &Str, pair: Pair<'a>) -> Self {
        Self { name: name.clone(), label: name.to_string(), pair }
    }
}
