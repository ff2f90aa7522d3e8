//! The `source` of a module call, in the normal form that the peers record.

use std::fmt;
use std::str::FromStr;

use windlass_config::{ModuleRequest, is_local_source};
use windlass_syntax::Diagnostic;
use windlass_value::addr::ProviderSource;

use crate::Error;
use crate::cli_config::host_key;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleSource {
    pub package: Package,
    /// The module's folder inside the package. It is empty for the top, and never leads outside.
    pub subdir: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Package {
    Local(String),
    /// `path` is `NAMESPACE/NAME/SYSTEM`.
    Registry {
        host: Option<String>,
        path: String,
    },
    /// `[KIND::]URL`
    Remote(String),
}

impl ModuleSource {
    pub fn of(request: &ModuleRequest<'_>) -> Result<Self, Diagnostic> {
        let invalid = |error: Error| error.about("Invalid module source address", request.path);
        let source: Self = request.source.parse().map_err(invalid)?;
        if !request.version.is_empty() && !matches!(source.package, Package::Registry { .. }) {
            let detail = "Only a module from a registry, [HOST/]NAMESPACE/NAME/SYSTEM, takes a version. Remove \
                          the version argument; for Git, add ?ref= to the source.";
            return Err(Diagnostic::error("Invalid registry module source address", detail));
        }
        Ok(source)
    }

    /// Reads an address that is neither a local path nor in a registry.
    pub fn remote(text: &str) -> Result<Self, Error> {
        let (address, subdir) = split_subdir(text);
        let (kind, address) = split_kind(&address);
        let (implied_kind, url, outer) = expand_shorthand(address)?;
        let package = kind.or(implied_kind).map_or(url.clone(), |kind| format!("{kind}::{url}"));
        Ok(Self { package: Package::Remote(package), subdir: join_subdirs(&outer, subdir)? })
    }

    /// A source with no host is satisfied by either public registry, whichever peer installed it.
    pub fn is_satisfied_by(&self, recorded: &Self) -> bool {
        self.subdir == recorded.subdir
            && match (&self.package, &recorded.package) {
                (Package::Registry { host: None, path }, Package::Registry { host, path: recorded }) => {
                    let public = [ProviderSource::DEFAULT_HOST, ProviderSource::TERRAFORM_HOST];
                    path == recorded && host.as_deref().is_none_or(|host| public.contains(&host))
                }
                (package, recorded) => package == recorded,
            }
    }
}

impl FromStr for ModuleSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if is_local_source(text) {
            let path = windlass_go::path::clean(&text.replace('\\', "/"));
            let path = if path.starts_with("../") { path } else { format!("./{path}") };
            return Ok(Self { package: Package::Local(path), subdir: String::new() });
        }
        let (address, subdir) = split_subdir(text);
        match registry_package(&address) {
            Some(package) => Ok(Self { package, subdir: join_subdirs("", subdir)? }),
            None => Self::remote(text),
        }
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subdir = if self.subdir.is_empty() { String::new() } else { format!("//{}", self.subdir) };
        match &self.package {
            Package::Local(path) => out.write_str(path),
            Package::Registry { host, path } => {
                write!(out, "{}/{path}{subdir}", host.as_deref().unwrap_or(ProviderSource::DEFAULT_HOST))
            }
            Package::Remote(address) => {
                let (address, query) = split_query(address);
                write!(out, "{address}{subdir}{query}")
            }
        }
    }
}

fn registry_package(address: &str) -> Option<Package> {
    let (host, namespace, name, system) = match address.split('/').collect::<Vec<_>>()[..] {
        [namespace, name, system] => (None, namespace, name, system),
        [host, namespace, name, system] => (Some(host_key(host)), namespace, name, system),
        _ => return None,
    };
    let is_name = |part: &str| {
        (1..=64).contains(&part.len())
            && part.trim_matches(['-', '_']) == part
            && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
    };
    let is_system =
        is_name(system) && system.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    let is_host = |host: &str| {
        let (name, port) = host.split_once(':').unwrap_or((host, "443"));
        name.contains('.')
            && port.parse::<u16>().is_ok()
            && name.chars().all(|it| it.is_alphanumeric() || ".-".contains(it))
            && !matches!(name, "github.com" | "bitbucket.org")
    };
    (is_name(namespace) && is_name(name) && is_system && host.as_deref().is_none_or(is_host))
        .then(|| Package::Registry { host, path: format!("{namespace}/{name}/{system}") })
}

/// An address to show: without the credentials of a web address, or query values that could be secret.
pub fn without_secrets(address: &str) -> String {
    let (path, query) = split_query(address);
    let mut shown = path.to_owned();
    if let Some(start) = path.find("://").map(|at| at + 3)
        && let Some(length) = path[start..].rfind('@')
        && (path[start..start + length].contains(':') || !path[..start].ends_with("ssh://"))
    {
        shown.replace_range(start..start + length, "hidden");
    }
    for (at, field) in query.trim_start_matches('?').split('&').filter(|it| !it.is_empty()).enumerate() {
        let name = field.split_once('=').map_or("", |(name, _)| name);
        let is_plain =
            ["ref", "depth", "tag", "digest", "archive", "checksum", "version", "region"].contains(&name);
        shown.push(if at == 0 { '?' } else { '&' });
        shown += &if is_plain { field.to_owned() } else { format!("{name}=hidden") };
    }
    shown
}

/// The second part keeps its `?`.
pub fn split_query(address: &str) -> (&str, &str) {
    address.split_at(address.find('?').unwrap_or(address.len()))
}

