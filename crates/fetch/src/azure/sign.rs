//! The three ways to be let into a storage account.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;

use super::unusable;
use crate::{Error, Request};

const API_VERSION: &str = "2020-10-02";
/// In the order in which a signature covers them.
const STANDARD_HEADERS: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

pub enum Access {
    /// The account's own key, in Base64.
    Key(String),
    /// A shared access signature, which is a query.
    Signature(String),
    Token(String),
}

impl Access {
    /// Authorises a finished request.
    pub fn sign(&self, request: Request, account: &str) -> Result<Request, Error> {
        let now = Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let mut request = request.header("x-ms-version", API_VERSION).header("x-ms-date", now);
        let authorization = match self {
            Self::Signature(signature) => {
                let parts = request.url.query().into_iter().chain([signature.trim_start_matches('?')]);
                let query = parts.collect::<Vec<_>>().join("&");
                request.url.set_query(Some(&query));
                return Ok(request);
            }
            Self::Token(token) => format!("Bearer {token}"),
            Self::Key(key) => {
                let key =
                    BASE64_STANDARD.decode(key).map_err(|_| unusable("the access key is not Base64"))?;
                let statement = statement(&request, account);
                let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), statement.as_bytes());
                format!("SharedKey {account}:{}", BASE64_STANDARD.encode(signature))
            }
        };
        Ok(request.header("authorization", authorization))
    }
}

fn statement(request: &Request, account: &str) -> String {
    let mut headers = request.headers.clone();
    let length = request.body.as_ref().map(Vec::len).filter(|length| *length > 0);
    headers.extend(length.map(|length| ("content-length".into(), length.to_string())));
    // The service puts an underscore before a digit.
    headers.sort_by_key(|(name, _)| name.replace('_', "!"));
    let standard = |wanted| headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
    let mut query: Vec<_> = request.url.query_pairs().collect();
    query.sort();

    let mut lines = vec![request.method.to_string()];
    lines.extend(STANDARD_HEADERS.map(|name| standard(name).unwrap_or_default()));
    let own = headers.iter().filter(|(name, _)| name.starts_with("x-ms-"));
    lines.extend(own.map(|(name, value)| format!("{name}:{}", value.trim())));
    lines.push(format!("/{account}{}", request.url.path()));
    lines.extend(query.iter().map(|(name, value)| format!("{name}:{value}")));
    lines.join("\n")
}
