//! What templates may ask about the cluster.

/// The groups that Helm 3.19 assumes when it has no cluster to ask, in its order.
const BUILT_IN_GROUPS: &[(&str, &[&str])] = &[
    ("admissionregistration.k8s.io", &["v1", "v1alpha1", "v1beta1"]),
    ("internal.apiserver.k8s.io", &["v1alpha1"]),
    ("apps", &["v1", "v1beta1", "v1beta2"]),
    ("authentication.k8s.io", &["v1", "v1alpha1", "v1beta1"]),
    ("authorization.k8s.io", &["v1", "v1beta1"]),
    ("autoscaling", &["v1", "v2", "v2beta1", "v2beta2"]),
    ("batch", &["v1", "v1beta1"]),
    ("certificates.k8s.io", &["v1", "v1beta1", "v1alpha1"]),
    ("coordination.k8s.io", &["v1alpha2", "v1beta1", "v1"]),
    ("discovery.k8s.io", &["v1", "v1beta1"]),
    ("events.k8s.io", &["v1", "v1beta1"]),
    ("extensions", &["v1beta1"]),
    ("flowcontrol.apiserver.k8s.io", &["v1", "v1beta1", "v1beta2", "v1beta3"]),
    ("networking.k8s.io", &["v1", "v1beta1"]),
    ("node.k8s.io", &["v1", "v1alpha1", "v1beta1"]),
    ("policy", &["v1", "v1beta1"]),
    ("rbac.authorization.k8s.io", &["v1", "v1beta1", "v1alpha1"]),
    ("resource.k8s.io", &["v1", "v1beta2", "v1beta1", "v1alpha3"]),
    ("scheduling.k8s.io", &["v1alpha1", "v1beta1", "v1"]),
    ("storage.k8s.io", &["v1beta1", "v1", "v1alpha1"]),
    ("storagemigration.k8s.io", &["v1alpha1"]),
    ("apiextensions.k8s.io", &["v1beta1", "v1"]),
];

/// The default is what `helm template` assumes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub kube_version: KubeVersion,
    /// From a cluster: each `group/version`, and each `group/version/Kind`.
    pub api_versions: Vec<String>,
}

/// From a cluster, these are `gitVersion`, `major` and `minor` of `/version`, as they come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeVersion {
    pub version: String,
    pub major: String,
    pub minor: String,
}

impl Default for Capabilities {
    fn default() -> Self {
        let groups = BUILT_IN_GROUPS
            .iter()
            .flat_map(|(group, versions)| versions.iter().map(move |version| format!("{group}/{version}")));
        Self {
            kube_version: KubeVersion { version: "v1.34.0".into(), major: "1".into(), minor: "34".into() },
            api_versions: std::iter::once("v1".into()).chain(groups).collect(),
        }
    }
}

impl KubeVersion {
    /// Reads a version that a user gave, such as `1.34` or `v1.34.0`. Any suffix is dropped, as Helm drops it.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start();
        let text = text.strip_prefix('v').unwrap_or(text);
        let numeric = &text[..text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len())];
        let parts = numeric.split('.').take_while(|part| !part.is_empty());
        let numbers: Vec<String> =
            parts.map(|part| part.parse::<u64>().ok().map(|n| n.to_string())).collect::<Option<_>>()?;
        let [major, minor, ..] = numbers.as_slice() else { return None };
        Some(Self { version: format!("v{}", numbers.join(".")), major: major.clone(), minor: minor.clone() })
    }
}
