//! Runs the same configurations on windlass and on OpenTofu, and tells what differs.
//!
//! A case is a folder of steps `1/`, `2/`, …, each a whole configuration. They are applied in order over
//! one state, which the other engine then takes over, and are finally destroyed. A step's `args` file
//! lists more arguments for `plan`, one a line. A module is any other folder with `.tf` files; it is
//! validated and planned, and never applied.

mod facts;
pub mod generate;
mod order;
mod story;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use story::Engine;

/// What differs between the engines, a line for each fact. The `Err` is a failure to run them.
pub type Verdict = std::io::Result<Vec<String>>;

pub struct Judge {
    windlass: Engine,
    oracle: Engine,
}

impl Judge {
    /// Both engines find providers as `cli_config` says.
    pub fn new(windlass: &Path, cli_config: &Path) -> Self {
        let engine =
            |program: &Path| Engine { program: program.to_owned(), cli_config: cli_config.to_owned() };
        Self { windlass: engine(windlass), oracle: engine(windlass_testkit::peers::tofu_path()) }
    }

    /// Compares a case or a module.
    pub fn compare(&self, folder: &Path) -> Verdict {
        if !is_case(folder) {
            return Ok(self.oracle.inspect(folder)?.differences(&self.windlass.inspect(folder)?));
        }
        let (mut expected, mut found) =
            (self.oracle.tell(folder, &self.windlass)?, self.windlass.tell(folder, &self.oracle)?);
        if let Some(step) = expected.cut_short {
            [&mut expected, &mut found].into_iter().for_each(|story| story.facts.end_with_plan(step));
            expected.graphs.truncate(step as usize);
        }
        let orders =
            expected.graphs.iter().zip(&found.logs).flat_map(|(graph, log)| order::violations(graph, log));
        Ok(expected.facts.differences(&found.facts).into_iter().chain(orders).collect())
    }
}

fn is_case(folder: &Path) -> bool {
    folder.join("1").is_dir()
}

/// The cases and modules at or under a folder.
pub fn find(root: &Path) -> Vec<PathBuf> {
    let is_source =
        |path: PathBuf| [".tf", ".tofu", ".tf.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let is_module =
        |folder: &Path| folder.read_dir().into_iter().flatten().flatten().any(|it| is_source(it.path()));
    let is_open = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || (entry.file_type().is_dir()
                && !entry.file_name().to_string_lossy().starts_with('.')
                && !entry.path().parent().is_some_and(is_case))
    };
    let folders = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_open).flatten();
    folders.map(walkdir::DirEntry::into_path).filter(|it| is_case(it) || is_module(it)).collect()
}

/// Judges each named subject on all cores, and reports on those that fail.
pub fn failures<Subject: Send>(
    subjects: Vec<(String, Subject)>,
    judge: impl Fn(Subject) -> Verdict + Sync,
) -> Vec<String> {
    const MOST_LINES: usize = 20;
    let queue = Mutex::new(subjects.into_iter());
    let work = || {
        let verdicts =
            std::iter::from_fn(|| queue.lock().ok()?.next()).map(|(name, subject)| (name, judge(subject)));
        let report = |(name, verdict): (String, Verdict)| {
            let lines = verdict.unwrap_or_else(|error| vec![error.to_string()]);
            (!lines.is_empty())
                .then(|| format!("--- {name}\n{}", lines[..lines.len().min(MOST_LINES)].join("\n")))
        };
        verdicts.filter_map(report).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..std::thread::available_parallelism().map_or(1, usize::from))
            .map(|_| scope.spawn(work))
            .collect();
        workers
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
