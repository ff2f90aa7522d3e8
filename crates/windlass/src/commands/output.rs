use windlass_syntax::{Diagnostic, did_you_mean};
use windlass_value::{Type, convert};

use crate::flags::{StateFlags, VariableFlags};
use crate::json::value::Plain;
use crate::project::{Context, Project};
use crate::store::Store;
use crate::{Outcome, error, json, ui};

/// Show the root module's outputs
#[derive(clap::Args)]
pub struct Args {
    /// Show only this output, even if it is sensitive
    name: Option<String>,
    /// Write JSON, with sensitive values
    #[arg(long)]
    json: bool,
    /// Write a string, number or bool with no quotes and no newline
    #[arg(long)]
    raw: bool,
    /// Show sensitive values
    #[arg(long)]
    show_sensitive: bool,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    if args.raw && (args.json || args.name.is_none()) {
        return Err(error("Invalid output format", "-raw needs the name of an output, and excludes -json."));
    }
    let ledger = Store::find(&Project::load_root(context, &args.variables)?, &args.state)?.peek()?;
    let outputs = &ledger.state().outputs;
    let Some(name) = &args.name else {
        if args.json {
            return json::print_indented(&json::state::outputs(outputs));
        }
        if outputs.is_empty() {
            let detail = "The state has no outputs. Declare one and apply.";
            ui::diagnostics::show(Diagnostic::warning("No outputs found", detail).into());
        }
        return ui::print_result(&ui::value::outputs(outputs, args.show_sensitive));
    };
    let missing = || {
        let detail = format!(
            "The state has no such output. A new one appears after an apply.{}",
            did_you_mean(name, outputs.keys())
        );
        error(&format!("Output {name:?} not found"), detail)
    };
    let value = &outputs.get(&**name).ok_or_else(missing)?.value;
    if args.json {
        return json::print(&Plain(value.clone()));
    }
    if !args.raw {
        return ui::print_result(&(ui::value::draw(value) + "\n"));
    }
    let text = convert(value, &Type::String).ok();
    let unsuitable = || {
        error("Unsupported value for raw output", format!("{name:?} is of type {}. Use -json.", value.ty()))
    };
    ui::print_result(text.as_ref().and_then(|text| text.as_str()).ok_or_else(unsuitable)?)
}
