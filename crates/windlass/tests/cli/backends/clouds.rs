//! What is particular to each store: signing in, protection, and faults.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use windlass_fetch::Method;
use windlass_testkit::stores::{self, AZURE_ACCOUNT, AZURE_KEY};
use windlass_testkit::web::Response;

use super::places::{self, Place};

const ONE: &str = r#"resource "terraform_data" "one" {}"#;

fn changed(place: Place, from: &str, to: &str) -> Place {
    assert!(place.block.contains(from));
    Place { block: place.block.replace(from, to), ..place }
}

#[test]
fn s3_takes_a_role_and_protects_what_it_writes() {
    let role = r#"assume_role = { role_arn = "arn:aws:iam::333333333333:role/a", duration = "1h", tags = { a = "b" } }"#;
    let refused = changed(places::s3("role", role), "\"1\"", "\"333333333333\"");
    refused.folder(ONE).run("init").exits(1).says("does not allow the AWS account 333333333333");

    let place =
        places::s3("kms", "encrypt = true\nkms_key_id = \"alias/a\"\nstate_tags = { \"a b\" = \"c=d+e\" }");
    place.initialised(ONE).run("apply -auto-approve").ok();
    let get = |query| stores::moto().s3(Method::GET, &format!("states/kms/a%20b.tfstate{query}"), "");
    assert_eq!(get("").header("x-amz-server-side-encryption"), Some("aws:kms"));
    assert!(String::from_utf8_lossy(&get("?tagging").bytes).contains("<Value>c=d+e</Value>"));
}

#[test]
fn s3_refuses_a_state_that_is_not_the_one_with_the_digest() {
    let folder = places::s3("digest", places::TABLE).initialised(ONE);
    folder.run("apply -auto-approve").ok();
    stores::moto().s3(Method::PUT, "states/digest/a%20b.tfstate", r#"{"version":4}"#);
    folder.run("plan").exits(1).says("tfstate-md5");
}

#[test]
fn a_missing_bucket_is_not_an_empty_state() {
    for (place, reason) in [
        (places::s3("missing", ""), "NoSuchBucket"),
        (places::gcs("access_token = \"planted\""), "does not exist"),
        (places::azurerm("missing", &format!("access_key = {AZURE_KEY:?}")), "ContainerNotFound"),
    ] {
        changed(place, "\"states\"", "\"other\"")
            .folder(ONE)
            .run("init")
            .exits(1)
            .says(reason)
            .hides("planted");
    }
}

#[test]
fn pg_verifies_its_server_unless_told_otherwise() {
    let without_authority =
        || places::pg("tls").folder(ONE).with_env("PGSSLROOTCERT", "").with_env("SSL_CERT_FILE", "");
    without_authority().run("init").exits(1).says("sslrootcert");
    without_authority().with_env("PGSSLMODE", "require").run("init").ok();
    let place = changed(places::pg("tls"), ":planted@", "@");
    place.folder(ONE).with_env("PGPASSWORD", "wrong").run("init").exits(1).says("authentication failed");
    place.folder(ONE).with_env("PGPASSWORD", "planted").run("init").ok();
}

#[test]
fn gcs_signs_in_with_the_credentials_of_its_setting() {
    let place = places::gcs("credentials = \"user.json\"");
    let (folder, server) = (place.folder(ONE), place.server.as_ref().unwrap());
    server.set("/token", Response::json(json!({"access_token": "planted"})));
    let url = format!("http://{}/token", server.host());
    let user = json!({"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c", "token_uri": url});
    folder.write("user.json", user.to_string());
    folder.run("init").ok();
    folder.run("apply -auto-approve").ok();
}

#[test]
fn azurerm_signs_in_by_each_way() {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let claims = json!({"iss": "https://sts.windows.net/t/", "aud": "https://storage.azure.com", "iat": now, "nbf": now - 60, "exp": now + 3600});
    let token = [json!({"alg": "HS256"}), claims, json!(0)]
        .map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()))
        .join(".");
    let client = "tenant_id = \"t\"\nclient_id = \"c\"\nsubscription_id = \"s\"\nresource_group_name = \"g\"\nsnapshot = true";
    let keys = format!(
        "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/{AZURE_ACCOUNT}/listKeys"
    );
    for (name, way, proof) in [
        ("secret", "client_secret = \"planted\"", "client_secret=planted"),
        (
            "oidc",
            "use_oidc = true\noidc_token = \"planted\"\nuse_azuread_auth = true",
            "client_assertion=planted",
        ),
        (
            "pfx",
            "client_certificate_path = \"c.pfx\"\nclient_certificate_password = \"word\"",
            "client_assertion=ey",
        ),
        ("managed", "use_msi = true\nuse_azuread_auth = true", "client_id=c"),
    ] {
        let place = places::azurerm(name, &format!("{client}\n{way}"));
        let server = place.server.as_ref().unwrap();
        server.set("/t/oauth2/v2.0/token", Response::json(json!({"access_token": token})));
        server.set(&keys, Response::json(json!({"keys": [{"value": AZURE_KEY}]})));
        let endpoint = format!("http://{}/t/oauth2/v2.0/token", server.host());
        let folder = place.folder(ONE).with_env("MSI_ENDPOINT", endpoint).with_env("IDENTITY_ENDPOINT", "");
        let make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=c -keyout k.pem -out c.pem && \
                    openssl pkcs12 -export -inkey k.pem -in c.pem -passout pass:word -out c.pfx";
        std::process::Command::new("sh").args(["-c", make]).current_dir(folder.path("")).output().unwrap();
        folder.run("init").ok();
        folder.run("apply -auto-approve").ok().hides("planted");
        assert!(server.take_requests().iter().any(|it| it.body.contains(proof) || it.query.contains(proof)));
    }
}
