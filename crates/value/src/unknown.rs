//! Values that are not known until apply, and what is known of them already.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Kind, Number, Str, Type, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    pub ty: Type,
    pub refinements: Refinements,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub value: Number,
    pub inclusive: bool,
}

/// Each field applies to one kind of type, and only if the value turns out not to be null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Refinements {
    pub not_null: bool,
    /// Of a string.
    pub prefix: Option<Str>,
    /// Of a number.
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    /// Of a list, set or map; both inclusive.
    pub min_length: usize,
    pub max_length: Option<usize>,
}

impl Unknown {
    /// False only if the unknown can never turn out to be `value`.
    pub fn may_become(&self, value: &Value) -> bool {
        let Refinements { not_null, prefix, min, max, min_length, max_length } = &self.refinements;
        let within = |number: &Number, bound: &Option<Bound>, side| {
            bound.as_ref().is_none_or(|bound| match number.compare(&bound.value) {
                Ordering::Equal => bound.inclusive,
                order => order == side,
            })
        };
        match value.kind() {
            Kind::Null(_) => !not_null,
            _ if *value.ty() == Type::Dynamic => true,
            _ if !value.ty().conforms_to(&self.ty) => false,
            Kind::String(text) => prefix.as_ref().is_none_or(|prefix| text.starts_with(&**prefix)),
            Kind::Number(number) => {
                within(number, min, Ordering::Greater) && within(number, max, Ordering::Less)
            }
            _ => {
                let (fewest, most) = value.length_range();
                most.is_none_or(|most| most >= *min_length) && max_length.is_none_or(|max| fewest <= max)
            }
        }
    }
}

impl Value {
    /// An unknown with what is known of it, or the known value if that leaves only one possibility.
    /// An unknown of dynamic type cannot be refined.
    pub fn unknown_with(ty: Type, refinements: Refinements) -> Self {
        let exact_length = refinements.max_length.filter(|most| *most == refinements.min_length);
        let unknowns = |element: &Type, count| vec![Self::unknown(element.clone()); count];
        match (&ty, exact_length, &refinements.min) {
            (Type::Dynamic, ..) => return Self::dynamic(),
            _ if !refinements.not_null => {}
            (Type::Number, _, Some(min)) if min.inclusive && refinements.min == refinements.max => {
                return min.value.clone().into();
            }
            (Type::List(element), Some(count), _) => {
                return Self::list((**element).clone(), unknowns(element, count));
            }
            (Type::Set(element), Some(count @ (0 | 1)), _) => {
                return Self::set((**element).clone(), unknowns(element, count));
            }
            (Type::Map(element), Some(0), _) => return Self::map::<Str>((**element).clone(), []),
            _ => {}
        }
        Self::from_kind(Kind::Unknown(Arc::new(Unknown { ty, refinements })))
    }

    pub fn unknown_not_null(ty: Type) -> Self {
        Self::unknown_with(ty, Refinements { not_null: true, ..Refinements::default() })
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Kind::Unknown(unknown) = &self.kind { Some(unknown) } else { None }
    }

    /// An unknown with its refinements edited. A known value stays as it is.
    #[must_use]
    pub fn refined(&self, edit: impl FnOnce(&mut Refinements)) -> Self {
        let Some(Unknown { ty, mut refinements }) = self.as_unknown().cloned() else { return self.clone() };
        edit(&mut refinements);
        Self::unknown_with(ty, refinements).marked(self.marks)
    }

    pub fn is_definitely_not_null(&self) -> bool {
        self.as_unknown().map_or(!self.is_null(), |unknown| unknown.refinements.not_null)
    }

    /// The least and greatest that a number can turn out to be. An open end is an infinity.
    pub fn number_range(&self) -> (Bound, Bound) {
        let end = |bound: fn(&Refinements) -> &Option<Bound>, open| match &self.kind {
            Kind::Number(number) => Bound { value: number.clone(), inclusive: true },
            _ => (self.as_unknown().and_then(|unknown| bound(&unknown.refinements).clone()))
                .unwrap_or(Bound { value: open, inclusive: false }),
        };
        (end(|known| &known.min, Number::NEG_INFINITY), end(|known| &known.max, Number::INFINITY))
    }

    /// The fewest and most elements that a container can turn out to have.
    pub fn length_range(&self) -> (usize, Option<usize>) {
        let exactly = |length| (length, Some(length));
        match &self.kind {
            Kind::Unknown(unknown) => match &unknown.ty {
                Type::Tuple(elements) => exactly(elements.len()),
                Type::Object(attributes) => exactly(attributes.len()),
                _ => (unknown.refinements.min_length, unknown.refinements.max_length),
            },
            // Unknown elements may turn out to be duplicates.
            Kind::Set(items) if !self.is_wholly_known() => (1, Some(items.len())),
            _ => exactly(self.items().len() + self.fields().len()),
        }
    }
}
