//! AWS credentials, request signing, and reading from S3.

mod chain;
mod profile;
mod s3;
mod sign;
mod sts;

use serde::Deserialize;

pub use self::chain::find_keys;
pub use self::s3::Bucket;
use crate::{Error, variable};

/// The aliases cover each service's spelling.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Keys {
    #[serde(alias = "accessKeyId")]
    pub access_key_id: String,
    #[serde(alias = "secretAccessKey")]
    pub secret_access_key: String,
    #[serde(alias = "sessionToken", alias = "Token")]
    pub session_token: Option<String>,
}

fn unusable(problem: impl Into<String>) -> Error {
    Error::Credentials { cloud: "AWS", problem: problem.into() }
}

/// The address of a service, unless `AWS_ENDPOINT_URL_<SERVICE>` or `AWS_ENDPOINT_URL` gives another.
fn endpoint(service: &str, host: &str, region: &str) -> Result<String, Error> {
    if !region.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') {
        return Err(unusable(format!("{region:?} is not a region")));
    }
    let chosen = variable(&format!("AWS_ENDPOINT_URL_{service}")).or_else(|| variable("AWS_ENDPOINT_URL"));
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    Ok(chosen
        .map_or_else(|| format!("https://{host}.{region}.{domain}"), |it| it.trim_end_matches('/').into()))
}

fn read_token(path: &str) -> Result<String, Error> {
    Ok(std::fs::read_to_string(path).map_err(Error::file(path.as_ref()))?.trim().to_owned())
}
