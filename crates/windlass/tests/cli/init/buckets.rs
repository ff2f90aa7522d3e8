//! Modules from S3 and Google Cloud Storage, and the ways to find credentials for them.

use serde_json::json;
use windlass_testkit::web::{Request, Response, Server};

use super::{called, calling, fails, folder, module, tool, zip};
use crate::harness::Folder;

fn key_id(request: &Request) -> String {
    request.header("authorization").split(['=', '/']).nth(1).unwrap_or_default().to_owned()
}

/// A service whose `/bucket/a.zip` is a module that names the key that asked for it.
fn aws() -> Server {
    let server = Server::start();
    server.handle("/bucket/a.zip", |request| Response::bytes(zip(&[("main.tf", module(&key_id(request)))])));
    server.handle("/", |request| {
        let field = |name| request.body.split('&').find_map(|it| it.strip_prefix(name)).unwrap_or_default();
        let (action, id) = (field("Action="), format!("{}{}-as-{}", key_id(request), field("WebIdentityToken="), field("RoleArn=")));
        let keys = format!("<AccessKeyId>{id}</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>");
        Response::bytes(format!("<{action}Response><{action}Result><Credentials>{keys}</Credentials></{action}Result></{action}Response>"))
    });
    server
}

#[test]
fn aws_keys_are_found_in_each_place() {
    let server = aws();
    let url = format!("http://{}", server.host());
    let guarded = |path, header: &'static str, response: Response| {
        server.handle(path, move |it| {
            if it.header(header) == "pass" { response.clone() } else { Response::status(401) }
        });
    };
    let keys = |id| json!({"AccessKeyId": id, "SecretAccessKey": "s", "Token": "t"});
    guarded("/container", "authorization", Response::json(keys("container")));
    server.set("/latest/api/token", Response::bytes("pass"));
    let roles = "/latest/meta-data/iam/security-credentials/";
    guarded(roles, "x-aws-ec2-metadata-token", Response::bytes("web"));
    guarded(
        "/latest/meta-data/iam/security-credentials/web",
        "x-aws-ec2-metadata-token",
        Response::json(keys("instance")),
    );
    let granted = json!({"roleCredentials": {"accessKeyId": "portal", "secretAccessKey": "s"}});
    guarded("/federation/credentials", "x-amz-sso_bearer_token", Response::json(granted));

    let made = |environment: &[(&str, &str)]| {
        let folder =
            folder(&calling(&[format!("s3::{url}/bucket/a.zip")]), "").with_env("AWS_ENDPOINT_URL", &url);
        folder.write("token", "jwt\n");
        folder.write(
            "home/.aws/credentials",
            "[plain] # mine\r\naws_access_key_id = file\r\naws_secret_access_key=s",
        );
        let config = format!(
            "[default]\nregion = x\n[profile role]\nrole_arn = admin\nsource_profile = plain\n\
             [profile loop]\nrole_arn = a\nsource_profile = loop\n[profile tool]\ncredential_process = echo '{}'\n\
             [profile sso]\nsso_session = abc\nsso_account_id = 1\nsso_role_name = r\n[sso-session abc]\nsso_region = eu-west-1",
            keys("process")
        );
        folder.write("home/.aws/config", config);
        folder.write(
            "home/.aws/sso/cache/a9993e364706816aba3e25717850c26c9cd0d89d.json",
            r#"{"accessToken": "pass"}"#,
        );
        environment.iter().fold(folder, |folder, (name, value)| folder.with_env(name, value))
    };
    let container = format!("{url}/container");
    for (environment, expected) in [
        (
            &[("AWS_ACCESS_KEY_ID", "env"), ("AWS_SECRET_ACCESS_KEY", "s"), ("AWS_PROFILE", "plain")][..],
            "env",
        ),
        (&[("AWS_PROFILE", "plain")], "file"),
        (&[("AWS_PROFILE", "role")], "file-as-admin"),
        (&[("AWS_PROFILE", "tool")], "process"),
        (&[("AWS_PROFILE", "sso")], "portal"),
        (&[("AWS_WEB_IDENTITY_TOKEN_FILE", "token"), ("AWS_ROLE_ARN", "ci")], "jwt-as-ci"),
        (
            &[
                ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container),
                ("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pass"),
            ],
            "container",
        ),
        (&[("AWS_EC2_METADATA_SERVICE_ENDPOINT", &url), ("AWS_EC2_METADATA_DISABLED", "false")], "instance"),
    ] {
        let folder = made(environment);
        folder.run("init").ok();
        assert_eq!(folder.read(".terraform/modules/m0/main.tf"), module(expected));
    }
    fails(made(&[]).run("init"), "set AWS_ACCESS_KEY_ID");
    fails(made(&[("AWS_PROFILE", "loop")]).run("init"), "loop of source profiles");
    fails(made(&[("AWS_PROFILE", "none")]).run("init"), "does not exist");
}

