//! AWS credentials, request signing, and S3.

mod chain;
mod profile;
mod s3;
mod sign;
mod sts;

use serde::Deserialize;
use windlass_system::variable;

pub use self::chain::{Sources, find_keys};
pub use self::s3::Bucket;
pub use self::sts::{Role, WebToken, account_id};
use crate::{Body, Error};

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

/// Where the services are.
#[derive(Clone, Default)]
pub struct Region {
    pub name: String,
    pub is_fips: bool,
    pub is_dual_stack: bool,
}

impl Region {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The address of a service, unless `AWS_ENDPOINT_URL_<SERVICE>` or `AWS_ENDPOINT_URL` gives another.
    pub fn endpoint(&self, service: &str, host: &str) -> Result<String, Error> {
        let region = &self.name;
        if !region.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') {
            return Err(unusable(format!("{region:?} is not a region")));
        }
        let own = variable(&format!("AWS_ENDPOINT_URL_{service}"));
        if let Some(chosen) = own.or_else(|| variable("AWS_ENDPOINT_URL")) {
            return Ok(chosen.trim_end_matches('/').into());
        }
        let (usual, dual) = match region.split('-').next() {
            Some("cn") => ("amazonaws.com.cn", "api.amazonwebservices.com.cn"),
            Some("eusc") => ("amazonaws.eu", "api.amazonwebservices.eu"),
            _ => ("amazonaws.com", "api.aws"),
        };
        // In GovCloud the usual addresses of these two are the certified ones.
        let is_certified = region.starts_with("us-gov-") && host != "s3" && !self.is_dual_stack;
        let fips = if self.is_fips && !is_certified { "-fips" } else { "" };
        Ok(match (self.is_dual_stack, host) {
            (false, _) => format!("https://{host}{fips}.{region}.{usual}"),
            (true, "s3") => format!("https://s3{fips}.dualstack.{region}.{usual}"),
            (true, _) => format!("https://{host}{fips}.{region}.{dual}"),
        })
    }
}

/// The code and the message in an error from S3 or STS.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Fault {
    pub code: String,
    message: String,
    /// STS puts the two a level down.
    error: Option<Box<Fault>>,
}

impl Fault {
    pub fn of(answer: &Body) -> Self {
        let outer: Self = answer.xml().unwrap_or_default();
        if let Some(inner) = outer.error { *inner } else { outer }
    }

    pub fn check(answer: Body) -> Result<Body, Error> {
        if answer.is_success() {
            return Ok(answer);
        }
        let Self { code, message, .. } = Self::of(&answer);
        Err(answer.refusal(format!("{code}. {message}").trim_matches([' ', '.'])))
    }
}
