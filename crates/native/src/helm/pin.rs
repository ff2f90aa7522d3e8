//! What a plan has approved. Apply does that and no more.

use serde::{Deserialize, Serialize};
use windlass_helm::release::Repairs;
use windlass_provider::Problem;

#[derive(Serialize, Deserialize)]
pub enum Pin {
    Nothing,
    Mend {
        revision: u64,
        repairs: Repairs,
    },
    /// `chart` is its fingerprint, if it was known.
    Deploy {
        chart: Option<String>,
    },
}

impl Pin {
    pub fn read(pinned: Option<&str>) -> Result<Option<Self>, Problem> {
        let foreign =
            |_| Problem::new("Invalid plan", "Another version of windlass made this plan. Plan again.");
        pinned.map(serde_json::from_str).transpose().map_err(foreign)
    }

    pub fn written(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }

    pub fn chart(&self) -> Option<&str> {
        if let Self::Deploy { chart } = self { chart.as_deref() } else { None }
    }
}

pub fn outdated(name: &str) -> Problem {
    let detail =
        format!("The Helm release {name:?} or its chart is no longer as the plan found it. Plan again.");
    Problem::new("The release has changed since the plan", detail)
}
