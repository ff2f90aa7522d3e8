//! The formats and their names.

use crate::{Result, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table(Markup),
    Document(Markup),
    Pretty,
    Json,
    Toml,
    Xml,
    Yaml,
    TfvarsHcl,
    TfvarsJson,
    JsonSchema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    Markdown,
    AsciiDoc,
}

impl Format {
    /// The format that the first words name, and the words after them.
    pub fn from_words<'a>(words: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
        let layout = |markup, rest: &'a [&'a str]| match rest {
            ["document" | "doc", rest @ ..] => (Self::Document(markup), rest),
            ["table" | "tbl", rest @ ..] | rest => (Self::Table(markup), rest),
        };
        Some(match words {
            ["markdown" | "md", rest @ ..] => layout(Markup::Markdown, rest),
            ["asciidoc" | "adoc", rest @ ..] => layout(Markup::AsciiDoc, rest),
            ["pretty", rest @ ..] => (Self::Pretty, rest),
            ["json", rest @ ..] => (Self::Json, rest),
            ["toml", rest @ ..] => (Self::Toml, rest),
            ["xml", rest @ ..] => (Self::Xml, rest),
            ["yaml", rest @ ..] => (Self::Yaml, rest),
            ["tfvars", "hcl", rest @ ..] => (Self::TfvarsHcl, rest),
            ["tfvars", "json", rest @ ..] => (Self::TfvarsJson, rest),
            ["json-schema", rest @ ..] => (Self::JsonSchema, rest),
            _ => return None,
        })
    }

    pub fn named(name: &str) -> Result<Self> {
        let problem = match Self::from_words(&name.split(' ').collect::<Vec<_>>()) {
            Some((format, [])) => return Ok(format),
            _ if name.is_empty() => "Name a format, or set formatter in .terraform-docs.yml.".to_owned(),
            _ => format!("There is no format {name:?}, and formatter plugins are not supported."),
        };
        Err(invalid(format!(
            "{problem} The formats are markdown table, markdown document, asciidoc table, asciidoc document, \
             json, json-schema, pretty, tfvars hcl, tfvars json, toml, xml and yaml."
        )))
    }
}
