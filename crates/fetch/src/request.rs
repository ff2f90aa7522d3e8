use std::fmt;

use reqwest::Url;

use crate::Error;

const DEFAULT_LIMIT: u64 = 512 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Credentials {
    Basic { username: String, password: String },
    Bearer(String),
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credentials(hidden)")
    }
}

/// What to fetch, and with which credentials.
#[derive(Clone)]
pub struct Request {
    pub(crate) url: Url,
    pub(crate) limit: u64,
    pub(crate) accept: Option<&'static str>,
    /// A URL-encoded body, which makes the request a POST.
    pub(crate) form: Option<String>,
    credentials: Option<(Url, Credentials)>,
}

impl Request {
    /// A request whose answer may hold up to 512 MiB.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url).map_err(|error| Error::BadUrl(error.to_string()))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::BadUrl(format!("its scheme is {:?}", url.scheme())));
        }
        Ok(Self { url, limit: DEFAULT_LIMIT, accept: None, form: None, credentials: None })
    }

    /// Sends `credentials` to the scheme, host and port of `owner`, and nowhere else, redirects included.
    pub fn credentials(mut self, owner: &Url, credentials: Credentials) -> Self {
        self.credentials = Some((owner.clone(), credentials));
        self
    }

    /// Refuses an answer of more than `bytes`.
    pub fn limit(mut self, bytes: u64) -> Self {
        self.limit = bytes;
        self
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn credentials_for(&self, target: &Url) -> Option<&Credentials> {
        let (owner, credentials) = self.credentials.as_ref()?;
        (owner.origin() == target.origin()).then_some(credentials)
    }
}

/// The address without the parts that can hold a secret.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
