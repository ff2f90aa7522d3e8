use crate::Position;

/// Why a text is not YAML, or cannot be given a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}: {problem}", position.line)]
pub struct Error {
    pub position: Position,
    pub problem: String,
    /// The line that go-yaml reports, which may be one early or absent.
    pub(crate) go_line: Option<u32>,
}

impl Error {
    pub fn at(position: Position, problem: impl Into<String>) -> Self {
        Self { position, problem: problem.into(), go_line: None }
    }

    /// The message as go-yaml words it, for the places where it becomes data.
    pub fn go_message(&self) -> String {
        match self.go_line {
            Some(line) => format!("yaml: line {line}: {}", self.problem),
            None => format!("yaml: {}", self.problem),
        }
    }
}
