//! State in a Google Cloud Storage object, locked by a second one.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use windlass_fetch::google::{Bucket, Sources};
use windlass_fetch::{Body, Client, Method, Renewed, Request, Retries};
use windlass_go::path::expand_home;
use windlass_provider::Block;
use windlass_state::StateError;
use windlass_value::{Type, Value};

use super::{Server, Service, site};
use crate::settings::{Settings, block, invalid};
use crate::site::Configured;
use crate::{Error, Kind, LockError, LockInfo, Surroundings};

pub const KIND: Kind = Kind { name: "gcs", schema, configure };

const SCOPE: &str = "https://www.googleapis.com/auth/devstorage.read_write";

fn schema() -> Block {
    let texts = "bucket prefix credentials access_token impersonate_service_account encryption_key
        kms_encryption_key storage_custom_endpoint universe_domain";
    block(&[(Type::String, texts), (Type::list(Type::String), "impersonate_service_account_delegates")])
}

struct Folder {
    client: Client,
    sources: Sources,
    endpoint: Option<String>,
    opened: Renewed<Bucket>,
    bucket: String,
    /// Empty, or with a slash at the end.
    prefix: String,
    /// The headers that carry the customer's own key.
    own_key: Vec<(String, String)>,
    kms_key: Option<String>,
}

/// Two settings are either a file's name or what it would hold.
fn contents(setting: String) -> Result<String, Error> {
    let path = expand_home(&setting);
    Ok(if path.exists() {
        std::fs::read_to_string(&path).map_err(StateError::file("read", &path))?
    } else {
        setting
    })
}

fn configure(given: &Value, around: &Surroundings) -> Configured {
    let given = Settings(given);
    let shared = |name: &str| {
        let upper = name.to_uppercase();
        given.text(name, &[&format!("GOOGLE_BACKEND_{upper}"), &format!("GOOGLE_{upper}")])
    };
    let delegates = given.texts("impersonate_service_account_delegates");
    let sources = Sources {
        token: given.text("access_token", &[]),
        credentials: shared("credentials").map(contents).transpose()?,
        impersonated: shared("impersonate_service_account").map(|account| (account, delegates)),
        universe: given.text("universe_domain", &["GOOGLE_BACKEND_UNIVERSE_DOMAIN"]),
    };
    let kms_key = given.text("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"]);
    let own_key = match given.text("encryption_key", &["GOOGLE_ENCRYPTION_KEY"]).map(contents).transpose()? {
        None => Vec::new(),
        Some(_) if kms_key.is_some() => {
            return Err(Error::Conflict("encryption_key", "kms_encryption_key"));
        }
        Some(key) => {
            let digest = Sha256::digest(
                BASE64_STANDARD.decode(key.trim()).map_err(|_| invalid("encryption_key", "in base64"))?,
            );
            let parts = [
                ("algorithm", "AES256"),
                ("key", key.trim()),
                ("key-sha256", &BASE64_STANDARD.encode(digest)),
            ];
            parts.map(|(name, value)| (format!("x-goog-encryption-{name}"), value.to_owned())).into()
        }
    };
    let prefix = given.text("prefix", &[]).unwrap_or_default();
    let prefix = windlass_go::path::clean(&format!("./{prefix}"));
    let folder = Folder {
        client: Client::default(),
        endpoint: shared("storage_custom_endpoint"),
        opened: Renewed::default(),
        bucket: given.required("bucket")?,
        prefix: if prefix == "." { String::new() } else { prefix + "/" },
        sources,
        own_key,
        kms_key,
    };
    site(Arc::new(folder), around)
}

impl Folder {
    async fn bucket(&self) -> Result<Arc<Bucket>, Error> {
        let open =
            Bucket::open_with(&self.client, &self.bucket, &self.sources, SCOPE, self.endpoint.as_deref());
        Ok(self.opened.get(open).await?)
    }

