//! The syntax of CLI configuration files. It is the first version of HCL, which allows quoted argument
//! names and leaves `${...}` in strings alone, so the parser for modules cannot read it. JSON is a subset.

use std::sync::Arc;

use windlass_syntax::{Diagnostic, MAX_NESTING, Source, Span};

pub struct Node {
    kind: Kind,
    pub span: Span,
}

enum Kind {
    /// A string, number or boolean.
    Text(String),
    List(Vec<Node>),
    /// `a "b" { }` is read as `a = { b = { } }`. Names can repeat.
    Object(Vec<(String, Node)>),
}

impl Node {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let mut parser = Parser { source, at: 0 };
        if parser.peek() != Some('{') {
            return parser.object(None, 0);
        }
        let node = parser.value(0)?;
        if parser.peek().is_some() { Err(parser.expected("the end of the file")) } else { Ok(node) }
    }

    pub fn invalid(&self, detail: impl Into<String>) -> Diagnostic {
        Diagnostic::error("Invalid CLI configuration", detail).at(&self.span)
    }

    pub fn text(&self) -> Result<&str, Diagnostic> {
        match &self.kind {
            Kind::Text(text) => Ok(text),
            _ => Err(self.invalid("A string is required here.")),
        }
    }

    pub fn list(&self) -> Result<&[Node], Diagnostic> {
        match &self.kind {
            Kind::List(nodes) => Ok(nodes),
            _ => Err(self.invalid("A list is required here.")),
        }
    }

    /// The object, or each object of a list, which is how JSON repeats a block.
    pub fn blocks(&self) -> &[Node] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    pub fn items(&self) -> Result<Vec<(&str, &Node)>, Diagnostic> {
        let mut all = Vec::new();
        for block in self.blocks() {
            let Kind::Object(items) = &block.kind else {
                return Err(block.invalid("A block is required here."));
            };
            all.extend(items.iter().map(|(name, node)| (name.as_str(), node)));
        }
        Ok(all)
    }

    pub fn get(&self, name: &str) -> Result<Option<&Node>, Diagnostic> {
        Ok(self.items()?.into_iter().rfind(|(it, _)| *it == name).map(|(_, node)| node))
    }

    pub fn require(&self, name: &str) -> Result<&Node, Diagnostic> {
        self.get(name)?.ok_or_else(|| self.invalid(format!("The argument {name:?} is required.")))
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            Kind::Text(text) => text.as_str().into(),
            Kind::List(nodes) => nodes.iter().map(Self::to_json).collect(),
            Kind::Object(items) => items.iter().map(|(name, node)| (name, node.to_json())).collect(),
        }
    }
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text()[self.at..]
    }

    /// The next character that is not space, a comma or part of a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = self.rest();
            let after = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
            self.at += match rest.chars().next()? {
                next if next.is_whitespace() || next == ',' => next.len_utf8(),
                _ if rest.starts_with('#') || rest.starts_with("//") => after("\n"),
                _ if rest.starts_with("/*") => after("*/"),
                next => return Some(next),
            };
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    fn node(&self, start: usize, kind: Kind) -> Node {
        Node { kind, span: Span::new(self.source, start..self.at) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        self.node(self.at, Kind::List(Vec::new())).invalid(format!("Expected {what}."))
    }

    fn object(&mut self, end: Option<char>, depth: usize) -> Result<Node, Diagnostic> {
        let (start, mut items) = (self.at, Vec::new());
        while self.peek() != end {
            items.push(self.item(depth + 1)?);
        }
        self.at += usize::from(end.is_some());
        Ok(self.node(start, Kind::Object(items)))
    }

    fn item(&mut self, depth: usize) -> Result<(String, Node), Diagnostic> {
        let (start, name) = (self.at, self.text()?);
        if self.eat('=') || self.eat(':') || self.peek() == Some('{') || depth > MAX_NESTING {
            return Ok((name, self.value(depth)?));
        }
        let labelled = self.item(depth + 1)?;
        Ok((name, self.node(start, Kind::Object(vec![labelled]))))
    }

    fn value(&mut self, depth: usize) -> Result<Node, Diagnostic> {
        if depth > MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        if self.eat('{') {
            return self.object(Some('}'), depth);
        }
        let start = self.at;
        if !self.eat('[') {
            let text = self.text()?;
            return Ok(self.node(start, Kind::Text(text)));
        }
        let mut nodes = Vec::new();
        while !self.eat(']') {
            nodes.push(self.value(depth + 1)?);
        }
        Ok(self.node(start, Kind::List(nodes)))
    }

    fn text(&mut self) -> Result<String, Diagnostic> {
        if self.peek() == Some('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter();
            let text = strings.next().and_then(Result::ok).ok_or_else(|| {
                self.expected("a string that ends on its line, with each backslash written twice")
            })?;
            self.at += strings.byte_offset();
            return Ok(text);
        }
        let word = self.rest().split(|it: char| !it.is_alphanumeric() && !"_-.".contains(it)).next();
        let word = word.filter(|it| !it.is_empty()).ok_or_else(|| self.expected("a name or a value"))?;
        self.at += word.len();
        Ok(word.to_owned())
    }
}
