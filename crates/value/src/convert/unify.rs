//! Finding the one type that several types all convert to.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::convertible;
use crate::Type;

/// The most general type that all of `types` convert to, if there is one.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    // A large collection has few distinct types, and what follows is quadratic in their number.
    let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
    for ty in types {
        if distinct.last() != Some(&ty) && seen.insert(ty) {
            distinct.push(ty);
        }
    }
    match distinct[..] {
        [] => None,
        [only] => Some(only.clone()),
        _ => unify_distinct(&distinct),
    }
}

fn unify_distinct(types: &[&Type]) -> Option<Type> {
    let decided: Vec<&Type> = types.iter().copied().filter(|ty| **ty != Type::Dynamic).collect();
    let first = *decided.first()?;
    let accepted = |candidate: &Type| types.iter().all(|ty| convertible(ty, candidate));
    let all = |test: fn(&Type) -> bool| decided.iter().all(|ty| test(ty));
    let has_dynamic = decided.len() < types.len();

    if !first.is_primitive()
        && decided.iter().all(|ty| std::mem::discriminant(*ty) == std::mem::discriminant(first))
    {
        if has_dynamic {
            return Some(Type::Dynamic);
        }
        return same_shape(types).and_then(|candidate| match candidate {
            Some(candidate) if accepted(&candidate) => Some(candidate),
            _ => as_collection(types).filter(accepted),
        });
    }
    let maps = all(|ty| matches!(ty, Type::Map(_) | Type::Object(_)));
    if (maps || all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_)))) && !has_dynamic {
        let (collections, structures): (Vec<&Type>, Vec<&Type>) =
            types.iter().partition(|ty| ty.element().is_some());
        let merged = as_collection(&structures).filter(|it| structures.iter().all(|ty| convertible(ty, it)));
        if let Some(common) = merged.and_then(|merged| unify(collections.into_iter().chain([&merged]))) {
            return Some(common);
        }
    }
    let any = |test: fn(&Type) -> bool| decided.iter().any(|ty| test(ty));
    if any(|ty| matches!(ty, Type::Object(_))) && any(|ty| matches!(ty, Type::Tuple(_))) {
        return None;
    }
    most_general_first(types).find(|candidate| accepted(candidate)).cloned()
}

/// Unifies tuples of one length, or objects with the same attributes, position by position.
/// The outer `None` is a position that does not unify; the inner one means that the shapes differ.
fn same_shape(types: &[&Type]) -> Option<Option<Type>> {
    if !types.iter().all(|ty| has_same_shape(ty, types[0])) {
        return Some(None);
    }
    let mut rows: Vec<_> = types.iter().map(|ty| ty.children()).collect();
    let columns = types[0].children().map(|_| unify(rows.iter_mut().filter_map(Iterator::next)));
    let columns = columns.collect::<Option<Vec<_>>>()?;
    Some(Some(match types[0] {
        Type::Object(attributes) => Type::object(attributes.iter().map(|it| it.name.clone()).zip(columns)),
        _ => Type::tuple(columns),
    }))
}

fn has_same_shape(left: &Type, right: &Type) -> bool {
    match (left, right) {
        (Type::Tuple(left), Type::Tuple(right)) => left.len() == right.len(),
        (Type::Object(left), Type::Object(right)) => {
            left.iter().map(|it| &it.name).eq(right.iter().map(|it| &it.name))
        }
        _ => false,
    }
}

/// The collection that holds everything inside `types`, which are all of one kind.
fn as_collection(types: &[&Type]) -> Option<Type> {
    let element = unify(types.iter().flat_map(|ty| ty.children()))?;
    Some(match types.first()? {
        Type::Tuple(_) => Type::list(element),
        Type::Object(_) => Type::map(element),
        collection => collection.with_element(element),
    })
}

/// Yields the types in layers: those that no remaining type is more general than, then the rest.
fn most_general_first<'a>(types: &[&'a Type]) -> impl Iterator<Item = &'a Type> {
    let mut remaining = types.to_vec();
    let layers = std::iter::from_fn(move || {
        let is_top = |ty: &&Type| remaining.iter().all(|other| generality(other, ty) != Ordering::Greater);
        let (top, rest): (Vec<_>, Vec<_>) = remaining.iter().copied().partition(is_top);
        remaining = rest;
        (!top.is_empty()).then_some(top)
    });
    layers.flatten()
}

/// `Greater` if `left` is the better target of the two, `Equal` if neither is.
fn generality(left: &Type, right: &Type) -> Ordering {
    let sequence_rank = |ty: &Type| match ty {
        Type::Set(_) => Some(0),
        Type::Tuple(_) => Some(1),
        Type::List(_) => Some(2),
        _ => None,
    };
    match (left, right) {
        (Type::Dynamic, _) | (_, Type::Dynamic) => (*left != Type::Dynamic).cmp(&(*right != Type::Dynamic)),
        _ if left.is_primitive() && right.is_primitive() => {
            (*left == Type::String).cmp(&(*right == Type::String))
        }
        (Type::List(a), Type::List(b)) | (Type::Set(a), Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            generality(a, b)
        }
        (Type::Map(_), Type::Object(_)) => Ordering::Greater,
        (Type::Object(_), Type::Map(_)) => Ordering::Less,
        _ if has_same_shape(left, right) => {
            let orders: Vec<_> =
                left.children().zip(right.children()).map(|(a, b)| generality(a, b)).collect();
            orders.contains(&Ordering::Greater).cmp(&orders.contains(&Ordering::Less))
        }
        _ => sequence_rank(left).zip(sequence_rank(right)).map_or(Ordering::Equal, |(a, b)| a.cmp(&b)),
    }
}
