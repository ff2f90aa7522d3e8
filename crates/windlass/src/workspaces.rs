//! Workspaces: their names, which one is selected, and which exist.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use windlass_install::data_dir;
use windlass_value::Str;

use crate::{Outcome, failed};

pub const DEFAULT: &str = "default";

/// A name that is safe as a folder's.
#[derive(Clone)]
pub struct Name(pub Str);

impl FromStr for Name {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(it);
        if !name.chars().all(is_allowed) || ["", ".", ".."].contains(&name) {
            return Err(format!("{name:?} must be a name of letters, digits and -_.~$&+=:@"));
        }
        Ok(Self(name.into()))
    }
}

fn selection_file() -> PathBuf {
    data_dir().join("environment")
}

pub fn overriding() -> Option<String> {
    std::env::var("TF_WORKSPACE").ok().filter(|it| !it.is_empty())
}

/// `$TF_WORKSPACE`, or else the one that was last selected.
pub fn current() -> Outcome<Str> {
    match overriding().or_else(|| fs::read_to_string(selection_file()).ok()).unwrap_or_default().trim() {
        "" => Ok(DEFAULT.into()),
        name => Ok(Name::from_str(name).map_err(failed("Invalid workspace name"))?.0),
    }
}

pub fn select(Name(name): &Name) -> Outcome {
    let written = fs::create_dir_all(data_dir()).and_then(|()| fs::write(selection_file(), &**name));
    written.map_err(failed("Failed to select the workspace"))
}

/// Where the local backend keeps each workspace's state.
pub struct Workspaces {
    pub default_state: PathBuf,
    /// Holds a folder for each of the others.
    pub others: PathBuf,
}

impl Workspaces {
    pub fn folder(&self, name: &str) -> PathBuf {
        self.others.join(name)
    }

    pub fn state_file(&self, name: &str) -> PathBuf {
        if name == DEFAULT { self.default_state.clone() } else { self.folder(name).join("terraform.tfstate") }
    }

    pub fn has(&self, name: &str) -> bool {
        name == DEFAULT || self.folder(name).is_dir()
    }

    /// The default, and then the others in order.
    pub fn names(&self) -> Outcome<Vec<String>> {
        let mut names = vec![DEFAULT.to_owned()];
        if self.others.exists() {
            let entries = fs::read_dir(&self.others).map_err(failed("Failed to list the workspaces"))?;
            let others = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            names.extend(others.filter(|name| name != DEFAULT && self.has(name)));
            names[1..].sort();
        }
        Ok(names)
    }
}
