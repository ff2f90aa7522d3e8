//! Remote state, shared with `tofu`.

mod clouds;
mod kills;
mod places;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value as Json;

use self::places::Place;
use crate::harness::Folder;

/// The last resource's provisioner waits until the file `go` exists, or its folder is gone.
const RESOURCES: &str = r#"
resource "terraform_data" "quick" { count = 5 }
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "while [ -f main.tf ] && [ ! -f go ]; do sleep 0.1; done" }
}
"#;

/// An apply that has reported `count` resources complete, and now waits.
fn waiting(mut apply: std::process::Command, count: usize) -> Child {
    let mut apply = apply.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(apply.stdout.take().unwrap()).lines().map_while(Result::ok);
    let is_awaited =
        |line: &String| line.contains("slow: Provisioning") || line.contains("Creation complete");
    assert!(lines.by_ref().filter(is_awaited).nth(count).is_some());
    std::thread::spawn(move || lines.count());
    apply
}

fn kill(mut run: Child) {
    run.kill().unwrap();
    run.wait().unwrap();
}

fn shared_with_tofu(place: &Place) {
    let (ours, theirs) = (place.folder(RESOURCES), place.folder(RESOURCES));
    ours.run("plan").exits(1).says("windlass init");
    ours.run("init").ok().hides("planted");
    theirs.tofu("init").ok();
    let record = |folder: &Folder| {
        serde_json::from_str::<Json>(&folder.read(".terraform/terraform.tfstate")).unwrap()["backend"].take()
    };
    assert_eq!(record(&ours), record(&theirs));

    // Our run is killed and its folder lost. Its lock holds while it lives, and not after.
    let apply = waiting(ours.command("apply -auto-approve"), 5);
    theirs.tofu("plan").exits(1).says("Error acquiring the state lock");
    theirs.run("plan").exits(1).says("Another run holds the lock");
    kill(apply);
    drop(ours);
    assert_eq!(theirs.tofu("state list terraform_data.quick").ok().out.lines().count(), 5);
    theirs.write("go", "");
    theirs.run("apply -auto-approve").ok().says("1 added");
    theirs.tofu("plan -detailed-exitcode").ok();

    let (ours, theirs) = (place.initialised(RESOURCES), place.initialised(RESOURCES));
    let replace = "apply -auto-approve -replace terraform_data.slow";
    let apply = waiting(theirs.tofu_command(replace), 0);
    let refusal = ours.run("plan").exits(1).says("Another run holds the lock").err;
    kill(apply);
    if !place.block.contains("\"pg\"") {
        // Nothing proves that a colleague's `tofu` is dead. Each engine can remove the other's lock.
        let id =
            |text: &str| text.split_whitespace().skip_while(|word| *word != "ID:").nth(1).unwrap().to_owned();
        ours.run("plan").exits(1).says("OperationTypeApply");
        ours.run(&format!("force-unlock {}", id(&refusal))).exits(1).says("use -force");
        ours.run(&format!("force-unlock -force {}", id(&refusal))).ok();
        kill(waiting(ours.command(replace), 0));
        theirs.tofu(&format!("force-unlock -force {}", id(&theirs.tofu("plan").exits(1).err))).ok();
    }
    ours.run("destroy -auto-approve").ok();
    theirs.tofu("plan").ok().says("6 to add");

    if !place.block.contains("\"http\"") {
        ours.run("workspace new ours").ok();
        theirs.tofu("workspace new theirs").ok();
        theirs.tofu("workspace select ours").ok();
        assert_eq!(ours.run("workspace list").ok().out, "  default\n* ours\n  theirs\n\n");
        ours.run("workspace delete theirs").ok();
        assert_eq!(theirs.tofu("workspace list").ok().out, "  default\n* ours\n\n");
    }
}

fn eight_runs_that_find_a_dead_lock_make_everything_once(place: &Place) {
    let killed = place.initialised(RESOURCES);
    kill(waiting(killed.command("apply -auto-approve"), 5));
    let race = || {
        let folder = place.initialised(RESOURCES);
        folder.write("go", "");
        folder.run("apply -auto-approve -lock-timeout 5m").ok().out.matches("Creation complete").count()
    };
    let made = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|it| it.join().unwrap()));
    assert_eq!(made.iter().sum::<usize>(), 1);
}

macro_rules! on_each {
    ($($store:ident: $place:expr,)+) => {$(
        mod $store {
            use super::*;

            fn place(test: &str) -> Place {
                let make: fn(&str) -> Place = $place;
                make(&format!("{test}-{}", stringify!($store).replace('_', "-")))
            }

            #[test]
            fn state_and_locks_are_shared_with_tofu() {
                shared_with_tofu(&place("shared"));
            }

            #[test]
            fn racing_applies_never_interleave() {
                eight_runs_that_find_a_dead_lock_make_everything_once(&place("racing"));
            }
        }
    )+};
}

