//! `Chart.yaml` and `Chart.lock`.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use windlass_template::semver::Version;

use super::null_as_default;
use crate::shape::Shape::{self, Any, Flag, List, Map, Struct, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub home: String,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub keywords: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub maintainers: Vec<Maintainer>,
    #[serde(skip_serializing_if = "is_default")]
    pub icon: String,
    #[serde(skip_serializing_if = "is_default")]
    pub api_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: String,
    #[serde(skip_serializing_if = "is_default")]
    pub app_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub kube_version: String,
    #[serde(skip_serializing_if = "is_default")]
    pub dependencies: Vec<Dependency>,
    /// `application`, `library` or empty.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub chart_type: String,
    /// Fields that another version of Helm wrote in a release record.
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Maintainer {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub email: String,
    #[serde(skip_serializing_if = "is_default")]
    pub url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Dependency {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "is_default")]
    pub condition: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub enabled: bool,
    /// Each is the name of an export, or a map with `child` and `parent`.
    #[serde(skip_serializing_if = "is_default")]
    pub import_values: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub alias: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    /// In RFC 3339 form. Helm cannot read an empty one.
    #[serde(skip_serializing_if = "is_default")]
    pub generated: String,
    pub digest: String,
    #[serde(deserialize_with = "null_as_default")]
    pub dependencies: Vec<Dependency>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

const DEPENDENCY: Shape = Struct(&[
    ("name", Text),
    ("version", Text),
    ("repository", Text),
    ("condition", Text),
    ("tags", List(&Text)),
    ("enabled", Flag),
    ("import-values", List(&Any)),
    ("alias", Text),
]);

pub(super) const LOCK: Shape =
    Struct(&[("generated", Text), ("digest", Text), ("dependencies", List(&DEPENDENCY))]);

pub(super) const METADATA: Shape = Struct(&[
    ("name", Text),
    ("home", Text),
    ("sources", List(&Text)),
    ("version", Text),
    ("description", Text),
    ("keywords", List(&Text)),
    ("maintainers", List(&Struct(&[("name", Text), ("email", Text), ("url", Text)]))),
    ("icon", Text),
    ("apiVersion", Text),
    ("condition", Text),
    ("tags", Text),
    ("appVersion", Text),
    ("deprecated", Flag),
    ("annotations", Map(&Text)),
    ("kubeVersion", Text),
    ("dependencies", List(&DEPENDENCY)),
    ("type", Text),
]);

impl Dependency {
    /// The name that the subchart goes by.
    pub fn local_name(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

impl Metadata {
    pub fn is_library(&self) -> bool {
        self.chart_type == "library"
    }

    /// Makes every kind of space a plain one and drops unprintable characters, in the fields where Helm does.
    pub(super) fn sanitise(&mut self) {
        let Self { name, description, home, icon, condition, tags, app_version, kube_version, .. } = self;
        let people =
            self.maintainers.iter_mut().flat_map(|one| [&mut one.name, &mut one.email, &mut one.url]);
        let dependencies = self.dependencies.iter_mut().flat_map(|one| {
            [&mut one.name, &mut one.version, &mut one.repository, &mut one.condition]
                .into_iter()
                .chain(&mut one.tags)
        });
        let own = [name, description, home, icon, condition, tags, app_version, kube_version];
        for text in own
            .into_iter()
            .chain(&mut self.sources)
            .chain(&mut self.keywords)
            .chain(people)
            .chain(dependencies)
        {
            let spaced = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c });
            *text = spaced.filter(|&c| windlass_go::is_printable(c)).collect();
        }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if self.name.is_empty() {
            return Err("name is required".into());
        }
        if self.name.contains('/') || self.name == "." || self.name == ".." {
            return Err(format!("name {:?} must not be a path", self.name));
        }
        if self.version.parse::<Version>().is_err() {
            return Err(format!("version {:?} must be a semantic version, such as 1.2.3", self.version));
        }
        if !matches!(self.chart_type.as_str(), "" | "application" | "library") {
            return Err("type must be application or library".into());
        }
        let mut names = HashSet::new();
        for dependency in &self.dependencies {
            if !dependency
                .alias
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
            {
                return Err(format!(
                    "dependency {:?} has disallowed characters in the alias",
                    dependency.name
                ));
            }
            if !names.insert(dependency.local_name()) {
                return Err(format!(
                    "more than one dependency with name or alias {:?}",
                    dependency.local_name()
                ));
            }
        }
        Ok(())
    }
}
