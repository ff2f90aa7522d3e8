//! Signing in to Microsoft Entra.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use serde_json::{Value as Json, json};
use windlass_system::variable;

use super::{Access, Cloud, unusable};
use crate::{Client, Error, Method, Request, Retries, jwt, percent_encode, read_token};

/// Of the ways to sign in that are set, the first in this order is used.
#[derive(Default)]
pub struct Identity {
    pub tenant: Option<String>,
    pub subscription: Option<String>,
    pub client_id: Option<String>,
    /// PKCS #12, and its password.
    pub certificate: Option<(Vec<u8>, String)>,
    pub secret: Option<String>,
    pub oidc_token: Option<String>,
    pub oidc_token_file: Option<String>,
    /// Where a CI job asks for its token, and what it shows there.
    pub oidc_request: Option<(String, String)>,
    pub is_managed: bool,
    pub managed_endpoint: Option<String>,
    pub is_workload: bool,
    pub may_use_cli: bool,
}

impl Identity {
    pub async fn storage_token(&self, client: &Client, cloud: &Cloud) -> Result<Access, Error> {
        self.token(client, cloud, "https://storage.azure.com").await.map(Access::Token)
    }

    /// Asks the resource manager for a storage account's key.
    pub async fn storage_key(
        &self,
        client: &Client,
        cloud: &Cloud,
        [group, account]: [&str; 2],
    ) -> Result<Access, Error> {
        let token = self.token(client, cloud, &cloud.audience).await?;
        let subscription = match &self.subscription {
            Some(given) => given.clone(),
            None if self.may_use_cli => text(&az(&["account", "show"]).await?, "/id")?,
            None => return Err(unusable("set subscription_id or ARM_SUBSCRIPTION_ID")),
        };
        let [subscription, group, account] = [&subscription, group, account].map(percent_encode);
        let request = Request::new(&format!(
            "{}/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.Storage/\
             storageAccounts/{account}/listKeys?api-version=2023-05-01",
            cloud.manager
        ))?;
        let request = request.header("authorization", format!("Bearer {token}")).body(Method::POST, "");
        text(&ask(client, &request).await?, "/keys/0/value").map(Access::Key)
    }

    async fn token(&self, client: &Client, cloud: &Cloud, resource: &str) -> Result<String, Error> {
        let has_oidc =
            self.oidc_token.is_some() || self.oidc_token_file.is_some() || self.oidc_request.is_some();
        let has_proof = self.certificate.is_some() || self.secret.is_some() || has_oidc;
        if let (true, Some(tenant), Some(id)) = (has_proof, &self.tenant, &self.client_id) {
            let url = token_url(&cloud.login, tenant);
            return redeem(client, &url, id, self.proof(client, &url, id).await?, resource).await;
        }
        if self.is_managed {
            return text(
                &ask(&Client::for_metadata(), &self.managed_request(resource)?).await?,
                "/access_token",
            );
        }
        if self.is_workload {
            let needed =
                |name| variable(name).ok_or_else(|| unusable(format!("a workload identity needs {name}")));
            let url = token_url(&cloud.login, &needed("AZURE_TENANT_ID")?);
            let proof = Proof::Assertion(read_token(&needed("AZURE_FEDERATED_TOKEN_FILE")?)?);
            return redeem(client, &url, &needed("AZURE_CLIENT_ID")?, proof, resource).await;
        }
        if !self.may_use_cli {
            return Err(unusable(
                "set ARM_ACCESS_KEY, or ARM_TENANT_ID and ARM_CLIENT_ID with a secret or a token",
            ));
        }
        // The program takes only one of the two.
        let subscription = self.subscription.as_ref().map(|it| format!("--subscription={it}"));
        let choice = subscription.or_else(|| self.tenant.as_ref().map(|it| format!("--tenant={it}")));
        let mut arguments = vec!["account", "get-access-token", "--resource", resource];
        arguments.extend(choice.as_deref());
        text(&az(&arguments).await?, "/accessToken")
    }

