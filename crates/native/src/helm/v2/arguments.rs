//! The arguments of a `helm_release`: their defaults, which differences count, and what they ask for.

use std::time::Duration;

use windlass_helm::release::{Install, OldValues, Options, PostRenderer, check_name};
use windlass_provider::{Problem, Problems};
use windlass_value::{Kind, Path, Value};

use super::schema::{NUMBERS, SWITCHES};
use super::{block, flag, text, texts, variable};
use crate::helm::charts::ChartRef;
use crate::helm::not_implemented;
use crate::helm::spec::{Assignment, Inputs, Spec};

/// The provider sets these. `version` is planned from the chart that the configured one selects.
const COMPUTED: [&str; 5] = ["id", "manifest", "metadata", "status", "version"];
const VALUE_ARGUMENTS: [&str; 6] =
    ["values", "set", "set_list", "set_sensitive", "reset_values", "reuse_values"];
const CHART_ARGUMENTS: [&str; 10] = [
    "chart",
    "devel",
    "pass_credentials",
    "repository",
    "repository_ca_file",
    "repository_cert_file",
    "repository_key_file",
    "repository_password",
    "repository_username",
    "version",
];

pub fn validate_release(config: &Value) -> Result<(), Problems> {
    let mut problems = Vec::new();
    let mut invalid = |name: &str, detail: &dyn std::fmt::Display| {
        problems.push(Problem::new(format!("Invalid value for `{name}`"), detail).at(Path::attr(name)));
    };
    if let Some(Err(error)) = config.attr("name").as_str().map(check_name) {
        invalid("name", &format!("{error}."));
    }
    if config.attr("id").as_str().is_some() {
        invalid("id", &"The provider sets `id`; remove it.");
    }
    for (name, _) in NUMBERS {
        if config.attr(name).as_number().is_some() && config.attr(name).as_i64().is_none() {
            invalid(name, &"It must be a whole number.");
        }
    }
    let has_null = |list: &Value| list.items().iter().any(Value::is_null);
    if has_null(config.attr("values")) {
        invalid("values", &"The list must not hold null; compact() removes it.");
    }
    if config.attr("set_list").items().iter().any(|entry| has_null(entry.attr("value"))) {
        invalid("set_list", &"The list in `value` must not hold null; compact() removes it.");
    }
    for name in ["set", "set_sensitive"] {
        let mut kinds = config.attr(name).items().iter().filter_map(|entry| entry.attr("type").as_str());
        if kinds.any(|kind| !matches!(kind, "auto" | "string")) {
            invalid(name, &"`type` must be \"auto\" or \"string\".");
        }
    }
    for name in ["lint", "verify"].into_iter().filter(|name| flag(config, name)) {
        problems.push(not_implemented(&format!("`{name} = true`")).at(Path::attr(name)));
    }
    Problems(problems).into_result()
}

/// The configuration as state would hold it. Whatever makes no difference stays as it is in `prior`.
pub fn arguments(prior: &Value, config: &Value) -> Value {
    let defaults = SWITCHES.into_iter().map(|(name, default)| (name, default.into()));
    let defaults = defaults.chain(NUMBERS.map(|(name, default)| (name, default.into())));
    let namespace = variable("HELM_NAMESPACE").unwrap_or_else(|| "default".into());
    let defaults =
        defaults.chain([("namespace", namespace.into())]).filter(|(name, _)| config.attr(name).is_null());
    let typed = |entry: &Value| match entry.attr("type").is_null() {
        true => entry.with_fields([("type", Value::string(""))]),
        false => entry.clone(),
    };
    let assignments = ["set", "set_sensitive"].map(|name| (name, config.attr(name).map_children(typed)));
    let arguments = config.with_fields(defaults.chain(assignments));

    let has_version = !is_zero(config.attr("version")) || !prior.is_null();
    let counts = |name: &str, new: &Value| match name {
        "devel" => !has_version,
        "keyring" => false,
        "description" if !prior.is_null() && is_zero(new) => false,
        _ => prior.is_null() || !(COMPUTED.contains(&name) || is_equivalent(prior.attr(name), new)),
    };
    let kept = |name: &str, new: &Value| {
        if prior.is_null() { Value::null(new.ty().clone()) } else { prior.attr(name).clone() }
    };
    let unchanged = arguments.fields().iter().filter(|(name, new)| !counts(name, new));
    arguments.with_fields(unchanged.map(|(name, new)| (name.clone(), kept(name, new))))
}

