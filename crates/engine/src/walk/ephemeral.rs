//! Ephemeral resources: opened in each phase that needs them, kept alive, and closed at its end.

use std::sync::Arc;
use std::time::SystemTime;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use windlass_provider::{Call, Ephemeral, Problems, Provider};
use windlass_value::addr::InstanceAddr;
use windlass_value::{Marks, Value};

use super::errand::Line;
use super::{Errand, FrameScope, Subject, Walk};
use crate::contract::unknown_result;
use crate::graph::ResourceNode;
use crate::{Activity, Outcome};

pub(super) struct Opened {
    addr: InstanceAddr,
    close: CancellationToken,
    keeper: JoinHandle<Result<(), Problems>>,
}

impl FrameScope<'_> {
    /// The value of an ephemeral resource instance, which stays unknown if it cannot be opened yet.
    pub async fn open(
        &self,
        node: &ResourceNode<'_>,
        addr: &InstanceAddr,
        must_wait: bool,
    ) -> Outcome<Value> {
        let Some(lifecycle) = node.block.map(|block| &block.lifecycle) else { return Ok(Value::dynamic()) };
        self.check(Subject::Before(addr), &lifecycle.preconditions)?;
        let mut errand = Errand::begin(self.walk, node, addr, None, self.provider_key(node)?).await?;
        let config = errand.configuration(self).await?;
        let revealed = config.unmarked_deep();
        let mut value = unknown_result(&node.schema.block, &revealed);
        if config.is_wholly_known() && !must_wait {
            errand.line.start(Activity::Open, None);
            let opened = errand
                .line
                .located(errand.provider.open(&errand.line.call, errand.type_name(), &revealed).await);
            let opened = errand.line.end(opened, None)?;
            value = opened.object.value.clone();
            let close = CancellationToken::new();
            let keeper =
                tokio::spawn(keep_open(errand.provider.clone(), addr.clone(), opened, close.clone()));
            self.walk.opened.borrow_mut().push(Opened { addr: addr.clone(), close, keeper });
        }
        let value = errand.live(value.into(), &config.path_marks()).value.marked(Marks::EPHEMERAL);
        self.with_self(&value).check(Subject::After(addr), &lifecycle.postconditions)?;
        Ok(value)
    }
}

/// Renews the resource whenever it asks, and closes it even if that fails.
async fn keep_open(
    provider: Arc<dyn Provider>,
    addr: InstanceAddr,
    mut open: Ephemeral,
    close: CancellationToken,
) -> Result<(), Problems> {
    let (call, type_name, mut renewed) = (Call::detached(), &addr.resource().type_name, Ok(()));
    while let Some(due) = open.renew_at.filter(|_| renewed.is_ok()) {
        let wait = tokio::time::sleep(due.duration_since(SystemTime::now()).unwrap_or_default());
        if close.run_until_cancelled(wait).await.is_none() {
            break;
        }
        renewed = provider.renew(&call, type_name, &open).await.map(|next| open = next);
    }
    close.cancelled().await;
    provider.close(&call, type_name, &open).await.and(renewed)
}

impl Walk<'_> {
    /// Closes the last opened first, since it may depend on the earlier ones.
    pub(super) async fn close_ephemerals(&self) {
        for Opened { addr, close, keeper } in self.opened.take().into_iter().rev() {
            let line = Line::new(self, String::new(), None, Some((addr, None)));
            line.start(Activity::Close, None);
            close.cancel();
            if let Err(errors) = line.end(line.located(keeper.await.unwrap_or(Ok(()))), None) {
                self.report(errors);
            }
        }
    }
}
