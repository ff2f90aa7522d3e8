//! Regular expressions, each compiled once however often an expression runs.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use windlass_go::regexp::{Error, Regexp};

const MOST_CACHED: usize = 1024;

pub fn compile(source: &str) -> Result<Arc<Regexp>, Error> {
    static CACHE: LazyLock<RwLock<HashMap<String, Arc<Regexp>>>> = LazyLock::new(RwLock::default);
    if let Some(known) = CACHE.read().get(source) {
        return Ok(Arc::clone(known));
    }
    let pattern = Arc::new(Regexp::new(source)?);
    let mut cache = CACHE.write();
    if cache.len() >= MOST_CACHED {
        cache.clear();
    }
    cache.insert(source.to_owned(), Arc::clone(&pattern));
    Ok(pattern)
}
