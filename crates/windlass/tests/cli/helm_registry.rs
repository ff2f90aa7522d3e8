//! Charts in a real OCI registry: Debian's `docker-registry`.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::charts::cases;
use crate::helm_sources::{publish, script, with_cache};
use crate::helm_support::{Project, Running, V2, eventually};

#[test]
fn a_chart_that_helm_pushed_to_a_registry_is_pulled_with_credentials() {
    let project = with_cache(Project::new("registry", V2, ""));
    let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // The password is `pass-word`.
    project.write("htpasswd", "me:$2y$04$m.EdEMLJ2LIegg/cTR1iDOp8cnrWYWP1j9Nolr0f720YK0Kcm.dp.\n");
    let auth = "auth: {htpasswd: {realm: test, path: htpasswd}}";
    project.write(
        "registry.yaml",
        format!("{{version: 0.1, storage: {{inmemory: }}, http: {{addr: '{host}'}}, {auth}}}"),
    );
    let mut registry = Command::new("docker-registry");
    registry.current_dir(project.path("")).args(["serve", "registry.yaml"]);
    let _registry = Running::of(registry);
    eventually(|| TcpStream::connect(host).is_ok());

    publish(&project, &["1.0.0", "1.2.0+build", "2.0.0"]);
    let signed = cases().join("signed-chart");
    project
        .helm(&format!("registry login {host} -u me -p pass-word --plain-http --registry-config login.json"))
        .ok();
    let packages = ["1.0.0", "1.2.0+build", "2.0.0"]
        .map(|version| project.path(&format!("repository/app-{version}.tgz")));
    for package in packages.into_iter().chain([signed.join("signed-1.0.0.tgz")]) {
        project
            .helm(&format!("push {package:?} oci://{host}/charts --plain-http --registry-config login.json"))
            .ok();
    }

    let source = format!("chart = \"app\"\nrepository = \"oci://{host}/charts\"\nversion = \"~1\"\n");
    let project = project.with_env("DOCKER_CONFIG", "docker");
    project.configure(&source);
    project.run("plan").exits(1).says("needs credentials");
    project.configure(&format!("{source}repository_username = \"me\"\nrepository_password = \"wrong-word\""));
    project.run("plan").exits(1).says("refused the credentials").hides("wrong-word");
    project.configure(&format!("{source}repository_username = \"me\"\nrepository_password = \"pass-word\""));
    project.apply().says("1.2.0+build");

    project.configure(&source);
    for settings in [
        format!("registry {{\nurl = \"oci://{host}\"\nusername = \"me\"\npassword = \"pass-word\"\n}}"),
        "registry_config_path = \"login.json\"".into(),
    ] {
        project.write("provider.tf", format!("provider \"helm\" {{\n{settings}\n}}"));
        project.run("plan").ok();
    }

    script(&project, "bin/docker-credential-test", r#"echo '{"Username": "me", "Secret": "pass-word"}'"#);
    project.write("docker/config.json", format!(r#"{{"credHelpers": {{"{host}": "test"}}}}"#));
    let path = format!("{}:/bin", project.path("bin").display());
    let project = project.with_env("PATH", path);
    project.run(&format!("helm template oci://{host}/charts/app:2.0.0")).ok().says("kind: Deployment");
    project.run(&format!("helm template oci://{host}/charts/app --version 3.0.0")).exits(1).says("not found");
    let verified = format!(
        "helm template oci://{host}/charts/signed --verify --keyring {:?}",
        signed.join("signer.gpg")
    );
    project.run(&verified).ok().says("name: signed");
}
