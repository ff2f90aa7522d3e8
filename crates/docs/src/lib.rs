//! Module documentation, byte for byte as terraform-docs writes it.
//!
//! Settings come in layers (`layers`, `config`), a folder is read into a `module`, `render` makes text of
//! it, and `output` puts that text in a file. [`run`] does all of it.

mod config;
mod data;
mod files;
mod format;
mod layers;
mod module;
mod output;
mod render;
mod templates;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value as Json;
use windlass_syntax::{Diagnostic, Diagnostics};

use crate::config::Config;
pub use crate::format::{Format, Markup};
use crate::layers::Layers;
use crate::module::Module;

/// The terraform-docs release whose output this is. A configuration's `version` is held against it.
pub const COMPATIBLE_VERSION: &str = "0.21.0";

/// Parsing recurses as deep as the input nests. Only the pages that are used take memory.
const STACK_SIZE: usize = 32 << 20;

type Result<T> = std::result::Result<T, Diagnostics>;

pub struct Request {
    pub module: PathBuf,
    /// Takes the place of the search for `.terraform-docs.yml`.
    pub config_file: Option<PathBuf>,
    /// Takes the place of the configuration's `formatter`.
    pub format: Option<Format>,
    /// Settings that win over every file, in the shape of one. A null sets nothing.
    pub overrides: Json,
}

pub enum Event {
    /// The documentation, when no output file is set. It has no final newline.
    Document(String),
    Updated(PathBuf),
    UpToDate(PathBuf),
    Warning(String),
}

/// Documents a module, and its submodules if asked. It stops at the first that fails.
pub fn run(request: &Request, report: &mut dyn FnMut(Event)) -> Result<()> {
    let mut layers = Layers::default();
    if let Some(file) = request.config_file.clone().or_else(|| layers::find_file(&request.module)) {
        layers.add_file(&file, report)?;
    }
    let mut config = layers.finish(&request.overrides)?;
    if !config.recursive.enabled {
        let text = document(&request.module, request.format, &mut config)?;
        return deliver(&request.module, &config, text, report);
    }

    let mut modules = Vec::new();
    let config_name = request.config_file.as_deref().unwrap_or(Path::new(".terraform-docs.yml"));
    for (folder, kind) in files::list(&files::join(&request.module, &config.recursive.path))? {
        if kind.is_dir() {
            let (mut layers, file) = (layers.clone(), folder.join(config_name));
            if config_name.is_relative() && file.exists() {
                layers.add_file(&file, report)?;
            }
            modules.push((folder, layers.finish(&request.overrides)?));
        }
    }
    if config.recursive.include_main {
        modules.insert(0, (request.module.clone(), config));
    }
    if modules.iter().any(|(_, config)| config.output.file.is_empty()) {
        return Err(invalid("--recursive writes a file for each module. Name it with --output-file."));
    }
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .build()
        .map_err(|it| invalid(it.to_string()))?;
    let texts: Vec<_> = pool.install(|| {
        modules.par_iter_mut().map(|(folder, config)| document(folder, request.format, config)).collect()
    });
    modules.iter().zip(texts).try_for_each(|((folder, config), text)| deliver(folder, config, text?, report))
}

fn document(folder: &Path, format: Option<Format>, config: &mut Config) -> Result<String> {
    let format = format.map_or_else(|| Format::named(&config.formatter), Ok)?;
    if let Format::Table(Markup::AsciiDoc) | Format::Document(Markup::AsciiDoc) = format {
        config.settings.escape = false;
    }
    render::render(&Module::load(folder, config)?, format, config)
}

fn deliver(folder: &Path, config: &Config, text: String, report: &mut dyn FnMut(Event)) -> Result<()> {
    report(match config.output.file.as_str() {
        "" => Event::Document(text),
        file => output::deliver(files::join(folder, file), text, &config.output)?,
    });
    Ok(())
}

fn invalid(detail: impl Into<String>) -> Diagnostics {
    Diagnostic::error("Invalid documentation settings", detail).into()
}
