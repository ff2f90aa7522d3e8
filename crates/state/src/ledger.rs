//! Stored state together with its journal: opening it, recovering it and saving it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use windlass_value::addr::InstanceAddr;
use windlass_value::json;

use crate::encryption::Opened;
use crate::journal::{self, Contents, Record};
use crate::{Encryption, Instance, Intent, Snapshot, State, StateError, Verb, Version};

/// Where the snapshots of one workspace are kept. Calls may block.
pub trait Store: Send + Sync {
    /// Tells this backend and workspace from any other that could share a journal path.
    fn name(&self) -> String;

    fn journal_path(&self) -> PathBuf;

    /// Whether others can reach the state without the journal, which may not outlast the run's folder.
    fn is_remote(&self) -> bool {
        false
    }

    /// Empty if nothing is stored.
    fn read(&self) -> Result<Vec<u8>, StateError>;

    /// Gives a store that keeps what it overwrites something else to keep.
    fn use_as_backup(&self, _previous: &[u8]) -> Result<(), StateError> {
        Ok(())
    }

    /// Durable when it returns. After a failure or a kill, `read` gives the old or the new whole.
    fn write(&self, snapshot: &[u8]) -> Result<(), StateError>;
}

/// What opening found of a run that did not end.
#[derive(Debug, Default)]
pub struct Recovery {
    /// How many finished operations were missing from the stored snapshot.
    pub restored: usize,
    pub overtaken: Option<Overtaken>,
}

/// A journal that could not be folded in, because someone has written the state since.
#[derive(Debug)]
pub struct Overtaken {
    /// Where the journal is now.
    pub kept_at: PathBuf,
    /// Objects that only the journal knows of, each with its `id` if it has one.
    pub unsaved: Vec<(InstanceAddr, Option<String>)>,
}

pub struct Ledger {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) snapshot: Snapshot,
    pub(crate) encryption: Encryption,
    /// Whether the stored snapshot is not encrypted as it now should be.
    is_outdated: bool,
    is_continued: bool,
    digest: String,
    /// What the store should hold: this, or a snapshot whose write failed but may have got through.
    stored: Version,
    attempted: Vec<String>,
    pub(crate) unfinished: BTreeMap<InstanceAddr, Intent>,
}

impl Ledger {
    /// Reads the state, with what its journal adds, and changes nothing.
    pub fn peek(store: Arc<dyn Store>, encryption: &Encryption) -> Result<Self, StateError> {
        let (mut ledger, left) = Self::load(store, encryption.clone())?;
        if let Some(left) = left.filter(|left| ledger.continues(left)) {
            ledger.snapshot.state = ledger.folded(&left).0;
            (ledger.unfinished, ledger.is_continued) = (left.unfinished, true);
        }
        Ok(ledger)
    }

    /// Reads the state, and stores what its journal adds. The caller holds the lock.
    pub fn open(store: Arc<dyn Store>, encryption: &Encryption) -> Result<(Self, Recovery), StateError> {
        let (mut ledger, left) = Self::load(store, encryption.clone())?;
        let mut recovery = Recovery::default();
        let Some(left) = left else { return Ok((ledger, recovery)) };
        if ledger.continues(&left) {
            let state;
            (state, recovery.restored) = ledger.folded(&left);
            ledger.snapshot.version.lineage = left.lineage;
            ledger.unfinished = left.unfinished;
            // A kill after this write finds the old journal overtaken, with nothing unsaved in it.
            ledger.save(state, |_| Ok(()))?;
        } else {
            recovery.overtaken = ledger.set_aside(&left)?;
            // Whoever wrote the state did not know of these either.
            let is_open = |(addr, intent): &(_, Intent)| {
                intent.verb == Verb::Create && ledger.state().instance(addr).is_none()
            };
            ledger.unfinished = left.unfinished.into_iter().filter(is_open).collect();
        }
        ledger.reset_journal()?;
        Ok((ledger, recovery))
    }

    fn load(store: Arc<dyn Store>, encryption: Encryption) -> Result<(Self, Option<Contents>), StateError> {
        let bytes = store.read()?;
        let Opened { bytes: plain, is_outdated } = encryption.open(&bytes)?;
        let (snapshot, digest) = (Snapshot::decode(&plain)?, journal::digest(&bytes));
        let left = journal::read(&store.journal_path(), &encryption)?;
        let (stored, attempted, unfinished) = (snapshot.version.clone(), Vec::new(), BTreeMap::new());
        Ok((
            Self {
                store,
                snapshot,
                encryption,
                is_outdated,
                is_continued: false,
                digest,
                stored,
                attempted,
                unfinished,
            },
            left,
        ))
    }

    pub fn encryption(&self) -> &Encryption {
        &self.encryption
    }

    pub fn state(&self) -> &State {
        &self.snapshot.state
    }

    pub fn version(&self) -> &Version {
        &self.snapshot.version
    }

    /// After [`Self::peek`]: whether the stored snapshot is one that the journal's run read or wrote.
    pub fn is_continued(&self) -> bool {
        self.is_continued
    }

    /// Provider calls that an earlier run began and never saw the end of.
    pub fn unfinished(&self) -> &BTreeMap<InstanceAddr, Intent> {
        &self.unfinished
    }

