//! Reads a folder into a [`Module`], in the order that the settings ask for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use windlass_syntax::{Diagnostics, Schema, Source, Span, parse_file, parse_native};

use super::blocks::{Blocks, text_or_source};
use super::{MASK, Module, Output, Provider, Resource, comments};
use crate::config::{Config, DEFAULT_HEADER_FILE, Section, SortKey};
use crate::data::Data;
use crate::{Result, files, invalid};

impl Module {
    pub fn load(folder: &Path, config: &Config) -> Result<Self> {
        let mut blocks = Blocks::default();
        for path in configuration_files(folder)? {
            let source = Source::new(path.to_string_lossy(), files::read(&path)?);
            let body = parse_file(&source, &mut blocks.diagnostics);
            blocks.add_file(&body);
        }
        blocks.diagnostics.into_result(())?;

        let mut inputs =
            documented(blocks.inputs.into_values(), config, |it| (&it.span, &mut it.description));
        let mut outputs =
            documented(blocks.outputs.into_values(), config, |it| (&it.span, &mut it.description));
        let mut calls = documented(blocks.calls.into_values(), config, |it| (&it.span, &mut it.description));
        let mut resources =
            documented(blocks.resources.into_values(), config, |it| (&it.span, &mut it.description));
        if config.output_values.enabled {
            add_values(&mut outputs, Path::new(&config.output_values.from))?;
        }
        for call in calls.iter_mut().filter(|call| call.version.is_empty()) {
            if let Some((source, tag)) = call.source.rsplit_once("?ref=").filter(|(_, tag)| !tag.is_empty()) {
                (call.source, call.version) = (source.to_owned(), tag.to_owned());
            }
        }
        for resource in &mut resources {
            let requirement = blocks.required.get(&resource.provider);
            let source = requirement.and_then(|it| it.source.clone());
            resource.provider_source = source.unwrap_or_else(|| format!("hashicorp/{}", resource.provider));
            let pinned = requirement.and_then(|it| pinned_version(it.versions.last()?));
            resource.version = pinned.unwrap_or("latest").to_owned();
        }

        let locked = if config.settings.lockfile { locked_versions(folder)? } else { HashMap::new() };
        let mut providers = providers_in_use(&resources, |name| {
            locked.get(name).cloned().or_else(|| Some(blocks.required.get(name)?.versions.join(" ")))
        });
        let of_providers = blocks.required.iter().map(|(name, it)| (name.as_str(), &it.versions));
        let requirements =
            [("terraform", &blocks.core_versions)].into_iter().chain(of_providers).flat_map(|(name, all)| {
                all.iter().map(move |version| Provider {
                    name: name.into(),
                    alias: String::new(),
                    version: version.clone(),
                })
            });

        resources.sort_by_cached_key(|resource| (resource.is_data, resource.address()));
        if config.sort.enabled {
            providers.sort_by(|a, b| (&a.name, &a.alias).cmp(&(&b.name, &b.alias)));
            // The lists are in order of name so far, and these sorts are stable.
            match config.sort.by {
                SortKey::Name => {}
                SortKey::Required => inputs.sort_by_key(|input| !input.is_required()),
                SortKey::Type => {
                    inputs.sort_by(|a, b| a.type_text.cmp(&b.type_text));
                    calls.sort_by(|a, b| a.source.cmp(&b.source));
                }
            }
        }
        let prose = |section, file: &str| {
            if config.shows(section) && !file.is_empty() {
                read_prose(folder, file)
            } else {
                Ok(String::new())
            }
        };
        Ok(Self {
            folder: folder.to_owned(),
            header: prose(Section::Header, &config.header_from)?,
            footer: prose(Section::Footer, &config.footer_from)?,
            requirements: requirements.collect(),
            providers,
            calls,
            resources,
            inputs,
            outputs,
        })
    }
}

/// Override files come last.
fn configuration_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for (path, kind) in files::list(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem =
            [".tf", ".tofu", ".tf.json", ".pkr.hcl", ".pkr.json"].iter().find_map(|it| name.strip_suffix(it));
        if let Some(stem) = stem.filter(|_| !kind.is_dir() && !name.starts_with('.')) {
            found.push((stem == "override" || stem.ends_with("_override"), path.clone()));
        }
    }
    found.sort_by_key(|(is_override, _)| *is_override);
    Ok(found.into_iter().map(|(_, path)| path).collect())
}

