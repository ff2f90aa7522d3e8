//! A resource's body, whose schema tells attributes from nested blocks.

use windlass_provider::{Block, Nested, Nesting};
use windlass_value::{Step, Value};

use super::{Drawing, Mark, Pair, Place, Row, align};
use crate::ui::put;

impl Drawing<'_> {
    /// Everything between the braces.
    pub fn body(&mut self, pair: Pair<'_>, schema: &Block, place: Place) {
        // The legacy SDK does not tell an empty string from an unset one.
        let is_set = |value: &Value| !value.is_null() && (value.is_sensitive() || value.as_str() != Some(""));
        let rows = schema.attributes.keys().map(|name| Row::new(name, pair.child(name).keeping(is_set)));
        let rows: Vec<_> = rows.filter(|row| row.pair.sides().next().is_some()).collect();
        self.rows(&rows, place.inner(false), true);

        let mut skipped = 0;
        for (name, nested) in &schema.blocks {
            let (all, mut is_first) = (pair.child(name).keeping(is_set), true);
            let is_sensitive = all.sides().any(Value::is_sensitive);
            for (step, one) in members(all, nested) {
                let mark = one.mark();
                if mark == Mark::Same && !place.shows_all {
                    skipped += 1;
                    continue;
                }
                if std::mem::take(&mut is_first) && !self.out.ends_with('{') {
                    self.out.push('\n');
                }
                self.line(place.depth + 1, mark);
                put!(self.out, "{name} ");
                step.iter()
                    .filter_map(Step::name)
                    .for_each(|label| put!(self.out, "{} ", windlass_go::quote(label)));
                self.within(Step::Attr(name.clone()), |this| {
                    this.nested_block(one, step, nested, is_sensitive, place.inner(false));
                });
            }
        }
        if skipped > 0 {
            self.out.push('\n');
            self.hidden(place.depth + 1, skipped, "block");
        }
    }

    fn nested_block(
        &mut self,
        pair: Pair<'_>,
        step: Option<Step>,
        nested: &Nested,
        is_sensitive: bool,
        place: Place,
    ) {
        if pair.1.is_some_and(|after| !after.is_known()) {
            self.out.push_str("(known after apply)");
            return self.forces(true);
        }
        self.out.push('{');
        let is_hidden = is_sensitive || pair.sides().any(Value::is_sensitive);
        self.forces(is_hidden || nested.nesting == Nesting::Set);
        match step {
            _ if is_hidden => {
                self.line(place.depth + 1, Mark::Same);
                self.out.push_str("# Not shown, because part of this block is or was sensitive.");
            }
            Some(step) => self.within(step, |this| {
                this.forces(false);
                this.body(pair, &nested.block, place);
            }),
            None => self.body(pair, &nested.block, place),
        }
        self.line(place.depth, Mark::Same);
        self.out.push('}');
    }
}

/// The blocks of one type, each with the step that leads to it.
fn members<'a>(all: Pair<'a>, nested: &Nested) -> Vec<(Option<Step>, Pair<'a>)> {
    let indexed = |rows: Vec<(usize, Pair<'a>)>| {
        rows.into_iter().map(|(at, pair)| (Some(Step::Index(at)), pair)).collect()
    };
    let [before, after] = [all.0, all.1].map(|side| side.map_or(&[][..], Value::items));
    match nested.nesting {
        _ if all.sides().next().is_none() => Vec::new(),
        _ if nested.nesting.is_single() || all.sides().any(|side| !side.is_known()) => vec![(None, all)],
        Nesting::Set => indexed(align::items(all, true)),
        Nesting::Map => {
            align::names(all).into_iter().map(|key| (Some(Step::Key(key.clone())), all.child(key))).collect()
        }
        _ => indexed(align::by_position(before, after)),
    }
}
