//! The settings of `.terraform-docs.yml`.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use windlass_config::version::{Constraints, parse_version};

use crate::{COMPATIBLE_VERSION, Result, invalid};

pub const DEFAULT_HEADER_FILE: &str = "main.tf";

/// Every setting, with the value and so the type that it has when no layer sets it.
pub fn defaults() -> Json {
    let settings = json!({
        "anchor": true, "color": true, "default": true, "description": false, "escape": true,
        "hide-empty": false, "html": true, "indent": 2, "lockfile": true, "read-comments": true,
        "required": true, "sensitive": true, "type": true,
        "attributes": false, "sensitive-inputs": false, "validation": false,
    });
    json!({
        "formatter": "", "version": "", "header-from": DEFAULT_HEADER_FILE, "footer-from": "", "content": "",
        "recursive": { "enabled": false, "path": "modules", "include-main": true },
        "sections": { "show": [], "hide": [] },
        "output": {
            "file": "", "mode": "inject", "check": false,
            "template": "<!-- BEGIN_TF_DOCS -->\n{{ .Content }}\n<!-- END_TF_DOCS -->",
        },
        "output-values": { "enabled": false, "from": "" },
        "sort": { "enabled": true, "by": "name" },
        "settings": settings,
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Config {
    pub formatter: String,
    pub version: String,
    pub header_from: String,
    pub footer_from: String,
    pub content: String,
    pub recursive: Recursive,
    pub sections: Sections,
    pub output: Output,
    pub output_values: OutputValues,
    pub sort: Sort,
    pub settings: Settings,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Recursive {
    pub enabled: bool,
    pub path: String,
    pub include_main: bool,
}

#[derive(Deserialize)]
pub struct Sections {
    show: Vec<Section>,
    hide: Vec<Section>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Section {
    All,
    Header,
    Requirements,
    Providers,
    Modules,
    Resources,
    DataSources,
    Inputs,
    Outputs,
    Footer,
}

#[derive(Deserialize)]
pub struct Output {
    pub file: String,
    pub mode: Mode,
    pub template: String,
    pub check: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Inject,
    /// Configurations that write no file often leave the mode empty.
    #[serde(rename = "")]
    Unset,
    Replace,
}

#[derive(Deserialize)]
pub struct OutputValues {
    pub enabled: bool,
    pub from: String,
}

#[derive(Deserialize)]
pub struct Sort {
    pub enabled: bool,
    pub by: SortKey,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum SortKey {
    Name,
    Required,
    Type,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    pub anchor: bool,
    pub color: bool,
    pub default: bool,
    pub description: bool,
    pub escape: bool,
    pub hide_empty: bool,
    pub html: bool,
    pub indent: i64,
    pub lockfile: bool,
    pub read_comments: bool,
    pub required: bool,
    pub sensitive: bool,
    pub r#type: bool,
    pub attributes: bool,
    pub sensitive_inputs: bool,
    pub validation: bool,
}

impl Settings {
    /// The level of a heading that is `depth` below a section's. An indent out of range counts as 2.
    pub fn heading_level(&self, depth: i64) -> usize {
        let top = if (1..=5).contains(&self.indent) { self.indent } else { 2 };
        usize::try_from(top.saturating_add(depth)).unwrap_or(0)
    }
}

impl Config {
    pub fn shows(&self, section: Section) -> bool {
        let Sections { show, hide } = &self.sections;
        let names = |list: &[Section]| list.contains(&section) || list.contains(&Section::All);
        (show.is_empty() || names(show)) && !names(hide)
    }

    pub fn validate(&self) -> Result<()> {
        let faults = [
            (self.header_from.is_empty(), "--header-from is empty. For no header, use --hide header."),
            (
                self.header_from == self.footer_from,
                "--header-from and --footer-from must name different files.",
            ),
            (
                self.recursive.enabled && self.recursive.path.is_empty(),
                "--recursive-path must name a folder.",
            ),
            (
                !self.sections.show.is_empty() && !self.sections.hide.is_empty(),
                "Use --show or --hide, not both.",
            ),
            (
                !self.output.file.is_empty() && self.output.mode == Mode::Unset,
                "--output-mode must be inject or replace.",
            ),
            (
                self.output_values.enabled && self.output_values.from.is_empty(),
                "--output-values needs --output-values-from, a file that `windlass output -json` has written.",
            ),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(applies, _)| *applies) {
            return Err(invalid(fault));
        }
        if self.version.is_empty() {
            return Ok(());
        }
        let wanted =
            Constraints::of_module(&self.version).map_err(|cause| invalid(format!("version: {cause}")))?;
        if parse_version(COMPATIBLE_VERSION).is_some_and(|(version, _)| wanted.allows(&version)) {
            return Ok(());
        }
        Err(invalid(format!(
            "The configuration asks for terraform-docs {:?}, and windlass stands for {COMPATIBLE_VERSION}. \
             Widen its version setting.",
            self.version
        )))
    }
}
