use std::path::PathBuf;

use windlass_stacks::{STACKS, Stack, TFVARS};

use crate::{Outcome, error, failed, ui};

/// Write a ready-made stack into a folder, or list the stacks
#[derive(clap::Args)]
pub struct Args {
    /// The stack's name
    #[arg(requires = "dir")]
    stack: Option<String>,
    /// Where it goes. No file is overwritten
    dir: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let Some((name, dir)) = args.stack.zip(args.dir) else {
        return ui::print_result(&format!("{}\nWrite one with `windlass new STACK DIR`.\n", listing()));
    };
    let unknown = || {
        error(
            "Unknown stack",
            format!("No stack is named {name:?}. These exist:\n\n{}", listing().trim_end()),
        )
    };
    Stack::named(&name).ok_or_else(unknown)?.write(&dir).map_err(failed("Cannot write the stack"))?;

    let shown = dir.to_string_lossy();
    let windlass = format!("windlass -chdir={}", shell_words::quote(&shown));
    let next = match name.as_str() {
        "hello" => format!(
            "To apply it to a throwaway cluster:\n\n  export TF_VAR_kubeconfig=\"$(windlass sandbox up)\"\n  {windlass} apply"
        ),
        _ => format!(
            "Read its README.md, fill in {TFVARS}, and then:\n\n  {windlass} init\n  {windlass} apply"
        ),
    };
    ui::print(&format!("Wrote {name} to {}. {next}\n", ui::inert(&shown)));
    Ok(())
}

fn listing() -> String {
    let width = STACKS.iter().map(|stack| stack.name.len()).max().unwrap_or_default();
    STACKS.iter().map(|stack| format!("{:width$}  {}\n", stack.name, stack.summary)).collect()
}
