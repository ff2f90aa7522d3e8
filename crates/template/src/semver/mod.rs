//! Versions and ranges as Helm reads them: lenient, with `v1.2` for `1.2.0` and `>=1.19-0` for a range.

mod range;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

pub use range::Range;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid semantic version {0:?}")]
    Version(String),
    #[error("improper constraint: {0}")]
    Range(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    /// Orders by precedence, which ignores build metadata.
    pub fn precedence(&self, other: &Self) -> Ordering {
        // Numbers come before words, and a release after its prereleases.
        fn rank(part: &str) -> Result<u64, &str> {
            part.parse().map_err(|_| part)
        }
        let core = |v: &Self| (v.major, v.minor, v.patch, v.prerelease.is_empty());
        core(self)
            .cmp(&core(other))
            .then_with(|| self.prerelease.split('.').map(rank).cmp(other.prerelease.split('.').map(rank)))
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits `v1.2-pre+meta` into `1.2` and a version that holds the rest.
fn split_labels(text: &str) -> Option<(&str, Version)> {
    fn label(text: &str, separator: char) -> Option<(&str, &str)> {
        let Some((head, label)) = text.split_once(separator) else { return Some((text, "")) };
        let valid =
            |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
        label.split('.').all(valid).then_some((head, label))
    }
    let (rest, metadata) = label(text.strip_prefix('v').unwrap_or(text), '+')?;
    let (core, prerelease) = label(rest, '-')?;
    if prerelease.split('.').any(|part| is_number(part) && part.len() > 1 && part.starts_with('0')) {
        return None;
    }
    Some((core, Version { prerelease: prerelease.into(), metadata: metadata.into(), ..Version::default() }))
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (core, mut version) = split_labels(text)?;
            let mut parts = core.split('.');
            for (slot, part) in
                [&mut version.major, &mut version.minor, &mut version.patch].into_iter().zip(&mut parts)
            {
                *slot = part.parse().ok()?;
            }
            parts.next().is_none().then_some(version)
        };
        parse().ok_or_else(|| Error::Version(text.into()))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        for (separator, label) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !label.is_empty() {
                write!(f, "{separator}{label}")?;
            }
        }
        Ok(())
    }
}

/// Whether both parse and the range holds the version.
pub fn satisfies(version: &str, range: &str) -> bool {
    matches!((version.parse(), range.parse::<Range>()), (Ok(version), Ok(range)) if range.contains(&version))
}
