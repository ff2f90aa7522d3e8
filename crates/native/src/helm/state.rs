//! A `helm_release` as plans and state hold it.

use windlass_helm::Chart;
use windlass_helm::release::{Release, Status};
use windlass_provider::{Identity, Object, PlanRequest, Planned, Problem, StoredObject};
use windlass_value::{Path, Type, Value, json};

use super::charts::is_same_version;
use super::cloak::cloaked_values;
use super::plan::Task;
use super::schema::Schemas;
use super::v3;
use crate::fields::{nested, number, text, with_defaults, with_present};

/// The legacy SDK keeps the schema version in the private bytes, and fails on bytes that are not its own.
const LEGACY_PRIVATE: &[u8] = br#"{"schema_version":"1"}"#;

/// The namespace and the name.
pub fn address(release: &Value) -> (&str, &str) {
    (
        Some(text(release, "namespace")).filter(|namespace| !namespace.is_empty()).unwrap_or("default"),
        text(release, "name"),
    )
}

pub fn stored_version(release: &Value) -> Option<&str> {
    release.attr("version").as_str().filter(|version| !version.is_empty())
}

impl Schemas {
    pub fn absent(&self) -> Object {
        Value::null(self.release.block.ty().clone()).into()
    }

    /// Reads the state of any earlier version.
    pub fn upgraded(&self, stored: StoredObject<'_>) -> Result<Object, Problem> {
        let (schema, legacy) = (&self.release.block, self.edition.is_legacy());
        let invalid = |error: &dyn std::fmt::Display| Problem::new("Invalid object in state", error);
        let changes_family = !legacy && stored.schema_version < 2;
        let value = if changes_family {
            let mut attributes = serde_json::from_str(stored.json).map_err(|error| invalid(&error))?;
            v3::from_legacy(&mut attributes);
            json::decode_dropping_extra(&attributes.to_string(), schema.ty())
        } else {
            json::decode_dropping_extra(stored.json, schema.ty())
        };
        // Blocks and switches that the version which wrote this did not have yet.
        let empty = schema.empty_value();
        let blocks = schema.blocks.keys().map(|name| (&**name, empty.attr(name).clone()));
        let is_added = |name: &str| match legacy {
            true => stored.schema_version == 0 && matches!(name, "pass_credentials" | "wait_for_jobs"),
            false => name != "namespace",
        };
        let switches = self.edition.defaults().into_iter().filter(|(name, _)| is_added(name));
        Ok(Object {
            value: with_defaults(&value.map_err(|error| invalid(&error))?, blocks.chain(switches)),
            private: if changes_family { Vec::new() } else { stored.private.to_vec() },
            identity: stored.identity.cloned(),
        })
    }

    pub fn applied(&self, prior: &Value, planned: &Value, release: &Release) -> Object {
        let values = cloaked_values(self.edition, prior, planned, release);
        self.stored(self.with_release(&planned.unknowns_as_null(), release, values))
    }

    pub fn refreshed(&self, prior: &Value, release: &Release) -> Value {
        // A failed upgrade is not in state, so nothing there says which of its values are sensitive.
        let values = match nested(prior, "metadata").attr("values").as_str() {
            Some(known) if release.info.status != Status::Deployed => known.to_owned(),
            _ => cloaked_values(self.edition, prior, prior, release),
        };
        self.with_release(prior, release, values)
    }

    pub fn imported(&self, release: &Release) -> Object {
        let given = [
            ("name", &release.name),
            ("namespace", &release.namespace),
            ("description", &release.info.description),
            ("chart", &release.chart.metadata.name),
        ];
        let known = self
            .release
            .block
            .empty_value()
            .with_fields(given.map(|(name, text)| (name, text.as_str().into())));
        self.stored(self.refreshed(&with_defaults(&known, self.edition.defaults()), release))
    }

    pub fn stored(&self, value: Value) -> Object {
        if self.edition.is_legacy() {
            return Object { value, private: LEGACY_PRIVATE.to_vec(), identity: None };
        }
        let (namespace, name) = address(&value);
        let json = serde_json::json!({"namespace": namespace, "release_name": name}).to_string().into();
        let is_known = ["name", "namespace"].iter().all(|name| value.attr(name).is_known());
        Object {
            identity: is_known.then_some(Identity { schema_version: 0, json }),
            value,
            private: Vec::new(),
        }
    }

