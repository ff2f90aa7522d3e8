//! `init` and the other commands that install, against servers on loopback and beside `tofu`.

mod buckets;
mod login;
mod mirrors;
mod modules;
mod providers;
mod registry;

use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};
use windlass_testkit::web::{self, Response, Server};
use zip::write::SimpleFileOptions;

use crate::harness::{Folder, Ran};

const LOCK: &str = ".terraform.lock.hcl";
/// Where nothing listens.
const CLOSED: &str = "127.0.0.1:1";

/// A folder with its own home and CLI configuration, from which only loopback can be reached.
fn folder(main: &str, cli_config: &str) -> Folder {
    let folder = Folder::new(main);
    folder.write("home/tofurc", cli_config);
    folder.write("home/ca.pem", web::authority());
    let home = folder.path("home");
    let mut folder = folder
        .with_env("HOME", &home)
        .with_env("WINDLASS_CACHE_DIR", home.join("cache"))
        .with_env("TF_CLI_CONFIG_FILE", home.join("tofurc"))
        .with_env("SSL_CERT_FILE", home.join("ca.pem"))
        .with_env("AWS_EC2_METADATA_DISABLED", "true")
        .with_env("GCE_METADATA_HOST", CLOSED);
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        folder = folder.with_env(name, format!("http://{CLOSED}"));
    }
    for (name, _) in std::env::vars().filter(|(name, _)| name != "AWS_EC2_METADATA_DISABLED") {
        if ["XDG_", "AWS_", "GOOGLE_", "DOCKER_", "NETRC"].iter().any(|prefix| name.starts_with(prefix)) {
            folder = folder.with_env(&name, "");
        }
    }
    folder.with_env("NO_PROXY", "127.0.0.1").with_env("no_proxy", "127.0.0.1")
}

/// Messages are wrapped to the terminal, so this looks at the words alone.
#[track_caller]
fn fails(ran: Ran, phrase: &str) -> Ran {
    let words = ran.err.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ");
    assert!(words.contains(phrase), "no {phrase:?} in:\n{}\n{}", ran.out, ran.err);
    ran.exits(1)
}

fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in files {
        archive.start_file(name, options).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Runs a helper program, which must succeed, and gives its output.
#[track_caller]
fn tool(dir: &Path, line: &str) -> Vec<u8> {
    let words = shell_words::split(line).unwrap();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(dir).env("HOME", dir).env("GNUPGHOME", dir);
    let output = command.output().unwrap_or_else(|error| panic!("{line}: {error}"));
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A module whose output `from` says which one it is.
fn module(name: &str) -> String {
    format!("output \"from\" {{ value = \"{name}\" }}\n")
}

/// A root module that calls one module for each set of arguments, and gathers their outputs.
fn calling(calls: &[impl AsRef<str>]) -> String {
    let block = |(at, call): (usize, &str)| {
        let arguments = if call.contains(" = ") { call.into() } else { format!("source = \"{call}\"") };
        format!("module \"m{at}\" {{\n{arguments}\n}}\n")
    };
    let outputs: String = (0..calls.len()).map(|at| format!("module.m{at}.from,")).collect();
    let blocks: String = calls.iter().map(AsRef::as_ref).enumerate().map(block).collect();
    format!("{blocks}output \"from\" {{ value = join(\" \", [{outputs}]) }}\n")
}

/// Which modules a configuration made by [`calling`] ends up with.
#[track_caller]
fn called(folder: &Folder) -> String {
    folder.run("apply -auto-approve").ok();
    folder.run("output -raw from").ok().out
}

/// Puts a manifest into an OCI repository under its digest and `tag`, and gives its descriptor.
fn push_manifest(
    server: &Server,
    repository: &str,
    tag: &str,
    manifest: serde_json::Value,
) -> serde_json::Value {
    let (text, media_type) = (manifest.to_string(), manifest["mediaType"].as_str().unwrap());
    let digest = format!("sha256:{}", sha256(text.as_bytes()));
    for name in [tag, &digest] {
        let response = Response::bytes(text.clone()).header("content-type", media_type);
        server.set(
            &format!("/v2/{repository}/manifests/{name}"),
            response.header("docker-content-digest", &digest),
        );
    }
    json!({"mediaType": media_type, "artifactType": manifest["artifactType"], "digest": digest, "size": text.len()})
}

fn push_zip(
    server: &Server,
    repository: &str,
    tag: &str,
    artifact_type: &str,
    zip: Vec<u8>,
) -> serde_json::Value {
    let layer =
        json!({"mediaType": "archive/zip", "digest": format!("sha256:{}", sha256(&zip)), "size": zip.len()});
    server
        .set(&format!("/v2/{repository}/blobs/{}", layer["digest"].as_str().unwrap()), Response::bytes(zip));
    let empty = json!({"mediaType": "application/vnd.oci.empty.v1+json", "digest": format!("sha256:{}", sha256(b"{}")), "size": 2});
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "artifactType": artifact_type,
        "config": empty,
        "layers": [layer],
    });
    push_manifest(server, repository, tag, manifest)
}
