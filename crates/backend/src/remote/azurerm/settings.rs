//! The settings of the `azurerm` backend.

use base64::prelude::{BASE64_STANDARD, Engine};
use windlass_fetch::azure::Identity;
use windlass_fetch::{Client, read_token};
use windlass_provider::Block;
use windlass_state::StateError;
use windlass_value::Type;

use super::{Container, Entry};
use crate::Error;
use crate::settings::{Settings, block, invalid};

pub fn schema() -> Block {
    let texts = "storage_account_name container_name key resource_group_name metadata_host environment endpoint
        access_key sas_token subscription_id tenant_id client_id client_id_file_path client_secret
        client_secret_file_path client_certificate client_certificate_password client_certificate_path msi_endpoint
        oidc_token oidc_token_file_path oidc_request_url oidc_request_token";
    let flags = "snapshot use_msi use_oidc use_aks_workload_identity use_azuread_auth use_cli";
    block(&[(Type::String, texts), (Type::Bool, flags), (Type::Number, "timeout_seconds")])
}

/// Most settings have a variable of their own name.
fn text(given: Settings<'_>, name: &str) -> Option<String> {
    given.text(name, &[&format!("ARM_{}", name.to_uppercase())])
}

fn flag(given: Settings<'_>, name: &str) -> Result<Option<bool>, Error> {
    given.flag(name, &[&format!("ARM_{}", name.to_uppercase())])
}

pub fn container(given: Settings<'_>) -> Result<Container, Error> {
    // These two become part of the address that credentials are sent to.
    let plain = |name| {
        let is_plain =
            |it: &String| it.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-');
        Some(given.required(name)?)
            .filter(is_plain)
            .ok_or_else(|| invalid(name, "a name of letters, digits and hyphens"))
    };
    let entry = match (text(given, "access_key"), text(given, "sas_token")) {
        (Some(key), _) => Entry::Key(key),
        (_, Some(signature)) => Entry::Signature(signature),
        _ if given.is_on("use_azuread_auth", &["ARM_USE_AZUREAD"])? => Entry::Token(identity(given)?),
        _ => Entry::ListedKey(identity(given)?, given.required("resource_group_name")?),
    };
    Ok(Container {
        client: Client::default(),
        environment: text(given, "environment").unwrap_or_else(|| "public".into()),
        metadata_host: text(given, "metadata_host"),
        opened: Default::default(),
        account: plain("storage_account_name")?,
        name: plain("container_name")?,
        key: given.required("key")?,
        keeps_snapshots: flag(given, "snapshot")? == Some(true),
        entry,
    })
}

fn identity(given: Settings<'_>) -> Result<Identity, Error> {
    let or_in_file = |name: &str| {
        let stored = || text(given, &format!("{name}_file_path")).map(|path| read_token(&path));
        text(given, name).map(Ok).or_else(stored).transpose()
    };
    let certificate = match (text(given, "client_certificate"), text(given, "client_certificate_path")) {
        (Some(encoded), _) => {
            Some(BASE64_STANDARD.decode(encoded).map_err(|_| invalid("client_certificate", "in base64"))?)
        }
        (_, Some(path)) => Some(std::fs::read(&path).map_err(StateError::file("read", path.as_ref()))?),
        _ => None,
    };
    let uses_oidc = flag(given, "use_oidc")? == Some(true);
    let request = |part: &str| {
        let variables =
            ["ARM_OIDC", "ACTIONS_ID_TOKEN"].map(|it| format!("{it}_REQUEST_{}", part.to_uppercase()));
        given.text(&format!("oidc_request_{part}"), &[&variables[0], &variables[1]])
    };
    Ok(Identity {
        tenant: text(given, "tenant_id"),
        subscription: text(given, "subscription_id"),
        client_id: or_in_file("client_id")?,
        certificate: certificate
            .map(|it| (it, text(given, "client_certificate_password").unwrap_or_default())),
        secret: or_in_file("client_secret")?,
        oidc_token: text(given, "oidc_token").filter(|_| uses_oidc),
        oidc_token_file: text(given, "oidc_token_file_path").filter(|_| uses_oidc),
        oidc_request: request("url").zip(request("token")).filter(|_| uses_oidc),
        is_managed: flag(given, "use_msi")? == Some(true),
        managed_endpoint: text(given, "msi_endpoint"),
        is_workload: flag(given, "use_aks_workload_identity")? == Some(true),
        may_use_cli: flag(given, "use_cli")? != Some(false),
    })
}
