//! Templates as trees.

mod lexer;
mod literal;
mod parser;

use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;

pub(crate) use parser::{Parsed, parse};

use crate::{Location, Str, Value};

pub(crate) struct Source {
    /// `None` for a template given as a string.
    pub name: Option<String>,
    pub text: Str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Source {
    pub fn locate(&self, span: Span) -> Location {
        const LONGEST: usize = 80;
        let before = &self.text[..span.range().start];
        let shown = if self.name.is_some() { &self.text[span.range()] } else { &[] };
        Location {
            template: self.name.clone().unwrap_or_else(|| "tpl".into()),
            line: before.find_iter("\n").count() + 1,
            column: before.len() - before.rfind_byte(b'\n').map_or(0, |newline| newline + 1) + 1,
            expression: shown.chars().take_while(|&character| character != '\n').take(LONGEST).collect(),
        }
    }
}

pub(crate) struct Template {
    pub source: Rc<Source>,
    pub body: Vec<Node>,
}

impl Template {
    /// A blank template never replaces another of its name.
    pub fn is_blank(&self) -> bool {
        let blank = |span: &Span| self.source.text[span.range()].chars().all(char::is_whitespace);
        self.body.iter().all(|node| matches!(node, Node::Text(span) if blank(span)))
    }
}

pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    Block(Box<Block>),
    Call { name: Str, argument: Option<Pipeline>, span: Span },
    Break,
    Continue,
}

pub(crate) struct Block {
    pub kind: BlockKind,
    pub subject: Pipeline,
    pub body: Vec<Node>,
    pub otherwise: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BlockKind {
    If,
    With,
    Range,
}

/// Stands for a variable's name within one source.
pub(crate) type Variable = usize;
/// `$`.
pub(crate) const ROOT: Variable = 0;

pub(crate) struct Pipeline {
    pub variables: Vec<Variable>,
    /// Whether the variables are assigned (`=`), not declared (`:=`).
    pub assigns: bool,
    pub commands: Vec<Command>,
    pub span: Span,
}

pub(crate) struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
    pub span: Span,
}

/// A term and the `.fields` after it.
pub(crate) struct Operand {
    pub term: Term,
    pub fields: Vec<Box<str>>,
    pub span: Span,
}

pub(crate) enum Term {
    Dot,
    Nil,
    Constant(Value),
    Variable(Variable),
    /// An index into the library.
    Function(usize),
    /// `and` or `or`, which stop at the first argument whose truth is this.
    ShortCircuit(bool),
    Group(Box<Pipeline>),
}
