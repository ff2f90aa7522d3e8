//! Prints a `PATH` that has the common programs that tests run. If the system lacks any, they are installed
//! into the user's cache from conda-forge, and stand after the system's own.
#![allow(clippy::print_stdout)]

use std::path::PathBuf;

use windlass_testkit::{cache, conda};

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
        conda::environment(&prefix, &PROGRAMS.map(|(_, package)| package), |_| {});
    }
    println!("{}", std::env::join_paths(folders)?.display());
    Ok(())
}
