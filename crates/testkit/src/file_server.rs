use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use base64::prelude::{BASE64_STANDARD, Engine};

/// Serves a folder over HTTP on loopback until it is dropped.
pub struct FileServer {
    address: SocketAddr,
    site: Option<Arc<Site>>,
}

struct Site {
    root: PathBuf,
    authorization: Option<String>,
    requests: Mutex<Vec<String>>,
}

impl FileServer {
    pub fn start(root: &Path) -> Self {
        Self::listen(root, None)
    }

    /// Answers 401 to requests without these credentials.
    pub fn with_basic_auth(root: &Path, username: &str, password: &str) -> Self {
        Self::listen(
            root,
            Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))),
        )
    }

    /// With no slash at the end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The paths asked for so far.
    pub fn requests(&self) -> Vec<String> {
        self.site
            .iter()
            .flat_map(|site| site.requests.lock().expect("no panic holds the lock").clone())
            .collect()
    }

    fn listen(root: &Path, authorization: Option<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let address = listener.local_addr().expect("a bound address");
        let site = Arc::new(Site { root: root.to_owned(), authorization, requests: Mutex::default() });
        let weak: Weak<Site> = Arc::downgrade(&site);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(site) = weak.upgrade() else { break };
                std::thread::spawn(move || site.answer(stream));
            }
        });
        Self { address, site: Some(site) }
    }
}

impl Drop for FileServer {
    fn drop(&mut self) {
        self.site = None;
        // Wakes the listener, which finds the site gone.
        let _ = TcpStream::connect(self.address);
    }
}

impl Site {
    fn answer(&self, mut stream: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
        self.requests.lock().expect("no panic holds the lock").push(path.to_owned());

        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        let sent =
            headers.find(|(name, _)| name.eq_ignore_ascii_case("authorization")).map(|(_, value)| value);
        let (status, body) = match std::fs::read(self.root.join(path.trim_start_matches('/'))) {
            _ if self.authorization.as_deref().is_some_and(|needed| sent != Some(needed)) => {
                ("401 Unauthorized", Vec::new())
            }
            Ok(body) if !path.contains("..") => ("200 OK", body),
            _ => ("404 Not Found", Vec::new()),
        };
        write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len())?;
        stream.write_all(&body)
    }
}
