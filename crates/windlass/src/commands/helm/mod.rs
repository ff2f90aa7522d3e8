//! `windlass helm template`, which takes Helm's flags and prints what Helm prints.

mod chart;
mod cluster;
mod output;
mod values;

use std::sync::Arc;

use windlass_cluster::Cluster;
use windlass_helm::release::{self, Context, Driver, PostRenderer};
use windlass_helm::{Capabilities, KubeVersion, ReleaseFacts, RenderOptions};

use self::chart::ChartFlags;
use self::cluster::ClusterFlags;
use self::output::OutputFlags;
use self::values::ValueFlags;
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
