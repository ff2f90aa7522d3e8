use crate::Position;

/// Why a text is not YAML, or cannot be given a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}: {problem}", position.line)]
pub struct Error {
    pub position: Position,
    pub problem: String,
    /// The line that go-yaml reports, which may be one early or absent.
    pub(crate) go_line: Option<u32>,
    pub(crate) is_limit: bool,
}

impl Error {
    pub fn at(position: Position, problem: impl Into<String>) -> Self {
        Self { position, problem: problem.into(), go_line: None, is_limit: false }
    }

    pub(crate) fn limit(position: Position, problem: String) -> Self {
        Self { is_limit: true, ..Self::at(position, problem) }
    }

    /// The text may be sound YAML that another program reads, so a caller must not treat it as malformed.
    pub fn is_limit(&self) -> bool {
        self.is_limit
    }

    /// The message as go-yaml words it, for the places where it becomes data.
    pub fn go_message(&self) -> String {
        match self.go_line {
            Some(line) => format!("yaml: line {line}: {}", self.problem),
            None => format!("yaml: {}", self.problem),
        }
    }
}
