use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use windlass_cluster::{Goal, Object};

use super::objects::Transition;
use super::store::Entry;
use super::{Context, DeployFailure, Error, Options, Release, Source, Status};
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

impl Context {
    pub(super) async fn install(
        &self,
        source: Source,
        install: Install,
        history: Vec<Entry>,
        options: &Options,
    ) -> Result<Release, DeployFailure> {
        let (mut release, transition) = self.begin_install(source, install, history, options).await?;
        let revision = release.revision;
        let work = async {
            self.run_hooks(&mut release, HookEvent::PreInstall, options).await?;
            self.carry_out(&transition, &Options { force: false, recreate_pods: false, ..options.clone() })
                .await?;
            self.run_hooks(&mut release, HookEvent::PostInstall, options).await
        };
        let mut outcome = self.leased(revision, work).await;
        if outcome.is_ok() {
            release
                .set_status(Status::Deployed, options.description.as_deref().unwrap_or("Install complete"));
            outcome = self.save(&release).await;
        }
        let Err(error) = outcome else { return Ok(release) };

        release.set_status(Status::Failed, format!("Release {:?} failed: {}", self.name, error.headline()));
        if matches!(error, Error::LeaseLost) {
            return Err(DeployFailure { error, release: Some(Box::new(release)) });
        }
        let mut error = error.and_then("recording the failure", self.save(&release).await);
        if options.atomic && !self.cancel.is_cancelled() {
            match self.uninstall(options).await {
                Ok(_) => {
                    let error = Error::Undone { how: "uninstalled", cause: Box::new(error) };
                    return Err(error.into());
                }
                failure => error = error.and_then("uninstalling it", failure),
            }
        }
        Err(DeployFailure { error, release: Some(Box::new(release)) })
    }

    async fn begin_install(
        &self,
        source: Source,
        install: Install,
        history: Vec<Entry>,
        options: &Options,
    ) -> Result<(Release, Transition), Error> {
        let prepare = async {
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
            let abandoned = self.abandoned_manifest(&history, release.revision).await?;
            let transition = self.transition("", &abandoned, &release.manifest, options).await?;
            if install.create_namespace {
                self.create_if_absent(&self.cluster.resolve(namespace_manifest(&self.namespace), "").await?)
                    .await?;
            }
            if let Some(last) = history.last().filter(|last| last.status == Status::Uninstalled) {
                self.supersede(self.load(last.revision).await?).await?;
            }
            Ok((release, transition))
        };
        let (mut release, transition) = self.unless_cancelled(prepare).await?;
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
        let kinds: Vec<_> = created.iter().flat_map(|crd| served_kinds(&crd.body)).collect();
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

pub(super) fn namespace_manifest(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}})
}

/// Each `group/version/Kind` that a CRD serves.
pub(super) fn served_kinds(crd: &Value) -> Vec<String> {
    let spec = &crd["spec"];
    let versions =
        spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true);
    let name = |version: &Value| {
        [&spec["group"], &version["name"], &spec["names"]["kind"]]
            .map(|part| part.as_str().unwrap_or_default())
            .join("/")
    };
    versions.map(name).collect()
}
