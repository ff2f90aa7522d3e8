//! Git repositories, through the user's own `git` with its credentials and settings.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::NamedTempFile;
use tokio::process::Command;
use windlass_system::variable;

use super::Address;
use crate::modules::source::without_secrets;
use crate::{Error, files};

/// Hooks export these, and they would turn every command on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"];

struct Git<'a> {
    folder: &'a Path,
    url: String,
    ssh_key: Option<NamedTempFile>,
}

pub(super) async fn check_out(mut address: Address, folder: &Path) -> Result<(), Error> {
    let reference = address.take("ref").filter(|it| !it.is_empty());
    let depth = address.take("depth").filter(|it| it.parse::<u32>().is_ok_and(|depth| depth > 0));
    let ssh_key = address.take("sshkey").map(|key| key_file(&key)).transpose()?;
    let git = Git { folder, url: address.0.into(), ssh_key };
    let (url, reference) = (git.url.as_str(), reference.as_deref());

    git.start_over()?;
    if let Some(depth) = &depth {
        let branch = reference.map(|name| format!("--branch={name}"));
        let options = ["clone", "--quiet", "--depth", depth].into_iter().chain(branch.as_deref());
        git.run(&options.chain(["--", url, "."]).collect::<Vec<_>>()).await?;
    } else if !git.fetch_one_commit(reference).await? {
        git.start_over()?;
        git.run(&["clone", "--quiet", "--", url, "."]).await?;
        if let Some(reference) = reference {
            git.run(&["checkout", "--quiet", "--detach", &git.commit_of(reference).await?]).await?;
        }
    }
    if folder.join(".gitmodules").exists() {
        git.run(&["submodule", "--quiet", "update", "--init", "--recursive"]).await?;
    }
    Ok(())
}

impl Git<'_> {
    fn start_over(&self) -> Result<(), Error> {
        files::remove(self.folder)?;
        std::fs::create_dir(self.folder).map_err(Error::file(self.folder))
    }

    /// Spares the history. Gives `false` where only a whole clone will do, as for a shortened commit hash.
    async fn fetch_one_commit(&self, reference: Option<&str>) -> Result<bool, Error> {
        let reference = reference.unwrap_or("HEAD");
        if reference.starts_with(['-', '+']) || reference.contains([':', '*', '^', '~']) {
            return Ok(false);
        }
        self.run(&["init", "--quiet", "--template="]).await?;
        self.run(&["remote", "add", "--", "origin", &self.url]).await?;
        if self
            .run(&["fetch", "--quiet", "--depth=1", "--no-auto-gc", "--", "origin", reference])
            .await
            .is_err()
        {
            return Ok(false);
        }
        self.run(&["checkout", "--quiet", "--detach", "FETCH_HEAD"]).await.map(|_| true)
    }

    async fn commit_of(&self, reference: &str) -> Result<String, Error> {
        for prefix in ["", "refs/remotes/origin/"] {
            let name = format!("{prefix}{reference}^{{commit}}");
            if let Ok(commit) =
                self.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).await
            {
                return Ok(commit);
            }
        }
        Err(Error::BadSource(format!("the repository has no branch, tag or commit {reference:?}")))
    }

    async fn run(&self, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.folder).stdin(Stdio::null()).kill_on_drop(true);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if let Some(key) = &self.ssh_key {
            let ssh = variable("GIT_SSH_COMMAND").unwrap_or_else(|| "ssh".into());
            command
                .env("WINDLASS_SSH_KEY", key.path())
                .env("GIT_SSH_COMMAND", format!("{ssh} -i \"$WINDLASS_SSH_KEY\""));
        }
        let failed = |reason| Error::Program { program: "git".into(), reason };
        let output = command.output().await.map_err(|error| failed(format!("{error}. Is Git installed?")))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let hide = |word: &str| if word.contains("://") { without_secrets(word) } else { word.to_owned() };
        Err(failed(complaint.split_whitespace().map(hide).collect::<Vec<_>>().join(" ")))
    }
}

fn key_file(encoded: &str) -> Result<NamedTempFile, Error> {
    // In a query, a plus sign reads as a space.
    let key = BASE64_STANDARD.decode(encoded.replace(' ', "+"));
    let key = key.map_err(|_| Error::BadSource("its sshkey is not in Base64".into()))?;
    let write = || NamedTempFile::new().and_then(|mut file| file.write_all(&key).map(|()| file));
    write().map_err(Error::file(&std::env::temp_dir()))
}
