use windlass_cluster::Goal;

use super::objects::{RESOURCE_POLICY, is_aggregated_role};
use super::record::now;
use super::{Context, Error, Event, Options, Status};
use crate::HookEvent;
use crate::manifest::{UNINSTALL_ORDER, sort_by_kind};

impl Context {
    /// Deletes the release's objects and records, and names the objects that their resource policy kept.
    /// A release that is not there is no error.
    pub async fn uninstall(&self, options: &Options) -> Result<Vec<String>, Error> {
        self.unless_cancelled(self.uninstall_to_the_end(options)).await
    }

    async fn uninstall_to_the_end(&self, options: &Options) -> Result<Vec<String>, Error> {
        let history = self.history().await?;
        let Some(last) = history.last().filter(|last| last.status != Status::Uninstalled) else {
            return self.forget(history.iter()).await.map(|()| Vec::new());
        };
        let mut release = self.load(last.revision).await?;
        let mut objects = self.stored_objects_of(&release.manifest).await?;
        // Helm spares an object whatever the annotation's value is.
        let kept = objects.extract_if(.., |object| object.annotation(RESOURCE_POLICY).is_some());
        let kept = kept.map(|object| object.to_string()).collect();
        objects.retain(|object| !object.name.is_empty());
        objects.sort_by_key(|object| !is_aggregated_role(object));
        sort_by_kind(&mut objects, UNINSTALL_ORDER, |object| &object.kind.name);

        // An uninstall that got this far has run these hooks, and what they need may be gone by now.
        if release.info.status != Status::Uninstalling {
            self.run_hooks(&mut release, HookEvent::PreDelete, options).await?;
        }
        release.set_status(Status::Uninstalling, "Deletion in progress (or silently failed)");
        release.info.deleted = now();
        self.save(&release).await?;
        let work = async {
            (self.report)(Event::Deleting { objects: objects.len() });
            let lingering = self.delete_all(&objects).await?;
            let waited =
                if options.wait { self.wait(&lingering, Goal::Gone, options.timeout).await } else { Ok(()) };
            Ok([waited, self.run_hooks(&mut release, HookEvent::PostDelete, options).await])
        };
        let [waited, hooked] = self.leased(last.revision, work).await?;

        // Every deletion is under way now, so as in Helm the records go even if the rest failed. The newest goes
        // last, because an older one alone would pass for the release.
        let forgetting = async {
            self.forget(history.iter().rev().skip(1)).await?;
            self.forget([last].into_iter()).await
        };
        Error::gather([waited, hooked, forgetting.await]).map(|_| kept)
    }
}
