//! Trading one identity for a role's keys.

use serde::Deserialize;

use super::{Keys, endpoint, read_token};
use crate::{Client, Error, Request};

pub struct Role<'a> {
    pub arn: &'a str,
    pub session_name: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub region: &'a str,
}

impl Role<'_> {
    pub async fn assume(&self, client: &Client, keys: &Keys) -> Result<Keys, Error> {
        let request = self.request("AssumeRole", self.external_id.map(|id| ("ExternalId", id)))?;
        granted(client, &keys.sign(request, "sts", self.region)).await
    }

    pub async fn assume_with_token(&self, client: &Client, token_file: &str) -> Result<Keys, Error> {
        let token = read_token(token_file)?;
        granted(client, &self.request("AssumeRoleWithWebIdentity", Some(("WebIdentityToken", &token)))?).await
    }

    fn request(&self, action: &str, extra: Option<(&str, &str)>) -> Result<Request, Error> {
        let session = self.session_name.unwrap_or("windlass");
        let mut fields = vec![
            ("Action", action),
            ("Version", "2011-06-15"),
            ("RoleArn", self.arn),
            ("RoleSessionName", session),
        ];
        fields.extend(extra);
        Ok(Request::new(&endpoint("STS", "sts", self.region)?)?.form(&fields))
    }
}

async fn granted(client: &Client, request: &Request) -> Result<Keys, Error> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "AssumeRoleResult", alias = "AssumeRoleWithWebIdentityResult")]
        grant: Grant,
    }
    #[derive(Deserialize)]
    struct Grant {
        #[serde(rename = "Credentials")]
        keys: Keys,
    }
    Ok(client.get_with_headers(request).await?.xml::<Answer>()?.grant.keys)
}
