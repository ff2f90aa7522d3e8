//! Hooks, in the JSON form of a release record.

use serde::{Deserialize, Serialize};

use crate::Manifest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hook {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// The template that it came from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub manifest: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<HookEvent>,
    pub last_run: HookRun,
    #[serde(skip_serializing_if = "is_zero")]
    pub weight: i64,
    /// Helm stores whatever the annotation says. It acts on `before-hook-creation`, `hook-succeeded` and
    /// `hook-failed`, and takes an empty list for the first of those.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delete_policies: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_log_policies: Vec<String>,
    /// See [`Manifest::generated`]. Not stored.
    #[serde(skip)]
    pub generated: Vec<String>,
    /// Fields that another version of Helm wrote.
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookEvent {
    PreInstall,
    PostInstall,
    PreDelete,
    PostDelete,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    #[serde(alias = "test-success")]
    Test,
}

/// Times are RFC 3339, or empty when unset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookRun {
    pub started_at: String,
    pub completed_at: String,
    pub phase: HookPhase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HookPhase {
    #[default]
    #[serde(rename = "")]
    NotRun,
    Unknown,
    Running,
    Succeeded,
    Failed,
}

fn is_zero(weight: &i64) -> bool {
    *weight == 0
}

impl Hook {
    pub const ANNOTATION: &str = "helm.sh/hook";

    /// The hook that a document declares. `None` if it names no event, or one that Helm does not know.
    pub fn from_manifest(manifest: Manifest) -> Option<Self> {
        let words = |annotation: &str| -> Vec<String> {
            let listed = manifest.annotations.get(annotation).into_iter().flat_map(|list| list.split(','));
            listed.map(|word| word.trim().to_lowercase()).collect()
        };
        let events = serde_json::from_value(words(Self::ANNOTATION).into())
            .ok()
            .filter(|events: &Vec<_>| !events.is_empty())?;
        Some(Self {
            events,
            weight: manifest
                .annotations
                .get("helm.sh/hook-weight")
                .and_then(|text| text.parse().ok())
                .unwrap_or(0),
            delete_policies: words("helm.sh/hook-delete-policy"),
            output_log_policies: words("helm.sh/hook-output-log-policy"),
            name: manifest.name,
            kind: manifest.kind,
            path: manifest.source,
            manifest: manifest.content,
            generated: manifest.generated,
            ..Self::default()
        })
    }
}
