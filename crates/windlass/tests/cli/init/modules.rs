//! Modules from registries, Git, archives and OCI registries.

use std::fs;

use serde_json::{Value, json};
use windlass_testkit::web::{Response, Server};

use super::registry::Registry;
use super::{CLOSED, called, calling, fails, folder, module, push_zip, sha256, tool, zip};
use crate::harness::Folder;

const MANIFEST: &str = ".terraform/modules/modules.json";

/// Both programs must record the same, and each must take the other's installation as it is.
#[track_caller]
fn installs_as_tofu(made: impl Fn() -> Folder, expected: &str) -> Folder {
    let (ours, theirs) = (made(), made());
    ours.run("init").ok();
    theirs.tofu("init").ok();
    let recorded = |folder: &Folder| serde_json::from_str::<Value>(&folder.read(MANIFEST)).unwrap();
    assert_eq!(recorded(&ours), recorded(&theirs));
    ours.tofu("get").ok().hides("Downloading");
    theirs.run("get").ok().hides("Downloading");
    assert_eq!([called(&ours), called(&theirs)], [expected; 2]);
    ours
}

#[test]
fn registry_modules_are_chosen_by_version_and_fetched_once() {
    let registry = Registry::start();
    let (net, leaf) = (registry.source("acme/net/aws"), registry.source("acme/leaf/aws"));
    registry.publish_module("acme/leaf/aws", "0.1.0", &[("main.tf", module("leaf"))]);
    for version in ["1.0.0", "1.2.0", "2.0.0", "3.0.0-rc1"] {
        let files = [("main.tf", module(version)), ("modules/x/main.tf", calling(&["../..", &leaf]))];
        registry.publish_module("acme/net/aws", version, &files);
    }
    let at = |source: &str, version: &str| format!("source = \"{source}\"\nversion = \"{version}\"");
    let main = calling(&[
        at(&net, "~> 1.0"),
        at(&format!("{net}//modules/x"), "< 2"),
        net.clone(),
        at(&net, "3.0.0-rc1"),
        at(&net, "~> 1"),
    ]);
    let folder = installs_as_tofu(|| registry.folder(&main), "1.2.0 1.2.0 leaf 2.0.0 3.0.0-rc1 2.0.0");
    assert_eq!(registry.downloads(), 2 * 4);

    registry.publish_module("acme/net/aws", "2.1.0", &[("main.tf", module("2.1.0"))]);
    folder.run("init").ok().hides("Downloading");
    folder.run("get -update").ok();
    assert_eq!(called(&folder), "1.2.0 1.2.0 leaf 2.1.0 3.0.0-rc1 2.1.0");

    for (call, problem) in
        [(at(&net, "1.0.0"), "version requirements have changed"), (leaf, "source has changed")]
    {
        folder.write("main.tf", calling(&[call]));
        fails(folder.run("plan"), problem);
        fails(folder.run("init -get=false"), problem);
        folder.run("init").ok();
    }
    assert_eq!(called(&folder), "leaf");
    folder.write("main.tf", calling(&[at(&net, "> 9")]));
    fails(folder.run("init"), "no release matches").says("main.tf line 2");
    fs::remove_dir_all(folder.path(".terraform")).unwrap();
    fails(folder.run("plan"), "Module not installed");
}

#[test]
fn a_source_can_use_variables() {
    let registry = Registry::start();
    registry.publish_module("acme/net/aws", "1.0.0", &[("main.tf", module("net"))]);
    let folder = folder(&calling(&["acme/${var.name}/aws"]), &registry.standing_for("registry.opentofu.org"));
    folder.write("variables.tf", "variable \"name\" {}");
    folder.run("init -var name=net").ok().says("m0 1.0.0");
    folder.tofu("plan -var name=net").ok().says("\"net\"");
}

#[test]
fn git_sources_take_branches_tags_commits_and_subdirectories() {
    let origin = Folder::new(&module("first"));
    let git = |line: &str| {
        let output =
            tool(&origin.path(""), &format!("git -c user.name=test -c user.email=test@localhost {line}"));
        String::from_utf8(output).unwrap().trim().to_owned()
    };
    let commit = |name: &str| {
        origin.write("main.tf", module(name));
        origin.write("modules/x/main.tf", calling(&["../.."]));
        git("add --all");
        git(&format!("commit -m {name}"));
        git("rev-parse HEAD")
    };
    git("init --initial-branch=trunk");
    let first = commit("first");
    commit("tagged");
    git("tag -a v1 -m v1");
    commit("branched");
    git("branch topic/a");
    git("branch v1");
    commit("newest");

    let url = format!("git::file://{}", origin.path("").display().to_string().trim_end_matches('/'));
    let tails = [
        "",
        "?ref=v1",
        "//modules/x?ref=topic/a",
        "?ref=topic/a&depth=1",
        &format!("?ref={first}"),
        &format!("?ref={}", &first[..8]),
    ];
    let main = calling(&tails.map(|tail| format!("{url}{tail}")));
    installs_as_tofu(|| folder(&main, ""), "newest tagged branched branched first first");

    for reference in ["none", "--upload-pack=false"] {
        fails(
            folder(&calling(&[format!("{url}?ref={reference}")]), "").run("init"),
            "no branch, tag or commit",
        );
    }
    // As in a commit hook.
    let hooked = folder(&calling(&[format!("{url}?ref=v1")]), "").with_env("GIT_DIR", origin.path(".git"));
    hooked.run("init").ok();
    assert_eq!((called(&hooked).as_str(), git("branch --show-current").as_str()), ("tagged", "trunk"));

    let prefixes = ["https://github.com/", "ssh://git@example.com/"];
    let rules = prefixes.map(|prefix| format!("insteadOf = {prefix}acme/net.git\n")).concat();
    let shorthands =
        ["github.com/acme/net//modules/x?ref=v1", "git@example.com:acme/net.git?ref=topic/a&depth=1"];
    let redirected = || {
        let folder = folder(&calling(&shorthands), "").with_env("GIT_ALLOW_PROTOCOL", "file");
        folder.write("home/.gitconfig", format!("[url \"{}\"]\n{rules}", &url["git::".len()..]));
        folder
    };
    installs_as_tofu(redirected, "tagged branched");
}

