//! The journal: a file of JSON records, only ever appended to. A kill can tear the last record, so
//! reading stops at the first that does not parse. Where state is encrypted, so is each record.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use windlass_system::files;
use windlass_value::addr::{InstanceAddr, ProviderConfigAddr};

use crate::encryption::EncryptionError;
use crate::{Encryption, Instance, StateError, format};

const FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Create,
    Update,
    Destroy,
}

/// A provider call that was begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub verb: Verb,
    /// The provider's last note.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Record {
    /// Always first. `store` names the backend and the workspace.
    Start {
        format: u64,
        store: String,
        lineage: String,
    },
    /// A snapshot that was read, or is about to be written.
    Snapshot {
        serial: u64,
        sha256: String,
    },
    Intent {
        addr: InstanceAddr,
        intent: Intent,
    },
    /// The instance as it now is. It ends the intent, and replaying it twice does no harm.
    Result {
        addr: InstanceAddr,
        provider: ProviderConfigAddr,
        objects: Box<RawValue>,
    },
}

impl Record {
    pub fn start(store: String, lineage: &str) -> Self {
        Self::Start { format: FORMAT, store, lineage: lineage.to_owned() }
    }

    pub fn result(edit: &Edit) -> Result<Self, StateError> {
        let objects = RawValue::from_string(format::write_instance(&edit.provider, &edit.instance))?;
        Ok(Self::Result { addr: edit.addr.clone(), provider: edit.provider.clone(), objects })
    }

    pub fn append_to(&self, mut file: &File, encryption: &Encryption) -> io::Result<()> {
        let mut line = encryption.seal(serde_json::to_vec(self)?, None).map_err(io::Error::other)?;
        line.push(b'\n');
        file.write_all(&line)
    }
}

pub(crate) fn digest(snapshot: &[u8]) -> String {
    hex::encode(Sha256::digest(snapshot))
}

pub(crate) struct Edit {
    pub addr: InstanceAddr,
    pub provider: ProviderConfigAddr,
    pub instance: Instance,
}

/// What a journal that was left behind says.
#[derive(Default)]
pub(crate) struct Contents {
    pub store: String,
    pub lineage: String,
    pub digests: Vec<String>,
    pub edits: Vec<Edit>,
    pub unfinished: BTreeMap<InstanceAddr, Intent>,
}

pub(crate) fn read(path: &Path, encryption: &Encryption) -> Result<Option<Contents>, StateError> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(StateError::file("read", path))?,
    };
    let mut contents = Contents::default();
    for line in serde_json::Deserializer::from_slice(&bytes).into_iter::<&RawValue>().map_while(Result::ok) {
        let unusable = |cause| StateError::JournalEncryption { path: path.to_owned(), cause };
        let opened = encryption.open(line.get().as_bytes()).map_err(unusable)?;
        let record = match serde_json::from_slice(&opened.bytes) {
            Ok(record) => record,
            Err(_) if Encryption::is_sealed(&opened.bytes) => {
                return Err(unusable(EncryptionError::NoMethod));
            }
            Err(_) => break,
        };
        match record {
            Record::Start { format: FORMAT, store, lineage } => {
                (contents.store, contents.lineage) = (store, lineage)
            }
            Record::Start { format, .. } => {
                return Err(StateError::JournalFormat { path: path.to_owned(), format });
            }
            Record::Snapshot { sha256, .. } => contents.digests.push(sha256),
            Record::Intent { addr, intent } => drop(contents.unfinished.insert(addr, intent)),
            Record::Result { addr, provider, objects } => {
                contents.unfinished.remove(&addr);
                contents.edits.push(Edit { addr, provider, instance: format::read_instance(objects.get())? });
            }
        }
    }
    Ok(Some(contents))
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Puts a new journal in place of any old one, whole or not at all.
pub(crate) fn create(
    path: &Path,
    records: impl IntoIterator<Item = Record>,
    encryption: &Encryption,
) -> Result<File, StateError> {
    let aside = with_suffix(path, ".new");
    let write = || {
        let file = files::create_private(&aside)?;
        records.into_iter().try_for_each(|record| record.append_to(&file, encryption))?;
        file.sync_data()?;
        fs::rename(&aside, path)?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        File::open(folder)?.sync_all()?;
        Ok(file)
    };
    write().map_err(StateError::file("write", path))
}

pub(crate) fn remove(path: &Path) -> Result<(), StateError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(StateError::file("remove", path)(error)),
        _ => Ok(()),
    }
}
