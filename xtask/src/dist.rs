//! The release archive: the binary for this platform, with its licence and manual.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use crate::{Outcome, release, workspace};

pub fn run() -> Outcome {
    let binary = release()?;
    let archive = binary.with_file_name(format!("windlass-{}-{OS}-{ARCH}.tar.gz", env!("CARGO_PKG_VERSION")));
    let mut tar = Command::new("tar");
    tar.arg("-czf")
        .arg(&archive)
        .arg("-C")
        .arg(binary.parent().ok_or("The binary is in no folder.")?)
        .arg("windlass");
    crate::run(tar.arg("-C").arg(workspace()).args(["LICENSE", "README.md", "CHANGELOG.md", "docs"]))?;
    eprintln!("Wrote {}", archive.display());
    Ok(())
}
