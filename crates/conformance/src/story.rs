//! Everything that can be observed while one engine goes through a case.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use regex::Regex;
use tempfile::TempDir;
use windlass_testkit::peers;

use crate::facts::{Facts, Fields, fields, items, text};

static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\d+) (?:to add|added), (\d+) (?:to change|changed), (\d+) (?:to destroy|destroyed)")
        .expect("a valid pattern")
});

const PLAN: &str = "saved.plan";
const CHANGE: [&str; 8] = [
    "actions",
    "before",
    "after",
    "after_unknown",
    "before_sensitive",
    "after_sensitive",
    "replace_paths",
    "importing",
];

pub struct Engine {
    pub program: PathBuf,
    pub cli_config: PathBuf,
}

#[derive(Default)]
pub struct Story {
    pub facts: Facts,
    /// For each apply: the order that the engine says it must keep, if it is the oracle, and what it printed.
    pub graphs: Vec<String>,
    pub logs: Vec<String>,
    /// The first step in which the oracle left out part of its own plan, as it can with `-target`.
    pub cut_short: Option<u32>,
}

/// The three numbers in the line of a plan or an apply that sums it up.
fn totals(output: &str) -> Option<Vec<&str>> {
    let numbers = SUMMARY.captures(output)?;
    Some(numbers.iter().skip(1).flatten().map(|it| it.as_str()).collect())
}

