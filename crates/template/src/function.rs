//! Plain Rust functions as template functions. Their parameter types say which Go types they accept.

use std::any::Any;
use std::collections::HashMap;

use crate::error::{Result, bail};
use crate::{Error, Executor, IntType, List, ListType, Map, MapType, Object, Str, Value};

/// An evaluated argument, with what Go's conversion rules ask about its origin.
pub enum Argument {
    /// `nil`, or a pipeline that gave nothing. It passes for a nil map or list, which a missing key does not.
    Absent,
    Value(Value),
    /// A literal, which takes whichever numeric type is wanted.
    Constant(Value),
}

impl Argument {
    pub(crate) fn into_value(self) -> Value {
        match self {
            Self::Absent => Value::Nil,
            Self::Value(value) | Self::Constant(value) => value,
        }
    }

    pub(crate) fn mismatch(self, wanted: &str) -> Error {
        match self {
            Self::Absent => Error::new(format!("invalid value; expected {wanted}")),
            Self::Value(Value::Nil) => {
                Error::new(format!("wrong type for value; expected {wanted}; got interface {{}}"))
            }
            other => Error::new(format!(
                "wrong type for value; expected {wanted}; got {}",
                other.into_value().type_name()
            )),
        }
    }

    pub(crate) fn into_object<T: Object + Clone>(self, wanted: &str) -> Result<T> {
        if let Self::Value(Value::Object(object)) = &self
            && let Some(found) = (&**object as &dyn Any).downcast_ref::<T>()
        {
            return Ok(found.clone());
        }
        Err(self.mismatch(wanted))
    }
}

pub trait FromArgument: Sized {
    fn from_argument(argument: Argument) -> Result<Self>;
}

impl FromArgument for Value {
    fn from_argument(argument: Argument) -> Result<Self> {
        Ok(argument.into_value())
    }
}

impl FromArgument for Str {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Value(Value::Str(text)) | Argument::Constant(Value::Str(text)) => {
                crate::limits::spend(text.len() / 256).map(|()| text)
            }
            other => Err(other.mismatch("string")),
        }
    }
}

impl FromArgument for String {
    fn from_argument(argument: Argument) -> Result<Self> {
        Str::from_argument(argument).map(|text| text.text().into_owned())
    }
}

/// A string that is about to be read as JSON, YAML or TOML, and is within the limits for that.
pub struct DataText(pub Str);

impl FromArgument for DataText {
    fn from_argument(argument: Argument) -> Result<Self> {
        let text = Str::from_argument(argument)?;
        crate::limits::spend_data(&text).map(|()| Self(text))
    }
}

impl FromArgument for bool {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Value(Value::Bool(value)) | Argument::Constant(Value::Bool(value)) => Ok(value),
            other => Err(other.mismatch("bool")),
        }
    }
}

/// Go's `int`, which an `int64` does not pass for.
impl FromArgument for i64 {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Value(Value::Int(value, IntType::Int)) | Argument::Constant(Value::Int(value, _)) => {
                Ok(value)
            }
            Argument::Constant(Value::Float(value)) if value.fract() == 0.0 => Ok(value as i64),
            other => Err(other.mismatch("int")),
        }
    }
}

impl FromArgument for f64 {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Value(Value::Float(value)) | Argument::Constant(Value::Float(value)) => Ok(value),
            Argument::Constant(Value::Int(value, _)) => Ok(value as f64),
            other => Err(other.mismatch("float64")),
        }
    }
}

/// A `map[string]interface {}`.
impl FromArgument for Map {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Absent => Ok(Self::nil()),
            Argument::Value(Value::Map(map)) if (map.kind().zero)().is_nil() => {
                Ok(if map.is_nil() { map } else { map.with_kind(&MapType::ANY) })
            }
            other => Err(other.mismatch(MapType::ANY.name)),
        }
    }
}

/// A `[]interface {}`.
impl FromArgument for List {
    fn from_argument(argument: Argument) -> Result<Self> {
        match argument {
            Argument::Absent => Ok(Self::new(&ListType::NIL, Vec::new())),
            Argument::Value(Value::List(list)) if list.kind().name == ListType::ANY.name => Ok(list),
            other => Err(other.mismatch(ListType::ANY.name)),
        }
    }
}

