//! The user's CLI configuration: `.tofurc`, `.terraformrc` and the credentials files.

mod methods;
mod syntax;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use windlass_syntax::{Diagnostic, Diagnostics, Source, Span};
use windlass_system::variable;
use windlass_value::addr::ProviderSource;

pub use self::methods::{Method, Origin};
use self::syntax::Node;
use crate::files;

/// A host's services by their identifier, such as `modules.v1`.
pub type Services = serde_json::Map<String, serde_json::Value>;

#[derive(Default)]
pub struct CliConfig {
    /// The `provider_installation` block, if there is one.
    pub methods: Option<Vec<Method>>,
    pub dev_overrides: BTreeMap<ProviderSource, PathBuf>,
    pub plugin_cache: Option<PathBuf>,
    /// Whether a cached package is trusted when the lock file has no checksum for it.
    pub trusts_plugin_cache: bool,
    pub(crate) hosts: BTreeMap<String, Services>,
    /// Each with the file that holds it.
    pub(crate) tokens: BTreeMap<String, (String, PathBuf)>,
    /// The name and arguments of a `credentials_helper`.
    pub(crate) credentials_helper: Option<(String, Vec<String>)>,
    /// The arguments of each `oci_credentials` block, by repository prefix.
    pub(crate) oci_credentials: BTreeMap<String, serde_json::Value>,
    /// The files that `oci_default_credentials` puts in place of Docker's and Podman's.
    pub(crate) oci_login_files: Option<Vec<PathBuf>>,
    /// Mirrors that are used if they exist and there is no `provider_installation` block. The first is the
    /// working directory's.
    pub(crate) implied_mirrors: Vec<PathBuf>,
}

impl CliConfig {
    /// Reads the files that OpenTofu reads. `original_dir` is the current directory before `-chdir`.
    pub fn load(original_dir: &Path, diagnostics: &mut Diagnostics) -> Self {
        let mut config = Self::default();
        let chosen = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG"));
        let paths = chosen.map_or_else(default_files, |path| vec![original_dir.join(path)]);
        for path in paths {
            if !path.exists() {
                let detail = format!("{} does not exist.", path.display());
                diagnostics.push(Diagnostic::warning("Unable to open CLI configuration file", detail));
            } else if let Some(source) = diagnostics.ok(windlass_config::read_source(&path)) {
                diagnostics.ok(config.add(&source).map_err(without_snippet));
            }
        }
        let cache = variable("TF_PLUGIN_CACHE_DIR").map(PathBuf::from);
        config.plugin_cache = cache.or(config.plugin_cache);
        config.trusts_plugin_cache |=
            variable("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE").is_some_and(|value| value != "0");
        config.implied_mirrors = implied_mirrors(original_dir);
        config
    }

    fn add(&mut self, source: &Arc<Source>) -> Result<(), Diagnostic> {
        for (name, node) in Node::parse(source)?.items()? {
            match name {
                "plugin_cache_dir" if self.plugin_cache.is_none() => {
                    let folder = expand_variables(node.text()?);
                    self.plugin_cache = (!folder.is_empty()).then(|| folder.into());
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.trusts_plugin_cache |= node.text()? == "true";
                }
                "provider_installation" if self.methods.is_some() => {
                    return Err(node.invalid("There can be only one provider_installation block."));
                }
                "provider_installation" => {
                    self.methods = Some(methods::parse(node, &mut self.dev_overrides)?)
                }
                "oci_default_credentials" => self.oci_login_files = oci_login_files(node)?,
                "host" | "credentials" | "credentials_helper" | "oci_credentials" => {
                    for (label, block) in node.items()? {
                        self.add_labelled(name, label, block)?;
                    }
                }
                // The peers pass over what they do not know, such as each other's settings.
                _ => {}
            }
        }
        Ok(())
    }

    fn add_labelled(&mut self, kind: &str, label: &str, block: &Node) -> Result<(), Diagnostic> {
        match kind {
            "host" => {
                let services = block.get("services")?.map_or(Ok(Vec::new()), Node::items)?;
                let services = services.into_iter().map(|(name, node)| (name.to_owned(), node.to_json()));
                self.hosts.insert(host_key(label), services.collect());
            }
            "credentials" => {
                if let Some(token) = block.get("token")? {
                    self.tokens
                        .insert(host_key(label), (token.text()?.into(), block.span.source().name().into()));
                }
            }
            "oci_credentials" => drop(self.oci_credentials.insert(label.into(), block.to_json())),
            _ => {
                let arguments = block.get("args")?.map_or(Ok(&[][..]), Node::list)?;
                let arguments = arguments.iter().map(|it| it.text().map(String::from));
                self.credentials_helper = Some((label.into(), arguments.collect::<Result<_, _>>()?));
            }
        }
        Ok(())
    }
}

fn oci_login_files(block: &Node) -> Result<Option<Vec<PathBuf>>, Diagnostic> {
    if let Some(helper) = block.get("docker_credentials_helper")? {
        return Err(helper.invalid(
            "windlass does not implement docker_credentials_helper. Name the helper in Docker's config.json.",
        ));
    }
    if block.get("discover_ambient_credentials")?.map(Node::text).transpose()? == Some("false") {
        return Ok(Some(Vec::new()));
    }
    let Some(files) = block.get("docker_style_config_files")? else { return Ok(None) };
    let folder = Path::new(block.span.source().name()).parent().unwrap_or(Path::new("."));
    files.list()?.iter().map(|file| Ok(folder.join(file.text()?))).collect::<Result<_, _>>().map(Some)
}

