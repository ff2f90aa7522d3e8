//! Builds node trees from events, within limits.

use std::collections::HashMap;
use std::sync::Arc;

use crate::libyaml::{Event, EventKind, Events};
use crate::{Error, Kind, Node, Position};

/// The deepest nesting of collections.
pub const MAX_DEPTH: usize = 250;
/// The most nodes written out in one input, unless the caller [allows more](Documents::allowing_nodes).
pub const MAX_NODES: usize = 2_000_000;
/// The most nodes that the anchors and aliases of one input may stand for.
pub const MAX_ALIAS_NODES: usize = 2_000_000;
/// The most text that the anchors and aliases of one input may stand for.
pub const MAX_ALIAS_BYTES: usize = 256 << 20;

/// Reads the first document and ignores the rest, as Go's `Unmarshal` does. `None` if there is none.
pub fn parse(input: impl AsRef<[u8]>) -> Result<Option<Node>, Error> {
    parse_all(input.as_ref()).next().transpose()
}

/// Reads each document in turn. The iterator ends after the first error.
pub fn parse_all<T: AsRef<[u8]> + ?Sized>(input: &T) -> Documents<'_> {
    Documents {
        events: Events::new(input.as_ref()),
        anchors: HashMap::new(),
        aliased: Size::default(),
        nodes: 0,
        max_nodes: MAX_NODES,
        done: false,
    }
}

pub struct Documents<'a> {
    events: Events<'a>,
    /// `None` while the anchored node is still open.
    anchors: HashMap<Box<str>, Option<(Arc<Node>, Size)>>,
    aliased: Size,
    nodes: usize,
    max_nodes: usize,
    done: bool,
}

/// The extent of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn add_child(&mut self, child: Size) {
        self.nodes += child.nodes;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

impl Iterator for Documents<'_> {
    type Item = Result<Node, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        let document = self.document().transpose();
        self.done = !matches!(document, Some(Ok(_)));
        document
    }
}

impl Documents<'_> {
    #[must_use]
    pub fn allowing_nodes(self, max_nodes: usize) -> Self {
        Self { max_nodes, ..self }
    }

    fn document(&mut self) -> Result<Option<Node>, Error> {
        self.anchors.clear();
        loop {
            let event = self.events.next()?;
            match event.kind {
                EventKind::Boundary => {}
                EventKind::StreamEnd => return Ok(None),
                _ => {
                    let (root, _) = self.node(event, 0)?;
                    self.events.next()?;
                    return Ok(Some(root));
                }
            }
        }
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<(Node, Size), Error> {
        let Event { kind, tag, anchor, position } = event;
        let too_deep = || Error::limit(position, format!("exceeded max depth of {MAX_DEPTH}"));
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        self.nodes += 1;
        if self.nodes > self.max_nodes {
            let problem = format!("there are more than the limit of {} keys and values", self.max_nodes);
            return Err(Error::limit(position, problem));
        }
        if let EventKind::Alias = kind {
            let (target, size) = self
                .alias(anchor.as_deref().unwrap_or_default())
                .map_err(|problem| Error::at(position, problem))?;
            self.count_copy(size, position)?;
            if depth + size.depth > MAX_DEPTH {
                return Err(too_deep());
            }
            return Ok((Node { position, ..Kind::Alias(target).into() }, size));
        }
        if let Some(name) = &anchor {
            self.anchors.insert(name.clone(), None);
        }
        let mut size = Size { nodes: 1, ..Size::default() };
        let kind = match kind {
            EventKind::Scalar(text, style) => {
                size.bytes = text.len();
                Kind::Scalar { text, style }
            }
            EventKind::SequenceStart => {
                let mut items = Vec::new();
                while let Some(item) = self.child(depth, &mut size)? {
                    items.push(item);
                }
                Kind::Sequence(items)
            }
            _ => {
                let mut entries = Vec::new();
                while let Some(key) = self.child(depth, &mut size)? {
                    entries.extend(self.child(depth, &mut size)?.map(|value| (key, value)));
                }
                Kind::Mapping(entries)
            }
        };
        let node = Node { kind, tag: tag.map(shorten_tag), anchor, position };
        // A descendant that reused the name came later in the text, and keeps it.
        if let Some(slot @ None) = node.anchor.as_ref().and_then(|name| self.anchors.get_mut(name)) {
            *slot = Some((Arc::new(node.clone()), size));
            // Nested anchors copy the same nodes over and over.
            self.count_copy(size, position)?;
        }
        Ok((node, size))
    }

    fn child(&mut self, depth: usize, parent: &mut Size) -> Result<Option<Node>, Error> {
        let event = self.events.next()?;
        if let EventKind::CollectionEnd | EventKind::StreamEnd = event.kind {
            return Ok(None);
        }
        let (node, size) = self.node(event, depth + 1)?;
        parent.add_child(size);
        Ok(Some(node))
    }

    fn alias(&self, name: &str) -> Result<(Arc<Node>, Size), String> {
        match self.anchors.get(name) {
            Some(Some(found)) => Ok(found.clone()),
            Some(None) => Err(format!("anchor '{name}' value contains itself")),
            None => Err(format!("unknown anchor '{name}' referenced")),
        }
    }

    fn count_copy(&mut self, size: Size, position: Position) -> Result<(), Error> {
        self.aliased.add_child(size);
        if self.aliased.nodes > MAX_ALIAS_NODES || self.aliased.bytes > MAX_ALIAS_BYTES {
            let limit = format!("the limit is {MAX_ALIAS_NODES} values or {MAX_ALIAS_BYTES} bytes");
            return Err(Error::limit(position, format!("document contains excessive aliasing: {limit}")));
        }
        Ok(())
    }
}

fn shorten_tag(tag: Box<str>) -> Box<str> {
    match tag.strip_prefix("tag:yaml.org,2002:") {
        Some(name) => format!("!!{name}").into(),
        None => tag,
    }
}
