//! Trading one identity for a role's keys.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Fault, Keys, Sources};
use crate::{Client, Error, Request, Retries, read_token};

#[derive(Clone, Default)]
pub struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub seconds: Option<u64>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub tags: Vec<(String, String)>,
    pub transitive_tag_keys: Vec<String>,
}

#[derive(Clone)]
pub enum WebToken {
    Given(String),
    File(String),
}

type Fields = Vec<(String, String)>;

#[derive(Deserialize)]
struct Grant {
    #[serde(rename = "Credentials")]
    keys: Keys,
}

impl Role {
    pub(super) async fn assume(
        &self,
        client: &Client,
        sources: &Sources,
        keys: &Keys,
    ) -> Result<Keys, Error> {
        Ok(ask::<Grant>(client, sources, Some(keys), "AssumeRole", self.fields()).await?.keys)
    }

    pub(super) async fn assume_with_token(
        &self,
        client: &Client,
        sources: &Sources,
        token: &WebToken,
    ) -> Result<Keys, Error> {
        let token = match token {
            WebToken::Given(token) => token.clone(),
            WebToken::File(path) => read_token(path)?,
        };
        let fields = [self.fields(), vec![("WebIdentityToken".into(), token)]].concat();
        Ok(ask::<Grant>(client, sources, None, "AssumeRoleWithWebIdentity", fields).await?.keys)
    }

    fn fields(&self) -> Fields {
        let single = [
            ("RoleArn", Some(self.arn.clone())),
            ("RoleSessionName", Some(self.session_name.as_deref().unwrap_or("windlass").into())),
            ("ExternalId", self.external_id.clone()),
            ("DurationSeconds", self.seconds.map(|it| it.to_string())),
            ("Policy", self.policy.as_deref().map(|it| it.trim().into())),
        ];
        let mut fields: Fields =
            single.into_iter().filter_map(|(name, it)| Some((name.into(), it?))).collect();
        let (keys, values) = self.tags.iter().cloned().unzip();
        for (list, part, items) in [
            ("PolicyArns", ".arn", &self.policy_arns),
            ("Tags", ".Key", &keys),
            ("Tags", ".Value", &values),
            ("TransitiveTagKeys", "", &self.transitive_tag_keys),
        ] {
            fields.extend(
                (1..).zip(items).map(|(at, item)| (format!("{list}.member.{at}{part}"), item.clone())),
            );
        }
        fields
    }
}

/// The account that the keys belong to.
pub async fn account_id(client: &Client, sources: &Sources, keys: &Keys) -> Result<String, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Caller {
        account: String,
    }
    Ok(ask::<Caller>(client, sources, Some(keys), "GetCallerIdentity", Fields::new()).await?.account)
}

async fn ask<T: DeserializeOwned>(
    client: &Client,
    sources: &Sources,
    keys: Option<&Keys>,
    action: &str,
    fields: Fields,
) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Answer<T> {
        #[serde(rename = "AssumeRoleResult")]
        #[serde(alias = "AssumeRoleWithWebIdentityResult", alias = "GetCallerIdentityResult")]
        result: T,
    }
    let url = sources.sts_endpoint.clone().map_or_else(|| sources.region.endpoint("STS", "sts"), Ok)?;
    let head = vec![("Action".into(), action.into()), ("Version".into(), "2011-06-15".into())];
    let request = Request::new(&url)?.form(&[head, fields].concat());
    let request = keys.into_iter().fold(request, |it, keys| keys.sign(it, "sts", &sources.region.name));
    Ok(Fault::check(client.exchange(&request, Retries::default()).await?)?.xml::<Answer<T>>()?.result)
}
