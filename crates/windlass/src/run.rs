//! One run of the engine on the working directory, under the state's lock.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_backend::Lock;
use windlass_engine::{Applied, Engine, Plan, PlanOptions, Reporter, Undeclared};
use windlass_state::{Encryption, Ledger, State, StateError, Version};
use windlass_syntax::Diagnostics;

use crate::copies::{free_name, save_copy};
use crate::flags::RunFlags;
use crate::json::stream;
use crate::project::Project;
use crate::providers::Providers;
use crate::store::Store;
use crate::ui::progress::Progress;
use crate::{Outcome, error, ui};

/// Where the state goes when its backend refuses it.
const RESCUE_FILE: &str = "errored.tfstate";

pub struct Run {
    pub project: Project,
    pub providers: Providers,
    pub store: Store,
    pub cancel: CancellationToken,
    progress: Arc<Progress>,
    parallelism: usize,
    _lock: Option<Lock>,
}

impl Run {
    /// `operation` is what the lock tells others about this run.
    pub fn begin(
        mut project: Project,
        flags: &RunFlags,
        operation: &str,
        cancel: CancellationToken,
    ) -> Outcome<Self> {
        ui::diagnostics::show(std::mem::take(&mut project.warnings));
        let (providers, store) = (Providers::of(&project)?, Store::find(&project, &flags.state)?);
        ui::diagnostics::show(providers.warnings());
        let _lock = store.lock(operation, &flags.lock, &cancel)?;
        let (progress, parallelism) = (Progress::start(flags.concise), flags.parallelism.get());
        Ok(Self { project, providers, store, cancel, progress, parallelism, _lock })
    }

    fn engine(&self) -> Engine<'_> {
        let reporter: Arc<dyn Reporter> =
            if stream::is_on() { Arc::new(stream::Hooks::default()) } else { self.progress.clone() };
        let engine = self.project.engine(&self.providers, reporter, self.cancel.clone());
        Engine { parallelism: self.parallelism, ..engine }
    }

    /// The plan, and its warnings.
    pub async fn plan(&self, ledger: &Ledger, options: &PlanOptions) -> Outcome<(Plan, Diagnostics)> {
        let stored = (ledger.state(), ledger.unfinished());
        let (plan, diagnostics) = self.engine().plan(stored, &self.project.inputs, options).await;
        self.progress.settle();
        match plan {
            Some(plan) => Ok((plan, diagnostics)),
            None => Err(diagnostics),
        }
    }

    /// The objects that are imported and have no resource block.
    pub async fn find_undeclared(&self, ledger: &Ledger) -> Outcome<Vec<Undeclared>> {
        let found =
            self.engine().find_undeclared((ledger.state(), ledger.unfinished()), &self.project.inputs).await;
        self.progress.settle();
        found
    }

    /// Succeeds only if all of the plan was carried out and stored.
    pub async fn apply(&self, plan: &Plan, ledger: Ledger) -> Outcome<Applied> {
        let before = ledger.version().clone();
        let applied = self.engine().apply(plan, &self.project.inputs, ledger).await;
        self.progress.settle();
        let mut applied = applied?;
        let mut diagnostics = std::mem::take(&mut applied.diagnostics);
        if let Some(cause) = &applied.unsaved {
            // A serial after someone else's would let `state push` overwrite their work unasked.
            let own = self.store.peek().ok().filter(Ledger::is_continued);
            let version = own.map_or(before, |ledger| ledger.version().clone());
            diagnostics.extend(rescue(&applied.state, version, &self.store.encryption, cause));
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        ui::diagnostics::show(diagnostics);
        Ok(applied)
    }
}

fn rescue(state: &State, stored: Version, encryption: &Encryption, cause: &StateError) -> Diagnostics {
    let path = free_name(RESCUE_FILE);
    let written = save_copy(&path, state, &Version { serial: stored.serial + 1, ..stored }, encryption);
    let name = path.display();
    let remedy = match written {
Ok(()) if matches!(cause, StateError::Overtaken) => format!("This run's state is in {name}. To keep the work of both, run `windlass plan` here: it lists what to import."),
Ok(()) => format!("It is in {name}. Once the cause is mended, run `windlass state push {name}`."),
Err(_) => "The journal holds every change that was reported complete. Mend the cause, and run again in this folder.".into(),
};
    error("Failed to save the state", format!("The state could not be stored: {cause}.\n\n{remedy}"))
}
