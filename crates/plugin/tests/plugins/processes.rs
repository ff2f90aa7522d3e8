//! How plugins start and end, and the schema cache.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;
use windlass_fetch::Cache;
use windlass_plugin::wait_for_exits;
use windlass_testkit::plugins::{EXTERNAL, RANDOM, TIME};

use super::*;

/// Runs a shell command as a child of the plugin.
async fn run(external: &dyn Provider, script: &str) -> Result<Value, Problems> {
    let given = json!({"program": ["sh", "-c", script]}).to_string();
    external
        .read_data(&Call::detached(), "external", &block(external, Mode::Data, "external", &given).await)
        .await
}

async fn process_folder(external: &dyn Provider) -> std::path::PathBuf {
    let read = run(external, r#"printf '{"pid":"%s"}' $PPID"#).await.unwrap();
    format!("/proc/{}", read.attr("result").attr("pid").as_str().unwrap()).into()
}

async fn until(is_so: impl Fn() -> bool) {
    let waiting = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting).await.unwrap();
}

#[tokio::test]
async fn a_crash_shows_its_stack_trace() {
    let external = started(EXTERNAL).await;
    let crash = run(&*external, "kill -ABRT $PPID; sleep 1").await.unwrap_err().0.remove(0);
    assert_eq!(crash.summary, "Plugin crashed");
    assert!(
        crash.detail.contains("ReadDataSource") && crash.detail.contains("goroutine "),
        "{}",
        crash.detail
    );
    assert_eq!(run(&*external, "true").await.unwrap_err().0[0].summary, "Plugin crashed");
}

#[tokio::test]
async fn a_plugin_ends_when_its_provider_is_dropped() {
    let launcher = plugins(EXTERNAL.executable(), Settings::default());
    let source = ProviderSource::implied("external");
    let (first, second) = (launcher.launch(&source).await.unwrap(), launcher.launch(&source).await.unwrap());
    let (dropped, kept) = (process_folder(&*first).await, process_folder(&*second).await);
    drop(first);
    wait_for_exits().await;
    assert!(!dropped.exists() && kept.exists());
}

#[tokio::test]
async fn cancelling_stops_an_apply() {
    let (logged, call) = (Logged::default(), Call::detached());
    let time = configured(TIME, logged.settings(), "{}").await;
    let cancel = async {
        until(|| logged.has("Calling provider defined Resource Create")).await;
        call.cancel.cancel();
    };
    let (made, ()) = tokio::join!(create(&*time, &call, "time_sleep", r#"{"create_duration":"1h"}"#), cancel);
    assert!(made.unwrap_err().problems.0[0].detail.contains("context canceled"));
}

#[tokio::test]
async fn a_program_that_is_no_plugin_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    for (at, (script, expected)) in [
        ("echo no licence >&2; exit 3", "exit status: 3. It printed:\n\nno licence"),
        ("echo hello", "it printed \"hello\""),
        ("echo '1|4|unix|/nowhere|grpc|AA'", "it speaks protocol 4"),
        ("echo '1|5|unix|/nowhere|grpc|'", "over TLS"),
    ]
    .into_iter()
    .enumerate()
    {
        // Written by another process, as a file that this one has had open may still be busy.
        let path = folder.path().join(at.to_string());
        let write = Command::new("sh")
            .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#])
            .arg(&path)
            .arg(script)
            .status();
        assert!(write.unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        let problems =
            plugins(path, Settings::default()).launch(&ProviderSource::implied("x")).await.err().unwrap();
        assert!(problems.0[0].detail.contains(expected), "{problems:?}");
    }
}

#[tokio::test]
async fn the_schema_is_asked_for_again_only_if_its_entry_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let asks = async || {
        let logged = Logged::default();
        let settings = Settings { cache: Some(Cache::at(folder.path())), ..logged.settings() };
        let random = configured(RANDOM, settings, "{}").await;
        create(&*random, &Call::detached(), "random_uuid", "{}").await.unwrap();
        logged.has("GetProviderSchema took")
    };
    assert!(asks().await);
    assert!(!asks().await);
    for entry in fs::read_dir(folder.path().join("plugin-schemas")).unwrap() {
        fs::File::options().write(true).open(entry.unwrap().path()).unwrap().set_len(1000).unwrap();
    }
    assert!(asks().await);
}

#[tokio::test]
async fn a_reattached_plugin_is_used_and_left_running() {
    let (sockets, mut command) = (tempfile::tempdir().unwrap(), Command::new(RANDOM.executable()));
    command.arg("-debug").env("TMPDIR", sockets.path()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut debugged = command.spawn().unwrap();
    let mut lines = BufReader::new(debugged.stdout.take().unwrap()).lines().map(Result::unwrap);
    let setting = lines.find(|line| line.contains("TF_REATTACH_PROVIDERS='")).unwrap();
    let reattach = setting.split('\'').nth(1).unwrap().parse().unwrap();
    let launcher = plugins("/nowhere", Settings { reattach, ..Settings::default() });
    let made = async {
        let random = launcher.launch(&ProviderSource::implied("random")).await?;
        create(&*random, &Call::detached(), "random_uuid", "{}").await
    };
    let made = made.await;
    wait_for_exits().await;
    let is_running = debugged.try_wait().unwrap().is_none();
    debugged.kill().and_then(|()| debugged.wait()).unwrap();
    assert!(is_running && made.unwrap().value.is_wholly_known());
}
