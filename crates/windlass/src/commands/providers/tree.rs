use std::collections::BTreeSet;

use windlass_config::{Config, ModuleId};

use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::ui::put;
use crate::{Outcome, error, installing, ui};

pub fn run(context: &Context, variables: &VariableFlags) -> Outcome {
    let project = Project::load(context, variables)?;
    if project.config.is_empty() {
        return Err(error("No configuration files", "This folder holds no .tf file."));
    }
    let mut text = String::from("\nProviders required by configuration:\n.\n");
    draw(&project.config, Config::ROOT, "", &mut text);
    text.push('\n');
    let state = installing::state(&project)?;
    let stored: BTreeSet<_> = state.resources().values().map(|it| &it.provider.source).collect();
    if !stored.is_empty() {
        text += "Providers required by state:\n\n";
        stored.iter().for_each(|source| put!(text, "    provider[{source}]\n\n"));
    }
    ui::diagnostics::show(project.warnings);
    ui::print_result(&text)
}

fn draw(config: &Config, id: ModuleId, indent: &str, mut text: &mut String) {
    let node = &config.modules[id];
    let required = config.required_by(std::slice::from_ref(node));
    let providers =
        required.iter().map(|(source, (version, _))| (format!("provider[{source}] {version}"), None));
    let calls = node.children.iter().map(|(name, child)| (format!("module.{name}"), Some(*child)));
    let mut branches = providers.chain(calls).peekable();
    while let Some((label, child)) = branches.next() {
        let (fork, below) =
            if branches.peek().is_some() { ("├── ", "│   ") } else { ("└── ", "    ") };
        put!(text, "{indent}{fork}{}\n", label.trim_end());
        if let Some(child) = child {
            draw(config, child, &format!("{indent}{below}"), text);
        }
    }
}
