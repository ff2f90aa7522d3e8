//! `markdown table` and `asciidoc table`.

use super::markup::{Page, code, yes_or_no};
use super::prose::Place;
use super::{columns, shown_resources};
use crate::Markup;
use crate::config::Section;
use crate::module::{Call, Input, Output, Provider, Resource};

/// A title, and how to fill a cell under it.
type Column<'a, Item> = (&'static str, Box<dyn Fn(&Item) -> String + 'a>);

pub fn section(page: &Page, section: Section) -> String {
    let module = page.module;
    match section {
        Section::Requirements => {
            page.section("Requirements", &module.requirements, |it| versions(page, "requirement", it))
        }
        Section::Providers => {
            page.section("Providers", &module.providers, |it| versions(page, "provider", it))
        }
        Section::Modules => page.section("Modules", &module.calls, |it| calls(page, it)),
        Section::Inputs => page.section("Inputs", &module.inputs, |it| inputs(page, it)),
        Section::Outputs => page.section("Outputs", &module.outputs, |it| outputs(page, it)),
        _ => page.section("Resources", &module.resources, |_| {
            let columns =
                [column("Name", |it| page.link(it)), column("Type", |it: &Resource| it.kind().to_owned())];
            table(page, &columns, shown_resources(module, page.config), false)
        }),
    }
}

fn versions(page: &Page, kind: &str, providers: &[Provider]) -> String {
    let name = column("Name", |it: &Provider| page.anchor(kind, &it.full_name()));
    table(page, &[name, column("Version", |it: &Provider| or_absent(&it.version))], providers, false)
}

fn calls(page: &Page, calls: &[Call]) -> String {
    let version =
        |it: &Call| if page.markup == Markup::Markdown { or_absent(&it.version) } else { it.version.clone() };
    let columns = [
        column("Name", |it: &Call| page.anchor("module", &it.name)),
        column("Source", |it: &Call| it.source.clone()),
        column("Version", version),
    ];
    table(page, &columns, calls, false)
}

fn inputs(page: &Page, inputs: &[Input]) -> String {
    let settings = &page.config.settings;
    let mut columns = vec![
        column("Name", |it: &Input| page.anchor("input", &it.name)),
        column("Description", |it: &Input| cell(page, &it.description)),
    ];
    columns
        .extend(settings.r#type.then(|| column("Type", |it: &Input| cell(page, &code(&it.type_text, "")))));
    columns.extend(
        settings.default.then(|| column("Default", |it: &Input| cell(page, &value(&it.default_json())))),
    );
    columns.extend(settings.required.then(|| column("Required", |it: &Input| yes_or_no(it.is_required()))));
    for (title, lines) in columns::chosen(settings) {
        columns.push(column(title, move |it: &Input| match page.markup {
            // A bar ends a Markdown cell even inside code.
            Markup::Markdown => cell(page, &lines(it).join("\n")).replace("\\|", "|").replace('|', "\\|"),
            Markup::AsciiDoc => cell(page, &lines(it).join(" +\n")),
        }));
    }
    table(page, &columns, inputs, true)
}

fn outputs(page: &Page, outputs: &[Output]) -> String {
    let mut columns = vec![
        column("Name", |it: &Output| page.anchor("output", &it.name)),
        column("Description", |it: &Output| cell(page, &it.description)),
    ];
    if page.config.output_values.enabled {
        columns.push(column("Value", |it: &Output| match page.markup {
            Markup::Markdown => cell(page, &value(&it.shown_value())),
            Markup::AsciiDoc => value(&it.shown_value()),
        }));
        columns.extend(
            page.config
                .settings
                .sensitive
                .then(|| column("Sensitive", |it: &Output| yes_or_no(it.sensitive))),
        );
    }
    table(page, &columns, outputs, false)
}

fn column<'a, Item>(title: &'static str, fill: impl Fn(&Item) -> String + 'a) -> Column<'a, Item> {
    (title, Box::new(fill))
}

/// In AsciiDoc, `is_tall` gives each cell a line of its own.
fn table<'a, Item: 'a>(
    page: &Page,
    columns: &[Column<Item>],
    items: impl IntoIterator<Item = &'a Item>,
    is_tall: bool,
) -> String {
    let titles: Vec<_> = columns.iter().map(|(title, _)| *title).collect();
    let rows = items.into_iter().map(|item| columns.iter().map(|(_, fill)| fill(item)).collect::<Vec<_>>());
    if page.markup == Markup::Markdown {
        let rule = |title: &&str| match *title {
            "Required" | "Sensitive" => format!(":{}:|", "-".repeat(title.len())),
            _ => "-".repeat(title.len() + 2) + "|",
        };
        let rows: String = rows.map(|cells| format!("\n| {} |", cells.join(" | "))).collect();
        return format!("| {} |\n|{}{rows}", titles.join(" | "), titles.iter().map(rule).collect::<String>());
    }
    let (between, after) = if is_tall { ("\n|", "\n") } else { (" |", "") };
    let rows: String = rows.map(|cells| format!("\n|{}{after}", cells.join(between))).collect();
    let styles = vec!["a"; titles.len()].join(",");
    format!("[cols=\"{styles}\",options=\"header,autowidth\"]\n|===\n|{}{rows}\n|===", titles.join(" |"))
}

fn cell(page: &Page, text: &str) -> String {
    page.fit(text, if page.markup == Markup::Markdown { Place::MarkdownCell } else { Place::AsciiDocCell })
}

fn value(json: &str) -> String {
    if json.is_empty() { or_absent(json) } else { code(json, "") }
}

fn or_absent(text: &str) -> String {
    if text.is_empty() { "n/a" } else { text }.to_owned()
}
