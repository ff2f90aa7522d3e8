//! State, for people.

use windlass_state::State;
use windlass_value::Value;

use super::diff::{Drawing, Pair, Place};
use super::plan::header;
use super::{put, value};
use crate::json::state::Decoded;

pub fn draw(state: &State, objects: &[Decoded<'_>], show_sensitive: bool) -> String {
    if state.is_empty() {
        return "The state is empty.\n".into();
    }
    let mut out =
        objects.iter().map(|object| draw_object(object, show_sensitive)).collect::<Vec<_>>().join("\n");
    if !state.outputs.is_empty() {
        put!(out, "\n\nOutputs:\n\n{}", value::outputs(&state.outputs, show_sensitive));
    }
    out
}

pub fn draw_object(object: &Decoded<'_>, show_sensitive: bool) -> String {
    let mut out = format!("# {}:", object.addr);
    object.deposed.iter().for_each(|key| put!(out, " (deposed object {key})"));
    if object.stored.tainted {
        out.push_str(" (tainted)");
    }
    put!(out, "\n{} {{", header(object.addr.resource()));
    let value: Value = if show_sensitive { object.value.unmarked_deep() } else { object.value.clone() };
    let place = Place::default().showing_all(true);
    Drawing::without_signs(&mut out).body(Pair::of(&value, &value), &object.schema.block, place);
    out + "\n}\n"
}
