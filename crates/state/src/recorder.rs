//! What an apply writes through.
//!
//! A record is in the journal file when its call returns, so it outlives the process. One thread
//! syncs the file, covering every record so far with each sync. Another keeps the snapshot fresh.
//! A remote store's journal may be lost with its folder, so there a result is safe only in a snapshot.

use std::collections::HashSet;
use std::fs::File;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use windlass_value::addr::{InstanceAddr, ProviderConfigAddr};

use crate::journal::{Edit, Record};
use crate::{Encryption, Instance, Intent, Ledger, State, StateError};

const SNAPSHOT_INTERVAL: Duration = Duration::from_secs(1);
/// A large state is written less often, so that snapshots take at most this share of a run.
const REST_PER_WRITE: u32 = 10;

struct JournalFile {
    file: File,
    encryption: Encryption,
    /// Set by the first failure. Anything appended after a torn record could not be read back.
    failure: Mutex<Option<String>>,
    /// Why a remote store did not take a snapshot.
    refusal: OnceLock<String>,
}

impl JournalFile {
    fn append(&self, record: &Record) -> Result<(), StateError> {
        let mut failure = self.failure.lock();
        if failure.is_none() {
            *failure = record.append_to(&self.file, &self.encryption).err().map(|error| error.to_string());
        }
        failure.clone().map_or(Ok(()), |reason| Err(StateError::JournalFailed(reason)))
    }

    fn sync(&self) -> Result<(), String> {
        // A second sync can succeed although the first has lost the data.
        let remember = |error: std::io::Error| self.failure.lock().get_or_insert(error.to_string()).clone();
        self.file.sync_data().map_err(remember)
    }
}

enum Request {
    Edit(Edit),
    WhenStored(Notice),
    SaveNow,
}

type Notice = Box<dyn FnOnce() + Send>;

/// What the writer of snapshots leaves for the last one.
struct Rest {
    ledger: Ledger,
    /// Those of the ledger's unfinished calls that got a result.
    settled: HashSet<InstanceAddr>,
    notices: Vec<Notice>,
}

/// Hears how a sync went.
type Waiter = Box<dyn FnOnce(Result<(), String>) + Send>;

pub struct Recorder {
    journal: Arc<JournalFile>,
    is_remote: bool,
    waiters: Sender<Waiter>,
    requests: Sender<Request>,
    syncs: JoinHandle<()>,
    snapshots: JoinHandle<Rest>,
}

impl Ledger {
    /// Begins an apply from `state`, which planning may have refreshed and moved things in.
    pub fn begin(mut self, state: &State) -> Result<Recorder, StateError> {
        let (file, encryption) = (self.start_journal()?, self.encryption.clone());
        let journal =
            Arc::new(JournalFile { file, encryption, failure: Mutex::default(), refusal: OnceLock::new() });
        // Results are replayed over the stored snapshot, so it has to agree on where things are.
        if state.resources != self.state().resources {
            self.save_announced(state.clone(), &journal)?;
        }
        let is_remote = self.store.is_remote();
        let (waiters, waiting) = mpsc::channel();
        let (requests, requested) = mpsc::channel();
        let (for_syncs, for_snapshots) = (journal.clone(), journal.clone());
        let syncs = thread::spawn(move || commit_in_groups(&for_syncs, &waiting));
        let snapshots = thread::spawn(move || self.keep_fresh(&for_snapshots, &requested));
        Ok(Recorder { journal, is_remote, waiters, requests, syncs, snapshots })
    }

    fn save_announced(&mut self, state: State, journal: &JournalFile) -> Result<(), StateError> {
        self.save(state, |record| {
            journal.append(&record).and_then(|()| journal.sync().map_err(StateError::JournalFailed))
        })
    }

