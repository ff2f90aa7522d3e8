//! Reading addresses back from text.

use std::str::FromStr;

use super::{
    BlockAddr, InstanceAddr, InstanceKey, Mode, ModuleInstance, ModuleStep, ProviderConfigAddr, Resource,
    ResourceAddr, Target,
};
use crate::normalize;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {expected}")]
pub struct AddrError {
    text: String,
    expected: &'static str,
}

impl AddrError {
    pub(super) fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}

/// Splits `a.b[0].c["x"]` into names, each with the key that follows it.
fn segments(mut rest: &str) -> Option<Vec<ModuleStep>> {
    let mut found = Vec::new();
    while !rest.is_empty() {
        if !found.is_empty() {
            rest = rest.strip_prefix('.')?;
        }
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-') || !it.is_ascii();
        if name.is_empty() || !name.chars().all(is_allowed) {
            return None;
        }
        let key;
        (key, rest) = match after.strip_prefix('[') {
            Some(inside) => bracketed(inside.trim_start())?,
            None => (InstanceKey::None, after),
        };
        found.push(ModuleStep { name: name.into(), key });
    }
    Some(found)
}

fn bracketed(text: &str) -> Option<(InstanceKey, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        let (digits, rest) = text.split_once(']')?;
        return Some((InstanceKey::Index(digits.trim_end().parse().ok()?), rest));
    };
    let (mut key, mut input) = (String::new(), quoted.chars());
    loop {
        match input.next()? {
            '"' => break,
            '\\' => key.push(match input.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                plain @ ('"' | '\\') => plain,
                width @ ('u' | 'U') => {
                    let digits: String = input.by_ref().take(if width == 'u' { 4 } else { 8 }).collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                _ => return None,
            }),
            sign @ ('$' | '%') if input.as_str().strip_prefix(sign).is_some_and(|it| it.starts_with('{')) => {
            }
            other => key.push(other),
        }
    }
    Some((InstanceKey::Name(normalize(&key).into()), input.as_str().trim_start().strip_prefix(']')?))
}

/// Takes the leading `module.NAME` pairs.
fn split_module(mut rest: &[ModuleStep]) -> (ModuleInstance, &[ModuleStep]) {
    let mut steps = Vec::new();
    while let [keyword, step, after @ ..] = rest
        && &*keyword.name == "module"
        && keyword.key.is_none()
    {
        steps.push(step.clone());
        rest = after;
    }
    (ModuleInstance(steps.into()), rest)
}

impl Target {
    /// The target that a dotted list of names, each with its key, stands for.
    pub fn from_segments(segments: &[ModuleStep]) -> Option<Self> {
        let (module, rest) = split_module(segments);
        let Some((last, leading)) = rest.split_last() else {
            return (!module.is_root()).then_some(Self::Module(module));
        };
        let (mode, type_name) = match leading {
            _ if leading.iter().any(|step| !step.key.is_none()) => return None,
            [only] if !matches!(&*only.name, "data" | "module") => (Mode::Managed, only),
            [keyword, type_name] if &*keyword.name == "resource" => (Mode::Managed, type_name),
            [keyword, type_name] if &*keyword.name == "data" => (Mode::Data, type_name),
            [keyword, type_name] if &*keyword.name == "ephemeral" => (Mode::Ephemeral, type_name),
            _ => return None,
        };
        let resource = Resource { mode, type_name: type_name.name.clone(), name: last.name.clone() };
        Some(Self::Resource(ResourceAddr { module, resource }.instance(last.key.clone())))
    }
}

fn parse_as<Parsed>(
    text: &str,
    expected: &'static str,
    pick: impl FnOnce(Target) -> Option<Parsed>,
) -> Result<Parsed, AddrError> {
    let target = segments(text.trim()).and_then(|segments| Target::from_segments(&segments));
    target.and_then(pick).ok_or_else(|| AddrError::new(text, expected))
}

impl FromStr for Target {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        parse_as(text, "the address of a resource or module, such as module.a.b.c[\"key\"]", Some)
    }
}

impl FromStr for ModuleInstance {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        parse_as(
            text,
            "a module address",
            |it| if let Target::Module(module) = it { Some(module) } else { None },
        )
    }
}

impl FromStr for InstanceAddr {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        parse_as(text, "the address of a resource instance, such as a.b[\"key\"]", |target| match target {
            Target::Resource(instance) => Some(instance),
            Target::Module(_) => None,
        })
    }
}

impl FromStr for ResourceAddr {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        parse_as(text, "a resource address", |target| match target {
            Target::Resource(instance) if instance.key.is_none() => Some(instance.parent),
            _ => None,
        })
    }
}

impl FromStr for BlockAddr {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        text.parse::<InstanceAddr>().map(|instance| instance.parent.block())
    }
}

impl ProviderConfigAddr {
    /// Parses an address that may end in the key of a provider instance.
    pub fn parse_with_key(text: &str) -> Result<(Self, InstanceKey), AddrError> {
        let invalid = || AddrError::new(text, "a provider address, such as provider[\"hashicorp/helm\"]");
        let segments = segments(text).ok_or_else(invalid)?;
        let (module, rest) = split_module(&segments);
        let (source, alias) = match rest {
            [ModuleStep { name, key: InstanceKey::Name(source) }, alias @ ..]
                if &**name == "provider" && alias.len() <= 1 =>
            {
                (source.parse()?, alias.first())
            }
            _ => return Err(invalid()),
        };
        let config = Self { module: module.path(), source, alias: alias.map(|alias| alias.name.clone()) };
        Ok((config, alias.map_or(InstanceKey::None, |alias| alias.key.clone())))
    }
}

impl FromStr for ProviderConfigAddr {
    type Err = AddrError;

    fn from_str(text: &str) -> Result<Self, AddrError> {
        Self::parse_with_key(text).map(|(config, _)| config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_read_back_as_written() {
        for text in ["a.b", "data.a.b[3]", r#"module.m["x.\"]$${y}\n"].module.n.a.b["é"]"#, "module.m[0]"] {
            assert_eq!(text.parse::<Target>().unwrap().to_string(), text);
        }
        let provider = r#"module.m.provider["registry.terraform.io/hashicorp/helm"].east"#;
        assert_eq!(provider.parse::<ProviderConfigAddr>().unwrap().to_string(), provider);
        for text in ["", "a", "a.b.c", "a[0].b", "a.b[x]", "a.b[\"x]", "data.a", "module"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }
}
