//! A registry that wants a token, with its files on a second host and its checksums signed by GnuPG.

use std::collections::HashMap;
use std::fs;
use std::sync::Mutex;

use serde_json::{Value, json};
use tempfile::TempDir;
use windlass_testkit::web::{Response, Server};

use super::{sha256, tool, zip};
use crate::harness::Folder;
use crate::init::folder;

pub const TOKEN: &str = "registry-token";

pub struct Registry {
    pub api: Server,
    pub files: Server,
    /// Given out as the provider's key.
    pub public_key: Option<String>,
    keyring: TempDir,
    versions: Mutex<HashMap<String, Vec<Value>>>,
}

/// A provider's zip file. `init` never runs the program in it.
pub fn package(name: &str, version: &str, platform: &str) -> Vec<u8> {
    zip(&[(&format!("terraform-provider-{name}_v{version}"), platform), ("docs/", ""), ("docs/LICENSE", "")])
}

pub fn requiring(source: &str, constraint: &str) -> String {
    let name = source.rsplit('/').next().unwrap();
    format!(
        "terraform {{\nrequired_providers {{\n{name} = {{ source = \"{source}\", version = \"{constraint}\" }}\n}}\n}}\n"
    )
}

impl Registry {
    pub fn start() -> Self {
        Self::signing_with("ed25519")
    }

    /// As many publishers do, it signs with a subkey.
    pub fn signing_with(algorithm: &str) -> Self {
        let keyring = TempDir::new().unwrap();
        let gpg = |line: &str| {
            String::from_utf8(tool(keyring.path(), &format!("gpg --batch --passphrase '' {line}"))).unwrap()
        };
        gpg("--quick-gen-key publisher ed25519 cert");
        let listing = gpg("--list-keys --with-colons");
        let fingerprint =
            listing.lines().find_map(|line| line.strip_prefix("fpr")).unwrap().trim_matches(':');
        gpg(&format!("--quick-add-key {fingerprint} {algorithm} sign"));
        let public_key = Some(gpg("--armor --export"));
        let registry = Self {
            api: Server::start(),
            files: Server::start(),
            public_key,
            keyring,
            versions: Mutex::default(),
        };
        let services = json!({"providers.v1": "/providers/", "modules.v1": "/modules"});
        registry.api.set("/.well-known/terraform.json", Response::json(services));
        registry
    }

    /// A folder that has the registry's token.
    pub fn folder(&self, main: &str) -> Folder {
        folder(main, &self.credentials())
    }

    pub fn credentials(&self) -> String {
        format!("credentials \"{}\" {{ token = \"{TOKEN}\" }}\n", self.api.host())
    }

    /// Stands this registry in for a public one.
    pub fn standing_for(&self, host: &str) -> String {
        let (providers, modules) = (self.url("providers/"), self.url("modules/"));
        format!(
            "credentials \"{host}\" {{ token = \"{TOKEN}\" }}\n\
             host \"{host}\" {{ services = {{ \"providers.v1\" = \"{providers}\", \"modules.v1\" = \"{modules}\" }} }}\n"
        )
    }

    fn url(&self, path: &str) -> String {
        format!("https://{}/{path}", self.api.host())
    }

    pub fn source(&self, path: &str) -> String {
        format!("{}/{path}", self.api.host())
    }

    fn guarded(&self, path: &str, response: Response) {
        self.api.handle(path, move |request| {
            match request.header("authorization") == format!("Bearer {TOKEN}") {
                true => response.clone(),
                false => Response::status(401),
            }
        });
    }

    fn add_version(&self, path: &str, version: &str) -> Value {
        let mut versions = self.versions.lock().unwrap();
        let versions = versions.entry(path.into()).or_default();
        versions.push(json!({"version": version, "protocols": ["5.0"]}));
        json!({"versions": versions})
    }

    /// `path` is `NAMESPACE/NAME`. The files are at `/NAME_VERSION_PLATFORM.zip` and `/NAME_VERSION.sums`.
    pub fn publish_provider(&self, path: &str, version: &str) {
        let name = path.rsplit('/').next().unwrap();
        let (release, base) = (format!("{name}_{version}"), format!("https://{}", self.files.host()));
        let mut sums = String::new();
        for (os, arch) in [("linux", "amd64"), ("darwin", "arm64")] {
            let (file, zip) = (format!("{release}_{os}_{arch}.zip"), package(name, version, os));
            let keys: Vec<_> = self.public_key.iter().map(|key| json!({"ascii_armor": key})).collect();
            let download = json!({
                "protocols": ["5.0"], "os": os, "arch": arch, "filename": file, "shasum": sha256(&zip),
                "download_url": format!("{base}/{file}"),
                "shasums_url": format!("{base}/{release}.sums"),
                "shasums_signature_url": format!("{base}/{release}.sig"),
                "signing_keys": {"gpg_public_keys": keys},
            });
            self.guarded(
                &format!("/providers/{path}/{version}/download/{os}/{arch}"),
                Response::json(download),
            );
            sums += &format!("{}  {file}\n", sha256(&zip));
            self.files.set(&format!("/{file}"), Response::bytes(zip));
        }
        fs::write(self.keyring.path().join("sums"), &sums).unwrap();
        let signature = tool(self.keyring.path(), "gpg --batch --output - --detach-sign sums");
        self.files.set(&format!("/{release}.sums"), Response::bytes(sums));
        self.files.set(&format!("/{release}.sig"), Response::bytes(signature));
        self.guarded(&format!("/providers/{path}/versions"), Response::json(self.add_version(path, version)));
    }

    /// `path` is `NAMESPACE/NAME/SYSTEM`.
    pub fn publish_module(&self, path: &str, version: &str, files: &[(&str, String)]) {
        let file = format!("/{path}/{version}.zip");
        self.files.set(&file, Response::bytes(zip(files)));
        let location =
            Response::status(204).header("x-terraform-get", &format!("https://{}{file}", self.files.host()));
        self.guarded(&format!("/modules/{path}/{version}/download"), location);
        let versions = json!({"modules": [self.add_version(path, version)]});
        self.guarded(&format!("/modules/{path}/versions"), Response::json(versions));
    }

    /// How many zip files were fetched since the last call. None of them may have been sent the token.
    pub fn downloads(&self) -> usize {
        let requests = self.files.take_requests();
        assert!(requests.iter().all(|it| it.header("authorization").is_empty()), "{requests:?}");
        requests.iter().filter(|it| it.path.ends_with(".zip") && it.method == "GET").count()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        tool(self.keyring.path(), "gpgconf --kill gpg-agent");
    }
}