/// Whether state holds these `arguments`, and for a release that was deployed.
pub fn is_up_to_date(prior: &Value, arguments: &Value) -> bool {
    arguments.is_wholly_known() && prior == arguments && text(prior, "status") == "deployed"
}

pub fn moves(prior: &Value, arguments: &Value) -> bool {
    ["name", "namespace"].into_iter().any(|name| prior.attr(name) != arguments.attr(name))
}

pub fn spec(arguments: &Value, config: &Value) -> Spec {
    let are_known = |names: &[&str]| names.iter().all(|name| config.attr(name).is_wholly_known());
    let owned = |name| text(arguments, name).to_owned();
    let number =
        |name| arguments.attr(name).as_i64().and_then(|number| u32::try_from(number).ok()).unwrap_or(0);
    let chart = || ChartRef {
        chart: text(arguments, "chart").trim().into(),
        repository: owned("repository"),
        version: text(config, "version").trim().into(),
        devel: flag(config, "devel"),
        username: owned("repository_username"),
        password: owned("repository_password"),
        pass_credentials: flag(arguments, "pass_credentials"),
        ca_file: owned("repository_ca_file"),
        cert_file: owned("repository_cert_file"),
        key_file: owned("repository_key_file"),
        update_dependencies: flag(arguments, "dependency_update"),
    };
    let post_render = Some(block(arguments, "postrender")).filter(|it| !text(it, "binary_path").is_empty());
    Spec {
        address: are_known(&["namespace", "name"]).then(|| {
            let (namespace, name) = super::address(arguments);
            (namespace.into(), name.into())
        }),
        chart: are_known(&CHART_ARGUMENTS).then(chart),
        inputs: are_known(&VALUE_ARGUMENTS).then(|| inputs(arguments)),
        options: Options {
            timeout: Duration::from_secs(number("timeout").into()),
            wait: flag(arguments, "wait"),
            wait_for_jobs: flag(arguments, "wait_for_jobs"),
            skip_hooks: flag(arguments, "disable_webhooks"),
            atomic: flag(arguments, "atomic"),
            cleanup_on_fail: flag(arguments, "cleanup_on_fail"),
            force: flag(arguments, "force_update"),
            recreate_pods: flag(arguments, "recreate_pods"),
            max_history: number("max_history") as usize,
            description: Some(owned("description")).filter(|description| !description.is_empty()),
        },
        install: Install {
            create_namespace: flag(arguments, "create_namespace"),
            skip_crds: flag(arguments, "skip_crds"),
            replace: flag(arguments, "replace"),
        },
        old_values: match (flag(arguments, "reset_values"), flag(arguments, "reuse_values")) {
            (true, _) => OldValues::Reset,
            (_, true) => OldValues::Reuse,
            _ => OldValues::KeepIfNoneGiven,
        },
        adopt: flag(arguments, "upgrade_install"),
        subchart_notes: flag(arguments, "render_subchart_notes"),
        post_renderer: post_render
            .map(|it| PostRenderer { program: text(it, "binary_path").into(), args: texts(it.attr("args")) }),
    }
}

pub(super) fn inputs(arguments: &Value) -> Inputs {
    let scalars = |argument: &'static str| {
        let mut entries: Vec<_> = arguments.attr(argument).items().iter().collect();
        entries.sort_by_cached_key(|entry| legacy_set_rank(entry));
        entries.into_iter().map(move |entry| Assignment {
            argument,
            name: text(entry, "name").into(),
            value: text(entry, "value").into(),
            is_string: text(entry, "type") == "string",
        })
    };
    let lists = arguments.attr("set_list").items().iter().map(|entry| {
        let mut items = texts(entry.attr("value"));
        items.retain(|item| !item.is_empty());
        let (name, value) = (text(entry, "name").into(), format!("{{{}}}", items.join(",")));
        Assignment { argument: "set_list", name, value, is_string: false }
    });
    let assignments = scalars("set").chain(lists).chain(scalars("set_sensitive")).collect();
    Inputs { documents: texts(arguments.attr("values")), assignments }
}

/// The legacy SDK walks a set in the textual order of its elements' checksums. That decides which of two
/// blocks for one key wins.
fn legacy_set_rank(entry: &Value) -> String {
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
