//! A plan: what would change, and everything that apply needs besides the configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use windlass_provider::{ImportKey, ObjectChange, Schema};
use windlass_state::{CheckResult, State};
use windlass_value::addr::{
    InstanceAddr, InstanceKey, ModuleInstance, ProviderConfigAddr, ProviderSource, Resource, Target,
};
use windlass_value::{Marks, Path, Str, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PlanMode {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlanOptions {
    pub mode: PlanMode,
    pub skip_refresh: bool,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub replace: Vec<InstanceAddr>,
    /// Set only by [`crate::Engine::find_undeclared`].
    #[serde(skip)]
    pub finds_undeclared: bool,
    /// Put off blocks whose instances are not known, instead of failing.
    pub converge: bool,
}

impl PlanOptions {
    /// Whether part of the configuration is left out.
    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub options: PlanOptions,
    /// The result of `plantimestamp`.
    pub timestamp: String,
    /// The root module's variables, apart from ephemeral ones.
    pub variables: BTreeMap<Str, Value>,
    /// In order of address, with no-ops.
    pub changes: Vec<Change>,
    /// What refreshing found to have changed since the state was written.
    pub drift: Vec<Change>,
    /// The resource blocks that have a change, or that a block with one depends on.
    pub(crate) relevant: BTreeSet<Str>,
    pub outputs: Vec<OutputChange>,
    /// The instances of ephemeral resources, each with its provider.
    pub ephemeral: Vec<(InstanceAddr, ProviderSource)>,
    /// What a later plan has to take up.
    pub deferred: Vec<Deferral>,
    /// The state after moves, imports and refreshing. Apply starts from it.
    pub prior_state: State,
    /// The value of each instance that has no entry in `changes`, such as a data source that was read.
    pub values: Vec<(InstanceAddr, Value)>,
    /// Every module instance, the root among them.
    pub modules: Vec<ModuleInstance>,
    pub checks: Vec<CheckResult>,
    pub schemas: Schemas,
    #[serde(skip)]
    pub(crate) undeclared: Vec<crate::Undeclared>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Deferral {
    /// A block whose instances are not known.
    Unknown(String),
    /// A resource block that depends on one.
    Dependant(String),
    /// An object that is no longer declared, but that a deferred block may still use.
    Destroy(InstanceAddr),
}

impl Plan {
    /// Whether part of the configuration is left out or put off.
    pub(crate) fn is_partial(&self) -> bool {
        self.options.is_partial() || !self.deferred.is_empty()
    }

    /// Whether a drifted object may be the cause of a planned change.
    pub fn is_relevant(&self, drift: &Change) -> bool {
        self.relevant.contains(&*drift.addr.parent.block().to_string())
    }

    /// What carrying it out will count.
    pub fn tally(&self) -> crate::Tally {
        let count = |test: fn(&Change) -> bool| self.changes.iter().filter(|change| test(change)).count();
        crate::Tally {
            imported: count(|it| it.importing.is_some()),
            added: count(|it| it.action.creates()),
            changed: count(|it| it.action == Action::Update),
            destroyed: count(|it| it.action.deletes()),
            forgotten: count(|it| it.action == Action::Forget),
        }
    }

    /// Whether there is anything to approve.
    pub fn has_changes(&self) -> bool {
        self.changes.iter().any(Change::is_visible)
            || self.outputs.iter().any(|output| output.action != Action::NoOp)
            || (self.options.mode == PlanMode::RefreshOnly && !self.drift.is_empty())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    NoOp,
    Create,
    /// A data source that is read during apply.
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    /// Removed from state and left to exist.
    Forget,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn creates(self) -> bool {
        self == Self::Create || self.is_replace()
    }

    pub fn deletes(self) -> bool {
        self == Self::Delete || self.is_replace()
    }
}

/// Serialised under the names that `show -json` uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ReplaceBecauseTainted,
    ReplaceBecauseCannotUpdate,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseNoModule,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseEnabledFalse,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

/// What happens to one object. `before` and `after` carry their sensitive marks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub addr: InstanceAddr,
    pub deposed: Option<Str>,
    pub moved_from: Option<InstanceAddr>,
    pub importing: Option<ImportKey>,
    pub provider: ProviderConfigAddr,
    pub provider_key: InstanceKey,
    pub action: Action,
    pub reason: Option<Reason>,
    pub before: Value,
    pub after: Value,
    /// The attributes that force a replacement.
    pub replace_paths: Vec<Path>,
    /// What the change does to the things that the resource manages.
    pub object_changes: Vec<ObjectChange>,
    /// Parts of `before` and `after` to hide on display, though they are not sensitive.
    pub masked: Vec<Path>,
    pub(crate) pinned: Option<String>,
    /// The provider's private bytes for a destroy.
    pub(crate) private: Vec<u8>,
}

impl Change {
    /// `before` and `after`, with what is masked marked as sensitive.
    pub fn masked_values(&self) -> [Value; 2] {
        let marks: Vec<_> = self.masked.iter().map(|path| (path.clone(), Marks::SENSITIVE)).collect();
        [&self.before, &self.after].map(|value| value.with_path_marks(&marks))
    }

    /// Whether a plan shows it.
    pub fn is_visible(&self) -> bool {
        self.action != Action::NoOp || self.moved_from.is_some() || self.importing.is_some()
    }
}

/// A change to a root output. The values have no marks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputChange {
    pub name: Str,
    pub action: Action,
    pub before: Value,
    pub after: Value,
    /// Whether it is sensitive before or after.
    pub sensitive: bool,
}

/// The schemas of the resource types that a configuration or state uses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schemas(BTreeMap<ProviderSource, BTreeMap<String, Arc<Schema>>>);

impl Schemas {
    fn key(resource: &Resource) -> String {
        format!("{} {}", resource.mode.keyword(), resource.type_name)
    }

    pub fn get(&self, provider: &ProviderSource, resource: &Resource) -> Option<&Arc<Schema>> {
        self.0.get(provider)?.get(&Self::key(resource))
    }

    pub fn insert(&mut self, provider: &ProviderSource, resource: &Resource, schema: Arc<Schema>) {
        self.0.entry(provider.clone()).or_default().insert(Self::key(resource), schema);
    }
}
