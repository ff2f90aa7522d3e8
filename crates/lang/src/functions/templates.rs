//! `templatefile` and `templatestring`.

use std::sync::Arc;

use windlass_syntax::{Diagnostics, Source, is_identifier, parse_template};
use windlass_value::{Type, Value};

use super::files::read_text;
use super::{Args, Builtin, CallError, Outcome, any, function, string};
use crate::Bindings;
use crate::eval::{Context, Evaluator, Rendering};
use crate::limits::{DEPTH_SETTING, Limit, TURNS_PER_TEMPLATE};

const DEFAULT_DEPTH: usize = 1024;
/// Enough for one template nested as deeply as the parser allows.
const STACK_PER_TEMPLATE: usize = 2 << 20;

pub(super) fn functions() -> Vec<Builtin> {
    vec![
        function("templatefile", [string("path").or_marked(), any("vars")], Type::Dynamic, |args| {
            let source = Source::new(args.text(0), Value::from(read_text(args)?).as_str().unwrap_or(""));
            render(args, &source, !args[0].marks().is_empty())
        })
        .maybe_null(),
        function(
            "templatestring",
            [string("data").or_marked(), any("vars").or_marked()],
            Type::Dynamic,
            |args| render(args, &Source::new("<template>", args.text(0)), args.context.secret),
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

/// With `is_secret`, no message quotes the template.
fn render(args: &Args, source: &Arc<Source>, is_secret: bool) -> Outcome {
    // Both branches of a conditional are evaluated, so without this no condition could end a recursion.
    let outer = args.context.rendering;
    if args.context.unused && std::iter::successors(outer, |it| it.outer).any(|it| it.text == source.text()) {
        return Ok(Value::dynamic().marked(args.marks()));
    }
    let (limit, depth) = (depth_limit()?, outer.map_or(0, |it| it.depth));
    if depth > limit {
        return Err(Limit::Recursion(limit).into());
    }
    args.context.turns.take(TURNS_PER_TEMPLATE)?;
    let variables =
        args[1].as_fields().ok_or_else(|| CallError::argument(1, "a map or an object is required"))?;
    if let Some((name, _)) = variables.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(CallError::argument(1, format!("{} is not a valid variable name", args.quote(name))));
    }
    stacker::maybe_grow(STACK_PER_TEMPLATE, 4 * STACK_PER_TEMPLATE, || {
        let template = parse_template(source).map_err(|error| failure(is_secret, &error.into()))?;
        if let Some(missing) = template.variables().iter().find(|used| variables.get(&used.root).is_none()) {
            let name = if !is_secret {
                format!("{:?}, used at {}", missing.root, missing.span)
            } else {
                "that the template uses".to_owned()
            };
            return Err(CallError::argument(1, format!("vars map does not contain key {name}")));
        }
        let scope = Bindings::only(args.context.scope, &args[1]);
        let rendering = Some(&Rendering { text: source.text(), depth: depth + 1, outer });
        let mut evaluator = Evaluator::new(Context { scope: &scope, rendering, ..args.context });
        let value = evaluator.value(&template);
        if let Some(limit) = evaluator.exceeded {
            return Err(limit.into());
        }
        evaluator.finish(value.marked(args.marks())).map_err(|errors| failure(is_secret, &errors))
    })
}

/// The errors inside a template, as one message. Of a sensitive template it gives only the summaries.
fn failure(is_secret: bool, errors: &Diagnostics) -> CallError {
    let lines: Vec<_> = errors
        .iter()
        .map(|error| if is_secret { error.summary.clone() } else { error.to_string() })
        .collect();
    CallError::new(lines.join("\n").trim_end_matches('.'))
}
