//! A tfvars file that describes each of a stack's inputs and sets none.

use windlass_syntax::{Block, Body, Diagnostics, Expr, Source, parse_native};

use crate::Stack;

const WIDTH: usize = 100;

pub fn template(stack: &Stack) -> String {
    let modules = stack.files.iter().filter(|(name, _)| name.ends_with(".tf") && !name.contains('/'));
    // The tests validate every stack, so there is nothing to report.
    let bodies: Vec<_> = modules
        .map(|&(name, text)| parse_native(&Source::new(name, text), &mut Diagnostics::default()))
        .collect();
    let variables = bodies.iter().filter_map(Body::as_native).flat_map(|body| body.blocks_of("variable"));
    let (required, optional): (Vec<_>, Vec<_>) = variables.partition(|it| argument(it, "default").is_none());

    let mut text = format!("# Inputs for {}. To set one, remove the \"# \" before its name.\n", stack.name);
    for (heading, variables) in [("Required", required), ("Optional, shown with their defaults", optional)] {
        text += &format!("\n### {heading}\n");
        text.extend(variables.into_iter().map(entry));
    }
    text
}

fn argument<'a>(variable: &'a Block, name: &str) -> Option<&'a Expr> {
    variable.body.as_native()?.expr(name)
}

fn entry(variable: &Block) -> String {
    let name = variable.labels.first().map_or("", |label| &label.text);
    let source = |key| argument(variable, key).map(|expr| expr.span().text());
    let mut about =
        argument(variable, "description").and_then(Expr::as_quoted).unwrap_or_default().to_owned();
    if source("sensitive") == Some("true") {
        about += &format!(" A secret: prefer TF_VAR_{name} in the environment to this file.");
    }
    // A default's later lines are indented for the block that it stands in.
    let default = source("default").unwrap_or_default().replace("\n  ", "\n# ");
    format!("\n{}\n{}\n", comment(&about), format!("# {name} = {default}").trim_end())
}

fn comment(prose: &str) -> String {
    let mut lines = Vec::<String>::new();
    for word in prose.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("## {word}")),
        }
    }
    lines.join("\n")
}
