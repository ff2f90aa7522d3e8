//! Unary and binary operators.

use windlass_syntax::{BinaryOp, Diagnostic, Expr, UnaryOp};
use windlass_value::{Number, NumberError, Type, Value, convert};

use super::Evaluator;
use crate::limits::Limit;

/// An evaluated operand. Its errors are held apart, because `&&` and `||` may not need it.
struct Operand {
    value: Value,
    errors: Vec<Diagnostic>,
}

/// The type that operands are converted to, and the type of the result.
fn types(op: BinaryOp) -> (Type, Type) {
    use BinaryOp::*;
    match op {
        Or | And => (Type::Bool, Type::Bool),
        Equal | NotEqual => (Type::Dynamic, Type::Bool),
        Less | LessOrEqual | Greater | GreaterOrEqual => (Type::Number, Type::Bool),
        Add | Subtract | Multiply | Divide | Modulo => (Type::Number, Type::Number),
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &'a Expr) -> Value {
        let ty = if op == UnaryOp::Not { Type::Bool } else { Type::Number };
        let given = self.value(operand);
        let (summary, detail) = match convert(&given, &ty) {
            Err(error) if let Some(limit) = Limit::behind(&error) => {
                return self.exceed(limit, operand.span());
            }
            Err(error) => ("Invalid operand", format!("The operand is unsuitable: {error}.")),
            Ok(value) => match (value.as_bool(), value.as_number()) {
                (Some(truth), _) => return Value::from(!truth).marked(value.marks()),
                (_, Some(number)) => return Value::from(number.negate()).marked(value.marks()),
                _ if value.is_null() => ("Operation failed", "The operand must not be null.".to_owned()),
                _ => return Value::unknown_not_null(ty),
            },
        };
        self.reject(operand, summary, detail);
        Value::unknown(ty)
    }

    pub(super) fn binary(&mut self, first: &'a Expr, rest: &'a [(BinaryOp, Expr)]) -> Value {
        let (value, errors) = self.set_aside(false, |this| this.value(first));
        let mut left = Operand { value, errors };
        let mut left_end = first;
        for (op, operand) in rest {
            let decided = matches!(op, BinaryOp::Or | BinaryOp::And)
                && left.value.as_bool() == Some(*op == BinaryOp::Or);
            let (value, errors) = self.branch(decided, |this| this.value(operand));
            let right = Operand { value, errors };
            let (value, errors) =
                self.set_aside(false, |this| this.operate(*op, [left, right], [left_end, operand]));
            (left, left_end) = (Operand { value, errors }, operand);
        }
        self.errors.extend(left.errors);
        left.value
    }

    fn operate(&mut self, op: BinaryOp, [left, right]: [Operand; 2], exprs: [&'a Expr; 2]) -> Value {
        let (operand_type, result_type) = types(op);
        let mut converted = |operand: &Operand, expr: &'a Expr, side| {
            convert(&operand.value, &operand_type).map_err(|error| match Limit::behind(&error) {
                Some(limit) => self.exceed(limit, expr.span()),
                None => self.reject(
                    expr,
                    "Invalid operand",
                    format!("The {side} operand is unsuitable: {error}."),
                ),
            })
        };
        let (Ok(a), Ok(b)) = (converted(&left, exprs[0], "left"), converted(&right, exprs[1], "right"))
        else {
            self.errors.extend(left.errors.into_iter().chain(right.errors));
            return Value::unknown(result_type);
        };
        let marks = a.marks() | b.marks();
        if let Some((result, by_left)) = short_circuit(op, &a, &b, left.errors.is_empty()) {
            self.errors.extend(if by_left { left.errors } else { right.errors });
            return result.marked(marks);
        }
        if !left.errors.is_empty() || !right.errors.is_empty() {
            self.errors.extend(left.errors.into_iter().chain(right.errors));
            return Value::unknown(result_type).marked(marks);
        }
        let outcome = if operand_type != Type::Dynamic && (a.is_null() || b.is_null()) {
            Err((exprs[usize::from(!a.is_null())], "An operand must not be null.".to_owned()))
        } else {
            match compute(op, &a, &b) {
                Err(NumberError::OutOfRange) => return self.exceed(Limit::Number, exprs[1].span()),
                outcome => outcome.map_err(|error| (exprs[1], format!("This cannot be computed: {error}."))),
            }
        };
        match outcome {
            Ok(result) => result.marked(a.deep_marks() | b.deep_marks()),
            Err((expr, detail)) => {
                self.reject(expr, "Operation failed", detail);
                Value::unknown(result_type)
            }
        }
    }
}

/// The result of `&&` or `||` if one operand settles it, and whether that is the left one. Only that
/// operand's errors count. As in OpenTofu, a null counts as false here.
fn short_circuit(op: BinaryOp, left: &Value, right: &Value, left_is_sound: bool) -> Option<(Value, bool)> {
    let decisive = match op {
        BinaryOp::Or => true,
        BinaryOp::And => false,
        _ => return None,
    };
    let truth = |value: &Value| value.is_known().then(|| value.as_bool() == Some(true));
    match (truth(left), truth(right)) {
        (Some(truth), _) if truth == decisive => Some((decisive.into(), true)),
        (_, Some(truth)) if truth == decisive => Some((decisive.into(), false)),
        (Some(_), Some(_)) => None,
        (None, None) if !left_is_sound => None,
        (left, _) => Some((Value::unknown_not_null(Type::Bool), left.is_none())),
    }
}

fn compute(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, NumberError> {
    let or_equal = |strictly: Option<bool>| match (strictly, a.known_equal(b)) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (strictly, equal) => strictly.and(equal),
    };
    let arithmetic =
        |operation: fn(&Number, &Number) -> Result<Number, _>| match (a.as_number(), b.as_number()) {
            (Some(a), Some(b)) => operation(a, b).map(Value::from),
            _ => Ok(Value::unknown_not_null(Type::Number)),
        };
    let truth = match op {
        // Had the operands differed, one of them would have settled the result.
        BinaryOp::Or | BinaryOp::And => a.as_bool(),
        BinaryOp::Equal => a.known_equal(b),
        BinaryOp::NotEqual => a.known_equal(b).map(|equal| !equal),
        BinaryOp::Less => less(a, b),
        BinaryOp::Greater => less(b, a),
        BinaryOp::LessOrEqual => or_equal(less(a, b)),
        BinaryOp::GreaterOrEqual => or_equal(less(b, a)),
        BinaryOp::Add => return arithmetic(Number::add),
        BinaryOp::Subtract => return arithmetic(Number::subtract),
        BinaryOp::Multiply => return arithmetic(Number::multiply),
        BinaryOp::Divide => return arithmetic(Number::divide),
        BinaryOp::Modulo => return arithmetic(Number::remainder),
    };
    Ok(truth.map_or_else(|| Value::unknown_not_null(Type::Bool), Value::from))
}

/// Whether `a < b`, if their ranges already settle it.
fn less(a: &Value, b: &Value) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.as_number(), b.as_number()) {
        return Some(a.compare(b).is_lt());
    }
    let ((a_min, a_max), (b_min, b_max)) = (a.number_range(), b.number_range());
    if a_max.value.compare(&b_min.value).is_lt() {
        return Some(true);
    }
    a_min.value.compare(&b_max.value).is_gt().then_some(false)
}
