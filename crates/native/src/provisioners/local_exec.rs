//! `local-exec`: a command on this machine.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;

use async_trait::async_trait;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::Command;
use windlass_provider::{Attribute, Block, Call, Problem, Problems, Provisioner};
use windlass_value::{Path, Type, Value};

use super::connection;
use super::transcript::Transcript;

static SCHEMA: LazyLock<Block> = LazyLock::new(|| {
    Block::new([
        ("command", Attribute::required(Type::String)),
        ("interpreter", Attribute::optional(Type::list(Type::String))),
        ("working_dir", Attribute::optional(Type::String)),
        ("environment", Attribute::optional(Type::map(Type::String))),
        ("quiet", Attribute::optional(Type::Bool)),
    ])
});

pub struct LocalExec;

#[async_trait]
impl Provisioner for LocalExec {
    fn schema(&self) -> &Block {
        &SCHEMA
    }

    fn connection_schema(&self) -> &Block {
        &connection::SCHEMA
    }

    async fn run(&self, call: &Call, config: &Value, _connection: &Value) -> Result<(), Problems> {
        let text = config.attr("command").as_str().filter(|text| !text.is_empty()).ok_or_else(|| {
            Problem::new("Invalid local-exec provisioner command", "The command must be a non-empty string.")
                .at(Path::attr("command"))
        })?;
        let mut words: Vec<&str> = match config.attr("interpreter").items() {
            [] => vec!["/bin/sh", "-c"],
            given => given.iter().filter_map(Value::as_str).collect(),
        };
        words.push(text);
        call.observer.output(&if config.attr("quiet").as_bool() == Some(true) {
            "local-exec: Executing: Suppressed by quiet=true".to_owned()
        } else {
            format!(
                "Executing: [{}]",
                words.iter().map(|word| windlass_go::quote(word)).collect::<Vec<_>>().join(" ")
            )
        });

        let mut command = Command::new(words[0]);
        let variables = config.attr("environment").fields().iter();
        command.args(&words[1..]).envs(variables.filter_map(|(name, it)| Some((&**name, it.as_str()?))));
        if let Some(folder) = config.attr("working_dir").as_str().filter(|folder| !folder.is_empty()) {
            command.current_dir(folder);
        }
        let mut transcript = Transcript::new(call);
        let ended = call.cancel.run_until_cancelled(execute(command, &mut transcript)).await;
        let output = transcript.finish();
        let reason = match ended {
            Some(Ok(status)) if status.success() => return Ok(()),
            Some(Ok(status)) => {
                status.code().map_or_else(|| status.to_string(), |code| format!("exit status {code}"))
            }
            Some(Err(error)) => error.to_string(),
            None => "interrupted".to_owned(),
        };
        // The output can hold a secret in any form, so all of it is left out.
        let detail = if call.sensitive_paths.is_empty() {
            format!("Error running command '{text}': {reason}. Output: {output}")
        } else {
            format!("Error running command: {reason}. The command and its output are sensitive.")
        };
        Err(Problem::new("local-exec provisioner error", detail).into())
    }
}

/// Dropping the future kills the command.
async fn execute(mut command: Command, transcript: &mut Transcript<'_>) -> io::Result<ExitStatus> {
    // One pipe for both streams keeps their lines in order.
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).kill_on_drop(true);
    let mut child = command.spawn()?;
    // It holds the writing end, which would keep the pipe open.
    drop(command);
    let (mut reader, mut buffer) = (Receiver::from_owned_fd(reader.into())?, vec![0; 8192]);
    loop {
        match reader.read(&mut buffer).await? {
            0 => return child.wait().await,
            count => transcript.push(&buffer[..count]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provisioners::transcript::tests::Lines;

    async fn run(call: &Call, config: Value) -> Result<(), String> {
        LocalExec.run(call, &config, &Value::NULL).await.map_err(|mut problems| problems.0.remove(0).detail)
    }

    #[tokio::test]
    async fn every_argument_takes_effect() {
        let (lines, call) = Lines::watching();
        let config = Value::object([
            ("command", "echo $WORD; pwd >&2; printf end".into()),
            ("interpreter", Value::list(Type::String, ["sh".into(), "-ec".into()])),
            ("working_dir", "/".into()),
            ("environment", Value::map(Type::String, [("WORD", "hello".into())])),
        ]);
        run(&call, config).await.unwrap();
        let announced = r#"Executing: ["sh" "-ec" "echo $WORD; pwd >&2; printf end"]"#;
        assert_eq!(lines.all(), [announced, "hello", "/", "end"]);
    }

    #[tokio::test]
    async fn a_failure_shows_the_output_unless_it_is_sensitive() {
        let config = Value::object([("command", "echo oops; exit 3".into())]);
        let open = run(&Call::detached(), config.clone()).await.unwrap_err();
        assert_eq!(open, "Error running command 'echo oops; exit 3': exit status 3. Output: oops\n");
        let call = Call { sensitive_paths: vec![Path::attr("command")], ..Call::detached() };
        assert!(!run(&call, config).await.unwrap_err().contains("oops"));
    }

    #[tokio::test]
    async fn cancelling_ends_the_command() {
        let call = Call::detached();
        let running = run(&call, Value::object([("command", "exec sleep 600".into())]));
        let (ended, ()) = tokio::join!(biased; running, async { call.cancel.cancel() });
        assert!(ended.unwrap_err().contains("interrupted"));
    }
}
