//! A release is upgraded when its inputs change or it is not deployed, and never because a fresh render differs.
//! Otherwise it is mended if it has drifted.

use std::sync::Arc;

use windlass_cluster::diff::Delta;
use windlass_helm::release::{Release, Status};
use windlass_helm::repository::Reference;
use windlass_provider::{Call, ObjectChange, PlanRequest, Planned, Problem, Problems};
use windlass_template::semver::Version;
use windlass_value::{Path, Value};

use super::charts::{Located, is_same_version, or_version};
use super::inputs::Inputs;
use super::pin::{Pin, outdated};
use super::schema::Schemas;
use super::secrets::Secrets;
use super::session::{Session, unreadable};
use super::spec::Spec;
use super::state::{address, stored_version};
use super::{v2, v3};
use crate::fields::text;
use crate::objects::object_change;

/// One call to plan or apply a release.
pub struct Task<'a> {
    pub schemas: &'a Schemas,
    pub session: &'a Session,
    pub call: &'a Call,
    pub secrets: Secrets,
}

/// What is known of the release on the cluster.
pub enum Seen {
    /// The plan does not refresh, or the release is new.
    NotAsked,
    /// It may turn out to be the same cluster, or one that replaces it.
    ClusterUnknown,
    Absent,
    Found(Arc<Release>),
}

