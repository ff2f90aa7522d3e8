//! What plugins log, filtered and written as `TF_LOG` and `TF_LOG_PATH` ask.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write;

use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use windlass_system::{files, variable};
use windlass_value::Str;

use crate::SettingsError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

impl Level {
    fn parse(name: &str) -> Option<Self> {
        let all = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error];
        all.into_iter().find(|level| level.name().eq_ignore_ascii_case(name))
    }

    fn name(self) -> &'static str {
        ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"][self as usize]
    }
}

pub struct Log {
    least: Level,
    as_json: bool,
    /// Longest first, so that one which holds another is hidden whole.
    secrets: Mutex<BTreeSet<(Reverse<usize>, String)>>,
    sink: Mutex<Box<dyn Write + Send>>,
}

impl Log {
    pub fn new(least: Level, sink: impl Write + Send + 'static) -> Self {
        Self { least, as_json: false, secrets: Mutex::default(), sink: Mutex::new(Box::new(sink)) }
    }

    /// `None` if logging is off. `terminal` takes it unless a file is named.
    /// A level that has no meaning is `TRACE`, as for the peers.
    pub fn from_env(terminal: impl Write + Send + 'static) -> Result<Option<Self>, SettingsError> {
        let wanted = variable("TF_LOG_PROVIDER").or_else(|| variable("TF_LOG"));
        let Some(wanted) = wanted.filter(|it| !it.eq_ignore_ascii_case("off")) else { return Ok(None) };
        let least = Level::parse(&wanted).unwrap_or(Level::Trace);
        let log = match variable("TF_LOG_PATH") {
            // Private, since providers log their requests.
            Some(path) => match files::private().append(true).open(&path) {
                Ok(file) => Self::new(least, file),
                Err(error) => return Err(SettingsError::LogFile { path, error }),
            },
            None => Self::new(least, terminal),
        };
        let as_json = variable("TF_LOG").is_some_and(|it| it.eq_ignore_ascii_case("json"));
        log.conceal(&credentials_in_environment());
        Ok(Some(Self { as_json, ..log }))
    }

    /// Keeps these out of the log from now on, also where they are quoted once or twice as JSON.
    pub(crate) fn conceal(&self, secrets: &[Str]) {
        let quoted = |text: &String| {
            json!(text).to_string().get(1..).and_then(|it| Some(it.strip_suffix('"')?.into()))
        };
        let spellings =
            secrets.iter().flat_map(|it| std::iter::successors(Some(it.to_string()), quoted).take(3));
        self.secrets.lock().extend(spellings.map(|it| (Reverse(it.len()), it)));
    }

    /// One line from a plugin: a JSON record, or text that may start with a level in brackets.
    pub(crate) fn relay(&self, plugin: &str, line: &str) {
        let mut fields: BTreeMap<String, Json> = serde_json::from_str(line).unwrap_or_default();
        let mut take = |name| fields.remove(name).and_then(|it| it.as_str().map(str::to_owned));
        let (message, level) = (take("@message").unwrap_or_else(|| line.to_owned()), take("@level"));
        let bracketed = || line.split_once('[').and_then(|(_, rest)| Level::parse(rest.split_once(']')?.0));
        let level = level.as_deref().and_then(Level::parse).or_else(bracketed).unwrap_or(Level::Debug);
        fields.retain(|name, _| !matches!(name.as_str(), "@timestamp" | "@module"));
        self.write(level, plugin, &message, fields);
    }

    pub(crate) fn write(&self, level: Level, plugin: &str, message: &str, fields: BTreeMap<String, Json>) {
        if level < self.least {
            return;
        }
        let (time, module) = (format!("{:.3}", jiff::Timestamp::now()), format!("provider.{plugin}"));
        let mut line = String::new();
        if self.as_json {
            let level = level.name().to_lowercase();
            let mut record =
                json!({"@level": level, "@message": message, "@module": module, "@timestamp": time});
            fields.into_iter().for_each(|(name, value)| record[name] = value);
            line = record.to_string();
        } else {
            let _ = write!(line, "{time} [{}] {module}: {message}", level.name());
            for (name, value) in fields {
                let _ = write!(line, " {name}={value}");
            }
        }
        for (_, secret) in &*self.secrets.lock() {
            line = line.replace(secret, "(sensitive value)");
        }
        line.push('\n');
        // A full disk must not fail the run that is being logged.
        let _ = self.sink.lock().write_all(line.as_bytes());
    }
}

/// Plugins read these for themselves. Only the name tells, and a short value would hide too much else.
fn credentials_in_environment() -> Vec<Str> {
    const WORDS: [&str; 6] = ["CREDENTIALS", "KEY", "PASSPHRASE", "PASSWORD", "SECRET", "TOKEN"];
    let credential = |(name, value): (OsString, OsString)| {
        let is_secret = name.to_str()?.to_uppercase().split('_').any(|word| WORDS.contains(&word));
        value.to_str().filter(|value| is_secret && value.len() >= 8).map(Str::from)
    };
    std::env::vars_os().filter_map(credential).collect()
}
