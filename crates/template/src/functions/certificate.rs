//! Private keys and X.509 certificates, in the PEM forms that Sprig writes.

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, PublicKeyData, SanType,
};
use x509_parser::asn1_rs::{Any, FromDer};
use x509_parser::certificate::X509Certificate;

use super::encoding::decode_base64;
use crate::error::{Result, bail};
use crate::function::{Argument, FromArgument};
use crate::{Error, Executor, Field, Generator, Library, List, Record, Str, Value, limits};

const TYPE_NAME: &str = "sprig.certificate";

/// A certificate and its key, both PEM.
struct Bundle {
    certificate: String,
    key: String,
}

struct Subject {
    name: String,
    /// IP addresses, and DNS names.
    aliases: Option<(List, List)>,
    days: i64,
}

pub(super) fn install(library: &mut Library) {
    fn authority(name: String, days: i64) -> Subject {
        Subject { name, aliases: None, days }
    }
    fn leaf(name: String, addresses: List, hosts: List, days: i64) -> Subject {
        Subject { name, aliases: Some((addresses, hosts)), days }
    }
    library.add("genPrivateKey", generate_key);
    library.add("buildCustomCert", import);
    library.add("genCA", |executor: &mut Executor, name, days| {
        issue(executor.generator.on_behalf_of("genCA"), authority(name, days), None, None)
    });
    library.add("genCAWithKey", |executor: &mut Executor, name, days, key| {
        issue(executor.generator.on_behalf_of("genCAWithKey"), authority(name, days), Some(key), None)
    });
    library.add("genSelfSignedCert", |executor: &mut Executor, name, addresses, hosts, days| {
        issue(
            executor.generator.on_behalf_of("genSelfSignedCert"),
            leaf(name, addresses, hosts, days),
            None,
            None,
        )
    });
    library.add("genSelfSignedCertWithKey", |executor: &mut Executor, name, addresses, hosts, days, key| {
        issue(
            executor.generator.on_behalf_of("genSelfSignedCertWithKey"),
            leaf(name, addresses, hosts, days),
            Some(key),
            None,
        )
    });
    library.add("genSignedCert", |executor: &mut Executor, name, addresses, hosts, days, signer| {
        issue(
            executor.generator.on_behalf_of("genSignedCert"),
            leaf(name, addresses, hosts, days),
            None,
            Some(signer),
        )
    });
    library.add(
        "genSignedCertWithKey",
        |executor: &mut Executor, name, addresses, hosts, days, signer, key| {
            issue(
                executor.generator.on_behalf_of("genSignedCertWithKey"),
                leaf(name, addresses, hosts, days),
                Some(key),
                Some(signer),
            )
        },
    );
}

impl From<Bundle> for Value {
    fn from(bundle: Bundle) -> Self {
        Record {
            type_name: TYPE_NAME,
            fields: vec![Field::new("Cert", bundle.certificate), Field::new("Key", bundle.key)],
        }
        .into()
    }
}

impl FromArgument for Bundle {
    fn from_argument(argument: Argument) -> Result<Self> {
        let record: Record = argument.into_object(TYPE_NAME)?;
        match record.fields.as_slice() {
            [Field { value: Value::Str(certificate), .. }, Field { value: Value::Str(key), .. }]
                if record.type_name == TYPE_NAME =>
            {
                Ok(Self { certificate: certificate.to_string(), key: key.to_string() })
            }
            _ => Err(Argument::Value(record.into()).mismatch(TYPE_NAME)),
        }
    }
}

fn generate_key(executor: &mut Executor, kind: String) -> Result<String> {
    let is_rsa = matches!(kind.as_str(), "" | "rsa");
    if is_rsa { limits::LONG_KEYS } else { limits::CERTIFICATES }.spend()?;
    let generator = executor.generator.on_behalf_of("genPrivateKey");
    let key = match kind.as_str() {
        _ if is_rsa && !generator.is_rehearsal() => KeyPair::try_from(generator.rsa_key(4096)?),
        "" | "rsa" | "ecdsa" => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
        "ed25519" => {
            let key = aws_lc_rs::signature::Ed25519KeyPair::generate().and_then(|key| key.to_pkcs8v1());
            return Ok(to_pem("PRIVATE KEY", key.map_err(Error::new)?.as_ref()));
        }
        "dsa" => bail!("DSA keys are not implemented; use \"rsa\", \"ecdsa\" or \"ed25519\""),
        _ => return Ok(format!("Unknown type {kind}")),
    };
    key_to_pem(&key.map_err(Error::new)?)
}

fn import(certificate: Str, key: Str) -> Result<Bundle> {
    let decode = |text: &[u8], what| match decode_base64(text) {
        Ok(decoded) => Ok(String::from_utf8_lossy(&decoded).into_owned()),
        Err(_) => bail!("unable to decode base64 {what}"),
    };
    let bundle =
        Bundle { certificate: decode(&certificate, "certificate")?, key: decode(&key, "private key")? };
    parse_certificate(&from_pem(&bundle.certificate)?)?;
    parse_key(&bundle.key)?;
    Ok(bundle)
}

