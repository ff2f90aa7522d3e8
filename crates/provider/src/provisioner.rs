//! What runs a `provisioner` block.

use async_trait::async_trait;
use windlass_value::Value;

use crate::{Block, Call, Problems};

#[async_trait]
pub trait Provisioner: Send + Sync {
    fn schema(&self) -> &Block;

    /// The schema of `connection` blocks.
    fn connection_schema(&self) -> &Block;

    /// The configuration may hold unknowns.
    fn validate(&self, _config: &Value) -> Result<(), Problems> {
        Ok(())
    }

    /// `connection` is null if there is no such block.
    async fn run(&self, call: &Call, config: &Value, connection: &Value) -> Result<(), Problems>;
}