    fn continues(&self, left: &Contents) -> bool {
        left.store == self.store.name() && left.digests.contains(&self.digest)
    }

    fn folded(&self, left: &Contents) -> (State, usize) {
        let mut state = self.state().clone();
        for edit in &left.edits {
            state.put(&edit.addr, &edit.provider, edit.instance.clone());
        }
        let touched: std::collections::BTreeSet<_> = left.edits.iter().map(|edit| &edit.addr).collect();
        let changed =
            touched.into_iter().filter(|addr| state.instance(addr) != self.state().instance(addr)).count();
        (state, changed)
    }

    fn set_aside(&self, left: &Contents) -> Result<Option<Overtaken>, StateError> {
        let id = |instance: &Instance| {
            let attributes = json::decode_implied(&instance.current.as_ref()?.attributes).ok()?;
            Some(attributes.attr("id").as_str().map(str::to_owned))
        };
        let last: BTreeMap<_, _> = left.edits.iter().map(|edit| (&edit.addr, &edit.instance)).collect();
        let made = last.into_iter().filter_map(|(addr, instance)| Some((addr.clone(), id(instance)?)));
        let unsaved: Vec<_> = made
            .filter(|(addr, made)| self.state().instance(addr).and_then(id).as_ref() != Some(made))
            .collect();
        if unsaved.is_empty() {
            return Ok(None);
        }
        let path = self.store.journal_path();
        let kept_at = journal::with_suffix(&path, &format!(".{}", &self.digest[..8]));
        fs::rename(&path, &kept_at).map_err(StateError::file("move", &path))?;
        Ok(Some(Overtaken { kept_at, unsaved }))
    }

    fn ensure_lineage(&mut self) {
        if self.snapshot.version.lineage.is_empty() {
            self.snapshot.version.lineage = uuid::Uuid::new_v4().to_string();
        }
    }

    /// Stores `state` under the next serial, unless it is what is stored. `announce` gets the
    /// record that lets a journal recognise the new snapshot.
    pub(crate) fn save(
        &mut self,
        state: State,
        announce: impl FnOnce(Record) -> Result<(), StateError>,
    ) -> Result<(), StateError> {
        if state == self.snapshot.state && self.snapshot.version.serial > 0 && !self.is_outdated {
            return Ok(());
        }
        self.store_next(state, announce)
    }

    /// Stores the snapshot's state under its lineage, and under a serial after both its own and the stored one.
    pub fn replace(mut self, Snapshot { version, state }: Snapshot) -> Result<(), StateError> {
        self.snapshot.version = Version { serial: version.serial.max(self.version().serial), ..version };
        self.unfinished.retain(|addr, intent| intent.verb != Verb::Create || state.instance(addr).is_none());
        self.store_next(state, |_| Ok(()))?;
        self.reset_journal()
    }

    fn store_next(
        &mut self,
        state: State,
        announce: impl FnOnce(Record) -> Result<(), StateError>,
    ) -> Result<(), StateError> {
        self.ensure_lineage();
        let version = Version { serial: self.snapshot.version.serial + 1, ..self.snapshot.version.clone() };
        if self.is_outdated && self.encryption.encrypts() {
            self.store.use_as_backup(&self.state().sealed(&self.stored, &self.encryption)?)?;
        }
        let bytes = state.sealed(&version, &self.encryption)?;
        let digest = journal::digest(&bytes);
        announce(Record::Snapshot { serial: version.serial, sha256: digest.clone() })?;
        self.refuse_if_overtaken()?;
        self.attempted.push(digest.clone());
        self.store.write(&bytes)?;
        self.is_outdated = false;
        self.attempted.clear();
        self.stored = version.clone();
        (self.snapshot, self.digest) = (Snapshot { version, state }, digest);
        Ok(())
    }

    /// A remote lock can be broken, or not be there at all.
    fn refuse_if_overtaken(&self) -> Result<(), StateError> {
        if !self.store.is_remote() {
            return Ok(());
        }
        let bytes = self.store.read()?;
        let digest = journal::digest(&bytes);
        // A server may spell the same snapshot in its own way.
        let is_ours = digest == self.digest
            || self.attempted.contains(&digest)
            || Snapshot::decode(&self.encryption.open(&bytes)?.bytes)?.version == self.stored;
        if is_ours { Ok(()) } else { Err(StateError::Overtaken) }
    }

    /// Starts a journal from the stored snapshot.
    pub(crate) fn start_journal(&mut self) -> Result<File, StateError> {
        self.ensure_lineage();
        let Version { lineage, serial } = self.version();
        let head = [
            Record::start(self.store.name(), lineage),
            Record::Snapshot { serial: *serial, sha256: self.digest.clone() },
        ];
        let carried =
            self.unfinished.clone().into_iter().map(|(addr, intent)| Record::Intent { addr, intent });
        journal::create(&self.store.journal_path(), head.into_iter().chain(carried), &self.encryption)
    }

    /// Leaves a journal only if there are unfinished calls to remember.
    pub(crate) fn reset_journal(&mut self) -> Result<(), StateError> {
        if self.unfinished.is_empty() {
            journal::remove(&self.store.journal_path())
        } else {
            self.start_journal().map(drop)
        }
    }
}
