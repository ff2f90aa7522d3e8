//! Providers from registries, and the lock file.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use windlass_testkit::web::{Response, Server};

use super::registry::{Registry, TOKEN, package, requiring};
use super::{CLOSED, LOCK, fails, folder};
use crate::harness::Folder;

/// A registry with `acme/thing` 1.0.0, and a folder that needs it.
fn thing() -> (Registry, Folder) {
    let registry = Registry::start();
    registry.publish_provider("acme/thing", "1.0.0");
    let folder = registry.folder(&requiring(&registry.source("acme/thing"), "~> 1.0"));
    (registry, folder)
}

fn installed(registry: &Registry, version: &str) -> String {
    format!(".terraform/providers/{}/{version}/linux_amd64", registry.source("acme/thing"))
}

#[test]
fn the_lock_file_and_the_installed_files_are_tofus() {
    let registry = Registry::signing_with("rsa2048");
    for version in ["1.0.0", "1.10.0", "1.9.0", "1.11.0-rc1", "2.0.0"] {
        registry.publish_provider("acme/thing", version);
    }
    let main = requiring(&registry.source("acme/thing"), "< 3, ~> 1.0");
    let (ours, theirs) = (registry.folder(&main), registry.folder(&main));
    let signer = theirs.tofu("init").ok().out.split_once("(signed, key ID ").unwrap().1[..16].to_owned();
    ours.run("init").ok().says(&format!("acme/thing v1.10.0 (signed, key ID {signer})"));
    assert_eq!(ours.read(LOCK), theirs.read(LOCK));
    assert_eq!(registry.downloads(), 2);
    let program = ours.path(&installed(&registry, "1.10.0")).join("terraform-provider-thing_v1.10.0");
    assert_ne!(program.metadata().unwrap().permissions().mode() & 0o100, 0);

    ours.tofu("init -lockfile=readonly").ok().says("previously-installed").hides("Warning");
    registry.api.take_requests();
    theirs.run("init").ok().says("previously-installed").hides("recorded");
    assert_eq!((registry.api.take_requests().len(), registry.downloads()), (0, 0));
}

#[test]
fn a_locked_version_stays_until_an_upgrade() {
    let (registry, folder) = thing();
    fails(folder.run("init -lockfile=readonly"), "Provider dependency changes detected");
    fails(folder.run("validate"), "Run \"windlass init\"");
    folder.run("init").ok();
    registry.publish_provider("acme/thing", "1.1.0");
    folder.run("init").ok().says("v1.0.0");

    folder.write("main.tf", requiring(&registry.source("acme/thing"), ">= 1.1"));
    fails(folder.run("init"), "windlass init -upgrade");
    folder.run("init -upgrade").ok().says("v1.1.0");
    let upgraded = folder.read(LOCK);
    folder.tofu("init -upgrade").ok();
    assert_eq!(folder.read(LOCK), upgraded);

    folder.write("main.tf", requiring(&registry.source("acme/thing"), ">= 5"));
    fails(folder.run("init -upgrade"), "The newest is 1.1.0");
    folder.write("main.tf", requiring(&registry.source("acme/other"), ">= 1"));
    fails(folder.run("init"), "it was not found in 127.0.0.1");
    assert_eq!(folder.read(LOCK), upgraded);
    folder.write("main.tf", "");
    folder.run("init").ok();
    assert!(!folder.read(LOCK).contains("thing"));
}

#[test]
fn a_package_that_fails_a_check_is_not_installed() {
    let (mut registry, folder) = thing();
    let refused = |registry: &Registry, phrase| {
        fails(folder.run("init"), phrase);
        assert!(!folder.path(&installed(registry, "1.0.0")).exists());
    };
    registry.files.set("/thing_1.0.0_linux_amd64.zip", Response::bytes(package("thing", "1.0.0", "evil")));
    refused(&registry, "does not have the checksum");
    registry.files.set("/thing_1.0.0.sums", Response::bytes("changed"));
    refused(&registry, "no key matches the signature");

    let own_key = registry.public_key.clone();
    for key in [Registry::start().public_key.clone(), None] {
        registry.public_key = key;
        registry.publish_provider("acme/thing", "1.0.0");
        refused(&registry, "no key matches the signature");
    }
    assert!(!folder.path(LOCK).exists());

    registry.public_key = own_key;
    registry.publish_provider("acme/thing", "1.0.0");
    let lock = format!(
        "provider \"{}\" {{\nversion = \"1.0.0\"\nhashes = [\"h1:other\"]\n}}",
        registry.source("acme/thing")
    );
    folder.write(LOCK, &lock);
    refused(&registry, "none of the checksums in the lock file");
    assert_eq!(folder.read(LOCK), lock);
}

