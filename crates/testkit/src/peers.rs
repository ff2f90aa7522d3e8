//! The programs that windlass is compared with, installed into the user's cache on first use.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use windlass_sandbox::Package;

use crate::plugins::HELM_2;
use crate::{block_on, cache};

const TOFU: Package = Package {
    name: "opentofu",
    file: "opentofu-1.11.5-ha770c72_0.conda",
    sha256: "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
    size: 28_523_633,
    paths: &["bin/tofu"],
};

const HELM: Package = Package {
    name: "kubernetes-helm",
    file: "kubernetes-helm-3.19.0-h519d9b9_0.conda",
    sha256: "fe3c66055645592d83f85603ad03392cb1df5fa205786f6b3dd5e8548009a899",
    size: 13_138_650,
    paths: &["bin/helm"],
};

const HELM_4: Package = Package {
    name: "kubernetes-helm",
    file: "kubernetes-helm-4.2.0-h519d9b9_0.conda",
    sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    size: 14_583_884,
    paths: &["bin/helm"],
};

const TERRAFORM: Package = Package {
    name: "terraform",
    file: "terraform-1.15.5-h76a2195_0.conda",
    sha256: "d44ba975db5801a2e841c0aebfc1d6743c7010450ab38d196a259102e9cb7c1e",
    size: 27_306_813,
    paths: &["bin/terraform"],
};

/// Terraform 1.15.5.
pub fn terraform_path() -> PathBuf {
    install(TERRAFORM).join("bin/terraform")
}

/// OpenTofu 1.11.5.
pub fn tofu_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| install(TOFU).join("bin/tofu"));
    &PATH
}

/// Helm 3.19.0.
pub fn helm_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| install(HELM).join("bin/helm"));
    &PATH
}

/// A file for `TF_CLI_CONFIG_FILE` whose only source of providers is a mirror with `hashicorp/helm` 2.17.0.
pub fn tofu_cli_config() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let (cache, plugins) = (cache(), install(HELM_2.package).join("plugins"));
        let key = plugins.to_string_lossy();
        let setting = serde_json::json!(cache.path("mirrors", &key));
        // The package files its provider under Terraform's registry, and `tofu` looks under its own.
        let packaged =
            fs::read_dir(&plugins).and_then(|mut hosts| hosts.next().expect("a host")).expect("a folder");
        let fill = |mirror: PathBuf| async move {
            for host in [packaged.file_name(), "registry.opentofu.org".into()] {
                link_tree(&packaged.path(), &mirror.join(host));
            }
            let config =
                format!("provider_installation {{\n  filesystem_mirror {{ path = {setting} }}\n}}\n");
            fs::write(mirror.join("tofurc"), config).expect("the cache is writable");
            Ok::<(), windlass_fetch::Error>(())
        };
        block_on(cache.folder("mirrors", &key, fill)).expect("the mirror is made").join("tofurc")
    });
    &PATH
}

/// `tofu` with the mirror, and with none of the user's Terraform, Helm or Kubernetes settings.
pub fn tofu() -> Command {
    let mut command = isolated(tofu_path());
    command.env("TF_CLI_CONFIG_FILE", tofu_cli_config()).env("CHECKPOINT_DISABLE", "1");
    command
}

/// `helm` with no cluster and none of the user's settings. [`crate::TestSandbox::helm`] gives it a cluster.
pub fn helm() -> Command {
    isolated(helm_path())
}

/// Helm 4.2.0, set up as [`helm`] is. It is no oracle for rendering.
pub fn helm_4() -> Command {
    isolated(&install(HELM_4).join("bin/helm"))
}

/// A command that cannot reach the user's clusters or repositories.
pub fn isolated(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["TF_", "HELM_", "KUBE"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    let home = cache().root().join("peer-home");
    command.env("KUBECONFIG", home.join("no-kubeconfig"));
    command.envs(["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"].map(|name| (name, &home)));
    command
}

/// The folder of a package, which is fetched on first use.
pub fn install(package: Package) -> PathBuf {
    let installed = block_on(package.install(&cache(), &|_| {}));
    installed.unwrap_or_else(|error| panic!("could not install {}: {error}", package.name))
}

fn link_tree(from: &Path, to: &Path) {
    if from.is_file() {
        return fs::hard_link(from, to).expect("the cache allows hard links");
    }
    fs::create_dir_all(to).expect("the cache is writable");
    for entry in fs::read_dir(from).expect("the package is readable").flatten() {
        link_tree(&entry.path(), &to.join(entry.file_name()));
    }
}
