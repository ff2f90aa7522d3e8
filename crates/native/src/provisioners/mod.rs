//! The provisioners, all of which are built in.

mod connection;
mod local_exec;
mod transcript;

use std::sync::Arc;

use windlass_provider::Provisioner;

/// `None` if there is no provisioner of that name.
pub fn find(name: &str) -> Option<Arc<dyn Provisioner>> {
    match name {
        "local-exec" => Some(Arc::new(local_exec::LocalExec)),
        _ => None,
    }
}
