use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;
use windlass_system::variable;

use crate::{Client, Error, Method, Request, jwt};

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

/// Settings that come before the environment's.
#[derive(Clone, Default)]
pub struct Sources {
    pub token: Option<String>,
    /// What a credentials file holds.
    pub credentials: Option<String>,
    /// A service account to act as, and the chain of those that lead to it.
    pub impersonated: Option<(String, Vec<String>)>,
    /// In place of `googleapis.com`.
    pub universe: Option<String>,
}

impl Sources {
    pub fn domain(&self) -> &str {
        self.universe.as_deref().unwrap_or("googleapis.com")
    }
}

/// Without settings that say otherwise: an access token from `GOOGLE_OAUTH_ACCESS_TOKEN`, the file in
/// `GOOGLE_APPLICATION_CREDENTIALS`, the default credentials of `gcloud`, or the machine's service account.
pub async fn find_token(client: &Client, sources: &Sources, scope: &str) -> Result<String, Error> {
    let Some((account, delegates)) = &sources.impersonated else {
        return own_token(client, sources, scope).await;
    };
    let name = |account: &String| format!("projects/-/serviceAccounts/{account}");
    let url = format!("https://iamcredentials.{}/v1/{}:generateAccessToken", sources.domain(), name(account));
    let delegates: Vec<_> = delegates.iter().map(name).collect();
    granted(client, impersonation(&url, &own_token(client, sources, EVERYTHING).await?, scope, &delegates)?)
        .await
}

async fn own_token(client: &Client, sources: &Sources, scope: &str) -> Result<String, Error> {
    if let Some(token) = sources.token.clone().or_else(|| variable("GOOGLE_OAUTH_ACCESS_TOKEN")) {
        return Ok(token);
    }
    let parse = |bytes: &[u8], name: &dyn Display| {
        let unknown = |_| unusable(format!("{name} is no kind of credentials file that windlass knows"));
        serde_json::from_slice::<Account>(bytes).map_err(unknown)
    };
    if let Some(text) = &sources.credentials {
        return parse(text.as_bytes(), &"the setting")?.token(client, scope).await;
    }
    let gclouds =
        std::env::home_dir().map(|it| it.join(".config/gcloud/application_default_credentials.json"));
    let chosen = variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
    if let Some(path) = chosen.or(gclouds.filter(|path| path.exists())) {
        return parse(&fs::read(&path).map_err(Error::file(&path))?, &path.display())?
            .token(client, scope)
            .await;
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
                impersonation(
                    url,
                    &Box::pin(source_credentials.token(client, EVERYTHING)).await?,
                    scope,
                    &[],
                )?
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
                    Some(url) => impersonation(url, &granted(client, exchange).await?, scope, &[])?,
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

fn impersonation(url: &str, token: &str, scope: &str, delegates: &[String]) -> Result<Request, Error> {
    let request = Request::new(url)?.header("authorization", format!("Bearer {token}"));
    Ok(request
        .header("content-type", "application/json")
        .body(Method::POST, json!({"scope": [scope], "delegates": delegates}).to_string()))
}

fn signed_claims(claims: &serde_json::Value, pem: &str) -> Option<String> {
    let encoded: String = pem.lines().filter(|line| !line.starts_with("-----")).collect();
    jwt::signed(json!({}), claims, &BASE64_STANDARD.decode(encoded).ok()?)
}
