//! Arguments that must be written out, because they are needed before anything is evaluated.

use windlass_lang::evaluate_constant;
use windlass_syntax::{Block, Content, Diagnostic, Diagnostics, Expr, Span, Traversal, is_identifier};
use windlass_value::{Str, Type, Value, convert};

fn typed(expr: &Expr, ty: &Type, diagnostics: &mut Diagnostics) -> Option<Value> {
    let unsuitable = |reason: String| Diagnostic::error("Unsuitable value type", reason).at(expr.span());
    let value = diagnostics.ok(evaluate_constant(expr))?;
    if value.is_null() {
        diagnostics.push(unsuitable(format!("A {ty} is required here, not null.")));
        return None;
    }
    diagnostics.ok(convert(&value, ty).map_err(|error| unsuitable(format!("Unsuitable value: {error}."))))
}

pub fn string(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<Str> {
    typed(expr, &Type::String, diagnostics)?.as_shared_str().cloned()
}

pub fn text(content: &Content, name: &str, diagnostics: &mut Diagnostics) -> Option<Str> {
    string(content.expr(name)?, diagnostics)
}

/// The advice in a `deprecated` argument.
pub fn deprecation(content: &Content, diagnostics: &mut Diagnostics) -> Option<Str> {
    let (expr, advice) = (content.expr("deprecated")?, text(content, "deprecated", diagnostics)?);
    if advice.trim().is_empty() {
        diagnostics.push(
            Diagnostic::error("Invalid `deprecated` value", "Say here what to use instead.").at(expr.span()),
        );
    }
    Some(advice)
}

pub fn flag(content: &Content, name: &str, diagnostics: &mut Diagnostics) -> Option<bool> {
    typed(content.expr(name)?, &Type::Bool, diagnostics)?.as_bool()
}

/// A reference, which configurations from before Terraform 0.12 put in quotes.
pub fn reference(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<Traversal> {
    let quoted = expr.as_quoted().map(|text| windlass_syntax::Source::new(expr.span().source().name(), text));
    if let Some(traversal) = quoted.and_then(|source| windlass_syntax::parse_traversal(&source).ok()) {
        let detail = "Remove the quotes around this reference.";
        diagnostics.push(Diagnostic::warning("Quoted references are deprecated", detail).at(expr.span()));
        let steps = traversal
            .steps
            .into_iter()
            .map(|step| windlass_syntax::Step { span: expr.span().clone(), ..step });
        return Some(Traversal { root: traversal.root, steps: steps.collect(), span: expr.span().clone() });
    }
    diagnostics.ok(expr.expect_traversal())
}

pub fn references(content: &Content, name: &str, diagnostics: &mut Diagnostics) -> Vec<Traversal> {
    let list = content.expr(name).and_then(|expr| diagnostics.ok(expr.expect_list())).unwrap_or_default();
    list.iter().filter_map(|expr| reference(expr, diagnostics)).collect()
}

/// A label of the block, checked to be usable in references.
pub fn name(block: &Block, index: usize, what: &str, diagnostics: &mut Diagnostics) -> Str {
    let Some(label) = block.labels.get(index) else { return "".into() };
    check_name(&label.text, &label.span, what, diagnostics);
    label.text.clone()
}

pub fn check_name(name: &str, span: &Span, what: &str, diagnostics: &mut Diagnostics) {
    if !is_identifier(name) {
        let detail = "A name starts with a letter or underscore, and holds only letters, digits, underscores and dashes.";
        diagnostics.push(Diagnostic::error(format!("Invalid {what}"), detail).at(span));
    }
}

/// The block of a kind that may appear once.
pub fn only_block<'a>(
    content: &'a Content,
    kind: &'a str,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Block> {
    let mut blocks = content.blocks_of(kind);
    let first = blocks.next()?;
    diagnostics.extend(blocks.map(|again| duplicate(&format!("{kind} block"), &first.span, &again.span)));
    Some(first)
}

pub fn duplicate(what: &str, first: &Span, again: &Span) -> Diagnostic {
    let detail = format!("It is already declared at {first}. Remove or rename one of the two.");
    Diagnostic::error(format!("Duplicate {what}"), detail).at(again)
}

/// Whether an argument that takes one of two keywords is set to the second.
pub fn is_second(
    content: &Content,
    name: &str,
    [first, second]: [&str; 2],
    diagnostics: &mut Diagnostics,
) -> bool {
    let Some(expr) = content.expr(name) else { return false };
    let keyword = expr.as_keyword().or(expr.as_quoted());
    if keyword != Some(first) && keyword != Some(second) {
        let detail = format!("The argument {name} takes {first} or {second}.");
        diagnostics.push(Diagnostic::error(format!("Invalid \"{name}\" keyword"), detail).at(expr.span()));
    }
    keyword == Some(second)
}
