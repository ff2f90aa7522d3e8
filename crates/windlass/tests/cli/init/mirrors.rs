//! Providers from mirrors and `dev_overrides`.

use std::fs;

use serde_json::json;
use windlass_testkit::plugins;
use windlass_testkit::web::{Response, Server};

use super::registry::{Registry, package, requiring};
use super::{LOCK, fails, folder, push_manifest, push_zip, zip};
use crate::harness::Folder;

const THING: &str = "registry.opentofu.org/acme/thing";
const ZIP: &str = "terraform-provider-thing_1.0.0_linux_amd64.zip";

fn using(methods: &str) -> Folder {
    folder(&requiring("acme/thing", ">= 1"), &format!("provider_installation {{\n{methods}\n}}"))
}

/// Both programs install from the same place, and must write the same lock file.
#[track_caller]
fn installs_as_tofu(made: impl Fn() -> Folder, line: &str) -> Folder {
    let (ours, theirs) = (made(), made());
    ours.run(line).ok();
    theirs.tofu(line).ok();
    assert_eq!(ours.read(LOCK), theirs.read(LOCK));
    ours
}

#[test]
fn folders_serve_packed_and_unpacked_packages() {
    let mirrors = Folder::new("");
    mirrors.write(&format!("packed/{THING}/{ZIP}"), package("thing", "1.0.0", "linux"));
    mirrors.write(&format!("unpacked/{THING}/1.1.0/linux_amd64/terraform-provider-thing"), "linux");
    let path = |name| mirrors.path(name).display().to_string();
    let both = |rule: &str| {
        using(&format!(
            "filesystem_mirror {{ path = {:?} }}\nfilesystem_mirror {{\npath = {:?}\n{rule}\n}}",
            path("packed"),
            path("unpacked")
        ))
    };
    assert!(installs_as_tofu(|| both(""), "init").read(LOCK).contains("1.1.0"));
    assert!(installs_as_tofu(|| both("exclude = [\"acme/*\"]"), "init").read(LOCK).contains("1.0.0"));
    installs_as_tofu(|| using("direct {}"), &format!("init -plugin-dir={}", path("packed")));
    installs_as_tofu(|| using("direct {}"), &format!("providers lock -fs-mirror={}", path("unpacked")));
    fails(using("filesystem_mirror { path = \"/no/such/mirror\" }").run("init"), "/no/such/mirror");

    let locked = both("");
    locked.run("init").ok();
    mirrors.write(&format!("unpacked/{THING}/1.1.0/linux_amd64/terraform-provider-thing"), "evil!");
    fails(locked.run("init"), "none of the checksums in the lock file");
}

#[test]
fn an_implied_mirror_keeps_a_provider_from_its_registry() {
    let made = || {
        let folder = folder(&requiring("acme/thing", ">= 1"), "");
        folder.write(&format!("terraform.d/plugins/{THING}/{ZIP}"), package("thing", "1.0.0", "linux"));
        folder
    };
    installs_as_tofu(made, "init");
}

#[test]
fn a_mirror_that_was_filled_for_terraform_serves() {
    let folder = using("filesystem_mirror { path = \"mirror\" }");
    folder
        .write(&format!("mirror/registry.terraform.io/acme/thing/{ZIP}"), package("thing", "1.0.0", "linux"));
    folder.run("init").ok();
    assert!(folder.read(LOCK).contains("provider \"registry.terraform.io/acme/thing\""));
}

#[test]
fn providers_mirror_writes_what_tofu_does_and_that_serves_as_a_network_mirror() {
    let registry = Registry::start();
    registry.publish_provider("acme/thing", "1.0.0");
    let maker = folder(&requiring("acme/thing", ">= 1"), &registry.standing_for("registry.opentofu.org"));
    maker.run("providers mirror -platform=linux_amd64 -platform=darwin_arm64 ours").ok();
    maker.tofu("providers mirror -platform=linux_amd64 -platform=darwin_arm64 theirs").ok();
    let server = Server::start();
    for entry in fs::read_dir(maker.path(&format!("theirs/{THING}"))).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let [ours, theirs] =
            ["ours", "theirs"].map(|base| fs::read(maker.path(&format!("{base}/{THING}/{name}"))).unwrap());
        assert_eq!(String::from_utf8_lossy(&ours), String::from_utf8_lossy(&theirs), "{name}");
        server.set(
            &format!("/m/{THING}/{name}"),
            Response::bytes(ours).header("content-type", "application/json"),
        );
    }
    let made = || using(&format!("network_mirror {{ url = \"https://{}/m/\" }}", server.host()));
    installs_as_tofu(made, "init");

    server.set(&format!("/m/{THING}/{ZIP}"), Response::bytes(package("thing", "1.0.0", "evil")));
    fails(made().run("init"), "does not have the checksum");
}

#[test]
fn an_oci_registry_serves_as_a_mirror() {
    let server = Server::start();
    let zip = zip(&[("terraform-provider-thing", "linux")]);
    let mut package =
        push_zip(&server, "acme/thing", "linux", "application/vnd.opentofu.provider-target", zip);
    package["platform"] = json!({"os": "linux", "architecture": "amd64"});
    let index = json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.index.v1+json",
        "artifactType": "application/vnd.opentofu.provider",
        "manifests": [package],
    });
    push_manifest(&server, "acme/thing", "1.0.0", index);
    server.set("/v2/", Response::json(json!({})));
    server.set("/v2/acme/thing/tags/list", Response::json(json!({"tags": ["latest", "1.0.0"]})));
    let template = format!("{}/${{namespace}}/${{type}}", server.host());
    let method = format!(
        "oci_mirror {{\nrepository_template = \"{template}\"\ninclude = [\"registry.opentofu.org/*/*\"]\n}}"
    );
    installs_as_tofu(|| using(&method), "init");
}

#[test]
fn an_overridden_provider_is_neither_installed_nor_locked() {
    let folder = using("dev_overrides { \"acme/thing\" = \"/build\" }");
    folder.run("init").ok().says("development overrides");
    assert!(!folder.path(LOCK).exists());
}

#[test]
fn a_run_fetches_the_plugin_for_a_type_that_is_not_native() {
    // Any real plugin can stand in for the provider, given a type that it has.
    let folder = folder(&requiring("cloudposse/utils", "1.30.0"), "provider_installation { direct {} }");
    let mirror = folder.path("mirror/registry.opentofu.org/cloudposse/utils/1.30.0/linux_amd64");
    fs::create_dir_all(&mirror).unwrap();
    std::os::unix::fs::symlink(plugins::NULL.executable(), mirror.join("terraform-provider-utils")).unwrap();
    folder.run("init -plugin-dir=mirror").ok().says("built in");
    assert!(!folder.path(".terraform/providers").exists());

    let lock = folder.read(LOCK);
    folder.write("use.tf", "resource \"null_resource\" \"a\" { provider = utils }");
    folder.run("plan").ok().says("1 to add");
    assert_eq!(folder.read(LOCK), lock);

    fs::remove_dir_all(folder.path(".terraform/providers")).unwrap();
    fs::write(mirror.join("extra"), "").unwrap();
    fails(folder.run("plan"), "none of the checksums in the lock file");
}
