//! State in an Azure blob, locked by a lease whose holder the blob's metadata names.

mod settings;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use windlass_fetch::azure::{Access, Cloud, Identity};
use windlass_fetch::{Body, Client, Method, Renewed, Request, Retries, percent_encode_path};

use super::{Server, Service, site};
use crate::settings::{Settings, invalid};
use crate::{DEFAULT_WORKSPACE, Error, Kind, LockError, LockInfo};

pub const KIND: Kind = Kind {
    name: "azurerm",
    schema: settings::schema,
    configure: |given, around| site(Arc::new(settings::container(Settings(given))?), around),
};

const HOLDER: &str = "x-ms-meta-terraformlockid";
const LEASE: &str = "x-ms-lease-id";

/// How to get in.
enum Entry {
    Key(String),
    Signature(String),
    Token(Identity),
    /// With the account's resource group.
    ListedKey(Identity, String),
}

struct Container {
    client: Client,
    environment: String,
    metadata_host: Option<String>,
    entry: Entry,
    /// Its URL, and what lets us in.
    opened: Renewed<(String, Access)>,
    account: String,
    name: String,
    key: String,
    keeps_snapshots: bool,
}

impl Container {
    async fn open(&self) -> Result<(String, Access), Error> {
        let Self { client, account, name, .. } = self;
        let cloud = match &self.metadata_host {
            Some(host) => Cloud::at(client, host).await?,
            None => Cloud::named(&self.environment)
                .ok_or_else(|| invalid("environment", "public, usgovernment or china"))?,
        };
        let access = match &self.entry {
            Entry::Key(key) => Access::Key(key.clone()),
            Entry::Signature(signature) => Access::Signature(signature.clone()),
            Entry::Token(identity) => identity.storage_token(client, &cloud).await?,
            Entry::ListedKey(identity, group) => {
                identity.storage_key(client, &cloud, [group, account]).await?
            }
        };
        Ok((format!("https://{account}.blob.{}/{name}", cloud.storage_suffix), access))
    }

    /// `None` if the service answers with one of the `expected` error codes.
    async fn ask(
        &self,
        path: &str,
        expected: &[&str],
        finish: impl FnOnce(Request) -> Request,
    ) -> Result<Option<Body>, Error> {
        let (url, access) = &*self.opened.get(self.open()).await?;
        let request = access.sign(finish(Request::new(&format!("{url}{path}"))?), &self.account)?;
        let answer = self.client.exchange(&request, Retries::default()).await?;
        match answer.header("x-ms-error-code").unwrap_or_default() {
            _ if answer.is_success() => Ok(Some(answer)),
            code if expected.contains(&code) => Ok(None),
            code => Err(answer.refusal(code).into()),
        }
    }
}

impl Server for Arc<Container> {
    fn workspace(&self, name: &str) -> Result<impl Service, Error> {
        let key =
            if name == DEFAULT_WORKSPACE { self.key.clone() } else { format!("{}env:{name}", self.key) };
        Ok(Blob { container: self.clone(), path: format!("/{}", percent_encode_path(&key)) })
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "PascalCase", default)]
        struct Element {
            blobs: Option<Box<Element>>,
            blob: Vec<Element>,
            name: String,
            next_marker: String,
        }
        let (prefix, mut names, mut marker) = (format!("{}env:", self.key), Vec::new(), None::<String>);
        loop {
            let list = |request: Request| {
                let request =
                    request.query("restype", "container").query("comp", "list").query("prefix", &prefix);
                marker.iter().fold(request, |it, marker| it.query("marker", marker))
            };
            let page: Element =
                self.ask("", &[], list).await?.map(|it| it.xml()).transpose()?.unwrap_or_default();
            let found =
                page.blobs.iter().flat_map(|it| &it.blob).filter_map(|it| it.name.strip_prefix(&prefix));
            names.extend(found.filter(|name| !name.contains('/')).map(String::from));
            if page.next_marker.is_empty() {
                return Ok(names);
            }
            marker = Some(page.next_marker);
        }
    }
}

struct Blob {
    container: Arc<Container>,
    path: String,
}

/// What says that someone else was quicker.
const RACES: &[&str] =
    &["ConditionNotMet", "BlobAlreadyExists", "LeaseIdMissing", "LeaseAlreadyPresent", "BlobNotFound"];

