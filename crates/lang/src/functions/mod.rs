//! The built-in functions. Each module declares its own in `functions()`.

mod conversion;
mod crypto;
mod dates;
mod encoding;
mod files;
mod format;
mod maps;
mod network;
mod numbers;
mod patterns;
mod search;
mod sequences;
mod sets;
mod signature;
mod strings;
mod templates;
mod tfvars;
mod yaml;

use std::collections::HashMap;
use std::sync::LazyLock;

use windlass_value::{Type, Value};

use self::signature::{Args, Outcome, Signature};
pub use self::signature::{CallError, Parameter, ProviderFunction};
pub(crate) use self::signature::{Callable, Fault, call};
pub use self::tfvars::{decode_tfvars, encode_expr, encode_tfvars};

static BUILTINS: LazyLock<HashMap<&str, Builtin>> = LazyLock::new(|| {
    let modules = [
        conversion::functions(),
        crypto::functions(),
        dates::functions(),
        encoding::functions(),
        files::functions(),
        format::functions(),
        maps::functions(),
        network::functions(),
        numbers::functions(),
        patterns::functions(),
        search::functions(),
        sequences::functions(),
        sets::functions(),
        strings::functions(),
        templates::functions(),
        yaml::functions(),
    ];
    modules.into_iter().flatten().map(|function| (function.name, function)).collect()
});

pub(crate) fn builtin(name: &str) -> Option<&'static Builtin> {
    BUILTINS.get(name)
}

/// The names of the built-in functions, in order. Each can also be written with `core::` before it.
pub fn function_names() -> Vec<&'static str> {
    let mut names: Vec<_> = BUILTINS.keys().copied().chain(["can", "try"]).collect();
    names.sort_unstable();
    names
}

pub(crate) struct Builtin {
    name: &'static str,
    parameters: Vec<Parameter>,
    variadic: Option<Parameter>,
    result: ResultType,
    never_null: bool,
    impure: bool,
    run: fn(&Args) -> Outcome,
}

/// The type that a call has while an argument is unknown.
enum ResultType {
    Fixed(Type),
    Computed(fn(&Args) -> Outcome<Type>),
}

impl From<Type> for ResultType {
    fn from(ty: Type) -> Self {
        Self::Fixed(ty)
    }
}

fn function(
    name: &'static str,
    parameters: impl Into<Vec<Parameter>>,
    result: impl Into<ResultType>,
    run: fn(&Args) -> Outcome,
) -> Builtin {
    Builtin {
        name,
        parameters: parameters.into(),
        variadic: None,
        result: result.into(),
        never_null: true,
        impure: false,
        run,
    }
}

impl Builtin {
    fn variadic(self, parameter: Parameter) -> Self {
        Self { variadic: Some(parameter), ..self }
    }

    /// The result differs from call to call, so it is unknown until apply.
    fn impure(self) -> Self {
        Self { impure: true, ..self }
    }

    /// An unknown result is not known to be other than null. This follows OpenTofu even where the result
    /// never is, because it decides whether `f(x) == null` is known while planning.
    fn maybe_null(self) -> Self {
        Self { never_null: false, ..self }
    }
}

impl Callable for Builtin {
    fn signature(&self) -> Signature<'_> {
        Signature { parameters: &self.parameters, variadic: self.variadic.as_ref() }
    }

    fn run(&self, args: &Args) -> Outcome {
        if self.impure && !args.context.scope.runs_impure_functions() {
            return self.result_type(args).map(Value::unknown);
        }
        (self.run)(args)
    }

    fn result_type(&self, args: &Args) -> Outcome<Type> {
        match &self.result {
            ResultType::Fixed(ty) => Ok(ty.clone()),
            ResultType::Computed(compute) => compute(args),
        }
    }

    fn never_null(&self) -> bool {
        self.never_null
    }
}

fn string(name: &'static str) -> Parameter {
    Parameter::new(name, Type::String)
}

fn number(name: &'static str) -> Parameter {
    Parameter::new(name, Type::Number)
}

fn list(name: &'static str, element: Type) -> Parameter {
    Parameter::new(name, Type::list(element))
}

fn any(name: &'static str) -> Parameter {
    Parameter::new(name, Type::Dynamic)
}

fn type_of_first(args: &Args) -> Outcome<Type> {
    Ok(args[0].ty().clone())
}

fn string_list<Text: Into<Value>>(texts: impl IntoIterator<Item = Text>) -> Value {
    Value::list(Type::String, texts.into_iter().map(Into::into))
}
