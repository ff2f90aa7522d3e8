//! Google's application default credentials, and Cloud Storage.

mod credentials;
mod storage;

pub use credentials::{Sources, find_token};
pub use storage::Bucket;
