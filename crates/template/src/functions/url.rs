//! `urlParse` and `urlJoin`, by the rules of Go's `net/url`, which takes any reference and normalises nothing.

use windlass_go::url::escape;

use crate::error::{Result, bail};
use crate::{Library, Map, Str, Value};

const IN_HOST: &str = "!$&'()*+,;=:[]<>\"";
const IN_PATH: &str = "$&+,/:;=@";
const IN_USER: &str = "$&+,;=";
const IN_FRAGMENT: &str = "$&+,/:;=?@!()*";

pub(super) fn install(library: &mut Library) {
    library.add("urlParse", |text: String| {
        parse(&text).map_err(|problem| crate::Error::new(format!("unable to parse url: {problem}")))
    });
    library.add("urlJoin", join);
}

fn unescape(text: &str) -> Result<Str, &'static str> {
    let mut parts = text.split('%');
    let mut out = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let (byte, rest) = part
            .split_at_checked(2)
            .and_then(|(digits, rest)| Some((hex::decode(digits).ok()?, rest)))
            .ok_or("invalid URL escape")?;
        out.extend(byte.into_iter().chain(rest.bytes()));
    }
    Ok(out.into())
}

fn split_at<'a>(text: &'a str, separator: &str) -> (&'a str, &'a str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn parse(text: &str) -> Result<Map, &'static str> {
    let (text, fragment) = split_at(text, "#");
    if text.contains(|character: char| character.is_ascii_control()) {
        return Err("invalid control character in URL");
    }
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let (rest, query) = split_at(rest, "?");
    let (opaque, authority, path) = match rest.strip_prefix("//") {
        Some(after) if !scheme.is_empty() || !after.starts_with('/') => {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            ("", authority, path)
        }
        _ if !scheme.is_empty() && !rest.starts_with('/') => (rest, "", ""),
        _ if split_at(rest, "/").0.contains(':') => {
            return Err("first path segment in URL cannot contain colon");
        }
        _ => ("", "", rest),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let parts: [(&str, Str); 8] = [
        ("scheme", scheme.to_ascii_lowercase().into()),
        ("userinfo", user_info(user)?.into()),
        ("hostname", unescape(host_name(host)?)?),
        ("host", unescape(host)?),
        ("path", unescape(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?),
    ];
    Ok(parts.into_iter().collect())
}

/// The host without its port and brackets.
fn host_name(host: &str) -> Result<&str, &'static str> {
    let (name, port) = match host.strip_prefix('[') {
        Some(inner) => inner.rsplit_once(']').ok_or("missing ']' in host")?,
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    if !(port.is_empty()
        || port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())))
    {
        return Err("invalid port after host");
    }
    let allowed =
        |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_.~%".contains(c) || IN_HOST.contains(c);
    if name.chars().all(allowed) { Ok(name) } else { Err("invalid character in host name") }
}

/// The user and password, escaped afresh.
fn user_info(text: &str) -> Result<String, &'static str> {
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c)) {
        return Err("invalid userinfo");
    }
    let parts = text.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, IN_USER)));
    Ok(parts.collect::<Result<Vec<_>, &str>>()?.join(":"))
}

fn join(parts: Map) -> Result<String> {
    let part = |key: &str| match parts.get(key) {
        None => Ok(Str::default()),
        Some(Value::Str(text)) => Ok(text),
        Some(other) => {
            bail!("unable to parse {key} key, must be of type string, but {} found", other.kind_name())
        }
    };
    let marked = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let user = user_info(&part("userinfo")?.text()).map_err(crate::Error::new)?;
    let authority = marked("", &user, "@") + &escape(&part("host")?, IN_HOST);
    let path = part("path")?;
    let path = if *path == *b"*" { "*".into() } else { escape(&path, IN_PATH) };
    let (mut url, opaque) = (marked("", &part("scheme")?.text(), ":"), part("opaque")?);
    if !opaque.is_empty() {
        url += &opaque.text();
    } else {
        if !authority.is_empty() || !(url.is_empty() || path.is_empty()) {
            let needs_slash = !part("host")?.is_empty() && !path.is_empty() && !path.starts_with('/');
            url.extend(["//", &authority, if needs_slash { "/" } else { "" }]);
        } else if split_at(&path, "/").0.contains(':') {
            url += "./";
        }
        url += &path;
    }
    Ok(url
        + &marked("?", &part("query")?.text(), "")
        + &marked("#", &escape(&part("fragment")?, IN_FRAGMENT), ""))
}
