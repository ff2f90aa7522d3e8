//! A body matched to its schema once, and then evaluated for each instance.

mod bind;
mod evaluate;

use windlass_provider::Nested;
use windlass_syntax::{Call, Expr, Span, Traversal};
use windlass_value::{Path, Step, Str, Type, Value};

pub struct BoundBody {
    /// The value when nothing is set.
    empty: Value,
    arguments: Vec<Argument>,
    groups: Vec<Group>,
    span: Span,
}

struct Argument {
    name: Str,
    expr: Expr,
    ty: Type,
}

/// All the nested blocks of one type.
struct Group {
    name: Str,
    /// Set for an attribute that is written as blocks, which the legacy SDK allows.
    stand_in: Option<Nested>,
    blocks: Vec<Child>,
}

struct Child {
    label: Option<Expr>,
    dynamic: Option<Dynamic>,
    body: BoundBody,
}

struct Dynamic {
    for_each: Expr,
    iterator: Str,
}

/// Something outside an expression that it needs.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    Variable(&'a Traversal),
    /// A variable in the content of a `dynamic` block, which may never be evaluated.
    Possibly(&'a Traversal),
    Function(&'a Call),
}

impl<'a> Use<'a> {
    pub fn of(expr: &'a Expr) -> impl Iterator<Item = Self> {
        expr.variables().into_iter().map(Self::Variable).chain(expr.calls().into_iter().map(Self::Function))
    }
}

impl BoundBody {
    /// What the body's expressions use, apart from the iterators of its `dynamic` blocks.
    pub fn uses(&self) -> Vec<Use<'_>> {
        let mut uses: Vec<_> = self.arguments.iter().flat_map(|argument| Use::of(&argument.expr)).collect();
        for Child { label, dynamic, body } in self.groups.iter().flat_map(|group| &group.blocks) {
            let seen_from_outside = |used| match (used, dynamic) {
                (Use::Variable(it) | Use::Possibly(it), Some(own)) => {
                    (it.root != own.iterator).then_some(Use::Possibly(it))
                }
                _ => Some(used),
            };
            uses.extend(dynamic.iter().flat_map(|dynamic| Use::of(&dynamic.for_each)));
            uses.extend(label.iter().flat_map(Use::of).chain(body.uses()).filter_map(seen_from_outside));
        }
        uses
    }

    pub fn is_empty(&self) -> bool {
        self.arguments.is_empty() && self.groups.iter().all(|group| group.blocks.is_empty())
    }

    /// The nearest place in the source to a path in the body's value.
    pub fn span_of(&self, path: &Path) -> &Span {
        let Some((name, rest)) = path.0.split_first().and_then(|(first, rest)| Some((first.name()?, rest)))
        else {
            return &self.span;
        };
        if let Some(argument) = self.arguments.iter().find(|argument| argument.name == *name) {
            return argument.expr.span();
        }
        let blocks =
            self.groups.iter().find(|group| group.name == *name).map_or(&[][..], |group| &group.blocks);
        match (blocks, rest) {
            ([only], [Step::Index(_) | Step::Key(_), rest @ ..] | rest) => {
                only.body.span_of(&Path(rest.to_vec()))
            }
            // An index is not the place among the blocks when they form a set or some are dynamic.
            _ => &self.span,
        }
    }
}
