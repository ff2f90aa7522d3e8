use std::process::Command;

use windlass_system::process::feed;

/// A program that reads the rendered manifest and prints the one to apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostRenderer {
    pub program: String,
    pub args: Vec<String>,
}

impl PostRenderer {
    pub fn run(&self, manifest: &str) -> Result<String, String> {
        let program = &self.program;
        let output = feed(Command::new(program).args(&self.args), manifest.as_bytes())
            .map_err(|error| format!("{program} could not be run: {error}"))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{program} failed with {}: {}", output.status, complaint.trim()));
        }
        match String::from_utf8(output.stdout) {
            // Applying that would delete every object of the release.
            Ok(text) if text.trim().is_empty() && !manifest.trim().is_empty() => {
                Err(format!("{program} printed nothing"))
            }
            Ok(text) => Ok(text),
            Err(_) => Err(format!("{program} printed text that is not UTF-8")),
        }
    }
}
