//! The documents of a release, and the order in which they are installed and removed.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::shape::Shape;

/// One YAML document. It may hold nothing but comments, and then has no kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The template that it came from, such as `web/templates/service.yaml`.
    pub source: String,
    pub content: String,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub annotations: BTreeMap<String, String>,
    /// JSON pointers to the fields that would differ on another render, because they come from random
    /// numbers, the clock or new keys. Filled only by a [preview](crate::Purpose::Preview).
    pub generated: Vec<String>,
    /// JSON pointers to the fields that depend on [sensitive values](crate::RenderOptions::sensitive) or on a
    /// Secret that was looked up, and outside a preview those that are generated.
    pub sensitive: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("YAML parse error on {path}: {error}")]
pub struct ManifestError {
    pub path: String,
    pub error: windlass_yaml::Error,
}

const HEAD: Shape = Shape::Struct(&[
    ("apiVersion", Shape::Text),
    ("kind", Shape::Text),
    ("metadata", Shape::Struct(&[("name", Shape::Text), ("annotations", Shape::Map(&Shape::Text))])),
]);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    api_version: String,
    kind: String,
    metadata: HeadMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HeadMetadata {
    name: String,
    annotations: BTreeMap<String, String>,
}

impl Manifest {
    /// Checks that the whole document is YAML that JSON can hold, and reads its identity.
    pub fn parse(source: &str, content: &str) -> Result<Self, ManifestError> {
        let head = || match windlass_yaml::parse(content)? {
            Some(root) => windlass_yaml::json::check(&root).and_then(|()| HEAD.decode_node(&root)),
            None => Ok(Head::default()),
        };
        let Head { api_version, kind, metadata } =
            head().map_err(|error| ManifestError { path: source.into(), error })?;
        let HeadMetadata { name, annotations } = metadata;
        Ok(Self {
            source: source.into(),
            content: content.into(),
            api_version,
            kind,
            name,
            annotations,
            generated: Vec::new(),
            sensitive: Vec::new(),
        })
    }

    /// The object, or null if the document is empty.
    pub fn to_json(&self) -> Result<serde_json::Value, ManifestError> {
        // In the joined text, which is what Helm sends, a block scalar on the last line has its newline.
        windlass_yaml::json::from_str(format!("{}\n", self.content))
            .map_err(|error| ManifestError { path: self.source.clone(), error })
    }
}

/// Cuts text into trimmed documents at each line that starts with `---`, as Helm does.
pub fn split(text: &str) -> Vec<&str> {
    let mut documents = Vec::new();
    let mut rest = text.trim();
    rest = rest.strip_prefix("---").unwrap_or(rest).trim_ascii_start();
    while !rest.is_empty() {
        let (document, after) = rest.split_once("\n---").unwrap_or((rest, ""));
        documents.push(document.trim());
        rest = after.trim_ascii_start();
    }
    documents
}

/// The documents of a stored manifest, in order, each with the source that its comment names.
pub fn parse_stored(text: &str) -> Result<Vec<Manifest>, ManifestError> {
    let parse = |document: &str| match document.strip_prefix("# Source: ") {
        Some(rest) => {
            let (source, content) = rest.split_once('\n').unwrap_or((rest, ""));
            Manifest::parse(source.trim_end(), content)
        }
        None => Manifest::parse("", document),
    };
    split(text).into_iter().map(parse).collect()
}

/// Appends a document in the form in which Helm stores and prints it.
pub fn append_document(out: &mut String, source: &str, content: &str) {
    out.extend(["---\n# Source: ", source, "\n", content, "\n"]);
}

/// A stable sort by the place of each kind in `order`. Other kinds come last, by name.
pub fn sort_by_kind<T>(items: &mut [T], order: &[&str], kind: impl Fn(&T) -> &str) {
    items.sort_by_cached_key(|item| {
        let kind = kind(item);
        order.iter().position(|known| *known == kind).ok_or_else(|| kind.to_owned())
    });
}

pub const INSTALL_ORDER: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
];

pub const UNINSTALL_ORDER: &[&str] = &[
    "APIService",
    "Ingress",
    "IngressClass",
    "Service",
    "CronJob",
    "Job",
    "StatefulSet",
    "HorizontalPodAutoscaler",
    "Deployment",
    "ReplicaSet",
    "ReplicationController",
    "Pod",
    "DaemonSet",
    "RoleBindingList",
    "RoleBinding",
    "RoleList",
    "Role",
    "ClusterRoleBindingList",
    "ClusterRoleBinding",
    "ClusterRoleList",
    "ClusterRole",
    "CustomResourceDefinition",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "StorageClass",
    "ConfigMap",
    "SecretList",
    "Secret",
    "ServiceAccount",
    "PodDisruptionBudget",
    "PodSecurityPolicy",
    "LimitRange",
    "ResourceQuota",
    "NetworkPolicy",
    "Namespace",
    "PriorityClass",
];