/// Takes `git::` and the like off an address.
pub fn split_kind(address: &str) -> (Option<&str>, &str) {
    let is_kind = |kind: &str| !kind.is_empty() && kind.chars().all(|it| it.is_ascii_alphanumeric());
    let split = address.split_once("::").filter(|(kind, _)| is_kind(kind));
    split.map_or((None, address), |(kind, rest)| (Some(kind), rest))
}

fn split_subdir(text: &str) -> (String, &str) {
    let (path, query) = split_query(text);
    let start = path.find("://").map_or(0, |at| at + 3);
    match path[start..].split_once("//") {
        Some((address, subdir)) => (format!("{}{address}{query}", &path[..start]), subdir),
        None => (text.to_owned(), ""),
    }
}

pub fn join_subdirs(outer: &str, inner: &str) -> Result<String, Error> {
    let subdir = windlass_go::path::clean(&format!("./{outer}/{inner}"));
    if subdir.split('/').next() == Some("..") {
        return Err(Error::BadSource(format!("the subdirectory {subdir:?} is outside the module's package")));
    }
    Ok(if outer.is_empty() && inner.is_empty() { String::new() } else { subdir })
}

/// The kind, URL and subdirectory that an address stands for.
fn expand_shorthand(address: &str) -> Result<(Option<&'static str>, String, String), Error> {
    let (path, query) = split_query(address);
    let has_scheme = path.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|it: char| it.is_ascii_alphabetic())
            && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
    });
    if has_scheme {
        return Ok((None, address.into(), String::new()));
    }
    let query = if query == "?" { "" } else { query };
    let found = |kind, url: String| Ok((kind, url + query, String::new()));
    let repository = |path: &str| format!("https://{}.git", path.strip_suffix(".git").unwrap_or(path));
    if let Some((host, path)) = path.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
        // The peers record this form's query sorted and encoded.
        let mut fields: Vec<_> = form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).collect();
        fields.sort();
        let fields = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let mark = if fields.is_empty() { "" } else { "?" };
        return Ok((
            Some("git"),
            format!("ssh://git@{host}/{}{mark}{fields}", path.trim_start_matches('/')),
            String::new(),
        ));
    }
    match &path.split('/').collect::<Vec<_>>()[..] {
        ["github.com", owner, name, subdir @ ..] => {
            Ok((Some("git"), repository(&format!("github.com/{owner}/{name}")) + query, subdir.join("/")))
        }
        ["bitbucket.org", _, _, ..] => found(Some("git"), repository(path)),
        [host, "storage", _, _, _, ..] if host.ends_with(".googleapis.com") => {
            found(Some("gcs"), format!("https://www.googleapis.com{}", &path[host.len()..]))
        }
        [host, _, ..] if let Some(prefix) = host.strip_suffix(".amazonaws.com") => {
            let key = &path[host.len()..];
            let url = match prefix.split('.').collect::<Vec<_>>()[..] {
                [bucket, region] if bucket != "s3" => format!("https://{region}.amazonaws.com/{bucket}{key}"),
                [bucket, "s3", region] => format!("https://s3.{region}.amazonaws.com/{bucket}{key}"),
                _ => format!("https://{path}"),
            };
            found(Some("s3"), url)
        }
        ["", _, ..] => found(None, format!("file://{path}")),
        _ => Err(Error::BadSource(
            "the source is neither a path, a registry address nor a URL. Start a local path with ./".into(),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shown_addresses_hold_no_secrets() {
        for (address, shown) in [
            ("git::https://me:pa/ss@example.com/a?ref=v1", "git::https://hidden@example.com/a?ref=v1"),
            (
                "https://token@example.com/a.zip?key=k&bare",
                "https://hidden@example.com/a.zip?key=hidden&=hidden",
            ),
            ("git::ssh://git@example.com/a?sshkey=k", "git::ssh://git@example.com/a?sshkey=hidden"),
        ] {
            assert_eq!(without_secrets(address), shown);
        }
    }

    #[test]
    fn sources_take_the_form_that_the_peers_record() {
        for (written, normal) in [
            (".\\a/../b/", "./b"),
            ("./a/../../b", "../b"),
            ("acme/net/aws//modules/./x", "registry.opentofu.org/acme/net/aws//modules/x"),
            ("Example.com:8443/Acme/net/aws", "example.com:8443/Acme/net/aws"),
            ("github.com/acme/net", "git::https://github.com/acme/net.git"),
            ("github.com/acme/net/x//y?ref=a/b", "git::https://github.com/acme/net.git//x/y?ref=a/b"),
            ("bitbucket.org/acme/net.git?ref=v1", "git::https://bitbucket.org/acme/net.git?ref=v1"),
            ("git@example.com:acme/net.git//x?ref=1", "git::ssh://git@example.com/acme/net.git//x?ref=1"),
            ("git::git@example.com:acme/net.git", "git::ssh://git@example.com/acme/net.git"),
            ("https://example.com/a.zip//x?to=https://b//c", "https://example.com/a.zip//x?to=https://b//c"),
            ("b.s3-eu-west-1.amazonaws.com/a.zip", "s3::https://s3-eu-west-1.amazonaws.com/b/a.zip"),
            ("www.googleapis.com/storage/v1/b/a.zip", "gcs::https://www.googleapis.com/storage/v1/b/a.zip"),
            ("/srv/modules//x", "file:///srv/modules//x"),
            ("oci://example.com/net?tag=1", "oci://example.com/net?tag=1"),
        ] {
            let source: ModuleSource = written.parse().unwrap();
            assert_eq!(source.to_string(), normal);
            assert!(source.is_satisfied_by(&normal.parse().unwrap()), "{written}");
        }
        for bad in ["", "modules/net", "acme/net/aws//../x", "https://example.com/a.zip//x/../.."] {
            assert!(bad.parse::<ModuleSource>().is_err(), "{bad}");
        }
    }
}
