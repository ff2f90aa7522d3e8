//! Servers for state. Each is installed and started on first use, and ends with the test process.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use windlass_fetch::aws::Keys;
use windlass_fetch::azure::Access;
use windlass_fetch::{Body, Client, Method, Request, Retries, Tls};

use crate::conda::{self, run};
use crate::reaper::Reaper;
use crate::{block_on, cache, relay, web};

static REAPER: LazyLock<Reaper> = LazyLock::new(Reaper::start);

fn folder(name: &str) -> PathBuf {
    let folder = REAPER.folder.join(name);
    fs::create_dir(&folder).expect("the folder is writable");
    folder
}

/// Gives the server a free port, and waits until it listens there.
fn serve(folder: &Path, command: impl FnOnce(&str) -> Command) -> u16 {
    let port = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr()).expect("a free port").port();
    let (mut command, path) = (command(&port.to_string()), folder.join("log"));
    let log = File::create(&path).expect("the folder is writable");
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    #[allow(clippy::zombie_processes, reason = "the reaper ends it")]
    let mut server = command.process_group(REAPER.process_group()).spawn().expect("the server starts");
    let started = Instant::now();
    while TcpStream::connect(("127.0.0.1", port)).is_err() {
        let is_hopeless = server.try_wait().is_ok_and(|it| it.is_some()) || started.elapsed().as_secs() > 180;
        assert!(!is_hopeless, "{command:?} did not start: {}", fs::read_to_string(&path).unwrap_or_default());
        std::thread::sleep(Duration::from_millis(50));
    }
    port
}

/// Asks a server that this crate has started, which must succeed.
fn ask(request: &Request) -> Body {
    let client = Client::with_tls(Tls { ca: Some(web::authority().into()), ..Tls::default() });
    let answer = block_on(client.exchange(request, Retries::default())).expect("the server answers");
    assert!(answer.is_success(), "{request}: {}", String::from_utf8_lossy(&answer.bytes));
    answer
}

/// The port of PostgreSQL. The user `postgres` has the password `planted`. [`web::authority`] vouches for it.
pub fn postgres() -> u16 {
    static PORT: LazyLock<u16> = LazyLock::new(|| {
        const NOBODY: u32 = 65534;
        let folder = folder("postgres");
        // It refuses to run as root, and no other user can reach root's cache.
        let user = fs::metadata(&folder).is_ok_and(|it| it.uid() == 0).then_some(NOBODY);
        let place = if user.is_some() { std::env::temp_dir() } else { cache().root().into() };
        let programs = conda::environment(&place.join("windlass-postgresql"), &["postgresql=18.6"], |_| {});
        let [certificate, key] = web::identity();
        for (name, text) in [("password", "planted"), ("tls.crt", certificate), ("tls.key", key)] {
            let path = folder.join(name);
            fs::write(&path, text).expect("the folder is writable");
            fs::set_permissions(&path, PermissionsExt::from_mode(0o600))
                .and(chown(&path, user, user))
                .expect("it is ours");
        }
        let opened = fs::set_permissions(&REAPER.folder, PermissionsExt::from_mode(0o711));
        opened.and(chown(&folder, user, user)).expect("the folders are ours");
        let command = |program: &str, arguments: &str| {
            let mut command = Command::new(programs.join(program));
            command.current_dir(&folder).args(["-D", "data"]).args(arguments.split(' '));
            user.into_iter().for_each(|id| _ = command.uid(id).gid(id));
            command
        };
        run(&mut command(
            "initdb",
            "-U postgres --auth=scram-sha-256 --pwfile=password --no-sync -E UTF8 --no-locale",
        ));
        let settings = "-h 127.0.0.1 --unix_socket_directories= --ssl=on --ssl_cert_file=../tls.crt --ssl_key_file=../tls.key";
        let port = serve(&folder, |port| command("postgres", &format!("{settings} -p {port}")));
        let mut ready = Command::new(programs.join("pg_isready"));
        ready.args(["-q", "-h", "127.0.0.1", "-p", &port.to_string()]);
        assert!((0..1000).any(|_| ready.status().is_ok_and(|it| it.success())), "PostgreSQL is not ready");
        port
    });
    *PORT
}

