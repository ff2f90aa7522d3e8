//! Slash-separated paths, handled as text without asking the file system.

use std::path::{Path, PathBuf};

/// The shortest path that names the same place, if there are no links.
pub fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if rooted => {}
            _ => parts.push(part),
        }
    }
    match (rooted, parts.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".to_owned(),
        (false, joined) => joined,
    }
}

/// `path` as seen from `base`, cleaned. An absolute path ignores `base`.
pub fn resolve(base: &str, path: &str) -> String {
    if path.starts_with('/') || base.is_empty() { clean(path) } else { clean(&format!("{base}/{path}")) }
}

/// The last element.
pub fn base(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        _ if path.is_empty() => ".",
        None | Some("") => "/",
        Some(name) => name,
    }
}

/// All but the last element.
pub fn dir(path: &str) -> String {
    clean(&path[..path.rfind('/').map_or(0, |slash| slash + 1)])
}

/// The way from `base` to `target`. Both are clean, and both absolute or both relative.
pub fn relative(base: &str, target: &str) -> String {
    fn parts(path: &str) -> impl Iterator<Item = &str> {
        path.split('/').filter(|part| !matches!(*part, "" | "."))
    }
    let shared = parts(base).zip(parts(target)).take_while(|(a, b)| a == b).count();
    let up = parts(base).skip(shared).map(|_| "..");
    clean(&up.chain(parts(target).skip(shared)).collect::<Vec<_>>().join("/"))
}

/// The last element's suffix, from its final dot.
pub fn extension(path: &str) -> &str {
    path.rfind(['.', '/']).map(|at| &path[at..]).filter(|suffix| suffix.starts_with('.')).unwrap_or_default()
}

/// A path in which a first element `~` stands for the home folder, if there is one.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let rest = path.strip_prefix("~").ok();
    rest.zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
