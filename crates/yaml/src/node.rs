use std::sync::Arc;

/// A place in the source, counted from 1. Nodes that were built, not parsed, have zeroes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// How a scalar was written, or how it should be. See [`emit`](crate::emit) for the fallbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub kind: Kind,
    /// The explicit tag, with `tag:yaml.org,2002:` shortened to `!!`.
    pub tag: Option<Box<str>>,
    pub anchor: Option<Box<str>>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Scalar {
        text: String,
        style: Style,
    },
    Sequence(Vec<Node>),
    /// Entries in source order, repeated keys and `<<` included.
    Mapping(Vec<(Node, Node)>),
    /// A reference to an earlier node, which is never itself an alias.
    Alias(Arc<Node>),
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self { kind, tag: None, anchor: None, position: Position::default() }
    }
}

impl Node {
    pub fn scalar(text: impl Into<String>, style: Style) -> Self {
        Kind::Scalar { text: text.into(), style }.into()
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::scalar(text, Style::Plain)
    }

    pub fn sequence(items: Vec<Node>) -> Self {
        Kind::Sequence(items).into()
    }

    pub fn mapping(entries: Vec<(Node, Node)>) -> Self {
        Kind::Mapping(entries).into()
    }

    /// The node that an alias stands for, or else this one.
    pub fn target(&self) -> &Node {
        match &self.kind {
            Kind::Alias(target) => target,
            _ => self,
        }
    }

    /// Whether this is the `<<` that merges other mappings into its own.
    pub fn is_merge_key(&self) -> bool {
        let Kind::Scalar { text, style } = &self.kind else { return false };
        text == "<<"
            && match self.tag.as_deref() {
                None => *style == Style::Plain,
                Some(tag) => tag == "!" || tag == "!!merge",
            }
    }

    /// The mappings that the value of a merge key names, the strongest first.
    pub(crate) fn merged_mappings(&self) -> Result<Vec<&[(Node, Node)]>, crate::Error> {
        let sources = match &self.kind {
            Kind::Sequence(items) => items.as_slice(),
            _ => std::slice::from_ref(self),
        };
        sources
            .iter()
            .map(|source| match &source.target().kind {
                Kind::Mapping(entries) => Ok(entries.as_slice()),
                _ => Err(crate::Error::at(
                    source.position,
                    "map merge requires map or sequence of maps as the value",
                )),
            })
            .collect()
    }
}
