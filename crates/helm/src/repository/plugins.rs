//! Helm's downloader plugins, which serve addresses such as `s3://` and `gs://`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use tokio::process::Command;

use super::{Access, Error, HelmPaths, read_file};
use crate::shape::Shape::{self, List, Struct, Text};

const FILE: Shape = Struct(&[
    ("name", Text),
    ("downloaders", List(&Struct(&[("command", Text), ("protocols", List(&Text))]))),
]);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugin {
    name: String,
    downloaders: Vec<Downloader>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Downloader {
    command: String,
    protocols: Vec<String>,
}

/// Gives what the plugin for the scheme of `url` prints.
pub(super) async fn download(paths: &HelmPaths, url: &str, access: &Access) -> Result<Vec<u8>, Error> {
    let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
    let root = paths.plugins_folder();
    let (folder, name, line) =
        find(&root, scheme)?.ok_or_else(|| Error::NoPlugin { scheme: scheme.into(), root: root.clone() })?;
    let mut words = line.split(' ');
    let mut command = Command::new(folder.join(words.next().unwrap_or_default()));
    command.args(words).args([&access.cert_file, &access.key_file, &access.ca_file, url]);
    command.envs([("HELM_PLUGINS", &root), ("HELM_PLUGIN_DIR", &folder)]);
    command.envs([
        ("HELM_REPOSITORY_CONFIG", paths.config_file()),
        ("HELM_REPOSITORY_CACHE", paths.cache_folder()),
    ]);
    command.env("HELM_BIN", std::env::var_os("HELM_BIN").unwrap_or("helm".into()));
    command.envs([
        ("HELM_PLUGIN_NAME", &name),
        ("HELM_PLUGIN_USERNAME", &access.username),
        ("HELM_PLUGIN_PASSWORD", &access.password),
        ("HELM_PLUGIN_PASS_CREDENTIALS_ALL", &access.pass_credentials.to_string()),
    ]);
    let failed = |problem: String| Error::Plugin { name: name.clone(), problem };
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| failed(error.to_string()))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(failed(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim())))
        }
    }
}

/// The plugin's folder, name and command line.
fn find(root: &Path, scheme: &str) -> Result<Option<(PathBuf, String, String)>, Error> {
    let entries = std::env::split_paths(root).filter_map(|root| root.read_dir().ok()).flatten().flatten();
    for folder in entries.map(|entry| entry.path()) {
        let path = folder.join("plugin.yaml");
        if path.exists() {
            let plugin: Plugin = FILE
                .decode(&read_file(&path)?)
                .map_err(|error| Error::File { path, problem: error.to_string() })?;
            if let Some(found) =
                plugin.downloaders.into_iter().find(|it| it.protocols.iter().any(|own| own == scheme))
            {
                return Ok(Some((folder, plugin.name, found.command)));
            }
        }
    }
    Ok(None)
}
