//! `-generate-config-out`: resource blocks for imported objects that have none.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use windlass_config::Config;
use windlass_engine::Undeclared;
use windlass_lang::encode_expr;
use windlass_provider::{Attribute, Block, Nested, Nesting};
use windlass_state::Ledger;
use windlass_syntax::{Diagnostics, Source, is_identifier};
use windlass_value::{Str, Value, hcl_quote, json};

use crate::run::Run;
use crate::{Outcome, error, ui};

const HEADER: &str =
    "# Written by windlass. Review these resources, and move them into your configuration.\n";

/// Writes the file, if any import needs it, and makes it part of the run's configuration. The plan
/// is then an ordinary one, and any error in the generated blocks points into the file.
pub async fn add_to(run: &mut Run, ledger: &Ledger, path: &Path) -> Outcome {
    let name = path.display().to_string();
    if path.symlink_metadata().is_ok() {
        let detail = format!("{name} is never overwritten. Choose another name, or delete it.");
        return Err(error("Target generated file already exists", detail));
    }
    let objects = run.find_undeclared(ledger).await?;
    if objects.is_empty() {
        return Ok(());
    }
    let text = objects.iter().map(resource).fold(HEADER.to_owned(), |text, block| text + "\n" + &block);
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| {
        error("Failed to write the generated file", format!("Cannot write {name}: {cause}."))
    })?;
    ui::remark(ui::BOLD, &format!("Wrote configuration to {name}. Review it before you apply."));

    let (project, mut found) = (&mut run.project, Diagnostics::new());
    let mut files = project.config.files.clone().with_root_source(Source::new(name, text));
    project.config = Config::load(&mut files, &project.inputs, &project.around, &mut found);
    if found.has_errors() { Err(found) } else { Ok(()) }
}

fn resource(object: &Undeclared) -> String {
    let block = &object.schema.block;
    let writer =
        Writer { is_legacy: block.attributes.get("id").is_some_and(|id| id.optional && id.computed) };
    let provider = object.provider.iter().map(|provider| ("provider".to_owned(), provider.clone()));
    let heading =
        format!("resource {} {}", hcl_quote(&object.resource.type_name), hcl_quote(&object.resource.name));
    let body = writer.body(block, &object.value, provider.collect());
    format!("# Imported from {}\n{heading} {}\n", object.key, enclosed('{', &body, '}'))
}

struct Writer {
    /// The legacy SDK reads what is not set as an empty string, and adds an `id` that cannot be set.
    is_legacy: bool,
}

impl Writer {
    /// `arguments` come before those of the schema.
    fn body(&self, schema: &Block, object: &Value, mut arguments: Vec<(String, String)>) -> String {
        let is_wanted = |name: &str, it: &Attribute| {
            (it.required || it.optional) && !it.deprecated && !(self.is_legacy && name == "id" && it.computed)
        };
        let attributes = schema.attributes.iter().filter(|(name, it)| is_wanted(name, it));
        arguments.extend(attributes.map(|(name, it)| (key(name), self.argument(it, object.attr(name)))));
        let mut text = aligned(&arguments);
        for (name, nested) in schema.blocks.iter().filter(|(_, it)| !it.block.deprecated) {
            for (label, each) in objects(nested, object.attr(name)) {
                let label = label.map(|label| format!(" {}", hcl_quote(label))).unwrap_or_default();
                text += &format!(
                    "{name}{label} {}\n",
                    enclosed('{', &self.body(&nested.block, each, vec![]), '}')
                );
            }
        }
        text
    }

    fn argument(&self, attribute: &Attribute, value: &Value) -> String {
        let Some(nested) = attribute.nested.as_deref().filter(|_| !value.is_null() && !attribute.sensitive)
        else {
            return match value.as_str() {
                _ if attribute.sensitive || !value.deep_marks().is_empty() => "null # sensitive".to_owned(),
                _ if attribute.write_only => "null # write-only".to_owned(),
                Some("") if self.is_legacy && attribute.optional => "null".to_owned(),
                _ => literal(value),
            };
        };
        let written = objects(nested, value)
            .into_iter()
            .map(|(label, each)| (label, enclosed('{', &self.body(&nested.block, each, vec![]), '}')));
        match nested.nesting {
            Nesting::Single | Nesting::Group => written.map(|(_, it)| it).collect(),
            Nesting::List | Nesting::Set => {
                enclosed('[', &written.map(|(_, it)| it + ",\n").collect::<String>(), ']')
            }
            Nesting::Map => {
                let entries: Vec<_> = written.filter_map(|(label, it)| Some((key(label?), it))).collect();
                enclosed('{', &aligned(&entries), '}')
            }
        }
    }
}

/// The objects among nested blocks or attributes, each with its key if they form a map.
fn objects<'a>(nested: &Nested, value: &'a Value) -> Vec<(Option<&'a Str>, &'a Value)> {
    match nested.nesting {
        Nesting::Single | Nesting::Group => Vec::from_iter((!value.is_null()).then_some((None, value))),
        Nesting::List | Nesting::Set => value.items().iter().map(|it| (None, it)).collect(),
        Nesting::Map => value.fields().iter().map(|(label, it)| (Some(label), it)).collect(),
    }
}

/// A JSON document becomes a call of `jsonencode`, if that gives the very same text.
fn literal(value: &Value) -> String {
    let write = |value: &Value| encode_expr(value).ok().and_then(|it| it.as_str().map(str::to_owned));
    let document = value.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|text| {
        json::decode_implied(text)
            .ok()
            .filter(|decoded| json::encode(decoded).is_ok_and(|again| again == text))
    });
    let call = document.and_then(|it| Some(format!("jsonencode({})", write(&it)?)));
    call.or_else(|| write(value)).unwrap_or_else(|| "null".to_owned())
}

fn key(name: &str) -> String {
    if is_identifier(name) && name != "for" { name.to_owned() } else { hcl_quote(name) }
}

/// Lines up the equals signs of neighbouring one-line arguments, as `fmt` does.
fn aligned(arguments: &[(String, String)]) -> String {
    let runs = arguments.chunk_by(|(_, a), (_, b)| !a.contains('\n') && !b.contains('\n'));
    runs.flat_map(|run| {
        let width = run.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        run.iter().map(move |(name, value)| format!("{name:width$} = {value}\n"))
    })
    .collect()
}

fn enclosed(open: char, lines: &str, close: char) -> String {
    let indented: String = lines.lines().map(|line| format!("\n  {line}")).collect();
    format!("{open}{indented}{}{close}", if lines.is_empty() { "" } else { "\n" })
}
