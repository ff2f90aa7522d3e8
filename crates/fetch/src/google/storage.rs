use serde::Deserialize;

use super::find_token;
use crate::{Client, Error, Request, percent_encode, variable};

const READ_ONLY: &str = "https://www.googleapis.com/auth/devstorage.read_only";

pub struct Bucket {
    /// Of the collection of objects.
    url: String,
    token: Option<String>,
}

impl Bucket {
    /// Opens a bucket for reading, at `STORAGE_EMULATOR_HOST` if that is set.
    pub async fn open(client: &Client, name: &str) -> Result<Self, Error> {
        let emulator = variable("STORAGE_EMULATOR_HOST");
        let token = match find_token(client, READ_ONLY).await {
            Err(Error::Credentials { .. }) if emulator.is_some() => None,
            token => Some(token?),
        };
        let base = emulator.unwrap_or_else(|| "https://storage.googleapis.com".into());
        let scheme = if base.contains("://") { "" } else { "http://" };
        let url = format!("{scheme}{}/storage/v1/b/{}/o", base.trim_end_matches('/'), percent_encode(name));
        Ok(Self { url, token })
    }

    /// A request for an object's content, or for one generation of it.
    pub fn object(&self, name: &str, generation: Option<&str>) -> Result<Request, Error> {
        let request = self.request(&format!("/{}", percent_encode(name)))?.query("alt", "media");
        Ok(generation.into_iter().fold(request, |it, generation| it.query("generation", generation)))
    }

    /// The names that start with `prefix`.
    pub async fn list(&self, client: &Client, prefix: &str) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            #[serde(default)]
            items: Vec<Object>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        struct Object {
            name: String,
        }
        let first = self.request("")?.query("prefix", prefix);
        let (mut names, mut request) = (Vec::new(), first.clone());
        loop {
            let page: Page = client.get_json(&request).await?;
            names.extend(page.items.into_iter().map(|object| object.name));
            let Some(token) = page.next_page_token.filter(|it| !it.is_empty()) else { return Ok(names) };
            request = first.clone().query("pageToken", &token);
        }
    }

    fn request(&self, path: &str) -> Result<Request, Error> {
        let request = Request::new(&format!("{}{path}", self.url))?;
        Ok(self.token.iter().fold(request, |it, token| it.header("authorization", format!("Bearer {token}"))))
    }
}