#[test]
fn archives_of_each_format_are_unpacked() {
    let (server, files) = (Server::start(), Folder::new(""));
    let url = format!("https://{}", server.host());
    files.write("net-1.0/main.tf", module("tar"));
    for ending in ["tar.gz", "tar.bz2", "tar.xz"] {
        tool(&files.path(""), &format!("tar --auto-compress -cf a.{ending} net-1.0"));
        server.set(
            &format!("/a.{ending}"),
            Response::bytes(fs::read(files.path(&format!("a.{ending}"))).unwrap()),
        );
    }
    let zip = zip(&[("main.tf", module("zip")), ("x/main.tf", module("inner"))]);
    let checksum = sha256(&zip);
    files.write("a.zip", &zip);
    server.set("/a.zip", Response::bytes(zip.clone()));
    server.set("/plain", Response::bytes(zip));
    server.set("/sums", Response::bytes(format!("{checksum}  a.zip\n")));
    server.set("/header", Response::status(204).header("x-terraform-get", &format!("{url}/a.zip//x")));
    server.set(
        "/page",
        Response::bytes(format!(
            "<html><head><meta name=\"terraform-get\" content=\"{url}/a.zip\" /></head></html>"
        )),
    );
    let sources = [
        format!("{url}/a.tar.gz//*"),
        format!("{url}/a.tar.bz2//net-*"),
        format!("{url}/a.tar.xz//net-1.0"),
        format!("{url}/a.zip?checksum=sha256:{checksum}"),
        format!("{url}/a.zip?checksum=file:{url}/sums"),
        format!("{url}/plain?archive=zip"),
        format!("{url}/header"),
        format!("{url}/page"),
        files.path("a.zip").display().to_string(),
        files.path("net-1.0").display().to_string(),
    ];
    let installed =
        installs_as_tofu(|| folder(&calling(&sources), ""), "tar tar tar zip zip zip inner zip zip tar");
    installed.run("init -upgrade").ok();
    assert_eq!(files.read("net-1.0/main.tf"), module("tar"));
}

#[test]
fn a_bad_package_installs_nothing_and_leaves_the_old_one() {
    let server = Server::start();
    let url = format!("https://{}", server.host());
    server.set("/good.zip", Response::bytes(zip(&[("main.tf", module("good"))])));
    server.set("/climbs.zip", Response::bytes(zip(&[("main.tf", ""), ("../../../../escaped", "")])));
    server.set("/broken.zip", Response::bytes("not a zip file"));
    server.set("/endless", Response::status(204).header("x-terraform-get", "./endless"));
    let folder = folder(&calling(&[format!("{url}/good.zip")]), "");
    folder.run("init").ok();
    let manifest = folder.read(MANIFEST);
    for (source, problem) in [
        (format!("{url}/good.zip?checksum={}", sha256(b"other")), "does not have the checksum"),
        (format!("{url}/climbs.zip"), "outside its folder"),
        (format!("{url}/broken.zip"), "cannot be read"),
        (format!("{url}/missing.zip"), "404"),
        (format!("{url}/good.zip//none"), "no subdirectory"),
        (format!("{url}/endless"), "without end"),
        (format!("hg::{url}/repository"), "does not implement hg::"),
        ("modules/net".into(), "Start a local path with ./"),
    ] {
        folder.write("main.tf", calling(&[source]));
        fails(folder.run("init"), problem);
        assert_eq!(
            (folder.read(MANIFEST), folder.read(".terraform/modules/m0/main.tf")),
            (manifest.clone(), module("good"))
        );
        assert_eq!(fs::read_dir(folder.path(".terraform/modules")).unwrap().count(), 2);
    }
    assert!(!folder.path("escaped").exists());
}

