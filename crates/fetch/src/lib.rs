//! HTTP, OCI, cloud credentials, the download cache and safe unpacking.

pub mod aws;
pub mod azure;
mod cache;
mod client;
mod error;
pub mod google;
mod jwt;
pub mod oci;
mod renewed;
mod request;
pub mod signature;
pub mod unpack;

pub use cache::{CACHE_VARIABLE, Cache};
pub use client::{Body, Client, Progress, Proxies, Retries, Tls, Validators};
pub use error::Error;
pub use renewed::Renewed;
pub use request::{Credentials, Request, without_secrets};
pub use reqwest::{Method, Url};

/// Makes text safe as one segment of a path or one value of a query.
pub fn percent_encode(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

/// Like [`percent_encode`], and keeps slashes.
pub fn percent_encode_path(path: &str) -> String {
    path.split('/').map(percent_encode).collect::<Vec<_>>().join("/")
}

/// A secret that is kept in a file of its own.
pub fn read_token(path: &str) -> Result<String, Error> {
    Ok(std::fs::read_to_string(path).map_err(Error::file(path.as_ref()))?.trim().to_owned())
}

pub fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
