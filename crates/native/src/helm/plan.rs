//! A release changes when its inputs change or it is not deployed, and never because a fresh render differs.

use std::sync::Arc;

use windlass_helm::ReleaseFacts;
use windlass_helm::release::{OldValues, Preview, Release, Status, preview};
use windlass_provider::{Call, PlanRequest, Planned, Problem, Problems};
use windlass_value::Path;

use super::charts::{ChartRef, Located};
use super::secrets::Secrets;
use super::session::Session;
use super::spec::Spec;
use super::v2;

/// What is known of the release on the cluster.
enum Seen {
    /// The plan does not refresh, or the release is new.
    NotAsked,
    /// It may turn out to be the same cluster, or one that replaces it.
    ClusterUnknown,
    Absent,
    Found(Arc<Release>),
}

pub(super) async fn plan(
    session: &Session,
    call: &Call,
    secrets: &Secrets,
    request: PlanRequest<'_>,
) -> Result<Planned, Problems> {
    let prior = &request.prior.value;
    if request.config.is_null() {
        return Ok(v2::planned_destroy());
    }
    v2::validate_release(request.config)?;
    let arguments = v2::arguments(prior, request.config);
    let spec = v2::spec(&arguments, request.config);
    if !prior.is_null() && v2::moves(prior, &arguments) {
        // The engine plans the new release in a call of its own.
        return Ok(v2::planned_change(request.prior, &arguments, None, None));
    }

    let seen = look(session, call, &spec, request).await?;
    let current = match &seen {
        Seen::Found(release) => Some(&**release),
        _ => None,
    };
    let is_settled = !prior.is_null()
        && v2::is_up_to_date(prior, &arguments)
        && match &seen {
            Seen::NotAsked => true,
            Seen::ClusterUnknown | Seen::Absent => false,
            Seen::Found(release) => release.info.status == Status::Deployed,
        };
    // A repository's chart is fixed by its version, so a settled release needs no download.
    let stored_version =
        v2::stored_version(prior).or(current.map(|release| release.chart.metadata.version.as_str()));
    let may_adopt_unseen = prior.is_null() && spec.adopt && matches!(seen, Seen::ClusterUnknown);
    let reference = spec.chart.clone().filter(|chart| !(may_adopt_unseen && chart.version.is_empty()));
    let reference = reference.map(|chart| chart.or_version(stored_version));
    if is_settled
        && reference.as_ref().is_some_and(|chart| !chart.is_local() && chart.asks_for(stored_version))
    {
        return Ok(v2::planned_no_change(request.prior));
    }

    let located = match &reference {
        Some(reference) => Some(session.charts.locate(reference).await?),
        None => None,
    };
    if let (true, Some(reference), Some(located)) = (is_settled, &reference, &located)
        && Some(located.chart.metadata.version.as_str()) == stored_version
        && !is_edited(reference, located, current)
    {
        return Ok(v2::planned_no_change(request.prior));
    }
    if let Some(located) = &located {
        located.check_pin(request.pinned)?;
    }
    // At apply, the real render follows at once.
    if request.pinned.is_none() {
        check_renders(session, call, secrets, &spec, located.as_deref(), current, !prior.is_null()).await?;
    }
    let chart = located.as_ref().map(|located| &*located.chart);
    let mut planned = v2::planned_change(request.prior, &arguments, chart, current);
    planned.pinned = Some(located.map(|located| located.fingerprint.clone()).unwrap_or_default());
    Ok(planned)
}

async fn look(
    session: &Session,
    call: &Call,
    spec: &Spec,
    request: PlanRequest<'_>,
) -> Result<Seen, Problem> {
    let (Some((namespace, name)), true) = (&spec.address, session.knows_cluster()) else {
        return Ok(Seen::ClusterUnknown);
    };
    // The plan that apply makes must ask: the settings may have turned out to name a new, empty cluster.
    let must_ask = if request.prior.value.is_null() { spec.adopt } else { request.pinned.is_some() };
    Ok(match must_ask {
        true => session.observe(call, namespace, name).await?.map_or(Seen::Absent, Seen::Found),
        false if request.prior.value.is_null() => Seen::NotAsked,
        false => session.last_observed(namespace, name).map_or(Seen::NotAsked, Seen::Found),
    })
}

fn is_edited(reference: &ChartRef, located: &Located, current: Option<&Release>) -> bool {
    reference.is_local()
        && current.is_some_and(|release| !release.was_made_from(&located.chart, &located.fingerprint))
}

/// Reports now what would fail the apply, as far as the inputs are known.
async fn check_renders(
    session: &Session,
    call: &Call,
    secrets: &Secrets,
    spec: &Spec,
    located: Option<&Located>,
    current: Option<&Release>,
    is_update: bool,
) -> Result<(), Problems> {
    let values =
        spec.inputs.as_ref().map(|inputs| inputs.merged(|argument| secrets.cover(argument))).transpose()?;
    let (Some(values), Some(located), Some((namespace, name))) = (values, located, spec.address.clone())
    else {
        return Ok(());
    };
    let inherits = spec.old_values == OldValues::Reuse
        || (spec.old_values == OldValues::KeepIfNoneGiven && values.is_empty());
    let source = spec.source(located.chart.clone(), values);
    let source = match current {
        Some(current) => source.inheriting(current, spec.old_values),
        // Part of the values lie in a record that has not been read.
        None if inherits && is_update => return Ok(()),
        None => source,
    };
    let revision =
        current.map_or(1, |release| release.revision.saturating_add(1).try_into().unwrap_or(i64::MAX));
    let facts = ReleaseFacts { name, namespace, revision, is_upgrade: is_update || current.is_some() };
    let chart_name = located.chart.name();
    match preview(source, facts, session.cluster()).await {
        Ok(Preview::Renders) => Ok(()),
        Ok(Preview::Undecided(error)) => {
            let detail = format!(
                "{error}\n\nThe chart looks up objects on the cluster, so it may render once they exist."
            );
            call.observer.warn(Problem::new(
                format!("The chart {chart_name} does not render yet"),
                secrets.hide(&detail),
            ));
            Ok(())
        }
        Err(error) => Err(Problem::new(format!("The chart {chart_name} does not render"), error)
            .at(Path::attr("chart"))
            .into()),
    }
}
