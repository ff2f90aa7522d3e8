//! An answer that has been read whole.

use reqwest::Url;
use reqwest::header::{self, HeaderMap, HeaderName};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::request::without_secrets;

/// What lets a server say that a stored answer is still current.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

#[derive(Debug)]
pub struct Body {
    pub status: u16,
    pub bytes: Vec<u8>,
    pub validators: Validators,
    /// Where the answer came from, after redirects.
    pub url: Url,
    headers: HeaderMap,
}

impl Body {
    pub(super) fn new(status: u16, (url, headers): (Url, HeaderMap), bytes: Vec<u8>) -> Self {
        let etag = header_text(&headers, header::ETAG);
        let last_modified = header_text(&headers, header::LAST_MODIFIED);
        Self { status, bytes, validators: Validators { etag, last_modified }, url, headers }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Those whose values are text, by lower-case name.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
    }

    /// The error for an answer that is not one of those expected. `reason` is the server's.
    pub fn refusal(&self, reason: &str) -> Error {
        Error::Refused { url: without_secrets(&self.url), status: self.status, reason: reason.to_owned() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // The parser's own message can quote the answer, which can hold a token.
        serde_json::from_slice(&self.bytes).map_err(|_| self.unexpected("JSON"))
    }

    pub fn xml<T: DeserializeOwned>(&self) -> Result<T, Error> {
        quick_xml::de::from_reader(self.bytes.as_slice()).map_err(|_| self.unexpected("XML"))
    }

    fn unexpected(&self, format: &'static str) -> Error {
        Error::BadAnswer { url: without_secrets(&self.url), format }
    }
}

pub(super) fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    Some(headers.get(name)?.to_str().ok()?.to_owned())
}
