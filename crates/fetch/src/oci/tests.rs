use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use super::*;

const HELLO: &str = "sha256:2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824";

/// A registry with a token server. It knows `me:pw` and the refresh token `r/1`.
fn registry() -> Reference {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (mut reader, mut request) = (BufReader::new(&stream), String::new());
            while reader.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            let has = |part: &str| request.contains(part);
            let challenge = format!(
                "401 No\r\nwww-authenticate: Bearer realm=\"http://{host}/token\",service=s,scope=\"repository:a/b:pull,push\""
            );
            let port = request.split_once("manifests/at-").and_then(|(_, rest)| rest.split(' ').next());
            let redirect = format!("307 Go\r\nlocation: http://127.0.0.1:{}/", port.unwrap_or(""));
            let asks_token = has("scope=repository%3Aa%2Fb%3Apull%2Cpush&service=s");
            let (head, body) = match () {
                () if asks_token && has("Basic bWU6cHc=") => ("200 OK", r#"{"token":"t"}"#),
                () if asks_token && has("POST") && has("refresh_token=r%2F1") => {
                    ("200 OK", r#"{"access_token":"t"}"#)
                }
                () if has("manifests/at-") => (redirect.as_str(), ""),
                () if !has("Bearer t\r") => (challenge.as_str(), ""),
                () if has("list?last=1") => ("200 OK", r#"{"tags":["2"]}"#),
                () if has("tags/list") => {
                    ("200 OK\r\nlink: </v2/a/b/tags/list?last=1>; rel=\"next\"", r#"{"tags":["1"]}"#)
                }
                () if has("manifests/gone") => ("404 No", ""),
                () if has("manifests/") => ("200 OK", r#"{"layers":[{"size":5}]}"#),
                () => ("200 OK", "hello"),
            };
            let length = body.len();
            write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}")
                .unwrap();
        }
    });
    format!("oci://{host}/a/b").parse().unwrap()
}

fn open(reference: &Reference, login: Option<Login>) -> Repository {
    Repository::new(Client::default(), reference, login).plain_http(true)
}

fn password(password: &str) -> Option<Login> {
    Some(Login::Password { username: "me".into(), password: password.into() })
}

#[tokio::test]
async fn a_login_is_traded_for_a_token_and_tags_are_paged() {
    let reference = registry();
    for login in [password("pw"), Some(Login::RefreshToken("r/1".into()))] {
        assert_eq!(open(&reference, login).tags().await.unwrap(), ["1", "2"]);
    }
    assert!(matches!(open(&reference, password("no")).tags().await, Err(Error::Refused { .. })));
    assert!(matches!(open(&reference, None).tags().await, Err(Error::NoLogin { .. })));
}

#[tokio::test]
async fn a_page_on_another_host_cannot_ask_for_the_login() {
    let (ours, other) = (open(&registry(), password("pw")), open(&registry(), None));
    assert!(ours.get(other.request("tags/list").unwrap(), "").await.is_err());
    assert_eq!(*ours.granted.lock().await, None);
}

#[tokio::test]
async fn a_host_behind_a_redirect_cannot_ask_for_the_login() {
    let (ours, other) = (open(&registry(), password("pw")), registry());
    assert!(ours.manifest(&other.host.replace("127.0.0.1:", "at-")).await.is_err());
    assert_eq!(*ours.granted.lock().await, None);
}

#[tokio::test]
async fn content_must_match_its_digest() {
    let repository = open(&registry(), password("pw"));
    let mut layer = repository.manifest("1").await.unwrap().layers.remove(0);
    layer.digest = HELLO.into();
    assert_eq!(repository.blob(&layer, 5).await.unwrap(), b"hello");
    assert!(matches!(repository.blob(&layer, 4).await, Err(Error::Fetch(crate::Error::TooLarge { .. }))));
    layer.digest = HELLO.replace('f', "e");
    assert!(matches!(repository.blob(&layer, 5).await, Err(Error::WrongContent(_))));
    assert!(matches!(repository.manifest(HELLO).await, Err(Error::WrongContent(_))));
    assert!(matches!(repository.manifest("gone").await, Err(Error::NotFound(_))));
}

#[test]
fn a_reference_cannot_leave_its_repository() {
    let reference: Reference = format!("h:5000/a/b:v1@{HELLO}").parse().unwrap();
    assert_eq!((reference.host.as_str(), reference.name.as_str()), ("h:5000", "a/b"));
    assert_eq!((reference.tag.as_deref(), reference.digest.as_deref()), (Some("v1"), Some(HELLO)));
    for text in ["h", "me:pw@h/a", "h/../a", "h/a?x", "h/a:../b", "h/a@sha256:0"] {
        assert!(text.parse::<Reference>().is_err(), "{text}");
    }
}

#[tokio::test]
async fn logins_come_from_the_first_file_that_has_one() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["missing", "first", "second"].map(|name| folder.path().join(name));
    std::fs::write(&files[1], r#"{"auths": {"https://index.docker.io/v1/": {"auth": "bWU6cHc="}, "h": {}}}"#)
        .unwrap();
    let second = r#"{"auths": {"h": {"identitytoken": "r"}}, "credHelpers": {"helped": "not-installed"}}"#;
    std::fs::write(&files[2], second).unwrap();
    assert!(find_login(&files, "docker.io").await.unwrap() == password("pw"));
    assert!(find_login(&files, "h").await.unwrap() == Some(Login::RefreshToken("r".into())));
    assert!(find_login(&files, "other").await.unwrap().is_none());
    assert!(matches!(find_login(&files, "helped").await, Err(Error::Helper { .. })));
}
