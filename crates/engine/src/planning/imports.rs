//! `import` blocks.

use windlass_config::{Import, Segment};
use windlass_provider::{ImportKey, Problem};
use windlass_state::Stored;
use windlass_syntax::{Diagnostic, Expr, Span};
use windlass_value::addr::{InstanceKey, Target};
use windlass_value::{Str, Type, convert};

use super::Planner;
use super::resource::Job;
use crate::walk::{Errand, FrameScope, Live};
use crate::{Activity, Outcome, PlanMode, all_of};

pub(super) struct Importing {
    id: Str,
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
        let id = convert(&scope.evaluate(&import.id)?, &Type::String).ok().filter(|id| id.marks().is_empty());
        let id =
            id.and_then(|id| id.as_shared_str().cloned()).filter(|id| !id.is_empty()).ok_or_else(|| {
                Diagnostic::error("Invalid import id argument", format!("The id is a string that {RULE}."))
                    .at(import.id.span())
            })?;
        match self
            .found
            .borrow_mut()
            .imports
            .insert(addr.clone(), Importing { id, span: import.span.clone() })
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

    /// The id to import the instance by, unless state already has it.
    pub(super) fn take_import(&self, job: &Job<'_>) -> Option<Str> {
        self.found
            .borrow_mut()
            .imports
            .remove(&job.addr)
            .map(|import| import.id)
            .filter(|_| job.stored.is_none())
    }

    pub(super) async fn import(&self, job: &Job<'_>, errand: &mut Errand<'_>, id: &Str) -> Outcome<Live> {
        errand.line.start(Activity::Import, Some(id));
        let found =
            errand.provider.import(&errand.line.call, errand.type_name(), &ImportKey::Id(id.clone())).await;
        let stub = errand.line.end(errand.line.located(found).and_then(|it| errand.conforming(it)), None)?;
        let live = errand.refresh(&errand.live(stub, &Vec::new())).await?;
        if !live.exists() {
            let detail = format!(
                "The provider finds nothing with the id {id:?}. Check the id, and where the provider is looking."
            );
            return errand
                .line
                .located(Err(Problem::new("Cannot import non-existent remote object", detail)));
        }
        self.keep(job, Some(errand.store(&live, &Stored::default())?));
        Ok(live)
    }

    /// Reports imports into instances that the configuration does not declare.
    pub(super) fn check_imports(&self) -> Outcome {
        let found = self.found.borrow();
        let unused = found
            .imports
            .iter()
            .filter(|_| self.options.mode == PlanMode::Normal && !self.options.is_partial());
        all_of(unused.map(|(addr, import)| {
            let detail = format!("The configuration has no instance {addr}. Check its keys.");
            Err(Diagnostic::error("Configuration for import target does not exist", detail)
                .at(&import.span)
                .into())
        }))
    }
}
