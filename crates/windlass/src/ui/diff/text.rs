//! Strings: on one line, line by line, or as the JSON that they hold.

use windlass_value::{Value, json};

use super::{Drawing, Mark, Pair, Place, align};
use crate::ui::{inert, put};

/// How many unchanged lines are kept on each side of a change.
const CONTEXT: usize = 5;

fn decoded(text: &Value) -> Option<Value> {
    json::decode_implied(text.as_str().filter(|it| it.starts_with(['{', '[']))?).ok()
}

impl Drawing<'_> {
    pub(super) fn text(&mut self, pair: Pair<'_>, place: Place) {
        let (before, after) = (pair.0.and_then(decoded), pair.1.and_then(decoded));
        let json = Pair(before.as_ref(), after.as_ref());
        if json.sides().count() == pair.sides().count() {
            self.json(json, pair.mark(), place);
        } else if pair.sides().any(|side| side.as_str().is_some_and(|it| it.contains('\n'))) {
            self.lines(pair, place);
        } else {
            self.scalars(pair);
            self.null_suffix(pair, place);
            return self.forces(true);
        }
        self.null_suffix(pair, place);
    }

    fn json(&mut self, pair: Pair<'_>, as_text: Mark, place: Place) {
        let is_respaced = as_text == Mark::Changed && pair.mark() == Mark::Same;
        self.out.push_str(if is_respaced { "jsonencode( # whitespace changes" } else { "jsonencode(" });
        self.forces(true);
        self.line(place.depth + 1, if as_text == Mark::Changed { pair.mark() } else { Mark::Same });
        let forcing = std::mem::take(&mut self.forcing);
        self.value(pair, place.inner(true).showing_all(is_respaced));
        self.forcing = forcing;
        self.line(place.depth, Mark::Same);
        self.out.push(')');
    }

    fn lines(&mut self, pair: Pair<'_>, place: Place) {
        let is_edit = pair.mark() == Mark::Changed;
        let texts = [pair.0, pair.1].map(|side| side.and_then(Value::as_str));
        // The last line break is left out, unless it is all that differs.
        let is_trimmed = !is_edit || texts.iter().flatten().all(|it| it.ends_with('\n'));
        let [before, after] = texts.map(|text| {
            let text = text.map(|it| it.strip_suffix('\n').filter(|_| is_trimmed).unwrap_or(it));
            text.into_iter().flat_map(|it| it.split('\n')).collect::<Vec<_>>()
        });
        let row = |places| match places {
            (Some(old), None) if is_edit => (Mark::Removed, before[old]),
            (None, Some(new)) if is_edit => (Mark::Added, after[new]),
            (old, new) => {
                (Mark::Same, old.map(|at| before[at]).or(new.map(|at| after[at])).unwrap_or_default())
            }
        };
        let rows: Vec<_> = align::sequences(&before, &after, |_, _| false).into_iter().map(row).collect();
        self.out.push_str("<<-EOT");
        self.forces(true);
        let mut skipped = 0;
        for (at, (mark, line)) in rows.iter().enumerate() {
            let near = &rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)];
            if is_edit && near.iter().all(|(mark, _)| *mark == Mark::Same) {
                skipped += 1;
                continue;
            }
            self.hidden(place.depth + 1, std::mem::take(&mut skipped), "line");
            self.line(place.depth + 1, *mark);
            put!(self.out, "{}", inert(line));
        }
        self.hidden(place.depth + 1, skipped, "line");
        self.line(place.depth, Mark::Same);
        self.out.push_str("EOT");
    }
}
