//! State in a PostgreSQL row. Its lock is an advisory one, which ends with its holder's connection.

mod connect;
mod options;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell};
use tokio_postgres::types::{FromSqlOwned, ToSql, Type as SqlType};
use tokio_postgres::{Client, Row};
use windlass_provider::Block;
use windlass_value::{Type, Value};

use self::options::Options;
use super::{Server, Service, site};
use crate::settings::{Settings, block};
use crate::site::Configured;
use crate::{Error, Kind, LockError, LockInfo, Surroundings};

pub const KIND: Kind = Kind { name: "pg", schema, configure };

/// The server takes a moment to notice that a holder has gone, and any run holds the table's lock for one.
const LOCK_PAUSES: [Duration; 2] = [Duration::from_millis(20), Duration::from_millis(200)];

fn schema() -> Block {
    block(&[
        (Type::String, "conn_str schema_name table_name index_name"),
        (Type::Bool, "skip_schema_creation skip_table_creation skip_index_creation"),
    ])
}

struct Table {
    options: Options,
    client: OnceCell<Client>,
    /// With its schema, and quoted.
    name: String,
    /// The lock that stands for rows which are not there yet.
    creation_lock: i64,
    /// What to make if it is missing: a function that finds it, its name, and the statements.
    parts: Vec<(&'static str, String, String)>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn configure(given: &Value, around: &Surroundings) -> Configured {
    let variable = |name: &str| format!("PG_{}", name.to_uppercase());
    let text = |name, default: &str| Settings(given).text(name, &[&variable(name)]).unwrap_or(default.into());
    let (schema, table) = (text("schema_name", "terraform_remote_state"), text("table_name", "states"));
    // FNV-1, by which OpenTofu numbers this lock.
    let hash = format!("{schema}\0{table}")
        .bytes()
        .fold(0x811c_9dc5_u32, |it, byte| it.wrapping_mul(0x0100_0193) ^ u32::from(byte));
    let (schema, index) = (quoted(&schema), quoted(&text("index_name", "states_by_name")));
    let name = format!("{schema}.{}", quoted(&table));
    let make_table = format!(
        "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint; CREATE TABLE IF NOT EXISTS {name} \
         (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)"
    );
    let make_index = format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {name} (name)");
    let mut parts = Vec::new();
    for (skip, part) in [
        (
            "skip_schema_creation",
            ("to_regnamespace", schema.clone(), format!("CREATE SCHEMA IF NOT EXISTS {schema}")),
        ),
        ("skip_table_creation", ("to_regclass", name.clone(), make_table)),
        ("skip_index_creation", ("to_regclass", format!("{schema}.{index}"), make_index)),
    ] {
        parts.extend((!Settings(given).is_on(skip, &[&variable(skip)])?).then_some(part));
    }
    let options = Options::new(&text("conn_str", ""))?;
    site(
        Arc::new(Table { options, client: OnceCell::new(), name, creation_lock: -i64::from(hash), parts }),
        around,
    )
}

fn failure(error: tokio_postgres::Error) -> Error {
    // The details of a server's error can quote the row, which is the state.
    let cause = error
        .as_db_error()
        .map(|it| it.message().to_owned())
        .or_else(|| std::error::Error::source(&error).map(|it| it.to_string()));
    Error::other(format!("PostgreSQL: {error}{}", cause.map(|it| format!(": {it}")).unwrap_or_default()))
}

async fn query(client: &Client, statement: &str, texts: &[&str]) -> Result<Vec<Row>, Error> {
    let parameters: Vec<_> = texts.iter().map(|text| (text as &(dyn ToSql + Sync), SqlType::TEXT)).collect();
    client.query_typed(statement, &parameters).await.map_err(failure)
}

/// The first column, without its nulls.
fn column<T: FromSqlOwned>(rows: Vec<Row>) -> Result<Vec<T>, Error> {
    rows.iter().filter_map(|row| row.try_get::<_, Option<T>>(0).map_err(failure).transpose()).collect()
}

impl Table {
    async fn open(&self) -> Result<Client, Error> {
        let client = connect::connect(&self.options).await?;
        for (find, name, make) in &self.parts {
            if column::<String>(query(&client, &format!("SELECT {find}($1)::text"), &[name]).await?)?
                .is_empty()
            {
                // Two first runs take turns, on a lock whose pair of keys no state's lock can equal.
                client
                    .batch_execute(&format!("SELECT pg_advisory_xact_lock(0, 0); {make}"))
                    .await
                    .map_err(failure)?;
            }
        }
        Ok(client)
    }

