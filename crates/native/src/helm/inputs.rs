//! The values that a `helm_release` or `helm_template` gives its chart.

use serde_json::Value as Json;
use windlass_cluster::diff::push_pointer;
use windlass_helm::Values;
use windlass_helm::values::{self, Syntax};
use windlass_provider::{Problem, Problems};
use windlass_value::{Kind, Path, Step, Value};

use super::schema::Edition;
use super::v2;
use crate::fields::{text, texts};

/// From lowest to highest precedence.
pub struct Inputs(Vec<Input>);

struct Input {
    /// The argument, and the position in it if that is a list.
    path: Path,
    form: Form,
}

enum Form {
    Document(String),
    /// One `--set`. `kind` is the entry's `type`.
    Assignment {
        name: String,
        value: String,
        kind: String,
    },
}

#[derive(Default)]
pub struct Merged {
    pub values: Values,
    /// JSON pointers to the values that sensitive inputs set.
    pub sensitive: Vec<String>,
}

impl Inputs {
    /// Reads those of `values`, `set`, `set_list`, `set_sensitive` and `set_wo` that are `named`.
    pub fn read(edition: Edition, arguments: &Value, named: &[&'static str]) -> Self {
        let mut inputs = Vec::new();
        for argument in named {
            let (list, root) = (arguments.attr(argument), Path::attr(*argument));
            let is_set = matches!(list.kind(), Kind::Set(_));
            let mut entries: Vec<_> =
                list.items().iter().enumerate().filter(|(_, entry)| !entry.is_null()).collect();
            if is_set && edition.is_legacy() {
                entries.sort_by_cached_key(|(_, entry)| v2::set_rank(entry));
            }
            for (index, entry) in entries {
                let [name, value, kind] =
                    ["name", "value", "type"].map(|field| text(entry, field).to_owned());
                let form = match *argument {
                    "values" => Form::Document(entry.as_str().unwrap_or_default().into()),
                    "set_list" => {
                        let mut items = texts(entry.attr("value"));
                        items.retain(|item| !(item.is_empty() && edition.is_legacy()));
                        Form::Assignment { name, value: format!("{{{}}}", items.join(",")), kind }
                    }
                    _ => Form::Assignment { name, value, kind },
                };
                inputs.push(Input {
                    path: if is_set { root.clone() } else { root.join(Step::Index(index)) },
                    form,
                });
            }
        }
        Self(inputs)
    }

    pub fn merged(&self, is_sensitive: impl Fn(&Path) -> bool) -> Result<Merged, Problems> {
        let (mut merged, mut problems) = (Merged::default(), Problems::default());
        for Input { path, form } in &self.0 {
            let is_sensitive = is_sensitive(path);
            if let Err(reason) = form.apply(&mut merged.values, is_sensitive) {
                problems
                    .0
                    .push(Problem::new("Invalid values", format!("In {path}: {reason}")).at(path.clone()));
            } else if is_sensitive {
                let mut alone = Values::new();
                let _ = form.apply(&mut alone, true);
                leaves(&alone.into(), String::new(), &mut merged.sensitive);
            }
        }
        problems.into_result().map(|()| merged)
    }
}

impl Merged {
    /// Lays write-only values on top. With `kept`, what those values were stays as it is.
    pub fn add_write_only(&mut self, given: Self, kept: Option<&Values>) {
        let (mut values, kept) = (Json::from(given.values), Json::from(kept.cloned()));
        for pointer in &given.sensitive {
            if let Some((new, old)) = values.pointer_mut(pointer).zip(kept.pointer(pointer)) {
                new.clone_from(old);
            }
        }
        if let Json::Object(values) = values {
            values::merge(&mut self.values, values);
        }
        self.sensitive.extend(given.sensitive);
    }
}

impl Form {
    /// The error quotes no value if it `is_sensitive`.
    fn apply(&self, merged: &mut Values, is_sensitive: bool) -> Result<(), String> {
        let (name, value, kind) = match self {
            Self::Document(text) => {
                let is_name = !text.contains('\n') && [".yaml", ".yml"].iter().any(|it| text.ends_with(it));
                let hint = if is_name {
                    "\n\nAn entry is the text of the values. To read a file, use file()."
                } else {
                    ""
                };
                let overlay = values::parse(text)
                    .map_err(|error| format!("The values are not valid: {error}{hint}"))?;
                values::merge(merged, overlay);
                return Ok(());
            }
            Self::Assignment { name, value, kind } => (name, value, kind.as_str()),
        };
        let unreadable = |reason: &str| format!("The entry {name:?} cannot be read: {reason}.");
        // In the real provider a literal is YAML, and its name one key whatever dots it has.
        if kind == "literal" {
            let mut read = values::parse(format!("{name}: {value}"))
                .map_err(|_| unreadable("a literal must be YAML"))?;
            merged.insert(name.clone(), read.remove(name).unwrap_or_default());
            return Ok(());
        }
        let syntax = if kind == "string" { Syntax::String } else { Syntax::Typed };
        values::set(merged, &format!("{name}={value}"), syntax).map_err(|error| match is_sensitive {
            true => {
                unreadable(r"it is not in Helm's --set syntax. Write a comma as \, and a backslash as \\")
            }
            false => unreadable(&error.to_string()),
        })
    }
}

fn leaves(value: &Json, pointer: String, found: &mut Vec<String>) {
    let mut below = |step: &str, child| {
        let mut pointer = pointer.clone();
        push_pointer(&mut pointer, step);
        leaves(child, pointer, found);
    };
    match value {
        Json::Object(fields) => fields.iter().for_each(|(key, field)| below(key, field)),
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| below(&index.to_string(), item))
        }
        Json::Null => {}
        _ => found.push(pointer),
    }
}