#[test]
fn a_package_cannot_call_outside_itself_or_itself_without_end() {
    let server = Server::start();
    let url = format!("http://{}", server.host());
    server.set("/reaches.zip", Response::bytes(zip(&[("main.tf", calling(&["../../../private"]))])));
    server.set("/ring.zip", Response::bytes(zip(&[("main.tf", calling(&[format!("{url}/ring.zip")]))])));
    fails(folder(&calling(&[format!("{url}/reaches.zip")]), "").run("init"), "escapes module package");
    fails(folder(&calling(&[format!("{url}/ring.zip")]), "").run("init"), "packages call each other");
}

#[test]
fn a_web_servers_credentials_come_from_the_address_or_netrc() {
    let server = Server::start();
    server.handle("/a.zip", |request| match request.header("authorization") {
        "Basic bWU6aHVudGVyMg==" => Response::bytes(zip(&[("main.tf", module("private"))])),
        _ => Response::status(401),
    });
    folder(&calling(&[format!("https://me:hunter2@{}/a.zip", server.host())]), "")
        .run("init")
        .ok()
        .hides("hunter2");
    let folder = folder(&calling(&[format!("https://{}/a.zip", server.host())]), "");
    folder.write(
        "home/.netrc",
        "machine example.com login me password hunter2\ndefault login me password hunter2",
    );
    fails(folder.run("init"), "401");
    folder.write(
        "home/.netrc",
        "machine 127.0.0.1\n login me\n password hunter2\nmachine example.com password x",
    );
    folder.run("init").ok();
}

#[test]
fn oci_sources_take_a_tag_or_a_digest() {
    let server = Server::start();
    let push = |tag: &str| -> Value {
        push_zip(
            &server,
            "acme/net",
            tag,
            "application/vnd.opentofu.modulepkg",
            zip(&[("main.tf", module(tag))]),
        )
    };
    server.set("/v2/", Response::json(json!({})));
    let [_, _, pinned] = ["latest", "v1", "pinned"].map(push);
    let tails = ["", "?tag=v1", &format!("?digest={}", pinned["digest"].as_str().unwrap())];
    let main = calling(&tails.map(|tail| format!("oci://{}/acme/net{tail}", server.host())));
    installs_as_tofu(|| folder(&main, ""), "latest v1 pinned");

    server.handle("/v2/acme/private/manifests/latest", |request| match request.header("authorization") {
        "Basic bWU6aHVudGVyMg==" => Response::json(json!({"artifactType": "image"})),
        _ => Response::status(401).header("www-authenticate", "Basic realm=\"registry\""),
    });
    let main = calling(&[format!("oci://{}/acme/private", server.host())]);
    let login = |prefix| {
        format!(
            "oci_credentials \"{}/{prefix}\" {{ username = \"me\", password = \"hunter2\" }}",
            server.host()
        )
    };
    fails(folder(&main, &login("ac")).run("init"), "needs credentials");
    fails(folder(&main, &login("acme")).run("init"), "must have the type");
}

#[test]
fn from_module_copies_into_an_empty_folder_and_overwrites_nothing() {
    let registry = Registry::start();
    registry.publish_module(
        "acme/net/aws",
        "1.0.0",
        &[("main.tf", calling(&["./x"])), ("x/main.tf", module("x")), ("README", "theirs".into())],
    );
    let (folder, line) =
        (registry.folder(""), format!("init -from-module={}", registry.source("acme/net/aws")));
    fails(folder.run(&line), "not empty");
    fs::rename(folder.path("main.tf"), folder.path("README")).unwrap();
    fails(folder.run(&line), "README");
    fs::remove_file(folder.path("README")).unwrap();
    folder.run(&line).ok();
    assert_eq!(called(&folder), "x");
    folder.write("copy/.keep", "");
    folder.run("-chdir=copy init -from-module=../x").ok();
    assert_eq!(folder.read("copy/main.tf"), module("x"));
}

#[test]
fn git_gets_its_key_and_checks_out_submodules() {
    let origin = Folder::new("");
    let git = |dir, line| {
        tool(
            &origin.path(dir),
            &format!(
                "git -c user.name=test -c user.email=test@localhost -c protocol.file.allow=always {line}"
            ),
        )
    };
    origin.write("inner/main.tf", module("submodule"));
    origin.write("outer/main.tf", calling(&["./inner"]));
    for dir in ["inner", "outer"] {
        git(dir, "init");
        if dir == "outer" {
            git(dir, "submodule add ../inner inner");
        }
        git(dir, "add --all");
        git(dir, "commit -m first");
    }
    // Stands in for ssh: with the right key, it runs the remote command here.
    origin.write(
        "ssh",
        "[ \"$(cat \"$2\")\" = 'the key' ] || exit 1\nfor last; do :; done\nexec sh -c \"$last\"",
    );
    let with_key = |key| {
        let source = format!("git::ssh://git@{CLOSED}{}?sshkey={key}", origin.path("outer").display());
        folder(&calling(&[source]), "")
            .with_env("GIT_SSH_COMMAND", format!("sh {}", origin.path("ssh").display()))
            .with_env("GIT_SSH_VARIANT", "ssh")
    };
    fails(with_key("b3RoZXI=").run("init"), "git failed").hides("b3RoZXI");
    let folder = with_key("dGhlIGtleQ==");
    folder.run("init").ok().hides("dGhlIGtleQ");
    assert_eq!(called(&folder), "submodule");
}
