//! `remote-exec`: scripts that are copied to a host and run there.

use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use windlass_provider::{Attribute, Block, Call, Problem, Problems, Provisioner};
use windlass_value::{Path, Type, Value};

use super::connection::{self, Connection};
use super::exactly_one_of;
use super::ssh::{self, Error, Session};

/// A script can hold secrets, and one that fails stays on the host.
const SCRIPT_MODE: u32 = 0o700;
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(15);

static SCHEMA: LazyLock<Block> = LazyLock::new(|| {
    Block::new([
        ("inline", Attribute::optional(Type::list(Type::String))),
        ("script", Attribute::optional(Type::String)),
        ("scripts", Attribute::optional(Type::list(Type::String))),
    ])
});

pub struct RemoteExec;

#[async_trait]
impl Provisioner for RemoteExec {
    fn schema(&self) -> &Block {
        &SCHEMA
    }

    fn connection_schema(&self) -> &Block {
        &connection::SCHEMA
    }

    fn validate(&self, config: &Value) -> Result<(), Problems> {
        exactly_one_of(&["inline", "script", "scripts"], config)
    }

    async fn run(&self, call: &Call, config: &Value, connection: &Value) -> Result<(), Problems> {
        self.validate(config)?;
        let connection = Connection::parse(call, connection)?;
        let (inline, paths) =
            (texts(config, "inline")?, [texts(config, "script")?, texts(config, "scripts")?].concat());
        let work = async {
            let mut scripts =
                Vec::from_iter((!inline.is_empty()).then(|| (inline.join("\n") + "\n").into_bytes()));
            for path in paths {
                scripts.push(tokio::fs::read(path).await.map_err(Error::local(path))?);
            }
            call.observer.output("Connecting to remote host via SSH...");
            let mut session = Session::connect(&connection).await?;
            call.observer.output("Connected!");
            for script in scripts {
                run_script(&mut session, call, script).await?;
            }
            Ok(())
        };
        ssh::provision("remote-exec", call, work).await
    }
}

/// The strings of an argument that is one string or a list of them.
fn texts<'a>(config: &'a Value, name: &str) -> Result<Vec<&'a str>, Problem> {
    let given = config.attr(name);
    let items = if given.as_str().is_some() { std::slice::from_ref(given) } else { given.items() };
    let texts: Option<_> = items.iter().map(|it| it.as_str().filter(|text| !text.is_empty())).collect();
    texts.ok_or_else(|| {
        Problem::new("Invalid provisioner configuration", format!("Nothing in {name} may be null or empty."))
            .at(Path::attr(name))
    })
}

async fn run_script(session: &mut Session<'_>, call: &Call, script: Vec<u8>) -> Result<(), Error> {
    let Connection { script_path, is_windows, .. } = session.connection;
    let path = script_path.replace("%RAND%", &(uuid::Uuid::new_v4().as_fields().0 >> 1).to_string());
    let shebang: &[u8] = if *is_windows || script.starts_with(b"#!") { b"" } else { b"#!/bin/sh\n" };
    session.upload(&path, SCRIPT_MODE, &[shebang, &script].concat()).await?;
    let command = session.quote(&path);
    if !is_windows {
        // The upload leaves the mode of a file that was already there.
        session.run(call, &format!("chmod {SCRIPT_MODE:o} {command}")).await?;
    }
    session.run(call, &command).await?;
    // The script may have shut the host down, so emptying it may fail.
    let _ = tokio::time::timeout(CLEANUP_TIMEOUT, session.upload(&path, SCRIPT_MODE, b"")).await;
    Ok(())
}