    fn with_release(&self, base: &Value, release: &Release, values: String) -> Value {
        // Write-only values are among the release's, and must stay out of state.
        let values = if number(base, "set_wo_revision") > 0 { "{}".into() } else { values };
        let own = [
            ("name", release.name.as_str().into()),
            ("namespace", release.namespace.as_str().into()),
            ("revision", i64::try_from(release.revision).unwrap_or(i64::MAX).into()),
            ("first_deployed", seconds(release.info.first_deployed())),
            ("last_deployed", seconds(release.info.last_deployed())),
            ("notes", release.info.notes.as_str().into()),
            ("values", values.into()),
        ];
        base.with_fields([
            ("id", release.name.as_str().into()),
            ("version", self.spelled(&release.chart.metadata.version, text(base, "version"))),
            ("status", release.info.status.to_string().into()),
            ("metadata", self.metadata_of(own.into_iter().chain(chart_facts(&release.chart)))),
        ])
    }

    /// 3.x keeps the user's spelling of a version, with or without its `v`.
    fn spelled(&self, actual: &str, given: &str) -> Value {
        if !self.edition.is_legacy() && is_same_version(actual, given) { given.into() } else { actual.into() }
    }

    /// The fields that are not `known` are unknown.
    fn metadata_of(&self, known: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
        let Type::Object(attributes) = &self.metadata else { return Value::NULL };
        let blank =
            Value::object(attributes.iter().map(|it| (it.name.clone(), Value::unknown(it.ty.clone()))));
        let object = with_present(&blank, known);
        if self.edition.is_legacy() { Value::list(self.metadata.clone(), [object]) } else { object }
    }
}

impl Task<'_> {
    /// `chart` and `current` are given as far as they are known.
    pub fn planned_change(
        &self,
        request: PlanRequest<'_>,
        arguments: &Value,
        chart: Option<&Chart>,
        current: Option<&Release>,
    ) -> Planned {
        let (schemas, prior) = (self.schemas, &request.prior.value);
        let unknown = |name| (name, Value::unknown(arguments.attr(name).ty().clone()));
        let asked =
            Some(text(request.config, "version")).filter(|it| !it.is_empty()).or(stored_version(prior));
        let version = chart
            .map(|chart| ("version", schemas.spelled(&chart.metadata.version, asked.unwrap_or_default())));
        let mut computed = vec![("status", "deployed".into()), version.unwrap_or_else(|| unknown("version"))];
        if self.session.stores_manifest || (prior.is_null() && schemas.edition.is_legacy()) {
            computed.extend(["manifest", "resources"].map(unknown));
        }
        if prior.is_null() {
            computed.extend(["id", "metadata"].map(unknown));
        } else {
            // What an upgrade cannot change stays known, or whatever reads the release's name or namespace from
            // here would be replaced with it.
            let (namespace, name) = address(prior);
            let mut known = vec![("name", name.into()), ("namespace", namespace.into())];
            if let Some(current) = current {
                known.extend(chart.into_iter().flat_map(chart_facts));
                if current.info.status == Status::Deployed {
                    known.push(("first_deployed", seconds(current.info.first_deployed())));
                }
            }
            computed.push(("metadata", schemas.metadata_of(known)));
        }
        self.planned(schemas.stored(with_present(arguments, computed)), request.config)
    }

    pub fn planned(&self, object: Object, config: &Value) -> Planned {
        // `version` is planned as the chart has it, also where the configuration gives a range.
        let resolves_version =
            !config.attr("version").is_null() && config.attr("version") != object.value.attr("version");
        let legacy_type_system = self.schemas.edition.is_legacy() || resolves_version;
        // Hiding an attribute that is not in use would only make it look set.
        let is_used = |path: &&Path| path.0.len() > 1 || self.session.stores_manifest;
        let masked = self.schemas.release.block.masked.iter().filter(is_used).cloned().collect();
        Planned { legacy_type_system, masked, ..object.into() }
    }
}

fn chart_facts(chart: &Chart) -> [(&'static str, Value); 3] {
    let metadata = &chart.metadata;
    [("chart", &metadata.name), ("version", &metadata.version), ("app_version", &metadata.app_version)]
        .map(|(name, text)| (name, text.as_str().into()))
}

fn seconds(time: Option<jiff::Timestamp>) -> Value {
    /// The year 1, which Go has for "no time".
    const NEVER: i64 = -62_135_596_800;
    time.map_or(NEVER, jiff::Timestamp::as_second).into()
}