/// Names the place in words, because a quoted line of these files could show a token.
fn without_snippet(mut error: Diagnostic) -> Diagnostic {
    let place = |span: Span| format!("{}, line {}: ", span.source().name(), span.start().line);
    error.detail.insert_str(0, &error.span.take().map(place).unwrap_or_default());
    error
}

/// The spelling under which host names are compared.
pub(crate) fn host_key(host: &str) -> String {
    host.strip_suffix(":443").unwrap_or(host).to_lowercase()
}

/// The folder of `credentials.tfrc.json`.
pub(crate) fn config_dir() -> Option<PathBuf> {
    let classic = std::env::home_dir()?.join(".terraform.d");
    let xdg = variable("XDG_CONFIG_HOME").filter(|_| !classic.exists());
    Some(xdg.map_or(classic, |folder| Path::new(&folder).join("opentofu")))
}

fn default_files() -> Vec<PathBuf> {
    let home = std::env::home_dir().into_iter();
    let in_home = home.flat_map(|home| [".tofurc", ".terraformrc"].map(|name| home.join(name)));
    let xdg = variable("XDG_CONFIG_HOME").map(|folder| Path::new(&folder).join("opentofu/tofurc"));
    let main = in_home.chain(xdg).find(|path| path.exists());
    let others = config_dir().and_then(|folder| files::list(&folder).ok()).unwrap_or_default();
    let others =
        others.into_iter().filter(|(name, _)| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"));
    main.into_iter().chain(others.map(|(_, path)| path)).collect()
}

fn implied_mirrors(original_dir: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let in_home = |path| home.as_ref().map(|home| home.join(path));
    let data_home = variable("XDG_DATA_HOME").map(PathBuf::from);
    let mut folders = vec![original_dir.join("terraform.d")];
    folders.extend(in_home(".terraform.d"));
    folders.extend(data_home.as_ref().map(|folder| folder.join("opentofu")));
    if cfg!(target_os = "macos") {
        folders.extend(in_home("Library/Application Support/io.terraform"));
        folders.push("/Library/Application Support/io.terraform".into());
    } else {
        let shared = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
        let data = data_home.or_else(|| in_home(".local/share")).into_iter();
        folders.extend(data.chain(std::env::split_paths(&shared)).map(|folder| folder.join("terraform")));
    }
    folders.into_iter().map(|folder| folder.join("plugins")).collect()
}

/// Fills in `$NAME` and `${NAME}`.
fn expand_variables(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(piece.len());
        let braced = piece.strip_prefix('{').and_then(|inner| inner.split_once('}'));
        let (name, rest) = braced.unwrap_or(piece.split_at(end));
        expanded += &if name.is_empty() { "$".into() } else { variable(name).unwrap_or_default() };
        expanded += rest;
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<CliConfig, Diagnostic> {
        let mut config = CliConfig::default();
        config.add(&Source::new("tofurc", text)).map_err(without_snippet).map(|()| config)
    }

    #[test]
    fn both_syntaxes_give_the_same_settings() {
        let native = r#"
            disable_checkpoint = true # Terraform's
            plugin_cache_dir = "${CARGO_PKG_NAME}/$CARGO_PKG_NAME.d"
            credentials "Example.com:443" { token = "secret" }
            host "example.com" { services = { "modules.v1" = "https://example.com/m/", } }
            provider_installation {
              dev_overrides { "acme/thing" = "/build" } /* first */
              network_mirror { url = "https://example.com/mirror", include = ["acme/*"] }
              direct { exclude = ["*/acme/*"] }
            }"#;
        let json = r#"{
            "plugin_cache_dir": "${CARGO_PKG_NAME}/$CARGO_PKG_NAME.d",
            "credentials": {"example.com": {"token": "secret"}},
            "host": {"example.com": {"services": {"modules.v1": "https://example.com/m/"}}},
            "provider_installation": [{
              "dev_overrides": {"acme/thing": "/build"},
              "network_mirror": [{"url": "https://example.com/mirror/", "include": ["acme/*"]}],
              "direct": [{"exclude": ["*/acme/*"]}]
            }]}"#;
        for config in [native, json].map(|text| read(text).unwrap()) {
            assert_eq!(config.plugin_cache.unwrap(), Path::new("windlass-install/windlass-install.d"));
            assert_eq!(config.tokens["example.com"].0, "secret");
            assert_eq!(config.hosts["example.com"]["modules.v1"], "https://example.com/m/");
            assert_eq!(config.dev_overrides[&"acme/thing".parse().unwrap()], Path::new("/build"));
            let methods = config.methods.unwrap();
            assert_eq!(
                methods[0].origin,
                Origin::NetworkMirror("https://example.com/mirror/".parse().unwrap())
            );
            let served = |source: &str| [0, 1].map(|at| methods[at].serves(&source.parse().unwrap()));
            assert_eq!(served("acme/thing"), [true, false]);
            assert_eq!(served("example.com/acme/thing"), [false, false]);
            assert_eq!(served("hashicorp/null"), [false, true]);
        }
    }

    #[test]
    fn an_error_gives_the_line_and_not_its_text() {
        let deep = format!("\na = {}", "[".repeat(100_000));
        for text in [
            "credentials \"a.b\" {\n token = \"secret\n}",
            "provider_installation {\n network_mirror { url = \"http://secret@example.com\" } }",
            "provider_installation {\n direct { exclude = [\"a*/b\"] } }",
            "provider_installation {\n torrent {} }",
            "\nhost \"a.b\" {",
            &deep,
        ] {
            let error = read(text).err().unwrap().to_string();
            assert!(error.contains("tofurc, line 2") && !error.contains("secret"), "{error}");
        }
    }
}
