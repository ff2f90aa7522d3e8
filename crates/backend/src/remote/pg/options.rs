//! Where a database is: a connection string, with PostgreSQL's usual variables and password file behind it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use windlass_fetch::percent_decode;
use windlass_system::variable;

use crate::Error;
use crate::settings::invalid;

const VARIABLES: [(&str, &str); 13] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("dbname", "PGDATABASE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// By PostgreSQL's keywords.
pub struct Options(BTreeMap<String, String>);

impl Options {
    pub fn new(connection: &str) -> Result<Self, Error> {
        // To pass over one of these would lead to another database.
        if let Some(name) = ["PGHOSTADDR", "PGSERVICE"].into_iter().find(|name| variable(name).is_some()) {
            return Err(Error::other(format!("windlass does not implement {name}. Unset it")));
        }
        let defaults = [("host", "localhost"), ("port", "5432"), ("application_name", "windlass")];
        let mut options: BTreeMap<String, String> =
            defaults.map(|(name, it)| (name.into(), it.into())).into();
        let variables = [("user", "USER")].into_iter().chain(VARIABLES);
        options.extend(variables.filter_map(|(name, it)| Some((name.into(), variable(it)?))));
        let url = ["postgres://", "postgresql://"].iter().find_map(|scheme| connection.strip_prefix(scheme));
        let given = url
            .map_or_else(|| from_keywords(connection), from_url)
            .ok_or_else(|| invalid("conn_str", "a postgres:// URL or a list of keyword=value"))?;
        options.extend(given.into_iter().filter(|(_, value)| !value.is_empty()));
        Ok(Self(options))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The file that an option names, or else the one in the home folder if it is there.
    pub fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        let usual = || Some(std::env::home_dir()?.join(usual)).filter(|path| path.exists());
        self.get(name).map(PathBuf::from).or_else(usual)
    }

    /// The host, port, database and user.
    pub fn place(&self) -> [&str; 4] {
        let [host, port, user] = ["host", "port", "user"].map(|name| self.get(name).unwrap_or_default());
        [host, port, self.get("dbname").unwrap_or(user), user]
    }

    pub fn password(&self) -> Option<String> {
        let stored =
            || password_in(&std::fs::read_to_string(self.file("passfile", ".pgpass")?).ok()?, self.place());
        self.get("password").map(String::from).or_else(stored)
    }

    /// For the server's command line. Keywords that are not about connecting set its parameters.
    pub fn server_options(&self) -> String {
        let is_ours =
            |name: &str| name.starts_with("ssl") || VARIABLES.iter().any(|(known, _)| *known == name);
        let is_clients = |name: &str| {
            ["channel_binding", "binary_parameters", "fallback_application_name"].contains(&name)
        };
        let others = self.0.iter().filter(|(name, _)| !is_ours(name) && !is_clients(name));
        let escaped =
            others.map(|(name, value)| format!("{name}={value}").replace('\\', "\\\\").replace(' ', "\\ "));
        escaped.fold(self.get("options").unwrap_or_default().into(), |all, each| format!("{all} -c {each}"))
    }
}

type Pairs = Vec<(String, String)>;

/// What follows the scheme. Every part may be missing, which a general URL parser refuses.
fn from_url(url: &str) -> Option<Pairs> {
    let split = |text, mark| str::split_once(text, mark).unwrap_or((text, ""));
    let (address, query) = split(url, '?');
    let (authority, database) = split(address, '/');
    let (login, server) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = split(login, ':');
    let (host, port) =
        server.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((server, ""));
    let host = host.trim_matches(['[', ']']);
    let mut pairs =
        vec![("user", user), ("password", password), ("host", host), ("port", port), ("dbname", database)];
    for field in query.split('&').filter(|field| !field.is_empty()) {
        pairs.push(field.split_once('=')?);
    }
    Some(pairs.into_iter().map(|(name, value)| (percent_decode(name), percent_decode(value))).collect())
}

fn from_keywords(mut text: &str) -> Option<Pairs> {
    let mut pairs = Pairs::new();
    while !text.trim().is_empty() {
        let (name, rest) = text.split_once('=')?;
        let value;
        (value, text) = match rest.trim_start().strip_prefix('\'') {
            Some(quoted) => until(quoted, |it| it == '\''),
            None => until(rest.trim_start(), char::is_whitespace),
        };
        pairs.push((name.trim().into(), value));
    }
    Some(pairs)
}

/// The text up to an end that no backslash escapes, and what follows that end.
fn until(text: &str, is_end: fn(char) -> bool) -> (String, &str) {
    let (mut taken, mut characters) = (String::new(), text.chars());
    while let Some(next) = characters.next().filter(|it| !is_end(*it)) {
        taken.extend(if next == '\\' { characters.next() } else { Some(next) });
    }
    (taken, characters.as_str())
}

fn password_in(file: &str, place: [&str; 4]) -> Option<String> {
    file.lines().find_map(|mut line| {
        let mut field = || {
            let taken;
            (taken, line) = until(line, |it| it == ':');
            taken
        };
        place.iter().all(|wanted| ["*", wanted].contains(&&*field())).then(field)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_give_the_same_options() {
        for text in [
            "postgres://me:it's%20%40@[::1]:6432/states?search_path=a%20b",
            r"user=me password = 'it\'s @' host=::1 port=6432 dbname=states search_path='a b'",
        ] {
            let options = Options::new(text).unwrap();
            assert_eq!(options.place(), ["::1", "6432", "states", "me"]);
            assert_eq!(options.password().unwrap(), "it's @");
            assert!(options.server_options().ends_with(r" -c search_path=a\ b"));
        }
        assert!(Options::new("localhost").is_err());
    }

    #[test]
    fn the_first_matching_line_gives_the_password() {
        let file = "other:*:*:*:no\n*:5432:db:me:a\\:b\n*:*:*:*:late";
        assert_eq!(password_in(file, ["here", "5432", "db", "me"]).unwrap(), "a:b");
    }
}
