use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use similar::TextDiff;
use walkdir::WalkDir;
use windlass_syntax::{Diagnostics, Source};

use crate::ui::{self, put};
use crate::{Outcome, error, failed};

const ENDINGS: [&str; 5] = [".tf", ".tofu", ".tfvars", ".tftest.hcl", ".tofutest.hcl"];
/// The exit code of `-check` when a file is not in canonical form.
const UNFORMATTED: u8 = 3;
const FAILED: u8 = 2;

/// Rewrite configuration, variable and test files in the canonical format
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders, or - for standard input
    #[arg(default_value = ".")]
    targets: Vec<PathBuf>,
    /// List the files whose format differs
    #[arg(long, default_value_t = true)]
    list: bool,
    /// Write the changes to the files
    #[arg(long, default_value_t = true)]
    write: bool,
    /// Show the changes
    #[arg(long)]
    diff: bool,
    /// Write nothing, and exit with 3 if a file's format differs
    #[arg(long)]
    check: bool,
    /// Also go through the folders inside a folder
    #[arg(long)]
    recursive: bool,
}

pub fn run(args: Args) -> Outcome<ExitCode> {
    let (mut found, mut report, mut any_differs) = (Diagnostics::new(), String::new(), false);
    if args.targets == [Path::new("-")] {
        any_differs = found.ok(args.format_input(&mut report)).unwrap_or(false);
    } else {
        for file in args.targets.iter().flat_map(|target| args.files(target)) {
            let differs = file.and_then(|file| args.format_file(&file, &mut report));
            any_differs |= found.ok(differs).unwrap_or(false);
        }
    }
    ui::print_result(&report)?;
    let code = if found.has_errors() { FAILED } else { UNFORMATTED * u8::from(args.check && any_differs) };
    ui::diagnostics::show(found);
    Ok(code.into())
}

impl Args {
    /// Hidden files and folders, `.terraform` among them, and editors' backups are passed over.
    fn files(&self, target: &Path) -> impl Iterator<Item = Outcome<PathBuf>> {
        let walk = WalkDir::new(target).max_depth(if self.recursive { usize::MAX } else { 1 });
        let visible = walk.sort_by_file_name().into_iter().filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
        });
        visible.filter_map(|entry| match entry {
            Err(cause) => Some(Err(failed("Failed to read")(cause))),
            Ok(entry) if entry.path().is_dir() => None,
            Ok(entry) if ENDINGS.iter().any(|end| entry.file_name().to_string_lossy().ends_with(end)) => {
                Some(Ok(entry.into_path()))
            }
            Ok(entry) => (entry.depth() == 0).then(|| {
                let detail =
                    format!("The name {} must end in {}.", entry.path().display(), ENDINGS.join(", "));
                Err(error("Not a file that can be formatted", detail))
            }),
        })
    }

    fn format_input(&self, report: &mut String) -> Outcome<bool> {
        let old = io::read_to_string(io::stdin()).map_err(failed("Failed to read the input"))?;
        let new = windlass_syntax::format(&Source::new("<stdin>", &*old))?;
        if self.diff {
            put_diff(report, "<stdin>", &old, &new);
        } else if !self.check {
            report.push_str(&new);
        }
        Ok(old != new)
    }

    fn format_file(&self, path: &Path, report: &mut String) -> Outcome<bool> {
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        let cannot = |verb| {
            let name = &name;
            move |cause| error(&format!("Failed to {verb} a file"), format!("Cannot {verb} {name}: {cause}."))
        };
        let old = windlass_config::read_text(path).map_err(cannot("read"))?;
        let new = windlass_syntax::format(&Source::new(&*name, &*old))?;
        if old != new {
            if self.write && !self.check {
                replace(path, &new).map_err(cannot("write"))?;
            }
            if self.list {
                put!(*report, "{name}\n");
            }
            if self.diff {
                put_diff(report, &name, &old, &new);
            }
        }
        if !self.list && !self.write && !self.diff && !self.check {
            report.push_str(&new);
        }
        Ok(old != new)
    }
}

/// Writes over the old text before cutting it to length, so that the file is never left empty.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().write(true).open(path)?;
    io::Write::write_all(&mut file, text.as_bytes())?;
    file.set_len(text.len() as u64)
}

fn put_diff(report: &mut String, name: &str, old: &str, new: &str) {
    let diff = TextDiff::from_lines(old, new);
    put!(*report, "{}", diff.unified_diff().header(&format!("old/{name}"), &format!("new/{name}")));
}