/// Each write replaces all metadata, so it has to repeat what is to stay.
fn metadata(properties: &Body, with_holder: bool) -> Vec<(String, String)> {
    let kept = properties
        .headers()
        .filter(|(name, _)| name.starts_with("x-ms-meta-") && (with_holder || *name != HOLDER));
    kept.map(|(name, value)| (name.into(), value.into())).collect()
}

fn is_leased(properties: &Body) -> bool {
    properties.header("x-ms-lease-status") == Some("locked")
}

fn holder(properties: &Body) -> Option<Box<LockInfo>> {
    LockInfo::parse(BASE64_STANDARD.decode(properties.header(HOLDER)?).ok()?)
}

fn leased(request: Request, lock: Option<&LockInfo>) -> Request {
    lock.into_iter().fold(request, |it, lock| it.header(LEASE, &lock.id))
}

fn unchanged_since(request: Request, seen: &Body) -> Request {
    request.header("if-match", seen.header("etag").unwrap_or_default())
}

fn action(request: Request, name: &str) -> Request {
    request.query("comp", name).body(Method::PUT, "")
}

fn upload(request: Request, json: &[u8]) -> Request {
    request
        .header("x-ms-blob-type", "BlockBlob")
        .header("content-type", "application/json")
        .body(Method::PUT, json)
}

impl Blob {
    async fn ask(
        &self,
        expected: &[&str],
        finish: impl FnOnce(Request) -> Request,
    ) -> Result<Option<Body>, Error> {
        self.container.ask(&self.path, expected, finish).await
    }

    async fn properties(&self) -> Result<Option<Body>, Error> {
        self.ask(&["BlobNotFound"], |it| it.method(Method::HEAD)).await
    }

    /// The holder is named before the lease is taken, so that no kill leaves a lease of nobody's.
    async fn try_lease(&self, info: &LockInfo, seen: &Body) -> Result<bool, Error> {
        let name = |it| {
            let request = unchanged_since(action(it, "metadata"), seen).headers(&metadata(seen, false));
            request
                .header(HOLDER, BASE64_STANDARD.encode(LockInfo { path: self.name(), ..info.clone() }.json()))
        };
        let Some(named) = self.ask(RACES, name).await? else { return Ok(false) };
        let acquire = |it| {
            let request = unchanged_since(action(it, "lease"), &named).header("x-ms-lease-action", "acquire");
            request.header("x-ms-lease-duration", "-1").header("x-ms-proposed-lease-id", &info.id)
        };
        Ok(self.ask(RACES, acquire).await?.is_some())
    }
}

impl Service for Blob {
    fn name(&self) -> String {
        format!("azurerm {}/{}{}", self.container.account, self.container.name, self.path)
    }

    async fn read(&self) -> Result<Vec<u8>, Error> {
        Ok(self.ask(&["BlobNotFound"], |it| it).await?.map(|answer| answer.bytes).unwrap_or_default())
    }

    async fn write(&self, snapshot: &[u8], lock: Option<&LockInfo>) -> Result<(), Error> {
        if self.container.keeps_snapshots {
            self.ask(&["BlobNotFound"], |it| leased(action(it, "snapshot"), lock)).await?;
        }
        let kept = self.properties().await?.map(|it| metadata(&it, true)).unwrap_or_default();
        self.ask(&[], |it| leased(upload(it, snapshot), lock).headers(&kept)).await.map(drop)
    }

    async fn delete(&self, lock: Option<&LockInfo>) -> Result<(), Error> {
        self.ask(&["BlobNotFound"], |it| leased(it.method(Method::DELETE), lock)).await.map(drop)
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        // One round may make the blob, one may lose a race, and one learns who won it.
        for _ in 0..3 {
            match self.properties().await? {
                None => drop(self.ask(RACES, |it| upload(it, &[]).header("if-none-match", "*")).await?),
                Some(seen) if is_leased(&seen) => return info.unless_held_by(holder(&seen)),
                Some(seen) if self.try_lease(info, &seen).await? => return Ok(()),
                Some(_) => {}
            }
        }
        Err(LockError::Held(None))
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some(seen) = self.properties().await?.filter(is_leased) else { return Ok(()) };
        let release = |it| leased(action(it, "lease"), Some(info)).header("x-ms-lease-action", "release");
        if self.ask(&["LeaseIdMismatchWithLeaseOperation"], release).await?.is_none() {
            return Err(LockError::Held(holder(&seen)));
        }
        self.ask(RACES, |it| unchanged_since(action(it, "metadata"), &seen).headers(&metadata(&seen, false)))
            .await?;
        Ok(())
    }
}
