//! Finding the variables and functions that an expression uses.

use crate::{Accessor, Call, Expr, ExprKind, ForIntro, TemplatePart, Traversal};

impl Expr {
    /// Every reference to a variable, in source order, leaving out those bound by a `for`.
    pub fn variables(&self) -> Vec<&Traversal> {
        Walk::over(self).variables
    }

    /// Every function call, outer calls first.
    pub fn calls(&self) -> Vec<&Call> {
        Walk::over(self).calls
    }
}

#[derive(Default)]
struct Walk<'a> {
    bound: Vec<&'a str>,
    variables: Vec<&'a Traversal>,
    calls: Vec<&'a Call>,
}

impl<'a> Walk<'a> {
    fn over(expr: &'a Expr) -> Self {
        let mut walk = Self::default();
        walk.expr(expr);
        walk
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        match expr.kind() {
            ExprKind::Literal(_) => {}
            ExprKind::BareKey(key) if key.steps.is_empty() => {}
            ExprKind::Variable(traversal) | ExprKind::BareKey(traversal) => {
                if !self.bound.contains(&&*traversal.root) {
                    self.variables.push(traversal);
                }
            }
            ExprKind::Access(source, accessors) => {
                self.expr(source);
                self.accessors(accessors);
            }
            ExprKind::Call(call) => {
                self.calls.push(call);
                self.exprs(&call.args);
            }
            ExprKind::Tuple(elements) => self.exprs(elements),
            ExprKind::Object(items) | ExprKind::JsonObject(items) => {
                self.exprs(items.iter().flat_map(|item| [&item.key, &item.value]));
            }
            ExprKind::For(each) => self.within(&each.intro, |walk| {
                walk.exprs(each.key.iter().chain([&each.value]).chain(&each.condition));
            }),
            ExprKind::Unary(_, inner) | ExprKind::Group(inner) => self.expr(inner),
            ExprKind::Binary(first, rest) => {
                self.expr(first);
                self.exprs(rest.iter().map(|(_, operand)| operand));
            }
            ExprKind::Conditional { condition, then, otherwise } => self.exprs([condition, then, otherwise]),
            ExprKind::Template(parts) => self.parts(parts),
            // A malformed template is reported when it is evaluated.
            ExprKind::JsonString(string) => self.exprs(string.template().ok()),
        }
    }

    fn accessors(&mut self, accessors: &'a [Accessor]) {
        for accessor in accessors {
            match accessor {
                Accessor::Step(_) => {}
                Accessor::Index(key, _) => self.expr(key),
                Accessor::Splat(each, _) => self.accessors(each),
            }
        }
    }

    fn parts(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(expr) => self.expr(expr),
                TemplatePart::If { condition, then, otherwise } => {
                    self.expr(condition);
                    self.parts(then);
                    self.parts(otherwise);
                }
                TemplatePart::For { intro, body } => self.within(intro, |walk| walk.parts(body)),
            }
        }
    }

    fn within(&mut self, intro: &'a ForIntro, body: impl FnOnce(&mut Self)) {
        self.expr(&intro.collection);
        let outer = self.bound.len();
        self.bound.extend(intro.key_name.as_deref());
        self.bound.push(&intro.value_name);
        body(self);
        self.bound.truncate(outer);
    }
}
