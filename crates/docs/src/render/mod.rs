//! A module as text, in each format.

mod columns;
mod document;
mod json_schema;
pub mod markup;
mod pretty;
pub mod prose;
mod structured;
mod table;
mod tfvars;
mod tidy;
mod toml;
mod xml;

use self::markup::Page;
use self::tidy::tidy;
use crate::config::{Config, Section};
use crate::module::{Module, Resource};
use crate::{Format, Markup, Result, templates};

/// The sections of a page in order, under the names that a `content` template has for them.
const SECTIONS: [(Section, &str); 8] = [
    (Section::Header, "Header"),
    (Section::Requirements, "Requirements"),
    (Section::Providers, "Providers"),
    (Section::Modules, "Modules"),
    (Section::Resources, "Resources"),
    (Section::Inputs, "Inputs"),
    (Section::Outputs, "Outputs"),
    (Section::Footer, "Footer"),
];

pub fn render(module: &Module, format: Format, config: &Config) -> Result<String> {
    let tree = || structured::tree(module, config);
    match format {
        Format::Table(markup) => page(module, config, markup, table::section),
        Format::Document(markup) => page(module, config, markup, document::section),
        Format::Pretty if config.content.is_empty() => Ok(pretty::render(module, config)),
        Format::Pretty => {
            let sections = SECTIONS.map(|(_, name)| (name, String::new()));
            templates::content(module, config, pretty::render(module, config), &sections)
        }
        Format::Json => Ok(tree().to_json(config.settings.escape)),
        Format::Yaml => Ok(structured::yaml(&tree())),
        Format::Toml => toml::render(&tree()),
        Format::Xml => Ok(xml::render(&tree())),
        Format::TfvarsHcl => Ok(tfvars::hcl(&module.inputs, config.settings.description)),
        Format::TfvarsJson => Ok(tfvars::json(&module.inputs)),
        Format::JsonSchema => json_schema::render(&module.inputs),
    }
}

fn page(
    module: &Module,
    config: &Config,
    markup: Markup,
    layout: fn(&Page, Section) -> String,
) -> Result<String> {
    let page = Page { module, config, markup };
    let sections = SECTIONS.map(|(section, _)| match section {
        Section::Header => page.passage(&module.header),
        Section::Footer => page.passage(&module.footer),
        Section::Resources if config.shows(Section::DataSources) => layout(&page, section),
        _ if config.shows(section) => layout(&page, section),
        _ => String::new(),
    });
    let whole = tidy(&sections.concat());
    if config.content.is_empty() {
        return Ok(whole);
    }
    let named: Vec<_> = SECTIONS.iter().zip(&sections).map(|((_, name), text)| (*name, tidy(text))).collect();
    templates::content(module, config, whole, &named)
}

fn shown_resources<'a>(module: &'a Module, config: &Config) -> impl Iterator<Item = &'a Resource> {
    let section =
        |resource: &Resource| if resource.is_data { Section::DataSources } else { Section::Resources };
    module.resources.iter().filter(move |resource| config.shows(section(resource)))
}
