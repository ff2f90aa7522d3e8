//! Configuring providers, and finding the one that an instance uses.

use std::sync::Arc;

use windlass_config::{BoundBody, Repetition};
use windlass_provider::Provider;
use windlass_syntax::Diagnostic;
use windlass_value::addr::InstanceKey;
use windlass_value::{Type, convert};

use super::errand::Line;
use super::{Each, FrameScope, Phase, Walk, for_all};
use crate::Outcome;
use crate::graph::{NodeId, ProviderNode, Purpose, ResourceNode};

impl Walk<'_> {
    pub(super) async fn configure(&self, id: NodeId, node: &ProviderNode<'_>) -> Outcome {
        if self.graph.config.doubles.mock_of(&node.addr).is_some() {
            return Ok(());
        }
        // A module with a provider block has only one instance.
        let Some((body, frame)) = node.body.as_ref().zip(self.frames_of(id).pop()) else { return Ok(()) };
        let scope = FrameScope::new(self, &frame);
        let instances = scope.expand(node.block.map_or(&Repetition::Single, |block| &block.repetition))?;
        if self.start.phase == Phase::Validate {
            // An empty block may be completed by the environment, which validation does not see.
            return if body.is_empty() {
                Ok(())
            } else {
                self.configure_one(id, node, body, scope.with_each(&Each::any())).await
            };
        }
        for_all(&instances.unwrap_or_default(), |each| {
            self.configure_one(id, node, body, scope.with_each(each))
        })
        .await
    }

    async fn configure_one(
        &self,
        id: NodeId,
        node: &ProviderNode<'_>,
        body: &BoundBody,
        scope: FrameScope<'_>,
    ) -> Outcome {
        let key = scope.each.map(|each| each.key.clone()).unwrap_or_default();
        let mut line = Line::new(self, format!("{}{key}", node.addr), node.block.map(|_| body), None);
        let config =
            line.reveal(&node.schema.block.mark_sensitive(&body.evaluate(&node.schema.block, &scope)?));
        if self.start.phase == Phase::Validate {
            return line.located(
                self.providers.any(&node.addr.source)?.validate_provider(&line.call, &config).await,
            );
        }
        if self.graph.purpose == Purpose::Import && !config.is_wholly_known() {
            // The provider would take such a setting as unset, and might look in another account.
            let detail = format!(
                "The settings of {} depend on objects that are not in the state. Apply or import those first.",
                node.addr
            );
            let span = node.block.map(|block| block.span.clone());
            return Err(
                Diagnostic { span, ..Diagnostic::error("Invalid provider configuration", detail) }.into()
            );
        }
        let mut missing = node
            .schema
            .block
            .attributes
            .iter()
            .filter(|(name, it)| it.required && config.attr(name).is_null());
        if let Some((name, _)) = missing.find(|_| body.is_empty()) {
            let detail = format!(
                "The provider {} needs the argument {name:?}. Set it in a provider block.",
                node.addr.source.short()
            );
            return Err(Diagnostic::error("Invalid provider configuration", detail).into());
        }
        let provider = line.located(self.providers.fresh(&node.addr.source).await)?;
        line.located(provider.validate_provider(&line.call, &config).await)?;
        line.located(provider.configure(&line.call, &config).await)?;
        self.configured.borrow_mut().insert((id, key), provider);
        Ok(())
    }

    pub(super) fn provider_of(
        &self,
        resource: &ResourceNode<'_>,
        key: &InstanceKey,
    ) -> Outcome<Arc<dyn Provider>> {
        if self.start.phase == Phase::Validate {
            return self.providers.any(&resource.provider.addr.source).cloned();
        }
        self.configured.borrow().get(&(resource.provider.node, key.clone())).cloned().ok_or_else(|| {
            let detail = format!(
                "{} needs {}{key}, which the configuration does not have. A provider instance must stay until its resources are destroyed.",
                resource.addr, resource.provider.addr
            );
            let span = resource.block.map(|block| block.provider.span.clone());
            Diagnostic { span, ..Diagnostic::error("Provider instance not present", detail) }.into()
        })
    }
}

impl FrameScope<'_> {
    /// Which instance of its provider configuration a resource instance uses.
    pub fn provider_key(&self, resource: &ResourceNode<'_>) -> Outcome<InstanceKey> {
        let Some((expr, in_call_of)) = resource.provider.key else { return Ok(InstanceKey::None) };
        let frames = std::iter::successors(self.walk.frame_at(&self.frame.addr), |frame| frame.parent());
        let called = in_call_of.and_then(|module| frames.into_iter().find(|frame| frame.module == module));
        let value = match called.as_ref().and_then(|called| Some((called.parent()?, &called.each))) {
            Some((caller, each)) => FrameScope::new(self.walk, &caller).with_each(each).evaluate(expr)?,
            None => self.evaluate(expr)?,
        };
        let key = convert(&value, &Type::String).ok().filter(|key| key.marks().is_empty());
        let detail =
            "A provider's instance key must be a string that is known during plan and not sensitive.";
        let invalid = || Diagnostic::error("Invalid provider instance key", detail).at(expr.span()).into();
        key.and_then(|key| InstanceKey::from_value(&key)).ok_or_else(invalid)
    }
}
