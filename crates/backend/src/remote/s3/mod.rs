//! State in an S3 object, locked by a second object, by a DynamoDB item, or by both.

mod settings;
mod table;

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use sha2::Sha256;
use windlass_fetch::aws::{self, Bucket, Fault};
use windlass_fetch::{Body, Client, Method, Renewed, Request, Retries};

use self::table::Table;
use super::{Server, Service, site};
use crate::settings::Settings;
use crate::{DEFAULT_WORKSPACE, Error, Kind, LockError, LockInfo};

pub const KIND: Kind = Kind {
    name: "s3",
    schema: settings::schema,
    configure: |given, around| site(Arc::new(settings::account(Settings(given))?), around),
};

/// A read without the lock can fall between another run's write of the object and of its digest.
const DIGEST_PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_secs(1), Duration::from_secs(3)];

type Headers = Vec<(String, String)>;

struct Account {
    client: Client,
    retries: Retries,
    sources: aws::Sources,
    allowed: Vec<String>,
    forbidden: Vec<String>,
    opened: Renewed<Bucket>,
    url: String,
    region: String,
    bucket: String,
    key: String,
    /// Of the keys of other workspaces. Empty, or with a slash at the end.
    prefix: String,
    table: Option<String>,
    tables_url: String,
    uses_lock_file: bool,
    sends_checksum: bool,
    to_read: Headers,
    to_write_state: Headers,
    to_write_lock: Headers,
}

impl Account {
    async fn bucket(&self) -> Result<Arc<Bucket>, Error> {
        let open = async {
            let keys = aws::find_keys(&self.client, &self.sources).await?;
            if !self.allowed.is_empty() || !self.forbidden.is_empty() {
                let id = aws::account_id(&self.client, &self.sources, &keys).await?;
                if self.forbidden.contains(&id) || !(self.allowed.is_empty() || self.allowed.contains(&id)) {
                    return Err(Error::other(format!("the backend does not allow the AWS account {id}")));
                }
            }
            Ok(Bucket { url: self.url.clone(), region: self.region.clone(), keys })
        };
        self.opened.get(open).await
    }

    fn table(&self) -> Option<Table<'_>> {
        Some(Table { account: self, name: self.table.as_ref()? })
    }

    async fn ask(&self, key: &str, finish: impl FnOnce(Request) -> Request) -> Result<Body, Error> {
        let bucket = self.bucket().await?;
        Ok(self.client.exchange(&bucket.sign(finish(bucket.unsigned(key)?)), self.retries).await?)
    }

    async fn get(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        let answer = self.ask(key, |it| it.headers(&self.to_read)).await?;
        if answer.status == 404 && Fault::of(&answer).code == "NoSuchKey" {
            return Ok(None);
        }
        Ok(Some(Fault::check(answer)?.bytes))
    }

    async fn put(&self, key: &str, json: &[u8], headers: &[(String, String)]) -> Result<Body, Error> {
        let (name, digest) = match self.sends_checksum {
            true => ("x-amz-checksum-sha256", BASE64_STANDARD.encode(Sha256::digest(json))),
            false => ("content-md5", BASE64_STANDARD.encode(Md5::digest(json))),
        };
        let finish = |request: Request| {
            let request = request.headers(headers).header(name, digest);
            request.header("content-type", "application/json").body(Method::PUT, json)
        };
        self.ask(key, finish).await
    }

    async fn delete(&self, key: &str) -> Result<(), Error> {
        Ok(Fault::check(self.ask(key, |it| it.method(Method::DELETE)).await?).map(drop)?)
    }
}

impl Server for Arc<Account> {
    fn workspace(&self, name: &str) -> Result<impl Service, Error> {
        let key = match name {
            DEFAULT_WORKSPACE => self.key.clone(),
            _ => format!("{}{name}/{}", self.prefix, self.key),
        };
        let item = format!("{}/{key}", self.bucket);
        Ok(Object {
            account: self.clone(),
            lock_key: format!("{key}.tflock"),
            digest_item: format!("{item}-md5"),
            key,
            item,
        })
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        let keys = match self.bucket().await?.list(&self.client, &self.prefix).await {
            // A role may be allowed the default workspace alone.
            Err(error) if error.status() == Some(403) && self.get(&self.key).await.is_ok() => Vec::new(),
            listed => listed?,
        };
        let parts = keys.iter().filter_map(|key| key.strip_prefix(&self.prefix)?.split_once('/'));
        Ok(parts.filter(|(_, rest)| *rest == self.key).map(|(name, _)| name.to_owned()).collect())
    }
}

