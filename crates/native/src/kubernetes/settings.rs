//! The `provider "kubernetes"` block.

use windlass_go::regexp::Regexp;
use windlass_provider::{Attribute, Block, Nested, Nesting, Problem, Problems, Schema};
use windlass_value::{Path, Type, Value};

use super::optional_texts;
use crate::connection::check_paths;
use crate::fields::texts;

const IGNORE_LISTS: [&str; 2] = ["ignore_annotations", "ignore_labels"];

pub fn schema() -> Schema {
    let texts = optional_texts([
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
    ]);
    let list = || Attribute::optional(Type::list(Type::String));
    let lists = ["config_paths"].into_iter().chain(IGNORE_LISTS).map(|name| (name, list()));
    let exec = Block::new([
        ("api_version", Attribute::required(Type::String)),
        ("command", Attribute::required(Type::String)),
        ("args", list()),
        ("env", Attribute::optional(Type::map(Type::String))),
    ]);
    let experiments = Block::new([(
        "manifest_resource",
        Attribute { deprecated: true, ..Attribute::optional(Type::Bool) },
    )]);
    let block =
        Block::new(texts.into_iter().chain(lists).chain([("insecure", Attribute::optional(Type::Bool))]))
            .with_block("exec", Nested::new(Nesting::List, exec))
            .with_block("experiments", Nested::new(Nesting::List, experiments));
    Schema { version: 0, block }
}

/// What the plugin is given in the place of unknown settings. It would take those as unset, and go by the
/// environment to some other cluster; these lead nowhere.
pub fn sealed_settings(empty: &Value) -> Value {
    empty.with_fields([("host", "https://127.0.0.1:0".into()), ("config_path", "/dev/null".into())])
}

pub fn validate(config: &Value) -> Result<(), Problems> {
    check_paths(config).map_err(|problem| problem.at(Path::attr("config_paths")))?;
    IGNORE_LISTS.into_iter().try_for_each(|name| Ok(patterns(config, name).map(drop)?))
}

pub fn patterns(config: &Value, name: &str) -> Result<Vec<Regexp>, Problem> {
    texts(config.attr(name))
        .into_iter()
        .map(|source| Regexp::new(&source))
        .collect::<Result<_, _>>()
        .map_err(|error| Problem::new("Invalid regular expression", error).at(Path::attr(name)))
}
