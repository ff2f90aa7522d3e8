//! Bounds that turn runaway templates into errors.
//!
//! The counters belong to the thread, as values do, so any code that walks a value can charge them.

use std::cell::Cell;

use crate::error::{Result, bail};

/// The deepest nesting of template calls, blocks, parentheses and values, all counted together.
pub const MAX_DEPTH: usize = 10_000;
/// The most work in one [`run`]. A step is a command, a turn of a loop, an element or 32 bytes of text.
pub const MAX_STEPS: usize = 100_000_000;
/// The longest string, and the longest output of one template.
pub const MAX_TEXT_BYTES: usize = 128 << 20;
/// The longest list that one call may make.
pub const MAX_LIST_ITEMS: usize = 5_000_000;

/// Enough for [`MAX_DEPTH`] in a debug build. Pages are only committed as they are touched.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` on a thread of its own, with fresh limits.
pub fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("template".into()).stack_size(STACK_BYTES);
        match builder.spawn_scoped(scope, work) {
            Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            Err(error) => bail!("cannot start a thread for rendering: {error}"),
        }
    })
}

/// One level of nesting, until it is dropped.
pub struct Level(());

pub fn descend() -> Result<Level> {
    spend(1)?;
    if DEPTH.get() >= MAX_DEPTH {
        bail!("nested more than {MAX_DEPTH} deep; a template may call itself, or a dict contain itself");
    }
    DEPTH.set(DEPTH.get() + 1);
    Ok(Level(()))
}

impl Drop for Level {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

pub fn spend(steps: usize) -> Result<()> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() > MAX_STEPS {
        bail!("rendering took more than the limit of {MAX_STEPS} steps");
    }
    Ok(())
}

/// Charges for reading or writing text.
pub fn spend_text(bytes: usize) -> Result<()> {
    check_text(bytes)?;
    spend(bytes / 32)
}

pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        bail!("the text is longer than the limit of {MAX_TEXT_BYTES} bytes");
    }
    Ok(())
}

/// Charges for a list that is about to be made.
pub(crate) fn spend_list(items: usize) -> Result<()> {
    if items > MAX_LIST_ITEMS {
        bail!("the list is longer than the limit of {MAX_LIST_ITEMS} items");
    }
    // Copying an item costs far less than a step, and `append` in a loop copies the whole list each time.
    spend(items / 4)
}
