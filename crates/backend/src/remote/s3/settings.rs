//! The settings of the `s3` backend.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use windlass_fetch::aws::{Keys, Region, Role, Sources, WebToken};
use windlass_fetch::{Client, Proxies, Request, Retries, Tls, percent_encode};
use windlass_go::path::expand_home;
use windlass_provider::{Attribute, Block, Nested, Nesting};
use windlass_state::StateError;
use windlass_system::variable;
use windlass_value::Type;

use super::{Account, Headers};
use crate::Error;
use crate::settings::{Settings, block, invalid, missing};

const TEXTS: &str = "bucket key region workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table
    endpoint dynamodb_endpoint iam_endpoint sts_endpoint sts_region
    access_key secret_key token profile shared_credentials_file role_arn session_name external_id assume_role_policy
    retry_mode custom_ca_bundle http_proxy https_proxy no_proxy
    ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode";
const FLAGS: &str = "encrypt insecure force_path_style use_path_style use_lockfile use_dualstack_endpoint
    use_fips_endpoint skip_credentials_validation skip_metadata_api_check skip_region_validation
    skip_requesting_account_id skip_s3_checksum";
const SETS: &str = "shared_credentials_files shared_config_files assume_role_policy_arns
    assume_role_transitive_tag_keys allowed_account_ids forbidden_account_ids";

pub fn schema() -> Block {
    let (set, map) = (Type::set(Type::String), Type::map(Type::String));
    let endpoints = block(&[(Type::String, "s3 iam sts dynamodb")]);
    let role = block(&[
        (Type::String, "role_arn duration external_id policy session_name"),
        (set.clone(), "policy_arns transitive_tag_keys"),
        (map.clone(), "tags"),
    ]);
    let web_role = block(&[
        (Type::String, "role_arn duration policy session_name web_identity_token web_identity_token_file"),
        (set.clone(), "policy_arns"),
    ]);
    let mut schema = block(&[
        (Type::String, TEXTS),
        (Type::Bool, FLAGS),
        (Type::Number, "max_retries assume_role_duration_seconds"),
        (set, SETS),
        (map, "state_tags lock_tags assume_role_tags"),
    ]);
    for (name, inner) in
        [("endpoints", endpoints), ("assume_role", role), ("assume_role_with_web_identity", web_role)]
    {
        let attribute = Attribute::optional(Type::Dynamic).with_nested(Nested::new(Nesting::Single, inner));
        schema.attributes.insert(name.into(), attribute);
    }
    schema
}

