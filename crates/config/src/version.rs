//! Versions and version constraints, as `required_version`, providers and modules write them.

use std::fmt;
use std::str::FromStr;

pub use semver::Version;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a version constraint such as \"~> 1.2\" or \">= 1.2.0, < 2.0.0\"")]
pub struct ConstraintError(String);

/// Reads `1`, `1.2` or `v1.2.3-rc1`, and says how many numbers were written.
pub fn parse_version(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let mut parts = numbers.split('.').map(|part| part.parse::<u64>().ok()).collect::<Option<Vec<_>>>()?;
    let written = parts.len();
    parts.resize(written.max(3), 0);
    let [major, minor, patch] = parts[..] else { return None };
    Some((format!("{major}.{minor}.{patch}{suffix}").parse().ok()?, written))
}

/// In the order that a lock file lists terms on one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Greater,
    AtLeast,
    Exactly,
    /// `~> 1.2.3`
    SameMinor,
    /// `~> 1.2`
    SameMajor,
    AtMost,
    Less,
    Not,
}

/// Terms that must all hold. With none, any release is allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints(Vec<(Version, Operator)>);

impl Constraints {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
        self.0.sort();
        self.0.dedup();
    }

    /// A prerelease is allowed only where a term asks for exactly that one.
    pub fn allows(&self, version: &Version) -> bool {
        let is_asked_for = || self.0.iter().any(|(bound, it)| *it == Operator::Exactly && bound == version);
        let holds = |(bound, operator): &(Version, Operator)| {
            let order = version.cmp_precedence(bound);
            match operator {
                Operator::Greater => order.is_gt(),
                Operator::AtLeast => order.is_ge(),
                Operator::Exactly => order.is_eq(),
                Operator::SameMinor => {
                    order.is_ge() && (version.major, version.minor) == (bound.major, bound.minor)
                }
                Operator::SameMajor => order.is_ge() && version.major == bound.major,
                Operator::AtMost => order.is_le(),
                Operator::Less => order.is_lt(),
                Operator::Not => order.is_ne(),
            }
        };
        (version.pre.is_empty() || is_asked_for()) && self.0.iter().all(holds)
    }
}

/// As a provider's constraints are read.
impl FromStr for Constraints {
    type Err = ConstraintError;

    fn from_str(text: &str) -> Result<Self, ConstraintError> {
        Self::parse(text, Operator::SameMajor)
    }
}

impl Constraints {
    /// As a module's `version` and `required_version` are read: there, `~> 1` also allows 2.0.0.
    pub fn of_module(text: &str) -> Result<Self, ConstraintError> {
        Self::parse(text, Operator::AtLeast)
    }

    fn parse(text: &str, tilde_on_major: Operator) -> Result<Self, ConstraintError> {
        let term = |term: &str| {
            let term = term.trim();
            let (sign, version) = term.split_at(term.find(|it| !"<>=!~".contains(it))?);
            let (version, written) = parse_version(version.trim_start())?;
            let operator = match sign {
                "" | "=" => Operator::Exactly,
                "!=" => Operator::Not,
                ">" => Operator::Greater,
                ">=" => Operator::AtLeast,
                "<" => Operator::Less,
                "<=" => Operator::AtMost,
                "~>" if written == 1 => tilde_on_major,
                "~>" if written == 3 => Operator::SameMinor,
                "~>" => Operator::SameMajor,
                _ => return None,
            };
            Some((version, operator))
        };
        let mut constraints = Self::default();
        if !text.trim().is_empty() {
            let terms = text.split(',').map(term).collect::<Option<_>>();
            constraints.add(&Self(terms.ok_or_else(|| ConstraintError(text.to_owned()))?));
        }
        Ok(constraints)
    }
}

/// The normal form that lock files hold.
impl fmt::Display for Constraints {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, (version, operator))| {
            out.write_str(if at == 0 { "" } else { ", " })?;
            let sign = match operator {
                Operator::SameMajor => return write!(out, "~> {}.{}", version.major, version.minor),
                Operator::Greater => "> ",
                Operator::AtLeast => ">= ",
                Operator::Exactly => "",
                Operator::SameMinor => "~> ",
                Operator::AtMost => "<= ",
                Operator::Less => "< ",
                Operator::Not => "!= ",
            };
            write!(out, "{sign}{version}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_allow_what_they_say() {
        let allows = |text: &str, version: &str| {
            text.parse::<Constraints>().unwrap().allows(&version.parse().unwrap())
        };
        assert!(allows("~> 2.3", "2.17.0") && !allows("~> 2.3", "3.0.0") && !allows("~> 2.3.0", "2.4.0"));
        assert!(allows(">= 2.9.0, < 3.0.0-0", "2.17.0") && !allows(">= 2.9.0, < 3.0.0-0", "3.0.0"));
        assert!(allows("1.0.0-rc1", "1.0.0-rc1") && !allows(">= 0.9", "1.0.0-rc1") && allows("", "0.1.0"));
        assert_eq!(
            "<3,~>2.3, =2.4,>=2".parse::<Constraints>().unwrap().to_string(),
            ">= 2.0.0, ~> 2.3, 2.4.0, < 3.0.0"
        );
        assert!("=> 1".parse::<Constraints>().is_err() && "1.x".parse::<Constraints>().is_err());
    }
}
