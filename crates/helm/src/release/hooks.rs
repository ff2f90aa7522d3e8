//! Hooks run one after another, lightest first.

use std::fmt;

use serde::Serialize;
use windlass_cluster::{Goal, Object};

use super::record::now;
use super::{Context, Error, Event, Options, Release};
use crate::{Hook, HookEvent, HookPhase};

const BEFORE_CREATION: &str = "before-hook-creation";
const SUCCEEDED: &str = "hook-succeeded";
const FAILED: &str = "hook-failed";

impl fmt::Display for HookEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Context {
    /// Notes each run in `release`, which the caller saves.
    pub(super) async fn run_hooks(
        &self,
        release: &mut Release,
        event: HookEvent,
        options: &Options,
    ) -> Result<(), Error> {
        if options.skip_hooks {
            return Ok(());
        }
        let mut hooks: Vec<_> =
            release.hooks.iter_mut().filter(|hook| hook.events.contains(&event)).collect();
        hooks.sort_by(|a, b| (a.weight, &a.name).cmp(&(b.weight, &b.name)));
        let failure =
            |hook: &Hook, cause| Error::Hook { event, path: hook.path.clone(), cause: Box::new(cause) };

        // A hook that succeeded stays until the last has run: later ones may need it, as a Job its account.
        for position in 0..hooks.len() {
            (self.report)(Event::RunningHook { event, name: &hooks[position].name });
            if let Err(cause) = self.run_hook(hooks[position], options).await {
                for earlier in &hooks[..position] {
                    self.warn_of(self.delete_hook(earlier, SUCCEEDED, options).await);
                }
                return Err(failure(hooks[position], cause));
            }
        }
        while let Some(hook) = hooks.pop() {
            self.delete_hook(hook, SUCCEEDED, options).await.map_err(|cause| failure(hook, cause))?;
        }
        Ok(())
    }

    async fn run_hook(&self, hook: &mut Hook, options: &Options) -> Result<(), Error> {
        if hook.delete_policies.is_empty() {
            hook.delete_policies.push(BEFORE_CREATION.into());
        }
        self.delete_hook(hook, BEFORE_CREATION, options).await?;
        let objects = self.objects_of(&hook.manifest).await?;
        if is_deleted_on(hook, SUCCEEDED) && !is_deleted_on(hook, BEFORE_CREATION) {
            self.clear_leftovers(&objects, options).await?;
        }
        (hook.last_run.started_at, hook.last_run.phase) = (now(), HookPhase::Unknown);
        let outcome = match self.create_all(&objects).await {
            Ok(created) => {
                let outcome = self.wait(&created, Goal::Finished, options.timeout).await;
                if outcome.is_err() {
                    self.warn_of(self.delete_hook(hook, FAILED, options).await);
                }
                outcome
            }
            // What is in the way is not this run's to delete.
            Err(error) => Err(error),
        };
        hook.last_run.completed_at = now();
        hook.last_run.phase = if outcome.is_ok() { HookPhase::Succeeded } else { HookPhase::Failed };
        outcome
    }

    /// A hook that is meant to go once it has run is still there if a run was interrupted, and would block all
    /// later ones.
    async fn clear_leftovers(&self, objects: &[Object], options: &Options) -> Result<(), Error> {
        let mut leftovers = Vec::new();
        for object in objects.iter().filter(|object| !object.name.is_empty()) {
            leftovers.extend(
                self.cluster.get(object).await?.filter(|live| live.annotation(Hook::ANNOTATION).is_some()),
            );
        }
        self.wait(&self.delete_all(&leftovers).await?, Goal::Gone, options.timeout).await
    }

    async fn delete_hook(&self, hook: &Hook, occasion: &str, options: &Options) -> Result<(), Error> {
        if !is_deleted_on(hook, occasion) {
            return Ok(());
        }
        let mut objects = self.objects_of(&hook.manifest).await?;
        objects.retain(|object| !object.name.is_empty());
        self.wait(&self.delete_all(&objects).await?, Goal::Gone, options.timeout).await
    }
}

fn is_deleted_on(hook: &Hook, occasion: &str) -> bool {
    // Deleting a CRD would delete every object of its kind.
    hook.kind != "CustomResourceDefinition" && hook.delete_policies.iter().any(|own| own == occasion)
}
