//! Remote state, shared with `tofu`: `http` on a loopback server, and `kubernetes` on the sandbox.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;
use windlass_testkit::sandbox;
use windlass_testkit::web::{Response, Server};

use crate::harness::Folder;

/// The last resource's provisioner waits until the file `go` exists, or its folder is gone.
const RESOURCES: &str = r#"
resource "terraform_data" "quick" { count = 5 }
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "while [ -f main.tf ] && [ ! -f go ]; do sleep 0.1; done" }
}
"#;

#[derive(Default)]
struct Held {
    state: String,
    lock: Option<String>,
    refuses_writes: bool,
}

/// Like the simplest servers, it gives up a lock whatever the id.
fn http_backend() -> (Server, Arc<Mutex<Held>>, String) {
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
    (server, held, block)
}

fn kubernetes_backend(suffix: &str) -> String {
    let kubeconfig = sandbox().kubeconfig();
    format!("backend \"kubernetes\" {{\nsecret_suffix = {suffix:?}\nconfig_paths = [{kubeconfig:?}]\n}}")
}

fn with_backend(block: &str) -> Folder {
    let folder = Folder::new(RESOURCES);
    folder.write("backend.tf", format!("terraform {{\n{block}\n}}\n"));
    folder
}

fn initialised(block: &str) -> Folder {
    let folder = with_backend(block);
    folder.run("init").ok();
    folder
}

/// An apply that has reported the quick resources complete, and now waits.
fn waiting(mut apply: std::process::Command) -> Child {
    let mut apply = apply.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line.contains("slow: Provisioning")));
    std::thread::spawn(move || lines.count());
    apply
}

fn kill(mut run: Child) {
    run.kill().unwrap();
    run.wait().unwrap();
}

fn shared_with_tofu(block: &str) {
    let (ours, theirs) = (with_backend(block), with_backend(block));
    ours.run("plan").exits(1).says("windlass init");
    ours.run("init").ok().hides("planted");
    theirs.tofu("init").ok();
    let record = |folder: &Folder| {
        serde_json::from_str::<Json>(&folder.read(".terraform/terraform.tfstate")).unwrap()["backend"].take()
    };
    assert_eq!(record(&ours), record(&theirs));

    // Our run is killed and its folder lost. Its lock holds while it lives, and not after.
    let apply = waiting(ours.command("apply -auto-approve"));
    theirs.tofu("plan").exits(1).says("Error acquiring the state lock");
    theirs.run("plan").exits(1).says("Another run holds the lock");
    kill(apply);
    drop(ours);
    assert_eq!(theirs.tofu("state list terraform_data.quick").ok().out.lines().count(), 5);
    theirs.write("go", "");
    theirs.run("apply -auto-approve").ok().says("1 added");
    theirs.tofu("plan -detailed-exitcode").ok();

    // Nothing proves that a colleague's `tofu` is dead.
    let (ours, theirs) = (initialised(block), initialised(block));
    kill(waiting(theirs.tofu_command("apply -auto-approve -replace terraform_data.slow")));
    let refusal = ours.run("plan").exits(1).says("OperationTypeApply").err;
    let id = refusal.split_whitespace().skip_while(|word| *word != "ID:").nth(1).unwrap();
    ours.run(&format!("force-unlock {id}")).exits(1).says("use -force");
    ours.run(&format!("force-unlock -force {id}")).ok();
    ours.run("destroy -auto-approve").ok();
    theirs.tofu("plan").ok().says("6 to add");
}

#[test]
fn http_state_and_locks_are_shared_with_tofu() {
    let (_server, _, block) = http_backend();
    shared_with_tofu(&block);
}

#[test]
fn kubernetes_state_and_locks_are_shared_with_tofu() {
    shared_with_tofu(&kubernetes_backend("shared"));
}

#[test]
fn eight_runs_that_find_a_dead_lock_make_everything_once() {
    let (_server, _, http) = http_backend();
    for block in [http, kubernetes_backend("racing")] {
        let killed = initialised(&block);
        kill(waiting(killed.command("apply -auto-approve")));
        let race = || {
            let folder = initialised(&block);
            folder.write("go", "");
            folder.run("apply -auto-approve -lock-timeout 5m").ok().out.matches("Creation complete").count()
        };
        let made =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|it| it.join().unwrap()));
        assert_eq!(made.iter().sum::<usize>(), 1);
    }
}

