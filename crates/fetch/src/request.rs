use std::fmt;

use reqwest::{Method, Url};

use crate::{Error, percent_encode};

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

    pub(crate) method: Method,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Option<Vec<u8>>,
    credentials: Option<(Url, Credentials)>,
}

impl Request {
    /// A request whose answer may hold up to 512 MiB.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url = Url::parse(url).map_err(|error| Error::BadUrl(error.to_string()))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::BadUrl(format!("its scheme is {:?}", url.scheme())));
        }
        Ok(Self {
            url,
            limit: DEFAULT_LIMIT,
            accept: None,

            method: Method::GET,
            headers: Vec::new(),
            body: None,
            credentials: None,
        })
    }

    /// Sends `credentials` to the scheme, host and port of `owner`, and nowhere else, redirects included.
    pub fn credentials(mut self, owner: &Url, credentials: Credentials) -> Self {
        self.credentials = Some((owner.clone(), credentials));
        self
    }

    /// Adds a header. Like credentials, it does not follow a redirect to another host.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Sends a body. A request that fails in passing is sent again, so it must be safe to repeat.
    pub fn body(self, method: Method, body: impl Into<Vec<u8>>) -> Self {
        Self { method, body: Some(body.into()), ..self }
    }

    /// For a request with no body.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    pub fn headers<'a>(self, headers: impl IntoIterator<Item = &'a (String, String)>) -> Self {
        headers.into_iter().fold(self, |request, (name, value)| request.header(name, value))
    }

    pub fn form(self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let field = |(name, value): &(_, _)| {
            format!("{}={}", AsRef::<str>::as_ref(name), percent_encode(AsRef::<str>::as_ref(value)))
        };
        let fields: Vec<_> = fields.iter().map(field).collect();
        self.header("content-type", "application/x-www-form-urlencoded").body(Method::POST, fields.join("&"))
    }

    /// Adds a field to the query.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let before =
            self.url.query().filter(|it| !it.is_empty()).map(|it| format!("{it}&")).unwrap_or_default();
        self.url.set_query(Some(&format!("{before}{name}={}", percent_encode(value))));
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
pub fn without_secrets(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), url.authority().rsplit('@').next().unwrap_or_default(), url.path())
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_secrets(&self.url))
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
