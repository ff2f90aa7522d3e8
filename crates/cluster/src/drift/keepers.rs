//! Fields that something else rightly manages. Mending one would start a fight, or an outage.

use std::fmt;

use serde_json::{Value, json};

use super::Difference;
use crate::object::{items, text};
use crate::{Cluster, Error, Object, Selector};

const RBAC: &str = "rbac.authorization.k8s.io";

/// Why a difference is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeper {
    Autoscaler,
    CaInjector,
    RoleAggregation,
    OwnServiceAccount,
    Placeholder,
    /// The server refuses to change the field back.
    Immutable,
}

impl fmt::Display for Keeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Autoscaler => "an autoscaler sets it",
            Self::CaInjector => "it is set with an injected CA bundle",
            Self::RoleAggregation => "it is aggregated from other roles",
            Self::OwnServiceAccount => "a service account that was deployed with it may set it",
            Self::Placeholder => "the manifest leaves it empty for something to fill",
            Self::Immutable => "the cluster refuses to change it back",
        })
    }
}

impl Cluster {
    pub(super) async fn keeper_of(
        &self,
        wanted: &Object,
        live: &Object,
        difference: &Difference,
        companions: &[Object],
    ) -> Result<Option<Keeper>, Error> {
        let steps: Vec<_> = difference.pointer.split('/').skip(1).collect();
        let has_bundle = |object: &Object| {
            items(&object.body["webhooks"])
                .iter()
                .any(|hook| !text(&hook["clientConfig"]["caBundle"]).is_empty())
        };
        let (keeper, applies) = match steps.as_slice() {
            ["spec", "replicas"] => (Keeper::Autoscaler, self.is_autoscaled(wanted, companions).await?),
            ["spec", .., "caBundle"] | ["webhooks", .., "caBundle"] => {
                (Keeper::CaInjector, !text(&difference.found).is_empty())
            }
            // A webhook that starts without a certificate is switched on by whatever gives it one.
            ["webhooks", _, "failurePolicy"] => {
                (Keeper::CaInjector, difference.found == "Fail" && has_bundle(live) && !has_bundle(wanted))
            }
            ["data", _] if wanted.comparable().pointer(&difference.pointer).is_some_and(|set| set == "") => {
                let is_filled = !difference.found.is_null();
                (
                    Keeper::Placeholder,
                    is_filled && (wanted.is_secret() || self.is_patchable_by(wanted, companions).await?),
                )
            }
            ["rules"] => (
                Keeper::RoleAggregation,
                wanted.kind.group() == RBAC && live.body["aggregationRule"].is_object(),
            ),
            ["spec", .., "containers" | "initContainers", _, "image"] => {
                (Keeper::OwnServiceAccount, self.is_patchable_by(wanted, companions).await?)
            }
            _ => return Ok(None),
        };
        Ok(applies.then_some(keeper))
    }

    async fn is_autoscaled(&self, workload: &Object, companions: &[Object]) -> Result<bool, Error> {
        let (api_version, kind) = match workload.kind.group() {
            "agones.dev" => ("autoscaling.agones.dev/v1", "FleetAutoscaler"),
            _ => ("autoscaling/v1", "HorizontalPodAutoscaler"),
        };
        let targets_it = |scaler: &Object| {
            let (spec, name) = (&scaler.body["spec"], workload.name.as_str());
            let target = &spec["scaleTargetRef"];
            scaler.kind.name == kind
                && scaler.namespace == workload.namespace
                && (spec["fleetName"] == name
                    || (target["name"] == name && target["kind"] == *workload.kind.name))
        };
        if companions.iter().any(targets_it) {
            return Ok(true);
        }
        let selector = Selector { namespace: workload.namespace.clone(), ..Selector::default() };
        match self.kind(api_version, kind).await {
            Err(Error::UnknownKind { .. }) => Ok(false),
            kind => Ok(self.list(&kind?, &selector).await?.iter().any(targets_it)),
        }
    }

    /// Whether a binding among `companions` lets a service account write to `workload`.
    async fn is_patchable_by(&self, workload: &Object, companions: &[Object]) -> Result<bool, Error> {
        for binding in companions.iter().filter(|object| object.kind.group() == RBAC) {
            let reaches_it = binding.namespace.is_none() || binding.namespace == workload.namespace;
            if !reaches_it
                || !items(&binding.body["subjects"]).iter().any(|it| it["kind"] == "ServiceAccount")
            {
                continue;
            }
            let reference = &binding.body["roleRef"];
            let address = json!({
                "apiVersion": format!("{RBAC}/v1"),
                "kind": reference["kind"],
                "metadata": {"name": reference["name"]},
            });
            let role = self.resolve(address, binding.namespace.as_deref().unwrap_or_default()).await?;
            let own =
                companions.iter().find(|it| it.identity() == role.identity() && it.body["rules"].is_array());
            let role = match own {
                Some(own) => Some(own.clone()),
                None => self.get(&role).await?,
            };
            if role.is_some_and(|role| {
                items(&role.body["rules"]).iter().any(|rule| allows_writing(rule, workload))
            }) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn allows_writing(rule: &Value, workload: &Object) -> bool {
    let lists =
        |field: &str, wanted: &str| items(&rule[field]).iter().any(|item| item == wanted || item == "*");
    (lists("verbs", "patch") || lists("verbs", "update"))
        && lists("apiGroups", workload.kind.group())
        && lists("resources", &workload.kind.plural)
        && (items(&rule["resourceNames"]).is_empty() || lists("resourceNames", &workload.name))
}