    /// `None` if the object is not there, or a condition on it does not hold.
    async fn ask(&self, request: Request) -> Result<Option<Body>, Error> {
        let answer = self.client.exchange(&request, Retries::default()).await?;
        if answer.is_success() {
            return Ok(Some(answer));
        }
        let (fault, text) =
            (answer.json::<Json>().unwrap_or_default(), String::from_utf8_lossy(&answer.bytes));
        // A missing bucket or a wrong endpoint gives 404 too. Emulators lack these words, but can list the bucket.
        let is_absent = answer.status == 404
            && (text.contains("No such object")
                || self.bucket().await?.list(&self.client, &self.prefix).await.is_ok());
        if is_absent
            || answer.status == 412
                && request.url().query().is_some_and(|it| it.contains("ifGenerationMatch"))
        {
            return Ok(None);
        }
        let line = text.lines().next().filter(|line| line.len() < 500).unwrap_or_default();
        Err(answer.refusal(fault["error"]["message"].as_str().unwrap_or(line)).into())
    }
}

impl Server for Arc<Folder> {
    fn workspace(&self, name: &str) -> Result<impl Service, Error> {
        let [state, lock] = ["tfstate", "tflock"].map(|suffix| format!("{}{name}.{suffix}", self.prefix));
        Ok(Objects { folder: self.clone(), state, lock })
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        let objects = self.bucket().await?.list(&self.client, &self.prefix).await?;
        let names = objects.iter().filter_map(|it| it.strip_prefix(&self.prefix)?.strip_suffix(".tfstate"));
        Ok(names.filter(|name| !name.contains('/')).map(String::from).collect())
    }
}

struct Objects {
    folder: Arc<Folder>,
    state: String,
    lock: String,
}

impl Objects {
    /// The lock, and its object's generation, which the peers take as its id.
    async fn holder(&self) -> Result<Option<(LockInfo, String)>, Error> {
        let request = self.folder.bucket().await?.object(&self.lock, None)?;
        let Some(answer) = self.folder.ask(request).await? else { return Ok(None) };
        let generation =
            answer.header("x-goog-generation").ok_or_else(|| answer.refusal("it names no generation"))?;
        Ok(Some((*LockInfo::parse(&answer.bytes).unwrap_or_default(), generation.to_owned())))
    }
}

fn held((holder, generation): (LockInfo, String)) -> LockError {
    LockError::Held(Some(Box::new(LockInfo { id: generation, ..holder })))
}

impl Service for Objects {
    fn name(&self) -> String {
        format!("gs://{}/{}", self.folder.bucket, self.state)
    }

    async fn read(&self) -> Result<Vec<u8>, Error> {
        let request = self.folder.bucket().await?.object(&self.state, None)?.headers(&self.folder.own_key);
        Ok(self.folder.ask(request).await?.map(|answer| answer.bytes).unwrap_or_default())
    }

    async fn write(&self, snapshot: &[u8], _: Option<&LockInfo>) -> Result<(), Error> {
        let request =
            self.folder.bucket().await?.upload(&self.state, snapshot)?.headers(&self.folder.own_key);
        let request = self.folder.kms_key.iter().fold(request, |it, key| it.query("kmsKeyName", key));
        let stored = self.folder.ask(request).await?;
        stored.map(drop).ok_or_else(|| Error::other(format!("there is no place for {}", self.name())))
    }

    async fn delete(&self, _: Option<&LockInfo>) -> Result<(), Error> {
        self.folder
            .ask(self.folder.bucket().await?.about(&self.state)?.method(Method::DELETE))
            .await
            .map(drop)
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let json =
            LockInfo { path: format!("gs://{}/{}", self.folder.bucket, self.lock), ..info.clone() }.json();
        let request = self.folder.bucket().await?.upload(&self.lock, json.as_bytes()).map_err(Error::from)?;
        if self.folder.ask(request.query("ifGenerationMatch", "0")).await?.is_some() {
            return Ok(());
        }
        match self.holder().await? {
            Some((holder, _)) if holder.id == info.id => Ok(()),
            other => Err(other.map_or(LockError::Held(None), held)),
        }
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some((holder, generation)) = self.holder().await? else { return Ok(()) };
        if info.id != holder.id && info.id != generation {
            return Err(held((holder, generation)));
        }
        let request = self.folder.bucket().await?.about(&self.lock).map_err(Error::from)?;
        self.folder.ask(request.query("ifGenerationMatch", &generation).method(Method::DELETE)).await?;
        Ok(())
    }
}
