#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use windlass_fetch::{Cache, Client, Credentials, Error, Request, Validators, unpack};

const HELLO_SHA256: &str = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824";

/// Serves `answers` in order, one a connection. Gives its address and the requests it has seen.
fn serve(answers: Vec<String>) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    std::thread::spawn(move || {
        for answer in answers {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            log.lock()
                .unwrap()
                .push(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
            stream.write_all(answer.as_bytes()).unwrap();
        }
    });
    (url, seen)
}

fn answer(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

#[tokio::test]
async fn credentials_follow_redirects_only_on_their_own_host() {
    let (other, other_seen) = serve(vec![answer("200 OK", "hello")]);
    let (own, own_seen) = serve(vec![
        answer("302 Found\r\nlocation: /moved", ""),
        answer(&format!("302 Found\r\nlocation: {other}/file"), ""),
    ]);
    let request =
        Request::new(&own).unwrap().credentials(&own.parse().unwrap(), Credentials::Bearer("t0".into()));
    assert_eq!(Client::default().get(&request).await.unwrap(), b"hello");
    assert!(own_seen.lock().unwrap().iter().all(|seen| seen.contains("authorization: Bearer t0")));
    assert!(!other_seen.lock().unwrap()[0].contains("authorization"));
}

#[tokio::test]
async fn a_download_survives_a_busy_server_and_a_cut_connection() {
    let cut = "HTTP/1.1 200 OK\r\ncontent-length: 50\r\n\r\na longer beginning".to_owned();
    let (url, _) = serve(vec![answer("503 Busy\r\nretry-after: 0", ""), cut, answer("200 OK", "hello")]);
    let folder = tempfile::tempdir().unwrap();
    let (path, mut received) = (folder.path().join("file"), 0);
    let request = Request::new(&url).unwrap();
    Client::default().download(&request, &path, Some(HELLO_SHA256), |p| received = p.received).await.unwrap();
    assert_eq!((std::fs::read(path).unwrap().as_slice(), received), (&b"hello"[..], 5));
}

#[tokio::test]
async fn a_wrong_checksum_leaves_no_file() {
    let (url, _) = serve(vec![answer("200 OK", "other")]);
    let folder = tempfile::tempdir().unwrap();
    let (request, path) = (Request::new(&url).unwrap(), folder.path().join("file"));
    let result = Client::default().download(&request, &path, Some(HELLO_SHA256), |_| {}).await;
    assert!(matches!(result, Err(Error::Checksum { .. })));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn errors_hide_secrets_in_the_address_and_limits_hold() {
    let (url, _) = serve(vec![answer("404 Not Found", ""), answer("200 OK", "hello")]);
    let request = Request::new(&format!("{}/x?key=secret", url.replace("//", "//me:secret@"))).unwrap();
    let error = Client::default().get(&request).await.unwrap_err();
    assert_eq!(error.to_string(), format!("{url}/x answered 404 Not Found"));
    assert!(matches!(Client::default().get(&request.limit(4)).await, Err(Error::TooLarge { .. })));
}

#[tokio::test]
async fn an_unchanged_answer_is_not_fetched_again() {
    let (url, seen) = serve(vec![answer("200 OK\r\netag: \"v1\"", "hello"), answer("304 Not Modified", "")]);
    let (client, request) = (Client::default(), Request::new(&url).unwrap());
    let first = client.get_if_changed(&request, &Validators::default()).await.unwrap().unwrap();
    assert!(client.get_if_changed(&request, &first.validators).await.unwrap().is_none());
    assert!(seen.lock().unwrap()[1].contains("if-none-match: \"v1\""));
}

#[tokio::test]
async fn a_cache_folder_is_filled_once_and_never_half() {
    let root = tempfile::tempdir().unwrap();
    let (cache, fills) = (Cache::at(root.path()), &AtomicUsize::new(0));
    let failing = |folder: PathBuf| async move {
        std::fs::write(folder.join("half"), "").unwrap();
        Err(Error::NoCacheFolder)
    };
    assert!(cache.folder("area", "key", failing).await.is_err());
    let fill = |folder: PathBuf| async move {
        fills.fetch_add(1, Ordering::Relaxed);
        tokio::fs::write(folder.join("whole"), "").await.unwrap();
        Ok::<(), Error>(())
    };
    let (a, b) = tokio::join!(cache.folder("area", "key", fill), cache.folder("area", "key", fill));
    let folder = a.unwrap();
    assert_eq!(folder, b.unwrap());
    assert_eq!(fills.load(Ordering::Relaxed), 1);
    assert!(folder.join("whole").exists() && !folder.join("half").exists());
}

fn tar_of(name: &str, kind: tar::EntryType, content: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(content.len() as u64);
    header.set_cksum();
    let mut builder = tar::Builder::new(Vec::new());
    builder.append(&header, content).unwrap();
    builder.into_inner().unwrap()
}

#[test]
fn unpacking_stays_inside_the_folder_and_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let unpack = |name, kind, content: &[u8]| {
        unpack::tar_into(tar_of(name, kind, content).as_slice(), folder.path(), 1000, |_| true)
    };
    let file = tar::EntryType::Regular;
    assert!(matches!(unpack("a/../../b", file, b""), Err(Error::UnsafeEntry(_))));
    assert!(matches!(unpack("/b", file, b""), Err(Error::UnsafeEntry(_))));
    assert!(matches!(unpack("b", file, &[0; 1001]), Err(Error::ArchiveTooLarge(1000))));
    unpack("link", tar::EntryType::Symlink, b"").unwrap();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    unpack("./a/b", file, b"hello").unwrap();
    assert_eq!(std::fs::read(folder.path().join("a/b")).unwrap(), b"hello");
}
