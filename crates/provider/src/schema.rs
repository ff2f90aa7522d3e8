//! The shape of a provider, resource or data source block.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use windlass_value::{Marks, Path, Step, Str, Type, Value};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schema {
    pub version: u64,
    pub block: Block,
}

/// Build it completely before asking for its type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub attributes: BTreeMap<Str, Attribute>,
    pub blocks: BTreeMap<Str, Nested>,
    pub deprecated: bool,
    #[serde(skip)]
    pub description: Description,
    /// Parts of a value to hide wherever it is shown, without making them sensitive.
    #[serde(default)]
    pub masked: Vec<Path>,
    #[serde(default)]
    pub masked_if: Vec<MaskIf>,
    /// Two attributes, of which the second repeats the first. What is sensitive in the first is hidden in it.
    #[serde(default)]
    pub mirrored: Option<(Str, Str)>,
    #[serde(skip)]
    ty: OnceLock<Type>,
}

/// Parts to hide only in values that have a certain text at a certain place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MaskIf {
    pub at: Path,
    pub equals: Str,
    pub paths: Vec<Path>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attribute {
    /// What the configuration may give. For nested attributes, optional ones are marked so.
    pub ty: Type,
    /// Set if the attribute has attributes of its own, each with its own flags.
    pub nested: Option<Box<Nested>>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    #[serde(skip)]
    pub description: Description,
}

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub text: String,
    pub is_markdown: bool,
}

/// Nested blocks, or nested attributes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nested {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// Zero means no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nesting {
    /// At most one; null if absent.
    Single,
    /// At most one; as if empty if absent.
    Group,
    List,
    Set,
    Map,
}

impl Attribute {
    fn new(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
            description: Description::default(),
        }
    }

    pub fn required(ty: Type) -> Self {
        Self { required: true, ..Self::new(ty) }
    }

    pub fn optional(ty: Type) -> Self {
        Self { optional: true, ..Self::new(ty) }
    }

    pub fn computed(ty: Type) -> Self {
        Self { computed: true, ..Self::new(ty) }
    }

    pub fn optional_computed(ty: Type) -> Self {
        Self { computed: true, ..Self::optional(ty) }
    }

    #[must_use]
    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    /// Gives the attribute attributes of its own, which decide its type.
    #[must_use]
    pub fn with_nested(self, nested: Nested) -> Self {
        let each = |(name, it): (&Str, &Attribute)| windlass_value::AttributeType {
            name: name.clone(),
            ty: it.ty.clone(),
            optional: !it.required,
        };
        let object = Type::object_with_optional(nested.block.attributes.iter().map(each));
        Self { ty: nested.nesting.wrap(object), nested: Some(Box::new(nested)), ..self }
    }
}

impl Nesting {
    fn wrap(self, object: Type) -> Type {
        match self {
            Self::Single | Self::Group => object,
            Self::List => Type::list(object),
            Self::Set => Type::set(object),
            Self::Map => Type::map(object),
        }
    }

    pub fn is_single(self) -> bool {
        matches!(self, Self::Single | Self::Group)
    }
}

impl Nested {
    pub fn new(nesting: Nesting, block: Block) -> Self {
        Self { nesting, block, min_items: 0, max_items: 0 }
    }

    #[must_use]
    pub fn at_most(self, max_items: usize) -> Self {
        Self { max_items, ..self }
    }

    /// Blocks that leave a type open may each have another, so they form a tuple or object.
    fn is_structural(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Map) && self.block.ty().has_dynamic()
    }

    /// The type of these as nested blocks.
    pub fn ty(&self) -> Type {
        if self.is_structural() { Type::Dynamic } else { self.nesting.wrap(self.block.ty().clone()) }
    }

    /// The value of the given blocks, each with its label (which only maps use).
    pub fn collect(&self, blocks: Vec<(Str, Value)>) -> Value {
        let element = self.block.ty().clone();
        let mut values = blocks.iter().map(|(_, value)| value.clone());
        match self.nesting {
            Nesting::Single => values.next().unwrap_or_else(|| Value::null(element)),
            Nesting::Group => values.next().unwrap_or_else(|| self.block.empty_value()),
            Nesting::List if self.is_structural() => Value::tuple(values),
            Nesting::List => Value::list(element, values),
            Nesting::Set => Value::set(element, values),
            Nesting::Map if self.is_structural() => Value::object(blocks),
            Nesting::Map => Value::map(element, blocks),
        }
    }

    /// `value` with `change` applied to each of the objects it is or holds.
    pub fn map_objects(&self, value: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
        if self.nesting.is_single() { change(value) } else { value.map_children(change) }
    }
}

