//! Starts the programs in order and waits for them.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use windlass_cluster::{Cluster, Kind, Object, Settings};
use windlass_fetch::Cache;

use crate::folder::{Folder, KUBECONFIG, LOGS, RUN, Record};
use crate::process::Process;
use crate::{Error, Event, Launch, Progress, credentials, packages};

const START_TIMEOUT: Duration = Duration::from_secs(120);
const LOG_TAIL_LINES: usize = 8;

/// etcd asks for no credentials, so it listens on sockets in the private folder and on no port. It wants
/// their names in the form `host:port`.
const ETCD_SOCKET: &str = "etcd:1";
const ETCD_FLAGS: &[&str] = &[
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    "--listen-client-urls=unix://etcd:1",
    "--advertise-client-urls=unix://etcd:1",
    "--listen-peer-urls=unix://etcd:2",
    "--enable-grpc-gateway=false",
    // A single member has nobody to wait for in its election.
    "--heartbeat-interval=20",
    "--election-timeout=100",
];

const API_SERVER_FLAGS: &[&str] = &[
    "--etcd-servers=unix://etcd:1",
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    // The API server dials the services of webhooks and aggregated APIs. This keeps those calls on the machine.
    "--service-cluster-ip-range=127.1.0.0/16",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=../ca.crt",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--allow-privileged",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-account-key-file=accounts.pub",
    "--service-account-signing-key-file=accounts.key",
];

const CONTROLLER_FLAGS: &[&str] = &[
    "--kubeconfig=../kubeconfig",
    "--secure-port=0",
    "--leader-elect=false",
    // These two would undo what the stand-in for the kubelet reports.
    "--controllers=*,-node-lifecycle-controller,-persistentvolume-binder-controller",
    "--flex-volume-plugin-dir=volume-plugins",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
    "--service-account-private-key-file=accounts.key",
    "--root-ca-file=../ca.crt",
];

pub(crate) struct Programs {
    etcd: PathBuf,
    kubernetes: PathBuf,
}

impl Programs {
    pub async fn install(cache: &Cache, progress: Progress<'_>) -> Result<Self, Error> {
        let (etcd, kubernetes) = tokio::try_join!(
            packages::ETCD.install(cache, progress),
            packages::KUBERNETES.install(cache, progress)
        )?;
        Ok(Self { etcd: etcd.join("bin"), kubernetes: kubernetes.join("bin") })
    }
}

/// Gives the API server's address.
pub(crate) async fn start(
    folder: &Folder,
    programs: &Programs,
    launch: &Launch,
    progress: Progress<'_>,
) -> Result<String, Error> {
    // Held until the API server starts, so that a sandbox starting beside this one gets another.
    let reservation = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(Error::NoPort)?;
    let address = reservation.local_addr().map_err(Error::NoPort)?;
    let server = format!("https://{address}");
    credentials::write(folder, &server)?;
    let cluster = Cluster::new(Settings::from_kubeconfig(folder.path(KUBECONFIG)));
    let record = Record { server: server.clone(), ..Record::default() };
    let mut starter = Starter { folder, record, process_group: launch.process_group.unwrap_or(0), progress };

    starter.spawn("etcd", Command::new(programs.etcd.join("etcd")).args(ETCD_FLAGS))?;
    starter.wait("etcd", || async { folder.path(RUN).join(ETCD_SOCKET).exists() }).await?;

    drop(reservation);
    let mut api_server = Command::new(programs.kubernetes.join("kube-apiserver"));
    starter.spawn(
        "kube-apiserver",
        api_server.args(API_SERVER_FLAGS).arg(format!("--secure-port={}", address.port())),
    )?;
    starter.wait("kube-apiserver", || async { cluster.check_health().await.is_ok() }).await?;

    let mut controllers = Command::new(programs.kubernetes.join("kube-controller-manager"));
    starter.spawn("kube-controller-manager", controllers.args(CONTROLLER_FLAGS))?;
    if let Some((program, arguments)) = &launch.node_command {
        starter.spawn("node", Command::new(program).args(arguments).arg(folder.path(KUBECONFIG)))?;
    }
    // No pod is admitted before its service account exists.
    let account =
        Object::named(Kind::builtin("v1", "ServiceAccount", "serviceaccounts"), "default", "default");
    starter
        .wait("kube-controller-manager", || async { matches!(cluster.get(&account).await, Ok(Some(_))) })
        .await?;

    starter.record.started = true;
    folder.save(&starter.record)?;
    Ok(server)
}

struct Starter<'a> {
    folder: &'a Folder,
    record: Record,
    process_group: i32,
    progress: Progress<'a>,
}

impl Starter<'_> {
    fn spawn(&mut self, name: &'static str, command: &mut Command) -> Result<(), Error> {
        (self.progress)(Event::Starting { program: name });
        let log = self.folder.create(&log_file(name))?;
        let errors = log.try_clone().map_err(Error::file(self.folder.root()))?;
        // Without the user's variables, no proxy, kubeconfig or `ETCD_*` setting of theirs applies.
        command.env_clear().current_dir(self.folder.path(RUN)).process_group(self.process_group);
        let child = command.stdin(Stdio::null()).stdout(log).stderr(errors).spawn();
        let pid = child.map_err(Error::file(Path::new(command.get_program())))?.id();
        self.record.processes.push(Process::identify(name, pid));
        self.folder.save(&self.record)
    }

    async fn wait<Check: Future<Output = bool>>(
        &self,
        name: &str,
        is_ready: impl Fn() -> Check,
    ) -> Result<(), Error> {
        let start = Instant::now();
        loop {
            let ready = is_ready().await;
            if let Some(ended) = self.record.processes.iter().find(|process| !process.is_running()) {
                return Err(self.failure(&ended.name, "ended while the sandbox was starting"));
            } else if ready {
                return Ok(());
            } else if start.elapsed() > START_TIMEOUT {
                return Err(self.failure(name, "did not become ready in time"));
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    fn failure(&self, name: &str, problem: &'static str) -> Error {
        let log = self.folder.path(&log_file(name));
        let text = std::fs::read_to_string(&log).unwrap_or_default();
        let lines: Vec<_> = text.lines().collect();
        let tail = lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n");
        Error::DidNotStart { program: name.to_owned(), problem, log, tail }
    }
}

fn log_file(program: &str) -> String {
    format!("{LOGS}/{program}.log")
}
