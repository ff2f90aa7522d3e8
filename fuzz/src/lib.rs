//! What the HCL targets share.

use windlass_syntax::{Diagnostic, Diagnostics, Expr};

/// Formats each message and finds its lines, as showing it would.
pub fn show(diagnostics: impl Into<Diagnostics>) {
    for diagnostic in diagnostics.into() {
        let Diagnostic { span, .. } = &diagnostic;
        std::hint::black_box((diagnostic.to_string(), span.as_ref().map(ToString::to_string)));
    }
}

/// Walks an expression and evaluates it as a constant.
pub fn examine(expr: &Expr) {
    std::hint::black_box((expr.variables(), expr.calls(), expr.as_traversal()));
    windlass_lang::evaluate_constant(expr).map_or_else(show, drop);
}

/// Reads a file as the only one of a root module, and then as a file of variables.
pub fn load(name: &str, text: &str) {
    let source = windlass_syntax::Source::new(name, text);
    let mut found = Diagnostics::new();
    let mut files = windlass_config::Files::default().with_root_source(source.clone());
    windlass_config::Config::load_root(&mut files, &mut found);
    for attribute in windlass_syntax::parse_file(&source, &mut found).just_attributes(&mut found) {
        examine(&attribute.expr);
    }
    show(found);
}
