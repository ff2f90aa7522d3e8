//! `import` blocks.

use windlass_config::{Import, Segment};
use windlass_provider::{Block, ImportKey};
use windlass_state::Stored;
use windlass_syntax::{Diagnostic, Expr, Span};
use windlass_value::addr::{InstanceAddr, InstanceKey, Target};
use windlass_value::{Type, Value, convert};

use super::Planner;
use super::resource::Job;
use crate::walk::{Errand, FrameScope, Live};
use crate::{Outcome, PlanMode, all_of};

pub(super) struct Importing {
    /// An identity is not yet fitted to its schema.
    key: ImportKey,
    span: Span,
}

impl Planner<'_> {
    pub(super) fn gather_imports(&self, import: &Import) -> Outcome {
        let scope = FrameScope::new(&self.walk, &self.walk.root);
        all_of(
            scope
                .expand_import(&import.repetition)?
                .iter()
                .flatten()
                .map(|each| self.gather_import(import, scope.with_each(each))),
        )
    }

    fn gather_import(&self, import: &Import, scope: FrameScope<'_>) -> Outcome {
        const RULE: &str = "must be known during plan, and neither null nor sensitive";
        import
            .to
            .iter()
            .filter_map(|segment| segment.key.as_ref())
            .try_for_each(|key| scope.evaluate(key).map(drop))?;
        let key_of = |key: &Expr| {
            InstanceKey::from_value(&scope.evaluate(key).ok().filter(|key| key.marks().is_empty())?)
        };
        let Some(Target::Resource(addr)) = Segment::target(&import.to, key_of) else {
            return Err(Diagnostic::error(
                "Import block 'to' address contains an invalid key",
                format!("Each key {RULE}."),
            )
            .at(&import.span)
            .into());
        };
        let given = Some(scope.evaluate(&import.key)?)
            .filter(|it| it.deep_marks().is_empty() && it.is_wholly_known());
        let (key, name, kind) = if import.is_by_identity {
            (given.filter(|it| it.as_fields().is_some()).map(ImportKey::Identity), "identity", "an object")
        } else {
            let id = given.and_then(|it| convert(&it, &Type::String).ok()?.as_shared_str().cloned());
            (id.filter(|id| !id.is_empty()).map(ImportKey::Id), "id", "a string, not empty,")
        };
        let key = key.ok_or_else(|| {
            Diagnostic::error(
                format!("Invalid import {name} argument"),
                format!("The {name} is {kind} that {RULE}."),
            )
            .at(import.key.span())
        })?;
        match self
            .found
            .borrow_mut()
            .imports
            .insert(addr.clone(), Importing { key, span: import.span.clone() })
        {
            Some(first) => {
                let detail = format!("It is already imported at {}.", first.span);
                Err(Diagnostic::error(format!("Duplicate import configuration for \"{addr}\""), detail)
                    .at(&import.span)
                    .into())
            }
            None => Ok(()),
        }
    }

    /// How to import the instance, unless state already has it.
    pub(super) fn take_import(&self, job: &Job<'_>) -> Option<Importing> {
        self.found.borrow_mut().imports.remove(&job.addr).filter(|_| job.stored.is_none())
    }

    pub(super) async fn import(
        &self,
        job: &Job<'_>,
        errand: &mut Errand<'_>,
        wanted: Importing,
        scope: Option<&FrameScope<'_>>,
    ) -> Outcome<(Live, ImportKey)> {
        let key = match wanted.key {
            ImportKey::Identity(given) => {
                let schema =
                    errand.line.located(errand.provider.identity_schema(errand.type_name()).await)?;
                let fitted = schema
                    .ok_or_else(|| format!("A {} has no identity, so import it by id.", errand.type_name()));
                let fitted = fitted.and_then(|schema| fit_identity(&given, &schema.block));
                let invalid =
                    |detail| Diagnostic::error("Invalid import identity argument", detail).at(&wanted.span);
                ImportKey::Identity(fitted.map_err(invalid)?)
            }
            id @ ImportKey::Id(_) => id,
        };
        let live = errand.import(&key, scope).await?;
        self.keep(job, Some(errand.store(&live, &Stored::default())?));
        Ok((live, key))
    }

    /// Reports imports into instances that the configuration does not declare.
    pub(super) fn check_imports(&self) -> Outcome {
        let found = self.found.borrow();
        let is_planned = |addr: &InstanceAddr| {
            let node = self.walk.graph.declared_node(&addr.parent.block());
            !self.options.is_partial() || node.is_some_and(|id| self.selection.may_change(id, addr))
        };
        let unused = found
            .imports
            .iter()
            .filter(|(addr, _)| self.options.mode == PlanMode::Normal && is_planned(addr));
        all_of(unused.map(|(addr, import)| {
            let detail = format!("The configuration has no instance {addr}. Check its keys.");
            Err(Diagnostic::error("Configuration for import target does not exist", detail)
                .at(&import.span)
                .into())
        }))
    }
}

/// The error is a sentence on what does not fit.
fn fit_identity(given: &Value, schema: &Block) -> Result<Value, String> {
    if let Some((name, _)) = given.fields().iter().find(|(name, _)| !schema.attributes.contains_key(name)) {
        let known: Vec<_> = schema.attributes.keys().map(|it| &**it).collect();
        return Err(format!("The identity has no attribute {name:?}. It has {}.", known.join(", ")));
    }
    if let Some((name, _)) =
        schema.attributes.iter().find(|(name, it)| it.required && given.attr(name).is_null())
    {
        return Err(format!("The identity needs the attribute {name:?}."));
    }
    let whole = schema.empty_value().with_fields(given.fields().iter().cloned());
    convert(&whole, schema.ty()).map_err(|error| format!("In the identity, {error}."))
}
