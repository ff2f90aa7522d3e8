//! HTTP, OCI, cloud credentials, the download cache and safe unpacking.

pub mod aws;
mod cache;
mod client;
mod error;
pub mod google;
pub mod oci;
mod request;
pub mod signature;
pub mod unpack;

pub use cache::{CACHE_VARIABLE, Cache};
pub use client::{Body, Client, Progress, Tls, Validators};
pub use error::Error;
pub use request::{Credentials, Request};
pub use reqwest::{Method, Url};

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Makes text safe as one segment of a path or one value of a query.
pub fn percent_encode(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

pub fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
