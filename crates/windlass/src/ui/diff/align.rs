//! Which part of one value stands opposite which part of the other.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};
use windlass_value::{Kind, Marks, Str, Value};

use super::Pair;

/// After this, the rest of a difference is shown as removed and added, which is longer and still true.
const PATIENCE: Duration = Duration::from_secs(1);

/// Values of one shape can be compared part by part.
#[derive(PartialEq, Eq, Hash)]
pub enum Shape {
    Absent,
    Scalar,
    Text,
    Items,
    Fields,
}

pub fn shape(value: &Value) -> Shape {
    match value.kind() {
        Kind::Null(_) | Kind::Unknown(_) => Shape::Absent,
        Kind::Bool(_) | Kind::Number(_) => Shape::Scalar,
        Kind::String(_) => Shape::Text,
        Kind::List(_) | Kind::Set(_) | Kind::Tuple(_) => Shape::Items,
        Kind::Map(_) | Kind::Object(_) => Shape::Fields,
    }
}

pub fn is_same(before: &Value, after: &Value) -> bool {
    let sensitive = |value: &Value| value.marked_paths(Marks::SENSITIVE);
    after.is_wholly_known()
        && (before.same_as(after) || before.is_null() && after.is_null())
        && sensitive(before) == sensitive(after)
}

/// The keys of both sides, in order.
pub fn names<'a>(pair: Pair<'a>) -> Vec<&'a Str> {
    let mut names: Vec<_> =
        pair.sides().flat_map(|side| side.fields().iter().map(|(name, _)| name)).collect();
    names.sort();
    names.dedup();
    names
}

/// The places in two sequences that stand opposite each other. With `pairs_up`, a run of removed
/// elements is set against the added ones that take its place, wherever that test allows.
pub fn sequences<Element: Hash + Ord>(
    before: &[Element],
    after: &[Element],
    pairs_up: impl Fn(usize, usize) -> bool,
) -> Vec<(Option<usize>, Option<usize>)> {
    let mut places = Vec::new();
    for run in similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        before,
        after,
        Some(Instant::now() + PATIENCE),
    ) {
        let (tag, old, new) = run.as_tag_tuple();
        let opposite = old.clone().zip(new.clone());
        let paired =
            opposite.clone().take_while(|(old, new)| tag == DiffTag::Equal || pairs_up(*old, *new)).count();
        places.extend(opposite.take(paired).map(|(old, new)| (Some(old), Some(new))));
        places.extend(old.skip(paired).map(|old| (Some(old), None)));
        places.extend(new.skip(paired).map(|new| (None, Some(new))));
    }
    places
}

/// The elements of two lists or sets, each pair with its index.
pub fn items<'a>(pair: Pair<'a>, is_set: bool) -> Vec<(usize, Pair<'a>)> {
    let [before, after] = [pair.0, pair.1].map(|side| side.map_or(&[][..], Value::items));
    if before.is_empty() || after.is_empty() {
        return by_position(before, after);
    }
    let digests = |items: &[Value]| items.iter().map(digest).collect::<Vec<_>>();
    let pairs_up = |old: usize, new: usize| {
        let shapes = (shape(&before[old]), shape(&after[new]));
        let is_one_of_few = before.len() == after.len() && shapes == (Shape::Text, Shape::Text);
        !is_set && (shapes == (Shape::Fields, Shape::Fields) || is_one_of_few)
    };
    let row = |(old, new): (Option<usize>, Option<usize>)| {
        (new.or(old).unwrap_or(0), Pair(old.map(|at| &before[at]), new.map(|at| &after[at])))
    };
    sequences(&digests(before), &digests(after), pairs_up).into_iter().map(row).collect()
}

pub fn by_position<'a>(before: &'a [Value], after: &'a [Value]) -> Vec<(usize, Pair<'a>)> {
    (0..before.len().max(after.len())).map(|at| (at, Pair(before.get(at), after.get(at)))).collect()
}

/// A collision only sets two elements opposite each other; they are still compared.
fn digest(value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    match value.kind() {
        Kind::String(text) => text.hash(&mut hasher),
        Kind::Bool(truth) => truth.hash(&mut hasher),
        Kind::Number(number) => number.to_string().hash(&mut hasher),
        _ => (shape(value), value.is_known()).hash(&mut hasher),
    }
    value.steps().for_each(|(step, child)| (step.name(), digest(child)).hash(&mut hasher));
    hasher.finish()
}
