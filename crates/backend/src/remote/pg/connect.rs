//! Connecting to PostgreSQL, with as much trust as `sslmode` asks for.

use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::failure;
use super::options::Options;
use crate::Error;
use crate::settings::invalid;

pub async fn connect(options: &Options) -> Result<Client, Error> {
    let [host, port, database, user] = options.place();
    let usual_mode = if host.starts_with('/') { "disable" } else { "verify-full" };
    let mode = options.get("sslmode").unwrap_or(usual_mode);
    let seconds = options.get("connect_timeout").and_then(|it| it.parse().ok()).filter(|it| *it > 0);
    let mut config = Config::new();
    config
        .host(host)
        .port(port.parse().map_err(|_| invalid("port", "a number up to 65535"))?)
        .dbname(database)
        .user(user);
    config.application_name(options.get("application_name").unwrap_or_default());
    // The lock lasts as long as the connection, which no firewall should take for idle.
    config
        .connect_timeout(Duration::from_secs(seconds.unwrap_or(30)))
        .keepalives_idle(Duration::from_secs(30));
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err(invalid("sslmode", "disable, prefer, require, verify-ca or verify-full")),
    });
    if let Some(password) = options.password() {
        config.password(password);
    }
    if let extra @ [_, ..] = options.server_options().as_bytes() {
        config.options(String::from_utf8_lossy(extra));
    }
    let tls = tls(options, mode).map_err(|cause| Error::other(format!("a TLS file is unusable: {cause}")))?;
    let (client, connection) = config.connect(MakeRustlsConnect::new(tls)).await.map_err(|error| {
        let is_unasked = options.get("sslmode").is_none() && error.to_string().contains("TLS");
        let remedy =
            ". Name the server's authority in sslrootcert, or set sslmode: require trusts any certificate";
        Error::other(format!("{}{}", failure(error), if is_unasked { remedy } else { "" }))
    })?;
    tokio::spawn(connection);
    Ok(client)
}

fn tls(options: &Options, mode: &str) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    let certificates = |path| CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>();
    let authorities = match options.file("sslrootcert", ".postgresql/root.crt") {
        _ if matches!(mode, "disable" | "allow" | "prefer") => None,
        Some(path) if path.as_os_str() != "system" => Some(certificates(path)?),
        None if mode == "require" => None,
        _ => Some(rustls_native_certs::load_native_certs().certs),
    };
    let roots = authorities.map(|found| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found);
        roots
    });
    let provider = crypto::aws_lc_rs::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Trust {
            roots,
            checks_name: mode == "verify-full",
            algorithms,
        }));
    let identity = options.file("sslcert", ".postgresql/postgresql.crt");
    Ok(match identity.zip(options.file("sslkey", ".postgresql/postgresql.key")) {
        Some((chain, key)) => {
            builder.with_client_auth_cert(certificates(chain)?, PrivateKeyDer::from_pem_file(key)?)?
        }
        None => builder.with_no_client_auth(),
    })
}

#[derive(Debug)]
struct Trust {
    /// Without any, every certificate passes.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        others: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&own, roots, others, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
