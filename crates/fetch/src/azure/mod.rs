//! Azure's clouds, their credentials, and signing requests to storage.

mod identity;
mod sign;

use serde_json::Value as Json;

pub use self::identity::Identity;
pub use self::sign::Access;
use crate::{Client, Error, Request};

pub struct Cloud {
    /// Where tokens come from.
    login: String,
    manager: String,
    /// What a token for the resource manager is for.
    audience: String,
    pub storage_suffix: String,
}

fn unusable(problem: impl Into<String>) -> Error {
    Error::Credentials { cloud: "Azure", problem: problem.into() }
}

impl Cloud {
    pub fn named(name: &str) -> Option<Self> {
        let (login, manager, storage) = match name {
            "public" | "global" | "canary" => ("microsoftonline.com", "azure.com", "windows.net"),
            "usgovernment" | "usgovernmentl4" | "usgovernmentl5" | "dod" => {
                ("microsoftonline.us", "usgovcloudapi.net", "usgovcloudapi.net")
            }
            "china" => ("chinacloudapi.cn", "chinacloudapi.cn", "chinacloudapi.cn"),
            _ => return None,
        };
        Some(Self {
            login: format!("https://login.{login}"),
            manager: format!("https://management.{manager}"),
            audience: format!("https://management.core.{storage}/"),
            storage_suffix: format!("core.{storage}"),
        })
    }

    /// The cloud that a host describes.
    pub async fn at(client: &Client, host: &str) -> Result<Self, Error> {
        let request = Request::new(&format!("https://{host}/metadata/endpoints?api-version=2023-11-01"))?;
        let described: Json = client.get_json(&request).await?;
        let field = |pointer| {
            let found = described.pointer(pointer).and_then(Json::as_str).map(String::from);
            found.ok_or_else(|| Error::BadAnswer { url: request.to_string(), format: "list of endpoints" })
        };
        Ok(Self {
            login: field("/authentication/loginEndpoint")?.trim_end_matches('/').into(),
            manager: field("/resourceManager")?.trim_end_matches('/').into(),
            audience: field("/authentication/audiences/0")?,
            storage_suffix: field("/suffixes/storage")?,
        })
    }
}
