//! Google's application default credentials, and reading from Cloud Storage.

mod credentials;
mod storage;

pub use credentials::find_token;
pub use storage::Bucket;
