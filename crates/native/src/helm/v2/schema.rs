use std::sync::{Arc, LazyLock};

use windlass_provider::{Attribute, Block, Nested, Nesting, Schema};
use windlass_value::Type;

/// The switches of a release that have a default.
pub(super) const SWITCHES: [(&str, bool); 19] = [
    ("atomic", false),
    ("cleanup_on_fail", false),
    ("create_namespace", false),
    ("dependency_update", false),
    ("disable_crd_hooks", false),
    ("disable_openapi_validation", false),
    ("disable_webhooks", false),
    ("force_update", false),
    ("lint", false),
    ("pass_credentials", false),
    ("recreate_pods", false),
    ("render_subchart_notes", true),
    ("replace", false),
    ("reset_values", false),
    ("reuse_values", false),
    ("skip_crds", false),
    ("verify", false),
    ("wait", true),
    ("wait_for_jobs", false),
];

pub(super) const NUMBERS: [(&str, i64); 2] = [("max_history", 0), ("timeout", 300)];

pub(super) static METADATA: LazyLock<Type> = LazyLock::new(|| {
    let texts = ["app_version", "chart", "name", "namespace", "notes", "values", "version"]
        .map(|name| (name, Type::String));
    let numbers = ["first_deployed", "last_deployed", "revision"].map(|name| (name, Type::Number));
    Type::object(texts.into_iter().chain(numbers))
});

pub static RELEASE_SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let texts = [
        "description",
        "keyring",
        "namespace",
        "repository",
        "repository_ca_file",
        "repository_cert_file",
        "repository_key_file",
        "repository_username",
    ];
    let attributes = [
        required(Type::String, &["chart", "name"]),
        optional(Type::String, &texts),
        optional(Type::Bool, &SWITCHES.map(|(name, _)| name)),
        optional(Type::Bool, &["devel", "upgrade_install"]),
        optional(Type::Number, &NUMBERS.map(|(name, _)| name)),
        optional(strings(), &["values"]),
        vec![
            ("repository_password", Attribute::optional(Type::String).sensitive()),
            ("id", Attribute::optional_computed(Type::String)),
            ("version", Attribute::optional_computed(Type::String)),
            ("manifest", Attribute::computed(Type::String)),
            ("status", Attribute::computed(Type::String)),
            ("metadata", Attribute::computed(Type::list(METADATA.clone()))),
        ],
    ];
    let assignment = |value| {
        let (name, kind) = (Attribute::required(Type::String), Attribute::optional(Type::String));
        Nested::new(Nesting::Set, Block::new([("name", name), ("type", kind), ("value", value)]))
    };
    let block = Block::new(attributes.concat())
        .with_block("set", assignment(Attribute::required(Type::String)))
        .with_block("set_sensitive", assignment(Attribute::required(Type::String).sensitive()))
        .with_block("set_list", list([required(Type::String, &["name"]), required(strings(), &["value"])]))
        .with_block(
            "postrender",
            list([required(Type::String, &["binary_path"]), optional(strings(), &["args"])]).at_most(1),
        );
    Arc::new(Schema { version: 1, block })
});

pub static PROVIDER_SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let exec = list([
        required(Type::String, &["api_version", "command"]),
        optional(strings(), &["args"]),
        optional(Type::map(Type::String), &["env"]),
    ]);
    let connection = [
        "client_certificate",
        "client_key",
        "cluster_ca_certificate",
        "config_context",
        "config_context_auth_info",
        "config_context_cluster",
        "config_path",
        "host",
        "password",
        "proxy_url",
        "tls_server_name",
        "token",
        "username",
    ];
    let connection = [
        optional(Type::String, &connection),
        optional(Type::Bool, &["insecure"]),
        optional(strings(), &["config_paths"]),
    ];
    let kubernetes = Block::new(connection.concat()).with_block("exec", exec.at_most(1));
    let texts =
        ["helm_driver", "plugins_path", "registry_config_path", "repository_cache", "repository_config_path"];
    let attributes = [
        optional(Type::String, &texts),
        optional(Type::Bool, &["debug"]),
        optional(Type::Number, &["burst_limit"]),
    ];
    let block = Block::new(attributes.concat())
        .with_block("kubernetes", Nested::new(Nesting::List, kubernetes).at_most(1))
        .with_block("registry", list([required(Type::String, &["password", "url", "username"])]))
        .with_block("experiments", list([optional(Type::Bool, &["manifest"])]).at_most(1));
    Arc::new(Schema { version: 0, block })
});

type Attributes = Vec<(&'static str, Attribute)>;

fn required(ty: Type, names: &[&'static str]) -> Attributes {
    names.iter().map(|name| (*name, Attribute::required(ty.clone()))).collect()
}

fn optional(ty: Type, names: &[&'static str]) -> Attributes {
    names.iter().map(|name| (*name, Attribute::optional(ty.clone()))).collect()
}

fn list<const N: usize>(attributes: [Attributes; N]) -> Nested {
    Nested::new(Nesting::List, Block::new(attributes.concat()))
}

fn strings() -> Type {
    Type::list(Type::String)
}
