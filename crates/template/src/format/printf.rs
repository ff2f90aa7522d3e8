//! Reads a format string.

use bstr::ByteSlice;

use super::{Flags, Printer};
use crate::Value;
use crate::error::Result;

/// Go's own bound on widths, precisions and indexes.
const LARGEST: usize = 1_000_000;

pub(crate) fn sprintf(format: &[u8], arguments: &[Value]) -> Result<Vec<u8>> {
    let mut run = Run {
        printer: Printer::default(),
        rest: format,
        arguments,
        next: 0,
        indexed: false,
        bad_index: false,
    };
    while let Some((text, directive)) = run.rest.split_once_str("%") {
        run.printer.push(text);
        run.rest = directive;
        run.directive()?;
    }
    let Run { mut printer, rest, next, indexed, .. } = run;
    printer.push(rest);
    if !indexed && next < arguments.len() {
        printer.flags = Flags::default();
        for (index, extra) in arguments[next..].iter().enumerate() {
            printer.push(if index == 0 { "%!(EXTRA " } else { ", " });
            printer.typed(extra)?;
        }
        printer.push(")");
    }
    Ok(printer.out)
}

struct Run<'a> {
    printer: Printer,
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether any directive has chosen an argument with `[n]`, which silences the complaint of extras.
    indexed: bool,
    bad_index: bool,
}

impl Run<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn digits(&mut self) -> Option<usize> {
        let (digits, rest) =
            self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let value = digits.to_str().ok()?.parse().ok().filter(|&value| value <= 10 * LARGEST + 9);
        // Go gives up on the whole format at a number that is too long.
        self.rest = if value.is_none() && !digits.is_empty() { &[] } else { rest };
        value
    }

    /// Reads `[n]` if it is there, and says whether it held a number.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.indexed = true;
        let (inside, rest) =
            self.rest.split_once_str("]").filter(|_| self.rest.len() > 1).unwrap_or((b"", self.rest));
        self.rest = rest;
        let number = inside
            .to_str()
            .ok()
            .filter(|text| !text.starts_with('+'))
            .and_then(|text| text.parse::<usize>().ok());
        match number.filter(|number| (1..=self.arguments.len()).contains(number)) {
            Some(number) => self.next = number - 1,
            None => self.bad_index = true,
        }
        number.is_some()
    }

    /// The argument for a `*`.
    fn star(&mut self) -> Option<i64> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        match argument {
            Value::Int(value, _) if value.unsigned_abs() <= LARGEST as u64 => Some(*value),
            _ => None,
        }
    }

    fn flags(&mut self) -> Flags {
        let (written, rest) =
            self.rest.split_at(self.rest.find_not_byteset("+-# 0").unwrap_or(self.rest.len()));
        self.rest = rest;
        let [plus, minus, sharp, space, zero] = b"+-# 0".map(|flag| written.contains(&flag));
        let mut flags = Flags { plus, minus, sharp, space, zero, ..Flags::default() };
        let mut after_index = self.index();
        if self.eat(b'*') {
            let width = self.star().unwrap_or_else(|| {
                self.printer.push("%!(BADWIDTH)");
                0
            });
            flags.minus |= width < 0;
            flags.width = width.unsigned_abs() as usize;
            after_index = false;
        } else if let Some(width) = self.digits() {
            flags.width = width;
            self.bad_index |= after_index;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.bad_index |= after_index;
            after_index = self.index();
            if self.eat(b'*') {
                flags.precision = self.star().and_then(|precision| usize::try_from(precision).ok());
                if flags.precision.is_none() {
                    self.printer.push("%!(BADPREC)");
                }
                after_index = false;
            } else {
                flags.precision = Some(self.digits().unwrap_or(0));
            }
        }
        if !after_index {
            self.index();
        }
        flags.zero &= !flags.minus;
        flags
    }

    fn directive(&mut self) -> Result<()> {
        self.bad_index = false;
        let mut flags = self.flags();
        let Some((_, length, verb)) = self.rest.char_indices().next() else {
            self.printer.push("%!(NOVERB)");
            return Ok(());
        };
        self.rest = &self.rest[length..];
        match self.arguments.get(self.next) {
            _ if verb == '%' => self.printer.push("%"),
            _ if self.bad_index => self.printer.push(format!("%!{verb}(BADINDEX)")),
            None => self.printer.push(format!("%!{verb}(MISSING)")),
            Some(argument) => {
                if verb == 'v' {
                    flags = Flags {
                        go_syntax: flags.sharp,
                        field_names: flags.plus,
                        sharp: false,
                        plus: false,
                        ..flags
                    };
                }
                self.printer.flags = flags;
                self.next += 1;
                self.printer.value(argument, verb, 0)?;
            }
        }
        Ok(())
    }
}