    /// Returns when the recorder finishes.
    fn keep_fresh(mut self, journal: &JournalFile, requests: &Receiver<Request>) -> Rest {
        let (mut pending, mut settled, mut notices) = (Vec::<Edit>::new(), HashSet::new(), Vec::new());
        let mut due = Instant::now() + SNAPSHOT_INTERVAL;
        loop {
            let request = if pending.is_empty() {
                requests.recv().map_err(RecvTimeoutError::from)
            } else {
                requests.recv_timeout(due.saturating_duration_since(Instant::now()))
            };
            if matches!(request, Err(RecvTimeoutError::Disconnected)) {
                return Rest { ledger: self, settled, notices };
            }
            let mut is_due = Instant::now() >= due;
            for request in request.into_iter().chain(requests.try_iter()) {
                match request {
                    Request::Edit(edit) => {
                        if self.unfinished.contains_key(&edit.addr) {
                            settled.insert(edit.addr.clone());
                        }
                        pending.push(edit);
                    }
                    Request::WhenStored(notice) if pending.is_empty() => notice(),
                    Request::WhenStored(notice) => notices.push(notice),
                    Request::SaveNow => is_due = true,
                }
            }
            if !is_due || pending.is_empty() {
                continue;
            }
            let (started, mut state) = (Instant::now(), self.state().clone());
            for edit in &pending {
                state.put(&edit.addr, &edit.provider, edit.instance.clone());
            }
            match self.save_announced(state, journal) {
                Ok(()) => {
                    pending.clear();
                    notices.drain(..).for_each(|notice| notice());
                }
                Err(error) if self.store.is_remote() => drop(journal.refusal.set(error.to_string())),
                // The journal covers this. The last save reports it, if it lasts.
                Err(_) => {}
            }
            due = Instant::now() + SNAPSHOT_INTERVAL.max(started.elapsed() * REST_PER_WRITE);
        }
    }
}

fn commit_in_groups(journal: &JournalFile, waiting: &Receiver<Waiter>) {
    let mut outcome = Ok(());
    while let Ok(first) = waiting.recv() {
        let group: Vec<_> = [first].into_iter().chain(waiting.try_iter()).collect();
        outcome = outcome.and_then(|()| journal.sync());
        group.into_iter().for_each(|waiter| waiter(outcome.clone()));
    }
}

impl Recorder {
    /// Notes that a provider call is about to be made, unless its result could not be kept safe.
    pub fn intend(&self, addr: &InstanceAddr, intent: Intent) -> Result<(), StateError> {
        if let Some(reason) = self.journal.refusal.get() {
            return Err(StateError::NotStored(reason.clone()));
        }
        self.journal.append(&Record::Intent { addr: addr.clone(), intent })
    }

    /// Notes what an instance now is.
    pub fn settle(
        &self,
        addr: &InstanceAddr,
        provider: &ProviderConfigAddr,
        instance: Instance,
    ) -> Result<(), StateError> {
        let edit = Edit { addr: addr.clone(), provider: provider.clone(), instance };
        let written = Record::result(&edit).and_then(|record| self.journal.append(&record));
        let _ = self.requests.send(Request::Edit(edit));
        written
    }

    /// Ends when everything noted so far is on disk.
    pub async fn durable(&self) -> Result<(), StateError> {
        let (waiter, done) = oneshot::channel();
        let _ = self.waiters.send(Box::new(|outcome| drop(waiter.send(outcome))));
        done.await.unwrap_or_else(|closed| Err(closed.to_string())).map_err(StateError::JournalFailed)
    }

    /// Calls `notice` from another thread once what was noted so far can no longer be forgotten, if ever.
    /// Notices are called in the order in which they were given.
    pub fn when_safe(&self, notice: impl FnOnce() + Send + 'static) {
        if self.is_remote {
            let _ = self.requests.send(Request::WhenStored(Box::new(notice)));
        } else {
            let _ = self.waiters.send(Box::new(|outcome| outcome.map_or((), |()| notice())));
        }
    }

    /// Has the snapshot written without the usual wait, as on a signal.
    pub fn save_soon(&self) {
        let _ = self.requests.send(Request::SaveNow);
    }

