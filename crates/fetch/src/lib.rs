//! HTTP, the download cache and safe unpacking.

mod cache;
mod client;
mod error;
pub mod oci;
mod request;
pub mod unpack;

pub use cache::{CACHE_VARIABLE, Cache};
pub use client::{Body, Client, Progress, Tls, Validators};
pub use error::Error;
pub use request::{Credentials, Request};
pub use reqwest::Url;
