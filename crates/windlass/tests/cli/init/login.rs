//! `login` and `logout`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};
use windlass_fetch::Url;
use windlass_testkit::web::{Response, Server};

use super::registry::{Registry, TOKEN, requiring};
use super::{fails, folder};
use crate::harness::Ran;

const FILE: &str = "home/.terraform.d/credentials.tfrc.json";

#[test]
fn a_browser_login_saves_a_token_that_tofu_uses() {
    let registry = Registry::start();
    registry.publish_provider("acme/thing", "1.0.0");
    let login = json!({"client": "cli", "authz": "/authorize", "token": "/token"});
    registry.api.set(
        "/.well-known/terraform.json",
        Response::json(json!({"providers.v1": "/providers/", "login.v1": login})),
    );
    registry.api.set("/token", Response::json(json!({"access_token": TOKEN})));
    let folder =
        folder(&requiring(&registry.source("acme/thing"), "1.0.0"), "").with_env("TF_CLI_CONFIG_FILE", "");
    let others = json!({"credentials": {"example.com": {"token": "other"}}, "note": "kept"});
    folder.write(FILE, others.to_string());

    let mut command = folder.command(&format!("login {}", registry.api.host()));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let page = Url::parse(lines.find(|line| line.contains("/authorize?")).unwrap().trim()).unwrap();
    let field = |name: &str| page.query_pairs().find(|(it, _)| it == name).unwrap().1.into_owned();
    let port = Url::parse(&field("redirect_uri")).unwrap().port().unwrap();
    let _silent = TcpStream::connect(("127.0.0.1", port)).unwrap();
    for (query, status) in
        [("code=forged&state=x".into(), "400"), (format!("code=real&state={}", field("state")), "200")]
    {
        let (mut browser, mut answer) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
        write!(browser, "GET /login?{query} HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
        browser.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{answer}");
    }
    assert!(child.wait().unwrap().success() && !lines.any(|line| line.contains(TOKEN)));
    let exchange = registry.api.take_requests().pop().unwrap().body;
    let verifier = exchange.split_once("code_verifier=").unwrap().1;
    assert!(exchange.contains("code=real"));
    assert_eq!(BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)), field("code_challenge"));
    assert_eq!(folder.path(FILE).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    folder.tofu("init").ok();
    folder.run(&format!("logout {}", registry.api.host())).ok();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&folder.read(FILE)).unwrap(), others);
    fails(folder.run("init -upgrade"), "refused access");
}

#[test]
fn a_pasted_token_is_tried_before_it_is_saved() {
    let server = Server::start();
    server.set("/.well-known/terraform.json", Response::json(json!({"tfe.v2": "/api/v2/"})));
    server.handle("/api/v2/account/details", |it| {
        Response::status(if it.header("authorization") == "Bearer good" { 200 } else { 401 })
    });
    let (folder, line) = (folder("", ""), format!("login {}", server.host()));
    fails(Ran::of(folder.command(&line), "no\n"), "cancelled");
    fails(Ran::of(folder.command(&line), "yes\nbad\n"), "401");
    assert!(!folder.path(FILE).exists());
    Ran::of(folder.command(&line), "yes\ngood\n").ok().says("/app/settings/tokens");
    assert!(folder.read(FILE).contains("good"));

    folder.write("home/tofurc", format!("credentials \"{}\" {{ token = \"written\" }}", server.host()));
    fails(folder.run(&line), "Remove that credentials block");
    fails(folder.run("login https://example.com/"), "give only a host's name");
}
