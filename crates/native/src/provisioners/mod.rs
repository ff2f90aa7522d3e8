//! The provisioners, all of which are built in.

mod connection;
mod file;
mod local_exec;
mod remote_exec;
mod ssh;
mod transcript;

use std::sync::Arc;

use windlass_provider::{Problem, Problems, Provisioner};
use windlass_value::Value;

/// `None` if there is no provisioner of that name.
pub fn find(name: &str) -> Option<Arc<dyn Provisioner>> {
    match name {
        "file" => Some(Arc::new(file::File)),
        "local-exec" => Some(Arc::new(local_exec::LocalExec)),
        "remote-exec" => Some(Arc::new(remote_exec::RemoteExec)),
        _ => None,
    }
}

/// Fails unless the block sets exactly one of the arguments. An unknown one may yet be null.
fn exactly_one_of(names: &[&str], config: &Value) -> Result<(), Problems> {
    let given: Vec<_> = names.iter().map(|name| config.attr(name)).filter(|it| !it.is_null()).collect();
    if given.is_empty() || given.iter().filter(|it| it.is_known()).count() > 1 {
        let detail = format!("Set exactly one of {}.", names.join(", "));
        return Err(Problem::new("Invalid provisioner configuration", detail).into());
    }
    Ok(())
}
