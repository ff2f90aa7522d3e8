//! Writes node trees in block style, byte for byte as the Go emitters do.

mod scalar;

use crate::{Kind, Node, Version};

/// The habits of one Go emitter.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    version: Version,
    indent: usize,
    /// Scalars fold at the first space past this column.
    width: usize,
    /// Whether `...` follows a document that is a plain scalar or ends in kept line breaks.
    marks_open_end: bool,
    /// Whether a literal block that starts with a line break loses it.
    drops_leading_break: bool,
}

impl Layout {
    /// go-yaml v2: two spaces, lists level with their key, long scalars folded.
    pub const V2: Self = Self {
        version: Version::V2,
        indent: 2,
        width: 80,
        marks_open_end: false,
        drops_leading_break: false,
    };
    /// Terraform's `yamlencode`: as v2, with `...` after an open end.
    pub const CTY: Self = Self { marks_open_end: true, ..Self::V2 };
    /// go-yaml v3.0.1 by default: four spaces, lists indented, nothing folded.
    pub const V3: Self = Self { indent: 4, drops_leading_break: true, ..Self::V3_NARROW };
    /// The Kubernetes fork of go-yaml v3, set to two spaces.
    pub const V3_NARROW: Self = Self { version: Version::V3, width: usize::MAX, ..Self::V2 };
}

/// Writes one document, with a final newline.
///
/// Collections are written in block style, or as `[]` and `{}` when empty. A scalar whose style cannot
/// hold its text falls back from plain to single quotes to double quotes, and a folded one is written as a
/// literal. Aliases are expanded and anchors left out.
pub fn emit(root: &Node, layout: Layout) -> String {
    let mut writer =
        Writer { out: String::new(), layout, column: 0, spaced: true, in_margin: true, open_ended: false };
    writer.node(root, None, Place::Root);
    writer.start_line(0);
    if writer.open_ended && layout.marks_open_end {
        writer.out.push_str("...\n");
    }
    writer.out
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Item,
    /// A key that shares its line with its colon.
    InlineKey,
    /// A mapping's value, or a key after `?`.
    Entry,
}

struct Writer {
    out: String,
    layout: Layout,
    /// In characters.
    column: usize,
    /// Whether the next token needs no space before it.
    spaced: bool,
    /// Whether the line so far holds only indentation and block indicators.
    in_margin: bool,
    open_ended: bool,
}

impl Writer {
    fn node(&mut self, node: &Node, parent_indent: Option<usize>, place: Place) {
        let node = node.target();
        match node.tag.as_deref() {
            Some(tag) if tag.starts_with('!') => self.token(tag),
            Some(tag) => self.token(&format!("!<{tag}>")),
            None => {}
        }
        let indent = parent_indent.map(|parent| self.deeper(parent, place));
        match &node.kind {
            Kind::Scalar { text, style } => {
                self.scalar(text, *style, indent.unwrap_or(self.layout.indent), place)
            }
            Kind::Sequence(items) if items.is_empty() => self.token("[]"),
            Kind::Mapping(entries) if entries.is_empty() => self.token("{}"),
            Kind::Sequence(items) => {
                let level_with_key =
                    self.layout.version == Version::V2 && place == Place::Entry && !self.in_margin;
                let indent = if level_with_key { parent_indent } else { indent }.unwrap_or(0);
                for item in items {
                    self.block_indicator("-", indent);
                    self.node(item, Some(indent), Place::Item);
                }
            }
            Kind::Mapping(entries) => {
                entries.iter().for_each(|(key, value)| self.entry(key, value, indent.unwrap_or(0)))
            }
            Kind::Alias(target) => self.node(target, parent_indent, place),
        }
    }

    fn entry(&mut self, key: &Node, value: &Node, indent: usize) {
        if fits_inline(key.target()) {
            self.start_line(indent);
            self.node(key, Some(indent), Place::InlineKey);
            self.text(":");
        } else {
            self.block_indicator("?", indent);
            self.node(key, Some(indent), Place::Entry);
            self.block_indicator(":", indent);
        }
        self.node(value, Some(indent), Place::Entry);
    }

    fn deeper(&self, indent: usize, place: Place) -> usize {
        match (self.layout.version, place) {
            (Version::V2, _) => indent + self.layout.indent,
            (Version::V3, Place::Item) => indent + 2,
            (Version::V3, _) => (indent + 1).next_multiple_of(self.layout.indent),
        }
    }

    /// Moves to the column `indent`, on a new line unless this one holds nothing but margin before it.
    fn start_line(&mut self, indent: usize) {
        if !self.in_margin || self.column > indent || (self.column == indent && !self.spaced) {
            self.line_break('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent - self.column));
        self.column = indent;
        self.spaced = true;
    }

    fn line_break(&mut self, character: char) {
        self.out.push(character);
        self.column = 0;
        self.in_margin = true;
    }

    fn block_indicator(&mut self, indicator: &str, indent: usize) {
        self.start_line(indent);
        self.token(indicator);
        self.in_margin = true;
    }

    /// Writes text that must stand apart from what precedes it.
    fn token(&mut self, text: &str) {
        if !self.spaced {
            self.text(" ");
        }
        self.text(text);
        self.open_ended = false;
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
        self.spaced = false;
        self.in_margin = false;
    }
}

fn fits_inline(key: &Node) -> bool {
    const LONGEST: usize = 128;
    match &key.kind {
        Kind::Scalar { text, .. } => {
            text.len() + key.tag.as_deref().map_or(0, str::len) <= LONGEST && !text.contains(scalar::is_break)
        }
        Kind::Sequence(items) => items.is_empty(),
        Kind::Mapping(entries) => entries.is_empty(),
        Kind::Alias(target) => fits_inline(target),
    }
}
