//! The `provider_installation` block.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use windlass_fetch::Url;
use windlass_syntax::Diagnostic;
use windlass_value::addr::ProviderSource;

use super::syntax::Node;
use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The registry that the provider's address names.
    Direct,
    Folder(PathBuf),
    /// Ends with a slash.
    NetworkMirror(Url),
    /// A repository's address, with `${hostname}`, `${namespace}` and `${type}` to fill in.
    OciMirror(String),
}

impl Origin {
    pub fn network_mirror(url: &str) -> Result<Self, Error> {
        let url =
            Url::parse(&format!("{}/", url.trim_end_matches('/'))).ok().filter(|it| it.scheme() == "https");
        url.map(Self::NetworkMirror)
            .ok_or_else(|| Error::BadSource("a mirror must be at an https: URL".into()))
    }
}

/// A place to get providers from, and which ones.
#[derive(Clone, Debug)]
pub struct Method {
    pub origin: Origin,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl From<Origin> for Method {
    fn from(origin: Origin) -> Self {
        Self { origin, include: Vec::new(), exclude: Vec::new() }
    }
}

impl Method {
    pub fn serves(&self, source: &ProviderSource) -> bool {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(source));
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }

    fn parse(kind: &str, block: &Node) -> Result<Self, Diagnostic> {
        let origin = match kind {
            "direct" => Origin::Direct,
            "filesystem_mirror" => Origin::Folder(block.require("path")?.text()?.into()),
            "network_mirror" => {
                let node = block.require("url")?;
                Origin::network_mirror(node.text()?)
                    .map_err(|error| node.invalid(format!("The url is not valid: {error}.")))?
            }
            "oci_mirror" => Origin::OciMirror(block.require("repository_template")?.text()?.into()),
            _ => {
                return Err(block.invalid(format!(
                    "{kind:?} is not an installation method. Use direct, filesystem_mirror, network_mirror, \
                     oci_mirror or dev_overrides."
                )));
            }
        };
        let patterns = |name| {
            let nodes = block.get(name)?.map_or(Ok(&[][..]), Node::list)?;
            nodes.iter().map(Pattern::parse).collect::<Result<_, _>>()
        };
        Ok(Self { origin, include: patterns("include")?, exclude: patterns("exclude")? })
    }
}

/// `[HOST/]NAMESPACE/NAME`, where a part can be `*`.
#[derive(Clone, Debug)]
struct Pattern {
    /// With none, either public registry.
    host: Option<String>,
    namespace: String,
    name: String,
}

impl Pattern {
    fn parse(node: &Node) -> Result<Self, Diagnostic> {
        let text = node.text()?.to_lowercase();
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(super::host_key(host)), namespace, name),
            _ => (None, "", ""),
        };
        let example = text.split('/').map(|part| if part == "*" { "any" } else { part });
        if name.is_empty() || example.collect::<Vec<_>>().join("/").parse::<ProviderSource>().is_err() {
            return Err(
                node.invalid("Write a pattern as [HOST/]NAMESPACE/NAME, where a whole part can be *.")
            );
        }
        Ok(Self { host, namespace: namespace.into(), name: name.into() })
    }

    fn matches(&self, source: &ProviderSource) -> bool {
        let fits = |pattern: &str, part: &str| pattern == "*" || pattern == part;
        self.host.as_ref().map_or(source.is_public(), |host| fits(host, &source.host))
            && fits(&self.namespace, &source.namespace)
            && fits(&self.name, &source.name)
    }
}

pub(super) fn parse(
    block: &Node,
    overrides: &mut BTreeMap<ProviderSource, PathBuf>,
) -> Result<Vec<Method>, Diagnostic> {
    let mut methods = Vec::new();
    for (kind, node) in block.items()? {
        if kind != "dev_overrides" {
            for block in node.blocks() {
                methods.push(Method::parse(kind, block)?);
            }
            continue;
        }
        for (source, folder) in node.items()? {
            let source = source.parse().map_err(|error| folder.invalid(format!("{error}.")))?;
            overrides.insert(source, Path::new(folder.text()?).to_owned());
        }
    }
    Ok(methods)
}