    /// Stores the final state. If that fails the journal stays, and the next run folds it in.
    /// A complete apply has dealt with whatever earlier runs left unfinished.
    pub fn finish(self, state: State, is_complete: bool) -> Result<(), StateError> {
        drop((self.requests, self.waiters));
        let stopped = |_| StateError::JournalFailed("its writer stopped".into());
        let Rest { mut ledger, settled, notices } = self.snapshots.join().map_err(stopped)?;
        // The snapshot matters more than its announcement: try it even if the journal is broken.
        let saved = ledger.save(state, |record| self.journal.append(&record).or(Ok(())));
        self.syncs.join().map_err(stopped)?;
        saved?;
        notices.into_iter().for_each(|notice| notice());
        ledger.unfinished.retain(|addr, _| !is_complete && !settled.contains(addr));
        ledger.reset_journal()
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::{Store, Stored, Verb, Version};

    struct Memory {
        folder: tempfile::TempDir,
        bytes: Mutex<Vec<u8>>,
    }

    impl Store for Memory {
        fn name(&self) -> String {
            "memory".into()
        }

        fn journal_path(&self) -> PathBuf {
            self.folder.path().join("journal")
        }

        fn read(&self) -> Result<Vec<u8>, StateError> {
            Ok(self.bytes.lock().clone())
        }

        fn write(&self, snapshot: &[u8]) -> Result<(), StateError> {
            *self.bytes.lock() = snapshot.to_vec();
            Ok(())
        }
    }

    fn addr(name: &str) -> InstanceAddr {
        format!("thing.{name}").parse().unwrap()
    }

    /// A store whose apply made `thing.done`, began `thing.begun` and died in the middle of a record.
    fn killed() -> Arc<Memory> {
        let store = Arc::new(Memory { folder: tempfile::tempdir().unwrap(), bytes: Mutex::default() });
        let recorder =
            Ledger::open(store.clone(), &Encryption::default()).unwrap().0.begin(&State::default()).unwrap();
        let stored = Stored { attributes: r#"{"id":"i-1"}"#.into(), ..Stored::default() };
        let instance = Instance { current: Some(Arc::new(stored)), ..Instance::default() };
        recorder.intend(&addr("done"), Intent { verb: Verb::Create, note: None }).unwrap();
        recorder.intend(&addr("begun"), Intent { verb: Verb::Create, note: Some("half".into()) }).unwrap();
        recorder.settle(&addr("done"), &r#"provider["x/thing"]"#.parse().unwrap(), instance).unwrap();
        std::io::Write::write_all(&mut &recorder.journal.file, br#"{"result":{"addr":"thing.be"#).unwrap();
        drop(recorder.requests);
        recorder.snapshots.join().unwrap();
        store.write(b"").unwrap();
        store
    }

    #[test]
    fn a_killed_run_is_folded_in_and_its_open_call_remembered() {
        let store = killed();
        assert!(
            Ledger::peek(store.clone(), &Encryption::default())
                .unwrap()
                .state()
                .instance(&addr("done"))
                .is_some()
        );
        assert!(store.read().unwrap().is_empty());
        assert_eq!(Ledger::open(store.clone(), &Encryption::default()).unwrap().1.restored, 1);

        let (ledger, recovery) = Ledger::open(store.clone(), &Encryption::default()).unwrap();
        assert_eq!(recovery.restored, 0);
        assert_eq!(ledger.state().instances().map(|(addr, _)| addr).collect::<Vec<_>>(), [addr("done")]);
        assert_eq!(ledger.unfinished()[&addr("begun")].note.as_deref(), Some("half"));

        let state = ledger.state().clone();
        ledger.begin(&state).unwrap().finish(state, true).unwrap();
        assert!(!store.journal_path().exists());
    }

    #[test]
    fn an_overtaken_journal_changes_nothing() {
        let store = killed();
        let theirs = State::default().encode(&Version { lineage: "theirs".into(), serial: 9 }).unwrap();
        store.write(theirs.as_bytes()).unwrap();
        let overtaken = Ledger::open(store.clone(), &Encryption::default()).unwrap().1.overtaken.unwrap();
        assert_eq!(overtaken.unsaved, [(addr("done"), Some("i-1".into()))]);
        assert!(overtaken.kept_at.exists());
        assert_eq!(store.read().unwrap(), theirs.as_bytes());
    }
}
