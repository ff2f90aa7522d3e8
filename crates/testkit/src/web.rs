//! A loopback server whose answers a test sets: a stand-in for registries and other web services.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::stores::{AZURE_ACCOUNT, AZURE_SUFFIX};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Request {
    /// A field of the query, decoded.
    pub fn field(&self, name: &str) -> Option<String> {
        let value = self.query.split('&').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))?;
        Some(windlass_fetch::percent_decode(value))
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

impl Response {
    pub fn status(status: u16) -> Self {
        Self { status, headers: String::new(), body: Vec::new() }
    }

    pub fn bytes(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    pub fn json(document: serde_json::Value) -> Self {
        Self::bytes(document.to_string()).header("content-type", "application/json")
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }
}

type Handler = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct Site {
    routes: HashMap<String, Handler>,
    requests: Vec<Request>,
}

/// Speaks HTTP and HTTPS on one port until it is dropped. A path without an answer gets that of `*`, or 404.
pub struct Server {
    address: SocketAddr,
    site: Arc<Mutex<Site>>,
}

/// The authority's certificate in PEM, and the settings and PEM files of a server that it vouches for.
static TLS: LazyLock<(String, Arc<ServerConfig>, [String; 2])> = LazyLock::new(|| {
    let make = || -> Result<_, Box<dyn std::error::Error>> {
        let (mut authority, authority_key) = (CertificateParams::default(), KeyPair::generate()?);
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let (pem, key) = (authority.self_signed(&authority_key)?.pem(), KeyPair::generate()?);
        let names = CertificateParams::new([
            "127.0.0.1".into(),
            "localhost".into(),
            format!("{AZURE_ACCOUNT}.blob.{AZURE_SUFFIX}"),
        ])?;
        let certificate = names.signed_by(&key, &Issuer::new(authority, authority_key))?;
        let files = [certificate.pem(), key.serialize_pem()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let settings =
            ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_single_cert(vec![certificate.into()], key)?;
        Ok((pem, Arc::new(settings), files))
    };
    make().expect("certificates can be made")
});

/// The content for `SSL_CERT_FILE` that makes a program trust every [`Server`].
pub fn authority() -> &'static str {
    &TLS.0
}

/// A server's certificate and key.
pub(crate) fn identity() -> [&'static str; 2] {
    TLS.2.each_ref().map(String::as_str)
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let server = Self { address: listener.local_addr().expect("a bound address"), site: Arc::default() };
        let site = Arc::downgrade(&server.site);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(site) = site.upgrade() else { break };
                std::thread::spawn(move || serve(stream, &site));
            }
        });
        server
    }

    /// `127.0.0.1:PORT`
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    pub fn set(&self, path: &str, response: Response) {
        self.handle(path, move |_| response.clone());
    }

    pub fn handle(&self, path: &str, handler: impl Fn(&Request) -> Response + Send + Sync + 'static) {
        lock(&self.site).routes.insert(path.into(), Arc::new(handler));
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut lock(&self.site).requests)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.site = Arc::default();
        // Wakes the listener, which finds the site gone.
        let _ = TcpStream::connect(self.address);
    }
}

fn lock(site: &Mutex<Site>) -> MutexGuard<'_, Site> {
    site.lock().expect("no panic holds the lock")
}

fn serve(stream: TcpStream, site: &Mutex<Site>) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 0x16;
    let mut first = [0];
    stream.set_nodelay(true)?;
    stream.peek(&mut first)?;
    if first != [TLS_HANDSHAKE] {
        return answer(stream, site);
    }
    answer(StreamOwned::new(ServerConnection::new(TLS.1.clone()).map_err(io::Error::other)?, stream), site)
}

fn answer(stream: impl Read + Write, site: &Mutex<Site>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head: Vec<_> =
        (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.iter().take(1).flat_map(|line| line.split(' '));
    let Some((method, target)) = words.next().zip(words.next()) else { return Ok(()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let mut request = Request {
        method: method.into(),
        path: path.into(),
        query: query.into(),
        headers,
        body: String::new(),
    };
    (&mut stream)
        .take(request.header("content-length").parse().unwrap_or(0))
        .read_to_string(&mut request.body)?;
    while request.header("transfer-encoding") == "chunked" {
        let mut line = String::new();
        stream.read_line(&mut line)?;
        let Ok(length @ 1..) = u64::from_str_radix(line.trim(), 16) else { break };
        (&mut stream).take(length).read_to_string(&mut request.body)?;
        stream.read_line(&mut line)?;
    }

    let handler = lock(site).routes.get(path).cloned();
    let handler = handler.or_else(|| lock(site).routes.get("*").cloned());
    let Response { status, headers, body } =
        handler.map_or(Response::status(404), |handler| handler(&request));
    lock(site).requests.push(request);
    let head = format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
        body.len()
    );
    stream.get_mut().write_all(head.as_bytes())?;
    stream.get_mut().write_all(if method == "HEAD" { &[] } else { &body })?;
    stream.get_mut().flush()
}
