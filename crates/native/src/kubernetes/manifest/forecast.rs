//! What `object` will be: the manifest's values, and of the rest only what nothing gives cause to change.

use windlass_cluster::Shape;
use windlass_value::{Path, Step, Value};

use super::super::shaping;

pub struct Forecast<'a> {
    /// Parts that are not promised once they change.
    pub computed: &'a [Path],
    /// Parts that the cluster no longer has as the manifest says.
    pub drifted: &'a [Path],
}

/// One place in the manifest, in the manifest that was last applied, and in the object.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub wanted: &'a Value,
    pub applied: &'a Value,
    pub found: Option<&'a Value>,
}

impl<'a> Sides<'a> {
    fn at(self, step: &Step) -> Self {
        static NULL: Value = Value::NULL;
        let part = |whole| step.get(whole).unwrap_or(&NULL);
        let (wanted, applied) = (part(self.wanted), part(self.applied));
        // An item that has changed may be another one altogether, with other defaults.
        let is_same_place = step.name().is_some() || wanted.same_as(applied);
        Self {
            wanted,
            applied,
            found: self.found.and_then(|found| step.get(found)).filter(|_| is_same_place),
        }
    }
}

impl Forecast<'_> {
    pub fn of(&self, sides: Sides<'_>, shape: &Shape, path: &Path) -> Value {
        let Sides { wanted, applied, found } = sides;
        let unknown = || {
            Value::unknown(if shaping::ty(shape).has_dynamic() {
                windlass_value::Type::Dynamic
            } else {
                shaping::ty(shape)
            })
        };
        let is_drifted =
            self.drifted.iter().any(|drifted| drifted.starts_with(path) || path.starts_with(drifted));
        if let Some(found) =
            found.filter(|_| !is_drifted && wanted.is_wholly_known() && wanted.same_as(applied))
        {
            return found.clone();
        }
        if wanted.is_null()
            || !wanted.is_known()
            || *shape == Shape::Quantity
            || self.computed.iter().any(|it| path.starts_with(it))
        {
            return unknown();
        }
        let part = |step: Step, shape| self.of(sides.at(&step), shape, &path.join(step));
        if let Some(items) = wanted.as_items() {
            return shaping::sequence(
                shape,
                (0..items.len()).map(|at| part(Step::Index(at), shape.item())).collect(),
            );
        }
        if wanted.as_fields().is_none() {
            return shaping::scalar(wanted, shape).unwrap_or_else(|_| unknown());
        }
        let given = wanted.fields().iter().filter(|(_, field)| !field.is_null()).map(|(name, _)| &**name);
        let field =
            |name| (name, part(Step::Attr(<&str>::into(name)), shape.field(name).unwrap_or(&Shape::Any)));
        shaping::entries(shape, shaping::names(shape, given).into_iter().map(field).collect())
    }
}

/// For an object that may turn out to be on another cluster, whose schema cannot be asked for. What the
/// manifest sets, and has not changed, stays known, or else whatever reads it could be replaced.
pub fn on_unknown_cluster(sides: Sides<'_>) -> Value {
    let Some(found) = sides.found else { return Value::dynamic() };
    let is_unchanged = sides.wanted.is_wholly_known() && sides.wanted.same_as(sides.applied);
    if sides.wanted.as_fields().is_some() && found.as_fields().is_some() {
        let names = found.fields().iter().chain(sides.wanted.fields()).map(|(name, _)| name);
        return Value::object(
            names.map(|name| (name.clone(), on_unknown_cluster(sides.at(&Step::Attr(name.clone()))))),
        );
    }
    if is_unchanged && !sides.wanted.is_null() { found.clone() } else { Value::dynamic() }
}
