//! What tables and documents share: headings, anchors and links, in Markdown or AsciiDoc.

use super::prose::{Place, fit};
use crate::Markup;
use crate::config::{Config, Settings};
use crate::module::{Module, Resource};

pub struct Page<'a> {
    pub module: &'a Module,
    pub config: &'a Config,
    pub markup: Markup,
}

impl Page<'_> {
    pub fn fit(&self, text: &str, place: Place) -> String {
        fit(text, place, &self.config.settings)
    }

    pub fn passage(&self, text: &str) -> String {
        if text.is_empty() { String::new() } else { self.fit(text, Place::Passage) + "\n\n" }
    }

    pub fn heading(&self, depth: i64, title: &str) -> String {
        let mark = if self.markup == Markup::Markdown { "#" } else { "=" };
        format!("{} {title}\n\n", mark.repeat(self.config.settings.heading_level(depth)))
    }

    /// A section about `items`, whose body is written only if there are some.
    pub fn section<Item>(&self, title: &str, items: &[Item], body: impl FnOnce(&[Item]) -> String) -> String {
        match items {
            [] if self.config.settings.hide_empty => "\n\n".to_owned(),
            [] => format!("{}No {}.\n\n", self.heading(0, title), title.to_lowercase()),
            _ => format!("{}{}\n\n", self.heading(0, title), body(items)),
        }
    }

    pub fn anchor(&self, kind: &str, name: &str) -> String {
        anchor(self.markup, kind, name, &self.config.settings)
    }

    pub fn link(&self, resource: &Resource) -> String {
        match (resource.url(), self.markup) {
            (None, _) => resource.address(),
            (Some(url), Markup::Markdown) => format!("[{}]({url})", resource.address()),
            (Some(url), Markup::AsciiDoc) => format!("{url}[{}]", resource.address()),
        }
    }
}

pub fn escape_name(name: &str, settings: &Settings) -> String {
    if settings.escape { name.replace('_', "\\_") } else { name.to_owned() }
}

/// A name that links to itself.
pub fn anchor(markup: Markup, kind: &str, name: &str, settings: &Settings) -> String {
    let id = format!("{kind}_{name}");
    let (target, name) = (escape_name(&id, settings), escape_name(name, settings));
    match markup {
        _ if !settings.anchor => name,
        Markup::Markdown => format!("<a name=\"{id}\"></a> [{name}](#{target})"),
        Markup::AsciiDoc => format!("[[{target}]] <<{target},{name}>>"),
    }
}

/// Markdown code: inline if it is one line, and fenced otherwise.
pub fn code(text: &str, language: &str) -> String {
    if text.contains('\n') { format!("\n\n```{language}\n{text}\n```\n") } else { format!("`{text}`") }
}

pub fn yes_or_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.to_owned()
}
