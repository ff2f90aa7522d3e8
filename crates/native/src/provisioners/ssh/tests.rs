//! Both provisioners against OpenSSH's server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use russh::server::{self, Auth, Response};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use windlass_value::{Type, Value};

use super::*;
use crate::provisioners::connection::Agent;
use crate::provisioners::find;
use crate::provisioners::transcript::tests::Lines;

/// The server runs only by its whole path.
fn sshd() -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places =
        std::env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join("sshd"));
    places.find(|place| place.is_file()).expect("these tests need sshd, which `cargo xtask test` installs")
}

/// A server on loopback with a folder of keys.
struct Host {
    folder: tempfile::TempDir,
    port: u16,
}

impl Host {
    /// Accepts the keys `user` and `rsa`, and any that `authority` has signed.
    async fn start() -> Self {
        let (listener, port) = listen().await;
        let host = Self { folder: tempfile::tempdir().unwrap(), port };
        host.shell(
            r#"for key in host user signed authority; do ssh-keygen -q -t ed25519 -N '' -f $key; done
            ssh-keygen -q -t ecdsa -N '' -m PEM -f ecdsa
            ssh-keygen -q -t rsa -b 2048 -N '' -m PEM -f rsa
            ssh-keygen -q -s authority -I test -n "$(id -un)" signed.pub
            ssh-keygen -q -s authority -I test -h -n 127.0.0.1 host.pub
            cat user.pub rsa.pub ecdsa.pub > authorized
            printf %s "$(id -un)" > name
            printf '%s\n' "HostKey $PWD/host" "HostKey $PWD/ecdsa" "HostCertificate $PWD/host-cert.pub" \
              "AuthorizedKeysFile $PWD/authorized" "TrustedUserCAKeys $PWD/authority.pub" \
              'StrictModes no' 'PasswordAuthentication no' 'KbdInteractiveAuthentication no' > config
            # As root, the server wants the folder that its service would have made.
            [ "$(id -u)" != 0 ] || mkdir -p /run/sshd"#,
        );
        let (program, config) = (sshd(), host.path("config"));
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let socket = socket.into_std().unwrap();
                socket.set_nonblocking(false).unwrap();
                let mut sshd = tokio::process::Command::new(&program);
                sshd.args(["-i", "-q", "-f", &config]).stdin(OwnedFd::from(socket.try_clone().unwrap()));
                sshd.stdout(OwnedFd::from(socket)).spawn().unwrap();
            }
        });
        host
    }

    fn shell(&self, script: &str) {
        assert!(
            Command::new("sh").args(["-ec", script]).current_dir(&self.folder).status().unwrap().success()
        );
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    fn read(&self, name: &str) -> Value {
        fs::read_to_string(self.path(name)).unwrap().into()
    }

    fn connection(&self, changed: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
        let usual = [
            ("host", "127.0.0.1".into()),
            ("port", i64::from(self.port).into()),
            ("user", self.read("name")),
            ("private_key", self.read("user")),
            ("agent", false.into()),
            ("timeout", "60s".into()),
            ("script_path", self.path("a script's %RAND%.sh").into()),
        ];
        Value::object(usual.into_iter().chain(changed))
    }
}

async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

async fn run(provisioner: &str, config: Value, connection: &Value) -> Result<Vec<String>, String> {
    let (lines, call) = Lines::watching();
    let ended = find(provisioner).unwrap().run(&call, &config, connection).await;
    ended.map(|()| lines.all()).map_err(|mut problems| problems.0.remove(0).detail)
}

fn inline(lines: &[&str]) -> Value {
    Value::object([("inline", Value::list(Type::String, lines.iter().map(|it| Value::from(*it))))])
}

/// One attempt, so that a refusal does not wait for the timeout.
async fn log_in(connection: &Value) -> Result<(), String> {
    let connection = Connection::parse(&Call::detached(), connection).map_err(|problem| problem.detail)?;
    Link::open(&connection).await.map(drop).map_err(|error| error.to_string())
}

