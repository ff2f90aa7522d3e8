//! Planning a typed resource, which needs no cluster.

use windlass_provider::{Object, PlanRequest, Planned};
use windlass_value::{Path, Step, Type, Value};

use super::super::session::Session;
use super::body::is_write_only;
use super::{Core, is_unset, with_metadata};
use crate::fields::{flag, nested, with_defaults, with_present};

/// Tells apply that the provider's settings were unknown, so that the object may be on another cluster.
pub const UNSEEN: &str = "unseen";

/// `wanted`, with the spelling that `old` has wherever both mean the same.
pub fn spelt_like(wanted: &Value, old: &Value) -> Value {
    let field = |(name, new): &(windlass_value::Str, Value)| {
        let old = old.get(name).filter(|old| {
            old.is_known() && is_unset(old) && is_unset(new) && !matches!(new.ty(), Type::Object(_))
        });
        let without_nulls =
            || new.rebuilt_fields(new.fields().iter().filter(|(_, it)| !it.is_null()).cloned().collect());
        let is_map = matches!(new.ty(), Type::Map(_)) && new.as_fields().is_some();
        (name.clone(), old.cloned().unwrap_or_else(|| if is_map { without_nulls() } else { new.clone() }))
    };
    Value::object(wanted.fields().iter().map(field))
}

fn unknown<'a>(holder: &Value, names: impl IntoIterator<Item = &'a str>) -> Value {
    with_present(holder, names.into_iter().map(|name| (name, Value::unknown(holder.attr(name).ty().clone()))))
}

impl Core {
    pub fn plan(self, session: &Session, request: PlanRequest<'_>) -> Planned {
        let prior = &request.prior.value;
        let defaults = [
            ("automount_service_account_token", true.into()),
            ("type", "Opaque".into()),
            ("wait_for_default_service_account", false.into()),
            ("wait_for_service_account_token", true.into()),
        ];
        let mut value = spelt_like(&with_defaults(request.proposed, defaults), prior);
        let given = nested(request.proposed, "metadata");
        let is_default = given.attr("namespace").is_null() || given.attr("namespace").as_str() == Some("");
        let metadata = with_present(given, is_default.then(|| ("namespace", "default".into())));
        let mut metadata = spelt_like(&metadata, nested(prior, "metadata"));

        let is_unseen = !session.knows_cluster() || request.pinned == Some(UNSEEN);
        if prior.is_null() {
            let computed = ["id", "default_secret_name"]
                .into_iter()
                .chain((self == Self::Secret && !is_write_only(&value)).then_some("data"));
            value = unknown(&value, computed.filter(|name| value.attr(name).is_null()));
            metadata = unknown(&metadata, metadata.attr("name").is_null().then_some("name"));
        }
        if prior.is_null() || is_unseen {
            metadata = unknown(&metadata, ["generation", "resource_version", "uid"]);
        }
        if nested(request.proposed, "metadata").as_fields().is_some() {
            value = with_metadata(&value, metadata);
        }

        let names = ["name", "namespace", "generate_name"]
            .map(|name| Path::attr("metadata").join(Step::Index(0)).join(Step::Attr(name.into())));
        let frozen = ["data", "binary_data", "immutable", "data_wo_revision", "binary_data_wo_revision"]
            .into_iter()
            .filter(|_| flag(prior, "immutable"));
        Planned {
            requires_replace: names.into_iter().chain(frozen.chain(["type"]).map(Path::attr)).collect(),
            legacy_type_system: true,
            pinned: is_unseen.then(|| UNSEEN.to_owned()),
            ..Object { value, ..request.prior.clone() }.into()
        }
    }
}
