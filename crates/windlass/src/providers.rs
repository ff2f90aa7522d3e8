//! Puts the launcher together: the lock file selects a version, which is native or a plugin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use windlass_config::LANGUAGE_VERSION;
use windlass_engine::Schemas;
use windlass_install::{CliConfig, Selection, data_dir};
use windlass_native::{Builtin, Router};
use windlass_plugin::{Executable, Locate, Plugins, Settings};
use windlass_provider::{Launcher, Problem, Problems, Provider, Provisioner};
use windlass_state::ResourceState;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{ProviderSource, ResourceAddr};

use crate::project::Project;
use crate::{Outcome, failed, ui};

pub struct Providers {
    choices: Arc<Choices>,
    reattached: BTreeSet<ProviderSource>,
    router: Router,
    plugins: Arc<dyn Launcher>,
    builtin: Arc<Builtin>,
}

/// What serves each provider.
struct Choices {
    installed: windlass_install::Providers,
    /// Of the providers that the configuration requires.
    selected: BTreeMap<ProviderSource, Selection>,
}

impl Providers {
    pub fn of(project: &Project) -> Outcome<Self> {
        Router::check_environment().map_err(failed("Invalid setting"))?;
        let mut found = Diagnostics::new();
        let cli_config = Arc::new(CliConfig::load(&project.around.original_dir, &mut found));
        let installed = windlass_install::Providers::open(&data_dir(), cli_config, Router::versions)?;
        let settings = Settings::from_env(LANGUAGE_VERSION.to_string(), std::io::stderr())
            .map_err(failed("Invalid setting"))?;
        let reattached: BTreeSet<_> = settings.reattach.sources().cloned().collect();
        let select = |(source, (constraints, span))| {
            let selection = installed.select(&source, &constraints).map_err(|error| error.or_at(&span));
            found.ok(selection).map(|selection| (source, selection))
        };
        let required = project.config.required_providers().into_iter();
        let selected =
            required.filter(|(source, _)| !reattached.contains(source)).filter_map(select).collect();
        let choices = Arc::new(Choices { installed, selected });
        let plugins = Arc::new(Plugins::new(choices.clone(), settings));
        // `validate` has no values for the encryption, and reads no state. A plan has met this error already.
        let targets = project.encryption().cloned().unwrap_or_default();
        let builtin = Arc::new(Builtin(Arc::new(move |name| targets.of_remote_state(name))));
        found.into_result(Self { choices, reattached, router: Router::default(), plugins, builtin })
    }

    /// For a run that may change things with a provider that is no released version.
    pub fn warnings(&self) -> Diagnostics {
        let overridden = |(source, selection): (&ProviderSource, &Selection)| {
            let Selection::Override(folder) = selection else { return None };
            let detail = format!(
                "{} runs from {}. A released version may not accept the state that it writes.",
                source.short(),
                folder.display()
            );
            Some(Diagnostic::warning("Provider development overrides are in effect", detail))
        };
        self.choices.selected.iter().filter_map(overridden).collect()
    }

    /// The version of each required provider that has one.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let version = |(source, selection): (&ProviderSource, &Selection)| match selection {
            Selection::Native(version) | Selection::Plugin(version) => {
                Some((source.short(), version.to_string()))
            }
            Selection::Builtin | Selection::Override(_) => None,
        };
        self.choices.selected.iter().filter_map(version).collect()
    }

    /// The provider that knows all of a source's types: for a native one, its real plugin if that can be had.
    pub async fn fullest(&self, source: &ProviderSource) -> Outcome<Arc<dyn Provider>> {
        if let Ok(Selection::Native(_)) = self.choices.of(source) {
            if let Ok(plugin) = self.plugins.launch(source).await {
                return Ok(plugin);
            }
            let detail = format!(
                "The plugin of {} cannot be had, so these are only the built-in types.",
                source.short()
            );
            ui::diagnostics::show(Diagnostic::warning("Incomplete schema", detail).into());
        }
        self.launch(source).await.map_err(errors)
    }

    /// The schemas of stored resources.
    pub async fn schemas(
        &self,
        resources: impl Iterator<Item = (&ResourceAddr, &ResourceState)>,
    ) -> Outcome<Schemas> {
        let (mut schemas, mut started) = (Schemas::default(), BTreeMap::new());
        for (ResourceAddr { resource, .. }, stored) in resources {
            let source = &stored.provider.source;
            if !started.contains_key(source) {
                started.insert(source, self.launch(source).await.map_err(errors)?);
            }
            let missing = || Problem::unsupported(format!("the type {}", resource.type_name)).into();
            let schema = started[source].schema(resource.mode, &resource.type_name).await;
            schemas.insert(source, resource, schema.and_then(|it| it.ok_or_else(missing)).map_err(errors)?);
        }
        Ok(schemas)
    }
}

#[async_trait]
impl Launcher for Providers {
    async fn launch(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>, Problems> {
        if self.reattached.contains(source) {
            return self.plugins.launch(source).await;
        }
        let native = match self.choices.of(source).map_err(problems)? {
            Selection::Builtin => return Ok(self.builtin.clone()),
            Selection::Native(version) => self.router.provider(source, &version, &self.plugins),
            Selection::Plugin(_) | Selection::Override(_) => None,
        };
        match native {
            Some(provider) => Ok(provider),
            None => self.plugins.launch(source).await,
        }
    }

    /// Terraform cannot read a state that names the provider in another registry than its lock file does.
    fn spelling(&self, source: &ProviderSource) -> ProviderSource {
        let lock = self.choices.installed.lock();
        lock.get(source).map_or_else(|| lock.spell(source), |entry| entry.source.clone())
    }

    fn provisioner(&self, name: &str) -> Option<Arc<dyn Provisioner>> {
        windlass_native::provisioners::find(name)
    }
}

impl Choices {
    fn of(&self, source: &ProviderSource) -> Result<Selection, Diagnostic> {
        let only_in_state = || self.installed.select(source, &Default::default());
        self.selected.get(source).cloned().map_or_else(only_in_state, Ok)
    }
}

#[async_trait]
impl Locate for Choices {
    async fn locate(&self, source: &ProviderSource) -> Result<Executable, Problems> {
        let selection = self.of(source).map_err(problems)?;
        let found = self.installed.executable(source, &selection).await.map_err(problems)?;
        Ok(Executable { path: found.path, sha256: found.sha256 })
    }
}

pub fn errors(problems: Problems) -> Diagnostics {
    problems.0.into_iter().map(|it| Diagnostic::error(it.summary, it.detail)).collect()
}

fn problems(error: Diagnostic) -> Problems {
    Problem::new(error.summary, error.detail).into()
}
