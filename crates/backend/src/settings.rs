//! Declaring and reading the settings of a `backend` block.

use windlass_provider::{Attribute, Block};
use windlass_system::variable;
use windlass_value::{Type, Value, convert};

use crate::Error;

/// Optional attributes. Each type comes with the names that have it, separated by white space.
pub fn block(groups: &[(Type, &'static str)]) -> Block {
    let attributes =
        groups.iter().flat_map(|(ty, names)| names.split_whitespace().map(move |name| (name, ty)));
    Block::new(attributes.map(|(name, ty)| (name, Attribute::optional(ty.clone()))))
}

pub fn invalid(name: &str, wanted: &'static str) -> Error {
    Error::Invalid { name: name.into(), wanted }
}

pub fn missing(name: &str) -> Error {
    Error::Missing(name.into())
}

/// Where a setting is null or empty, the first of its environment variables that is set stands in.
#[derive(Clone, Copy)]
pub struct Settings<'a>(pub &'a Value);

impl Settings<'_> {
    pub fn text(self, name: &str, variables: &[&str]) -> Option<String> {
        let written = convert(self.0.attr(name), &Type::String).ok();
        let written = written.and_then(|it| it.as_str().filter(|it| !it.is_empty()).map(String::from));
        written.or_else(|| variables.iter().find_map(|name| variable(name)))
    }

    pub fn required(self, name: &str) -> Result<String, Error> {
        self.text(name, &[]).ok_or_else(|| missing(name))
    }

    pub fn flag(self, name: &str, variables: &[&str]) -> Result<Option<bool>, Error> {
        let parse = |text: String| match &*text.to_lowercase() {
            "1" | "t" | "true" => Ok(true),
            "0" | "f" | "false" => Ok(false),
            _ => Err(invalid(name, "true or false")),
        };
        self.text(name, variables).map(parse).transpose()
    }

    pub fn is_on(self, name: &str, variables: &[&str]) -> Result<bool, Error> {
        self.flag(name, variables).map(Option::unwrap_or_default)
    }

    pub fn number(self, name: &str, variables: &[&str]) -> Result<Option<u32>, Error> {
        self.text(name, variables)
            .map(|text| text.parse().map_err(|_| invalid(name, "a whole number")))
            .transpose()
    }

    pub fn texts(self, name: &str) -> Vec<String> {
        self.0.attr(name).items().iter().filter_map(|item| item.as_str().map(String::from)).collect()
    }

    pub fn pairs(self, name: &str) -> Vec<(String, String)> {
        let entries = self.0.attr(name).fields().iter();
        entries.filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.to_owned()))).collect()
    }
}
