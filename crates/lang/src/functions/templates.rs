//! `templatefile` and `templatestring`.

use std::sync::Arc;

use windlass_syntax::{Diagnostics, Source, is_identifier, parse_template};
use windlass_value::{Type, Value};

use super::files::read_text;
use super::{Args, Builtin, CallError, Outcome, any, function, string};
use crate::Bindings;
use crate::eval::{Context, Evaluator};
use crate::limits::{DEPTH_SETTING, Limit, TURNS_PER_TEMPLATE};

const DEFAULT_DEPTH: usize = 1024;
/// Enough for one template nested as deeply as the parser allows.
const STACK_PER_TEMPLATE: usize = 2 << 20;

pub(super) fn functions() -> Vec<Builtin> {
    vec![
        function("templatefile", [string("path").or_marked(), any("vars")], Type::Dynamic, |args| {
            render(args, &Source::new(args.text(0), Value::from(read_text(args)?).as_str().unwrap_or("")))
        })
        .maybe_null(),
        function(
            "templatestring",
            [string("data").or_marked(), any("vars").or_marked()],
            Type::Dynamic,
            |args| render(args, &Source::new("<template>", args.text(0))),
        )
        .maybe_null(),
    ]
}

fn depth_limit() -> Outcome<usize> {
    match std::env::var(DEPTH_SETTING).ok().filter(|setting| !setting.is_empty()) {
        Some(setting) => {
            setting.parse().map_err(|_| CallError::new(format!("{DEPTH_SETTING} must be a whole number")))
        }
        None => Ok(DEFAULT_DEPTH),
    }
}

fn render(args: &Args, source: &Arc<Source>) -> Outcome {
    // Both branches of a conditional are evaluated, so without this no condition could end a recursion.
    if args.context.unused && args.context.template_depth > 0 {
        return Ok(Value::dynamic().marked(args.marks()));
    }
    let limit = depth_limit()?;
    if args.context.template_depth > limit {
        return Err(Limit::Recursion(limit).into());
    }
    args.context.turns.take(TURNS_PER_TEMPLATE)?;
    let variables =
        args[1].as_fields().ok_or_else(|| CallError::argument(1, "a map or an object is required"))?;
    if let Some((name, _)) = variables.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(CallError::argument(1, format!("{} is not a valid variable name", args.quote(name))));
    }
    stacker::maybe_grow(STACK_PER_TEMPLATE, 4 * STACK_PER_TEMPLATE, || {
        let template = parse_template(source).map_err(|error| failure(args, &error.into()))?;
        if let Some(missing) = template.variables().iter().find(|used| variables.get(&used.root).is_none()) {
            let name = if args[0].marks().is_empty() {
                format!("{:?}, used at {}", missing.root, missing.span)
            } else {
                "that the template uses".to_owned()
            };
            return Err(CallError::argument(1, format!("vars map does not contain key {name}")));
        }
        let scope = Bindings::only(args.context.scope, &args[1]);
        let template_depth = args.context.template_depth + 1;
        let mut evaluator = Evaluator::new(Context { scope: &scope, template_depth, ..args.context });
        let value = evaluator.value(&template);
        if let Some(limit) = evaluator.exceeded {
            return Err(limit.into());
        }
        evaluator.finish(value.marked(args.marks())).map_err(|errors| failure(args, &errors))
    })
}

/// The errors inside a template, as one message. Of a sensitive template it gives only the summaries.
fn failure(args: &Args, errors: &Diagnostics) -> CallError {
    let is_secret = !args[0].marks().is_empty();
    let lines: Vec<_> = errors
        .iter()
        .map(|error| if is_secret { error.summary.clone() } else { error.to_string() })
        .collect();
    CallError::new(lines.join("\n").trim_end_matches('.'))
}
