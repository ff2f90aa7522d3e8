//! What a `helm_release` asks for, whichever family it was written in.

use std::sync::Arc;
use std::time::Duration;

use windlass_helm::Chart;
use windlass_helm::release::{Install, OldValues, Options, PostRenderer, Release, Source};
use windlass_helm::repository::{Access, Reference, default_keyring};
use windlass_provider::Problems;
use windlass_value::Value;

use super::inputs::Inputs;
use super::schema::Edition;
use super::secrets::Secrets;
use super::state::address;
use crate::fields::{flag, nested, number, text, texts};

/// A release with this in its `description` is not checked for drift. The real provider takes it as any text.
const IGNORE_DRIFT: &str = "windlass:ignore-drift";

pub const VALUE_ARGUMENTS: [&str; 4] = ["values", "set", "set_list", "set_sensitive"];
const RENDER_ARGUMENTS: [&str; 5] =
    ["postrender", "reset_values", "reuse_values", "set_wo", "set_wo_revision"];
const CHART_ARGUMENTS: [&str; 13] = [
    "chart",
    "dependency_update",
    "devel",
    "keyring",
    "pass_credentials",
    "repository",
    "repository_ca_file",
    "repository_cert_file",
    "repository_key_file",
    "repository_password",
    "repository_username",
    "verify",
    "version",
];

/// Each `Option` here is `None` while the configuration leaves it unknown.
pub struct Spec {
    /// The namespace and the name.
    pub address: Option<(String, String)>,
    pub chart: Option<Reference>,
    inputs: Option<(Inputs, WriteOnly)>,
    pub options: Options,
    pub install: Install,
    pub old_values: OldValues,
    /// Upgrade a release that exists already, where a create would otherwise fail.
    pub adopt: bool,
    pub lint: bool,
    subchart_notes: bool,
    post_renderer: Option<PostRenderer>,
}

struct WriteOnly {
    inputs: Inputs,
    /// Whether `set_wo_revision` has gone up. If not, the release keeps the values it has.
    is_new: bool,
}

impl Spec {
    /// `arguments` is `config` as state would hold it.
    pub fn new(edition: Edition, prior: &Value, arguments: &Value, config: &Value) -> Self {
        let are_known = |names: &[&str]| names.iter().all(|name| config.attr(name).is_wholly_known());
        let count = |name| u32::try_from(number(arguments, name)).unwrap_or(0);
        let revision = number(arguments, "set_wo_revision");
        let inputs = || {
            let write_only = Inputs::read(edition, config, if revision > 0 { &["set_wo"] } else { &[] });
            let is_new = revision > number(prior, "set_wo_revision");
            (Inputs::read(edition, arguments, &VALUE_ARGUMENTS), WriteOnly { inputs: write_only, is_new })
        };
        let post_render =
            Some(nested(arguments, "postrender")).filter(|it| !text(it, "binary_path").is_empty());
        Self {
            address: are_known(&["namespace", "name"]).then(|| {
                let (namespace, name) = address(arguments);
                (namespace.into(), name.into())
            }),
            chart: are_known(&CHART_ARGUMENTS).then(|| chart_reference(config)),
            inputs: (are_known(&VALUE_ARGUMENTS) && are_known(&RENDER_ARGUMENTS)).then(inputs),
            options: Options {
                timeout: Duration::from_secs(count("timeout").into()),
                wait: flag(arguments, "wait"),
                wait_for_jobs: flag(arguments, "wait_for_jobs"),
                skip_hooks: flag(arguments, "disable_webhooks"),
                atomic: flag(arguments, "atomic"),
                cleanup_on_fail: flag(arguments, "cleanup_on_fail"),
                force: flag(arguments, "force_update"),
                recreate_pods: flag(arguments, "recreate_pods"),
                take_ownership: flag(arguments, "take_ownership"),
                mend: !text(config, "description").contains(IGNORE_DRIFT),
                max_history: count("max_history") as usize,
                description: Some(text(arguments, "description").to_owned()).filter(|it| !it.is_empty()),
            },
            install: Install {
                create_namespace: flag(arguments, "create_namespace"),
                skip_crds: flag(arguments, "skip_crds"),
                replace: flag(arguments, "replace"),
            },
            old_values: match (flag(arguments, "reset_values"), flag(arguments, "reuse_values")) {
                (true, _) => OldValues::Reset,
                (_, true) => OldValues::Reuse,
                _ => OldValues::KeepIfNoneGiven,
            },
            adopt: flag(arguments, "upgrade_install"),
            lint: flag(arguments, "lint"),
            subchart_notes: flag(arguments, "render_subchart_notes"),
            post_renderer: post_render.map(|it| PostRenderer {
                program: text(it, "binary_path").into(),
                args: texts(it.attr("args")),
            }),
        }
    }

    /// `None` while the chart or the values are unknown. `current` is the revision that is deployed.
    pub fn source(
        &self,
        chart: Option<Arc<Chart>>,
        secrets: &Secrets,
        current: Option<&Release>,
    ) -> Result<Option<Source>, Problems> {
        let Some((inputs, write_only)) = &self.inputs else { return Ok(None) };
        let mut merged = inputs.merged(|path| secrets.cover(path))?;
        let given = write_only.inputs.merged(|_| true)?;
        if !given.values.is_empty() {
            merged
                .add_write_only(given, current.filter(|_| !write_only.is_new).map(|release| &release.config));
        }
        Ok(chart.map(|chart| Source {
            chart,
            values: merged.values,
            sensitive: merged.sensitive,
            subchart_notes: self.subchart_notes,
            post_renderer: self.post_renderer.clone(),
        }))
    }
}

/// The chart that a `helm_release` or `helm_template` names.
pub fn chart_reference(config: &Value) -> Reference {
    let owned = |name| text(config, name).to_owned();
    let keyring = || {
        config
            .attr("keyring")
            .as_str()
            .filter(|path| !path.is_empty())
            .map_or_else(default_keyring, Into::into)
    };
    Reference {
        chart: text(config, "chart").trim().into(),
        repository: owned("repository"),
        version: text(config, "version").trim().into(),
        devel: flag(config, "devel"),
        access: Access {
            username: owned("repository_username"),
            password: owned("repository_password"),
            pass_credentials: flag(config, "pass_credentials"),
            ca_file: owned("repository_ca_file"),
            cert_file: owned("repository_cert_file"),
            key_file: owned("repository_key_file"),
            ..Access::default()
        },
        keyring: flag(config, "verify").then(keyring),
        update_dependencies: flag(config, "dependency_update"),
    }
}
