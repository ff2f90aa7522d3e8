//! `windlass helm template`, which takes Helm's flags and prints what Helm prints.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use windlass_cluster::{Cluster, Settings};
use windlass_helm::listing::{self, Listing};
use windlass_helm::release::{self, Context, Driver, PostRenderer};
use windlass_helm::repository::{Access, HelmPaths, Reference, Repositories, default_keyring};
use windlass_helm::values::{self, Syntax};
use windlass_helm::{Capabilities, KubeVersion, ReleaseFacts, RenderOptions, Rendered, Values, manifest};

use crate::{Outcome, error, failed, ui};

/// Work with Helm charts
#[derive(clap::Subcommand)]
pub enum Command {
    Template(Args),
}

/// Render a chart and print its manifests, as `helm template` does
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The release's name, which may be left out, and the chart: a path, REPOSITORY/NAME or a URL
    #[arg(value_names = ["NAME", "CHART"], required = true, num_args = 1..=2, action = clap::ArgAction::Append)]
    names: Vec<String>,
    /// A template that gives the release's name
    #[arg(long, value_name = "TEMPLATE")]
    name_template: Option<String>,
    /// The release's namespace
    #[arg(long, short, env = "HELM_NAMESPACE")]
    namespace: Option<String>,
    /// The Kubernetes version that the chart sees
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// Further APIs that the chart sees
    #[arg(long, short, value_delimiter = ',', value_name = "API")]
    api_versions: Vec<String>,
    /// Set .Release.IsUpgrade in the place of .Release.IsInstall
    #[arg(long)]
    is_upgrade: bool,
    /// Let getHostByName ask the resolver
    #[arg(long)]
    enable_dns: bool,
    /// Do not check the values against the chart's schema
    #[arg(long)]
    skip_schema_validation: bool,
    /// A program that rewrites the manifests
    #[arg(long, value_name = "PROGRAM")]
    post_renderer: Option<String>,
    /// An argument for that program
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    post_renderer_args: Vec<String>,
    #[command(flatten, next_help_heading = "Values")]
    values: ValueFlags,
    #[command(flatten, next_help_heading = "Output")]
    output: OutputFlags,
    #[command(flatten, next_help_heading = "Finding the chart")]
    chart: ChartFlags,
    #[command(flatten, next_help_heading = "Asking a cluster")]
    cluster: ClusterFlags,
    #[command(flatten)]
    _install_only: InstallFlags,
}

#[derive(clap::Args)]
struct ValueFlags {
    /// A file or URL with values, or - for standard input
    #[arg(
        long = "values",
        short = 'f',
        value_delimiter = ',',
        value_name = "FILE",
        allow_hyphen_values = true
    )]
    files: Vec<String>,
    /// Set values to JSON
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Set values
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Set values to strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Set values to the contents of files
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// Set one value to a string, with no escapes
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
}

#[derive(clap::Args)]
struct OutputFlags {
    /// Print only what these templates give
    #[arg(long, short, value_name = "TEMPLATE")]
    show_only: Vec<String>,
    /// Write a file for each template into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["show_only", "post_renderer"])]
    output_dir: Option<String>,
    /// Put the files in a folder named after the release
    #[arg(long)]
    release_name: bool,
    /// Include the files of crds/
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
}

#[derive(clap::Args)]
struct ChartFlags {
    /// The repository to look in
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// A version or a range; the newest by default
    #[arg(long)]
    version: Option<String>,
    /// Let the newest version be a prerelease
    #[arg(long)]
    devel: bool,
    /// Fetch the dependencies of a folder that lacks some
    #[arg(long)]
    dependency_update: bool,
    /// Check the package's signature
    #[arg(long)]
    verify: bool,
    /// The public keys to check it with
    #[arg(long, value_name = "FILE")]
    keyring: Option<PathBuf>,
    /// The user name for the repository
    #[arg(long)]
    username: Option<String>,
    /// The password for the repository
    #[arg(long)]
    password: Option<String>,
    /// Send them to other hosts that the repository names too
    #[arg(long)]
    pass_credentials: bool,
    /// The certificates to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<String>,
    /// A client certificate
    #[arg(long, value_name = "FILE")]
    cert_file: Option<String>,
    /// Its key
    #[arg(long, value_name = "FILE")]
    key_file: Option<String>,
    /// Trust any certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,
    /// Talk to an OCI registry without TLS
    #[arg(long)]
    plain_http: bool,
    /// The file that `helm registry login` writes
    #[arg(long, value_name = "FILE")]
    registry_config: Option<PathBuf>,
    /// The file that `helm repo add` writes
    #[arg(long, value_name = "FILE")]
    repository_config: Option<PathBuf>,
    /// The folder that `helm repo update` writes
    #[arg(long, value_name = "DIR")]
    repository_cache: Option<PathBuf>,
}