impl Block {
    pub fn new<Name: Into<Str>>(attributes: impl IntoIterator<Item = (Name, Attribute)>) -> Self {
        Self {
            attributes: attributes.into_iter().map(|(name, it)| (name.into(), it)).collect(),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn with_block(mut self, name: impl Into<Str>, nested: Nested) -> Self {
        self.blocks.insert(name.into(), nested);
        self.ty.take();
        self
    }

    /// The object type that values of this block conform to.
    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| {
            let attributes =
                self.attributes.iter().map(|(name, it)| (name.clone(), it.ty.without_optional()));
            Type::object(attributes.chain(self.blocks.iter().map(|(name, it)| (name.clone(), it.ty()))))
        })
    }

    /// The value of a block with nothing in it.
    pub fn empty_value(&self) -> Value {
        let attributes =
            self.attributes.iter().map(|(name, it)| (name.clone(), Value::null(it.ty.without_optional())));
        Value::object(
            attributes.chain(self.blocks.iter().map(|(name, it)| (name.clone(), it.collect(Vec::new())))),
        )
    }

    /// The nested blocks or nested attributes under a name.
    pub fn nested(&self, name: &str) -> Option<&Nested> {
        self.blocks.get(name).or_else(|| self.attributes.get(name)?.nested.as_deref())
    }

    /// The attribute that a path ends at or leads into.
    pub fn attribute_at(&self, path: &Path) -> Option<&Attribute> {
        let (mut block, mut found, mut steps) = (self, None, path.0.iter());
        while let Some(name) = steps.next().and_then(Step::name) {
            found = block.attributes.get(name);
            let Some(nested) = block.nested(name) else { break };
            if !nested.nesting.is_single() {
                steps.next();
            }
            block = &nested.block;
        }
        found
    }

    /// Whether any attribute, at any depth, passes the test.
    pub fn any_attribute(&self, test: fn(&Attribute) -> bool) -> bool {
        let nested =
            self.attributes.values().filter_map(|it| it.nested.as_deref()).chain(self.blocks.values());
        self.attributes.values().any(test) || nested.into_iter().any(|it| it.block.any_attribute(test))
    }

    /// `object` with `change` applied to each attribute, at any depth, that passes the test.
    pub fn map_attributes(
        &self,
        object: &Value,
        test: fn(&Attribute) -> bool,
        change: &impl Fn(&Value) -> Value,
    ) -> Value {
        if object.as_fields().is_none() || !self.any_attribute(test) {
            return object.clone();
        }
        let each = |(name, value): &(Str, Value)| match self.nested(name) {
            _ if self.attributes.get(name).is_some_and(test) => (name.clone(), change(value)),
            Some(nested) => {
                (name.clone(), nested.map_objects(value, |it| nested.block.map_attributes(it, test, change)))
            }
            None => (name.clone(), value.clone()),
        };
        object.rebuilt_fields(object.fields().iter().map(each).collect())
    }

    /// `object` with the marks that the schema asks for.
    pub fn mark_sensitive(&self, object: &Value) -> Value {
        self.map_attributes(object, |it| it.sensitive, &|value| value.clone().marked(Marks::SENSITIVE))
    }

    /// The parts to hide because of what `object` holds, marks included.
    pub fn masked_by_content(&self, object: &Value) -> Vec<Path> {
        let applies =
            |mask: &&MaskIf| mask.at.get(object).and_then(Value::as_shared_str) == Some(&mask.equals);
        let conditional = self.masked_if.iter().filter(applies).flat_map(|mask| mask.paths.iter().cloned());
        let mirrored = self.mirrored.iter().flat_map(|(first, second)| {
            let sensitive = object.attr(first).marked_paths(Marks::SENSITIVE).into_iter();
            sensitive.map(|path| Path([Step::Attr(second.clone())].into_iter().chain(path.0).collect()))
        });
        conditional.chain(mirrored).collect()
    }

    /// `object` as it is shown: what is masked is marked too, unless it is null.
    pub fn mark_masked(&self, object: &Value) -> Value {
        let masked = self.masked.iter().cloned().chain(self.masked_by_content(object));
        let present = masked.filter(|path| path.get(object).is_some_and(|part| !part.is_null()));
        object.with_path_marks(&present.map(|path| (path, Marks::SENSITIVE)).collect::<Vec<_>>())
    }

    /// `object` with its write-only attributes null, as plans and state hold it.
    pub fn without_write_only(&self, object: &Value) -> Value {
        self.map_attributes(object, |it| it.write_only, &|value| Value::null(value.ty().clone()))
    }
}
