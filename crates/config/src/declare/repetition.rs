use windlass_syntax::{Content, Diagnostic, Diagnostics, Expr};

/// What decides how many instances a block has.
#[derive(Clone)]
pub enum Repetition {
    Single,
    Count(Expr),
    ForEach(Expr),
    Enabled(Expr),
}

impl Repetition {
    pub(super) fn parse(content: &Content, lifecycle: &Content, diagnostics: &mut Diagnostics) -> Self {
        let count = content.expr("count").cloned().map(Self::Count);
        let for_each = content.expr("for_each").cloned().map(Self::ForEach);
        let mut given =
            [count, for_each, lifecycle.expr("enabled").cloned().map(Self::Enabled)].into_iter().flatten();
        let first = given.next().unwrap_or(Self::Single);
        if let Some(expr) = given.next().as_ref().and_then(Self::expr) {
            let detail = "A block takes only one of count, for_each and enabled.";
            diagnostics.push(
                Diagnostic::error("Invalid combination of \"count\", \"for_each\" and \"enabled\"", detail)
                    .at(expr.span()),
            );
        }
        first
    }

    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) | Self::Enabled(expr) => Some(expr),
        }
    }

    /// Whether instances have keys.
    pub fn is_keyed(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }
}