/// Drops the ignored items, describes the others by their comments, and unless sorting is on, orders them as
/// they are written.
fn documented<Item>(
    items: impl Iterator<Item = Item>,
    config: &Config,
    parts: fn(&mut Item) -> (&Span, &mut String),
) -> Vec<Item> {
    let mut kept = Vec::new();
    for mut item in items {
        let (span, description) = parts(&mut item);
        if comments::is_ignored(span) {
            continue;
        }
        if description.is_empty() && config.settings.read_comments {
            *description = comments::above(span);
        }
        kept.push((span.clone(), item));
    }
    if !config.sort.enabled {
        kept.sort_by(|(a, _), (b, _)| {
            (a.source().name(), a.range().start).cmp(&(b.source().name(), b.range().start))
        });
    }
    kept.into_iter().map(|(_, item)| item).collect()
}

fn providers_in_use(resources: &[Resource], version_of: impl Fn(&str) -> Option<String>) -> Vec<Provider> {
    let mut seen = HashSet::new();
    let first_users = resources.iter().filter(|it| seen.insert((&it.provider, &it.alias)));
    let provider = |it: &Resource| Provider {
        name: it.provider.clone(),
        alias: it.alias.clone(),
        version: version_of(&it.provider).unwrap_or_default(),
    };
    first_users.map(provider).collect()
}

/// The version in `1.2.3`, `=1.2.3` or `= 1.2.3`.
fn pinned_version(constraint: &str) -> Option<&str> {
    let bare = constraint.starts_with(|it: char| it.is_ascii_digit()).then_some(constraint);
    let version = constraint.strip_prefix("= ").or(constraint.strip_prefix('=')).or(bare)?;
    (!version.contains(' ')).then_some(version)
}

/// By the provider's type. Like terraform-docs, this takes nothing from a lock file with an incomplete entry.
fn locked_versions(folder: &Path) -> Result<HashMap<String, String>> {
    let Some(text) = files::read_if_present(&files::join(folder, ".terraform.lock.hcl"))? else {
        return Ok(HashMap::new());
    };
    let (mut versions, faults) = (HashMap::new(), &mut Diagnostics::new());
    let file = parse_native(&Source::new("", text), faults);
    let entry = Schema::new().required("version").required("hashes").attribute("constraints");
    for block in file.content(&Schema::new().block("provider", &["source"]), faults).blocks {
        let name = block.labels.first().and_then(|label| label.text.rsplit('/').next()).map(str::to_owned);
        versions.extend(name.zip(block.body.content(&entry, faults).expr("version").map(text_or_source)));
    }
    Ok(if faults.has_errors() { HashMap::new() } else { versions })
}

fn add_values(outputs: &mut [Output], path: &Path) -> Result<()> {
    let text = files::read(path)?;
    let values = windlass_value::json::decode_implied(text.trim_start_matches('\u{feff}')).ok();
    let values = values.filter(|all| all.as_fields().is_some()).ok_or_else(|| {
        invalid(format!("{} is not a JSON object. Write it with `windlass output -json`.", path.display()))
    })?;
    for output in outputs {
        let stored = values.get(&output.name);
        output.sensitive = stored.and_then(|it| it.get("sensitive")?.as_bool()).unwrap_or(false);
        output.value = Some(match stored {
            _ if output.sensitive => Data::text(MASK),
            Some(stored) => stored.get("value").map_or(Data::Null, Data::from),
            None => Data::text("null"),
        });
    }
    Ok(())
}

/// A header or a footer.
fn read_prose(folder: &Path, file: &str) -> Result<String> {
    let path = files::join(folder, file.trim_start_matches('/'));
    let text = match file {
        DEFAULT_HEADER_FILE => files::read_if_present(&path)?.unwrap_or_default(),
        _ => files::read(&path)?,
    };
    let text = text.trim_start_matches('\u{feff}');
    match file.rsplit_once('.') {
        Some((_, "tf" | "tofu")) => Ok(comments::opening(text)),
        Some((_, "md" | "adoc" | "txt")) => Ok(text.to_owned()),
        _ => Err(invalid(format!(
            "A header or footer is a .tf, .tofu, .md, .adoc or .txt file, and {file} is not."
        ))),
    }
}