#[tokio::test]
async fn scripts_run_on_a_terminal_and_are_emptied_afterwards() {
    let host = Host::start().await;
    let lines =
        run("remote-exec", inline(&["word=hello", "test -t 1 && echo $word"]), &host.connection([])).await;
    assert_eq!(lines.unwrap().last().unwrap(), "hello");
    host.shell(
        "set -- ./a\\ script*; test -e \"$1\"; test ! -s \"$1\"; echo 'exit 7' > fails; echo true > passes",
    );

    let scripts = Value::list(Type::String, ["passes", "fails"].map(|it| host.path(it).into()));
    let connection = host.connection([("script_path", host.path("left").into())]);
    let failure = run("remote-exec", Value::object([("scripts", scripts)]), &connection).await.unwrap_err();
    assert!(failure.contains("exited with status 7"), "{failure}");
    assert_eq!(fs::metadata(host.path("left")).unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn files_folders_and_text_are_copied() {
    let host = Host::start().await;
    host.shell("mkdir -p from/sub to flat; head -c 3000000 /dev/urandom > from/sub/big; : > from/empty");
    let copy = async |(argument, given): (&str, String), destination: &str| {
        let config =
            Value::object([(argument, given.into()), ("destination", host.path(destination).into())]);
        run("file", config, &host.connection([])).await
    };
    copy(("source", host.path("from")), "to").await.unwrap();
    copy(("source", host.path("from/")), "flat").await.unwrap();
    host.shell("diff -r from to/from; diff -r from flat; mkdir '$(odd) name'");
    copy(("content", "text".into()), "$(odd) name/it's").await.unwrap();
    assert_eq!(host.read("$(odd) name/it's"), "text".into());
    let failure = copy(("source", host.path("name")), "missing/name").await.unwrap_err();
    assert!(failure.contains("No such file or directory"), "{failure}");
    copy(("source", host.path("from/")), "missing").await.unwrap_err();
    host.shell("test ! -e missing");
}

#[tokio::test]
async fn keys_and_certificates_are_checked_in_both_directions() {
    let host = Host::start().await;
    let with = async |changed: &[(&'static str, &str)]| {
        log_in(&host.connection(changed.iter().map(|(argument, file)| (*argument, host.read(file))))).await
    };
    with(&[("private_key", "rsa"), ("host_key", "host.pub")]).await.unwrap();
    with(&[("private_key", "signed"), ("certificate", "signed-cert.pub")]).await.unwrap();
    with(&[("private_key", "ecdsa"), ("host_key", "authority.pub")]).await.unwrap();
    assert!(with(&[("private_key", "signed")]).await.unwrap_err().contains("none of the credentials"));
    assert!(with(&[("host_key", "user.pub")]).await.unwrap_err().contains("the host's key"));
    let renamed = host.connection([("host", "localhost".into()), ("host_key", host.read("authority.pub"))]);
    assert!(log_in(&renamed).await.unwrap_err().contains("the host's key"));
    host.shell("sed -i /HostCertificate/d config");
    with(&[("host_key", "ecdsa.pub")]).await.unwrap();
}

#[tokio::test]
async fn a_host_is_reached_through_a_proxy_and_a_bastion() {
    let (host, bastion, (proxy, proxy_port)) = (Host::start().await, Host::start().await, listen().await);
    let through = |bastion_host_key| {
        host.connection([
            ("host_key", host.read("host.pub")),
            ("bastion_host", "127.0.0.1".into()),
            ("bastion_port", i64::from(bastion.port).into()),
            ("bastion_private_key", bastion.read("user")),
            ("bastion_host_key", bastion_host_key),
        ])
    };
    assert!(log_in(&through(host.read("host.pub"))).await.unwrap_err().starts_with("at the bastion"));

    let bastion_port = bastion.port;
    let relay = tokio::spawn(async move {
        let (mut socket, mut request) =
            (tokio::io::BufReader::new(proxy.accept().await.unwrap().0), String::new());
        while !request.ends_with("\r\n\r\n") {
            socket.read_line(&mut request).await.unwrap();
        }
        socket.write_all(b"HTTP/1.1 200 OK\r\nVia: test\r\n\r\n").await.unwrap();
        let mut onward = TcpStream::connect(("127.0.0.1", bastion_port)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut socket, &mut onward).await;
        request
    });
    let connection = through(bastion.read("host.pub")).with_fields([
        ("proxy_host", "127.0.0.1".into()),
        ("proxy_port", i64::from(proxy_port).into()),
        ("proxy_user_name", "a".into()),
        ("proxy_user_password", "b".into()),
    ]);
    assert_eq!(run("remote-exec", inline(&["echo far"]), &connection).await.unwrap().last().unwrap(), "far");
    // It ends only if the connection was closed.
    let request = relay.await.unwrap();
    assert!(
        request.starts_with(&format!("CONNECT 127.0.0.1:{bastion_port} ")) && request.contains("Basic YTpi")
    );
}

#[tokio::test]
async fn the_agent_logs_in_and_is_lent_to_the_host() {
    let host = Host::start().await;
    // It serves for as long as `cat` has input.
    let mut agent = Command::new("ssh-agent");
    agent.args(["-a", &host.path("agent"), "sh", "-c", "ssh-add -q authority rsa && echo && cat"]);
    let mut agent =
        agent.current_dir(&host.folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(agent.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();

    let (lines, call) = Lines::watching();
    let mut connection = Connection::parse(&call, &host.connection([("private_key", Value::NULL)])).unwrap();
    connection.agent = Some(Agent { socket: host.path("agent").into(), identity: Some(host.path("rsa")) });
    Session::connect(&connection).await.unwrap().run(&call, "ssh-add -l | wc -l").await.unwrap();
    assert_eq!(lines.all().last().unwrap(), "2");
    agent.wait().unwrap();
}

/// OpenSSH takes passwords only from the system's accounts, so this server is the library's.
#[tokio::test]
async fn a_password_is_given_outright_or_when_prompted() {
    struct Gate;
    impl server::Handler for Gate {
        type Error = russh::Error;

        async fn auth_password(&mut self, user: &str, password: &str) -> Result<Auth, russh::Error> {
            Ok(if (user, password) == ("outright", "right") { Auth::Accept } else { Auth::reject() })
        }

        async fn auth_keyboard_interactive<'a>(
            &'a mut self,
            user: &str,
            _: &str,
            response: Option<Response<'a>>,
        ) -> Result<Auth, russh::Error> {
            let prompts = vec![("Password: ".into(), false)].into();
            Ok(match response.map(|mut it| it.next()) {
                None => Auth::Partial { name: "".into(), instructions: "".into(), prompts },
                Some(Some(given)) if user == "prompted" && given == "right" => Auth::Accept,
                Some(_) => Auth::reject(),
            })
        }
    }
    let (host, (listener, port)) = (Host::start().await, listen().await);
    let mut config = server::Config::default();
    config.keys = vec![russh::keys::load_secret_key(host.path("host"), None).unwrap()];
    config.auth_rejection_time = Duration::ZERO;
    let config = Arc::new(config);
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(server::run_stream(config.clone(), socket, Gate).await.unwrap());
        }
    });
    for (user, password) in [("outright", "right"), ("prompted", "right"), ("prompted", "wrong")] {
        let changed =
            [("port", i64::from(port).into()), ("user", user.into()), ("password", password.into())];
        assert_eq!(log_in(&host.connection(changed)).await.is_ok(), password == "right");
    }
}

#[tokio::test]
async fn what_cannot_work_is_named() {
    let (_silent, port) = listen().await;
    let failure = async |argument, given: &str| {
        let connection =
            [("host", "127.0.0.1".into()), ("port", i64::from(port).into()), (argument, given.into())];
        run("remote-exec", inline(&["true"]), &Value::object(connection)).await.unwrap_err()
    };
    assert!(failure("type", "winrm").await.contains("WinRM"));
    assert!(failure("private_key", "~/.ssh/id_rsa").await.contains("private_key cannot be read"));
    assert!(failure("timeout", "50ms").await.contains("within the timeout of 50ms"));
    assert!(
        run("remote-exec", inline(&["true"]), &Value::NULL).await.unwrap_err().contains("connection block")
    );
    assert!(run("file", Value::NULL, &Value::NULL).await.unwrap_err().contains("one of source, content"));
}
