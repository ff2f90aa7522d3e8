use serde::Deserialize;
use windlass_system::variable;

use super::{Sources, find_token};
use crate::{Client, Error, Method, Request, percent_encode};

const READ_ONLY: &str = "https://www.googleapis.com/auth/devstorage.read_only";

pub struct Bucket {
    /// With no path.
    origin: String,
    /// Of the collection of objects.
    path: String,
    token: Option<String>,
}

impl Bucket {
    /// Opens a bucket for reading.
    pub async fn open(client: &Client, name: &str) -> Result<Self, Error> {
        Self::open_with(client, name, &Sources::default(), READ_ONLY, None).await
    }

    /// Without an `endpoint`, the bucket is at `STORAGE_EMULATOR_HOST` if that is set.
    pub async fn open_with(
        client: &Client,
        name: &str,
        sources: &Sources,
        scope: &str,
        endpoint: Option<&str>,
    ) -> Result<Self, Error> {
        let emulator = variable("STORAGE_EMULATOR_HOST");
        let token = match find_token(client, sources, scope).await {
            Err(Error::Credentials { .. }) if emulator.is_some() => None,
            token => Some(token?),
        };
        let emulator = emulator.map(|it| if it.contains("://") { it } else { format!("http://{it}") });
        let base = endpoint.map(String::from).or(emulator);
        let base = base.unwrap_or_else(|| format!("https://storage.{}", sources.domain()));
        let origin = Request::new(&base)?.url.origin().ascii_serialization();
        Ok(Self { origin, path: format!("/storage/v1/b/{}/o", percent_encode(name)), token })
    }

    /// A request for what is known about an object.
    pub fn about(&self, name: &str) -> Result<Request, Error> {
        self.request(&format!("{}/{}", self.path, percent_encode(name)))
    }

    pub fn upload(&self, name: &str, json: &[u8]) -> Result<Request, Error> {
        let request = self.request(&format!("/upload{}", self.path))?.query("uploadType", "media");
        Ok(request.query("name", name).header("content-type", "application/json").body(Method::POST, json))
    }

    /// A request for an object's content, or for one generation of it.
    pub fn object(&self, name: &str, generation: Option<&str>) -> Result<Request, Error> {
        let request = self.about(name)?.query("alt", "media");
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
        let first = self.request(&self.path)?.query("prefix", prefix);
        let (mut names, mut request) = (Vec::new(), first.clone());
        loop {
            let page: Page = client.get_json(&request).await?;
            names.extend(page.items.into_iter().map(|object| object.name));
            let Some(token) = page.next_page_token.filter(|it| !it.is_empty()) else { return Ok(names) };
            request = first.clone().query("pageToken", &token);
        }
    }

    fn request(&self, path: &str) -> Result<Request, Error> {
        let request = Request::new(&format!("{}{path}", self.origin))?;
        Ok(self.token.iter().fold(request, |it, token| it.header("authorization", format!("Bearer {token}"))))
    }
}
