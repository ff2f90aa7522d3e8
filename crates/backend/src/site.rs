//! The kinds of backend, and what a `backend` block configures: a place for the state of each workspace.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use windlass_provider::Block;
use windlass_state::StateError;
use windlass_value::{Type, Value};

use crate::remote::{azurerm, gcs, http, kubernetes, pg, s3};
use crate::settings::block;
use crate::{Backend, Error, Local};

pub const DEFAULT_WORKSPACE: &str = "default";

pub trait Site {
    fn open(&self, workspace: &str) -> Result<Arc<dyn Backend>, StateError>;

    /// In any order, with or without the default.
    fn stored_workspaces(&self) -> Result<Vec<String>, StateError>;

    /// The default, and then the others in order.
    fn workspaces(&self) -> Result<Vec<String>, StateError> {
        let mut names = self.stored_workspaces()?;
        names.retain(|name| name != DEFAULT_WORKSPACE);
        names.sort();
        names.insert(0, DEFAULT_WORKSPACE.into());
        Ok(names)
    }
}

pub struct Surroundings {
    /// The folder for the journals of remote states.
    pub journals: PathBuf,
    /// Reads the settings that the `kubernetes` backend shares with the provider.
    pub cluster_settings: fn(&Value) -> windlass_cluster::Settings,
}

pub(crate) type Configured = Result<Box<dyn Site>, Error>;

pub struct Kind {
    pub name: &'static str,
    /// Nothing in it is required, since `init` can add settings. It has exactly OpenTofu's names, or the two
    /// would not accept each other's record of an `init`.
    pub schema: fn() -> Block,
    pub configure: fn(&Value, &Surroundings) -> Configured,
}

pub const LOCAL: Kind = Kind {
    name: "local",
    schema: || block(&[(Type::String, "path workspace_dir")]),
    configure: |settings, _| {
        let path = |name, default| PathBuf::from(settings.attr(name).as_str().unwrap_or(default));
        let (default, others) =
            (path("path", "terraform.tfstate"), path("workspace_dir", "terraform.tfstate.d"));
        Ok(Box::new(Folders { default, others }))
    },
};

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        [&LOCAL, &azurerm::KIND, &gcs::KIND, &http::KIND, &kubernetes::KIND, &pg::KIND, &s3::KIND]
            .into_iter()
            .find(|kind| kind.name == name)
    }
}

struct Folders {
    default: PathBuf,
    /// Holds a folder for each other workspace.
    others: PathBuf,
}

impl Site for Folders {
    fn open(&self, workspace: &str) -> Result<Arc<dyn Backend>, StateError> {
        Ok(Arc::new(Local::new(match workspace {
            DEFAULT_WORKSPACE => self.default.clone(),
            name => self.others.join(name).join("terraform.tfstate"),
        })))
    }

    fn stored_workspaces(&self) -> Result<Vec<String>, StateError> {
        if !self.others.exists() {
            return Ok(Vec::new());
        }
        let entries = fs::read_dir(&self.others).map_err(StateError::file("list", &self.others))?;
        let folders = entries.flatten().filter(|entry| entry.path().is_dir());
        Ok(folders.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }
}