fn issue(
    generator: &mut Generator,
    subject: Subject,
    key: Option<String>,
    signer: Option<Bundle>,
) -> Result<Bundle> {
    limits::CERTIFICATES.spend()?;
    let mut parameters = parameters(generator, subject)?;
    let key = match key {
        Some(text) => parse_key(&text)?,
        None if generator.is_rehearsal() => {
            KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(Error::new)?
        }
        None => KeyPair::try_from(generator.rsa_key(2048)?).map_err(Error::new)?,
    };
    let certificate = match signer {
        None => parameters.self_signed(&key).map_err(Error::new)?,
        Some(signer) => sign(&mut parameters, &key, &signer)?,
    };
    Ok(Bundle { certificate: to_pem("CERTIFICATE", certificate.der()), key: key_to_pem(&key)? })
}

fn sign(parameters: &mut CertificateParams, key: &KeyPair, signer: &Bundle) -> Result<rcgen::Certificate> {
    let (signer_der, signer_key) = (from_pem(&signer.certificate)?, parse_key(&signer.key)?);
    let authority = parse_certificate(&signer_der)?;
    if *authority.public_key().subject_public_key.data != *signer_key.der_bytes() {
        bail!("the key of the certificate authority does not match its certificate");
    }
    let has_identifier =
        authority.get_extension_unique(&x509_parser::oid_registry::OID_X509_EXT_SUBJECT_KEY_IDENTIFIER);
    parameters.use_authority_key_identifier_extension = has_identifier.is_ok_and(|found| found.is_some());
    let issuer = Issuer::from_ca_cert_der(&signer_der.as_slice().into(), signer_key).map_err(Error::new)?;
    let certificate = parameters.signed_by(key, &issuer).map_err(Error::new)?;
    // Clients match these byte for byte, and rcgen keeps only one of each attribute.
    if parse_certificate(certificate.der())?.issuer().as_raw() != authority.subject().as_raw() {
        bail!(
            "signing with an authority whose name repeats an attribute, such as OU or DC, is not implemented"
        );
    }
    Ok(certificate)
}

fn parameters(generator: &mut Generator, subject: Subject) -> Result<CertificateParams> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name = DistinguishedName::new();
    if !subject.name.is_empty() {
        parameters.distinguished_name.push(DnType::CommonName, subject.name);
    }
    parameters.serial_number = Some(generator.bytes::<16>()?.to_vec().into());
    let now = generator.now().as_second();
    let at =
        |second| time::OffsetDateTime::from_unix_timestamp(second).ok().filter(|time| time.year() >= 1950);
    let (Some(start), Some(end)) = (at(now), at(now.saturating_add(subject.days.saturating_mul(86_400))))
    else {
        bail!("a certificate cannot be valid for {} days", subject.days);
    };
    (parameters.not_before, parameters.not_after) = (start, end);
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyEncipherment];
    parameters.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    let Some((addresses, hosts)) = subject.aliases else {
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
        return Ok(parameters);
    };
    parameters.is_ca = IsCa::ExplicitNoCa;
    let text = |value: &Value| match value {
        Value::Str(text) => Ok(text.to_string()),
        other => bail!("a name or address in a certificate must be a string, not {}", other.type_name()),
    };
    for host in hosts.iter() {
        parameters.subject_alt_names.push(SanType::DnsName(text(host)?.try_into().map_err(Error::new)?));
    }
    for address in addresses.iter() {
        let address = text(address)?;
        let Ok(parsed) = address.parse::<std::net::IpAddr>() else { bail!("error parsing ip: {address}") };
        parameters.subject_alt_names.push(SanType::IpAddress(parsed.to_canonical()));
    }
    Ok(parameters)
}

fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(
        &pem::Pem::new(label, der),
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    )
}

fn from_pem(text: &str) -> Result<Vec<u8>> {
    pem::parse(text).map(pem::Pem::into_contents).map_err(|_| Error::new("no PEM data in input"))
}

fn parse_certificate(der: &[u8]) -> Result<X509Certificate<'_>> {
    X509Certificate::from_der(der)
        .map(|(_, parsed)| parsed)
        .map_err(|error| Error::new(format!("error parsing certificate: {error}")))
}

fn parse_key(text: &str) -> Result<KeyPair> {
    KeyPair::try_from(from_pem(text)?).map_err(|_| {
        Error::new("error parsing private key: it must be RSA of 2048 bits or more, ECDSA or Ed25519")
    })
}

/// RSA as PKCS #1, ECDSA as SEC 1, and Ed25519 as PKCS #8.
fn key_to_pem(key: &KeyPair) -> Result<String> {
    use aws_lc_rs::encoding::AsDer;
    use aws_lc_rs::signature::{self, EcdsaKeyPair};

    let der = key.serialized_der();
    let curves = [
        &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
        &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
        &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
    ];
    if let Some(key) =
        curves.into_iter().find_map(|curve| EcdsaKeyPair::from_private_key_der(curve, der).ok())
    {
        return Ok(to_pem("EC PRIVATE KEY", key.private_key().as_der().map_err(Error::new)?.as_ref()));
    }
    if key.algorithm() == &rcgen::PKCS_ED25519 {
        return Ok(to_pem("PRIVATE KEY", der));
    }
    // PKCS #8 is a version, an algorithm and the PKCS #1 form; that has a number where the algorithm would be.
    let wrapped = || {
        let (_, outer) = Any::from_der(der).ok()?;
        let (rest, _version) = Any::from_der(outer.data).ok()?;
        let (rest, algorithm) = Any::from_der(rest).ok()?;
        algorithm.header.is_constructed().then_some(Any::from_der(rest).ok()?.1.data)
    };
    Ok(to_pem("RSA PRIVATE KEY", wrapped().unwrap_or(der)))
}
