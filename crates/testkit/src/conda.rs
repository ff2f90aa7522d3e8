//! Programs from conda-forge that need a solver.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use windlass_sandbox::Package;

use crate::{cache, peers};

const MICROMAMBA: Package = Package {
    name: "micromamba",
    file: "micromamba-2.9.0-0.tar.bz2",
    sha256: "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
    size: 6_988_090,
    paths: &["bin/micromamba"],
};

/// Installs the packages into `prefix` and runs `finish`, unless that has been done. Gives the programs' folder.
pub fn environment(prefix: &Path, packages: &[&str], finish: impl FnOnce(&Path)) -> PathBuf {
    let (micromamba, root) =
        (peers::install(MICROMAMBA).join("bin/micromamba"), cache().root().join("mamba"));
    let (done, programs) = (prefix.join("installed"), prefix.join("bin"));
    let is_done = || fs::read_to_string(&done).is_ok_and(|listed| listed == packages.join(" "));
    if is_done() {
        return programs;
    }
    let turn = File::create(root.with_extension("lock")).expect("the cache is writable");
    turn.lock().expect("the cache allows locks");
    if !is_done() {
        let _ = fs::remove_dir_all(prefix);
        let mut command = Command::new(micromamba);
        command
            .args(["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"])
            .arg(prefix);
        run(command.args(packages).env("MAMBA_ROOT_PREFIX", root));
        finish(&programs);
        fs::write(&done, packages.join(" ")).expect("the prefix is writable");
    }
    programs
}

pub(crate) fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn terragrunt() -> PathBuf {
    environment(&cache().root().join("terragrunt"), &["terragrunt=1.0.6"], |_| {}).join("terragrunt")
}
