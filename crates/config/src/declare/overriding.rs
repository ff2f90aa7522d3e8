//! What an override file cannot change.

use windlass_syntax::{Attribute, Block, Body, Diagnostic, Diagnostics, Schema};

/// The part of a top-level block in an override file that takes effect.
pub fn overriding_body(block: Block, diagnostics: &mut Diagnostics) -> Body {
    let mut body = block.body;
    match &*block.kind {
        "provider" => return body,
        "variable" => return without_conditions(&body, &["validation"], diagnostics),
        "output" => body = without_conditions(&body, &["precondition"], diagnostics),
        "module" => body = unless_empty(body, "providers"),
        _ => {}
    }
    let (depends_on, rest) = take(&unless_empty(body, "depends_on"), "depends_on");
    let refusal = |it: Attribute| {
        Diagnostic::error("Unsupported override", "Set depends_on in the ordinary file.").at(&it.name_span)
    };
    diagnostics.extend(depends_on.map(refusal));
    rest
}

/// The part of a `lifecycle` block in an override file that takes effect over `base`.
pub fn overriding_lifecycle(body: Body, base: Option<&Body>, diagnostics: &mut Diagnostics) -> Body {
    let mut body = without_conditions(&body, &["precondition", "postcondition"], diagnostics);
    let ignored = base.and_then(|base| take(base, "ignore_changes").0);
    let ignores_all = ignored.is_some_and(|it| it.expr.as_keyword() == Some("all"));
    // OpenTofu passes over these. To obey them would destroy or replace what it leaves alone.
    for name in ["enabled", "replace_triggered_by"].into_iter().chain(ignores_all.then_some("ignore_changes"))
    {
        let attribute;
        (attribute, body) = take(&body, name);
        let detail = format!("This {name} has no effect in an override file. Set it in the ordinary file.");
        diagnostics
            .extend(attribute.map(|it| Diagnostic::warning("Ignored override", detail).at(&it.name_span)));
    }
    unless_empty(body, "ignore_changes")
}

fn take(body: &Body, name: &str) -> (Option<Attribute>, Body) {
    let (mut taken, rest) = body.partial_content(&Schema::new().attribute(name), &mut Diagnostics::new());
    (taken.attributes.pop(), rest)
}

/// An empty list or map overrides nothing.
fn unless_empty(body: Body, name: &str) -> Body {
    let is_empty = |it: &Attribute| {
        it.expr.as_list().is_some_and(<[_]>::is_empty) || it.expr.as_map().is_some_and(<[_]>::is_empty)
    };
    let (attribute, rest) = take(&body, name);
    if attribute.as_ref().is_some_and(is_empty) { rest } else { body }
}

fn without_conditions(body: &Body, kinds: &[&str], diagnostics: &mut Diagnostics) -> Body {
    let schema = kinds.iter().fold(Schema::new(), |schema, kind| schema.block(kind, &[]));
    let (conditions, rest) = body.partial_content(&schema, diagnostics);
    diagnostics.extend(conditions.blocks.iter().map(|block| {
        let summary = format!("Can't override {} blocks", block.kind);
        Diagnostic::error(summary, "Move this block to the ordinary file.").at(&block.span)
    }));
    rest
}
