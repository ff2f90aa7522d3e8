//! Rewrites Go's regular expressions for the `regex` crate.
//!
//! In Go, `\d`, `\s`, `\w` and `\b` are ASCII; `\Q…\E` quotes; and a brace that is no count, or a `[`, `&&`,
//! `~~` or `--` inside a class, stands for itself.

/// `None` if Go would refuse the pattern. The `regex` crate refuses the rest.
pub(super) fn translate(pattern: &str) -> Option<String> {
    let mut translator = Translator { rest: pattern, out: String::new() };
    let mut repeated = false;
    while let Some(character) = translator.next() {
        let repeats = matches!(character, '*' | '+' | '?')
            || (character == '{' && count_length(translator.rest).is_some());
        if repeats && repeated {
            return None;
        }
        repeated = repeats;
        match character {
            _ if repeats => translator.repetition(character)?,
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '(' => translator.group()?,
            '.' | '^' | '$' | '|' | ')' => translator.out.push(character),
            _ => translator.literal(character),
        }
    }
    Some(translator.out)
}

/// The length of the `2,5}` after a brace, if that is what follows.
fn count_length(rest: &str) -> Option<usize> {
    let inside = &rest[..rest.find(|character: char| !character.is_ascii_digit() && character != ',')?];
    let is_number = |text: &str| text == "0" || (text.parse::<u64>().is_ok() && !text.starts_with('0'));
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    (rest[inside.len()..].starts_with('}') && is_number(least) && (most.is_empty() || is_number(most)))
        .then_some(inside.len() + 1)
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.take(character.len_utf8());
        Some(character)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text) && self.take(text.len()).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn literal(&mut self, character: char) {
        self.out += &regex::escape(character.encode_utf8(&mut [0; 4]));
    }

    fn repetition(&mut self, operator: char) -> Option<()> {
        self.out.push(operator);
        if operator == '{' {
            let count = self.take(count_length(self.rest)?)?;
            count.split([',', '}']).all(|number| number.parse().unwrap_or(0_u64) <= 1000).then_some(())?;
            self.out += count;
        }
        if self.eat("?") {
            self.out.push('?');
        }
        Some(())
    }

    fn group(&mut self) -> Option<()> {
        self.out.push('(');
        if self.eat("?P<") || self.eat("?<") {
            let name = self.until(">")?;
            self.out += &format!("?P<{name}>");
        } else if self.eat("?") {
            let flags = self.take(self.rest.find(|flag| !"imsU-".contains(flag))?)?;
            let end = self.next().filter(|end| matches!(end, ':' | ')'))?;
            self.out += &format!("?{flags}{end}");
        }
        Some(())
    }

    fn escape(&mut self) -> Option<()> {
        if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            self.out += &regex::escape(quoted);
        } else if let Some(assertion) = ["A", "z", "b", "B"].into_iter().find(|assertion| self.eat(assertion))
        {
            self.out += &format!(r"(?-u:\{assertion})");
        } else if !self.named_class()? {
            let character = self.escaped_character()?;
            self.literal(character);
        }
        Some(())
    }

    /// Reads what follows a backslash if it names a class, and says whether it did.
    fn named_class(&mut self) -> Option<bool> {
        let letter = self.rest.chars().next()?;
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            's' => r"\t\n\f\r ",
            'w' => "0-9A-Za-z_",
            'p' => {
                self.next();
                let name = if self.eat("{") { self.until("}")? } else { self.take(1)? };
                let (name, inverted) = name.strip_prefix('^').map_or((name, false), |name| (name, true));
                self.out += &format!(r"\{}{{{name}}}", if inverted == (letter == 'p') { 'P' } else { 'p' });
                return Some(true);
            }
            _ => return Some(false),
        };
        self.next();
        self.out.extend(["[", if letter.is_uppercase() { "^" } else { "" }, members, "]"]);
        Some(true)
    }

    fn escaped_character(&mut self) -> Option<char> {
        let octal = self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        if octal > 1 || self.rest.starts_with('0') {
            return char::from_u32(u32::from_str_radix(self.take(octal)?, 8).ok()?);
        }
        Some(match self.next()? {
            'x' => {
                let digits = if self.eat("{") { self.until("}")? } else { self.take(2)? };
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => other,
            letter => char::from(7 + "a tnvfr".find(letter)? as u8),
        })
    }

    fn class(&mut self) -> Option<()> {
        let open = if self.eat("^") { "[^" } else { "[" };
        self.out += open;
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.out.push(']');
                return Some(());
            }
        }
    }

    fn class_member(&mut self) -> Option<()> {
        if self.rest.contains(":]") && self.eat("[:") {
            let name = self.until(":]")?;
            self.out += &format!("[:{name}:]");
            return Some(());
        }
        let low = match self.next()? {
            '\\' if self.named_class()? => return Some(()),
            '\\' => self.escaped_character()?,
            plain => plain,
        };
        self.out += &format!(r"\x{{{:x}}}", u32::from(low));
        if !self.rest.starts_with("-]") && self.eat("-") {
            let high = if self.eat("\\") { self.escaped_character()? } else { self.next()? };
            self.out += &format!(r"-\x{{{:x}}}", u32::from(high));
        }
        Some(())
    }
}
