//! The peer of `windlass docs`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use windlass_sandbox::Package;

use crate::peers::{install, isolated};

const PACKAGE: Package = Package {
    name: "go-terraform-docs",
    file: "go-terraform-docs-0.21.0-ha770c72_0.conda",
    sha256: "cb9e595f0f79acdc9eb24c83ccb86b1d41be56c971fa3a9e48bea11e96751ee3",
    size: 12_121_210,
    paths: &["bin/terraform-docs"],
};

/// terraform-docs 0.21.0.
pub fn terraform_docs() -> Command {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| install(PACKAGE).join("bin/terraform-docs"));
    isolated(&PATH)
}
