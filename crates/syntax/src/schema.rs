//! What a body is expected to hold.

/// The attributes and block types to take from a [`Body`](crate::Body).
///
/// JSON syntax cannot tell a block from an attribute without one.
#[derive(Clone, Debug, Default)]
pub struct Schema<'a> {
    pub(crate) attributes: Vec<&'a str>,
    pub(crate) required: Vec<&'a str>,
    pub(crate) blocks: Vec<(&'a str, &'a [&'a str])>,
}

impl<'a> Schema<'a> {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an optional attribute.
    #[must_use]
    pub fn attribute(mut self, name: &'a str) -> Self {
        self.attributes.push(name);
        self
    }

    /// Adds optional attributes.
    #[must_use]
    pub fn attributes(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.attributes.extend(names);
        self
    }

    /// Adds an attribute whose absence is an error.
    #[must_use]
    pub fn required(mut self, name: &'a str) -> Self {
        self.required.push(name);
        self.attribute(name)
    }

    /// Adds a block type, with a name for each of its labels.
    #[must_use]
    pub fn block(mut self, kind: &'a str, labels: &'a [&'a str]) -> Self {
        self.blocks.push((kind, labels));
        self
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains(&name)
    }

    pub(crate) fn labels_of(&self, kind: &str) -> Option<&'a [&'a str]> {
        self.blocks.iter().find(|(name, _)| *name == kind).map(|(_, labels)| *labels)
    }

    pub(crate) fn block_kinds(&self) -> impl Iterator<Item = &'a str> {
        self.blocks.iter().map(|(kind, _)| *kind)
    }
}
