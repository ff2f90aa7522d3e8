use std::collections::BTreeMap;

use crate::flags::VariableFlags;
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::ui::progress::Progress;
use crate::ui::put;
use crate::{Outcome, signals, ui};

/// Write the resource blocks and their dependencies in Graphviz's DOT language
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    let providers = Providers::of(&project)?;
    let outline = project.engine(&providers, Progress::start(true), signals::listen()?).outline().await?;

    // Block addresses hold only identifiers, which need no escaping.
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    outline.keys().for_each(|addr| modules.entry(&addr.module).or_default().push(addr));
    let mut dot =
        "digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n".to_owned();
    for (module, blocks) in modules {
        let indent = if module.is_root() { "  " } else { "    " };
        let nodes = blocks.iter().map(|addr| format!("{indent}\"{addr}\" [label=\"{}\"];\n", addr.resource));
        let nodes: String = nodes.collect();
        if module.is_root() {
            dot.push_str(&nodes);
        } else {
            put!(dot, "  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n");
            put!(dot, "    fontname = \"sans-serif\"\n{nodes}  }}\n");
        }
    }
    for (addr, needs) in &outline {
        needs.iter().for_each(|need| put!(dot, "  \"{addr}\" -> \"{need}\";\n"));
    }
    ui::print_result(&(dot + "}\n"))
}
