//! Where charts come from: repositories, registries, plugins, dependencies and signed packages.

use std::os::unix::fs::PermissionsExt;

use windlass_testkit::{FileServer, web};

use crate::charts::{cases, same_as_helm};
use crate::helm_support::{Project, V2, V3};

/// Packs the project's chart in each version into `repository/`.
pub fn publish(project: &Project, versions: &[&str]) {
    for version in versions {
        project.helm(&format!("package ./chart --version {version} --destination repository")).ok();
    }
    project.helm("repo index repository").ok();
}

pub fn with_cache(project: Project) -> Project {
    let cache = project.path("cache");
    project.with_env("WINDLASS_CACHE_DIR", cache)
}

pub fn script(project: &Project, name: &str, text: &str) {
    project.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(project.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_repository_takes_credentials_and_ranges_and_an_unset_version_stays() {
    let project = with_cache(Project::new("repository", V3, ""));
    publish(&project, &["1.0.0", "2.0.0-rc.1"]);
    let server = FileServer::with_basic_auth(&project.path("repository"), "me", "pass-word");
    let configure = |password: &str, more: &str| {
        let url = server.url();
        project.configure(&format!("chart = \"app\"\nrepository = {url:?}\nrepository_username = \"me\"\nrepository_password = {password:?}\n{more}"));
    };
    configure("wrong-word", "");
    project.run("plan").exits(1).says("401").hides("wrong-word");
    configure("pass-word", "");
    project.apply().says(r#"= "1.0.0""#);

    publish(&project, &["1.1.0", "2.0.0"]);
    let asked = server.requests().len();
    project.is_settled();
    assert_eq!(server.requests().len(), asked);
    configure("pass-word", r#"version = "^1""#);
    project.apply().says(r#""1.0.0" -> "1.1.0""#);
    project.is_settled();
    configure("pass-word", r#"version = "v2.0.0""#);
    project.apply();
    project.is_settled();
}

#[test]
fn only_a_package_that_a_known_key_signed_is_verified() {
    let (project, signed) = (Project::new("signed", V3, ""), cases().join("signed-chart"));
    for name in ["signed-1.0.0.tgz", "signed-1.0.0.tgz.prov", "signer.gpg", "other.gpg"] {
        project.write(&format!("repository/{name}"), std::fs::read(signed.join(name)).unwrap());
    }
    let check = |chart, keyring| {
        same_as_helm(&project.path("repository"), &[chart, "--verify", "--keyring", keyring])
    };
    check("signed-1.0.0.tgz", "signer.gpg").ok();
    check("signed-1.0.0.tgz", "other.gpg").exits(1).says("no key matches");
    check("../chart", "signer.gpg").exits(1);

    project.helm("repo index repository").ok();
    let server = FileServer::start(&project.path("repository"));
    project.configure(&format!(
        "chart = \"signed\"\nrepository = {:?}\nverify = true\nkeyring = \"repository/signer.gpg\"",
        server.url()
    ));
    project.run("plan").ok();

    project.helm("package ./chart --destination repository").ok();
    std::fs::rename(project.path("repository/app-1.0.0.tgz"), project.path("repository/signed-1.0.0.tgz"))
        .unwrap();
    check("signed-1.0.0.tgz", "signer.gpg").exits(1).says("checksum");
}

#[test]
fn dependencies_come_from_repositories_folders_and_plugins_and_nothing_is_written() {
    let project = with_cache(Project::new("dependencies", V3, ""));
    publish(&project, &["1.0.0", "1.1.0", "2.0.0"]);
    let server = FileServer::start(&project.path("repository"));
    project.write("near/Chart.yaml", "{apiVersion: v2, name: near, version: 1.0.0}");
    project.write("near/templates/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: near}}");
    project
        .write("plugins/own/plugin.yaml", "{name: own, downloaders: [{command: get.sh, protocols: [own]}]}");
    script(&project, "plugins/own/get.sh", r#"cat "repository/${4#own://bucket/}""#);
    let project = project.with_env("HELM_PLUGINS", "plugins");
    for repository in [server.url(), "own://bucket".into()] {
        let listed = format!(
            "[{{name: app, version: ^1, repository: '{repository}'}}, {{name: near, version: 1.0.0, repository: 'file://../near'}}]"
        );
        project.write(
            "parent/Chart.yaml",
            format!("{{apiVersion: v2, name: parent, version: 1.0.0, dependencies: {listed}}}"),
        );
        project.write(
            "parent/templates/map.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: v{{ .Subcharts.app.Chart.Version }}}}",
        );
        project.configure("chart = \"./parent\"");
        project.run("plan").exits(1).says("missing in charts/");
        project.configure("chart = \"./parent\"\ndependency_update = true");
        project.run("plan").ok().says("ConfigMap dependencies/v1.1.0").says("ConfigMap dependencies/near");
    }
    assert!(!project.path("parent/charts").exists());
}

#[test]
fn a_repository_with_its_own_authority_needs_the_ca_file() {
    let project = with_cache(Project::new("repository-tls", V2, ""));
    publish(&project, &["1.0.0"]);
    let server = web::Server::start();
    for name in ["index.yaml", "app-1.0.0.tgz"] {
        server.set(
            &format!("/{name}"),
            web::Response::bytes(std::fs::read(project.path(&format!("repository/{name}"))).unwrap()),
        );
    }
    project.write("ca.pem", web::authority());
    let source = format!("chart = \"app\"\nrepository = \"https://{}\"\n", server.host());
    project.configure(&source);
    project.run("plan").exits(1).says("certificate");
    project.configure(&format!("{source}repository_ca_file = \"ca.pem\""));
    project.run("plan").ok().says("+ Deployment repository-tls/app");
}

#[test]
fn a_repositorys_credentials_reach_no_other_host() {
    let project = with_cache(Project::new("repository-hosts", V3, ""));
    publish(&project, &["1.0.0"]);
    project.write("ca.pem", web::authority());
    let (home, other) = (web::Server::start(), web::Server::start());
    other.set(
        "/app.tgz",
        web::Response::bytes(std::fs::read(project.path("repository/app-1.0.0.tgz")).unwrap()),
    );
    let elsewhere = format!("https://{}/app.tgz", other.host());
    home.set("/moved.tgz", web::Response::status(302).header("Location", &elsewhere));
    let saw_credentials = |server: &web::Server| {
        let requests = server.take_requests();
        assert!(!requests.is_empty());
        requests.iter().any(|request| !request.header("authorization").is_empty())
    };
    for (url, flag, are_passed) in [
        (&*elsewhere, "", false),
        ("moved.tgz", "", false),
        ("moved.tgz", "--pass-credentials", false),
        (&*elsewhere, "--pass-credentials", true),
    ] {
        let index = format!("apiVersion: v1\nentries: {{app: [{{version: 1.0.0, urls: [{url:?}]}}]}}");
        home.set("/index.yaml", web::Response::bytes(index));
        let access = format!("--repo https://{} --ca-file ca.pem --username me --password word", home.host());
        project.run(&format!("helm template app {access} {flag}")).ok();
        assert_eq!([&home, &other].map(saw_credentials), [true, are_passed], "{url} {flag}");
    }
}
