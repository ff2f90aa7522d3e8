//! Why an object is not ready: the state of its pods, warning events and the last lines of logs.

use serde_json::Value;

use super::readiness::is_ready_pod;
use crate::object::{escape, items, text};
use crate::transport::Call;
use crate::{Cluster, Kind, Object, Selector};

const MAX_PODS: usize = 2;
const MAX_EVENTS: usize = 3;
const LOG_LINES: usize = 10;

impl Cluster {
    pub(super) async fn diagnose(&self, object: &Object) -> Vec<String> {
        let Ok(Some(object)) = self.get(object).await else { return Vec::new() };
        let mut lines = Vec::new();
        let pods = if object.kind.name == "Pod" {
            vec![object]
        } else {
            // A quota or an admission rule that refuses the pods shows only here.
            let conditions = items(&object.body["status"]["conditions"]).iter();
            let refusals = conditions.filter(|entry| entry["type"] == "ReplicaFailure");
            lines.extend(refusals.map(|entry| text(&entry["message"]).to_owned()));
            lines.extend(self.warnings(&object).await);
            match Selector::of_workload(&object) {
                Some(selector) => self.list(&Kind::pods(), &selector).await.unwrap_or_default(),
                None => Vec::new(),
            }
        };
        let is_troubled =
            |pod: &&Object| !is_ready_pod(&pod.body) && pod.body["status"]["phase"] != "Succeeded";
        for pod in pods.iter().filter(is_troubled).take(MAX_PODS) {
            let status = &pod.body["status"];
            lines.push(format!("pod {} is {}{}", pod.name, text(&status["phase"]), cause(status)));
            let containers =
                ["initContainerStatuses", "containerStatuses"].map(|field| items(&status[field]));
            for container in containers.into_iter().flatten().filter(|container| container["ready"] != true) {
                lines.extend(self.container_lines(pod, container).await);
            }
            lines.extend(self.warnings(pod).await.iter().map(|line| format!("  {line}")));
        }
        lines
    }

    async fn container_lines(&self, pod: &Object, container: &Value) -> Vec<String> {
        let (name, state) = (text(&container["name"]), &container["state"]);
        let summary = match (state.get("waiting"), state.get("terminated")) {
            (Some(waiting), _) => format!("is waiting{}", cause(waiting)),
            (_, Some(ended)) if ended["exitCode"] == 0 => return Vec::new(),
            (_, Some(ended)) => format!("exited with code {}{}", ended["exitCode"], cause(ended)),
            _ => "is running but not ready".to_owned(),
        };
        let mut lines = vec![format!("  container {name} {summary}")];
        if let Ok(path) = pod.path() {
            let path = format!("{path}/log?container={}&tailLines={LOG_LINES}&limitBytes=4096", escape(name));
            let call = Call { accept: "*/*", ..Call::get(format!("read the log of {pod}"), path) };
            let log = self.0.transport.bytes(&call).await.unwrap_or_default();
            // A program's output must not steer the terminal that shows it.
            let printable = |line: &str| format!("    | {}", line.replace(char::is_control, " "));
            lines.extend(String::from_utf8_lossy(&log).lines().map(printable));
        }
        lines
    }

    async fn warnings(&self, object: &Object) -> Vec<String> {
        let fields = format!("type=Warning,involvedObject.uid={}", text(&object.body["metadata"]["uid"]));
        let selector = Selector { namespace: object.namespace.clone(), labels: String::new(), fields };
        let mut events =
            self.list(&Kind::builtin("v1", "Event", "events"), &selector).await.unwrap_or_default();
        events.sort_by(|a, b| text(&a.body["lastTimestamp"]).cmp(text(&b.body["lastTimestamp"])));
        let latest = &events[events.len().saturating_sub(MAX_EVENTS)..];
        latest.iter().map(|event| format!("event{}", cause(&event.body))).collect()
    }
}

/// `: Reason: message`, of the parts that are there.
fn cause(state: &Value) -> String {
    let parts = ["reason", "message"].into_iter().map(|field| text(&state[field]).trim());
    parts.filter(|part| !part.is_empty()).map(|part| format!(": {part}")).collect()
}
