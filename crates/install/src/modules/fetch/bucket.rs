//! Modules in S3 and Google Cloud Storage: one archive, or every object below a prefix.

use std::path::Path;

use futures::{StreamExt, TryStreamExt, stream};
use windlass_fetch::aws::{self, Keys};
use windlass_fetch::{Request, google, percent_encode, unpack};
use windlass_system::files::Readers;

use super::Address;
use crate::hosts::host_of;
use crate::{Error, Hosts, PARALLEL_DOWNLOADS, files};

pub struct Bucket {
    store: Store,
    key: String,
    version: Option<String>,
}

enum Store {
    S3(aws::Bucket),
    Gcs(google::Bucket),
}

impl Bucket {
    pub(super) async fn open(hosts: &Hosts, kind: &str, mut address: Address) -> Result<Self, Error> {
        let path = address.path();
        if kind == "gcs" {
            let is_google = address.0.host_str().is_some_and(|host| host.ends_with(".googleapis.com"));
            let (true, ["", "storage", _, bucket, key]) =
                (is_google, &path.splitn(5, '/').collect::<Vec<_>>()[..])
            else {
                return Err(Error::BadSource(
                    "write it as gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH".into(),
                ));
            };
            let store = Store::Gcs(google::Bucket::open(&hosts.client, bucket).await?);
            return Ok(Self { store, key: (*key).into(), version: address.0.fragment().map(String::from) });
        }

        let (region, has_bucket_in_host) = read_s3_host(&host_of(&address.0));
        let region = region.or(address.take("region")).unwrap_or_else(|| "us-east-1".into());
        let (origin, path) = (address.0.origin().ascii_serialization(), path.trim_start_matches('/'));
        let (url, key) = match path.split_once('/') {
            _ if has_bucket_in_host => (origin, path),
            Some((bucket, key)) => (format!("{origin}/{}", percent_encode(bucket)), key),
            None => return Err(Error::BadSource("write it as s3::https://HOST/BUCKET/PATH".into())),
        };
        let keys = match address.take("aws_access_key_id") {
            Some(access_key_id) => Keys {
                access_key_id,
                secret_access_key: address.take("aws_access_key_secret").unwrap_or_default(),
                session_token: address.take("aws_access_token"),
            },
            None => {
                let (profile, region) = (address.take("aws_profile"), aws::Region::named(&region));
                aws::find_keys(&hosts.client, &aws::Sources { profile, region, ..Default::default() }).await?
            }
        };
        Ok(Self {
            store: Store::S3(aws::Bucket { url, region, keys }),
            key: key.into(),
            version: address.take("version"),
        })
    }

    pub fn archive(&self) -> Result<Request, Error> {
        self.object(&self.key, self.version.as_deref())
    }

    fn object(&self, key: &str, version: Option<&str>) -> Result<Request, Error> {
        Ok(match &self.store {
            Store::S3(bucket) => bucket.object(key, version)?,
            Store::Gcs(bucket) => bucket.object(key, version)?,
        })
    }

    pub async fn copy_folder(&self, hosts: &Hosts, folder: &Path) -> Result<(), Error> {
        let prefix = format!("{}/", self.key.trim_end_matches('/'));
        let prefix = prefix.trim_start_matches('/');
        let keys = match &self.store {
            Store::S3(bucket) => bucket.list(&hosts.client, prefix).await?,
            Store::Gcs(bucket) => bucket.list(&hosts.client, prefix).await?,
        };
        let copy = async |key: &String| {
            let path = folder.join(unpack::contained(Path::new(key.strip_prefix(prefix).unwrap_or(key)))?);
            files::write(&path, &hosts.client.get(&self.object(key, None)?).await?, Readers::Usual)
        };
        let tasks = keys.iter().filter(|key| !key.ends_with('/')).map(copy);
        stream::iter(tasks).buffer_unordered(PARALLEL_DOWNLOADS).try_collect().await
    }
}

/// The region in one of Amazon's host names, and whether a bucket's name comes before it.
fn read_s3_host(host: &str) -> (Option<String>, bool) {
    let prefix = host.strip_suffix(".amazonaws.com").or_else(|| host.strip_suffix(".amazonaws.com.cn"));
    let labels: Vec<_> = prefix.into_iter().flat_map(|prefix| prefix.split('.')).collect();
    let Some(service) = labels.iter().rposition(|it| *it == "s3" || it.starts_with("s3-")) else {
        return (None, false);
    };
    let region = labels[service + 1..].last().copied().or(labels[service].strip_prefix("s3-"));
    (region.map(String::from), service > 0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn amazons_host_names_give_the_region() {
        for (host, region, has_bucket) in [
            ("s3.amazonaws.com", None, false),
            ("s3-eu-west-1.amazonaws.com", Some("eu-west-1"), false),
            ("s3.cn-north-1.amazonaws.com.cn", Some("cn-north-1"), false),
            ("s3-modules.s3.dualstack.eu-west-1.amazonaws.com", Some("eu-west-1"), true),
            ("my.modules.s3.amazonaws.com", None, true),
            ("s3.example.com", None, false),
        ] {
            assert_eq!(super::read_s3_host(host), (region.map(String::from), has_bucket), "{host}");
        }
    }
}
