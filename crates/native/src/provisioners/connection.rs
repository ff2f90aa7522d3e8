//! The `connection` block.

use std::sync::LazyLock;

use windlass_provider::{Attribute, Block};
use windlass_value::Type;

/// The arguments of every type of connection, WinRM's included.
pub static SCHEMA: LazyLock<Block> = LazyLock::new(|| {
    let strings = [
        "type",
        "user",
        "password",
        "timeout",
        "script_path",
        "target_platform",
        "private_key",
        "certificate",
        "host_key",
        "agent_identity",
        "proxy_scheme",
        "proxy_host",
        "proxy_user_name",
        "proxy_user_password",
        "bastion_host",
        "bastion_host_key",
        "bastion_user",
        "bastion_password",
        "bastion_private_key",
        "bastion_certificate",
        "cacert",
    ];
    let optional = (strings.map(|name| (name, Type::String)).into_iter())
        .chain(["port", "proxy_port", "bastion_port"].map(|name| (name, Type::Number)))
        .chain(["agent", "https", "insecure", "use_ntlm"].map(|name| (name, Type::Bool)))
        .map(|(name, ty)| (name, Attribute::optional(ty)));
    Block::new(optional.chain([("host", Attribute::required(Type::String))]))
});
