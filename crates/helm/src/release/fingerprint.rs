//! Telling whether a chart has been edited since a release was made from it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;

use super::Release;
use crate::{Chart, Values};

/// A digest of what a chart can put on a cluster. If no template reads files, only CRDs count among them, so
/// an edited README, or a state file that lies in the chart's folder, is no change.
pub struct Fingerprint {
    chart: Arc<Chart>,
    digest: String,
}

impl Fingerprint {
    pub fn of(chart: Arc<Chart>) -> Self {
        fn drop_unread_files(chart: &mut Chart) {
            chart.files.retain(|file| file.name.starts_with("crds/"));
            chart.subcharts.iter_mut().for_each(drop_unread_files);
        }
        fn defaults_read_files(chart: &Chart) -> bool {
            chart.values.values().any(reads_files) || chart.subcharts.iter().any(defaults_read_files)
        }
        let mut counted = Cow::Borrowed(&*chart);
        if !defaults_read_files(&chart) && !template_texts(&chart).iter().any(|text| text.contains("Files")) {
            drop_unread_files(counted.to_mut());
        }
        Self { digest: counted.digest(), chart }
    }

    /// The digest for a release with these values.
    pub fn with(&self, values: &Values) -> String {
        if values.values().any(reads_files) { self.chart.digest() } else { self.digest.clone() }
    }

    /// Whether [`Self::with`] gives `digest` for some values.
    pub fn can_be(&self, digest: &str) -> bool {
        digest == self.digest || digest == self.chart.digest()
    }
}

/// A value can be a template too, through `tpl`.
fn reads_files(value: &Json) -> bool {
    match value {
        Json::String(text) => text.contains("{{") && text.contains("Files"),
        Json::Array(items) => items.iter().any(reads_files),
        Json::Object(fields) => fields.values().any(reads_files),
        _ => false,
    }
}

/// The templates of a chart and all its subcharts.
pub(super) fn template_texts(chart: &Chart) -> Vec<Cow<'_, str>> {
    let own = chart.templates.iter().map(|file| String::from_utf8_lossy(&file.data));
    own.chain(chart.subcharts.iter().flat_map(template_texts)).collect()
}

impl Release {
    /// Whether this is the chart that this revision was made from.
    pub fn was_made_from(&self, fingerprint: &Fingerprint) -> bool {
        fn templates(chart: &Chart) -> BTreeMap<&str, &[u8]> {
            chart.templates.iter().map(|file| (file.name.as_str(), &*file.data)).collect()
        }
        let chart = &*fingerprint.chart;
        match &self.fingerprint {
            Some(stored) => *stored == fingerprint.with(&self.config),
            // A record that Helm wrote has no subcharts, but has their values folded into the chart's.
            None => {
                let in_effect = |chart: &Chart| {
                    let mut values = self.config.clone();
                    crate::values::coalesce(&mut values, &chart.values);
                    values
                };
                let has_own_values = chart.subcharts.is_empty() && chart.metadata.dependencies.is_empty();
                templates(&self.chart) == templates(chart)
                    && (!has_own_values || in_effect(&self.chart) == in_effect(chart))
            }
        }
    }
}
