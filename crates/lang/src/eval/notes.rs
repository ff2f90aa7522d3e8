//! Notes that tell the reader of an error what its variables held.

use windlass_syntax::{Expr, Note, Traversal};
use windlass_value::{Kind, Marks, Type, Value, hcl_quote};

use super::{Evaluator, MOST_ERRORS, traverse};

const MOST_NOTES: usize = 8;
const LONGEST_STRING: usize = 100;

impl<'a> Evaluator<'a> {
    /// Runs `part`, which evaluates `expr`, and adds notes to its errors unless something inside already has.
    pub(super) fn explained(&mut self, expr: &'a Expr, part: impl FnOnce(&mut Self) -> Value) -> Value {
        let before = self.errors.len();
        let value = part(self);
        if self.errors.len() > before && before < MOST_ERRORS && !self.speculating && !self.context.secret {
            self.add_notes(expr, before);
        }
        value
    }

    fn add_notes(&mut self, expr: &Expr, first_error: usize) {
        let notes = self.notes(expr);
        for error in self.errors[first_error..].iter_mut().filter(|error| error.notes.is_empty()) {
            error.notes.clone_from(&notes);
        }
    }

    pub(super) fn notes(&self, expr: &Expr) -> Vec<Note> {
        let variables = expr.variables().into_iter().take(MOST_NOTES);
        let mut notes: Vec<Note> = variables.filter_map(|traversal| self.note(traversal)).collect();
        notes.sort();
        notes.dedup();
        notes
    }

    /// Describes as much of the traversal as can be followed.
    fn note(&self, traversal: &Traversal) -> Option<Note> {
        let (mut value, mut used) = self.resolve(traversal).ok()?;
        while let Some(Ok(inner)) = traversal.steps.get(used..=used).map(|step| traverse(&value, step)) {
            (value, used) = (inner, used + 1);
        }
        let followed = Traversal { steps: traversal.steps.get(..used)?.to_vec(), ..traversal.clone() };
        Some(Note::Value { reference: followed.to_string(), statement: describe(&value) })
    }
}

fn describe(value: &Value) -> String {
    let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    match value.kind() {
        _ if value.is_sensitive() => "has a sensitive value".to_owned(),
        _ if value.marks().contains(Marks::EPHEMERAL) => "has an ephemeral value".to_owned(),
        Kind::Null(_) => "is null".to_owned(),
        Kind::Unknown(unknown) if unknown.ty == Type::Dynamic => "will be known only after apply".to_owned(),
        Kind::Unknown(unknown) => format!("is {}, known only after apply", unknown.ty),
        Kind::Bool(truth) => format!("is {truth}"),
        Kind::Number(number) => format!("is {}", number.to_general(Some(20))),
        Kind::String(text) if text.len() <= LONGEST_STRING => format!("is {}", hcl_quote(text)),
        Kind::String(text) => format!("is a string of {}", count(text.chars().count(), "character")),
        Kind::Object(fields) => format!("is object with {}", count(fields.len(), "attribute")),
        _ => format!("is {} with {}", value.ty(), count(value.children().count(), "element")),
    }
}