impl Task<'_> {
    pub async fn plan(&self, request: PlanRequest<'_>) -> Result<Planned, Problems> {
        let (prior, config, edition) = (&request.prior.value, request.config, self.schemas.edition);
        if config.is_null() {
            return self.plan_removal(prior).await;
        }
        let approved = Pin::read(request.pinned)?;
        let arguments = if edition.is_legacy() {
            v2::arguments(edition, prior, config)
        } else {
            v3::arguments(edition, prior, config)
        };
        let spec = Spec::new(edition, prior, &arguments, config);
        let stays = |(namespace, name): &(String, String)| address(prior) == (namespace, name);
        if !prior.is_null() && !spec.address.as_ref().is_some_and(stays) {
            // The engine plans the new release in a call of its own.
            let requires_replace = vec![Path::attr("name"), Path::attr("namespace")];
            return Ok(Planned { requires_replace, ..self.planned_change(request, &arguments, None, None) });
        }

        let seen = self.look(&spec, prior, approved.is_some()).await?;
        let current = if let Seen::Found(release) = &seen { Some(&**release) } else { None };
        let has_same_inputs = arguments.is_wholly_known()
            && (*prior == arguments
                || (!edition.is_legacy() && !prior.is_null() && v3::is_reordering(prior, &arguments)));
        let is_settled = has_same_inputs
            && text(prior, "status") == "deployed"
            && match &seen {
                Seen::NotAsked => true,
                Seen::ClusterUnknown | Seen::Absent => false,
                Seen::Found(release) => release.info.status == Status::Deployed,
            };
        let stored_version =
            stored_version(prior).or(current.map(|release| release.chart.metadata.version.as_str()));
        let is_stored = |version: &str| stored_version.is_some_and(|stored| is_same_version(stored, version));
        let may_adopt_unseen = prior.is_null() && spec.adopt && matches!(seen, Seen::ClusterUnknown);
        let reference = spec.chart.clone().filter(|chart| !(may_adopt_unseen && chart.version.is_empty()));
        let reference = reference.map(|chart| or_version(chart, stored_version));
        let is_local = reference.as_ref().is_some_and(|chart| chart.local_path().is_some());
        // A repository's chart is fixed by its version, so a settled release needs no download.
        if is_settled && !is_local && reference.as_ref().is_some_and(|chart| is_stored(&chart.version)) {
            return self.plan_mending(request, &spec, current, approved).await;
        }

        let located = match reference.filter(|_| is_local || self.session.reaches_repositories) {
            Some(reference) => Some(self.locate(&reference, config).await?),
            None => None,
        };
        let is_edited = |located: &Located| {
            is_local && current.is_some_and(|release| !release.was_made_from(&located.fingerprint))
        };
        if is_settled
            && located.as_ref().is_some_and(|it| is_stored(&it.chart.metadata.version) && !is_edited(it))
        {
            return self.plan_mending(request, &spec, current, approved).await;
        }

        let chart = located.as_ref().map(|located| located.chart.clone());
        let mut planned = self.planned_change(request, &arguments, chart.as_deref(), current);
        match (&approved, &located) {
            // The apply will leave the release as it is, or install what has been installed before.
            (None, _) if has_same_inputs && matches!(seen, Seen::ClusterUnknown) => {}
            (None, _) => {
                self.warn_of_idle_arguments(config);
                planned.object_changes = self.forecast(&spec, chart, seen, !prior.is_null()).await?;
            }
            (Some(pin @ Pin::Deploy { .. }), Some(located)) => located.check_pin(pin.chart())?,
            _ => return Err(outdated(address(&arguments).1).into()),
        }
        // Only a local chart can change under one version without someone's publishing it.
        let given = is_local.then(|| {
            Inputs::read(edition, &arguments, &["values", "set", "set_list"]).merged(|_| false).ok()
        });
        let values = given.flatten().unwrap_or_default().values;
        planned.pinned =
            Pin::Deploy { chart: located.map(|located| located.fingerprint.with(&values)) }.written();
        Ok(planned)
    }

    async fn look(&self, spec: &Spec, prior: &Value, is_applying: bool) -> Result<Seen, Problem> {
        let (Some((namespace, name)), true) = (&spec.address, self.session.knows_cluster()) else {
            return Ok(Seen::ClusterUnknown);
        };
        // The plan that apply makes must ask: the settings may have turned out to name a new, empty cluster.
        let must_ask = if prior.is_null() { spec.adopt } else { is_applying };
        Ok(match must_ask {
            true => {
                self.session.observe(self.call, (namespace, name)).await?.map_or(Seen::Absent, Seen::Found)
            }
            false if prior.is_null() => Seen::NotAsked,
            false => {
                self.session.last_observed((namespace, name)).release.map_or(Seen::NotAsked, Seen::Found)
            }
        })
    }

    async fn locate(&self, reference: &Reference, config: &Value) -> Result<Arc<Located>, Problem> {
        let located = self.session.charts.locate(reference).await?;
        let (asked, actual) = (text(config, "version").trim(), &located.chart.metadata.version);
        let differs =
            |asked: Version| actual.parse::<Version>().is_ok_and(|actual| asked.precedence(&actual).is_ne());
        // 2.x takes whatever version a local chart has.
        if !self.schemas.edition.is_legacy()
            && asked.matches('.').count() > 1
            && asked.parse().is_ok_and(differs)
        {
            let detail =
                format!("`version` is {asked:?}, but the chart's is {actual:?}. Change it, or remove it.");
            return Err(Problem::new("The chart has another version", detail).at(Path::attr("version")));
        }
        Ok(located)
    }

    async fn plan_mending(
        &self,
        request: PlanRequest<'_>,
        spec: &Spec,
        current: Option<&Release>,
        approved: Option<Pin>,
    ) -> Result<Planned, Problems> {
        let (mut planned, address) =
            (self.planned(request.prior.clone(), request.config), address(&request.prior.value));
        let pin = match (approved, current) {
            (Some(Pin::Mend { revision, .. }), _)
                if current.is_none_or(|release| release.revision != revision) =>
            {
                return Err(outdated(address.1).into());
            }
            (Some(Pin::Mend { revision, repairs }), _) => {
                let unchanged = |name: &String| ObjectChange {
                    name: name.clone(),
                    before: Value::NULL,
                    after: Value::NULL,
                    note: None,
                };
                planned.object_changes = repairs.keys().map(unchanged).collect();
                Pin::Mend { revision, repairs }
            }
            (None, Some(release)) if spec.options.mend => {
                let survey = self.session.context(self.call, address)?.survey(release).await;
                let survey = survey.map_err(|error| unreadable(address.1, error))?;
                self.warn_of_lines(
                    &format!("Some fields of the release {:?} are left alone", address.1),
                    survey.left_alone(),
                );
                self.warn_of_lines(
                    &format!("The release {:?} was not fully checked for drift", address.1),
                    survey.refusals(),
                );
                planned.object_changes = self.shown(survey.changes()).await;
                Some(survey.repairs())
                    .filter(|it| !it.is_empty())
                    .map_or(Pin::Nothing, |repairs| Pin::Mend { revision: release.revision, repairs })
            }
            _ => Pin::Nothing,
        };
        Ok(Planned { pinned: pin.written(), ..planned })
    }

    async fn plan_removal(&self, prior: &Value) -> Result<Planned, Problems> {
        let mut planned = self.planned(self.schemas.absent(), &Value::NULL);
        if let Some(release) = self.session.last_observed(address(prior)).release {
            // A broken aggregated API must not stop the plan that removes it.
            match self.session.context(self.call, address(prior))?.uninstall_changes(&release).await {
                Ok(deltas) => planned.object_changes = self.shown(deltas).await,
                Err(error) => self.warn("The release's objects cannot be listed", &error.to_string()),
            }
        }
        Ok(planned)
    }

    fn warn_of_idle_arguments(&self, config: &Value) {
        if !config.attr("set_wo").items().is_empty() && config.attr("set_wo_revision").is_null() {
            self.warn(
                "`set_wo` has no effect",
                "Its values reach the chart only if `set_wo_revision` is set too.",
            );
        }
    }

    fn warn_of_lines(&self, summary: &str, lines: Vec<String>) {
        if !lines.is_empty() {
            self.warn(summary, &lines.join("\n"));
        }
    }

    pub fn warn(&self, summary: &str, detail: &str) {
        self.call.observer.warn(Problem::new(summary, self.secrets.hide(detail)));
    }

    pub async fn shown(&self, deltas: Vec<Delta>) -> Vec<ObjectChange> {
        if deltas.is_empty() {
            return Vec::new();
        }
        let secrets = self.secrets.clone();
        let hide = move |text: &str| secrets.hide(text);
        windlass_system::blocking(move || deltas.iter().map(|delta| object_change(delta, &hide)).collect())
            .await
    }
}
