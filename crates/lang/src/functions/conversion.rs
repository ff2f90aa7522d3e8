//! Functions that change a value's type or its marks.

use windlass_value::{Marks, Type, Value, convertible};

use super::ResultType::Computed;
use super::{Args, Builtin, CallError, Outcome, any, function};

/// Declares a function that converts its argument to a type.
macro_rules! conversion {
    ($name:literal, $ty:expr) => {
        function($name, [any("v").or_null().or_marked()], Computed(|args| checked(args, $ty)), |args| {
            args.converted(0, &args[0], &$ty)
        })
        .maybe_null()
    };
}

pub(super) fn functions() -> Vec<Builtin> {
    let anything = || any("value").or_null().or_unknown().or_marked();
    let of_anything = |name, run| function(name, [anything()], Type::Dynamic, run).maybe_null();
    let removed = |name, run| function(name, [], Type::Dynamic, run).variadic(anything());
    vec![
        conversion!("tobool", Type::Bool),
        conversion!("tolist", Type::list(Type::Dynamic)),
        conversion!("tomap", Type::map(Type::Dynamic)),
        conversion!("tonumber", Type::Number),
        conversion!("toset", Type::set(Type::Dynamic)),
        conversion!("tostring", Type::String),
        of_anything("ephemeralasnull", |args| Ok(ephemeral_as_null(&args[0]))),
        of_anything("nonsensitive", |args| Ok(args[0].unmarked().marked(args.marks() - Marks::SENSITIVE))),
        of_anything("sensitive", |args| Ok(args[0].clone().marked(Marks::SENSITIVE))),
        function("issensitive", [anything()], Type::Bool, |args| {
            Ok(if args[0].is_known() { args[0].is_sensitive().into() } else { Value::unknown(Type::Bool) })
        }),
        removed("list", |_| Err(CallError::new("this function no longer exists; write tolist([...])"))),
        removed("map", |_| Err(CallError::new("this function no longer exists; write tomap({...})"))),
    ]
}

fn checked(args: &Args, wanted: Type) -> Outcome<Type> {
    if convertible(args[0].ty(), &wanted) {
        return Ok(wanted);
    }
    Err(CallError::argument(0, format!("{} cannot be converted to {wanted}", args[0].ty())))
}

fn ephemeral_as_null(value: &Value) -> Value {
    let marks = value.marks() - Marks::EPHEMERAL;
    if !value.is_known() {
        Value::unknown(value.ty().clone()).marked(marks)
    } else if value.marks().contains(Marks::EPHEMERAL) {
        Value::null(value.ty().clone()).marked(marks)
    } else if value.deep_marks().contains(Marks::EPHEMERAL) || !value.is_wholly_known() {
        value.map_children(ephemeral_as_null)
    } else {
        value.clone()
    }
}
