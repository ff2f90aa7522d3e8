use std::io::{self, IsTerminal};

use tokio_util::sync::CancellationToken;
use windlass_engine::Basis;
use windlass_lang::{Scope, evaluate};
use windlass_syntax::{Expr, ExprKind, Source, parse_expression};

use crate::flags::{StateFlags, VariableFlags};
use crate::project::{Context, Project};
use crate::providers::Providers;
use crate::store::Store;
use crate::ui::progress::Progress;
use crate::{Outcome, failed, ui};

/// Evaluate expressions against the configuration and the state
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    variables: VariableFlags,
}

pub async fn run(context: &Context, args: Args) -> Outcome {
    let project = Project::load(context, &args.variables)?;
    let (providers, ledger) = (Providers::of(&project)?, Store::find(&project, &args.state)?.peek()?);
    let engine = project.engine(&providers, Progress::start(true), CancellationToken::new());
    engine.inspect(Basis::State(ledger.state()), &project.inputs, converse).await?
}

/// An error ends the session only if the input is not a terminal.
fn converse(scope: &dyn Scope) -> Outcome {
    let (is_terminal, mut lines) = (io::stdin().is_terminal(), io::stdin().lines());
    let mut pending = String::new();
    loop {
        if is_terminal {
            ui::print(if pending.is_empty() { "> " } else { "  " });
        }
        let line = lines.next().transpose().map_err(failed("Failed to read the input"))?;
        let has_ended = line.as_ref().is_none_or(|line| pending.is_empty() && line.trim() == "exit");
        pending.extend(line.filter(|_| !has_ended).map(|line| line + "\n"));
        let parsed = parse_expression(&Source::new("<console-input>", pending.clone()));
        let is_open = parsed.is_err()
            && pending.matches(['(', '[', '{']).count() > pending.matches([')', ']', '}']).count();
        if is_open && !has_ended {
            continue;
        }
        if !std::mem::take(&mut pending).trim().is_empty() {
            match parsed.map_err(Into::into).and_then(|expr| answer(&expr, scope)) {
                Ok(answer) => ui::print_result(&(answer + "\n"))?,
                Err(errors) if is_terminal => ui::diagnostics::show(errors),
                Err(errors) => return Err(errors),
            }
        }
        if has_ended {
            return Ok(());
        }
    }
}

/// `type` is no function: it is known only here, and only around the whole expression.
fn answer(expr: &Expr, scope: &dyn Scope) -> Outcome<String> {
    match expr.kind() {
        ExprKind::Call(call) if &*call.name == "type" && call.args.len() == 1 => {
            Ok(ui::value::draw_type(evaluate(&call.args[0], scope)?.ty()))
        }
        _ => Ok(ui::value::draw(&evaluate(expr, scope)?)),
    }
}
