//! Modules at `http` and `https` addresses.

use std::path::PathBuf;

use windlass_fetch::{Credentials, Request, Url};
use windlass_system::variable;

use crate::hosts::host_of;
use crate::modules::registry::relative_to;
use crate::modules::source::ModuleSource;
use crate::{Error, Hosts};

const MAX_PAGE_BYTES: u64 = 4 << 20;

/// A request with the host's credentials from `.netrc`, unless the address has its own.
pub fn request(url: &Url) -> Result<Request, Error> {
    let request = Request::new(url.as_str())?;
    let path = variable("NETRC").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".netrc")));
    let netrc = match path.filter(|path| url.username().is_empty() && path.is_file()) {
        Some(path) => Some(std::fs::read(&path).map_err(Error::file(&path))?),
        None => None,
    };
    // An accent in a comment, in whatever encoding, must not hide the logins.
    let netrc = netrc.as_deref().map(String::from_utf8_lossy);
    let login =
        netrc.and_then(|text| login_in(&text, &host_of(url)).or_else(|| login_in(&text, url.host_str()?)));
    Ok(login.into_iter().fold(request, |request, login| request.credentials(url, login)))
}

/// A `default` entry is passed over: it would go to any host that a module names.
fn login_in(netrc: &str, host: &str) -> Option<Credentials> {
    let lines =
        netrc.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    let (mut is_host, mut username, mut password) = (false, None, None);
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if is_host => break,
            "machine" => is_host = words.next()?.eq_ignore_ascii_case(host),
            "login" => username = words.next().filter(|_| is_host),
            "password" => password = words.next().filter(|_| is_host),
            _ => {}
        }
    }
    Some(Credentials::Basic { username: username.unwrap_or_default().into(), password: password?.into() })
}

/// The source that a page points to, by a header or a `meta` element.
pub async fn follow(hosts: &Hosts, url: &Url) -> Result<ModuleSource, Error> {
    let page = hosts
        .client
        .get_with_headers(&request(url)?.query("terraform-get", "1").limit(MAX_PAGE_BYTES))
        .await?;
    let source = page.header("x-terraform-get").map(String::from);
    let source = source.or_else(|| meta_content(&String::from_utf8_lossy(&page.bytes))).ok_or_else(|| {
        Error::bad_server(
            &host_of(url),
            "sent a page that points to no module. For an archive, add ?archive=zip or the like",
        )
    })?;
    relative_to(&page.url, &source)
}

fn meta_content(html: &str) -> Option<String> {
    let attribute = |element: &str, name: &str| {
        let rest = element.split_once(&format!("{name}="))?.1;
        let quote = rest.chars().next().filter(|it| "\"'".contains(*it))?;
        Some(rest.split(quote).nth(1)?.replace("&amp;", "&"))
    };
    let mut elements = html.split("<meta").skip(1).filter_map(|rest| rest.split('>').next());
    attribute(elements.find(|it| attribute(it, "name").as_deref() == Some("terraform-get"))?, "content")
}
