//! `format` and `formatlist`.

use num_bigint::Sign;
use std::num::NonZero;
use unicode_segmentation::UnicodeSegmentation;

use windlass_value::{Kind, Number, Type, Value, convert, json};

use super::{Args, Builtin, CallError, Fault, Outcome, any, function, string, string_list};
use crate::limits::{Limit, MAX_WIDTH, check_size, check_string};
use crate::shape::{Shape, has_known_length, unknown_string_after};

pub(super) fn functions() -> Vec<Builtin> {
    let values = || any("args").or_null().or_unknown();
    vec![
        function("format", [string("format")], Type::String, format).variadic(values()),
        function("formatlist", [string("format")], Type::list(Type::String), formatlist).variadic(values()),
    ]
}

fn format(args: &Args) -> Outcome {
    let template = args.text(0);
    if !args.iter().all(Value::is_wholly_known) {
        return Ok(unknown_string_after(&template[..template.find('%').unwrap_or(0)]));
    }
    render(template, &args[1..]).map(Value::from)
}

fn formatlist(args: &Args) -> Outcome {
    let is_iterated = |arg: &Value| Shape::of(arg).is_sequence() && !arg.is_null();
    let (mut rows, mut waits) = (None, false);
    for (at, arg) in args.iter().enumerate().skip(1) {
        if is_iterated(arg) && (Shape::of(arg) == Shape::Tuple || has_known_length(arg)) {
            let length = arg.length_range().0;
            if *rows.get_or_insert(length) != length {
                return Err(CallError::argument(at, "its length differs from that of an earlier list"));
            }
        }
        waits |= (is_iterated(arg) || Shape::of(arg) == Shape::Dynamic) && !has_known_length(arg);
    }
    if waits {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    let mut size = 0;
    let row = |at: usize| {
        let values: Vec<_> = args[1..].iter().map(|arg| arg.items().get(at).unwrap_or(arg).clone()).collect();
        if !values.iter().all(Value::is_wholly_known) {
            return Ok(Value::unknown_not_null(Type::String));
        }
        let text = render(args.text(0), &values).map_err(|error| match error.fault {
            Fault::Limit(_) => error,
            _ => CallError::new(format!("for element {at}, {error}")),
        })?;
        size += text.len();
        check_size(size)?;
        Ok(text.into())
    };
    (0..rows.unwrap_or(1)).map(row).collect::<Outcome<Vec<_>>>().map(string_list)
}

fn render(template: &str, values: &[Value]) -> Outcome<String> {
    let mut out = String::with_capacity(template.len() + 16);
    let (mut rest, mut previous, mut highest) = (template, 0, 0);
    while let Some((plain, after)) = rest.split_once('%') {
        out.push_str(plain);
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            out.push('%');
            rest = after;
            continue;
        }
        let offset = template.len() - rest.len() - 1;
        let problem = |what: &str| CallError::new(format!("the verb at offset {offset} {what}"));
        let verb =
            Verb::read(&mut rest).ok_or_else(|| problem("is malformed; for a percent sign, write %%"))?;
        if verb.width.max(verb.precision.unwrap_or(0)) > MAX_WIDTH {
            return Err(Limit::Width.into());
        }
        previous = verb.argument.unwrap_or(previous + 1);
        highest = highest.max(previous);
        let value = values.get(previous - 1).ok_or_else(|| problem("has no argument to format"))?;
        check_string(out.len().saturating_add(value.size()))?;
        out.push_str(&verb.apply(value).map_err(|reason| problem(&format!("cannot be used: {reason}")))?);
    }
    if highest < values.len() {
        return Err(CallError::argument(highest + 1, "no verb in the format uses this argument"));
    }
    Ok(out + rest)
}

/// `%`, then flags, width, `.precision`, `[argument]` and a letter.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Counted from 1.
    argument: Option<usize>,
    letter: char,
}

fn take<'a>(rest: &mut &'a str, characters: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|each| !characters.contains(each)).unwrap_or(rest.len()));
    taken
}

