//! Puts the launcher together: the lock file selects a version, which is native or a plugin.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use windlass_engine::Schemas;
use windlass_install::{CliConfig, Selection, data_dir};
use windlass_native::{Builtin, Router};
use windlass_provider::{Launcher, Problem, Problems, Provider, Provisioner};
use windlass_state::ResourceState;
use windlass_syntax::{Diagnostic, Diagnostics};
use windlass_value::addr::{ProviderSource, ResourceAddr};

use crate::Outcome;
use crate::project::Project;

pub struct Providers {
    installed: Arc<windlass_install::Providers>,
    /// Of the providers that the configuration requires.
    selected: BTreeMap<ProviderSource, Selection>,
    router: Router,
    plugins: Arc<dyn Launcher>,
}

impl Providers {
    pub fn of(project: &Project) -> Outcome<Self> {
        let mut found = Diagnostics::new();
        let settings = Arc::new(CliConfig::load(&project.around.original_dir, &mut found));
        let installed = Arc::new(windlass_install::Providers::open(&data_dir(), settings, Router::versions)?);
        let select = |(source, (constraints, span))| {
            let selection = installed.select(&source, &constraints).map_err(|error| error.or_at(&span));
            found.ok(selection).map(|selection| (source, selection))
        };
        let selected = project.config.required_providers().into_iter().filter_map(select).collect();
        found.into_result(Self {
            installed,
            selected,
            router: Router::default(),
            plugins: Arc::new(NoPlugins),
        })
    }

    /// The version of each required provider that has one.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let version = |(source, selection): (&ProviderSource, &Selection)| match selection {
            Selection::Native(version) | Selection::Plugin(version) => {
                Some((source.short(), version.to_string()))
            }
            Selection::Builtin | Selection::Override(_) => None,
        };
        self.selected.iter().filter_map(version).collect()
    }

    /// The schemas of stored resources.
    pub async fn schemas(
        &self,
        resources: impl Iterator<Item = (&ResourceAddr, &ResourceState)>,
    ) -> Outcome<Schemas> {
        let errors = |problems: Problems| -> Diagnostics {
            problems.0.into_iter().map(|it| Diagnostic::error(it.summary, it.detail)).collect()
        };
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
        let of_state = || self.installed.select(source, &Default::default());
        let selection = self.selected.get(source).cloned().map_or_else(of_state, Ok);
        let native = match selection.map_err(|error| Problem::new(error.summary, error.detail))? {
            Selection::Builtin => return Ok(Arc::new(Builtin)),
            Selection::Native(version) => self.router.provider(source, &version, &self.plugins),
            Selection::Plugin(_) | Selection::Override(_) => None,
        };
        match native {
            Some(provider) => Ok(provider),
            None => self.plugins.launch(source).await,
        }
    }

    fn provisioner(&self, name: &str) -> Option<Arc<dyn Provisioner>> {
        windlass_native::provisioners::find(name)
    }
}

struct NoPlugins;

#[async_trait]
impl Launcher for NoPlugins {
    async fn launch(&self, source: &ProviderSource) -> Result<Arc<dyn Provider>, Problems> {
        Err(Problem::new("Not implemented", format!("windlass does not run plugins, which {source} needs."))
            .into())
    }

    fn provisioner(&self, _: &str) -> Option<Arc<dyn Provisioner>> {
        None
    }
}