#[test]
fn a_store_that_fails_midway_loses_nothing() {
    let (_server, held, block) = http_backend();
    let folder = initialised(&block);
    let mut apply = waiting(folder.command("apply -auto-approve"));
    held.lock().unwrap().refuses_writes = true;
    folder.write("go", "");
    assert_eq!(apply.wait().unwrap().code(), Some(1));
    assert!(folder.read("errored.tfstate").contains("slow"));
    held.lock().unwrap().refuses_writes = false;
    folder.run("plan -detailed-exitcode").ok().says("Recovered");
    folder.tofu("plan -detailed-exitcode").ok();
}

#[test]
fn a_state_that_someone_wrote_meanwhile_is_not_overwritten() {
    let (_server, held, block) = http_backend();
    let folder = initialised(&block);
    let mut apply = waiting(folder.command("apply -auto-approve"));
    let theirs = r#"{"version":4,"lineage":"theirs","serial":1,"resources":[]}"#;
    held.lock().unwrap().state = theirs.into();
    folder.write("go", "");
    assert_eq!(apply.wait().unwrap().code(), Some(1));
    assert_eq!(held.lock().unwrap().state, theirs);
    assert!(folder.read("errored.tfstate").contains("slow"));
}

#[test]
fn state_moves_between_backends_only_with_approval() {
    let ((_server, _, http), folder) = (http_backend(), Folder::new(RESOURCES));
    let set = |block: &str| folder.write("backend.tf", format!("terraform {{\n{block}\n}}\n"));
    folder.write("go", "");
    folder.run("apply -auto-approve").ok();
    folder.run("workspace new other").ok();
    folder.run("apply -auto-approve").ok();

    set(&kubernetes_backend("moved"));
    folder.run("init").exits(1).says("-force-copy");
    folder.run("init -force-copy").ok();
    assert_eq!(folder.run("workspace list").ok().out, folder.tofu("workspace list").ok().out);
    folder.tofu("plan -detailed-exitcode").ok();
    folder.run("workspace select default").ok();

    set(&http.replace("password = \"planted\"\n", "").replace("username = \"me\"\n", ""));
    folder.write("more.hcl", "username = \"me\"\n");
    let secrets = "-backend-config more.hcl -backend-config password=planted";
    folder.run("plan").exits(1).says("windlass init");
    folder.run(&format!("init {secrets}")).exits(1).says("-migrate-state");
    folder.run(&format!("init -force-copy {secrets}")).exits(1).says("no workspaces");
    let without_workspace = initialised(&kubernetes_backend("moved"));
    without_workspace.run("workspace delete -force other").ok();
    folder.run(&format!("init -force-copy {secrets}")).ok();
    folder.run("init").ok();
    folder.tofu("plan -detailed-exitcode").ok();

    set("");
    folder.run("plan").exits(1).says("windlass init");
    folder.run("init -force-copy").ok();
    folder.run("plan -detailed-exitcode").ok();
    folder.tofu("plan -detailed-exitcode").ok();
}

#[test]
fn another_configuration_reads_the_outputs() {
    let block = kubernetes_backend("outputs");
    let producer = initialised(&block);
    producer.write("main.tf", r#"output "made" { value = { port = 80 } }"#);
    let settings = block.trim_start_matches("backend \"kubernetes\"");
    let reader = Folder::new(&format!(
        "data \"terraform_remote_state\" \"other\" {{\nbackend = \"kubernetes\"\nconfig = {settings}\n\
         defaults = {{ made = 0, spare = true }}\n}}\noutput \"all\" {{ value = data.terraform_remote_state.other }}"
    ));
    reader.run("plan").exits(1).says("Unable to find remote state");
    producer.run("apply -auto-approve").ok();
    reader.run("apply -auto-approve").ok();
    let outputs = reader.run("output -json all").json()["outputs"].take();
    assert_eq!(outputs, serde_json::json!({"made": {"port": 80}, "spare": true}));
    reader.tofu("plan -detailed-exitcode").ok();
}
