//! The dependency lock file, `.terraform.lock.hcl`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use windlass_config::version::{Constraints, Version};
use windlass_syntax::{Block, Diagnostic, Diagnostics, Expr, Schema, Source, parse_native};
use windlass_system::files::Readers;
use windlass_value::addr::ProviderSource;
use windlass_value::{Str, hcl_quote};

use crate::files;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// Checksums with their scheme: `h1:` for a package's content, `zh:` for its zip file.
pub type Hashes = BTreeSet<String>;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Its host is the one that the package comes from.
    pub source: ProviderSource,
    pub version: Version,
    pub constraints: Constraints,
    pub hashes: Hashes,
}

#[derive(Clone, Debug, Default)]
pub struct LockFile {
    /// By the exact spelling of the source: a file can name a provider under both public registries.
    entries: BTreeMap<[Str; 3], Entry>,
    is_terraforms: bool,
}

fn spelling(source: &ProviderSource) -> [Str; 3] {
    [source.host.clone(), source.namespace.clone(), source.name.clone()]
}

impl LockFile {
    /// Reads the root module's lock file, which need not exist.
    pub fn read() -> Result<Self, Diagnostics> {
        let path = Path::new(LOCK_FILE);
        if path.exists() { Self::parse(&windlass_config::read_source(path)?) } else { Ok(Self::default()) }
    }

    pub fn parse(text: &Arc<Source>) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let schema = Schema::new().block("provider", &["source"]).block("module", &["path"]);
        let content = parse_native(text, &mut diagnostics).content(&schema, &mut diagnostics);
        let is_terraforms = text.line(1).is_some_and(|header| header.contains("\"terraform init\""));
        let mut lock = Self { entries: BTreeMap::new(), is_terraforms };
        for block in content.blocks_of("provider") {
            let Some(entry) = Entry::parse(block, &mut diagnostics) else { continue };
            if let Some(first) = lock.entries.insert(spelling(&entry.source), entry) {
                let detail = format!("{} is locked twice. Remove one of the two blocks.", first.source);
                diagnostics.push(Diagnostic::error("Duplicate provider lock", detail).at(&block.span));
            }
        }
        diagnostics.into_result(lock)
    }

    pub fn write(&self) -> Result<(), Diagnostic> {
        files::write(Path::new(LOCK_FILE), self.to_string().as_bytes(), Readers::Usual)
            .map_err(|error| error.about("Failed to update dependency lock file", "Cannot write"))
    }

    /// The entry for a provider, under either public registry.
    pub fn get(&self, source: &ProviderSource) -> Option<&Entry> {
        let exact = |source: ProviderSource| self.entries.get(&spelling(&source));
        exact(self.spell(source)).or_else(|| exact(source.clone())).or_else(|| exact(twin(source)?))
    }

    /// The public registry of the peer that wrote this file.
    pub fn default_host(&self) -> &'static str {
        if self.is_terraforms { ProviderSource::TERRAFORM_HOST } else { ProviderSource::DEFAULT_HOST }
    }

    /// The source as that peer would spell it in a new entry.
    pub fn spell(&self, source: &ProviderSource) -> ProviderSource {
        let is_default = &*source.host == ProviderSource::DEFAULT_HOST;
        if is_default {
            ProviderSource { host: self.default_host().into(), ..source.clone() }
        } else {
            source.clone()
        }
    }

    pub fn set(&mut self, entry: Entry) {
        self.entries.insert(spelling(&entry.source), entry);
    }

    pub fn retain(&mut self, keep: impl Fn(&ProviderSource) -> bool) {
        self.entries.retain(|_, entry| keep(&entry.source));
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Whether both select the same packages. As in the peers, constraints alone never rewrite the file.
    pub fn selects_same_as(&self, other: &Self) -> bool {
        let selected = |entry: &Entry| (entry.version.clone(), entry.hashes.clone());
        self.entries.keys().eq(other.entries.keys())
            && self.entries().map(selected).eq(other.entries().map(selected))
    }
}

/// The same provider in the other public registry.
pub(crate) fn twin(source: &ProviderSource) -> Option<ProviderSource> {
    let host = match &*source.host {
        ProviderSource::DEFAULT_HOST => ProviderSource::TERRAFORM_HOST,
        ProviderSource::TERRAFORM_HOST => ProviderSource::DEFAULT_HOST,
        _ => return None,
    };
    Some(ProviderSource { host: host.into(), ..source.clone() })
}