fn take_count(rest: &mut &str) -> usize {
    match take(rest, "0123456789") {
        "" => 0,
        digits => digits.parse().unwrap_or(usize::MAX),
    }
}

impl<'a> Verb<'a> {
    /// Reads what follows the `%`.
    fn read(rest: &mut &'a str) -> Option<Self> {
        let (flags, width) = (take(rest, "0#-+ "), take_count(rest));
        let (mut precision, mut argument) = (None, None);
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = Some(take_count(rest));
        }
        if let Some(after) = rest.strip_prefix('[').filter(|after| !after.starts_with('0')) {
            *rest = after;
            argument = Some(NonZero::new(take_count(rest))?.get());
            *rest = rest.strip_prefix(']')?;
        }
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        *rest = &rest[1..];
        Some(Self { flags, width, precision, argument, letter })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, value: &Value) -> Result<String, String> {
        let ty = match self.letter {
            'v' => return self.natural(value),
            _ if value.is_null() => return Err("the value is null".into()),
            't' => Type::Bool,
            's' | 'q' => Type::String,
            'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => Type::Number,
            _ => return Err("there is no verb with that letter".into()),
        };
        match convert(value, &ty).map_err(|error| error.message)?.kind() {
            Kind::String(text) => Ok(self.string(text)),
            Kind::Number(number) if "bdoxX".contains(self.letter) => self.integer(number),
            Kind::Number(number) => Ok(self.float(number)),
            other => Ok(matches!(other, Kind::Bool(true)).to_string()),
        }
    }

    fn natural(&self, value: &Value) -> Result<String, String> {
        Ok(self.padded(match value.kind() {
            Kind::String(text) if !self.has('#') => text.to_string(),
            Kind::Number(number) if !self.has('#') => number.to_general(None),
            _ => json::encode(value).map_err(|error| error.message)?,
        }))
    }

    fn string(&self, text: &str) -> String {
        let cut =
            self.precision.filter(|&most| most > 0).and_then(|most| text.grapheme_indices(true).nth(most));
        let text = cut.map_or(text, |(end, _)| &text[..end]);
        let mut out = String::new();
        if self.letter == 'q' {
            windlass_go::json::write_string(&mut out, text)
        } else {
            out.push_str(text)
        }
        self.padded(out)
    }

    fn padded(&self, text: String) -> String {
        let missing = self.width - text.graphemes(true).take(self.width).count();
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if missing == 0 || self.has('-') { text + &padding } else { padding + &text }
    }

    fn integer(&self, number: &Number) -> Result<String, String> {
        let whole = number.truncate().filter(|_| number.is_integer()).ok_or("a whole number is required")?;
        if whole.sign() == Sign::NoSign && self.precision == Some(0) {
            return Ok(String::new());
        }
        let (radix, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        let digits = whole.magnitude().to_str_radix(radix);
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        let lead = [self.sign(whole.sign() == Sign::Minus), if self.has('#') { prefix } else { "" }].concat();
        Ok(self.padded_number(&lead, &digits, self.precision.is_none() && !self.has('-')))
    }

    fn float(&self, number: &Number) -> String {
        if number.is_infinite() {
            let sign = Some(self.sign(number.is_sign_negative())).filter(|sign| !sign.is_empty());
            return Self { letter: 'f', ..*self }.padded_number(sign.unwrap_or("+"), "Inf", false);
        }
        let digits = match self.letter {
            'f' => number.abs().to_fixed(self.precision.or(Some(6))),
            'e' | 'E' => number.abs().to_scientific(self.precision.or(Some(6))),
            _ => number.abs().to_general(self.precision),
        };
        self.padded_number(self.sign(number.is_sign_negative()), &digits, true)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.has('+'), self.has(' ')) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn padded_number(&self, lead: &str, digits: &str, may_pad_with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(lead.len() + digits.len());
        let text = if self.has('0') && may_pad_with_zeros {
            [lead, &"0".repeat(missing), digits].concat()
        } else if self.has('-') {
            [lead, digits, &" ".repeat(missing)].concat()
        } else {
            [&" ".repeat(missing), lead, digits].concat()
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}
