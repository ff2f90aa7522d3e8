//! Finding keys in the places, and the order, that the AWS SDKs use.

use std::path::PathBuf;
use std::process::Stdio;

use aws_lc_rs::digest;
use serde::Deserialize;
use windlass_system::variable;

use super::profile::{Profiles, Section, in_aws_folder};
use super::{Keys, Region, Role, WebToken, unusable};
use crate::{Client, Error, Method, Request, percent_encode, read_token};

/// Bounds a chain of `source_profile` settings, which can be a loop.
const MAX_ROLES: usize = 10;

/// Settings that come before the environment's.
#[derive(Clone, Default)]
pub struct Sources {
    pub keys: Option<Keys>,
    pub profile: Option<String>,
    pub config_files: Vec<PathBuf>,
    pub credentials_files: Vec<PathBuf>,
    pub web_identity: Option<(Role, WebToken)>,
    /// Assumed with the keys that the rest give.
    pub role: Option<Role>,
    /// Where roles are assumed.
    pub region: Region,
    pub sts_endpoint: Option<String>,
    pub metadata_endpoint: Option<String>,
    pub skips_metadata: Option<bool>,
}

/// Without settings that say otherwise: the environment's keys or web identity, the current profile, the
/// container's role, or the instance's role.
pub async fn find_keys(client: &Client, sources: &Sources) -> Result<Keys, Error> {
    let keys = first_keys(client, sources).await?;
    match &sources.role {
        Some(role) => role.assume(client, sources, &keys).await,
        None => Ok(keys),
    }
}

async fn first_keys(client: &Client, sources: &Sources) -> Result<Keys, Error> {
    if let Some((role, token)) = &sources.web_identity {
        return role.assume_with_token(client, sources, token).await;
    }
    if let Some(keys) =
        sources.keys.clone().or_else(|| from_environment().filter(|_| sources.profile.is_none()))
    {
        return Ok(keys);
    }
    if let (None, Some(file), Some(arn)) =
        (&sources.profile, variable("AWS_WEB_IDENTITY_TOKEN_FILE"), variable("AWS_ROLE_ARN"))
    {
        let role = Role { arn, session_name: variable("AWS_ROLE_SESSION_NAME"), ..Role::default() };
        return role.assume_with_token(client, sources, &WebToken::File(file)).await;
    }
    let chain = Chain { client, profiles: Profiles::read(sources)?, sources };
    let named = sources.profile.clone().or_else(|| variable("AWS_PROFILE"));
    let found = match named.or_else(|| variable("AWS_DEFAULT_PROFILE")) {
        None if chain.profiles.get("profile", "default").is_none() => None,
        name => chain.profile(name.as_deref().unwrap_or("default"), 0).await?,
    };
    match found {
        Some(keys) => Ok(keys),
        None => from_machine(sources).await,
    }
}

fn from_environment() -> Option<Keys> {
    Some(Keys {
        access_key_id: variable("AWS_ACCESS_KEY_ID").or_else(|| variable("AWS_ACCESS_KEY"))?,
        secret_access_key: variable("AWS_SECRET_ACCESS_KEY").or_else(|| variable("AWS_SECRET_KEY"))?,
        session_token: variable("AWS_SESSION_TOKEN"),
    })
}

struct Chain<'a> {
    client: &'a Client,
    profiles: Profiles,
    sources: &'a Sources,
}

