//! Go's `fmt`: `%v`, `Sprint` and `Sprintf`.

mod printf;
mod scalar;

pub(crate) use printf::sprintf;

use crate::error::Result;
use crate::{IntType, Object, Str, Value, clock, limits};

/// A value as `%v` prints it.
pub fn display(value: &Value) -> Result<Str> {
    if let Value::Str(text) = value {
        return Ok(text.clone());
    }
    let mut printer = Printer::default();
    printer.value(value, 'v', 0)?;
    Ok(printer.out.into())
}

/// `fmt.Sprint`, which puts a space between operands when neither is a string.
pub(crate) fn sprint(values: &[Value]) -> Result<Vec<u8>> {
    let mut printer = Printer::default();
    let is_string = |value: &Value| matches!(value, Value::Str(_));
    for (index, value) in values.iter().enumerate() {
        if index > 0 && !is_string(value) && !is_string(&values[index - 1]) {
            printer.push(" ");
        }
        printer.value(value, 'v', 0)?;
    }
    Ok(printer.out)
}

/// What stands between `%` and the verb.
#[derive(Clone, Copy, Default)]
struct Flags {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`.
    field_names: bool,
    /// `%#v`.
    go_syntax: bool,
    width: usize,
    precision: Option<usize>,
}

#[derive(Default)]
struct Printer {
    out: Vec<u8>,
    flags: Flags,
}

impl Printer {
    fn push(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    fn value(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        limits::check_text(self.out.len())?;
        let own_text = match value {
            _ if self.flags.go_syntax || !matches!(verb, 'v' | 's' | 'q' | 'x' | 'X') => None,
            Value::Object(object) => object.text(),
            Value::Int(value, kind) => clock::integer_text(*value, *kind),
            _ => None,
        };
        let fits = match (value, own_text) {
            _ if verb == 'T' => self.string(value.type_name().as_bytes(), 's'),
            (_, Some(text)) => self.string(text.as_bytes(), verb),
            (Value::Nil, _) if depth > 0 => {
                self.push(if self.flags.go_syntax { "interface {}(nil)" } else { "<nil>" });
                true
            }
            (Value::Nil, _) => verb == 'v' && self.pad(b"<nil>"),
            (Value::Bool(value), _) => matches!(verb, 'v' | 't') && self.pad(value.to_string().as_bytes()),
            (Value::Int(value, kind), _) => {
                let unsigned = matches!(kind, IntType::Uint8 | IntType::Uint64);
                self.integer(kind.widen(*value), verb, unsigned)
            }
            (Value::Float(value), _) => self.float(*value, verb),
            (Value::Str(text), _) => self.string(text, verb),
            (Value::Bytes(bytes), _) if matches!(verb, 's' | 'q' | 'x' | 'X') => self.string(bytes, verb),
            _ => return self.container(value, verb, depth),
        };
        if !fits {
            self.push(format!("%!{verb}("));
            self.typed(value)?;
            self.push(")");
        }
        Ok(())
    }

    /// `type=value`, for complaints.
    fn typed(&mut self, value: &Value) -> Result<()> {
        if value.is_nil() {
            self.push("<nil>");
            return Ok(());
        }
        self.push(format!("{}=", value.type_name()));
        self.value(value, 'v', 0)
    }

    fn container(&mut self, value: &Value, verb: char, depth: usize) -> Result<()> {
        let _level = limits::descend()?;
        let (brackets, entries): (_, Vec<(Option<Value>, Value)>) = match value {
            Value::Object(object) => return self.object(&**object, verb, depth),
            Value::Map(map) => (
                ["map[", "]"],
                map.snapshot().into_iter().map(|(key, value)| (Some(key.into()), value)).collect(),
            ),
            _ => (
                ["[", "]"],
                value
                    .as_list()
                    .iter()
                    .flat_map(|list| list.iter())
                    .map(|item| (None, item.clone()))
                    .collect(),
            ),
        };
        limits::spend(entries.len())?;
        let go_syntax = self.flags.go_syntax;
        if go_syntax {
            self.push(if let Value::Bytes(_) = value { "[]byte" } else { value.type_name() });
        }
        let [open, close] = match go_syntax {
            true if value.is_nil_like() => ["(nil", ")"],
            true => ["{", "}"],
            false => brackets,
        };
        self.push(open);
        for (index, (key, value)) in entries.iter().enumerate() {
            self.separator(index);
            if let Some(key) = key {
                self.value(key, verb, depth + 1)?;
                self.push(":");
            }
            self.value(value, verb, depth + 1)?;
        }
        self.push(close);
        Ok(())
    }

    fn object(&mut self, object: &dyn Object, verb: char, depth: usize) -> Result<()> {
        let pointee = object.type_name().strip_prefix('*');
        if pointee.is_some() {
            if depth > 0 {
                // Go prints an address here, which differs from run to run.
                self.push("0xc000000000");
                return Ok(());
            }
            self.push("&");
        }
        if self.flags.go_syntax {
            self.push(pointee.unwrap_or(object.type_name()));
        }
        self.push("{");
        for (index, field) in object.fields().iter().enumerate() {
            self.separator(index);
            if self.flags.field_names || self.flags.go_syntax {
                self.push(format!("{}:", field.name));
            }
            self.value(&field.value, verb, depth + 1)?;
        }
        self.push("}");
        Ok(())
    }

    fn separator(&mut self, index: usize) {
        if index > 0 {
            self.push(if self.flags.go_syntax { ", " } else { " " });
        }
    }
}
