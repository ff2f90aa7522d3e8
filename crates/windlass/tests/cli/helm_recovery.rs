//! Kills, interruptions and failing servers lose nothing, and nobody else's operation is taken over.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;
use windlass_testkit::sandbox;

use crate::helm_support::{Project, Running, V2, V3, eventually};

const HANGING: &str = "values = [\"hang: true\"]";
const WORKING: &str = "values = [\"hang: false\"]";

fn is_waiting(project: &Project) -> bool {
    let hangs = |it: serde_json::Value| {
        it["spec"]["template"]["metadata"]["annotations"]["windlass.sandbox/hang"] == "true"
    };
    project.get("Deployment", "app").is_some_and(hangs)
}

fn start_hanging(project: &Project) -> Running {
    let running = project.start("apply -auto-approve");
    eventually(|| is_waiting(project));
    running
}

#[test]
fn a_killed_install_is_finished() {
    let project = Project::new("kill-install", V3, HANGING);
    drop(start_hanging(&project));
    assert_eq!(project.history(), ["pending-install"]);
    project.configure(WORKING);
    project.apply().says("1 added");
    assert_eq!(project.history(), ["failed", "deployed"]);
    project.is_settled();
}

#[test]
fn a_killed_upgrade_is_finished() {
    let project = Project::new("kill-upgrade", V2, WORKING);
    project.apply();
    project.configure(HANGING);
    drop(start_hanging(&project));
    assert_eq!(project.history(), ["deployed", "pending-upgrade"]);
    project.configure(WORKING);
    project.apply();
    assert_eq!(project.history(), ["superseded", "failed", "deployed"]);
    assert!(!is_waiting(&project));
    project.is_settled();
}

#[test]
fn a_killed_uninstall_is_finished_by_a_destroy_or_undone_by_an_apply() {
    let project = Project::new("kill-uninstall", V3, "");
    project.apply();
    for (command, history) in [("apply", &["deployed"][..]), ("destroy", &[])] {
        project.edit("ConfigMap", "app", |it| it["metadata"]["finalizers"] = json!(["example.test/hold"]));
        let running = project.start("destroy -auto-approve");
        eventually(|| project.get("ConfigMap", "app").unwrap()["metadata"]["deletionTimestamp"].is_string());
        drop(running);
        assert_eq!(project.history(), ["uninstalling"]);
        project.edit("ConfigMap", "app", |it| it["metadata"]["finalizers"] = json!([]));
        project.run(&format!("{command} -auto-approve")).ok();
        assert_eq!(project.history(), history);
        assert_eq!(project.get("Deployment", "app").is_some(), command == "apply");
    }
}

#[test]
fn after_ctrl_c_in_a_hook_the_next_apply_works() {
    let project = Project::new("interrupt", V3, HANGING);
    let hook = r#"
        {apiVersion: v1, kind: Pod,
         metadata: {name: hook, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded, windlass.sandbox/hang: "{{ .Values.hang }}"}},
         spec: {restartPolicy: Never, serviceAccountName: hook, containers: [{name: job, image: example.test/job}]}}"#;
    project.write("chart/templates/hook.yaml", hook);
    sandbox().create_namespace("interrupt");
    sandbox().create(
        "interrupt",
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "hook"}}),
    );
    let running = project.start("apply -auto-approve");
    eventually(|| project.get("Pod", "hook").is_some());
    running.interrupt();
    assert_eq!(project.history(), ["failed"]);
    project.configure(WORKING);
    project.apply();
    assert_eq!(project.history(), ["deployed"]);
}

/// It takes as long as the lease does to lapse.
#[test]
fn a_run_that_lost_its_machine_is_recovered_once_its_lease_lapses() {
    let project = Project::new("lost-runner", V3, WORKING);
    project.apply();
    project.configure(HANGING);
    let running = start_hanging(&project);
    let elsewhere = Project::new("lost-runner", V3, WORKING);
    elsewhere.write("terraform.tfstate", project.read("terraform.tfstate"));
    elsewhere.run("apply -auto-approve").exits(1).says("another operation is in progress");
    assert_eq!(project.history(), ["deployed", "pending-upgrade"]);
    drop(running);
    elsewhere.apply();
    assert_eq!(project.history(), ["superseded", "failed", "deployed"]);
}

#[test]
fn an_operation_of_helm_is_never_taken_over() {
    let project = Project::new("foreign", V3, "");
    project.apply();
    let helm =
        Running::of(project.helm_command(sandbox().helm(), "upgrade app ./chart --set hang=true --wait"));
    eventually(|| is_waiting(&project));
    drop(helm);
    project
        .run("apply -auto-approve")
        .exits(1)
        .says("another operation is in progress")
        .says("helm rollback");
    assert_eq!(project.history(), ["deployed", "pending-upgrade"]);

    let stranger = Project::new("foreign", V3, "");
    stranger.run("apply -auto-approve").exits(1).says("cannot re-use a name");
}

#[test]
fn a_refusing_or_absent_server_drops_nothing_from_state() {
    let project = Project::new("refusing", V3, "");
    project.apply();
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let hosts = [
        sandbox().server().to_owned(),
        format!("http://{}", busy.local_addr().unwrap()),
        format!("http://{closed}"),
    ];
    std::thread::spawn(move || {
        for mut stream in busy.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let _ = stream.write_all(b"HTTP/1.1 503 Busy\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
        }
    });
    let (state, project) = (project.read("terraform.tfstate"), project.with_env("KUBE_CONFIG_PATH", ""));
    for (host, cause) in hosts.iter().zip(["401", "503", "unreachable"]) {
        project.write("provider.tf", format!("provider \"helm\" {{ kubernetes = {{ host = {host:?}, token = \"wrong\", insecure = true }} }}"));
        for command in ["apply", "apply -refresh-only", "destroy", "destroy -refresh=false"] {
            project.run(&format!("{command} -auto-approve")).exits(1).says(cause);
            project.run("state list").ok().says("helm_release.app");
        }
    }
    let resources =
        |state: &str| serde_json::from_str::<serde_json::Value>(state).unwrap()["resources"].take();
    assert_eq!(resources(&project.read("terraform.tfstate")), resources(&state));
}
