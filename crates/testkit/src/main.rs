//! Prints a `PATH` that has the common programs that tests run. If the system lacks any, they are installed
//! into the user's cache from conda-forge, and stand after the system's own.
#![allow(clippy::print_stdout)]

use std::path::PathBuf;

use windlass_sandbox::Package;
use windlass_testkit::{cache, peers};

const MICROMAMBA: Package = Package {
    name: "micromamba",
    file: "micromamba-2.9.0-0.tar.bz2",
    sha256: "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
    size: 6_988_090,
    paths: &["bin/micromamba"],
};

/// Each program with its package.
const PROGRAMS: [(&str, &str); 6] = [
    ("bzip2", "bzip2=1.0.8"),
    ("git", "git=2.56.0"),
    ("gpg", "gnupg=2.5.18"),
    ("openssl", "openssl=3"),
    ("sshd", "openssh=10.5p1"),
    ("xz", "xz=5.8.3"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (prefix, own) = (cache().root().join("test-programs"), std::env::var_os("PATH").unwrap_or_default());
    let folders: Vec<PathBuf> =
        std::env::split_paths(&own).chain(["/usr/sbin".into(), prefix.join("bin")]).collect();
    if PROGRAMS.iter().any(|(program, _)| !folders.iter().any(|folder| folder.join(program).is_file())) {
        let mut command = std::process::Command::new(peers::install(MICROMAMBA).join("bin/micromamba"));
        command
            .args(["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"])
            .arg(&prefix);
        command
            .env("MAMBA_ROOT_PREFIX", cache().root().join("mamba"))
            .args(PROGRAMS.map(|(_, package)| package));
        if !command.stdout(std::io::stderr()).status()?.success() {
            return Err("the programs that the tests need could not be installed".into());
        }
    }
    println!("{}", std::env::join_paths(folders)?.display());
    Ok(())
}
