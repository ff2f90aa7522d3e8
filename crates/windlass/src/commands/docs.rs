use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use serde_json::{Value as Json, json};
use windlass_docs::{COMPATIBLE_VERSION, Event, Format, Request};

use crate::{Outcome, error, ui};

/// Write a module's documentation, as terraform-docs does
#[derive(clap::Args)]
#[command(
    override_usage = "windlass docs [FORMAT] PATH [OPTIONS]",
    arg_required_else_help = true,
    args_override_self = true,
    mut_args = optional_value
)]
pub struct Args {
    /// A format, then the module's folder. The formats: markdown [table|document], asciidoc [table|document],
    /// json, json-schema, pretty, tfvars hcl, tfvars json, toml, xml, yaml
    #[arg(value_name = "FORMAT PATH")]
    words: Vec<String>,
    /// Read settings from this file, and not from .terraform-docs.yml
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Show only these sections: all, data-sources, footer, header, inputs, modules, outputs, providers,
    /// requirements, resources
    #[arg(long, value_name = "SECTIONS", value_delimiter = ',')]
    show: Option<Vec<String>>,
    /// Show all but these sections
    #[arg(long, value_name = "SECTIONS", value_delimiter = ',')]
    hide: Option<Vec<String>>,
    /// The module's file that holds the header [default: main.tf]
    #[arg(long, value_name = "FILE")]
    header_from: Option<String>,
    /// The module's file that holds the footer
    #[arg(long, value_name = "FILE")]
    footer_from: Option<String>,
    /// Write to this file in the module's folder
    #[arg(long, value_name = "FILE")]
    output_file: Option<String>,
    /// Write between the file's markers, or over all of it [default: inject]
    #[arg(long, value_name = "MODE", value_parser = ["inject", "replace"])]
    output_mode: Option<String>,
    /// The markers, with {{ .Content }} between them
    #[arg(long, value_name = "TEMPLATE")]
    output_template: Option<String>,
    /// Write nothing, and fail if the file is out of date
    #[arg(long)]
    output_check: Option<bool>,
    /// Show the outputs' values
    #[arg(long)]
    output_values: Option<bool>,
    /// The result of `windlass output -json`
    #[arg(long, value_name = "FILE")]
    output_values_from: Option<String>,
    /// Document the submodules too
    #[arg(long)]
    recursive: Option<bool>,
    /// The folder of submodules [default: modules]
    #[arg(long, value_name = "DIR")]
    recursive_path: Option<String>,
    /// Document the main module along with them [default: true]
    #[arg(long)]
    recursive_include_main: Option<bool>,
    /// Sort the items, or else keep them as written [default: true]
    #[arg(long)]
    sort: Option<bool>,
    /// What to sort by [default: name]
    #[arg(long, value_name = "KEY", value_parser = ["name", "required", "type"])]
    sort_by: Option<String>,
    /// Take providers' versions from .terraform.lock.hcl [default: true]
    #[arg(long)]
    lockfile: Option<bool>,
    /// Use the comment above a block that has no description [default: true]
    #[arg(long)]
    read_comments: Option<bool>,
    /// Make names link to themselves [default: true]
    #[arg(long)]
    anchor: Option<bool>,
    /// Escape special characters in Markdown and JSON [default: true]
    #[arg(long)]
    escape: Option<bool>,
    /// Use HTML tags in Markdown [default: true]
    #[arg(long)]
    html: Option<bool>,
    /// Leave out empty sections
    #[arg(long)]
    hide_empty: Option<bool>,
    /// The level of the sections' headings, from 1 to 5 [default: 2]
    #[arg(long, value_name = "LEVEL")]
    indent: Option<i64>,
    /// Show the inputs' types [default: true]
    #[arg(long)]
    r#type: Option<bool>,
    /// Show the inputs' defaults [default: true]
    #[arg(long)]
    default: Option<bool>,
    /// Show which inputs are required [default: true]
    #[arg(long)]
    required: Option<bool>,
    /// Show which output values are sensitive [default: true]
    #[arg(long)]
    sensitive: Option<bool>,
    /// Show which inputs are sensitive
    #[arg(long)]
    sensitive_inputs: Option<bool>,
    /// Show the inputs' validation rules
    #[arg(long)]
    validation: Option<bool>,
    /// List the attributes nested in the inputs' types
    #[arg(long)]
    attributes: Option<bool>,
    /// Write descriptions as comments in `tfvars hcl`
    #[arg(long)]
    description: Option<bool>,
    /// Colour the `pretty` format [default: true]
    #[arg(long)]
    color: Option<bool>,
    /// Show the version of terraform-docs that this stands for
    #[arg(long, short)]
    version: bool,
    #[arg(from_global)]
    no_color: bool,
}

