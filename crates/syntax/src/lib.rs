//! HCL, native and JSON: spans, parser, formatter and diagnostics.
//!
//! Parsing gives a [`Body`] or an [`Expr`], which look the same whichever syntax they came from. Functions
//! that can give a useful result despite errors add those errors to a [`Diagnostics`]; the rest return a
//! `Result`.

mod ast;
mod body;
mod diagnostic;
mod json;
mod native;
mod schema;
mod source;
mod views;
mod walk;

use std::sync::Arc;

pub use ast::{
    Accessor, BinaryOp, Call, Expr, ExprKind, ForExpr, ForIntro, Item, JsonString, Step, StepKind,
    TemplatePart, Traversal, UnaryOp,
};
pub use body::{Attribute, Block, Body, Content, Label};
pub use diagnostic::{Diagnostic, Diagnostics, Note, Severity, did_you_mean};
pub use json::{parse_json, parse_json_expression};
pub use native::{format, is_identifier, parse_expression, parse_native, parse_template, parse_traversal};
pub use schema::Schema;
pub use source::{Position, Source, Span};

/// How deep blocks, brackets and operators may nest. Whatever walks a tree may recurse this far.
pub const MAX_NESTING: usize = 200;

/// Parses a file as JSON if its name ends in `.json`, and as native syntax otherwise.
///
/// After an error the body holds the items that could still be read.
pub fn parse_file(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Body {
    if source.name().ends_with(".json") {
        parse_json(source, diagnostics)
    } else {
        parse_native(source, diagnostics)
    }
}

fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error(
        "Nesting too deep",
        format!(
            "Blocks and expressions can nest at most {MAX_NESTING} levels deep. Move the inner part into a \
             local value."
        ),
    )
    .at(span)
}