pub fn account(given: Settings<'_>) -> Result<Account, Error> {
    let region = Region {
        name: given.text("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]).ok_or_else(|| missing("region"))?,
        is_fips: given.is_on("use_fips_endpoint", &["AWS_USE_FIPS_ENDPOINT"])?,
        is_dual_stack: given.is_on("use_dualstack_endpoint", &["AWS_USE_DUALSTACK_ENDPOINT"])?,
    };
    let address = |service: &str, former| {
        let usual = || region.endpoint(&service.to_uppercase(), service).map_err(Error::other);
        endpoint(given, service, former).map_or_else(usual, Ok)
    };
    let (bucket, key) = (given.required("bucket")?, given.required("key")?);
    let prefix = given.0.attr("workspace_key_prefix").as_str().unwrap_or("env:");
    // A URL cannot say such a path, so it would name another object.
    for (name, path) in [("key", &*key), ("workspace_key_prefix", prefix)] {
        if path.starts_with('/') || path.ends_with('/') || path.split('/').any(|it| matches!(it, "." | ".."))
        {
            return Err(Error::other(format!(
                "{name} cannot start or end with /, or have . or .. as a part"
            )));
        }
    }
    let is_path_style = given.is_on("use_path_style", &[])? || given.is_on("force_path_style", &[])?;
    let (to_read, to_write) = protection(given)?;
    let tagged = |name| {
        let tag =
            |(key, value): &(String, String)| format!("{}={}", percent_encode(key), percent_encode(value));
        let tags = given.pairs(name).iter().map(tag).collect::<Vec<_>>().join("&");
        to_write.iter().cloned().chain((!tags.is_empty()).then(|| ("x-amz-tagging".into(), tags))).collect()
    };
    Ok(Account {
        client: client(given)?,
        retries: Retries { count: given.number("max_retries", &[])?.unwrap_or(5), ..Retries::default() },
        sources: sources(given, &region)?,
        allowed: given.texts("allowed_account_ids"),
        forbidden: given.texts("forbidden_account_ids"),
        opened: Default::default(),
        url: bucket_url(&address("s3", "endpoint")?, &bucket, is_path_style)?,
        table: given.text("dynamodb_table", &[]),
        tables_url: address("dynamodb", "dynamodb_endpoint")?,
        uses_lock_file: given.is_on("use_lockfile", &[])?,
        sends_checksum: !given.is_on("skip_s3_checksum", &[])?,
        to_write_state: tagged("state_tags"),
        to_write_lock: tagged("lock_tags"),
        prefix: if prefix.is_empty() { String::new() } else { format!("{prefix}/") },
        region: region.name,
        to_read,
        bucket,
        key,
    })
}

fn endpoint(given: Settings<'_>, service: &str, former: &str) -> Option<String> {
    let name = service.to_uppercase();
    let variables = [&*format!("AWS_ENDPOINT_URL_{name}"), &format!("AWS_{name}_ENDPOINT")];
    let url =
        Settings(given.0.attr("endpoints")).text(service, &[]).or_else(|| given.text(former, &variables))?;
    Some(format!("{}{}", if url.contains("://") { "" } else { "https://" }, url.trim_end_matches('/')))
}

/// The bucket's name goes into the host where that can work.
fn bucket_url(endpoint: &str, bucket: &str, is_path_style: bool) -> Result<String, Error> {
    let request = Request::new(endpoint).map_err(Error::other)?;
    let fits_host = bucket.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-');
    Ok(if fits_host && !is_path_style && request.url().domain().is_some() {
        endpoint.replacen("://", &format!("://{bucket}."), 1)
    } else {
        format!("{endpoint}/{}", percent_encode(bucket))
    })
}

fn client(given: Settings<'_>) -> Result<Client, Error> {
    let bundle = given.text("custom_ca_bundle", &["AWS_CA_BUNDLE"]).map(|it| expand_home(&it));
    let ca = bundle.map(|path| std::fs::read(&path).map_err(StateError::file("read", &path))).transpose()?;
    let tls = Tls { ca, skip_verification: given.is_on("insecure", &[])?, identity: None };
    let proxy = |name: &str| given.text(name, &[&name.to_uppercase(), name]);
    let proxies =
        Proxies { http: proxy("http_proxy"), https: proxy("https_proxy"), bypass: proxy("no_proxy") };
    Ok(Client::with_tls(tls).through(proxies))
}

/// The headers for reading an object, and those for writing one.
fn protection(given: Settings<'_>) -> Result<(Headers, Headers), Error> {
    let header = |part: &str, value: &str| (format!("x-amz-server-side-encryption{part}"), value.to_owned());
    let keys = (given.text("kms_key_id", &[]), given.text("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"]));
    let (to_read, mut to_write) = match keys {
        (Some(_), Some(_)) => return Err(Error::Conflict("kms_key_id", "sse_customer_key")),
        _ if !given.is_on("encrypt", &[])? => Default::default(),
        (Some(id), _) => (Vec::new(), vec![header("", "aws:kms"), header("-aws-kms-key-id", &id)]),
        (_, Some(key)) => {
            let bytes = BASE64_STANDARD.decode(&key).ok().filter(|it| it.len() == 32);
            let digest = Md5::digest(bytes.ok_or_else(|| invalid("sse_customer_key", "32 bytes in base64"))?);
            let headers = vec![
                header("-customer-algorithm", "AES256"),
                header("-customer-key", &key),
                header("-customer-key-md5", &BASE64_STANDARD.encode(digest)),
            ];
            (headers.clone(), headers)
        }
        (None, None) => (Vec::new(), vec![header("", "AES256")]),
    };
    to_write.extend(given.text("acl", &[]).map(|acl| ("x-amz-acl".into(), acl)));
    Ok((to_read, to_write))
}

