//! A chart in memory. Its JSON form is the one in a release record, which leaves subcharts out.

mod archive;
mod assemble;
mod folder;
mod metadata;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};

use crate::Values;
pub use metadata::{Dependency, Lock, Maintainer, Metadata};

/// The largest file in a chart, as in Helm.
pub const MAX_FILE_BYTES: u64 = 5 << 20;
/// The most that a chart may unpack to, with its subcharts.
pub const MAX_CHART_BYTES: u64 = 100 << 20;
/// The deepest nesting of folders, and of subcharts.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chart {
    #[serde(deserialize_with = "null_as_default")]
    pub metadata: Metadata,
    pub lock: Option<Lock>,
    #[serde(deserialize_with = "null_as_default")]
    pub templates: Vec<File>,
    /// The defaults, from `values.yaml`.
    #[serde(with = "crate::values::stored")]
    pub values: Values,
    /// The text of `values.schema.json`, or nothing.
    #[serde(with = "base64_or_null")]
    pub schema: Option<Arc<[u8]>>,
    /// What `.Files` offers, CRDs included.
    #[serde(deserialize_with = "null_as_default")]
    pub files: Vec<File>,
    /// The text of `Chart.yaml`, unless the chart comes from a record.
    #[serde(skip)]
    pub declaration: Arc<[u8]>,
    #[serde(skip)]
    pub subcharts: Vec<Chart>,
    /// Fields that another version of Helm wrote.
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    /// The path within the chart, with forward slashes.
    pub name: String,
    #[serde(with = "base64_or_null")]
    pub data: Arc<[u8]>,
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: std::io::Error },
    #[error("not a chart archive (a gzipped tar file): {0}")]
    Archive(std::io::Error),
    #[error("the archive holds {0:?}, which is outside the chart's folder")]
    UnsafePath(String),
    #[error("{0} is not a regular file; remove it or list it in .helmignore")]
    Irregular(String),
    #[error(
        "chart file {0:?} is larger than the limit of {MAX_FILE_BYTES} bytes; shrink it or list it in .helmignore"
    )]
    FileTooLarge(String),
    #[error("with {0:?}, the chart is larger than the limit of {MAX_CHART_BYTES} bytes")]
    TooLarge(String),
    #[error("{0} is nested more than {MAX_NESTING} deep; look for a symbolic link that loops")]
    TooDeep(String),
    #[error(".helmignore, line {line}: {problem}")]
    Ignore { line: usize, problem: &'static str },
    #[error("Chart.yaml file is missing")]
    NoMetadata,
    #[error("cannot load {file}: {error}")]
    Yaml { file: String, error: windlass_yaml::Error },
    #[error("Chart.yaml is invalid: {0}")]
    Invalid(String),
    #[error("in subchart charts/{name}: {error}")]
    Subchart { name: String, error: Box<LoadError> },
}

impl Chart {
    /// Loads a folder or a `.tgz` file.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let unreadable = |error| LoadError::Read { path: path.into(), error };
        let mut budget = Budget::default();
        let files = if path.metadata().map_err(unreadable)?.is_dir() {
            folder::read(path, &mut budget)?
        } else {
            archive::read(std::fs::File::open(path).map_err(unreadable)?, &mut budget)?
        };
        assemble::chart(files, &mut budget, 0)
    }

    /// Loads the bytes of a `.tgz` file.
    pub fn from_archive(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut budget = Budget::default();
        assemble::chart(archive::read(bytes, &mut budget)?, &mut budget, 0)
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// `sha256:` and a hash of all that rendering can read. It ignores the order of files, their times, and
    /// comments in `Chart.yaml` and `values.yaml`, so a folder and its package agree.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        self.feed(&mut hash);
        format!("sha256:{}", hex::encode(hash.finalize()))
    }

    fn feed(&self, hash: &mut Sha256) {
        let mut field = |bytes: &[u8]| {
            hash.update((bytes.len() as u64).to_be_bytes());
            hash.update(bytes);
        };
        field(serde_json::json!([self.metadata, self.values, self.subcharts.len()]).to_string().as_bytes());
        field(self.schema.as_deref().unwrap_or_default());
        let mut files: Vec<_> = self.templates.iter().chain(&self.files).collect();
        files.sort_by_key(|file| &file.name);
        for file in files {
            field(file.name.as_bytes());
            field(&file.data);
        }
        field(b"");
        let mut digests: Vec<_> = self.subcharts.iter().map(Self::digest).collect();
        digests.sort();
        digests.iter().for_each(|digest| field(digest.as_bytes()));
    }

    /// Refuses what Helm refuses to install: a library, or a chart that lacks a dependency.
    pub fn check_installable(&self) -> Result<(), NotInstallable> {
        if self.metadata.is_library() {
            return Err(NotInstallable::Library);
        }
        let wanted = self.metadata.dependencies.iter().map(|dependency| &dependency.name);
        let missing: Vec<_> = wanted
            .filter(|name| !self.subcharts.iter().any(|chart| chart.name() == *name))
            .cloned()
            .collect();
        if missing.is_empty() { Ok(()) } else { Err(NotInstallable::MissingDependencies(missing)) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotInstallable {
    #[error("library charts are not installable")]
    Library,
    #[error("found in Chart.yaml, but missing in charts/ directory: {}; run `helm dependency build`", .0.join(", "))]
    MissingDependencies(Vec<String>),
}

/// What has been read so far, across a chart and its subcharts.
#[derive(Default)]
struct Budget(u64);

impl Budget {
    /// Reads a file whose size is known in advance, if the limits allow.
    fn read(
        &mut self,
        name: String,
        size: u64,
        read: impl FnOnce() -> Result<Vec<u8>, LoadError>,
    ) -> Result<File, LoadError> {
        if size > MAX_FILE_BYTES {
            return Err(LoadError::FileTooLarge(name));
        }
        self.spend(&name, size)?;
        let data = read()?;
        Ok(File {
            name,
            data: data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&data).into(),
            ..File::default()
        })
    }

    fn spend(&mut self, name: &str, bytes: u64) -> Result<(), LoadError> {
        // An entry costs memory and time even when it is empty.
        const OVERHEAD: u64 = 128;
        self.0 += bytes + name.len() as u64 + OVERHEAD;
        if self.0 > MAX_CHART_BYTES { Err(LoadError::TooLarge(name.into())) } else { Ok(()) }
    }
}

/// Go writes null for an empty list or map.
pub(crate) fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Go's JSON form of a byte slice.
mod base64_or_null {
    use std::sync::Arc;

    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer, T: Clone + Into<Option<Arc<[u8]>>>>(
        bytes: &T,
        output: S,
    ) -> Result<S::Ok, S::Error> {
        bytes.clone().into().map(|bytes| STANDARD.encode(bytes)).serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Default + From<Arc<[u8]>>>(
        input: D,
    ) -> Result<T, D::Error> {
        match Option::<String>::deserialize(input)? {
            Some(text) => Ok(Arc::<[u8]>::from(STANDARD.decode(text).map_err(de::Error::custom)?).into()),
            None => Ok(T::default()),
        }
    }
}
