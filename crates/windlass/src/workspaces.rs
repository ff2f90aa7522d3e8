//! Workspaces: their names, and which one is selected.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

use windlass_install::data_dir;
use windlass_value::Str;

use crate::{Outcome, failed};

pub const DEFAULT: &str = windlass_backend::DEFAULT_WORKSPACE;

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
    windlass_system::variable("TF_WORKSPACE")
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