on_each! {
    http: |_| places::http().0,
    kubernetes: places::kubernetes,
    pg: places::pg,
    s3_with_lock_file: |name| places::s3(name, "use_lockfile = true"),
    s3_with_table: |name| places::s3(name, places::TABLE),
    s3_with_both: |name| places::s3(name, &format!("use_lockfile = true\n{}", places::TABLE)),
    gcs: |_| places::gcs("access_token = \"planted\""),
    azurerm: |name| places::azurerm(name, &format!("access_key = {:?}", windlass_testkit::stores::AZURE_KEY)),
}

#[test]
fn a_store_that_fails_midway_loses_nothing() {
    let (place, held) = places::http();
    let folder = place.initialised(RESOURCES);
    let mut apply = waiting(folder.command("apply -auto-approve"), 5);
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
    let (place, held) = places::http();
    let folder = place.initialised(r#"resource "terraform_data" "earlier" {}"#);
    folder.run("apply -auto-approve").ok();
    folder.write("main.tf", RESOURCES);
    let mut apply = waiting(folder.command("apply -auto-approve"), 5);
    let mut theirs: Json = serde_json::from_str(&held.lock().unwrap().state).unwrap();
    theirs["serial"] = 50.into();
    let theirs = theirs.to_string();
    held.lock().unwrap().state.clone_from(&theirs);
    folder.write("go", "");
    assert_eq!(apply.wait().unwrap().code(), Some(1));
    assert!(folder.read("errored.tfstate").contains("slow"));
    folder.run("state push errored.tfstate").exits(1).says("use -force");
    assert_eq!(held.lock().unwrap().state, theirs);
}

#[test]
fn a_journal_belongs_to_its_backend_and_a_backup_stays_out_of_the_sources() {
    let ((development, held), (production, _)) = (places::http(), places::http());
    let folder = development.initialised(RESOURCES);
    let switch_to = |place: &Place| {
        folder.write("backend.tf", format!("terraform {{\n{}\n}}\n", place.block));
        folder.run(r#"init -reconfigure '-backend-config=headers={Team="b"}'"#).ok();
    };
    let mut apply = waiting(folder.command("apply -auto-approve"), 5);
    held.lock().unwrap().refuses_writes = true;
    folder.write("go", "");
    apply.wait().unwrap();
    held.lock().unwrap().refuses_writes = false;
    switch_to(&production);
    folder.run("plan").ok().hides("Warning");
    switch_to(&development);
    folder.run("plan -detailed-exitcode").ok();

    folder.run("taint terraform_data.slow").ok();
    let backups = |place| {
        let names = std::fs::read_dir(folder.path(place)).unwrap().map(|it| it.unwrap().path());
        names.filter(|path| path.extension().is_some_and(|it| it == "backup")).count()
    };
    assert_eq!((backups(""), backups(".terraform")), (0, 1));
}

#[test]
fn doubtful_settings_and_answers_are_errors() {
    let place = Place {
        block: "backend \"s3\" {\nbucket = \"b\"\nkey = \"k\"\nregion = \"us-east-1\"\naccess_key = \"a\"\n}"
            .into(),
        ..Place::default()
    };
    place.folder(RESOURCES).run("init").exits(1).says("go together").says("on backend.tf line 2");

    let place = places::gcs("access_token = \"planted\"");
    let folder = place.initialised(RESOURCES);
    place.server.as_ref().unwrap().handle("*", |_| windlass_testkit::web::Response::status(404));
    folder.run("plan -lock=false").exits(1).says("404");
}

#[test]
fn state_moves_between_backends_only_with_approval() {
    let (place, folder) = (places::http().0, Folder::new(RESOURCES));
    let http = &place.block;
    let set = |block: &str| folder.write("backend.tf", format!("terraform {{\n{block}\n}}\n"));
    folder.write("go", "");
    folder.run("apply -auto-approve").ok();
    folder.run("workspace new other").ok();
    folder.run("apply -auto-approve").ok();

    set(&places::kubernetes("moved").block);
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
    let without_workspace = places::kubernetes("moved").initialised(RESOURCES);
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
    let place = places::kubernetes("outputs");
    let producer = place.initialised(r#"output "made" { value = { port = 80 } }"#);
    let settings = place.block.trim_start_matches("backend \"kubernetes\"");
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
