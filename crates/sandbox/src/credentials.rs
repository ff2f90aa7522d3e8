//! Fresh keys, certificates and a token for each sandbox.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair,
};
use serde_json::json;

use crate::Error;
use crate::folder::{CA_CERTIFICATE, CLIENT_CERTIFICATE, CLIENT_KEY, Folder, KUBECONFIG, RUN, TOKEN};

const ADMIN_GROUP: &str = "system:masters";

pub(crate) fn write(folder: &Folder, server: &str) -> Result<(), Error> {
    let mut authority = named("windlass sandbox", &[])?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority_key = KeyPair::generate()?;
    let authority_pem = authority.self_signed(&authority_key)?.pem();
    folder.write(CA_CERTIFICATE, &authority_pem)?;
    let issuer = Issuer::new(authority, authority_key);

    let issue = |mut params: CertificateParams, purpose, certificate_file: &str, key_file: &str| {
        params.extended_key_usages = vec![purpose];
        let key = KeyPair::generate()?;
        folder.write(certificate_file, &params.signed_by(&key, &issuer)?.pem())?;
        folder.write(key_file, &key.serialize_pem())
    };
    let serving = named("kube-apiserver", &["127.0.0.1", "localhost"])?;
    issue(
        serving,
        ExtendedKeyUsagePurpose::ServerAuth,
        &format!("{RUN}/server.crt"),
        &format!("{RUN}/server.key"),
    )?;
    let mut admin = named("admin", &[])?;
    admin.distinguished_name.push(DnType::OrganizationName, ADMIN_GROUP);
    issue(admin, ExtendedKeyUsagePurpose::ClientAuth, CLIENT_CERTIFICATE, CLIENT_KEY)?;

    let accounts = KeyPair::generate()?;
    folder.write(&format!("{RUN}/accounts.key"), &accounts.serialize_pem())?;
    folder.write(&format!("{RUN}/accounts.pub"), &accounts.public_key_pem())?;

    let token = uuid::Uuid::new_v4().simple().to_string();
    folder.write(TOKEN, &token)?;
    folder.write(&format!("{RUN}/tokens.csv"), &format!("{token},admin,1,{ADMIN_GROUP}\n"))?;

    let name = "windlass-sandbox";
    let cluster =
        json!({"server": server, "certificate-authority-data": BASE64_STANDARD.encode(authority_pem)});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    });
    folder.write(KUBECONFIG, &format!("{kubeconfig:#}\n"))
}

fn named(common_name: &str, hosts: &[&str]) -> Result<CertificateParams, Error> {
    let mut params = CertificateParams::new(hosts.iter().map(|host| (*host).to_owned()).collect::<Vec<_>>())?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}
