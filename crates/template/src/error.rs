use std::fmt;

use crate::syntax::{Source, Span};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A template that does not parse, or that failed while running.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    cause: Cause,
    /// Where it happened in the template that is being left, until that adds itself to `trace`.
    span: Option<Span>,
    trace: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Syntax,
    Execution,
    /// The template's author asked for it.
    Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub template: String,
    pub line: usize,
    pub column: usize,
    /// The source text there. Empty for a template given as a string, which may be a secret.
    pub expression: String,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self::with_cause(message.to_string(), Cause::Execution)
    }

    /// The error of `fail` and `required`.
    pub fn refusal(message: impl fmt::Display) -> Self {
        Self::with_cause(message.to_string(), Cause::Refusal)
    }

    pub(crate) fn syntax(message: impl Into<String>, at: usize) -> Self {
        Self::with_cause(message.into(), Cause::Syntax).at(Span::new(at, at))
    }

    fn with_cause(message: String, cause: Cause) -> Self {
        Self(Box::new(Details { message, cause, span: None, trace: Vec::new() }))
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it happened, then each call that led there.
    pub fn trace(&self) -> &[Location] {
        &self.0.trace
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    pub(crate) fn calling(mut self, function: &str) -> Self {
        if self.0.cause == Cause::Execution && self.0.trace.is_empty() {
            self.0.message = format!("error calling {function}: {}", self.0.message);
        }
        self
    }

    pub(crate) fn leaving(mut self, source: &Source) -> Self {
        // Runaway recursion would leave thousands; keep the innermost ones and the outermost.
        const LONGEST: usize = 10;
        if let Some(span) = self.0.span.take() {
            self.0.trace.truncate(LONGEST - 1);
            self.0.trace.push(source.locate(span));
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, cause, trace, .. } = &*self.0;
        let Some((origin, callers)) = trace.split_first() else { return f.write_str(message) };
        match cause {
            Cause::Syntax => write!(f, "parse error at ({origin}): {message}")?,
            Cause::Execution if !origin.expression.is_empty() => {
                write!(f, "execution error at ({origin}) <{}>: {message}", origin.expression)?;
            }
            _ => write!(f, "execution error at ({origin}): {message}")?,
        }
        callers.iter().try_for_each(|caller| write!(f, "\n  called from {caller}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.template, self.line, self.column)
    }
}

impl std::error::Error for Error {}

/// Returns a formatted [`Error`].
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Error::new(format_args!($($message)*))) };
}
pub(crate) use bail;
