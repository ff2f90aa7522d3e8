//! A render as `helm template` prints it.

use crate::path_pattern::Pattern;
use crate::{Hook, HookEvent, Rendered, manifest};

#[derive(Clone, Copy, Debug, Default)]
pub struct Listing {
    pub skip_hooks: bool,
    pub skip_tests: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("could not find template {0} in chart")]
pub struct NoSuchTemplate(String);

impl Listing {
    pub fn hooks(self, rendered: &Rendered) -> impl Iterator<Item = &Hook> {
        let is_skipped =
            move |hook: &Hook| self.skip_hooks || (self.skip_tests && hook.events.contains(&HookEvent::Test));
        rendered.hooks.iter().filter(move |hook| !is_skipped(hook))
    }

    /// The manifest, then the hooks.
    pub fn text(self, rendered: &Rendered) -> String {
        let mut text = format!("{}\n", rendered.manifest.trim());
        self.hooks(rendered)
            .for_each(|hook| manifest::append_document(&mut text, &hook.path, &hook.manifest));
        text
    }
}

/// The path within the chart that a document's `# Source:` comment names.
pub fn template_of(document: &str) -> Option<&str> {
    let (_chart, rest) = document.split_once("# Source: ")?.1.split_once('/')?;
    rest.split('\n').next()
}

/// The positions of the documents that each pattern of `--show-only` selects, pattern after pattern.
pub fn select(documents: &[&str], patterns: &[String]) -> Result<Vec<usize>, NoSuchTemplate> {
    let mut selected = Vec::new();
    for text in patterns {
        let (pattern, before) = (Pattern::shell(text), selected.len());
        let fits = |path: &str| pattern.as_ref().is_some_and(|pattern| pattern.matches(path));
        selected.extend((0..documents.len()).filter(|at| template_of(documents[*at]).is_some_and(fits)));
        if selected.len() == before {
            return Err(NoSuchTemplate(text.clone()));
        }
    }
    Ok(selected)
}