#[test]
fn an_installed_package_that_has_changed_is_not_run_and_is_installed_again() {
    let (registry, folder) = thing();
    folder.write("use.tf", "resource \"thing_a\" \"a\" {}");
    folder.run("init").ok();
    let program = format!("{}/terraform-provider-thing_v1.0.0", installed(&registry, "1.0.0"));
    folder.write(&program, "evil!");
    fails(folder.run("validate"), "none of the checksums in the lock file");
    folder.run("init").ok();
    assert_eq!(folder.read(&program), "linux");
}

#[test]
fn only_the_opentofu_registry_may_lack_keys() {
    let mut registry = Registry::start();
    registry.public_key = None;
    registry.publish_provider("acme/thing", "1.0.0");
    let made = || folder(&requiring("acme/thing", "1.0.0"), &registry.standing_for("registry.opentofu.org"));
    let (ours, theirs) = (made(), made());
    ours.run("init").ok().says("verified checksum");
    theirs.tofu("init").ok();
    assert_eq!(ours.read(LOCK), theirs.read(LOCK));
    fails(made().with_env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true").run("init"), "not signed");
}

#[test]
fn terraforms_lock_file_keeps_to_terraforms_registry() {
    let registry = Registry::start();
    registry.publish_provider("acme/thing", "1.0.0");
    registry.publish_provider("acme/other", "1.0.0");
    let main = requiring("registry.terraform.io/acme/thing", "1.0.0");
    let folder = folder(&main, &registry.standing_for("registry.terraform.io"));
    folder.run("init").ok();
    let lock = folder.read(LOCK).replace("tofu init", "terraform init");
    folder.write(LOCK, &lock);
    fs::remove_dir_all(folder.path(".terraform")).unwrap();
    folder.write("main.tf", requiring("acme/thing", ">= 1"));
    folder.run("init").ok();
    assert_eq!(folder.read(LOCK), lock);

    folder.write("main.tf", requiring("acme/other", ">= 1"));
    folder.run("init").ok();
    assert!(
        folder.read(LOCK).contains("registry.terraform.io/acme/other") && !folder.read(LOCK).contains("tofu")
    );
}

#[test]
fn a_native_provider_is_locked_and_not_downloaded() {
    let registry = Registry::start();
    registry.publish_provider("hashicorp/helm", "2.17.0");
    registry.publish_provider("hashicorp/helm", "99.0.0");
    let folder =
        folder(&requiring("hashicorp/helm", "~> 2.0"), &registry.standing_for("registry.opentofu.org"));
    folder.run("init").ok().says("hashicorp/helm v2.17.0, which is built in");
    assert_eq!((registry.downloads(), folder.read(LOCK).matches("zh:").count()), (0, 2));
    folder.tofu("init").ok().says("Installed hashicorp/helm v2.17.0");

    folder.write("main.tf", requiring("hashicorp/helm", ">= 2"));
    folder.run("init -upgrade").ok().says("Fetched hashicorp/helm v99.0.0");
}

#[test]
fn a_native_provider_needs_no_registry() {
    let offline = format!(
        "host \"registry.opentofu.org\" {{ services = {{ \"providers.v1\" = \"https://{CLOSED}/\" }} }}"
    );
    let folder = folder(&requiring("hashicorp/helm", "~> 2.0"), &offline);
    folder.run("init").ok().says("Warning").says("v2.17.0, which is built in");
    assert!(folder.read(LOCK).contains("2.17.0") && !folder.read(LOCK).contains("hashes"));
    folder.run("init").ok().hides("Warning");
}

#[test]
fn a_type_that_is_not_native_brings_the_plugin() {
    let registry = Registry::start();
    registry.publish_provider("cloudposse/utils", "1.30.0");
    let folder =
        folder(&requiring("cloudposse/utils", "1.30.0"), &registry.standing_for("registry.opentofu.org"));
    folder.write("use.tf", "data \"utils_deep_merge_json\" \"a\" { input = [] }");
    folder.run("init").ok().says("built in");
    folder.write("use.tf", "data \"utils_stack_config_yaml\" \"a\" { input = [] }");
    folder.run("init").ok().says("Fetched cloudposse/utils v1.30.0");
}

#[test]
fn the_state_has_needs_of_its_own() {
    let (registry, folder) = thing();
    folder.write("main.tf", "");
    let resource = serde_json::json!({
        "mode": "managed", "type": "thing_a", "name": "a",
        "provider": format!("provider[\"{}\"]", registry.source("acme/thing")),
        "instances": [{"schema_version": 0, "attributes": {}}],
    });
    let state = serde_json::json!({"version": 4, "serial": 1, "lineage": "l", "resources": [resource]});
    folder.write("terraform.tfstate", state.to_string());
    folder.run("init -backend=false").ok().hides("thing");
    folder.run("init").ok().says("acme/thing v1.0.0");
    folder.write("main.tf", "module \"m\" { source = \"./m\" }\nresource \"terraform_data\" \"a\" {}");
    folder.write("m/main.tf", requiring(&registry.source("acme/thing"), "~> 1.0"));
    folder.run("get").ok();
    assert_eq!(folder.run("providers").ok().out, folder.tofu("providers").ok().out);
}

#[test]
fn runs_that_share_a_plugin_cache_download_once() {
    let (registry, shared) = thing();
    let made = || {
        let folder = registry.folder(&shared.read("main.tf")).with_env("TF_DATA_DIR", "data");
        folder
            .with_env("TF_PLUGIN_CACHE_DIR", shared.path("plugins"))
            .with_env("WINDLASS_CACHE_DIR", shared.path("cache"))
    };
    let folders: Vec<_> = (0..6).map(|_| made()).collect();
    std::thread::scope(|scope| {
        folders.iter().for_each(|folder| drop(scope.spawn(|| folder.run("init").ok())))
    });
    assert_eq!(registry.downloads(), 1);
    for folder in &folders {
        assert_eq!(folder.read(LOCK), folders[0].read(LOCK));
        assert!(folder.path(&installed(&registry, "1.0.0").replace(".terraform", "data")).is_symlink());
    }
    let tofus = made();
    tofus.write(LOCK, folders[0].read(LOCK));
    tofus.tofu("init").ok();
    assert_eq!((registry.downloads(), tofus.read(LOCK)), (0, folders[0].read(LOCK)));
}

#[test]
fn a_token_comes_from_the_environment_a_file_or_a_helper() {
    let (registry, _) = thing();
    let host = "my-registry.example.com";
    let settings = registry.standing_for(host);
    let (credentials, hosts) = settings.split_once('\n').unwrap();
    let made = |cli_config: &str| folder(&requiring(&format!("{host}/acme/thing"), "1.0.0"), cli_config);
    fails(made(hosts).run("init"), "Run \"windlass login my-registry.example.com\"");
    made(&settings.replace(TOKEN, "stale"))
        .with_env("TF_TOKEN_my__registry_example_com", TOKEN)
        .run("init")
        .ok()
        .hides(TOKEN);

    let at_home = made("").with_env("TF_CLI_CONFIG_FILE", "");
    at_home.write("home/.terraformrc", hosts);
    at_home.write("home/.terraform.d/more.tfrc", credentials);
    at_home.run("init").ok();

    let helped = made(&format!("{hosts}credentials_helper \"vault\" {{ args = [\"--in\"] }}"));
    let helper = "home/.terraform.d/plugins/terraform-credentials-vault";
    helped.write(
        "helper",
        format!("#!/bin/sh\n[ \"$*\" = '--in get {host}' ] && echo '{{\"token\": \"{TOKEN}\"}}'"),
    );
    // A file that this process had open for writing can still be busy in a child of another test.
    super::tool(&helped.path(""), &format!("install -D helper {helper}"));
    helped.run("init").ok();
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_host() {
    let (registry, folder) = thing();
    let moved = format!("https://{}/versions", registry.files.host());
    registry.api.set("/providers/acme/thing/versions", Response::status(302).header("location", &moved));
    registry.files.set("/versions", Response::json(serde_json::json!({"versions": [{"version": "1.0.0"}]})));
    folder.run("init").ok();
    assert_eq!(registry.downloads(), 1);
}

#[test]
fn requests_go_through_the_proxy() {
    let (proxy, source) = (Server::start(), "http://modules.invalid/a.zip");
    proxy.set(source, Response::bytes(super::zip(&[("main.tf", super::module("proxied"))])));
    let url = format!("http://{}", proxy.host());
    let folder =
        folder(&super::calling(&[source]), "").with_env("HTTP_PROXY", &url).with_env("http_proxy", &url);
    folder.run("init").ok();
    assert_eq!(super::called(&folder), "proxied");
}

#[test]
fn providers_lock_adds_each_platform_as_tofu_does() {
    let (registry, ours) = thing();
    let theirs = registry.folder(&ours.read("main.tf"));
    let line = "providers lock -platform=linux_amd64 -platform=darwin_arm64";
    ours.run(line).ok().says("for darwin_arm64");
    theirs.tofu(line).ok();
    assert_eq!(ours.read(LOCK), theirs.read(LOCK));
    ours.run(line).ok().says("needed no change");
    fails(ours.run("providers lock -platform=plan9_arm"), "no package of this version for plan9_arm");
    fails(ours.run("providers lock acme/other"), "does not need acme/other");
}
