//! The front for versions 2.x, which follow the legacy SDK in which differences count.

use windlass_system::variable;
use windlass_value::{Kind, Value};

use super::schema::Edition;
use crate::fields::{flag, text, with_defaults};

/// The provider sets these. `version` is planned from the chart that the configured one selects.
const COMPUTED: [&str; 5] = ["id", "manifest", "metadata", "status", "version"];

/// The configuration as state would hold it. Whatever makes no difference stays as it is in `prior`.
pub fn arguments(edition: Edition, prior: &Value, config: &Value) -> Value {
    let typed = |entry: &Value| match entry.attr("type").is_null() {
        true => entry.with_fields([("type", Value::string(""))]),
        false => entry.clone(),
    };
    let assignments = ["set", "set_sensitive"].map(|name| (name, config.attr(name).map_children(typed)));
    let keyring =
        || ("keyring", format!("{}/.gnupg/pubring.gpg", variable("HOME").unwrap_or_default()).into());
    let defaults = edition.defaults().into_iter().chain(prior.attr("keyring").is_null().then(keyring));
    let arguments = with_defaults(config, defaults).with_fields(assignments);

    let has_version = !is_zero(config.attr("version")) || !prior.is_null();
    let counts = |name: &str, new: &Value| match name {
        "devel" => !has_version,
        "keyring" if !flag(config, "verify") || new.is_null() => false,
        "description" if !prior.is_null() && is_zero(new) => false,
        _ => prior.is_null() || !(COMPUTED.contains(&name) || is_equivalent(prior.attr(name), new)),
    };
    let kept = |name: &str, new: &Value| {
        if prior.is_null() { Value::null(new.ty().clone()) } else { prior.attr(name).clone() }
    };
    let unchanged = arguments.fields().iter().filter(|(name, new)| !counts(name, new));
    arguments.with_fields(unchanged.map(|(name, new)| (name.clone(), kept(name, new))))
}

/// The legacy SDK walks a set in the textual order of its elements' checksums. That decides which of two
/// blocks for one key wins.
pub fn set_rank(entry: &Value) -> String {
    let mut checksum = flate2::Crc::new();
    for name in ["name", "type", "value"] {
        checksum.update(format!("{name}:{};", text(entry, name)).as_bytes());
    }
    checksum.sum().to_string()
}

/// The legacy SDK sees no difference between null and an empty or false value.
fn is_equivalent(old: &Value, new: &Value) -> bool {
    match (old.kind(), new.kind()) {
        _ if !new.is_wholly_known() => false,
        (Kind::List(_), Kind::List(_))
        | (Kind::Set(_), Kind::Set(_))
        | (Kind::Object(_), Kind::Object(_)) => {
            let (old_parts, new_parts): (Vec<_>, Vec<_>) =
                (old.children().collect(), new.children().collect());
            old_parts.len() == new_parts.len()
                && old_parts.into_iter().zip(new_parts).all(|(a, b)| is_equivalent(a, b))
        }
        _ => old == new || (is_zero(old) && is_zero(new)),
    }
}

fn is_zero(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
        || value.as_items().is_some_and(<[Value]>::is_empty)
}
