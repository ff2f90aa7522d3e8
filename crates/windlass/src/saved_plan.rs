//! The file that `plan -out` writes. It holds secrets, so only its owner can read it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use windlass_config::{Config, Files, Given, Inputs, Origin};
use windlass_engine::Plan;
use windlass_state::encryption::EncryptionError;
use windlass_state::{Encryption, Version};
use windlass_syntax::Diagnostics;
use windlass_system::files;
use windlass_value::Str;

use crate::copies::read_file;
use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::{Outcome, error, failed};

/// The first line. A plan is read only by the version that wrote it, as with the peers.
const HEADER: &str = concat!("windlass plan ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    pub workspace: Str,
    /// The stored state that the plan was made from.
    pub state: Version,
    /// The name of its store.
    pub store: String,
    /// The version of each provider that made the plan.
    pub providers: BTreeMap<String, String>,
    pub files: Files,
    pub plan: Plan,
}

impl SavedPlan {
    pub fn write(&self, path: &Path, encryption: &Encryption) -> Outcome {
        let write = || -> std::io::Result<()> {
            let mut bytes = HEADER.as_bytes().to_vec();
            serde_json::to_writer(&mut bytes, self)?;
            let bytes = encryption.seal(bytes, None).map_err(std::io::Error::other)?;
            files::create_private(path)?.write_all(&bytes)
        };
        write()
            .map_err(|cause| format!("Cannot write {}: {cause}", path.display()))
            .map_err(failed("Failed to save the plan"))
    }

    /// `None` if the bytes are not a plan at all.
    pub fn decode(bytes: &[u8]) -> Outcome<Option<Self>> {
        const SUMMARY: &str = "Failed to read the plan";
        let Some(json) = bytes.strip_prefix(HEADER.as_bytes()) else {
            let maker = match bytes {
                [b'P', b'K', ..] => "OpenTofu or Terraform",
                _ if bytes.starts_with(b"windlass plan ") => "another version of windlass",
                _ => return Ok(None),
            };
            return Err(error(SUMMARY, format!("The plan was made by {maker}. Plan again.")));
        };
        let mut reader = serde_json::Deserializer::from_slice(json);
        reader.disable_recursion_limit();
        let damaged = |cause: serde_json::Error| {
            error(SUMMARY, format!("The file is damaged at byte {}. Plan again.", cause.column()))
        };
        Self::deserialize(&mut reader).map(Some).map_err(damaged)
    }

    /// The keys come from the configuration on disk, since the plan's own is encrypted with it.
    pub fn read(path: &Path, context: &Context, variables: &VariableFlags) -> Outcome<Self> {
        let (bytes, on_disk) = (read_file(path)?, Project::load_root(context, variables));
        let unusable = |cause| {
            error("Failed to read the plan", format!("{} cannot be used, because {cause}.", path.display()))
        };
        let encryption = match on_disk {
            Ok(project) => project.encryption()?.plan.clone(),
            Err(errors) if Encryption::is_sealed(&bytes) => return Err(errors),
            Err(_) => Encryption::default(),
        };
        let opened = encryption.open(&bytes).map_err(unusable)?.bytes;
        Self::decode(&opened)?.ok_or_else(|| match Encryption::is_sealed(&opened) {
            true => unusable(EncryptionError::NoMethod),
            false => error("Failed to read the plan", format!("{} is not a saved plan.", path.display())),
        })
    }

    /// Gives the variables the values that they were planned with, and reports flags that say otherwise.
    pub fn fix_variables(&self, inputs: &mut Inputs) -> Diagnostics {
        let (given, mut found) = (inputs.clone(), Diagnostics::new());
        let is_flag = |name: &Str| matches!(given.origin(name), Some(Origin::Flag));
        let flagged: Vec<_> = self.plan.variables.keys().filter(|name| is_flag(name)).collect();
        if !flagged.is_empty() {
            let config = Config::load_root(&mut self.files.clone(), &mut Diagnostics::new());
            for variable in flagged.into_iter().filter_map(|name| config.root().variables.get(name)) {
                if !given
                    .resolve(variable)
                    .is_ok_and(|value| value.same_as(&self.plan.variables[&variable.name]))
                {
                    let detail = format!(
                        "The plan was made with another value of var.{}. Plan again, or drop the option.",
                        variable.name
                    );
                    found.extend(error("Variable differs from the saved plan", detail));
                }
            }
        }
        for (name, value) in &self.plan.variables {
            inputs.set(name.clone(), Given::Value(value.clone()), Origin::Plan);
        }
        found
    }
}
