//! Where tokens are kept.

use std::path::PathBuf;
use std::process::Command;
use std::{fmt, io};

use serde_json::{Map, Value, json};
use windlass_system::blocking;
use windlass_system::files::Readers;
use windlass_system::process::feed;

use crate::cli_config::{config_dir, host_key};
use crate::{CliConfig, Error, files};

/// Where `login` and `logout` keep a host's token.
pub enum Store {
    File(PathBuf),
    Helper(Helper),
}

/// The program that a `credentials_helper` block names.
pub struct Helper {
    program: PathBuf,
    arguments: Vec<String>,
}

/// From `TF_TOKEN_*`, the CLI configuration, or the credentials helper.
pub(super) async fn find_token(settings: &CliConfig, host: &str) -> Result<Option<String>, Error> {
    let exported = std::env::vars_os().find_map(|(name, value)| {
        let named = name.to_str()?.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
        value.into_string().ok().filter(|_| host_key(&named) == host)
    });
    if let Some(token) = exported.or_else(|| Some(settings.tokens.get(host)?.0.clone())) {
        return Ok(Some(token));
    }
    let Some(helper) = Helper::find(settings)? else { return Ok(None) };
    let answer = serde_json::from_slice::<Value>(&helper.run("get", host, "").await?);
    let answer = answer.map_err(|_| helper.failure("it printed no JSON"))?;
    Ok(answer["token"].as_str().map(String::from))
}

impl Store {
    /// Refuses a host whose token the user wrote into another file.
    pub fn for_host(settings: &CliConfig, host: &str) -> Result<Self, Error> {
        if host.is_empty() || !host.chars().all(|it| it.is_alphanumeric() || ".-:".contains(it)) {
            return Err(Error::Login("give only a host's name, such as registry.example.com".into()));
        }
        let folder = config_dir().ok_or_else(|| Error::Login("there is no home folder: set HOME".into()))?;
        let file = folder.join("credentials.tfrc.json");
        match settings.tokens.get(&host_key(host)) {
            Some((_, holder)) if *holder != file => Err(Error::Login(format!(
                "its token is set in {}. Remove that credentials block first",
                holder.display()
            ))),
            Some(_) => Ok(Self::File(file)),
            None => Ok(Helper::find(settings)?.map_or(Self::File(file), Self::Helper)),
        }
    }

    /// Stores a token, or with `None` forgets it.
    pub async fn set(&self, host: &str, token: Option<&str>) -> Result<(), Error> {
        let (host, entry) = (host_key(host), token.map(|token| json!({"token": token})));
        let path = match self {
            Self::File(path) => path,
            Self::Helper(helper) => {
                let (verb, input) =
                    entry.map_or(("forget", String::new()), |entry| ("store", entry.to_string()));
                return helper.run(verb, &host, &input).await.map(drop);
            }
        };
        let damaged = || Error::Login(format!("{} is not a JSON object of credentials", path.display()));
        let mut document: Map<_, _> = match windlass_config::read_text(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Map::new(),
            text => serde_json::from_str(text.map_err(Error::file(path))?.trim_start_matches('\u{feff}'))
                .map_err(|_| damaged())?,
        };
        let tokens =
            document.entry("credentials").or_insert(json!({})).as_object_mut().ok_or_else(damaged)?;
        tokens.retain(|name, _| host_key(name) != host);
        tokens.extend(entry.map(|entry| (host, entry)));
        files::write(path, format!("{:#}\n", Value::Object(document)).as_bytes(), Readers::Owner)
    }
}

impl Helper {
    fn find(settings: &CliConfig) -> Result<Option<Self>, Error> {
        let Some((name, arguments)) = &settings.credentials_helper else { return Ok(None) };
        let wanted = format!("terraform-credentials-{name}");
        // Not the working directory's own plugin folder: a checkout must not be handed the user's tokens.
        let folders = settings.implied_mirrors.iter().skip(1);
        let folders = folders.flat_map(|it| [it.clone(), it.join(crate::Platform::current().to_string())]);
        let mut candidates = folders.flat_map(|folder| files::list(&folder).unwrap_or_default());
        let (_, program) =
            candidates.rfind(|(file, _)| file.split("_v").next() == Some(&wanted)).ok_or_else(|| {
                Error::Login(format!("the credentials helper {wanted} is not in ~/.terraform.d/plugins"))
            })?;
        Ok(Some(Self { program, arguments: arguments.clone() }))
    }

    fn failure(&self, reason: &str) -> Error {
        Error::Program { program: self.program.display().to_string(), reason: reason.trim().into() }
    }

    async fn run(&self, verb: &str, host: &str, input: &str) -> Result<Vec<u8>, Error> {
        let Self { program, arguments } = self;
        let (mut command, input) = (Command::new(program), input.to_owned());
        command.args(arguments).args([verb, host]);
        let output =
            blocking(move || feed(&mut command, input.as_bytes())).await.map_err(Error::file(program))?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(self.failure(&String::from_utf8_lossy(&output.stderr)))
        }
    }
}

impl fmt::Display for Store {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::File(path) | Self::Helper(Helper { program: path, .. })) = self;
        path.display().fmt(out)
    }
}