    async fn query(&self, statement: &str, texts: &[&str]) -> Result<Vec<Row>, Error> {
        query(self.client.get_or_try_init(|| self.open()).await?, statement, texts).await
    }

    async fn take(&self, key: i64) -> Result<(), LockError> {
        let (attempt, mut pauses) = (format!("SELECT pg_try_advisory_lock({key})"), LOCK_PAUSES.into_iter());
        while column::<bool>(self.query(&attempt, &[]).await?)? != [true] {
            let Some(pause) = pauses.next() else { return Err(LockError::Held(self.holder(key).await?)) };
            tokio::time::sleep(pause).await;
        }
        Ok(())
    }

    async fn release(&self, key: i64) -> Result<(), Error> {
        self.query(&format!("SELECT pg_advisory_unlock({key})"), &[]).await.map(drop)
    }

    async fn holder(&self, key: i64) -> Result<Option<Box<LockInfo>>, Error> {
        let statement = format!(
            "SELECT json_build_object('ID', 'server process ' || pid, 'Path', $1, 'Version', application_name, \
             'Who', concat(usename, '@', host(client_addr)), 'Created', concat(backend_start))::text \
             FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND granted \
             AND datname = current_database() AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = {key}"
        );
        Ok(column::<String>(self.query(&statement, &[&self.name]).await?)?.pop().and_then(LockInfo::parse))
    }
}

impl Server for Arc<Table> {
    fn workspace(&self, name: &str) -> Result<impl Service, Error> {
        Ok(Workspace { table: self.clone(), name: name.into(), held: Mutex::default() })
    }

    async fn workspaces(&self) -> Result<Vec<String>, Error> {
        column(self.query(&format!("SELECT name FROM {}", self.name), &[]).await?)
    }
}

struct Workspace {
    table: Arc<Table>,
    name: String,
    /// The key of the lock that this has taken.
    held: Mutex<Option<i64>>,
}

impl Workspace {
    async fn on_row(&self, verb: &str) -> Result<Vec<Row>, Error> {
        self.table.query(&format!("{verb} FROM {} WHERE name = $1", self.table.name), &[&self.name]).await
    }
}

impl Service for Workspace {
    fn name(&self) -> String {
        format!("pg {} {} {}", self.table.options.place()[..3].join(" "), self.table.name, self.name)
    }

    async fn read(&self) -> Result<Vec<u8>, Error> {
        Ok(column::<String>(self.on_row("SELECT data").await?)?.pop().unwrap_or_default().into_bytes())
    }

    async fn write(&self, snapshot: &[u8], _: Option<&LockInfo>) -> Result<(), Error> {
        let statement = format!(
            "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2",
            self.table.name
        );
        let text = str::from_utf8(snapshot).map_err(Error::other)?;
        self.table.query(&statement, &[&self.name, text]).await.map(drop)
    }

    async fn delete(&self, _: Option<&LockInfo>) -> Result<(), Error> {
        self.on_row("DELETE").await.map(drop)
    }

    /// A run that began before the row was there keeps the creation lock, so that one is always needed first.
    async fn lock(&self, _: &LockInfo) -> Result<(), LockError> {
        let table = &self.table;
        table.take(table.creation_lock).await?;
        let row = column::<i64>(self.on_row("SELECT id::bigint").await?)?.pop();
        if let Some(id) = row {
            table.release(table.creation_lock).await?;
            table.take(id).await?;
        }
        *self.held.lock().await = row.or(Some(table.creation_lock));
        Ok(())
    }

    async fn unlock(&self, _: &LockInfo) -> Result<(), LockError> {
        let not_ours =
            || Error::other("a lock in PostgreSQL ends with its holder's connection, and in no other way");
        Ok(self.table.release(self.held.lock().await.take().ok_or_else(not_ours)?).await?)
    }
}
