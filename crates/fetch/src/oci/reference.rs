use std::fmt;
use std::str::FromStr;

use super::Error;

/// `HOST/NAME`, then `:TAG` and `@DIGEST` if wanted. A leading `oci://` is allowed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// With its port, if it has one.
    pub host: String,
    pub name: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix("oci://").unwrap_or(text);
        let (host, rest) = text.split_once('/').ok_or(Error::BadReference("write it as HOST/REPOSITORY"))?;
        if host.is_empty() || !is_made_of(host, ".-_:[]") {
            return Err(Error::BadReference("it must start with a host, without credentials"));
        }
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = rest.split_once(':').map_or((rest, None), |(name, tag)| (name, Some(tag)));
        let is_part =
            |part: &str| part.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_made_of(part, ".-_");
        if !name.split('/').all(is_part) || name.contains(|c: char| c.is_ascii_uppercase()) {
            return Err(Error::BadReference("a repository's name has only a-z, 0-9, '.', '-', '_' and '/'"));
        }
        tag.map(check_tag).transpose()?;
        digest.map(check_digest).transpose()?;
        Ok(Self {
            host: host.into(),
            name: name.into(),
            tag: tag.map(Into::into),
            digest: digest.map(Into::into),
        })
    }
}

/// Only the repository.
impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}/{}", self.host, self.name)
    }
}

pub(super) fn check_tag(tag: &str) -> Result<(), Error> {
    let is_valid = (1..=128).contains(&tag.len()) && !tag.starts_with(['.', '-']) && is_made_of(tag, ".-_");
    is_valid.then_some(()).ok_or(Error::BadReference("a tag has up to 128 letters, digits, '.', '-' and '_'"))
}

pub(super) fn check_digest(digest: &str) -> Result<(), Error> {
    let is_valid = digest.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!((algorithm, hex.len()), ("sha256", 64) | ("sha512", 128))
            && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    });
    is_valid.then_some(()).ok_or(Error::BadReference("a digest is sha256: or sha512: and lower-case hex"))
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
