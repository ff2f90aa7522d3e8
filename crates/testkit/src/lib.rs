//! Real parts for tests: the pinned peers, a sandbox and a file server.
//!
//! Everything here works in both plain and async tests, and panics if it cannot do its job: no test is skipped.

pub mod conda;
mod file_server;
pub mod peers;
pub mod plugins;
mod reaper;
pub mod relay;
mod sandbox;
pub mod stores;
mod terraform_docs;
pub mod web;

pub use file_server::FileServer;
pub use sandbox::{TestSandbox, sandbox};
pub use terraform_docs::terraform_docs;

/// Runs `future` on a thread of its own, as the caller's may belong to a runtime.
fn block_on<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let run = || tokio::runtime::Runtime::new().expect("a runtime starts").block_on(future);
    std::thread::scope(|scope| {
        scope.spawn(run).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn cache() -> windlass_fetch::Cache {
    windlass_fetch::Cache::from_env().expect("there is a cache folder")
}
