//! `count`, `for_each` and `enabled`.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ptr::from_ref;

use windlass_config::Repetition;
use windlass_syntax::{Diagnostic, Diagnostics, Expr};
use windlass_value::addr::InstanceKey;
use windlass_value::{Kind, Marks, Step, Type, Value, convert};

use super::{Frame, FrameScope, Phase};
use crate::{Outcome, PlanMode};

/// Of one block, and of all blocks together.
const MAX_INSTANCES: usize = 1_000_000;

/// Counts the instances of a walk, since those of nested modules multiply.
#[derive(Default)]
pub struct Census {
    total: Cell<usize>,
    /// A block may be expanded more than once in a module instance. Both outlive the walk's work.
    counted: RefCell<HashSet<(*const Frame, *const Repetition)>>,
}

/// One instance of a block.
#[derive(Clone, Default)]
pub struct Each {
    pub key: InstanceKey,
    /// `each.value`.
    pub value: Option<Value>,
    /// `each.key`, where that is not the instance key: in validate, and in an import over a list.
    name: Option<Value>,
}

impl Each {
    pub fn new(key: InstanceKey, value: Option<Value>) -> Self {
        Self { key, value, name: None }
    }

    /// The one instance that validation looks at in place of all.
    pub fn any() -> Self {
        Self {
            key: InstanceKey::None,
            value: Some(Value::dynamic()),
            name: Some(Value::unknown(Type::String)),
        }
    }

    pub fn index(&self) -> Option<Value> {
        match self.key {
            InstanceKey::Index(index) => Some(index.into()),
            _ => self.name.as_ref().map(|_| Value::unknown(Type::Number)),
        }
    }

    pub fn name(&self) -> Option<Value> {
        if let InstanceKey::Name(name) = &self.key { Some(name.clone().into()) } else { self.name.clone() }
    }
}

/// `Ok(None)` stands for instances that are not known.
type Expansion = Result<Option<Vec<Each>>, String>;

impl FrameScope<'_> {
    /// The instances of a block. `None` if they are not known and the phase can do without them.
    pub fn expand(&self, repetition: &Repetition) -> Outcome<Option<Vec<Each>>> {
        self.check_total(repetition)?;
        let instances = match repetition {
            Repetition::Single => Some(vec![Each::default()]),
            Repetition::Count(expr) => self.expand_with("count", expr, count)?,
            Repetition::ForEach(expr) => self.expand_with("for_each", expr, for_each)?,
            Repetition::Enabled(expr) => self.expand_with("enabled", expr, enabled)?,
        };
        let Census { total, counted } = &self.walk.census;
        if let Some(instances) = &instances
            && counted.borrow_mut().insert((from_ref(self.frame), from_ref(repetition)))
        {
            total.set(total.get() + instances.len());
        }
        self.check_total(repetition).map(|()| instances)
    }

    fn check_total(&self, repetition: &Repetition) -> Outcome {
        if self.walk.census.total.get() <= MAX_INSTANCES {
            return Ok(());
        }
        let call = self.walk.engine.config.modules[self.frame.module].caller.as_ref();
        let cause = match repetition {
            Repetition::Count(expr) | Repetition::ForEach(expr) | Repetition::Enabled(expr) => Some(expr),
            Repetition::Single => call.map(|(_, call)| &call.source),
        };
        let detail = format!(
            "A configuration can have {MAX_INSTANCES} instances of resources and modules in all, and the \
             counts of nested modules multiply. Lower them, or split the configuration."
        );
        let span = cause.map(|expr| expr.span().clone());
        Err(Diagnostic { span, ..Diagnostic::error("Too many instances", detail) }.into())
    }

    /// An `import` block can also go over a list.
    pub fn expand_import(&self, repetition: &Repetition) -> Outcome<Option<Vec<Each>>> {
        let Repetition::ForEach(expr) = repetition else { return self.expand(repetition) };
        self.expand_with("for_each", expr, |value| match value.kind() {
            Kind::List(items) | Kind::Tuple(items) if !value.is_sensitive() => {
                let each = |(at, item): (usize, &Value)| Each {
                    key: InstanceKey::None,
                    value: Some(item.clone()),
                    name: Some(at.into()),
                };
                Ok(Some(items.iter().enumerate().map(each).collect()))
            }
            _ => for_each(value),
        })
    }

    fn expand_with(
        &self,
        argument: &str,
        expr: &Expr,
        instances: fn(&Value) -> Expansion,
    ) -> Outcome<Option<Vec<Each>>> {
        let invalid = |detail: String| {
            Diagnostic::error(format!("Invalid {argument} argument"), detail).at(expr.span())
        };
        let value = self.evaluate(expr)?;
        let expansion = match () {
            () if value.is_null() => Err("it is null".into()),
            () if value.marks().contains(Marks::EPHEMERAL) => {
                Err("it is ephemeral, and instances are recorded in state".into())
            }
            () => instances(&value),
        };
        let expansion =
            expansion.map_err(|reason| invalid(format!("The {argument} value is unsuitable: {reason}.")))?;
        let can_do_without = matches!(
            self.walk.start.phase,
            Phase::Validate | Phase::Plan(PlanMode::Destroy) | Phase::Apply(PlanMode::Destroy)
        );
        if expansion.is_none() && !can_do_without {
            if self.walk.start.converge {
                self.walk.unexpanded.borrow_mut().insert((self.frame.module, expr.span().clone()));
                return Err(Diagnostics::new());
            }
            let detail = format!(
                "The {argument} value depends on resource attributes that are not known until apply, so the instances cannot be planned. \
                 Base it on values that are known, or use `apply -converge`, which applies in rounds."
            );
            return Err(invalid(detail).into());
        }
        Ok(expansion)
    }
}

