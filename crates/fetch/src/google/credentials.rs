use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use serde_json::json;

use crate::{Client, Error, Method, Request, variable};

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const EVERYTHING: &str = "https://www.googleapis.com/auth/cloud-platform";

/// A credentials file.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Account {
    #[serde(rename = "service_account")]
    Service { client_email: String, private_key: String, token_uri: Option<String> },
    #[serde(rename = "authorized_user")]
    User { client_id: String, client_secret: String, refresh_token: String, token_uri: Option<String> },
    #[serde(rename = "impersonated_service_account")]
    Impersonated { source_credentials: Box<Account>, service_account_impersonation_url: String },
    /// Workload identity federation.
    #[serde(rename = "external_account")]
    External {
        audience: String,
        subject_token_type: String,
        token_url: String,
        credential_source: Subject,
        service_account_impersonation_url: Option<String>,
    },
}

/// Where an external account's own token comes from.
#[derive(Deserialize)]
struct Subject {
    file: Option<PathBuf>,
    url: Option<String>,
    environment_id: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    format: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Granted {
    #[serde(alias = "accessToken")]
    access_token: String,
}

fn unusable(problem: impl Into<String>) -> Error {
    Error::Credentials { cloud: "Google", problem: problem.into() }
}

/// An access token from `GOOGLE_OAUTH_ACCESS_TOKEN`, the file in `GOOGLE_APPLICATION_CREDENTIALS`, the
/// default credentials of `gcloud`, or the machine's service account.
pub async fn find_token(client: &Client, scope: &str) -> Result<String, Error> {
    if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
        return Ok(token);
    }
    let gclouds =
        std::env::home_dir().map(|it| it.join(".config/gcloud/application_default_credentials.json"));
    let chosen = variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
    if let Some(path) = chosen.or(gclouds.filter(|path| path.exists())) {
        let account: Account = serde_json::from_slice(&fs::read(&path).map_err(Error::file(&path))?)
            .map_err(|_| {
                unusable(format!("{} is no kind of credentials file that windlass knows", path.display()))
            })?;
        return account.token(client, scope).await;
    }
    let host = variable("GCE_METADATA_HOST").unwrap_or_else(|| "169.254.169.254".into());
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let request = Request::new(&url)?.query("scopes", scope).header("metadata-flavor", "Google");
    granted(&Client::for_metadata(), request).await.map_err(|_| {
        unusable("set GOOGLE_APPLICATION_CREDENTIALS, or run \"gcloud auth application-default login\"")
    })
}

async fn granted(client: &Client, request: Request) -> Result<String, Error> {
    Ok(client.get_json::<Granted>(&request).await?.access_token)
}

impl Account {
    async fn token(&self, client: &Client, scope: &str) -> Result<String, Error> {
        let request = match self {
            Self::Service { client_email, private_key, token_uri } => {
                let (url, now) =
                    (token_uri.as_deref().unwrap_or(TOKEN_URL), jiff::Timestamp::now().as_second());
                // Dated back a little, as a token from the future is refused.
                let claims = json!({"iss": client_email, "scope": scope, "aud": url, "iat": now - 10, "exp": now + 600});
                let assertion = signed_claims(&claims, private_key)
                    .ok_or_else(|| unusable("the service account's private key is not an RSA key in PEM"))?;
                let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
                Request::new(url)?.form(&[("grant_type", grant), ("assertion", &assertion)])
            }
            Self::User { client_id, client_secret, refresh_token, token_uri } => {
                Request::new(token_uri.as_deref().unwrap_or(TOKEN_URL))?.form(&[
                    ("grant_type", "refresh_token"),
                    ("client_id", client_id),
                    ("client_secret", client_secret),
                    ("refresh_token", refresh_token),
                ])
            }
            Self::Impersonated { source_credentials, service_account_impersonation_url: url } => {
                impersonation(url, &Box::pin(source_credentials.token(client, EVERYTHING)).await?, scope)?
            }
            Self::External {
                audience,
                subject_token_type,
                token_url,
                credential_source,
                service_account_impersonation_url: account,
            } => {
                let exchange = Request::new(token_url)?.form(&[
                    ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                    ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
                    ("audience", audience),
                    ("scope", if account.is_some() { EVERYTHING } else { scope }),
                    ("subject_token_type", subject_token_type),
                    ("subject_token", &credential_source.token(client).await?),
                ]);
                match account {
                    Some(url) => impersonation(url, &granted(client, exchange).await?, scope)?,
                    None => exchange,
                }
            }
        };
        granted(client, request).await
    }
}

impl Subject {
    async fn token(&self, client: &Client) -> Result<String, Error> {
        let bytes = match (&self.file, &self.url, &self.environment_id) {
            (Some(path), _, None) => fs::read(path).map_err(Error::file(path))?,
            (None, Some(url), None) => {
                let with_header = |it: Request, (name, value): (&String, _)| it.header(name, value);
                client.get(&self.headers.iter().fold(Request::new(url)?, with_header)).await?
            }
            _ => {
                return Err(unusable("windlass reads an external account's token only from a file or a URL"));
            }
        };
        let Some(field) = self.format.get("subject_token_field_name") else {
            return Ok(String::from_utf8_lossy(&bytes).trim().to_owned());
        };
        let document: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let token = document[field].as_str().map(String::from);
        token.ok_or_else(|| unusable(format!("the external account's token has no field {field:?}")))
    }
}

fn impersonation(url: &str, token: &str, scope: &str) -> Result<Request, Error> {
    let request = Request::new(url)?.header("authorization", format!("Bearer {token}"));
    Ok(request
        .header("content-type", "application/json")
        .body(Method::POST, json!({"scope": [scope]}).to_string()))
}

/// A JSON web token, signed with RS256.
fn signed_claims(claims: &serde_json::Value, pem: &str) -> Option<String> {
    let der = BASE64_STANDARD
        .decode(pem.lines().filter(|line| !line.starts_with("-----")).collect::<String>())
        .ok()?;
    let key = RsaKeyPair::from_pkcs8(&der).or_else(|_| RsaKeyPair::from_der(&der)).ok()?;
    let parts = [&json!({"alg": "RS256", "typ": "JWT"}), claims];
    let message = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).ok()?;
    Some(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
