//! Lays configuration files and flags over the defaults.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use windlass_syntax::did_you_mean;

use crate::config::{self, Config};
use crate::{Event, Result, files, invalid};

/// The configuration that applies to a module when none is named.
pub fn find_file(module: &Path) -> Option<PathBuf> {
    let folders = [module.into(), module.join(".config"), PathBuf::new(), ".config".into()];
    let home = std::env::home_dir().map(|home| home.join(".tfdocs.d"));
    let candidates = |folder: PathBuf| {
        [".json", ".yaml", ".yml", ""].map(|ending| files::join(&folder, format!(".terraform-docs{ending}")))
    };
    folders.into_iter().chain(home).flat_map(candidates).find(|path| path.is_file())
}

#[derive(Clone)]
pub struct Layers(Json);

impl Default for Layers {
    fn default() -> Self {
        Self(config::defaults())
    }
}

impl Layers {
    pub fn add_file(&mut self, path: &Path, report: &mut dyn FnMut(Event)) -> Result<()> {
        let refuse = |cause: String| invalid(format!("{}: {cause}.", path.display()));
        let layer = windlass_yaml::json::from_str(files::read(path)?).map_err(|it| refuse(it.to_string()))?;
        for unknown in self.add(&layer).map_err(refuse)? {
            report(Event::Warning(format!("{} {unknown}", path.display())));
        }
        Ok(())
    }

    pub fn finish(&self, overrides: &Json) -> Result<Config> {
        let mut layers = self.clone();
        layers.add(overrides).map_err(invalid)?;
        let config: Config = serde_json::from_value(layers.0)
            .map_err(|cause| invalid(format!("A section, sort key or output mode is wrong: {cause}.")))?;
        config.validate()?;
        Ok(config)
    }

    /// Gives a sentence about each key that is no setting.
    fn add(&mut self, layer: &Json) -> std::result::Result<Vec<String>, String> {
        // The two lists exclude each other, so a layer that sets one replaces both.
        if ["show", "hide"].iter().any(|list| !layer["sections"][list].is_null()) {
            self.0["sections"] = json!({ "show": [], "hide": [] });
        }
        let mut unknown = Vec::new();
        overlay(&mut self.0, layer, "", &mut unknown)?;
        Ok(unknown)
    }
}

fn overlay(
    base: &mut Json,
    layer: &Json,
    path: &str,
    unknown: &mut Vec<String>,
) -> std::result::Result<(), String> {
    match (base, layer) {
        (_, Json::Null) => {}
        (Json::Object(known), Json::Object(given)) => {
            for (key, value) in given {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                if let Some(setting) = known.get_mut(&key.to_lowercase()) {
                    overlay(setting, value, &path, unknown)?;
                } else {
                    unknown.push(format!(
                        "sets {path}, which has no effect.{}",
                        did_you_mean(key, known.keys())
                    ));
                }
            }
        }
        (base, given) => {
            let name = if path.is_empty() { "the file" } else { path };
            *base = coerce(given, base).map_err(|wanted| format!("{name} must be {wanted}"))?;
        }
    }
    Ok(())
}

/// `given` as the type of `like`, as loosely as terraform-docs reads it. The error names the type.
fn coerce(given: &Json, like: &Json) -> std::result::Result<Json, &'static str> {
    let text = match given {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(given.to_string()),
        _ => None,
    };
    match like {
        Json::Bool(_) => match text.map(|text| text.to_lowercase()).as_deref() {
            Some("true" | "t" | "1") => Ok(true.into()),
            Some("false" | "f" | "0" | "") => Ok(false.into()),
            _ => Err("true or false"),
        },
        Json::Number(_) => {
            text.and_then(|text| text.parse::<i64>().ok()).map(Json::from).ok_or("a whole number")
        }
        Json::String(_) => text.map(Json::from).ok_or("text"),
        Json::Array(_) if given.is_array() => Ok(given.clone()),
        Json::Array(_) => text.map(|text| text.split_terminator(',').collect()).ok_or("a list"),
        _ => Err("a YAML mapping"),
    }
}
