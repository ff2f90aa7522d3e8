//! Reading an expression for its form, without evaluating it. Each view works in both syntaxes.

use crate::{Accessor, Call, Diagnostic, Expr, ExprKind, Item, Traversal};

impl Expr {
    /// A name with static steps, as in `depends_on`. `true`, `false` and `null` count as names.
    pub fn as_traversal(&self) -> Option<Traversal> {
        match self.kind() {
            ExprKind::Variable(traversal) | ExprKind::BareKey(traversal) => Some(traversal.clone()),
            ExprKind::Literal(_) => {
                let root = self.as_keyword()?.into();
                Some(Traversal { root, steps: Vec::new(), span: self.span().clone() })
            }
            // As in `null.alias`.
            ExprKind::Access(source, accessors) if matches!(source.kind(), ExprKind::Literal(_)) => {
                let step = |accessor: &Accessor| {
                    if let Accessor::Step(step) = accessor { Some(step.clone()) } else { None }
                };
                let steps = accessors.iter().map(step).collect::<Option<_>>()?;
                Some(Traversal { root: source.as_keyword()?.into(), steps, span: self.span().clone() })
            }
            ExprKind::JsonString(string) => string.expression()?.as_traversal(),
            _ => None,
        }
    }

    /// A lone name, as in `when = destroy`.
    pub fn as_keyword(&self) -> Option<&str> {
        match self.kind() {
            ExprKind::Variable(traversal) | ExprKind::BareKey(traversal) => {
                traversal.steps.is_empty().then_some(&*traversal.root)
            }
            ExprKind::Literal(value) if value.is_null() => Some("null"),
            ExprKind::Literal(value) => value.as_bool().map(|flag| if flag { "true" } else { "false" }),
            ExprKind::JsonString(string) => string.expression()?.as_keyword(),
            _ => None,
        }
    }

    /// The elements of a `[...]` constructor.
    pub fn as_list(&self) -> Option<&[Expr]> {
        match self.kind() {
            ExprKind::Tuple(elements) => Some(elements),
            _ => None,
        }
    }

    /// The items of a `{...}` constructor.
    pub fn as_map(&self) -> Option<&[Item]> {
        match self.kind() {
            ExprKind::Object(items) | ExprKind::JsonObject(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match self.kind() {
            ExprKind::Call(call) => Some(call),
            ExprKind::JsonString(string) => string.expression()?.as_call(),
            _ => None,
        }
    }

    /// The text of a native quoted string that interpolates nothing.
    pub fn as_quoted(&self) -> Option<&str> {
        match self.kind() {
            ExprKind::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    /// The native expression that a JSON string spells, or else this expression. It suits arguments such
    /// as `replace_triggered_by`, where JSON strings hold expressions and not templates.
    pub fn as_native(&self) -> Option<&Expr> {
        match self.kind() {
            ExprKind::JsonString(string) => string.expression(),
            _ => Some(self),
        }
    }

    /// [`Self::as_traversal`], or an error that asks for one.
    pub fn expect_traversal(&self) -> Result<Traversal, Diagnostic> {
        self.as_traversal().ok_or_else(|| {
            self.wrong_form(
                "Write a plain reference here: a name followed only by attributes and constant indexes, \
                 with no operators, calls or templates.",
            )
        })
    }

    /// [`Self::as_list`], or an error that asks for one.
    pub fn expect_list(&self) -> Result<&[Expr], Diagnostic> {
        self.as_list()
            .ok_or_else(|| self.wrong_form("Write the list out in brackets; it cannot be computed."))
    }

    /// [`Self::as_map`], or an error that asks for one.
    pub fn expect_map(&self) -> Result<&[Item], Diagnostic> {
        self.as_map().ok_or_else(|| self.wrong_form("Write the map out in braces; it cannot be computed."))
    }

    fn wrong_form(&self, detail: &str) -> Diagnostic {
        Diagnostic::error("Invalid expression", detail).at(self.span())
    }
}
