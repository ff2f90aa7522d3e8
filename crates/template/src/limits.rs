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
/// The most memory that values, parsed templates and unfinished output may take at one time.
pub const MAX_HELD_BYTES: usize = 512 << 20;
/// The longest template, which matters for one that is given as a string.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The most lines and punctuation marks in a text that is to be read as JSON, YAML or TOML.
pub const MAX_DATA_MARKS: usize = 900_000;

pub const CERTIFICATES: SlowCall = SlowCall { most: 1_000, what: "certificates and small keys" };
pub const LONG_KEYS: SlowCall = SlowCall { most: 100, what: "4096-bit RSA keys" };
pub const PASSWORD_HASHES: SlowCall = SlowCall { most: 250, what: "password hashes" };

/// Enough for [`MAX_DEPTH`] in a debug build. Pages are only committed as they are touched.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static HELD: Cell<usize> = const { Cell::new(0) };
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

/// Also checks the memory that is held, since making a value cannot fail.
pub fn spend(steps: usize) -> Result<()> {
    spend_unchecked(steps);
    if STEPS.get() > MAX_STEPS {
        bail!("rendering took more than the limit of {MAX_STEPS} steps");
    }
    if HELD.get() > MAX_HELD_BYTES {
        bail!("rendering holds more than the limit of {MAX_HELD_BYTES} bytes of memory");
    }
    Ok(())
}

/// For work that cannot fail. The next [`spend`] finds out.
pub(crate) fn spend_unchecked(steps: usize) {
    STEPS.set(STEPS.get().saturating_add(steps));
}

pub(crate) fn hold(bytes: usize) {
    HELD.set(HELD.get() + bytes);
}

pub(crate) fn release(bytes: usize) {
    HELD.set(HELD.get() - bytes);
}

/// Memory that counts as held until this is dropped.
pub(crate) struct Claim(Cell<usize>);

impl Claim {
    pub fn new(bytes: usize) -> Self {
        hold(bytes);
        Self(Cell::new(bytes))
    }

    pub fn resize(&self, bytes: usize) {
        hold(bytes);
        release(self.0.replace(bytes));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        release(self.0.get());
    }
}

/// A kind of call that takes milliseconds. `most` of them use up all the steps.
pub struct SlowCall {
    most: usize,
    what: &'static str,
}

impl SlowCall {
    pub(crate) fn spend(&self) -> Result<()> {
        let Self { most, what } = self;
        spend_unchecked(MAX_STEPS / most);
        if STEPS.get() > MAX_STEPS {
            bail!("rendering took more than the limit of {MAX_STEPS} steps, or about {most} {what}");
        }
        Ok(())
    }
}

/// Charges for reading JSON, YAML or TOML. The readers build a whole tree before any value could be counted,
/// so this counts the marks that could start one.
pub fn spend_data(text: &[u8]) -> Result<()> {
    const STEPS_PER_MARK: usize = 4;
    let marks = text.iter().filter(|byte| b"\n\r,[{:=.?-".contains(byte)).count();
    if marks > MAX_DATA_MARKS {
        bail!("the data has more than the limit of {MAX_DATA_MARKS} lines and punctuation marks");
    }
    spend(marks * STEPS_PER_MARK + text.len() / 8)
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

pub(crate) fn check_list(items: usize) -> Result<()> {
    if items > MAX_LIST_ITEMS {
        bail!("the list is longer than the limit of {MAX_LIST_ITEMS} items");
    }
    Ok(())
}

/// Charges for a list that is about to be made.
pub(crate) fn spend_list(items: usize) -> Result<()> {
    check_list(items)?;
    // Copying an item costs far less than a step, and `append` in a loop copies the whole list each time.
    spend(items / 4)
}
