use serde::Deserialize;

use super::{Fault, Keys};
use crate::{Client, Error, Request, Retries, percent_encode_path};

pub struct Bucket {
    /// With the bucket's name in its host or its path, and no slash at the end.
    pub url: String,
    pub region: String,
    pub keys: Keys,
}

impl Bucket {
    /// A signed request for an object, or for one version of it.
    pub fn object(&self, key: &str, version: Option<&str>) -> Result<Request, Error> {
        let request = self.unsigned(key)?;
        Ok(self.sign(version.into_iter().fold(request, |it, version| it.query("versionId", version))))
    }

    pub fn unsigned(&self, key: &str) -> Result<Request, Error> {
        Request::new(&format!("{}/{}", self.url, percent_encode_path(key)))
    }

    /// The keys that start with `prefix`.
    pub async fn list(&self, client: &Client, prefix: &str) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Page {
            #[serde(default)]
            contents: Vec<Object>,
            next_continuation_token: Option<String>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Object {
            key: String,
        }
        let first = Request::new(&self.url)?.query("list-type", "2").query("prefix", prefix);
        let (mut keys, mut request) = (Vec::new(), first.clone());
        loop {
            let page: Page =
                Fault::check(client.exchange(&self.sign(request), Retries::default()).await?)?.xml()?;
            keys.extend(page.contents.into_iter().map(|object| object.key));
            let Some(token) = page.next_continuation_token.filter(|it| !it.is_empty()) else {
                return Ok(keys);
            };
            request = first.clone().query("continuation-token", &token);
        }
    }

    pub fn sign(&self, request: Request) -> Request {
        self.keys.sign(request, "s3", &self.region)
    }
}