fn lines(path: &Path) -> Vec<String> {
    fs::read_to_string(path).unwrap_or_default().lines().filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// Copies a tree without its `.terraform`, and lists the new files.
fn copy(from: &Path, to: &Path) -> io::Result<Vec<PathBuf>> {
    let mut copied = Vec::new();
    for entry in walkdir::WalkDir::new(from).into_iter().filter_entry(|it| it.file_name() != ".terraform") {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.path().is_file() {
            fs::write(&target, fs::read(entry.path())?)?;
            copied.push(target);
        }
    }
    Ok(copied)
}

/// A stored resource's address, as dependencies name it.
fn block_address(resource: &Fields<'_>) -> String {
    let module = text(resource.get("module"));
    let module: String = module.split('[').map(|part| part.rsplit(']').next().unwrap_or_default()).collect();
    let mode = text(resource.get("mode")).replace("managed", "");
    let parts = [module, mode, text(resource.get("type")), text(resource.get("name"))];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

impl Engine {
    /// The exit code and standard output.
    fn run(&self, folder: &Path, arguments: &[&str], more: &[String]) -> io::Result<(i32, String)> {
        let mut command = peers::isolated(&self.program);
        command
            .env("TF_CLI_CONFIG_FILE", &self.cli_config)
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_INPUT", "0");
        let output = command.current_dir(folder).args(arguments).args(more).stdin(Stdio::null()).output()?;
        Ok((output.status.code().unwrap_or(-1), String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// Notes the plan, and says whether there is one.
    fn plan(&self, folder: &Path, arguments: &[String], name: &str, facts: &mut Facts) -> io::Result<bool> {
        let code = match self.run(folder, &["init"], &[])?.0 {
            0 => self.run(folder, &["plan", "-detailed-exitcode", "-out", PLAN], arguments)?.0,
            code => code,
        };
        facts.note(format!("{name} exit"), code);
        if code != 0 && code != 2 {
            return Ok(false);
        }
        let shown = self.run(folder, &["show", "-json", PLAN], &[])?.1;
        let plan = fields(&shown);
        for entry in items(plan.get("resource_changes")) {
            let entry = fields(entry.get());
            let deposed = if entry.contains_key("deposed") { " (deposed)" } else { "" };
            let name = format!("{name} {}{deposed}", text(entry.get("address")));
            facts.note_fields(&name, &entry, &["previous_address"]);
            // OpenTofu gives a reason for replacing even when there is nothing to replace.
            if !text(entry.get("change")).contains(r#""actions":["create"]"#) {
                facts.note_fields(&name, &entry, &["action_reason"]);
            }
            facts.note_fields(&name, &fields(&text(entry.get("change"))), &CHANGE);
        }
        for (output, change) in fields(&text(plan.get("output_changes"))) {
            facts.note_fields(&format!("{name} output.{output}"), &fields(change.get()), &CHANGE);
        }
        Ok(true)
    }

    /// Validates and plans a module.
    pub fn inspect(&self, module: &Path) -> io::Result<Facts> {
        // The module may call others beside it, so its whole repository is copied.
        let (scratch, mut facts) = (TempDir::new()?, Facts::default());
        let root = module.ancestors().find(|it| it.join(".git").exists()).unwrap_or(module);
        copy(root, scratch.path())?;
        let folder = &scratch.path().join(module.strip_prefix(root).map_err(io::Error::other)?);
        let is_valid = self.run(folder, &["init", "-backend=false"], &[])?.0 == 0
            && self.run(folder, &["validate"], &[])?.0 == 0;
        facts.note("1 check exit", is_valid);
        if is_valid {
            self.plan(folder, &["-lock=false".into()], "1 plan", &mut facts)?;
        }
        Ok(facts)
    }

    /// Takes a case through its steps. `other` then takes over the state.
    pub fn tell(&self, case: &Path, other: &Self) -> io::Result<Story> {
        let (scratch, mut story) = (TempDir::new()?, Story::default());
        let (folder, mut laid, mut arguments) = (scratch.path(), Vec::new(), Vec::new());
        for (number, step) in
            (1..).map(|it: u32| (it, case.join(it.to_string()))).take_while(|(_, it)| it.is_dir())
        {
            laid.iter().for_each(|file| drop(fs::remove_file(file)));
            (laid, arguments) = (copy(&step, folder)?, lines(&step.join("args")));
            if self.plan(folder, &arguments, &format!("{number} plan"), &mut story.facts)? {
                self.apply(folder, &format!("{number} then"), &mut story)?;
                if self.program == peers::tofu_path() && arguments.iter().any(|it| it.starts_with("-target"))
                {
                    let shown = self.run(folder, &["show", "-no-color", PLAN], &[])?.1;
                    let done = story.logs.last().and_then(|log| totals(log));
                    if totals(&shown).zip(done).is_some_and(|(planned, done)| planned != done) {
                        story.cut_short.get_or_insert(number);
                    }
                }
            }
        }
        arguments.retain(|argument| argument.starts_with("-var"));

        let (handed, mut taken_over) = (TempDir::new()?, Facts::default());
        copy(folder, handed.path())?;
        other.plan(handed.path(), &arguments, "the change-over", &mut taken_over)?;
        story.facts.0.extend(
            taken_over
                .0
                .into_iter()
                .filter(|(name, _)| name.ends_with(" exit") || name.contains(" actions[")),
        );

        let code = self.run(folder, &["destroy", "-auto-approve"], &arguments)?.0;
        story.facts.note("the destroy", (code, lines(&folder.join("order.log"))));
        Ok(story)
    }

    fn apply(&self, folder: &Path, name: &str, story: &mut Story) -> io::Result<()> {
        if self.program == peers::tofu_path() {
            story.graphs.push(self.run(folder, &["graph", "-type=apply", "-plan", PLAN], &[])?.1);
        }
        let ((code, log), facts) = (self.run(folder, &["apply", "-no-color", PLAN], &[])?, &mut story.facts);
        story.logs.push(log);
        facts.note(format!("{name} exit"), code);
        facts.note(format!("{name} order"), lines(&folder.join("order.log")));
        let state = fs::read_to_string(folder.join("terraform.tfstate")).unwrap_or_default();
        let state = fields(&state);
        for (output, stored) in fields(&text(state.get("outputs"))) {
            facts.note_json(&format!("{name} output.{output}"), stored);
        }
        let resources: Vec<_> =
            items(state.get("resources")).into_iter().map(|it| fields(it.get())).collect();
        let filled = resources.iter().filter(|it| !items(it.get("instances")).is_empty());
        let stored: Vec<_> = filled.map(block_address).collect();
        for resource in resources {
            let block = ["module", "mode", "type", "name"].map(|part| text(resource.get(part))).join(" ");
            for object in items(resource.get("instances")).into_iter().map(|it| fields(it.get())) {
                let deposed = if object.contains_key("deposed") { " (deposed)" } else { "" };
                let name = format!("{name} {} {}{deposed}", block.trim(), text(object.get("index_key")));
                facts.note_fields(&name, &resource, &["provider"]);
                facts.note_fields(
                    &name,
                    &object,
                    &["status", "schema_version", "attributes", "create_before_destroy"],
                );
                // OpenTofu may also list blocks that are gone, which orders nothing.
                let dependencies = items(object.get("dependencies")).into_iter().map(|it| text(Some(&it)));
                facts.note(
                    format!("{name} dependencies"),
                    dependencies.filter(|it| stored.contains(it)).collect::<Vec<_>>(),
                );
                let mut sensitive: Vec<_> = items(object.get("sensitive_attributes"))
                    .iter()
                    .map(|it| it.get().replace([' ', '\n'], ""))
                    .collect();
                sensitive.sort();
                sensitive.dedup();
                facts.note(format!("{name} sensitive"), sensitive);
            }
        }
        Ok(())
    }
}
