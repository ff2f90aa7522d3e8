//! Copying every workspace's state from one backend to another.

use windlass_state::{Snapshot, State};

use crate::edit::Edit;
use crate::flags::LockFlags;
use crate::store::Workspaces;
use crate::ui::{self, prompt};
use crate::{Outcome, error};

pub struct Migration<'a> {
    pub from: &'a Workspaces,
    pub to: &'a Workspaces,
    pub lock: &'a LockFlags,
    /// A local state that stayed would be offered again, out of date, in every fresh checkout.
    pub empties_source: bool,
}

impl Migration<'_> {
    /// Every state is locked, and the whole approved, before the first is written.
    pub async fn run(&self, is_approved: bool, may_ask: bool) -> Outcome {
        let mut copies = Vec::new();
        for name in self.from.names()? {
            let source = self.from.open(&name)?;
            let held = source.peek()?;
            if held.state().is_empty() {
                continue;
            }
            let target = self.to.open(&name)?;
            // Two sets of settings can lead to one state, which cannot be locked twice.
            let is_there = |there: &windlass_state::Ledger| {
                source.is_remote() && (there.version(), there.state()) == (held.version(), held.state())
            };
            if !source.is_same_as(&target) && !is_there(&target.peek()?) {
                let locked = |store| Edit::locking(store, self.lock, "migration");
                copies.push((name, locked(&source)?, locked(&target)?));
            }
        }
        let Some((_, first, _)) = copies.first() else { return Ok(()) };
        let line = |(name, _, target): &(String, Edit, Edit)| {
            let danger = if target.state.is_empty() { "" } else { ", OVER the state that is there" };
            format!("\n  {name}{danger}")
        };
        let list =
            format!("These workspaces are to be copied:{}", copies.iter().map(line).collect::<String>());
        let question = "Do you want to copy the state to the new backend?";
        if !(is_approved
            || (may_ask && prompt::confirm(question, &list, "-force-copy", &first.cancel).await?))
        {
            let detail =
                format!("{list}\n\nNothing was changed. To approve without being asked, use -force-copy.");
            return Err(error("The state has not been copied", detail));
        }
        for (name, mut source, target) in copies {
            target.save_as(Snapshot {
                version: source.ledger.version().clone(),
                state: source.state.clone(),
            })?;
            ui::print(&format!("Copied the state of workspace {name:?}.\n"));
            if self.empties_source {
                source.state = State::default();
                source.save()?;
            }
        }
        Ok(())
    }
}
