//! Regular expressions in Go's syntax, run by the `regex` crate.
//!
//! Text is bytes, as in Go, and a byte that is not part of a character counts as the replacement character.

mod subject;
mod syntax;

use std::ops::Range;

use bstr::ByteSlice;
use regex::{Regex, RegexBuilder};

use self::subject::Subject;

/// What Go allows too, though it measures its own programs.
const MOST_COMPILED_BYTES: usize = 128 << 20;

/// What is wrong with a pattern. It never quotes the pattern, which may be secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid regular expression: {0}")]
    Syntax(&'static str),
    #[error("the regular expression compiles to more than the limit of {} MiB; repeat less of it", .0 >> 20)]
    TooLarge(usize),
}

#[derive(Debug)]
pub struct Regexp {
    source: String,
    regex: Regex,
    /// The name of each capture group, from group 1 on. Names may repeat.
    pub names: Vec<Option<String>>,
}

/// Where a match is, and after it each group that took part in it.
pub type Captures = Vec<Option<Range<usize>>>;

pub enum Replacement<'a> {
    Literal(&'a [u8]),
    /// `$1`, `$name` and `${name}` stand for groups, and `$$` for `$`. Any other dollar sign stays.
    Template(&'a [u8]),
}

impl Regexp {
    pub fn new(source: &str) -> Result<Self, Error> {
        Self::within(source, MOST_COMPILED_BYTES)
    }

    /// Like [`Self::new`], with a bound on the compiled size.
    pub fn within(source: &str, most_bytes: usize) -> Result<Self, Error> {
        let (rewritten, names) = syntax::rewrite(source)?;
        let built = RegexBuilder::new(&rewritten).size_limit(most_bytes).build();
        let regex = built.map_err(|error| match error {
            regex::Error::CompiledTooBig(most) => Error::TooLarge(most),
            _ => {
                Error::Syntax("check its parentheses, class names, and that each *, + or ? follows something")
            }
        })?;
        Ok(Self { source: source.to_owned(), regex, names })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn is_match(&self, text: impl AsRef<[u8]>) -> bool {
        self.regex.is_match(&Subject::new(text.as_ref()).text)
    }

    pub fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        Subject::new(text).search(|subject, from| {
            let found = self.regex.find_at(&subject.text, from)?.range();
            Some((found.clone(), subject.original(found)))
        })
    }

    /// Slower than [`Self::matches`].
    pub fn captures(&self, text: &[u8]) -> impl Iterator<Item = Captures> {
        Subject::new(text).search(|subject, from| {
            let groups = self.regex.captures_at(&subject.text, from)?;
            let places = groups.iter().map(|group| Some(subject.original(group?.range())));
            Some((groups.get_match().range(), places.collect()))
        })
    }

    /// Replaces every match. `None` if the result grows longer than `most_bytes`.
    pub fn replace_all(&self, text: &[u8], with: &Replacement, most_bytes: usize) -> Option<Vec<u8>> {
        let (mut out, mut copied) = (Vec::new(), 0);
        let mut copy_before = |out: &mut Vec<u8>, found: Range<usize>| {
            out.extend_from_slice(&text[std::mem::replace(&mut copied, found.end)..found.start]);
            (out.len() <= most_bytes).then_some(())
        };
        match *with {
            Replacement::Template(template) if template.contains(&b'$') => {
                for groups in self.captures(text) {
                    copy_before(&mut out, groups[0].clone()?)?;
                    self.expand(template, (text, &groups), &mut out, most_bytes)?;
                }
            }
            Replacement::Template(literal) | Replacement::Literal(literal) => {
                for found in self.matches(text) {
                    copy_before(&mut out, found)?;
                    out.extend_from_slice(literal);
                }
            }
        }
        copy_before(&mut out, text.len()..text.len())?;
        Some(out)
    }

    fn expand(
        &self,
        mut template: &[u8],
        (text, groups): (&[u8], &Captures),
        out: &mut Vec<u8>,
        most: usize,
    ) -> Option<()> {
        while let Some((before, after)) = template.split_once_str("$") {
            out.extend_from_slice(before);
            if let Some((name, rest)) = group_reference(after) {
                out.extend_from_slice(&text[self.group(name, groups).unwrap_or_default()]);
                (out.len() <= most).then_some(())?;
                template = rest;
            } else {
                out.push(b'$');
                template = after.strip_prefix(b"$").unwrap_or(after);
            }
        }
        out.extend_from_slice(template);
        Some(())
    }

    fn group(&self, name: &str, groups: &Captures) -> Option<Range<usize>> {
        match name.parse::<usize>() {
            Ok(number) if name == "0" || !name.starts_with('0') => groups.get(number)?.clone(),
            _ => (groups.iter().skip(1).zip(&self.names))
                .find_map(|(group, each)| group.clone().filter(|_| each.as_deref() == Some(name))),
        }
    }
}

/// Splits `name...` or `{name}...` into the name and the rest.
fn group_reference(text: &[u8]) -> Option<(&str, &[u8])> {
    let braced = text.strip_prefix(b"{");
    let text = braced.unwrap_or(text);
    let word = text.char_indices().take_while(|(.., each)| each.is_alphanumeric() || *each == '_');
    let (name, rest) = text.split_at(word.last()?.1);
    Some((name.to_str().ok()?, if braced.is_some() { rest.strip_prefix(b"}")? } else { rest }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_names_groups_and_stays_within_its_bound() {
        let pattern = Regexp::new(r"(?P<n>\d)|(?P<n>x)").unwrap();
        let replace =
            |most| pattern.replace_all(b"1x", &Replacement::Template("<${n}$né$$>".as_bytes()), most);
        assert_eq!((replace(8), replace(7)), (Some(b"<1$><x$>".to_vec()), None));
    }

    #[test]
    fn classes_are_ascii_and_no_match_splits_a_character() {
        assert!(!Regexp::new(r"\d|\w").unwrap().is_match("٣é"));
        assert!(Regexp::new("^a{,[&&]$").unwrap().is_match("a{,&"));
        let empty: Vec<_> = Regexp::new("").unwrap().matches("é".as_bytes()).collect();
        assert_eq!(empty, [0..0, 2..2]);
    }
}
