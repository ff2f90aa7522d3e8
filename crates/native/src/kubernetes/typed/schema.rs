//! The schemas of the typed resources and data sources, and what they refuse.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use semver::Version;
use windlass_provider::{Attribute, Block, Nested, Nesting, Problem, Problems, Schema};
use windlass_value::addr::Mode;
use windlass_value::{Path, Step, Type, Value};

use super::super::patience::validate_timeouts;
use super::super::{one_block, optional_texts};
use super::Core;
use crate::fields::nested;

pub fn schemas(version: &Version) -> impl Iterator<Item = (Mode, String, Schema)> {
    let (deprecates, has_write_only) = (version.major >= 3, *version >= Version::new(2, 36, 0));
    Core::ALL.into_iter().flat_map(move |core| {
        let blocks = [(Mode::Managed, resource(core, has_write_only)), (Mode::Data, data_source(core))];
        blocks.into_iter().flat_map(move |(mode, block)| {
            ["", "_v1"].map(|suffix| {
                let mut block = block.clone();
                block.deprecated = deprecates && suffix.is_empty();
                (mode, format!("{}{suffix}", core.names().0), Schema { version: 0, block })
            })
        })
    })
}

fn texts() -> Type {
    Type::map(Type::String)
}

fn with_metadata(core: Core, can_generate_name: bool, attributes: Vec<(&'static str, Attribute)>) -> Block {
    let mut fields = vec![
        ("annotations", Attribute::optional(texts())),
        ("labels", Attribute::optional(texts())),
        ("name", Attribute::optional_computed(Type::String)),
        ("generation", Attribute::computed(Type::Number)),
        ("resource_version", Attribute::computed(Type::String)),
        ("uid", Attribute::computed(Type::String)),
    ];
    fields.extend(optional_texts(["namespace"]).into_iter().filter(|_| core != Core::Namespace));
    fields.extend(optional_texts(["generate_name"]).into_iter().filter(|_| can_generate_name));
    Block::new(attributes.into_iter().chain([("id", Attribute::optional_computed(Type::String))]))
        .with_block("metadata", Nested { min_items: 1, ..one_block(Block::new(fields)) })
}

fn default_secret_name() -> (&'static str, Attribute) {
    ("default_secret_name", Attribute { deprecated: true, ..Attribute::computed(Type::String) })
}

fn resource(core: Core, has_write_only: bool) -> Block {
    let switch = |name| (name, Attribute::optional(Type::Bool));
    let timeouts = |operation| Nested::new(Nesting::Single, Block::new(optional_texts([operation])));
    let references = || Nested::new(Nesting::Set, Block::new(optional_texts(["name"])));
    let block = |attributes| with_metadata(core, true, attributes);
    match core {
        Core::Namespace => {
            block(vec![switch("wait_for_default_service_account")]).with_block("timeouts", timeouts("delete"))
        }
        Core::ServiceAccount => block(vec![switch("automount_service_account_token"), default_secret_name()])
            .with_block("image_pull_secret", references())
            .with_block("secret", references())
            .with_block("timeouts", timeouts("create")),
        Core::ConfigMap => block(vec![
            ("data", Attribute::optional(texts())),
            ("binary_data", Attribute::optional(texts())),
            switch("immutable"),
        ]),
        Core::Secret => {
            let mut attributes = vec![
                ("data", Attribute::optional_computed(texts()).sensitive()),
                ("binary_data", Attribute::optional(texts()).sensitive()),
                ("type", Attribute::optional(Type::String)),
                switch("immutable"),
                switch("wait_for_service_account_token"),
            ];
            if has_write_only {
                attributes.extend(
                    ["data_wo", "binary_data_wo"]
                        .map(|name| (name, Attribute { write_only: true, ..Attribute::optional(texts()) })),
                );
                attributes.extend(
                    ["data_wo_revision", "binary_data_wo_revision"]
                        .map(|name| (name, Attribute::optional(Type::Number))),
                );
            }
            block(attributes).with_block("timeouts", timeouts("create"))
        }
    }
}

fn data_source(core: Core) -> Block {
    let list_of = |name, ty| Attribute::computed(Type::list(Type::object([(name, ty)])));
    let attributes = match core {
        Core::Namespace => vec![("spec", list_of("finalizers", Type::list(Type::String)))],
        Core::ServiceAccount => vec![
            ("automount_service_account_token", Attribute::computed(Type::Bool)),
            ("image_pull_secret", list_of("name", Type::String)),
            ("secret", list_of("name", Type::String)),
            default_secret_name(),
        ],
        Core::Secret => vec![
            ("data", Attribute::computed(texts()).sensitive()),
            ("binary_data", Attribute::optional(texts()).sensitive()),
            ("type", Attribute::computed(Type::String)),
            ("immutable", Attribute::computed(Type::Bool)),
        ],
        Core::ConfigMap => vec![
            ("data", Attribute::computed(texts())),
            ("binary_data", Attribute::computed(texts())),
            ("immutable", Attribute::optional(Type::Bool)),
        ],
    };
    with_metadata(core, core == Core::Secret, attributes)
}

const SUBDOMAIN: &str = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
const WORD: &str = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

static RULES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [SUBDOMAIN, &format!("({SUBDOMAIN}/)?{WORD}"), &format!("({WORD})?")]
        .map(|it| Regex::new(&format!("^(?:{it})$")).expect("a valid pattern"))
});

