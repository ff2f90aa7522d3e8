//! The syntax of `--set` and its relatives: `a.b[0].c=1,list={x,y}`.

use serde_json::Value as Json;

use super::{Values, with_floats};

const MAX_INDEX: usize = 65536;
const MAX_NAME_DEPTH: usize = 30;
const MAX_PATH_STEPS: usize = 100;

/// How the text after `=` is read.
#[derive(Clone, Copy)]
pub enum Syntax<'a> {
    /// `--set`: booleans, null and integers are recognised.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-json`.
    Json,
    /// `--set-literal`: one assignment, with no escapes, lists or commas.
    Literal,
    /// `--set-file`: the value names a file, which this function reads.
    File(&'a dyn Fn(&str) -> Result<String, String>),
}

/// The messages quote keys. After an unescaped comma a "key" is part of a value, which may be a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetError {
    #[error("key {0:?} has no value; write key=value, and a comma within a value as \\,")]
    NoValue(String),
    #[error(
        "the index of {0:?} must be a number from 0 to {MAX_INDEX} in brackets, followed by `=`, `.` or `[`"
    )]
    Index(String),
    #[error("key {key:?} is already set to something that is not a {wanted}")]
    Conflict { key: String, wanted: &'static str },
    #[error("a key may have at most {MAX_NAME_DEPTH} dots and {MAX_PATH_STEPS} parts")]
    TooDeep,
    #[error("list must terminate with '}}'")]
    OpenList,
    #[error("invalid JSON: {0}")]
    Json(String),
    #[error("{0}")]
    File(String),
}

enum Step {
    Key(String),
    Index(usize),
}

/// Applies the assignments in `text`.
pub fn set(values: &mut Values, text: &str, syntax: Syntax) -> Result<(), SetError> {
    let mut reader = Reader { rest: text, syntax };
    while !reader.rest.is_empty() {
        let Some(path) = reader.path()? else { break };
        let dangling = reader.rest.is_empty() && !matches!(syntax, Syntax::Json | Syntax::Literal);
        let value = reader.value()?;
        let mut root = Json::Object(std::mem::take(values));
        let assigned = assign(&mut root, &path, "", value, dangling);
        if let Json::Object(updated) = root {
            *values = updated;
        }
        assigned?;
    }
    Ok(())
}

/// `dangling` marks an empty value at the very end. Helm then adds no list element to hold a map, so
/// `a[0].b=` gives an empty list.
fn assign(
    target: &mut Json,
    path: &[Step],
    parent: &str,
    value: Json,
    dangling: bool,
) -> Result<(), SetError> {
    let conflict = |wanted| SetError::Conflict { key: parent.into(), wanted };
    let fresh = |rest: &[Step]| match rest.first() {
        Some(Step::Index(_)) => Json::Array(Vec::new()),
        _ => Json::Object(Values::new()),
    };
    match path {
        [] => *target = value,
        [Step::Key(key), ..] if key.is_empty() && !parent.is_empty() => {
            return Err(SetError::NoValue(parent.into()));
        }
        [Step::Key(key), ..] if key.is_empty() => {}
        [Step::Key(key), rest @ ..] => {
            let map = target.as_object_mut().ok_or_else(|| conflict("map"))?;
            assign(map.entry(key).or_insert_with(|| fresh(rest)), rest, key, value, dangling)?;
        }
        [Step::Index(index), rest @ ..] => {
            let list = target.as_array_mut().ok_or_else(|| conflict("list"))?;
            if list.len() <= *index {
                if dangling && rest.iter().any(|step| matches!(step, Step::Key(_))) {
                    return Ok(());
                }
                list.resize(index + 1, Json::Null);
            }
            let element = &mut list[*index];
            if element.is_null() || (matches!(rest.first(), Some(Step::Key(_))) && !element.is_object()) {
                *element = fresh(rest);
            }
            assign(element, rest, parent, value, dangling)?;
        }
    }
    Ok(())
}

struct Reader<'a> {
    rest: &'a str,
    syntax: Syntax<'a>,
}

impl Reader<'_> {
    /// The unescaped text up to one of `stops`, and which it was.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let literal = matches!(self.syntax, Syntax::Literal);
        let mut text = String::new();
        let mut characters = self.rest.chars();
        let stop = loop {
            match characters.next() {
                Some('\\') if !literal => text.extend(characters.next()),
                Some(',') if literal => text.push(','),
                Some(character) if !stops.contains(&character) => text.push(character),
                end => break end,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    /// The steps before `=`. `None` if the text ends after a dot or an index, which Helm passes over.
    fn path(&mut self) -> Result<Option<Vec<Step>>, SetError> {
        let mut path = Vec::new();
        for _ in 0..=MAX_NAME_DEPTH {
            let (key, mut stop) = self.until(&['=', '[', ',', '.']);
            match stop {
                None if key.is_empty() => return Ok(None),
                None | Some(',') => return Err(SetError::NoValue(key)),
                _ => path.push(Step::Key(key.clone())),
            }
            while stop == Some('[') {
                let (digits, closer) = self.until(&[']']);
                let (between, next) = self.until(&['[', '.', '=']);
                let index = digits
                    .parse()
                    .ok()
                    .filter(|&index| index <= MAX_INDEX && closer.is_some() && between.is_empty());
                path.push(Step::Index(index.ok_or_else(|| SetError::Index(key.clone()))?));
                stop = next;
            }
            match stop {
                _ if path.len() > MAX_PATH_STEPS => break,
                Some('=') => return Ok(Some(path)),
                None => return Ok(None),
                Some(_) => {}
            }
        }
        Err(SetError::TooDeep)
    }

    fn value(&mut self) -> Result<Json, SetError> {
        match self.syntax {
            Syntax::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            Syntax::Json => return self.json(),
            _ if self.rest.is_empty() => return Ok("".into()),
            _ => {}
        }
        let Some(items) = self.rest.strip_prefix('{') else {
            let (text, _) = self.until(&[',']);
            return self.scalar(text);
        };
        self.rest = items;
        let mut list = Vec::new();
        loop {
            let (text, stop) = self.until(&[',', '}']);
            let stop = stop.ok_or(SetError::OpenList)?;
            list.push(self.scalar(text)?);
            if stop == '}' {
                self.skip_comma();
                return Ok(list.into());
            }
        }
    }

    fn skip_comma(&mut self) {
        self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
    }

    fn json(&mut self) -> Result<Json, SetError> {
        self.rest = self.rest.trim_start();
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = if self.rest.starts_with(',') { None } else { stream.next() };
        let value = value.transpose().map_err(|error| SetError::Json(error.to_string()))?;
        self.rest = self.rest[stream.byte_offset()..].trim_start();
        self.skip_comma();
        Ok(with_floats(value.unwrap_or_default()))
    }

    fn scalar(&self, text: String) -> Result<Json, SetError> {
        Ok(match self.syntax {
            Syntax::File(read) => read(&text).map_err(SetError::File)?.into(),
            Syntax::Typed if text.eq_ignore_ascii_case("true") => true.into(),
            Syntax::Typed if text.eq_ignore_ascii_case("false") => false.into(),
            Syntax::Typed if text.eq_ignore_ascii_case("null") => Json::Null,
            Syntax::Typed if text == "0" || !text.starts_with('0') => {
                text.parse::<i64>().map_or(text.into(), Json::from)
            }
            _ => text.into(),
        })
    }
}