    async fn proof(&self, client: &Client, url: &str, id: &str) -> Result<Proof, Error> {
        if let Some((bundle, password)) = &self.certificate {
            let unfit =
                || unusable("the client certificate is not PKCS #12 with an RSA key and that password");
            return certified(bundle, password, url, id).map(Proof::Assertion).ok_or_else(unfit);
        }
        Ok(match (&self.secret, &self.oidc_token, &self.oidc_token_file, &self.oidc_request) {
            (Some(secret), ..) => Proof::Secret(secret.clone()),
            (_, Some(token), ..) => Proof::Assertion(token.clone()),
            (_, _, Some(path), _) => Proof::Assertion(read_token(path)?),
            (.., request) => {
                let (url, token) = request.clone().unwrap_or_default();
                let request = Request::new(&url)?.query("audience", "api://AzureADTokenExchange");
                let request = request.header("authorization", format!("Bearer {token}"));
                Proof::Assertion(text(&ask(client, &request).await?, "/value")?)
            }
        })
    }

    fn managed_request(&self, resource: &str) -> Result<Request, Error> {
        let request = match (variable("IDENTITY_ENDPOINT"), variable("IDENTITY_HEADER")) {
            (Some(url), Some(secret)) => {
                Request::new(&url)?.query("api-version", "2019-08-01").header("x-identity-header", secret)
            }
            _ => {
                let url = variable("MSI_ENDPOINT").or_else(|| self.managed_endpoint.clone());
                let url = url.as_deref().unwrap_or("http://169.254.169.254/metadata/identity/oauth2/token");
                Request::new(url)?.query("api-version", "2018-02-01").header("metadata", "true")
            }
        };
        Ok(self
            .client_id
            .iter()
            .fold(request.query("resource", resource), |it, id| it.query("client_id", id)))
    }
}

enum Proof {
    Secret(String),
    Assertion(String),
}

fn token_url(login: &str, tenant: &str) -> String {
    format!("{login}/{}/oauth2/v2.0/token", percent_encode(tenant))
}

async fn redeem(client: &Client, url: &str, id: &str, proof: Proof, resource: &str) -> Result<String, Error> {
    let scope = format!("{resource}/.default");
    let mut fields = vec![("grant_type", "client_credentials"), ("client_id", id), ("scope", &scope)];
    match &proof {
        Proof::Secret(secret) => fields.push(("client_secret", secret)),
        Proof::Assertion(token) => fields.extend([
            ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"),
            ("client_assertion", token),
        ]),
    }
    text(&ask(client, &Request::new(url)?.form(&fields)).await?, "/access_token")
}

fn certified(bundle: &[u8], password: &str, url: &str, id: &str) -> Option<String> {
    let store = KeyStore::from_pkcs12(bundle, password, Pkcs12ImportPolicy::Relaxed).ok()?;
    let (_, chain) = store.private_key_chain()?;
    let thumbprint = digest(&SHA1_FOR_LEGACY_USE_ONLY, chain.certs().first()?.as_der());
    let (now, unique) = (jiff::Timestamp::now().as_second(), uuid::Uuid::new_v4().to_string());
    let claims = json!({"aud": url, "iss": id, "sub": id, "jti": unique, "nbf": now - 10, "exp": now + 600});
    jwt::signed(json!({"x5t": BASE64_URL_SAFE_NO_PAD.encode(thumbprint)}), &claims, chain.key().as_der())
}

async fn ask(client: &Client, request: &Request) -> Result<Json, Error> {
    let answer = client.exchange(request, Retries { count: 2, ..Retries::default() }).await?;
    if answer.is_success() {
        return answer.json();
    }
    let fault: Json = answer.json().unwrap_or_default();
    Err(answer
        .refusal(fault["error_description"].as_str().or(fault["error"]["message"].as_str()).unwrap_or("")))
}

fn text(answer: &Json, pointer: &str) -> Result<String, Error> {
    let found = answer.pointer(pointer).and_then(Json::as_str).map(String::from);
    found.ok_or_else(|| unusable(format!("an answer from Azure lacks {pointer}")))
}

async fn az(arguments: &[&str]) -> Result<Json, Error> {
    let output = tokio::process::Command::new("az").args(arguments).args(["--output", "json"]).output().await;
    let output = output.map_err(|_| unusable("set ARM_ACCESS_KEY or a client's settings, or install az"))?;
    let failed = |_| unusable(format!("az failed: {}", String::from_utf8_lossy(&output.stderr).trim()));
    serde_json::from_slice(&output.stdout).map_err(failed)
}
