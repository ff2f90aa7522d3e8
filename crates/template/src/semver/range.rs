use std::str::FromStr;

use super::{Error, Version, is_number, split_labels};

/// Alternatives joined by `||`, each a list of comparisons that must all hold.
#[derive(Clone, Debug)]
pub struct Range(Vec<Vec<Comparison>>);

#[derive(Clone, Debug)]
struct Comparison {
    operator: Operator,
    bound: Version,
    /// How many numbers were written before a wildcard or the end: 2 for `1.2` and for `1.2.x`.
    given: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

impl Range {
    /// A prerelease is only ever in an alternative that names one.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            (version.prerelease.is_empty() || all.iter().any(|one| !one.bound.prerelease.is_empty()))
                && all.iter().all(|one| one.holds(version))
        })
    }
}

impl FromStr for Range {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let alternatives =
            text.split("||").map(|part| comparisons(part).ok_or_else(|| Error::Range(part.into())));
        alternatives.collect::<Result<_, _>>().map(Self)
    }
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let mut all = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let written = OPERATORS.iter().find(|(symbol, _)| rest.starts_with(symbol));
        let (symbol, operator) = written.copied().unwrap_or(("", Operator::Equal));
        let (first, after) = word(&rest[symbol.len()..]);
        rest = after;
        match after.strip_prefix('-') {
            Some(upper) if written.is_none() && upper.starts_with(char::is_whitespace) => {
                let (last, after) = word(upper);
                all.extend([
                    Comparison::new(Operator::AtLeast, first)?,
                    Comparison::new(Operator::AtMost, last)?,
                ]);
                rest = after;
            }
            _ => all.push(Comparison::new(operator, first)?),
        }
        if rest.is_empty() {
            return Some(all);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

fn word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let (word, rest) =
        text.split_at(text.find(|c: char| c.is_ascii_whitespace() || c == ',').unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

impl Comparison {
    fn new(operator: Operator, text: &str) -> Option<Self> {
        let (core, mut bound) = split_labels(text)?;
        let parts: Vec<_> = core.split('.').collect();
        if parts.len() > 3 || !parts.iter().all(|part| is_number(part) || matches!(*part, "x" | "X" | "*")) {
            return None;
        }
        let given = parts.iter().take_while(|part| is_number(part)).count();
        for (slot, part) in
            [&mut bound.major, &mut bound.minor, &mut bound.patch].into_iter().zip(&parts[..given])
        {
            *slot = part.parse().ok()?;
        }
        Some(Self { operator, bound, given })
    }

    fn holds(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let order = version.precedence(bound);
        let major = version.major.cmp(&bound.major);
        let minor = major.then(version.minor.cmp(&bound.minor));
        match (self.operator, self.given) {
            (Operator::Below, _) => order.is_lt(),
            (Operator::AtLeast, _) => order.is_ge(),
            (Operator::Above, 1) => major.is_gt(),
            (Operator::Above, 2) => minor.is_gt(),
            (Operator::Above, _) => order.is_gt(),
            (Operator::AtMost, 1) => major.is_le(),
            (Operator::AtMost, 3) => order.is_le(),
            (Operator::AtMost, _) => minor.is_le(),
            (Operator::NotEqual, 1) => major.is_ne(),
            (Operator::NotEqual, 2) => minor.is_ne() || version.prerelease != bound.prerelease,
            (Operator::NotEqual, _) => order.is_ne(),
            (Operator::Equal, 3) => order.is_eq(),
            _ if order.is_lt() => false,
            (_, 1) => major.is_eq(),
            (_, 2) if self.operator != Operator::Caret || bound.major == 0 => minor.is_eq(),
            (Operator::Caret, _) if bound.major > 0 => major.is_eq(),
            (Operator::Caret, _) => minor.is_eq() && (bound.minor > 0 || version.patch == bound.patch),
            _ => minor.is_eq() || (bound.major, bound.minor, bound.patch) == (0, 0, 0),
        }
    }
}
