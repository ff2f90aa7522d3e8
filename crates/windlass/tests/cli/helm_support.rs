//! A working directory with one release, `app`, in a namespace of its own on the sandbox.

use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use windlass_testkit::sandbox;

use crate::harness::{Folder, Ran};

pub const V2: &str = "2.17.0";
pub const V3: &str = "3.1.2";

/// With `hang`, the pods never turn ready; with `crash`, they fail.
const OBJECTS: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  greeting: {{ .Values.greeting | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: app}
stringData:
  password: {{ .Values.password | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: 1
  selector: {matchLabels: {app: app}}
  template:
    metadata:
      labels: {app: app}
      annotations:
        windlass.sandbox/hang: {{ .Values.hang | quote }}
        windlass.sandbox/fail: {{ .Values.crash | quote }}
    spec:
      hostNetwork: false
      automountServiceAccountToken: false
      containers:
        - name: app
          image: example.test/app:1
          imagePullPolicy: ""
          resources: {limits: {cpu: 1000m, memory: 0.5Gi}}
"#;

pub struct Project {
    folder: Folder,
    pub namespace: &'static str,
    version: &'static str,
}

impl Deref for Project {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Project {
    /// `arguments` go into the `helm_release` block.
    pub fn new(namespace: &'static str, version: &'static str, arguments: &str) -> Self {
        let folder = Folder::new("").with_env("KUBE_CONFIG_PATH", sandbox().kubeconfig());
        let project = Self { folder, namespace, version };
        project.write("chart/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
        project.write(
            "chart/values.yaml",
            "{greeting: hello, password: default-password, hang: false, crash: false}",
        );
        project.write("chart/templates/app.yaml", OBJECTS);
        project.configure(arguments);
        project
    }

    pub fn with_env(self, name: &str, value: impl AsRef<std::path::Path>) -> Self {
        Self { folder: self.folder.with_env(name, value), ..self }
    }

    pub fn configure(&self, arguments: &str) {
        self.configure_for(self.version, arguments);
    }

    pub fn configure_for(&self, version: &str, arguments: &str) {
        let chart = if arguments.contains("chart =") { "" } else { r#"chart = "./chart""# };
        let main = format!(
            r#"
            terraform {{
              required_providers {{
                helm = {{ source = "hashicorp/helm", version = "{version}" }}
              }}
            }}
            resource "helm_release" "app" {{
              name = "app"
              namespace = "{}"
              create_namespace = true
              {chart}
              {arguments}
            }}"#,
            self.namespace
        );
        self.write("main.tf", main);
    }

    #[track_caller]
    pub fn apply(&self) -> Ran {
        self.run("apply -auto-approve").ok()
    }

    #[track_caller]
    pub fn is_settled(&self) -> Ran {
        self.run("plan -detailed-exitcode").ok()
    }

    /// The plan's `object_changes`, each as its action and name.
    #[track_caller]
    pub fn object_changes(&self) -> Vec<String> {
        self.run("plan -out=plan").ok();
        let shown = self.run("show -json plan").json();
        let changes = shown["resource_changes"][0]["object_changes"].as_array().cloned().unwrap_or_default();
        let line =
            |it: &Json| format!("{} {}", it["actions"][0].as_str().unwrap(), it["name"].as_str().unwrap());
        changes.iter().map(|change| line(change).replace(&format!("{}/", self.namespace), "")).collect()
    }

    /// Starts a command in the background. It is killed when the result is dropped.
    pub fn start(&self, line: &str) -> Running {
        Running::of(self.command(line))
    }

    pub fn helm_command(&self, mut helm: Command, line: &str) -> Command {
        helm.env("KUBECONFIG", sandbox().kubeconfig()).current_dir(self.path(""));
        helm.args(shell_words::split(line).unwrap()).args(["--namespace", self.namespace]);
        helm
    }

    pub fn helm(&self, line: &str) -> Ran {
        Ran::of(self.helm_command(sandbox().helm(), line), "")
    }

    /// The status of each revision, oldest first.
    pub fn history(&self) -> Vec<String> {
        let records =
            (1..10).filter_map(|revision| self.get("Secret", &format!("sh.helm.release.v1.app.v{revision}")));
        records.map(|record| record["metadata"]["labels"]["status"].as_str().unwrap().to_owned()).collect()
    }

    pub fn get(&self, kind: &str, name: &str) -> Option<Json> {
        sandbox().get(api_version(kind), kind, self.namespace, name)
    }

    /// Changes an object behind windlass's back.
    pub fn edit(&self, kind: &str, name: &str, change: impl Fn(&mut Json)) {
        let mut object = self.get(kind, name).unwrap();
        change(&mut object);
        sandbox().overwrite(object);
    }

    pub fn delete(&self, kind: &str, name: &str) {
        sandbox().delete(self.get(kind, name).unwrap());
    }
}

pub struct Running(Child);

impl Running {
    pub fn of(mut command: Command) -> Self {
        Self(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Presses Ctrl-C and waits for the end.
    pub fn interrupt(mut self) {
        Ran::of(
            {
                let mut kill = Command::new("sh");
                kill.args(["-c", &format!("kill -INT {}", self.0.id())]);
                kill
            },
            "",
        )
        .ok();
        self.0.wait().unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn eventually(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never came about");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        "Deployment" => "apps/v1",
        "Job" => "batch/v1",
        "ClusterRole" => "rbac.authorization.k8s.io/v1",
        "ValidatingWebhookConfiguration" => "admissionregistration.k8s.io/v1",
        "Widget" => "widgets.example.test/v1",
        _ => "v1",
    }
}
