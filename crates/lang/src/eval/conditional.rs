//! `condition ? a : b`. Both branches are always evaluated, because both decide the result's type.

use std::cmp::Ordering;

use windlass_syntax::{Expr, Span};
use windlass_value::{Bound, Refinements, Type, Value, convert, unify};

use super::Evaluator;
use crate::shape::{Shape, has_known_length};

const INCONSISTENT: &str = "Inconsistent conditional result types";

impl<'a> Evaluator<'a> {
    /// `branch` evaluates the result for a true or a false condition.
    pub(super) fn conditional(
        &mut self,
        condition: &'a Expr,
        span: &Span,
        branch: impl Fn(&mut Self, bool) -> Value,
    ) -> Value {
        let given = self.value(condition);
        let truth = convert(&given, &Type::Bool).ok().and_then(|truth| truth.as_bool());
        let (then, then_errors) = self.branch(truth != Some(true), |this| branch(this, true));
        let (otherwise, otherwise_errors) = self.branch(truth != Some(false), |this| branch(this, false));
        let marks = given.marks() | then.marks() | otherwise.marks();
        let Some(ty) = result_type(&then, &otherwise) else {
            let hide_keys = self.context.secret || !(then.deep_marks() | otherwise.deep_marks()).is_empty();
            let difference = difference(then.ty(), otherwise.ty(), hide_keys);
            return self.fail(
                span,
                INCONSISTENT,
                format!("Both results must have one type, but {difference}."),
            );
        };
        let (chosen, errors) = match truth {
            Some(true) => (then, then_errors),
            Some(false) => (otherwise, otherwise_errors),
            None if !given.is_known() => return either(&then, &otherwise, ty).marked(marks),
            None => {
                let summary = if given.is_null() { "Null condition" } else { "Incorrect condition type" };
                self.reject(condition, summary, "The condition must be true or false.");
                return Value::unknown(ty);
            }
        };
        self.errors.extend(errors);
        let converted = convert(&chosen, &ty).unwrap_or_else(|error| {
            let reason = if self.context.secret { error.message } else { error.to_string() };
            self.fail(
                span,
                INCONSISTENT,
                format!("The chosen result does not fit the other's type: {reason}."),
            );
            Value::unknown(ty)
        });
        converted.marked(marks)
    }
}

fn result_type(then: &Value, otherwise: &Value) -> Option<Type> {
    if *then == Value::NULL {
        Some(otherwise.ty().clone())
    } else if *otherwise == Value::NULL || then.ty() == otherwise.ty() {
        Some(then.ty().clone())
    } else if Shape::of(then) == Shape::Dynamic || Shape::of(otherwise) == Shape::Dynamic {
        Some(Type::Dynamic)
    } else {
        unify([then.ty(), otherwise.ty()])
    }
}

/// What is known of a value that will be one of these two.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let not_null = a.is_definitely_not_null() && b.is_definitely_not_null();
    let mut known = Refinements { not_null, ..Refinements::default() };
    if a.ty() == b.ty() && ty == Type::Number {
        let ((a_min, a_max), (b_min, b_max)) = (a.number_range(), b.number_range());
        known.min = outer_bound(a_min, b_min, Ordering::Less);
        known.max = outer_bound(a_max, b_max, Ordering::Greater);
    } else if a.ty() == b.ty() && ty.element().is_some() {
        let lengths = |value: &Value| {
            let is_open = value.is_null() || value.is_known() && !has_known_length(value);
            if is_open { (0, None) } else { value.length_range() }
        };
        let ((a_min, a_max), (b_min, b_max)) = (lengths(a), lengths(b));
        known.min_length = a_min.min(b_min);
        known.max_length = a_max.zip(b_max).map(|(a, b)| a.max(b));
    }
    Value::unknown_with(ty, known)
}

/// The bound that lies further towards `side`, unless that is an infinity.
fn outer_bound(a: Bound, b: Bound, side: Ordering) -> Option<Bound> {
    let outer = match a.value.compare(&b.value) {
        Ordering::Equal => Bound { inclusive: a.inclusive || b.inclusive, ..a },
        order if order == side => a,
        _ => b,
    };
    (!outer.value.is_infinite()).then_some(outer)
}

/// The first place where two types that do not unify disagree.
fn difference(then: &Type, otherwise: &Type, hide_keys: bool) -> String {
    let clash = |(_, (a, b)): &(usize, (&Type, &Type))| unify([*a, *b]).is_none();
    let first_clash = then.children().zip(otherwise.children()).enumerate().find(clash);
    let inside = |place: String, a, b| format!("in {place}, {}", difference(a, b, hide_keys));
    match (then, otherwise, first_clash) {
        (Type::Object(_), Type::Object(_), _) if hide_keys => {
            "the two objects differ in their attributes".into()
        }
        (Type::Object(a), Type::Object(b), _) => {
            let only_in = |side, own: &[_], other: &Type| {
                let missing = own
                    .iter()
                    .find(|it: &&windlass_value::AttributeType| other.attribute(&it.name).is_none());
                missing.map(|it| format!("only the {side} result has the attribute {:?}", it.name))
            };
            let nested =
                || first_clash.map(|(at, (x, y))| inside(format!("attribute {:?}", a[at].name), x, y));
            only_in("true", a, otherwise)
                .or_else(|| only_in("false", b, then))
                .or_else(nested)
                .unwrap_or_default()
        }
        (Type::Tuple(a), Type::Tuple(b), _) if a.len() != b.len() => {
            format!("the tuples have {} and {} elements, which share no type", a.len(), b.len())
        }
        (Type::Tuple(_), Type::Tuple(_), Some((at, (a, b)))) => inside(format!("element {at}"), a, b),
        (.., Some((_, (a, b)))) if std::mem::discriminant(then) == std::mem::discriminant(otherwise) => {
            inside("the elements".into(), a, b)
        }
        _ => format!("the true result is {then} and the false result is {otherwise}"),
    }
}
