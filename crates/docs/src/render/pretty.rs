//! `pretty`: a listing for the terminal.

use super::shown_resources;
use crate::config::{Config, Section};
use crate::module::{Module, Provider};

const CYAN: u8 = 36;
const GREY: u8 = 90;

pub fn render(module: &Module, config: &Config) -> String {
    let paint = |colour: u8, text: &str| {
        if config.settings.color { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let line =
        |kind: &str, name: &str, rest: &str| format!("{}{rest}\n", paint(CYAN, &format!("{kind}.{name}")));
    let described = |line: String, description: &str| {
        let description = description.strip_suffix('\n').unwrap_or(description);
        line + &paint(GREY, if description.is_empty() { "n/a" } else { description }) + "\n\n"
    };
    let passage = |text: &str| if text.is_empty() { String::new() } else { paint(GREY, text) + "\n" };
    let versions = |kind, all: &[Provider]| {
        all.iter().map(|it| line(kind, &it.full_name(), &it.version_suffix())).collect()
    };

    let calls = module.calls.iter().map(|it| line("module", &it.name, &format!(" ({})", it.full_source())));
    let resources = shown_resources(module, config).map(|it| {
        let url = it.url().map(|url| format!(" ({url})")).unwrap_or_default();
        line(if it.is_data { "data" } else { "resource" }, &format!("{} ({})", it.address(), it.kind()), &url)
    });
    let inputs = module.inputs.iter().map(|it| {
        let default = if it.is_required() { "required".to_owned() } else { it.default_json() };
        described(line("input", &it.name, &format!(" ({default})")), &it.description)
    });
    let outputs = module.outputs.iter().map(|it| {
        let value = if it.value.is_some() { format!(" ({})", it.shown_value()) } else { String::new() };
        described(line("output", &it.name, &value), &it.description)
    });
    let shows = |section| config.shows(section);
    let after_resources = if module.resources.is_empty() { "\n" } else { "\n\n" };
    let sections: [(bool, String, &str); 8] = [
        (shows(Section::Header), passage(&module.header), "\n\n"),
        (shows(Section::Requirements), versions("requirement", &module.requirements), "\n\n"),
        (shows(Section::Providers), versions("provider", &module.providers), "\n\n"),
        (shows(Section::Modules), calls.collect(), "\n\n"),
        (shows(Section::Resources) || shows(Section::DataSources), resources.collect(), after_resources),
        (shows(Section::Inputs), inputs.collect(), "\n"),
        (shows(Section::Outputs), outputs.collect(), ""),
        (shows(Section::Footer), passage(&module.footer), ""),
    ];
    let text: String = sections.into_iter().filter(|it| it.0).map(|(_, text, gap)| text + gap).collect();
    text.trim_end_matches(['\r', '\n']).to_owned()
}