#[test]
fn an_s3_prefix_is_copied_page_by_page_and_stays_inside_its_folder() {
    let server = aws();
    server.handle("/bucket", |request| {
        let page = match request.query.split_once("prefix=").unwrap().1 {
            "net%2F" => {
                "<Contents><Key>net/main.tf</Key></Contents><NextContinuationToken>2</NextContinuationToken>"
            }
            "net%2F&continuation-token=2" => {
                "<Contents><Key>net/x/</Key></Contents><Contents><Key>net/x/a b.tf</Key></Contents>"
            }
            _ => "<Contents><Key>evil/../../escaped</Key></Contents>",
        };
        Response::bytes(format!("<ListBucketResult>{page}</ListBucketResult>"))
    });
    server.set("/bucket/net/main.tf", Response::bytes(calling(&["./x"])));
    server.set("/bucket/net/x/a%20b.tf", Response::bytes(module("listed")));
    let source = |key| {
        format!(
            "s3::http://{}/bucket/{key}?aws_access_key_id=query&aws_access_key_secret=hunter2",
            server.host()
        )
    };
    let good = folder(&calling(&[source("net"), source("a.zip")]), "");
    good.run("init").ok().hides("hunter2");
    assert_eq!(called(&good), "listed query");
    fails(folder(&calling(&[source("evil")]), "").run("init"), "outside its folder");
}

#[test]
fn google_tokens_are_found_in_each_place() {
    let server = Server::start();
    let (host, url) = (server.host(), format!("http://{}", server.host()));
    let bearer = |request: &Request| request.header("authorization").trim_start_matches("Bearer ").to_owned();
    server.set("/storage/v1/b/bucket/o", Response::json(json!({"items": [{"name": "net/main.tf"}]})));
    server.handle("/storage/v1/b/bucket/o/net%2Fmain.tf", move |it| Response::bytes(module(&bearer(it))));
    server.handle("/token", |request| {
        let grant = request.body.split('&').next().unwrap().rsplit(['A', '=']).next().unwrap();
        Response::json(json!({"access_token": grant}))
    });
    server.handle("/impersonate", move |it| {
        Response::json(json!({"accessToken": format!("{}-as-robot", bearer(it))}))
    });
    server.set(
        "/computeMetadata/v1/instance/service-accounts/default/token",
        Response::json(json!({"access_token": "machine"})),
    );

    let made = || {
        let main = calling(&["gcs::https://www.googleapis.com/storage/v1/bucket/net"]);
        folder(&main, "").with_env("STORAGE_EMULATOR_HOST", &host)
    };
    let with_file = |account: serde_json::Value| {
        let folder = made().with_env("GOOGLE_APPLICATION_CREDENTIALS", "account.json");
        folder.write("account.json", account.to_string());
        folder.write("subject", "jwt");
        folder
    };
    let (token_url, robot) = (format!("{url}/token"), format!("{url}/impersonate"));
    let keys = Folder::new("");
    tool(&keys.path(""), "openssl genpkey -algorithm RSA -out key.pem");
    let user = json!({"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r", "token_uri": token_url});
    for (folder, expected) in [
        (made().with_env("GOOGLE_OAUTH_ACCESS_TOKEN", "given"), "given"),
        (made().with_env("GCE_METADATA_HOST", &host), "machine"),
        (with_file(user.clone()), "refresh_token"),
        (
            with_file(
                json!({"type": "impersonated_service_account", "source_credentials": user, "service_account_impersonation_url": robot}),
            ),
            "refresh_token-as-robot",
        ),
        (
            with_file(json!({
                "type": "external_account", "audience": "a", "subject_token_type": "t", "token_url": token_url,
                "credential_source": {"file": "subject"}, "service_account_impersonation_url": robot,
            })),
            "token-exchange-as-robot",
        ),
        (
            with_file(
                json!({"type": "service_account", "client_email": "robot", "private_key": keys.read("key.pem"), "token_uri": token_url}),
            ),
            "jwt-bearer",
        ),
    ] {
        folder.run("init").ok();
        assert_eq!(folder.read(".terraform/modules/m0/main.tf"), module(expected));
    }

    let last_grant = server.take_requests().into_iter().rfind(|it| it.path == "/token").unwrap();
    let (message, signature) = last_grant.body.split_once("assertion=").unwrap().1.rsplit_once('.').unwrap();
    keys.write("message", message);
    let expected = tool(&keys.path(""), "openssl dgst -sha256 -sign key.pem message");
    assert_eq!(signature, base64::Engine::encode(&base64::prelude::BASE64_URL_SAFE_NO_PAD, expected));
}
