use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::Error;

type Slot<T> = Arc<OnceCell<Result<T, Arc<Error>>>>;

/// Does each piece of work once, however many tasks ask for it at the same time.
pub struct Memo<T>(Mutex<HashMap<String, Slot<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub async fn get(&self, key: &str, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let slot = self.0.lock().entry(key.into()).or_default().clone();
        slot.get_or_init(|| async { work.await.map_err(Arc::new) }).await.clone().map_err(Error::Shared)
    }
}
