//! The shared `config` and `credentials` files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use windlass_system::variable;

use super::Sources;
use crate::Error;

pub type Section = HashMap<String, String>;

/// Sections by their heading in the `config` file: `profile NAME` or `sso-session NAME`.
#[derive(Default)]
pub struct Profiles(HashMap<String, Section>);

pub fn in_aws_folder(name: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".aws").join(name))
}

impl Profiles {
    /// Without any of its own files, `sources` means the usual ones.
    pub fn read(sources: &Sources) -> Result<Self, Error> {
        let mut profiles = Self::default();
        for (given, setting, name) in [
            (&sources.config_files, "AWS_CONFIG_FILE", "config"),
            (&sources.credentials_files, "AWS_SHARED_CREDENTIALS_FILE", "credentials"),
        ] {
            let usual = variable(setting).map(PathBuf::from).or_else(|| in_aws_folder(name));
            for path in given.iter().chain(usual.iter().filter(|_| given.is_empty())) {
                match fs::read_to_string(path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    text => profiles.add(&text.map_err(Error::file(path))?, name == "credentials"),
                }
            }
        }
        Ok(profiles)
    }

    fn add(&mut self, text: &str, has_bare_headings: bool) {
        let mut heading = String::new();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let line = [" #", " ;", "\t#", "\t;"]
                .iter()
                .filter_map(|mark| line.find(mark))
                .min()
                .map_or(line, |at| &line[..at])
                .trim();
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
                heading =
                    if has_bare_headings || name == "default" { format!("profile {name}") } else { name };
                self.0.entry(heading.clone()).or_default();
            } else if let Some((name, value)) = line.split_once('=').filter(|_| !line.starts_with(['#', ';']))
            {
                self.0
                    .entry(heading.clone())
                    .or_default()
                    .insert(name.trim().to_lowercase(), value.trim().into());
            }
        }
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<&Section> {
        self.0.get(&format!("{kind} {name}"))
    }
}
