use std::io::Write;
use std::process::{Command, Stdio};

/// A program that reads the rendered manifest and prints the one to apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostRenderer {
    pub program: String,
    pub args: Vec<String>,
}

impl PostRenderer {
    pub fn run(&self, manifest: &str) -> Result<String, String> {
        let program = &self.program;
        let mut command = Command::new(program);
        command.args(&self.args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.spawn().map_err(|error| format!("{program} could not be started: {error}"))?;
        let input = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // From another thread, or a program that prints as it reads would block. One that ends without
            // reading is judged by its exit status.
            scope.spawn(|| input.map(|mut input| input.write_all(manifest.as_bytes())));
            child.wait_with_output()
        });
        let output = output.map_err(|error| format!("{program} failed: {error}"))?;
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
