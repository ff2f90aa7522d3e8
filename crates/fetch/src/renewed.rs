//! Credentials that must last through a long apply.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::Mutex;

/// Each cloud's token caches give out nothing that has less than this to live.
const TRUSTED_FOR: Duration = Duration::from_secs(180);

pub struct Renewed<T>(Mutex<Option<(Arc<T>, SystemTime)>>);

impl<T> Default for Renewed<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Renewed<T> {
    /// If a renewal fails, the former value is used: a CI job's own token often ends before what it bought.
    pub async fn get<E>(&self, fetch: impl Future<Output = Result<T, E>>) -> Result<Arc<T>, E> {
        let mut kept = self.0.lock().await;
        // The wall clock, since a token also ages while the machine sleeps.
        let is_fresh = |since: &SystemTime| since.elapsed().is_ok_and(|age| age < TRUSTED_FOR);
        if let Some((value, _)) = kept.as_ref().filter(|(_, since)| is_fresh(since)) {
            return Ok(value.clone());
        }
        let value = match (fetch.await, kept.take()) {
            (Err(_), Some((former, _))) => former,
            (fetched, _) => Arc::new(fetched?),
        };
        *kept = Some((value.clone(), SystemTime::now()));
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_old_value_is_renewed_or_else_kept() {
        let renewed = Renewed::default();
        let get = async |fetched: Result<u8, ()>| renewed.get(async { fetched }).await.map(|it| *it);
        let age = async || renewed.0.lock().await.as_mut().unwrap().1 -= TRUSTED_FOR;
        assert_eq!([get(Err(())).await, get(Ok(1)).await, get(Ok(2)).await], [Err(()), Ok(1), Ok(1)]);
        age().await;
        assert_eq!(get(Ok(3)).await, Ok(3));
        age().await;
        assert_eq!(get(Err(())).await, Ok(3));
    }
}