/// moto, with the bucket `states` and the table `locks` in `us-east-1`. It takes any keys.
pub struct Moto {
    pub url: String,
}

pub fn moto() -> &'static Moto {
    static MOTO: LazyLock<Moto> = LazyLock::new(|| {
        let programs = conda::environment(&cache().root().join("moto"), &["moto=5.1.22"], |_| {});
        // With its usual threads, moto checks a condition and writes in two steps, which AWS does not.
        let script = "import sys, moto.server as m, werkzeug; \
            werkzeug.run_simple('127.0.0.1', int(sys.argv[1]), m.DomainDispatcherApplication(m.create_backend_app))";
        let port = serve(&folder("moto"), |port| {
            let mut command = Command::new(programs.join("python"));
            command.args(["-c", script, port]).env("AWS_EC2_METADATA_DISABLED", "true");
            command
        });
        let moto = Moto { url: format!("http://127.0.0.1:{port}") };
        moto.s3(Method::PUT, "states", "");
        let table = json!({
            "KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
        });
        moto.dynamodb("CreateTable", table);
        moto
    });
    &MOTO
}

impl Moto {
    fn ask(&self, service: &str, path: &str, finish: impl FnOnce(Request) -> Request) -> Body {
        let keys =
            Keys { access_key_id: "test".into(), secret_access_key: "test".into(), session_token: None };
        let request = Request::new(&format!("{}/{path}", self.url)).expect("a valid address");
        ask(&keys.sign(finish(request), service, "us-east-1"))
    }

    pub fn s3(&self, method: Method, path: &str, body: &str) -> Body {
        self.ask("s3", path, |it| it.header("content-type", "application/json").body(method, body))
    }

    pub fn dynamodb(&self, action: &str, mut body: Json) -> Json {
        body["TableName"] = "locks".into();
        let finish = |request: Request| {
            let request = request.header("x-amz-target", format!("DynamoDB_20120810.{action}"));
            request.header("content-type", "application/x-amz-json-1.0").body(Method::POST, body.to_string())
        };
        self.ask("dynamodb", "", finish).json().expect("the answer is JSON")
    }
}

pub const AZURE_ACCOUNT: &str = "teststore";
/// "planted", in Base64.
pub const AZURE_KEY: &str = "cGxhbnRlZA==";
pub const AZURE_SUFFIX: &str = "azure.test";

/// The port of a proxy that leads every name to Azurite, which has the container `states`.
pub fn azurite_proxy() -> u16 {
    static PORT: LazyLock<u16> = LazyLock::new(|| {
        let prefix = cache().root().join("azurite-3.37.0");
        let programs = conda::environment(&prefix, &["nodejs=26.10.0"], |programs| {
            let mut npm = Command::new(programs.join("node"));
            npm.arg(programs.join("npm")).args(["install", "--global", "--ignore-scripts", "azurite@3.37.0"]);
            run(npm.arg("--prefix").arg(&prefix));
        });
        let (folder, [certificate, key]) = (folder("azurite"), web::identity());
        fs::write(folder.join("tls.pem"), [certificate, key].concat()).expect("the folder is writable");
        let port = serve(&folder, |port| {
            let mut command = Command::new(programs.join("node"));
            command.arg(programs.join("azurite-blob")).args(["--blobHost", "127.0.0.1", "--blobPort", port]);
            command
                .args("--disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent".split(' '));
            command.args("--oauth basic --cert tls.pem --key tls.pem".split(' '));
            command.env("AZURITE_ACCOUNTS", format!("{AZURE_ACCOUNT}:{AZURE_KEY}"));
            command
        });
        let url = format!("https://127.0.0.1:{port}/{AZURE_ACCOUNT}/states?restype=container");
        let create = Request::new(&url)
            .and_then(|it| Access::Key(AZURE_KEY.into()).sign(it.body(Method::PUT, ""), AZURE_ACCOUNT));
        ask(&create.expect("the request is valid"));
        relay::proxy(port)
    });
    *PORT
}
