//! Marks: facts that follow a value through every operation.

use crate::{Kind, Path, Step, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    pub struct Marks: u8 {
        /// Never shown.
        const SENSITIVE = 1;
        /// Never stored.
        const EPHEMERAL = 2;
    }
}

/// Where in a value its marks are.
pub type PathMarks = Vec<(Path, Marks)>;

impl Value {
    /// The marks on the value itself.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The marks on the value and on anything in it.
    pub fn deep_marks(&self) -> Marks {
        self.marks | self.summary().map_or(Marks::empty(), |summary| summary.marks)
    }

    /// Whether the value itself is sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.marks.contains(Marks::SENSITIVE)
    }

    /// Adds marks.
    #[must_use]
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    /// Without the marks on the value itself.
    #[must_use]
    pub fn unmarked(&self) -> Self {
        Self::from_kind(self.kind.clone())
    }

    #[must_use]
    pub fn unmarked_deep(&self) -> Self {
        self.without_marks_deep(Marks::all())
    }

    /// Removes some marks at every depth.
    #[must_use]
    pub fn without_marks_deep(&self, removed: Marks) -> Self {
        let inside = self.summary().is_some_and(|summary| summary.marks.intersects(removed));
        let mut value =
            if inside { self.map_children(|child| child.without_marks_deep(removed)) } else { self.clone() };
        value.marks -= removed;
        value
    }

    pub fn path_marks(&self) -> PathMarks {
        let mut found = PathMarks::new();
        self.collect_marks(&mut Path::root(), &mut found);
        found
    }

    /// The paths that carry the mark, outermost first.
    pub fn marked_paths(&self, mark: Marks) -> Vec<Path> {
        self.path_marks()
            .into_iter()
            .filter(|(_, marks)| marks.intersects(mark))
            .map(|(path, _)| path)
            .collect()
    }

    fn collect_marks(&self, path: &mut Path, found: &mut PathMarks) {
        if !self.marks.is_empty() {
            found.push((path.clone(), self.marks));
        }
        if self.summary().is_some_and(|summary| !summary.marks.is_empty()) {
            for (step, child) in self.steps().filter(|(_, child)| !child.deep_marks().is_empty()) {
                path.0.push(step);
                child.collect_marks(path, found);
                path.0.pop();
            }
        }
    }

    /// Adds marks at paths. A path that is not in the value is skipped; one into a set marks the set.
    #[must_use]
    pub fn with_path_marks(&self, marks: &[(Path, Marks)]) -> Self {
        let mut sorted: Vec<_> = marks.iter().map(|(path, marks)| (&path.0[..], *marks)).collect();
        sorted.sort_by(|(a, _), (b, _)| a.iter().map(Step::position).cmp(b.iter().map(Step::position)));
        self.mark_below(0, &sorted)
    }

    /// `marks` is sorted, and its paths agree on their first `depth` steps.
    fn mark_below(&self, depth: usize, marks: &[(&[Step], Marks)]) -> Self {
        let (here, below) = marks.split_at(marks.partition_point(|(path, _)| path.len() == depth));
        let here = here.iter().fold(Marks::empty(), |all, (_, marks)| all | *marks);
        if below.is_empty() {
            return self.clone().marked(here);
        }
        let mut steps = self.steps();
        let marked = self.map_children(|child| {
            let Some((step, _)) = steps.next() else { return child.clone() };
            let start = below.partition_point(|(path, _)| path[depth].position() < step.position());
            let end = below.partition_point(|(path, _)| path[depth].position() <= step.position());
            child.mark_below(depth + 1, &below[start..end])
        });
        marked.marked(here)
    }

    /// Each value directly inside, with the step that leads to it.
    pub fn steps(&self) -> impl Iterator<Item = (Step, &Value)> {
        let name = if matches!(self.kind, Kind::Map(_)) { Step::Key } else { Step::Attr };
        let items = self.items().iter().enumerate().map(|(at, item)| (Step::Index(at), item));
        items.chain(self.fields().iter().map(move |(key, value)| (name(key.clone()), value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn marks_come_off_and_go_back_on() {
        let secret = Value::from("s").marked(Marks::SENSITIVE);
        let value = Value::object([
            ("list", Value::list(Type::String, ["a".into(), secret.clone()])),
            ("map", Value::map(Type::String, [("k", secret)]).marked(Marks::EPHEMERAL)),
        ]);
        let paths: Vec<_> = value.path_marks().iter().map(|(path, _)| path.to_string()).collect();
        assert_eq!(paths, ["list[1]", "map", "map[\"k\"]"]);
        assert!(value.unmarked_deep().deep_marks().is_empty());
        assert_eq!(value.unmarked_deep().with_path_marks(&value.path_marks()), value);
    }
}
