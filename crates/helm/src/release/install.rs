use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use windlass_cluster::{Goal, Object};

use super::objects::Transition;
use super::{Context, Error, Options, Release, Source, Status};
use crate::HookEvent;

const CRD_TIMEOUT: Duration = Duration::from_secs(60);

/// The options that only an install has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Install {
    pub create_namespace: bool,
    pub skip_crds: bool,
    /// Take over the name of a release that has failed or was uninstalled with its history kept.
    pub replace: bool,
}

pub struct InstallFailure {
    pub error: Error,
    /// The failed release, if the cluster is left with one.
    pub release: Option<Box<Release>>,
}

impl Context {
    pub async fn install(
        &self,
        source: Source,
        install: Install,
        options: &Options,
    ) -> Result<Release, InstallFailure> {
        let (mut release, transition) = self
            .begin_install(source, install, options)
            .await
            .map_err(|error| InstallFailure { error, release: None })?;
        let work = async {
            self.run_hooks(&mut release, HookEvent::PreInstall, options).await?;
            self.carry_out(&transition, &Options { force: false, recreate_pods: false, ..options.clone() })
                .await?;
            self.run_hooks(&mut release, HookEvent::PostInstall, options).await
        };
        let mut outcome = self.unless_cancelled(work).await;
        if outcome.is_ok() {
            release
                .set_status(Status::Deployed, options.description.as_deref().unwrap_or("Install complete"));
            outcome = self.save(&release).await;
        }
        let Err(error) = outcome else { return Ok(release) };

        release.set_status(Status::Failed, format!("Release {:?} failed: {error}", self.name));
        let mut error = error.and_then("recording the failure", self.save(&release).await);
        if options.atomic && !self.cancel.is_cancelled() {
            match self.uninstall(options).await {
                Ok(_) => {
                    let error = Error::Undone { how: "uninstalled", cause: Box::new(error) };
                    return Err(InstallFailure { error, release: None });
                }
                failure => error = error.and_then("uninstalling it", failure),
            }
        }
        Err(InstallFailure { error, release: Some(Box::new(release)) })
    }

    async fn begin_install(
        &self,
        source: Source,
        install: Install,
        options: &Options,
    ) -> Result<(Release, Transition), Error> {
        let prepare = async {
            let history = self.history().await?;
            if let Some(last) = history.last()
                && !(install.replace && matches!(last.status, Status::Failed | Status::Uninstalled))
            {
                return Err(Error::NameInUse { name: self.name.clone(), status: last.status });
            }
            if !install.skip_crds {
                self.install_crds(&source.crds().await?).await?;
            }
            let mut release = self.render(source, None).await?;
            release.revision = history.last().map_or(1, |last| last.revision + 1);
            release.set_status(Status::PendingInstall, "Initial install underway");
            let transition = self.transition("", &release.manifest).await?;
            if install.create_namespace {
                let metadata = json!({"name": self.namespace, "labels": {"name": self.namespace}});
                let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
                self.create_if_absent(&self.cluster.resolve(namespace, "").await?).await?;
            }
            if let Some(last) = history.last().filter(|last| last.status == Status::Uninstalled) {
                self.supersede(self.load(last.revision).await?).await?;
            }
            Ok((release, transition, history))
        };
        let (mut release, transition, history) = self.unless_cancelled(prepare).await?;
        self.begin(&mut release, &history, options.max_history).await?;
        Ok((release, transition))
    }

    /// The files of `crds/` are only ever created: never changed, and never deleted.
    async fn install_crds(&self, files: &[String]) -> Result<(), Error> {
        let objects = Error::gather(join_all(files.iter().map(|file| self.objects_of(file))).await)?.concat();
        let created =
            Error::gather(join_all(objects.iter().map(|object| self.create_if_absent(object))).await)?;
        let created: Vec<_> = created.into_iter().flatten().collect();
        self.wait(&created, Goal::Ready, CRD_TIMEOUT).await?;

        // Discovery lags behind, and the templates may ask it for these kinds.
        let mut kinds = Vec::new();
        for spec in created.iter().map(|crd| &crd.body["spec"]) {
            let versions = spec["versions"].as_array().into_iter().flatten();
            for version in versions.filter(|version| version["served"] == true) {
                let parts = [&spec["group"], &version["name"], &spec["names"]["kind"]];
                kinds.push(parts.map(|part| part.as_str().unwrap_or_default()).join("/"));
            }
        }
        if !kinds.is_empty() {
            self.cluster.wait_until_served(&kinds, CRD_TIMEOUT).await?;
        }
        Ok(())
    }

    async fn create_if_absent(&self, object: &Object) -> Result<Option<Object>, Error> {
        match self.cluster.create(object).await {
            Err(error) if error.is_already_exists() => Ok(None),
            result => Ok(Some(result?)),
        }
    }
}