/// Lets a switch stand alone, or take `=true` or `=false`.
fn optional_value(arg: clap::Arg) -> clap::Arg {
    if !arg.get_action().takes_values() || arg.get_value_parser().type_id() != std::any::TypeId::of::<bool>()
    {
        return arg;
    }
    let arg = arg.value_parser(BoolishValueParser::new()).hide_possible_values(true).value_name("BOOL");
    arg.num_args(0..=1).require_equals(true).default_missing_value("true")
}

impl Args {
    /// The flags, in the shape of `.terraform-docs.yml`.
    fn overrides(&self) -> Json {
        let settings = json!({
            "anchor": self.anchor, "attributes": self.attributes, "default": self.default,
            "color": if self.no_color { Some(false) } else { self.color },
            "description": self.description, "escape": self.escape, "hide-empty": self.hide_empty,
            "html": self.html, "indent": self.indent, "lockfile": self.lockfile,
            "read-comments": self.read_comments, "required": self.required, "sensitive": self.sensitive,
            "sensitive-inputs": self.sensitive_inputs, "type": self.r#type, "validation": self.validation,
        });
        json!({
            "header-from": self.header_from,
            "footer-from": self.footer_from,
            "recursive": {
                "enabled": self.recursive, "path": self.recursive_path, "include-main": self.recursive_include_main,
            },
            "sections": { "show": self.show, "hide": self.hide },
            "output": {
                "file": self.output_file, "mode": self.output_mode, "template": self.output_template,
                "check": self.output_check,
            },
            "output-values": { "enabled": self.output_values, "from": self.output_values_from },
            "sort": { "enabled": self.sort, "by": self.sort_by },
            "settings": settings,
        })
    }
}

pub fn run(args: Args) -> Outcome {
    let words: Vec<_> = args.words.iter().map(String::as_str).collect();
    if args.version || words == ["version"] {
        return ui::print_result(&format!("windlass docs, for terraform-docs v{COMPATIBLE_VERSION}\n"));
    }
    let (format, module) = match (Format::from_words(&words), &words[..]) {
        (Some((format, [module])), _) => (Some(format), module),
        (None, ["completion", ..]) => {
            return Err(error("Unsupported command", "windlass has no `docs completion` command."));
        }
        (None, [module]) => (None, module),
        (None, [name @ .., module]) => (Some(Format::named(&name.join(" "))?), module),
        _ => {
            return Err(error(
                "Expected one folder",
                "Name the module's folder, as in `windlass docs markdown .`",
            ));
        }
    };
    let request = Request {
        module: module.into(),
        format,
        overrides: args.overrides(),
        config_file: args.config.clone(),
    };
    let mut printed = Ok(());
    windlass_docs::run(&request, &mut |event| match event {
        Event::Document(text) => printed = ui::print_result(&(text + "\n")),
        Event::Updated(path) => ui::print(&format!("{} updated successfully\n", path.display())),
        Event::UpToDate(path) => ui::print(&format!("{} is up to date\n", path.display())),
        // Standard output may be the document.
        Event::Warning(warning) => ui::eprint(&format!("Warning: {}\n", ui::inert(&warning))),
    })?;
    printed
}