impl Entry {
    pub(crate) fn check(&self, constraints: &Constraints) -> Result<(), Diagnostic> {
        if constraints.allows(&self.version) || constraints.is_empty() {
            return Ok(());
        }
        let (source, version) = (self.source.short(), &self.version);
        let detail = format!(
            "{source} is locked at {version}, which \"{constraints}\" does not allow. Run \"windlass init -upgrade\"."
        );
        Err(Diagnostic::error("Inconsistent dependency lock file", detail))
    }

    fn parse(block: &Block, diagnostics: &mut Diagnostics) -> Option<Self> {
        let schema = Schema::new().required("version").attributes(["constraints", "hashes"]);
        let content = block.body.content(&schema, diagnostics);
        let label = block.labels.first()?;
        let source = label.text.parse::<ProviderSource>().ok();
        let source = source.filter(|it| it.to_string() == *label.text && !it.is_builtin()).ok_or_else(|| {
            let detail = "Write the address in full and in lower case, as HOST/NAMESPACE/NAME.";
            Diagnostic::error("Invalid provider source address", detail).at(&label.span)
        });
        let version = quoted(content.expr("version")?, "a version such as \"1.2.3\"", |it| it.parse().ok());
        let constraints = content.expr("constraints").map_or(Ok(Constraints::default()), |expr| {
            quoted(expr, "a version constraint", |text| text.parse().ok())
        });
        let hash = |expr| {
            let has_scheme = |text: &str| text.find(':').is_some_and(|at| at > 0);
            quoted(expr, "a checksum such as \"h1:...\"", |text| has_scheme(text).then(|| text.to_owned()))
        };
        let hashes = content
            .expr("hashes")
            .map_or(Ok(Hashes::new()), |expr| expr.expect_list()?.iter().map(hash).collect());
        Some(Self {
            source: diagnostics.ok(source)?,
            version: diagnostics.ok(version)?,
            constraints: diagnostics.ok(constraints)?,
            hashes: diagnostics.ok(hashes)?,
        })
    }
}

fn quoted<T>(expr: &Expr, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Diagnostic> {
    expr.as_quoted().and_then(parse).ok_or_else(|| {
        let detail =
            format!("This must be {wanted}. Mend it, or remove the block and run \"windlass init\".");
        Diagnostic::error("Invalid provider lock", detail).at(expr.span())
    })
}

impl fmt::Display for LockFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The peers' own header, so that the file does not change each time another program updates it.
        let program = if self.is_terraforms { "terraform" } else { "tofu" };
        writeln!(out, "# This file is maintained automatically by \"{program} init\".")?;
        writeln!(out, "# Manual edits may be lost in future updates.")?;
        for Entry { source, version, constraints, hashes } in self.entries() {
            writeln!(out, "\nprovider \"{source}\" {{")?;
            if constraints.is_empty() {
                writeln!(out, "  version = \"{version}\"")?;
            } else {
                writeln!(out, "  version     = \"{version}\"\n  constraints = \"{constraints}\"")?;
            }
            if !hashes.is_empty() {
                writeln!(out, "  hashes = [")?;
                hashes.iter().try_for_each(|hash| writeln!(out, "    {},", hcl_quote(hash)))?;
                writeln!(out, "  ]")?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WRITTEN_BY_TERRAFORM: &str = r#"# This file is maintained automatically by "terraform init".
# Manual edits may be lost in future updates.

provider "example.com/acme/thing" {
  version = "1.0.0-rc1"
}

provider "registry.terraform.io/hashicorp/null" {
  version     = "3.3.0"
  constraints = "~> 3.0"
  hashes = [
    "h1:abc=",
    "h9:from-the-future",
    "zh:0123",
  ]
}
"#;

    fn parse(text: &str) -> Result<LockFile, Diagnostics> {
        LockFile::parse(&Source::new(LOCK_FILE, text))
    }

    #[test]
    fn a_lock_file_keeps_its_text_and_its_registry() {
        let lock = parse(&format!("\u{feff}{}", WRITTEN_BY_TERRAFORM.replace('\n', "\r\n"))).unwrap();
        assert_eq!(lock.to_string(), WRITTEN_BY_TERRAFORM);
        let null = lock.get(&ProviderSource::implied("null")).unwrap();
        assert_eq!(&*null.source.host, ProviderSource::TERRAFORM_HOST);
        assert_eq!(&*lock.spell(&ProviderSource::implied("tls")).host, ProviderSource::TERRAFORM_HOST);
    }

    #[test]
    fn a_damaged_entry_is_reported_at_its_line() {
        for (good, bad, line) in [("3.3.0", "3.x", 9), ("zh:0123", "0123", 14), ("example.com/", "", 4)] {
            let errors = parse(&WRITTEN_BY_TERRAFORM.replace(good, bad)).unwrap_err();
            assert_eq!(errors[0].span.as_ref().unwrap().start().line, line, "{errors}");
        }
    }
}