fn sources(given: Settings<'_>, region: &Region) -> Result<Sources, Error> {
    let keys = match ["access_key", "secret_key"].map(|name| given.text(name, &[])) {
        [Some(id), Some(secret)] => Some((id, secret)),
        [None, None] => None,
        // The environment's keys could be another account's.
        _ => return Err(Error::Unpaired("access_key", "secret_key")),
    };
    let files = |name, single: Option<String>| -> Vec<PathBuf> {
        let listed = given.texts(name);
        listed.iter().chain(single.iter().filter(|_| listed.is_empty())).map(expand_home).collect()
    };
    let uses_ipv6 = given
        .text("ec2_metadata_service_endpoint_mode", &["AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"])
        .is_some_and(|mode| mode.eq_ignore_ascii_case("ipv6"));
    let metadata = given.text("ec2_metadata_service_endpoint", &["AWS_EC2_METADATA_SERVICE_ENDPOINT"]);
    Ok(Sources {
        keys: keys.map(|(access_key_id, secret_access_key)| Keys {
            access_key_id,
            secret_access_key,
            session_token: given.text("token", &[]),
        }),
        profile: given.text("profile", &[]),
        config_files: files("shared_config_files", variable("AWS_SHARED_CONFIG_FILE")),
        credentials_files: files("shared_credentials_files", given.text("shared_credentials_file", &[])),
        web_identity: web_identity(Settings(given.0.attr("assume_role_with_web_identity")))?,
        role: assumed_role(given)?,
        region: Region {
            name: given.text("sts_region", &[]).unwrap_or(region.name.clone()),
            ..region.clone()
        },
        sts_endpoint: endpoint(given, "sts", "sts_endpoint"),
        metadata_endpoint: metadata.or_else(|| uses_ipv6.then(|| "http://[fd00:ec2::254]".into())),
        skips_metadata: given.flag("skip_metadata_api_check", &[])?,
    })
}

/// `prefix` comes before some names in the older spelling.
fn role(given: Settings<'_>, prefix: &str, arn: String) -> Result<Role, Error> {
    let name = |name| format!("{prefix}{name}");
    let duration = given.text("duration", &[]).map(|it| {
        windlass_go::duration::parse(&it).ok_or_else(|| invalid("duration", "a duration such as 1h30m"))
    });
    let seconds = duration.transpose()?.map(|it| it.as_secs());
    Ok(Role {
        arn,
        session_name: given.text("session_name", &[]),
        external_id: given.text("external_id", &[]),
        seconds: seconds.or(given.number(&name("duration_seconds"), &[])?.map(u64::from)),
        policy: given.text(&name("policy"), &[]),
        policy_arns: given.texts(&name("policy_arns")),
        tags: given.pairs(&name("tags")),
        transitive_tag_keys: given.texts(&name("transitive_tag_keys")),
    })
}

fn assumed_role(given: Settings<'_>) -> Result<Option<Role>, Error> {
    let nested = Settings(given.0.attr("assume_role"));
    match given.text("role_arn", &[]) {
        None if nested.0.is_null() => Ok(None),
        None => role(nested, "", nested.required("role_arn")?).map(Some),
        Some(arn) if nested.0.is_null() => role(given, "assume_role_", arn).map(Some),
        Some(_) => Err(Error::Conflict("assume_role", "role_arn")),
    }
}

fn web_identity(given: Settings<'_>) -> Result<Option<(Role, WebToken)>, Error> {
    if given.0.is_null() {
        return Ok(None);
    }
    let mut role =
        role(given, "", given.text("role_arn", &["AWS_ROLE_ARN"]).ok_or_else(|| missing("role_arn"))?)?;
    role.session_name = given.text("session_name", &["AWS_ROLE_SESSION_NAME"]);
    let file = || given.text("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"]).map(WebToken::File);
    let token =
        given.text("web_identity_token", &["AWS_WEB_IDENTITY_TOKEN"]).map(WebToken::Given).or_else(file);
    Ok(Some((role, token.ok_or_else(|| missing("web_identity_token"))?)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bucket_is_in_the_host_only_where_that_can_work() {
        for (endpoint, bucket, is_path_style, url) in [
            ("https://s3.example.com", "a-1", false, "https://a-1.s3.example.com"),
            ("https://s3.example.com", "a-1", true, "https://s3.example.com/a-1"),
            ("https://s3.example.com", "a.b", false, "https://s3.example.com/a.b"),
            ("http://127.0.0.1:9", "a-1", false, "http://127.0.0.1:9/a-1"),
        ] {
            assert_eq!(super::bucket_url(endpoint, bucket, is_path_style).unwrap(), url);
        }
    }
}
