//! Telling whether a chart has been edited since a release was made from it.

use std::collections::BTreeMap;

use super::Release;
use crate::Chart;

/// A digest of what a chart can put on a cluster. If no template reads files, only CRDs count among them, so
/// an edited README, or a state file that lies in the chart's folder, is no change.
pub fn fingerprint(chart: &Chart) -> String {
    fn drop_unread_files(chart: &mut Chart) {
        chart.files.retain(|file| file.name.starts_with("crds/"));
        chart.subcharts.iter_mut().for_each(drop_unread_files);
    }
    if template_texts(chart).iter().any(|text| text.contains("Files")) {
        return chart.digest();
    }
    let mut chart = chart.clone();
    drop_unread_files(&mut chart);
    chart.digest()
}

/// The templates of a chart and all its subcharts.
pub(super) fn template_texts(chart: &Chart) -> Vec<std::borrow::Cow<'_, str>> {
    let own = chart.templates.iter().map(|file| String::from_utf8_lossy(&file.data));
    own.chain(chart.subcharts.iter().flat_map(template_texts)).collect()
}

impl Release {
    /// Whether `chart`, which has this `fingerprint`, is the one that this revision was made from.
    pub fn was_made_from(&self, chart: &Chart, fingerprint: &str) -> bool {
        fn templates(chart: &Chart) -> BTreeMap<&str, &[u8]> {
            chart.templates.iter().map(|file| (file.name.as_str(), &*file.data)).collect()
        }
        match &self.fingerprint {
            Some(stored) => stored == fingerprint,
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
