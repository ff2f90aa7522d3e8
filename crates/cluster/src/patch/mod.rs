//! Changing an object the way Helm 3 does.

mod strategic;

use serde_json::{Map, Value};

use crate::{Cluster, Error, Kind, Object};

pub(crate) const MERGE: &str = "application/merge-patch+json";
const STRATEGIC: &str = "application/strategic-merge-patch+json";

/// The groups whose kinds Helm has compiled in. A suffix would not do: CRDs use `k8s.io` too.
const STRATEGIC_GROUPS: [&str; 19] = [
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apps",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "extensions",
    "flowcontrol.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

type Fields = Map<String, Value>;

impl Kind {
    /// Whether [`Cluster::patch`] also puts back what was edited by hand.
    pub fn merges_three_ways(&self) -> bool {
        STRATEGIC_GROUPS.contains(&self.group())
    }
}

impl Cluster {
    /// Moves `live` from the `previous` manifest to `wanted`, keeping what others have added.
    ///
    /// Built-in kinds get a three-way strategic merge, which also puts back what was edited by hand. Other
    /// kinds get only the difference between the two manifests.
    pub async fn patch(&self, previous: &Value, wanted: &Object, live: Object) -> Result<Object, Error> {
        let none = Fields::new();
        let [previous, new, current] =
            [previous, &wanted.body, &live.body].map(|v| v.as_object().unwrap_or(&none));
        let (content_type, patch) = if wanted.kind.merges_three_ways() {
            let schemas = self.schemas(&wanted.kind.api_version).await?;
            (STRATEGIC, strategic::three_way(previous, new, current, schemas.root(&wanted.kind)?))
        } else {
            (MERGE, two_way(previous, new))
        };
        if patch.is_empty() {
            return Ok(live);
        }
        self.send_patch(wanted, "", content_type, &Value::Object(patch), false).await
    }
}

/// The JSON merge patch (RFC 7386) from `previous` to `wanted`.
pub(crate) fn two_way(previous: &Fields, wanted: &Fields) -> Fields {
    let removed =
        previous.keys().filter(|key| !wanted.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = wanted.iter().filter_map(|(key, new)| match (previous.get(key), new) {
        (Some(old), _) if old == new => None,
        (Some(Value::Object(old)), Value::Object(new)) => Some((key.clone(), two_way(old, new).into())),
        _ => Some((key.clone(), new.clone())),
    });
    removed.chain(changed).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_merge_patch_holds_only_the_difference() {
        let previous = json!({"same": 1, "gone": 1, "map": {"a": 1, "b": 1}, "list": [1, 2]});
        let wanted = json!({"same": 1, "new": 1, "map": {"a": 1, "c": 1}, "list": [1]});
        let patch = two_way(previous.as_object().unwrap(), wanted.as_object().unwrap());
        assert_eq!(
            Value::from(patch),
            json!({"gone": null, "new": 1, "map": {"b": null, "c": 1}, "list": [1]})
        );
    }
}
