//! Slash-separated paths, handled as text without asking the file system.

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

pub fn base_name(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        _ if path.is_empty() => ".",
        None | Some("") => "/",
        Some(name) => name,
    }
}

pub fn directory(path: &str) -> String {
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