#[derive(clap::Args)]
struct ClusterFlags {
    /// Take the version and APIs from the cluster, and check that it could install the result
    #[arg(long)]
    validate: bool,
    /// With --validate, accept objects that belong to something else
    #[arg(long)]
    take_ownership: bool,
    /// With `server`, the function lookup asks the cluster
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "client", value_parser = ["client", "true", "server", "none", "false"])]
    dry_run: Option<String>,
    /// In the place of $KUBECONFIG and ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use
    #[arg(long, env = "HELM_KUBECONTEXT", value_name = "NAME")]
    kube_context: Option<String>,
    /// The API server's address
    #[arg(long, env = "HELM_KUBEAPISERVER", value_name = "URL")]
    kube_apiserver: Option<String>,
    /// A bearer token
    #[arg(long, env = "HELM_KUBETOKEN", hide_env_values = true, value_name = "TOKEN")]
    kube_token: Option<String>,
    /// The certificates to trust
    #[arg(long, env = "HELM_KUBECAFILE", value_name = "FILE")]
    kube_ca_file: Option<PathBuf>,
    /// The name that the server's certificate must have
    #[arg(long, env = "HELM_KUBETLS_SERVER_NAME", value_name = "NAME")]
    kube_tls_server_name: Option<String>,
    /// Trust any certificate
    #[arg(long)]
    kube_insecure_skip_tls_verify: bool,
}

/// Flags that `helm template` takes too, and that change nothing in what it prints.
struct InstallFlags;

impl clap::Args for InstallFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name: &'static str| clap::Arg::new(name).long(name).hide(true);
        let switches = "atomic create-namespace debug disable-openapi-validation force hide-notes \
                        render-subchart-notes replace skip-crds wait wait-for-jobs";
        let switches = switches.split(' ').map(flag).chain([flag("generate-name").short('g')]);
        let options = ["burst-limit", "description", "qps", "timeout"].map(flag).into_iter();
        command
            .args(switches.map(|it| it.action(clap::ArgAction::SetTrue)))
            .args(options.chain([flag("labels").short('l')]))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for InstallFlags {
    fn from_arg_matches(_: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self)
    }

    fn update_from_arg_matches(&mut self, _: &clap::ArgMatches) -> Result<(), clap::Error> {
        Ok(())
    }
}

