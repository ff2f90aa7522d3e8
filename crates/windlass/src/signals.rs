//! Ctrl-C and `SIGTERM`: the first asks the run to stop, and the second ends it.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::{Outcome, failed, ui};

pub fn listen() -> Outcome<CancellationToken> {
    let listener = |kind| signal(kind).map_err(failed("Failed to listen for signals"));
    let (mut interrupt, mut terminate) =
        (listener(SignalKind::interrupt())?, listener(SignalKind::terminate())?);
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        let mut next = async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        next().await;
        ui::eprint("\nInterrupted. Waiting for what is under way; interrupt again to stop at once.\n");
        cancel.cancel();
        next().await;
        ui::eprint("\nStopped. The journal holds what had finished, and the next run takes it up.\n");
        std::process::exit(1);
    });
    Ok(token)
}