fn count(value: &Value) -> Expansion {
    let number = convert(value, &Type::Number).map_err(|error| error.to_string())?;
    let Some(number) = number.as_number() else { return Ok(None) };
    let count = number.to_usize().filter(|count| *count <= MAX_INSTANCES);
    let count = count.ok_or_else(|| format!("it must be a whole number from 0 to {MAX_INSTANCES}"))?;
    Ok(Some((0..count).map(|index| Each::new(InstanceKey::Index(index), None)).collect()))
}

fn enabled(value: &Value) -> Expansion {
    if value.is_sensitive() {
        return Err("it is sensitive, and the plan would reveal it".into());
    }
    let truth = convert(value, &Type::Bool).map_err(|error| error.to_string())?;
    Ok(truth.as_bool().map(|enabled| vec![Each::default(); usize::from(enabled)]))
}

fn for_each(value: &Value) -> Expansion {
    if value.is_sensitive() {
        return Err("it is sensitive, and its keys would show in resource addresses. Use nonsensitive if they are not secret".into());
    }
    let is_empty = value.is_known() && value.children().next().is_none();
    match value.ty() {
        Type::Map(_) | Type::Object(_) | Type::Dynamic => {}
        Type::Set(element) if is_empty || matches!(**element, Type::String | Type::Dynamic) => {}
        other => {
            return Err(format!(
                "it must be a map or a set of strings, and this is a {other}. toset turns a list into a set"
            ));
        }
    }
    if !value.is_known() || value.items().iter().any(|item| !item.is_known()) {
        return Ok(None);
    }
    if value.children().nth(MAX_INSTANCES).is_some() {
        return Err(format!("it has more than {MAX_INSTANCES} elements"));
    }
    let each = |(step, item): (Step, &Value)| {
        let name = step.name().or(item.as_shared_str()).ok_or("a set for for_each must not hold null")?;
        Ok(Each::new(InstanceKey::Name(name.clone()), Some(item.clone())))
    };
    value.steps().map(each).collect::<Result<_, String>>().map(Some)
}