pub async fn run(Command::Template(args): Command) -> Outcome {
    const UNRENDERED: &str = "The chart does not render";
    let (name, chart) = match (args.names.as_slice(), &args.name_template) {
        ([name, chart], None) => (name.clone(), chart),
        ([chart], None) => ("release-name".into(), chart),
        ([chart], Some(template)) => {
            (windlass_helm::render_name(template).map_err(failed("Invalid --name-template"))?, chart)
        }
        _ => {
            return Err(error(
                "Too many arguments",
                "Give one chart, and one name or --name-template at most.",
            ));
        }
    };
    release::check_name(&name).map_err(failed("Invalid release name"))?;
    let (repositories, reference) = args.chart.reference(chart);
    let chart = repositories.locate(&reference).await.map_err(failed("Could not load the chart"))?;
    chart.check_installable().map_err(failed("Could not load the chart"))?;
    let values = args.values.merged(&repositories).await?;

    let settings = args.cluster.settings()?;
    let namespace = args.namespace.filter(|given| !given.is_empty()).or_else(|| settings.context_namespace());
    let namespace = namespace.filter(|given| !given.is_empty()).unwrap_or("default".into());
    let cluster = Cluster::new(settings);
    let mut capabilities = Capabilities::default();
    if let Some(version) = args.kube_version.filter(|version| !version.is_empty()) {
        let invalid = || error("Invalid --kube-version", format!("Write it like 1.34.0, not {version:?}."));
        capabilities.kube_version = KubeVersion::parse(&version).ok_or_else(invalid)?;
    }
    capabilities.api_versions.extend(args.api_versions);
    if args.cluster.validate {
        capabilities = release::capabilities(&cluster).await.map_err(failed("Could not ask the cluster"))?;
    }

    let looks_up = matches!(args.cluster.dry_run.as_deref(), Some("server" | "none" | "false"));
    let lookup = looks_up.then(|| release::lookup_in(cluster.clone()));
    let program = args.post_renderer.map(|program| PostRenderer { program, args: args.post_renderer_args });
    let post_render = program.as_ref().map(|program| |manifest: &str| program.run(manifest));
    let facts = ReleaseFacts { name, namespace, revision: 1, is_upgrade: args.is_upgrade };
    let options = RenderOptions {
        lookup: lookup.as_ref().map(|lookup| lookup as _),
        post_render: post_render.as_ref().map(|run| run as _),
        include_crds: args.output.include_crds,
        skip_schema_validation: args.skip_schema_validation,
        enable_dns: args.enable_dns,
        ..RenderOptions::new(&values, &facts, &capabilities)
    };
    let rendered = windlass_helm::render(&chart, &options).map_err(failed(UNRENDERED))?;
    rendered.warnings.iter().for_each(|warning| ui::eprint(&format!("Warning: {}\n", ui::inert(warning))));

    if args.cluster.validate {
        let (driver, report) = (Driver::default(), Arc::new(|_: release::Event<'_>| {}));
        let (namespace, name) = (facts.namespace.clone(), facts.name.clone());
        let context = Context {
            cluster,
            driver,
            namespace,
            name,
            attempt: String::new(),
            cancel: Default::default(),
            report,
        };
        let adopts = args.is_upgrade || args.cluster.take_ownership;
        context
            .validate(&rendered.manifest, adopts)
            .await
            .map_err(failed("The cluster could not install this"))?;
    }
    ui::print_result(&args.output.write(&rendered, &facts.name)?)
}

impl ValueFlags {
    async fn merged(&self, repositories: &Repositories) -> Outcome<Values> {
        let read = |path: &str| match path.trim() {
            "-" => {
                let mut bytes = Vec::new();
                std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            }
            _ => std::fs::read(path),
        };
        let mut merged = Values::new();
        for file in &self.files {
            // The query of a URL can be a secret.
            let name = file.split('?').next().unwrap_or_default();
            let unusable =
                format!("Could not use the values in {}", name.rsplit('@').next().unwrap_or_default());
            let text = match file.starts_with("http://") || file.starts_with("https://") {
                true => repositories.get(file).await.map_err(failed(&unusable))?,
                false => read(file).map_err(failed(&unusable))?,
            };
            values::merge(&mut merged, values::parse(text).map_err(failed(&unusable))?);
        }
        let read_text = |path: &str| match read(path) {
            Ok(bytes) => {
                String::from_utf8(bytes).map_err(|_| format!("{path} is not UTF-8; encode it as base64"))
            }
            Err(cause) => Err(format!("cannot read {path}: {cause}")),
        };
        for (flag, assignments, syntax) in [
            ("--set-json", &self.set_json, Syntax::Json),
            ("--set", &self.set, Syntax::Typed),
            ("--set-string", &self.set_string, Syntax::String),
            ("--set-file", &self.set_file, Syntax::File(&read_text)),
            ("--set-literal", &self.set_literal, Syntax::Literal),
        ] {
            for text in assignments {
                values::set(&mut merged, text, syntax).map_err(failed(&format!("Invalid {flag}")))?;
            }
        }
        Ok(merged)
    }
}

impl OutputFlags {
    /// Gives what is to be printed.
    fn write(&self, rendered: &Rendered, release: &str) -> Outcome<String> {
        let listing = Listing { skip_hooks: self.no_hooks, skip_tests: self.skip_tests };
        if let Some(folder) = self.output_dir.as_deref().filter(|folder| !folder.is_empty()) {
            let own = if self.release_name {
                format!("{}/{release}", folder.trim_end_matches('/'))
            } else {
                folder.into()
            };
            let crds = rendered
                .crds
                .iter()
                .filter(|_| self.include_crds)
                .map(|it| (folder, &*it.source, &*it.content));
            let manifests = rendered.manifests.iter().map(|it| (&*own, &*it.source, &*it.content));
            let hooks = listing.hooks(rendered).map(|it| (&*own, &*it.path, &*it.manifest));
            return write_files(crds.chain(manifests).chain(hooks));
        }
        let whole = listing.text(rendered);
        if self.show_only.is_empty() {
            return Ok(whole);
        }
        let documents = manifest::split(&whole);
        let selected = listing::select(&documents, &self.show_only).map_err(failed("Invalid --show-only"))?;
        Ok(selected.into_iter().flat_map(|position| ["---\n", documents[position], "\n"]).collect())
    }
}

/// Each document comes with its folder and its template.
fn write_files<'a>(documents: impl Iterator<Item = (&'a str, &'a str, &'a str)>) -> Outcome<String> {
    let (mut files, mut report) = (BTreeMap::<_, String>::new(), String::new());
    for (folder, source, content) in documents {
        if !Path::new(source).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(error(
                "Invalid template name",
                format!("{source:?} would be written outside {folder}."),
            ));
        }
        let path = format!("{folder}/{source}");
        report.extend(["wrote ", &path, "\n"]);
        manifest::append_document(files.entry(PathBuf::from(path)).or_default(), source, content);
    }
    for (path, text) in files {
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, text));
        written.map_err(failed(&format!("Could not write {}", path.display())))?;
    }
    Ok(report + "\n")
}