struct Object {
    account: Arc<Account>,
    key: String,
    lock_key: String,
    /// The ids in the table of the lock and of the digest.
    item: String,
    digest_item: String,
}

impl Object {
    async fn lock_file(&self, info: &LockInfo) -> Result<(), LockError> {
        let headers = [&self.account.to_write_lock[..], &[("if-none-match".into(), "*".into())]].concat();
        let answer = self.account.put(&self.lock_key, info.json().as_bytes(), &headers).await?;
        if matches!(answer.status, 409 | 412) {
            return info.unless_held_by(self.account.get(&self.lock_key).await?.and_then(LockInfo::parse));
        }
        Ok(Fault::check(answer).map(drop).map_err(Error::from)?)
    }

    async fn unlock_file(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some(stored) = self.account.get(&self.lock_key).await? else { return Ok(()) };
        info.unless_held_by(LockInfo::parse(stored))?;
        Ok(self.account.delete(&self.lock_key).await?)
    }

    async fn lock_item(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some(table) = self.account.table() else { return Ok(()) };
        if table.put(&self.item, ("Info", &info.json()), true).await? {
            return Ok(());
        }
        info.unless_held_by(table.get(&self.item, "Info").await?.and_then(LockInfo::parse))
    }

    async fn unlock_item(&self, info: &LockInfo) -> Result<(), LockError> {
        let Some(table) = self.account.table() else { return Ok(()) };
        let Some(stored) = table.get(&self.item, "Info").await? else { return Ok(()) };
        info.unless_held_by(LockInfo::parse(&stored))?;
        Ok(table.delete(&self.item, Some(&stored)).await?)
    }
}

impl Service for Object {
    fn name(&self) -> String {
        format!("s3 {}/{}", self.account.url, self.key)
    }

    async fn read(&self) -> Result<Vec<u8>, Error> {
        let mut pauses = DIGEST_PAUSES.into_iter();
        loop {
            let Some(table) = self.account.table() else {
                return self.account.get(&self.key).await.map(Option::unwrap_or_default);
            };
            let (bytes, expected) =
                tokio::try_join!(self.account.get(&self.key), table.get(&self.digest_item, "Digest"))?;
            let bytes = bytes.unwrap_or_default();
            let actual = hex::encode(Md5::digest(&bytes));
            if expected.is_none_or(|it| it.len() != actual.len() || it.eq_ignore_ascii_case(&actual)) {
                return Ok(bytes);
            }
            let differs = format!(
                "the state in S3 is not the one whose digest DynamoDB holds. Once you have checked that it is \
                 the right one, delete the item {:?} from the table {}",
                self.digest_item, table.name
            );
            tokio::time::sleep(pauses.next().ok_or_else(|| Error::other(differs))?).await;
        }
    }

    /// The old digest goes first. Every engine accepts a state with none, so no kill leaves the two at odds.
    async fn write(&self, snapshot: &[u8], _: Option<&LockInfo>) -> Result<(), Error> {
        let table = self.account.table();
        if let Some(table) = &table {
            table.delete(&self.digest_item, None).await?;
        }
        Fault::check(self.account.put(&self.key, snapshot, &self.account.to_write_state).await?)?;
        if let Some(table) = &table {
            table.put(&self.digest_item, ("Digest", &hex::encode(Md5::digest(snapshot))), false).await?;
        }
        Ok(())
    }

    async fn delete(&self, _: Option<&LockInfo>) -> Result<(), Error> {
        if let Some(table) = self.account.table() {
            table.delete(&self.digest_item, None).await?;
        }
        self.account.delete(&self.key).await
    }

    async fn lock(&self, info: &LockInfo) -> Result<(), LockError> {
        let info = &LockInfo { path: self.item.clone(), ..info.clone() };
        if !self.account.uses_lock_file {
            return self.lock_item(info).await;
        }
        self.lock_file(info).await?;
        let outcome = self.lock_item(info).await;
        if outcome.is_err() {
            self.unlock_file(info).await?;
        }
        outcome
    }

    async fn unlock(&self, info: &LockInfo) -> Result<(), LockError> {
        let outcome = self.unlock_item(info).await;
        if self.account.uses_lock_file { self.unlock_file(info).await.and(outcome) } else { outcome }
    }
}
