//! `markdown document` and `asciidoc document`.

use super::markup::{Page, code, yes_or_no};
use super::prose::Place;
use super::{columns, shown_resources};
use crate::Markup;
use crate::config::Section;
use crate::module::{Call, Input, Output, Provider};

pub fn section(page: &Page, section: Section) -> String {
    let module = page.module;
    let bullet =
        |kind, it: &Provider| format!("- {}{}\n\n", page.anchor(kind, &it.full_name()), it.version_suffix());
    match section {
        Section::Requirements => page.section("Requirements", &module.requirements, |all| {
            following(
                "requirements are needed by this module",
                all.iter().map(|it| bullet("requirement", it)),
            )
        }),
        Section::Providers => page.section("Providers", &module.providers, |all| {
            following("providers are used by this module", all.iter().map(|it| bullet("provider", it)))
        }),
        Section::Modules => {
            let text = page.section("Modules", &module.calls, |all| {
                following("Modules are called", all.iter().map(|it| call(page, it)))
            });
            if page.markup == Markup::AsciiDoc && text == "\n\n" { "\n".to_owned() } else { text }
        }
        Section::Inputs => inputs(page),
        Section::Outputs => page.section("Outputs", &module.outputs, |all| {
            following("outputs are exported", all.iter().map(|it| output(page, it)))
        }),
        _ => page.section("Resources", &module.resources, |_| {
            let bullets = shown_resources(module, page.config)
                .map(|it| format!("- {} ({})\n", page.link(it), it.kind()));
            following("resources are used by this module", bullets)
        }),
    }
}

fn following(what: &str, entries: impl Iterator<Item = String>) -> String {
    format!("The following {what}:\n\n{}", entries.collect::<String>())
}

fn call(page: &Page, call: &Call) -> String {
    let heading = page.heading(1, &page.anchor("module", &call.name));
    format!("{heading}Source: {}\n\nVersion: {}\n\n", call.source, call.version)
}

fn inputs(page: &Page) -> String {
    let group = |title, quality, members: &[&Input]| {
        let what = format!("input variables are {quality}");
        page.section(title, members, |all| following(&what, all.iter().map(|it| input(page, it))))
    };
    let settings = &page.config.settings;
    if !settings.required {
        return group("Inputs", "supported", &page.module.inputs.iter().collect::<Vec<_>>());
    }
    let (required, optional): (Vec<_>, Vec<_>) = page.module.inputs.iter().partition(|it| it.is_required());
    let mut text = group("Required Inputs", "required", &required);
    if required.is_empty() {
        // terraform-docs leaves less room here than between other sections.
        text.truncate(
            text.len() - usize::from(settings.hide_empty) - usize::from(page.markup == Markup::AsciiDoc),
        );
    }
    text + &group("Optional Inputs", "optional (have default values)", &optional)
}

fn input(page: &Page, input: &Input) -> String {
    let settings = &page.config.settings;
    let mut text = entry(page, "input", &input.name, &input.description);
    if settings.r#type {
        text += &format!("Type: {}\n\n", listing(page, &input.type_text, "hcl"));
    }
    if settings.default && !input.is_required() {
        text += &format!("Default: {}\n\n", listing(page, &input.default_json(), "json"));
    } else if settings.default && !settings.required {
        text += "Default: n/a\n\n";
    }
    for (title, lines) in columns::chosen(settings) {
        let lines: Vec<_> = lines(input).iter().map(|line| page.fit(line, Place::Paragraph)).collect();
        match &lines[..] {
            [] => {}
            [line] => text += &format!("{title}: {line}\n\n"),
            _ => text += &format!("{title}:\n\n- {}\n\n", lines.join("\n- ")),
        }
    }
    text
}

fn output(page: &Page, output: &Output) -> String {
    let mut text = entry(page, "output", &output.name, &output.description);
    if page.config.output_values.enabled {
        text += &format!(
            "Value: {}\n\n",
            page.fit(&listing(page, &output.shown_value(), "json"), Place::Paragraph)
        );
        if page.config.settings.sensitive {
            text += &format!("Sensitive: {}\n\n", yes_or_no(output.sensitive));
        }
    }
    text
}

fn entry(page: &Page, kind: &str, name: &str, description: &str) -> String {
    let heading = page.heading(1, &page.anchor(kind, name));
    format!("{heading}Description: {}\n\n", page.fit(description, Place::Paragraph))
}

fn listing(page: &Page, text: &str, language: &str) -> String {
    match page.markup {
        _ if !text.contains('\n') => code(text, language) + "\n",
        Markup::Markdown => code(text, language),
        Markup::AsciiDoc => format!("\n[source,{language}]\n----\n{text}\n----\n"),
    }
}
