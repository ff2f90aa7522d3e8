//! A `backend` block for each kind of store, with the server behind it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::json;
use windlass_fetch::percent_decode;
use windlass_testkit::sandbox;
use windlass_testkit::stores::{self, AZURE_ACCOUNT, AZURE_SUFFIX};
use windlass_testkit::web::{self, Request, Response, Server};

use crate::harness::Folder;

#[derive(Default)]
pub struct Place {
    pub block: String,
    pub server: Option<Server>,
    pub proxy: Option<u16>,
}

impl Place {
    /// Whatever does not go to loopback goes to a proxy, which is closed unless the place has one.
    pub fn folder(&self, main: &str) -> Folder {
        let (folder, proxy) = (Folder::new(main), format!("http://127.0.0.1:{}", self.proxy.unwrap_or(9)));
        folder.write("backend.tf", format!("terraform {{\n{}\n}}\n", self.block));
        folder.write("authority.pem", web::authority());
        let authority = folder.path("authority.pem").display().to_string();
        let environment = [
            ("SSL_CERT_FILE", &*authority),
            ("PGSSLROOTCERT", &authority),
            ("HTTPS_PROXY", &proxy),
            ("HTTP_PROXY", &proxy),
            ("NO_PROXY", "127.0.0.1"),
            ("GCE_METADATA_HOST", "127.0.0.1:9"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        environment.into_iter().fold(folder, |folder, (name, value)| folder.with_env(name, value))
    }

    pub fn initialised(&self, main: &str) -> Folder {
        let folder = self.folder(main);
        folder.run("init").ok();
        folder
    }
}

fn place(kind: &str, settings: String) -> Place {
    Place { block: format!("backend {kind:?} {{\n{settings}\n}}"), ..Place::default() }
}

#[derive(Default)]
pub struct Held {
    pub state: String,
    lock: Option<String>,
    pub refuses_writes: bool,
}

/// Like the simplest servers, it gives up a lock whatever the id.
pub fn http() -> (Place, Arc<Mutex<Held>>) {
    let (server, held) = (Server::start(), Arc::new(Mutex::new(Held::default())));
    let shared = held.clone();
    server.handle("/state", move |request| {
        let mut held = shared.lock().unwrap();
        match (request.method.as_str(), held.lock.clone()) {
            _ if request.header("authorization") != "Basic bWU6cGxhbnRlZA==" => return Response::status(401),
            ("GET", _) if held.state.is_empty() => return Response::status(404),
            ("GET", _) => return Response::bytes(held.state.clone()),
            ("POST", _) if held.refuses_writes => return Response::status(503),
            ("POST", Some(lock)) if !lock.contains(request.query.trim_start_matches("ID=")) => {
                return Response::status(409);
            }
            ("POST", _) => held.state = request.body.clone(),
            ("LOCK", Some(lock)) => return Response::bytes(lock).with_status(423),
            ("LOCK", None) => held.lock = Some(request.body.clone()),
            _ => held.lock = None,
        }
        Response::status(200)
    });
    let url = format!("\"http://{}/state\"", server.host());
    let block = format!(
        "backend \"http\" {{\naddress = {url}\nlock_address = {url}\nunlock_address = {url}\nusername = \"me\"\n\
         password = \"planted\"\nretry_max = 0\nskip_cert_verification = false\nheaders = {{ Team = \"a\" }}\n}}"
    );
    (Place { block, server: Some(server), ..Place::default() }, held)
}

pub fn kubernetes(name: &str) -> Place {
    place("kubernetes", format!("secret_suffix = {name:?}\nconfig_paths = [{:?}]", sandbox().kubeconfig()))
}

pub fn pg(name: &str) -> Place {
    let url = format!("postgres://postgres:planted@127.0.0.1:{}/postgres", stores::postgres());
    place("pg", format!("conn_str = {url:?}\nschema_name = {:?}", format!("{name}\"; --")))
}

pub const TABLE: &str = r#"dynamodb_table = "locks""#;

pub fn s3(name: &str, more: &str) -> Place {
    let url = &stores::moto().url;
    let settings = format!(
        r#"bucket = "states"
        key = "{name}/a b.tfstate"
        region = "us-east-1"
        endpoints = {{ s3 = {url:?}, dynamodb = {url:?}, sts = {url:?}, iam = {url:?} }}
        access_key = "test"
        secret_key = "planted"
        forbidden_account_ids = ["2", "1"]
        {more}"#
    );
    place("s3", settings)
}

/// Its server describes a cloud whose storage is Azurite.
pub fn azurerm(name: &str, more: &str) -> Place {
    let server = Server::start();
    let (host, url) = (server.host(), format!("https://{}", server.host()));
    let cloud = json!({
        "authentication": {"loginEndpoint": url, "audiences": ["https://manager.test"]},
        "resourceManager": url,
        "suffixes": {"storage": AZURE_SUFFIX},
    });
    server.set("/metadata/endpoints", Response::json(cloud));
    let settings = format!(
        "storage_account_name = {AZURE_ACCOUNT:?}\ncontainer_name = \"states\"\nkey = \"{name}/a.tfstate\"\n\
         metadata_host = {host:?}\n{more}"
    );
    Place { server: Some(server), proxy: Some(stores::azurite_proxy()), ..place("azurerm", settings) }
}

pub fn gcs(more: &str) -> Place {
    let (server, bucket) = (Server::start(), Mutex::new(Bucket::default()));
    server.handle("*", move |request| bucket.lock().unwrap().answer(request));
    let url = format!("http://{}/storage/v1/", server.host());
    let settings =
        format!("bucket = \"states\"\nprefix = \"/team/a\"\nstorage_custom_endpoint = {url:?}\n{more}");
    Place { server: Some(server), ..place("gcs", settings) }
}

/// As much of Cloud Storage as the two engines use.
#[derive(Default)]
struct Bucket {
    objects: BTreeMap<String, (u64, String)>,
    generation: u64,
}

impl Bucket {
    fn answer(&mut self, request: &Request) -> Response {
        let path = request.path.trim_start_matches("/upload");
        let is_json = path.starts_with("/storage/v1/b/states/o");
        let Some(rest) = path.strip_prefix(if is_json { "/storage/v1/b/states/o" } else { "/states" }) else {
            return Response::bytes("The specified bucket does not exist.").with_status(404);
        };
        let name = request.field("name").unwrap_or(percent_decode(rest.trim_start_matches('/')));
        let about = |name: &str, generation: u64| json!({"name": name, "generation": generation.to_string()});
        let found = self.objects.get(&name).cloned();
        let current = found.as_ref().map_or(0, |(generation, _)| *generation).to_string();
        match (request.method.as_str(), found) {
            _ if request.header("authorization") != "Bearer planted" => Response::status(401),
            _ if request.field("ifGenerationMatch").is_some_and(|it| it != current) => Response::status(412),
            ("POST", _) => {
                let is_multipart = request.field("uploadType").unwrap() == "multipart";
                let last_part =
                    || request.body.rsplit_once("\r\n--").unwrap().0.rsplit_once("\r\n\r\n").unwrap().1;
                let body = if is_multipart { last_part() } else { &request.body };
                self.generation += 1;
                self.objects.insert(name.clone(), (self.generation, body.into()));
                Response::json(about(&name, self.generation))
            }
            _ if name.is_empty() => {
                let listed = self
                    .objects
                    .iter()
                    .filter(|(name, _)| name.starts_with(&request.field("prefix").unwrap()));
                Response::json(
                    json!({"items": listed.map(|(name, it)| about(name, it.0)).collect::<Vec<_>>()}),
                )
            }
            (_, None) => Response::bytes("No such object").with_status(404),
            ("DELETE", _) => Response::status(self.objects.remove(&name).map_or(404, |_| 204)),
            (_, Some((generation, _))) if is_json && request.field("alt").as_deref() != Some("media") => {
                Response::json(about(&name, generation))
            }
            (_, Some((_, body))) => Response::bytes(body).header("x-goog-generation", &current),
        }
    }
}