/// As a last parameter, all the remaining arguments.
pub struct Rest<T>(pub Vec<T>);

type Arguments = std::vec::IntoIter<Argument>;

pub trait Parameter: Sized {
    const VARIADIC: bool;

    fn take(arguments: &mut Arguments) -> Result<Self>;
}

impl<T: FromArgument> Parameter for T {
    const VARIADIC: bool = false;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        T::from_argument(arguments.next().unwrap_or(Argument::Absent))
    }
}

impl<T: FromArgument> Parameter for Rest<T> {
    const VARIADIC: bool = true;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.map(T::from_argument).collect::<Result<_>>().map(Self)
    }
}

/// What a function may return: a value, or a result with one.
pub trait Outcome {
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// A function of [`Parameter`]s, with or without the [`Executor`] before them. `Signature` tells the cases apart.
pub trait Callable<Signature> {
    fn call(&self, executor: &mut Executor, arguments: Vec<Argument>) -> Result<Value>;
}

fn check_count(variadic: &[bool], given: usize) -> Result<()> {
    match variadic.split_last() {
        Some((true, fixed)) if given < fixed.len() => {
            bail!("wrong number of args: want at least {} got {given}", fixed.len())
        }
        Some((true, _)) => Ok(()),
        _ if given != variadic.len() => bail!("wrong number of args: want {} got {given}", variadic.len()),
        _ => Ok(()),
    }
}

macro_rules! callable {
    ($($parameter:ident)*) => {
        impl<Body: Fn($($parameter),*) -> R, R: Outcome, $($parameter: Parameter),*> Callable<fn($($parameter),*) -> R> for Body {
            fn call(&self, _: &mut Executor, arguments: Vec<Argument>) -> Result<Value> {
                check_count(&[$($parameter::VARIADIC),*], arguments.len())?;
                let _arguments = &mut arguments.into_iter();
                self($($parameter::take(_arguments)?),*).into_result()
            }
        }

        impl<Body: Fn(&mut Executor, $($parameter),*) -> R, R: Outcome, $($parameter: Parameter),*> Callable<(R, $($parameter),*)> for Body {
            fn call(&self, executor: &mut Executor, arguments: Vec<Argument>) -> Result<Value> {
                check_count(&[$($parameter::VARIADIC),*], arguments.len())?;
                let _arguments = &mut arguments.into_iter();
                self(executor, $($parameter::take(_arguments)?),*).into_result()
            }
        }
    };
}

callable!();
callable!(A);
callable!(A B);
callable!(A B C);
callable!(A B C D);
callable!(A B C D E);
callable!(A B C D E F);

type Erased<'a> = dyn Fn(&mut Executor, Vec<Argument>) -> Result<Value> + 'a;

/// A function, or a method bound to its receiver.
pub struct Function<'a>(Box<Erased<'a>>);

impl<'a> Function<'a> {
    pub fn new<Signature>(body: impl Callable<Signature> + 'a) -> Self {
        Self(Box::new(move |executor, arguments| body.call(executor, arguments)))
    }

    /// A method with no parameters.
    pub fn constant(value: impl Into<Value>) -> Self {
        let value = value.into();
        Self::new(move || value.clone())
    }

    pub(crate) fn call(&self, executor: &mut Executor, arguments: Vec<Argument>) -> Result<Value> {
        self.0(executor, arguments)
    }
}

/// The functions that templates may call.
pub struct Library<'a> {
    functions: Vec<(&'static str, Function<'a>)>,
    by_name: HashMap<&'static str, usize>,
}

impl<'a> Library<'a> {
    /// Go's built-in functions and Sprig's, less those that reach outside: `env`, `expandenv`, `getHostByName`.
    pub fn sprig() -> Self {
        let mut library = Self { functions: Vec::new(), by_name: HashMap::new() };
        crate::functions::install(&mut library);
        library
    }

    /// Adds or replaces a function, under each of the space-separated `names`.
    pub fn add<Signature>(&mut self, names: &'static str, body: impl Callable<Signature> + Clone + 'a) {
        for name in names.split(' ') {
            self.by_name.insert(name, self.functions.len());
            self.functions.push((name, Function::new(body.clone())));
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn get(&self, index: usize) -> &(&'static str, Function<'a>) {
        &self.functions[index]
    }
}