impl Chain<'_> {
    /// Gives nothing for a profile that says nothing about credentials.
    async fn profile(&self, name: &str, depth: usize) -> Result<Option<Keys>, Error> {
        let broken = |problem: &str| unusable(format!("the profile {name:?} {problem}"));
        let section = self.profiles.get("profile", name).ok_or_else(|| broken("does not exist"))?;
        let setting = |name: &str| section.get(name).map(String::as_str);
        let own =
            setting("aws_access_key_id").zip(setting("aws_secret_access_key")).map(|(id, secret)| Keys {
                access_key_id: id.into(),
                secret_access_key: secret.into(),
                session_token: setting("aws_session_token").map(String::from),
            });
        // A profile that is another's source gives its own keys, even if it also names a role.
        let Some(arn) = setting("role_arn").filter(|_| depth == 0 || own.is_none()) else {
            return match setting("credential_process") {
                _ if own.is_some() => Ok(own),
                _ if section.contains_key("sso_role_name") => self.single_sign_on(section).await.map(Some),
                Some(command) => from_process(command).await.map(Some),
                None => Ok(None),
            };
        };
        if section.contains_key("mfa_serial") {
            return Err(broken("needs an MFA code. Export a session's keys instead"));
        }
        let [session_name, external_id] =
            ["role_session_name", "external_id"].map(|it| section.get(it).cloned());
        let seconds = setting("duration_seconds").and_then(|it| it.parse().ok());
        let role = Role { arn: arn.into(), session_name, external_id, seconds, ..Role::default() };
        if let Some(file) = setting("web_identity_token_file") {
            return role
                .assume_with_token(self.client, self.sources, &WebToken::File(file.into()))
                .await
                .map(Some);
        }
        let source = match (setting("source_profile"), setting("credential_source")) {
            (Some(_), _) if depth == MAX_ROLES => return Err(broken("is part of a loop of source profiles")),
            (Some(source), _) => Box::pin(self.profile(source, depth + 1)).await?,
            (None, Some("Environment")) => from_environment(),
            (None, Some("EcsContainer" | "Ec2InstanceMetadata")) => Some(from_machine(self.sources).await?),
            _ => own,
        };
        let source = source.ok_or_else(|| broken("has no credentials to assume its role with"))?;
        role.assume(self.client, self.sources, &source).await.map(Some)
    }

    /// Uses the token that `aws sso login` left.
    async fn single_sign_on(&self, profile: &Section) -> Result<Keys, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Cached {
            access_token: String,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer {
            role_credentials: Keys,
        }
        let session = profile.get("sso_session").and_then(|name| self.profiles.get("sso-session", name));
        let setting = |name: &str| {
            let value = profile.get(name).or_else(|| session?.get(name));
            value.ok_or_else(|| unusable(format!("the single sign-on profile lacks {name}")))
        };
        let key = setting("sso_session").or_else(|_| setting("sso_start_url"))?;
        let key = hex::encode(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes()));
        let expired = || unusable("the single sign-on session has ended. Run \"aws sso login\"");
        let cached =
            in_aws_folder(&format!("sso/cache/{key}.json")).and_then(|path| std::fs::read(path).ok());
        let cached: Cached =
            cached.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(expired)?;
        let portal = Region::named(setting("sso_region")?).endpoint("SSO", "portal.sso")?;
        let request = Request::new(&format!("{portal}/federation/credentials"))?
            .query("account_id", setting("sso_account_id")?)
            .query("role_name", setting("sso_role_name")?)
            .header("x-amz-sso_bearer_token", cached.access_token);
        match self.client.get_json::<Answer>(&request).await {
            Err(error) if error.status() == Some(401) => Err(expired()),
            answer => Ok(answer?.role_credentials),
        }
    }
}

async fn from_process(command: &str) -> Result<Keys, Error> {
    let mut shell = tokio::process::Command::new("sh");
    shell.args(["-c", command]).stdin(Stdio::inherit()).stdout(Stdio::piped());
    let output =
        async { shell.spawn()?.wait_with_output().await }.await.map_err(Error::file("sh".as_ref()))?;
    if !output.status.success() {
        return Err(unusable(format!("credential_process failed with {}", output.status)));
    }
    serde_json::from_slice(&output.stdout).map_err(|_| unusable("credential_process printed no keys"))
}

async fn from_machine(sources: &Sources) -> Result<Keys, Error> {
    let client = Client::for_metadata();
    let relative =
        variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI").map(|it| format!("http://169.254.170.2{it}"));
    if let Some(url) = relative.or_else(|| variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")) {
        return from_container(&client, Request::new(&url)?).await;
    }
    let none = || unusable("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
    let is_disabled = variable("AWS_EC2_METADATA_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true"));
    if sources.skips_metadata.unwrap_or(is_disabled) {
        return Err(none());
    }
    let base = sources.metadata_endpoint.clone().or_else(|| variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"));
    let base = base.unwrap_or_else(|| "http://169.254.169.254".into());
    let at = |path: &str| Request::new(&format!("{}/latest/{path}", base.trim_end_matches('/')));
    let session = at("api/token")?.header("x-aws-ec2-metadata-token-ttl-seconds", "60").body(Method::PUT, "");
    // The first version of the service has no sessions, and a container may be too many hops away for one.
    let token = client.get(&session).await.ok().map(|token| String::from_utf8_lossy(&token).into_owned());
    let about = |role: &str| {
        let request = at(&format!("meta-data/iam/security-credentials/{}", percent_encode(role.trim())))?;
        Ok::<_, Error>(token.iter().fold(request, |it, token| it.header("x-aws-ec2-metadata-token", token)))
    };
    let role = client.get(&about("")?).await.map_err(|_| none())?;
    client.get_json(&about(&String::from_utf8_lossy(&role))?).await
}

async fn from_container(client: &Client, request: Request) -> Result<Keys, Error> {
    let host = request.url.host_str().unwrap_or_default();
    let is_nearby = windlass_system::is_loopback(host)
        || ["169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"].contains(&host);
    if !is_nearby && request.url.scheme() != "https" {
        return Err(unusable("AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or name this machine"));
    }
    let stored =
        variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE").map(|path| read_token(&path)).transpose()?;
    let token = stored.or_else(|| variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    client.get_json(&token.into_iter().fold(request, |it, token| it.header("authorization", token))).await
}
