//! The two pattern languages for paths in a chart.

use std::fmt::Write;

use regex::Regex;

pub struct Pattern(Regex);

impl Pattern {
    /// Go's `filepath.Match`: `*`, `?`, `[a-z]` and `[^a-z]`. `None` if it is malformed.
    pub fn shell(pattern: &str) -> Option<Self> {
        Self::compile(pattern, false)
    }

    /// The patterns of `.Files.Glob`, which add `**` and `{a,b}` and negate with `[!a-z]`.
    pub fn glob(pattern: &str) -> Option<Self> {
        Self::compile(pattern, true)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    fn compile(pattern: &str, extended: bool) -> Option<Self> {
        let literal =
            |regex: &mut String, character: char| write!(regex, "\\x{{{:x}}}", u32::from(character)).ok();
        let mut regex = String::from("(?s)^");
        let mut characters = pattern.chars().peekable();
        let mut open_braces = 0;
        while let Some(character) = characters.next() {
            match character {
                '*' if extended && characters.next_if_eq(&'*').is_some() => regex += ".*",
                '*' => regex += "[^/]*",
                '?' => regex += "[^/]",
                '[' => {
                    let negated = characters.next_if_eq(if extended { &'!' } else { &'^' }).is_some();
                    regex += if negated { "[^" } else { "[" };
                    while characters.next_if_eq(&']').is_none() {
                        match characters.next()? {
                            '-' => regex.push('-'),
                            '\\' => literal(&mut regex, characters.next()?)?,
                            member => literal(&mut regex, member)?,
                        }
                    }
                    regex.push(']');
                }
                '{' if extended => {
                    open_braces += 1;
                    regex += "(?:";
                }
                ',' if open_braces > 0 => regex.push('|'),
                '}' if open_braces > 0 => {
                    open_braces -= 1;
                    regex.push(')');
                }
                '\\' => literal(&mut regex, characters.next()?)?,
                _ => literal(&mut regex, character)?,
            }
        }
        Regex::new(&(regex + "$")).ok().map(Self)
    }
}
