//! Which documents are written, and where to.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use windlass_helm::listing::{self, Listing};
use windlass_helm::{Rendered, manifest};

use crate::{Outcome, error, failed};

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Print only what these templates give
    #[arg(long, short, value_name = "TEMPLATE")]
    show_only: Vec<String>,
    /// Write a file for each template into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["show_only", "post_renderer"])]
    output_dir: Option<String>,
    /// Put the files in a folder named after the release
    #[arg(long)]
    release_name: bool,
    /// Include the files of crds/
    #[arg(long)]
    pub include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
}

impl OutputFlags {
    /// Gives what is to be printed.
    pub fn write(&self, rendered: &Rendered, release: &str) -> Outcome<String> {
        let listing = Listing { skip_hooks: self.no_hooks, skip_tests: self.skip_tests };
        if let Some(folder) = self.output_dir.as_deref().filter(|folder| !folder.is_empty()) {
            let own = if self.release_name {
                format!("{}/{release}", folder.trim_end_matches('/'))
            } else {
                folder.into()
            };
            let crds = rendered.crds.iter().filter(|_| self.include_crds);
            let crds: Vec<_> = crds.map(|it| (&it.source, it.content())).collect();
            let crds = crds.iter().map(|(source, content)| (folder, source.as_str(), &**content));
            let manifests = rendered.manifests.iter().map(|it| (&*own, &*it.source, &*it.content));
            let hooks = listing.hooks(rendered).map(|it| (&*own, &*it.path, &*it.manifest));
            return write_files(crds.chain(manifests).chain(hooks));
        }
        let whole = listing.text(rendered);
        if self.show_only.is_empty() {
            return Ok(whole);
        }
        let documents = manifest::split(&whole);
        let selected = listing::select(&documents, &self.show_only).map_err(failed("Invalid --show-only"))?;
        Ok(selected.into_iter().flat_map(|position| ["---\n", documents[position], "\n"]).collect())
    }
}

/// Each document comes with its folder and its template.
fn write_files<'a>(documents: impl Iterator<Item = (&'a str, &'a str, &'a str)>) -> Outcome<String> {
    let (mut files, mut report) = (BTreeMap::<_, String>::new(), String::new());
    for (folder, source, content) in documents {
        if !Path::new(source).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(error(
                "Invalid template name",
                format!("{source:?} would be written outside {folder}."),
            ));
        }
        let path = format!("{folder}/{source}");
        report.extend(["wrote ", &path, "\n"]);
        manifest::append_document(files.entry(PathBuf::from(path)).or_default(), source, content);
    }
    for (path, text) in files {
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, text));
        written.map_err(failed(&format!("Could not write {}", path.display())))?;
    }
    Ok(report + "\n")
}
