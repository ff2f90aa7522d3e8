use windlass_install::{Error, Store};

use crate::project::Context;
use crate::{Outcome, installing, ui};

/// Forget the token that login saved. The host is not asked to revoke it
#[derive(clap::Args)]
pub struct Args {
    /// Such as registry.example.com
    hostname: String,
}

pub async fn run(context: &Context, Args { hostname }: Args) -> Outcome {
    let failed = |cause: Error| cause.about("Failed to log out", &hostname);
    let store = Store::for_host(&*installing::settings(context)?, &hostname).map_err(failed)?;
    store.set(&hostname, None).await.map_err(failed)?;
    ui::print(&format!("{store} now holds no token for {hostname}.\n"));
    Ok(())
}
