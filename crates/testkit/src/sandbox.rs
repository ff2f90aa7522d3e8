use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use windlass_cluster::{Cluster, Settings};
use windlass_sandbox::{Launch, Sandbox, node};

use crate::reaper::Reaper;
use crate::{block_on, cache, peers};

/// The sandbox of this test process, started on first use. Tests share it, so each takes its own namespace.
pub fn sandbox() -> &'static TestSandbox {
    static SANDBOX: LazyLock<TestSandbox> = LazyLock::new(TestSandbox::start);
    &SANDBOX
}

pub struct TestSandbox {
    sandbox: Sandbox,
    server: String,
    _reaper: Reaper,
}

impl TestSandbox {
    fn start() -> Self {
        let reaper = Reaper::start();
        let process_group = Some(reaper.process_group());
        let sandbox = Sandbox::at(&reaper.folder).expect("the folder has an absolute path");
        let server =
            block_on(sandbox.up(&Launch { cache: cache(), node_command: None, process_group }, &|_| {}))
                .unwrap_or_else(|error| panic!("the sandbox did not start: {error}"));
        let kubeconfig = sandbox.kubeconfig();
        std::thread::spawn(move || block_on(node::run(&kubeconfig)));
        Self { sandbox, server, _reaper: reaper }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.sandbox.kubeconfig()
    }

    /// Holds `ca.crt`, `client.crt`, `client.key` and `token`.
    pub fn folder(&self) -> &Path {
        self.sandbox.folder()
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// A new client each time, because a connection belongs to the runtime of the test that made it.
    pub fn cluster(&self) -> Cluster {
        Cluster::new(Settings::from_kubeconfig(self.kubeconfig()))
    }

    /// `helm`, pointed at this sandbox.
    pub fn helm(&self) -> Command {
        let mut command = peers::helm();
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    /// `tofu`, with its providers pointed at this sandbox.
    pub fn tofu(&self) -> Command {
        let mut command = peers::tofu();
        command.env("KUBE_CONFIG_PATH", self.kubeconfig());
        command
    }

    /// Reads an object. `namespace` is ignored for cluster-wide kinds.
    pub fn get(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        let address = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        let cluster = self.cluster();
        let found = block_on(async { cluster.get(&cluster.resolve(address, namespace).await?).await });
        found.expect("the sandbox answers").map(|object| object.body)
    }

    pub fn create(&self, namespace: &str, manifest: Value) {
        let cluster = self.cluster();
        block_on(async { cluster.create(&cluster.resolve(manifest, namespace).await?).await })
            .expect("the sandbox accepts the object");
    }

    /// Writes an object that was read, also if a controller has written to it since.
    pub fn overwrite(&self, object: Value) {
        let cluster = self.cluster();
        let write = async {
            let object = cluster.resolve(object, "").await?;
            cluster.overwrite(&object, object.clone()).await
        };
        block_on(write).expect("the sandbox accepts the object");
    }

    pub fn delete(&self, object: Value) {
        let cluster = self.cluster();
        block_on(async { cluster.delete(&cluster.resolve(object, "").await?).await })
            .expect("the sandbox deletes the object");
    }

    pub fn wait_for_kind(&self, api_version: &str, kind: &str) {
        let (cluster, wanted) = (self.cluster(), [format!("{api_version}/{kind}")]);
        block_on(cluster.wait_until_served(&wanted, std::time::Duration::from_secs(60)))
            .expect("the kind comes to be served");
    }

    pub fn create_namespace(&self, name: &str) {
        self.create("", json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    }
}
