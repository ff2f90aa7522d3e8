//! `file`: a file, a folder or some text, copied to a host.

use std::sync::LazyLock;

use async_trait::async_trait;
use windlass_provider::{Attribute, Block, Call, Problem, Problems, Provisioner};
use windlass_value::{Path, Type, Value};

use super::connection::{self, Connection};
use super::exactly_one_of;
use super::ssh::{self, Error, FILE_MODE, Session};

static SCHEMA: LazyLock<Block> = LazyLock::new(|| {
    Block::new([
        ("source", Attribute::optional(Type::String)),
        ("content", Attribute::optional(Type::String)),
        ("destination", Attribute::required(Type::String)),
    ])
});

pub struct File;

#[async_trait]
impl Provisioner for File {
    fn schema(&self) -> &Block {
        &SCHEMA
    }

    fn connection_schema(&self) -> &Block {
        &connection::SCHEMA
    }

    fn validate(&self, config: &Value) -> Result<(), Problems> {
        exactly_one_of(&["source", "content"], config)
    }

    async fn run(&self, call: &Call, config: &Value, connection: &Value) -> Result<(), Problems> {
        self.validate(config)?;
        let connection = Connection::parse(call, connection)?;
        let destination =
            config.attr("destination").as_str().filter(|it| !it.is_empty()).ok_or_else(|| {
                Problem::new(
                    "Invalid provisioner configuration",
                    "The destination must not be null or empty.",
                )
                .at(Path::attr("destination"))
            })?;
        let work = async {
            let Some(source) = config.attr("source").as_str().map(windlass_go::path::expand_home) else {
                let content = config.attr("content").as_str().unwrap_or_default().as_bytes();
                return Session::connect(&connection).await?.upload(destination, FILE_MODE, content).await;
            };
            // Before connecting, which can take minutes.
            tokio::fs::metadata(&source).await.map_err(Error::local(&source))?;
            Session::connect(&connection).await?.upload_path(destination, &source).await
        };
        ssh::provision("file", call, work).await
    }
}
