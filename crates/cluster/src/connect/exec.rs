//! Credential plugins, such as `aws eks get-token`.

use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig};
use serde::Deserialize;
use serde_json::json;

use crate::Error;

#[derive(Deserialize)]
struct Answer {
    status: Credentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credentials {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

/// Runs the plugin, puts its credentials in `user`, and says when they expire.
pub(super) async fn authenticate(
    plugin: &ExecConfig,
    user: &mut AuthInfo,
) -> Result<Option<Timestamp>, Error> {
    let command = plugin.command.as_deref().unwrap_or_default();
    let failure = |problem: String| Error::ExecPlugin { command: command.to_owned(), problem };
    let mut request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential"});
    request["spec"] = match &plugin.cluster {
        Some(cluster) => json!({"interactive": false, "cluster": cluster}),
        None => json!({"interactive": false}),
    };
    let variables = plugin.env.iter().flatten().filter_map(|pair| pair.get("name").zip(pair.get("value")));
    let output = tokio::process::Command::new(command)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(|error| {
            let hint = plugin.install_hint.as_deref().unwrap_or("Is it installed and on the PATH?");
            failure(format!("could not be started: {error}. {hint}"))
        })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(failure(format!("failed with {}: {}", output.status, complaint.trim())));
    }

    let no_credentials = || failure("printed no ExecCredential with a token or a certificate".into());
    let credentials = serde_json::from_slice::<Answer>(&output.stdout).map_err(|_| no_credentials())?.status;
    user.token = credentials.token.filter(|token| !token.is_empty()).map(Into::into);
    let identity = credentials.client_certificate_data.zip(credentials.client_key_data);
    match identity.filter(|(certificate, _)| !certificate.is_empty()) {
        Some((certificate, key)) => {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
        None if user.token.is_none() => return Err(no_credentials()),
        None => {}
    }
    let expiry = credentials.expiration_timestamp.map(|text| text.parse());
    expiry.transpose().map_err(|_| failure("printed an expirationTimestamp that is not a time".into()))
}