pub fn validate(config: &Value) -> Result<(), Problems> {
    let (metadata, [name_rule, key_rule, label_rule]) = (nested(config, "metadata"), &*RULES);
    let mut problems: Vec<_> = validate_timeouts(config.attr("timeouts")).collect();
    let mut refuse =
        |path: Path, detail: String| problems.push(Problem::new("Invalid argument", detail).at(path));
    let in_metadata = |name: &str| Path::attr("metadata").join(Step::Index(0)).join(Step::Attr(name.into()));
    if metadata.attr("name").as_str().is_some_and(|name| name.len() > 253 || !name_rule.is_match(name)) {
        refuse(
            in_metadata("name"),
            "A name has at most 253 lower-case letters, digits, dashes and dots.".into(),
        );
    }
    if metadata.attr("name").as_str().and(metadata.attr("generate_name").as_str()).is_some() {
        refuse(in_metadata("generate_name"), "Set either name or generate_name.".into());
    }
    for field in ["labels", "annotations"] {
        for (key, value) in metadata.attr(field).fields() {
            if !key_rule.is_match(&if field == "labels" { key.to_string() } else { key.to_lowercase() }) {
                refuse(
                    in_metadata(field),
                    format!(
                        "{key:?} is not a key such as example.com/name, with at most 63 characters after the slash."
                    ),
                );
            } else if field == "labels" && value.as_str().is_some_and(|value| !label_rule.is_match(value)) {
                refuse(
                    in_metadata(field),
                    format!(
                        "The label {key:?} may have at most 63 letters, digits, dashes, dots and underscores."
                    ),
                );
            }
        }
    }
    for name in ["binary_data", "binary_data_wo"] {
        let is_wrong = |value: &Value| {
            value.as_str().is_some_and(|it| BASE64_STANDARD.decode(it.replace(['\r', '\n'], "")).is_err())
        };
        let wrong = config.attr(name).fields().iter().filter(|(_, value)| is_wrong(value));
        wrong.for_each(|(key, _)| refuse(Path::attr(name), format!("The entry {key:?} is not base64.")));
    }
    for plain in ["data", "binary_data"] {
        let (hidden, revision) = (format!("{plain}_wo"), format!("{plain}_wo_revision"));
        let is_given = |name: &str| !config.attr(name).is_null() && config.attr(name).is_known();
        if is_given(plain) && is_given(&hidden) {
            refuse(Path::attr(&*hidden), format!("Set either {plain} or {hidden}."));
        }
        if is_given(&revision)
            && (config.attr(&hidden).is_null() || config.attr(&revision).as_i64().is_none_or(|it| it < 1))
        {
            refuse(Path::attr(&*revision), format!("{revision} counts from 1, and goes with {hidden}."));
        }
    }
    Problems(problems).into_result()
}