impl ChartFlags {
    fn reference(self, chart: &str) -> (Repositories, Reference) {
        let Self { registry_config, repository_config, repository_cache, .. } = self;
        let access = Access {
            username: self.username.unwrap_or_default(),
            password: self.password.unwrap_or_default(),
            pass_credentials: self.pass_credentials,
            ca_file: self.ca_file.unwrap_or_default(),
            cert_file: self.cert_file.unwrap_or_default(),
            key_file: self.key_file.unwrap_or_default(),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
            plain_http: self.plain_http,
        };
        let reference = Reference {
            chart: chart.into(),
            repository: self.repo.unwrap_or_default(),
            version: self.version.unwrap_or_default(),
            devel: self.devel,
            access,
            keyring: self.verify.then(|| self.keyring.unwrap_or_else(default_keyring)),
            update_dependencies: self.dependency_update,
        };
        (
            Repositories::new(HelmPaths {
                repository_config,
                repository_cache,
                registry_config,
                plugins: None,
            }),
            reference,
        )
    }
}

impl ClusterFlags {
    fn settings(&self) -> Outcome<Settings> {
        let listed = std::env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty());
        let mut config_paths: Vec<_> = match listed {
            Some(paths) => std::env::split_paths(&paths).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        };
        config_paths.retain(|path| path.exists());
        let authority = self.kube_ca_file.as_ref().map(std::fs::read_to_string).transpose();
        Ok(Settings {
            config_paths: self.kubeconfig.clone().map_or(config_paths, |path| vec![path]),
            context: self.kube_context.clone(),
            host: self.kube_apiserver.clone(),
            token: self.kube_token.clone(),
            ca_certificate: authority.map_err(failed("Invalid --kube-ca-file"))?,
            tls_server_name: self.kube_tls_server_name.clone(),
            insecure: self.kube_insecure_skip_tls_verify,
            ..Settings::default()
        })
    }
}
