//! Regular expressions in Go's RE2 syntax, rewritten for the `regex` crate.
//!
//! The two look alike but differ quietly: in RE2 `\d`, `\s`, `\w` and `\b` are ASCII only, a brace that is
//! not a repeat is a literal, and `[`, `&&` and `--` mean nothing inside a class.

use std::fmt::Write;

use super::Error;

const MOST_REPEATS: u32 = 1000;

/// The pattern in the syntax of the `regex` crate, which refuses what this lets pass, and its groups' names.
pub(super) fn rewrite(source: &str) -> Result<(String, Vec<Option<String>>), Error> {
    let mut rewriter = Rewriter { rest: source, out: String::new(), names: Vec::new() };
    rewriter.pattern()?;
    Ok((rewriter.out, rewriter.names))
}

struct Rewriter<'a> {
    rest: &'a str,
    out: String,
    names: Vec<Option<String>>,
}

impl<'a> Rewriter<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Takes the text before `end`, and `end` too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn literal(&mut self, character: char) {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "\\x{{{:x}}}", u32::from(character));
    }

    fn pattern(&mut self) -> Result<(), Error> {
        let mut after_repeat = false;
        while !self.rest.is_empty() {
            let is_repeat = self.repeat()?;
            if is_repeat && after_repeat {
                return Err(Error::Syntax("one repetition cannot directly follow another"));
            }
            after_repeat = is_repeat;
            if !is_repeat {
                self.atom()?;
            }
        }
        Ok(())
    }

    /// Copies a repetition operator, if one comes next.
    fn repeat(&mut self) -> Result<bool, Error> {
        let length = match self.rest.as_bytes() {
            [b'*' | b'+' | b'?', ..] => 1,
            [b'{', inside @ ..] => {
                let length = inside.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b',')).count();
                let bounds = &self.rest[1..=length];
                let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
                let is_count = |text: &str| text == "0" || !(text.starts_with('0') || text.contains(','));
                if inside.get(length) != Some(&b'}')
                    || least.is_empty()
                    || !is_count(least)
                    || !is_count(most)
                {
                    return Ok(false);
                }
                let too_many =
                    |text: &str| !text.is_empty() && !text.parse().is_ok_and(|n: u32| n <= MOST_REPEATS);
                if too_many(least) || too_many(most) {
                    return Err(Error::Syntax("a repeat count cannot exceed 1000"));
                }
                length + 2
            }
            _ => return Ok(false),
        };
        let (operator, rest) = self.rest.split_at(length + usize::from(self.rest[length..].starts_with('?')));
        self.out.push_str(operator);
        self.rest = rest;
        Ok(true)
    }

    fn atom(&mut self) -> Result<(), Error> {
        const ASSERTIONS: [(&str, &str); 4] =
            [(r"\A", r"\A"), (r"\z", r"\z"), (r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)")];
        if let Some((_, rewritten)) = ASSERTIONS.iter().find(|(written, _)| self.eat(written)) {
            self.out.push_str(rewritten);
        } else if self.eat(r"\Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|each| self.literal(each));
        } else if self.eat("(") {
            self.group()?;
        } else if self.eat("[") {
            self.class()?;
        } else if self.rest.starts_with(['^', '$', '.', '|', ')']) {
            let operator = self.next();
            self.out.extend(operator);
        } else if !self.named_class()? {
            let character = self.character()?;
            self.literal(character);
        }
        Ok(())
    }

    fn group(&mut self) -> Result<(), Error> {
        if self.eat("?)") {
            return Ok(());
        }
        self.out.push('(');
        if self.rest.starts_with("?<=") || self.rest.starts_with("?<!") {
            return Err(Error::Syntax("lookbehind is not supported"));
        } else if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name = self.until(">").filter(|name| !name.is_empty()).filter(is_word);
            self.names.push(Some(name.ok_or(Error::Syntax("a group's name must be a word"))?.to_owned()));
        } else if self.eat("?") {
            let length = self.rest.find(|flag| !"imsU-".contains(flag)).unwrap_or(self.rest.len());
            if !self.rest[length..].starts_with([':', ')']) {
                return Err(Error::Syntax(
                    "lookahead is not supported, and the only flags are i, m, s and U",
                ));
            }
            self.out.extend(["?", &self.rest[..=length]]);
            self.rest = &self.rest[length + 1..];
        } else {
            self.names.push(None);
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), Error> {
        let negated = self.eat("^");
        self.out.push_str(if negated { "[^" } else { "[" });
        let mut first = true;
        while std::mem::take(&mut first) || !self.eat("]") {
            if self.rest.strip_prefix("[:").is_some_and(|rest| rest.contains(":]"))
                && let Some(name) = self.until(":]")
            {
                const POSIX: &str =
                    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                if !POSIX.split(' ').any(|known| name.trim_start_matches(['[', ':', '^']) == known) {
                    return Err(Error::Syntax("there is no character class of that name"));
                }
                self.out.extend([name, ":]"]);
            } else if !self.named_class()? {
                let low = self.character()?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.eat("-") {
                    let high = self.character()?;
                    self.out.push('-');
                    self.literal(high);
                }
            }
        }
        self.out.push(']');
        Ok(())
    }

    /// Copies a class such as `\d` or `\p{Greek}`, if one comes next.
    fn named_class(&mut self) -> Result<bool, Error> {
        let &[b'\\', letter, ..] = self.rest.as_bytes() else { return Ok(false) };
        let mut negated = letter.is_ascii_uppercase();
        let ascii = match letter.to_ascii_lowercase() {
            b'd' => Some("0-9"),
            b's' => Some(r"\t\n\f\r "),
            b'w' => Some("0-9A-Za-z_"),
            b'p' => None,
            _ => return Ok(false),
        };
        self.rest = &self.rest[2..];
        let members = match ascii {
            Some(members) => members.to_owned(),
            None => {
                let name = if self.eat("{") {
                    self.until("}").map(String::from)
                } else {
                    self.next().map(String::from)
                };
                let name = name.ok_or(Error::Syntax("\\p needs a class name"))?;
                negated ^= name.starts_with('^');
                format!("\\p{{{}}}", name.trim_start_matches('^'))
            }
        };
        self.out.extend([if negated { "[^" } else { "[" }, &members, "]"]);
        Ok(true)
    }

    /// Reads one character, which may be escaped.
    fn character(&mut self) -> Result<char, Error> {
        const BAD_ESCAPE: Error = Error::Syntax("it has an unknown escape; backreferences are not supported");
        let first = self.next().ok_or(Error::Syntax("a closing ] is missing"))?;
        if first != '\\' {
            return Ok(first);
        }
        let octal = self.rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take(octal), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            return match self.next().ok_or(BAD_ESCAPE)? {
                'a' => Ok('\x07'),
                'f' => Ok('\x0c'),
                'n' => Ok('\n'),
                'r' => Ok('\r'),
                't' => Ok('\t'),
                'v' => Ok('\x0b'),
                other if other.is_ascii() && !other.is_ascii_alphanumeric() => Ok(other),
                _ => Err(BAD_ESCAPE),
            };
        };
        digits
            .and_then(|digits| u32::from_str_radix(digits, radix).ok())
            .and_then(char::from_u32)
            .ok_or(BAD_ESCAPE)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }
}
