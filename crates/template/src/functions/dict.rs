//! Dicts. `set`, `unset` and the merges change their first argument, and everyone who holds it sees that.
//!
//! Go lists a map's keys in random order. Here they come sorted, which is one of the orders it may pick.

use super::to_string;
use crate::error::{Result, bail};
use crate::{Library, List, Map, MapType, Rest, Str, Value, limits};

pub(super) fn install(library: &mut Library) {
    library.add("dict", |Rest(items): Rest<Value>| {
        let dict = Map::default();
        let mut items = items.into_iter();
        while let Some(key) = items.next() {
            dict.insert(to_string(&key)?, items.next().unwrap_or_else(|| "".into()));
        }
        Ok(dict)
    });
    library.add("get", |dict: Map, key: Str| dict.get(key).unwrap_or_else(|| "".into()));
    library.add("set", |dict: Map, key: Str, value: Value| {
        if dict.is_nil() {
            bail!("assignment to entry in nil map");
        }
        dict.insert(key, value);
        Ok(dict)
    });
    library.add("unset", |dict: Map, key: Str| {
        dict.remove(key);
        dict
    });
    library.add("hasKey", |dict: Map, key: Str| dict.get(key).is_some());
    library.add("pluck", |key: Str, Rest(dicts): Rest<Map>| {
        dicts.iter().filter_map(|dict| dict.get(&key)).collect::<List>()
    });
    library.add("keys", |Rest(dicts): Rest<Map>| {
        List::strings(dicts.iter().flat_map(Map::snapshot).map(|(key, _)| key))
    });
    library.add("values", |dict: Map| dict.entries().values().cloned().collect::<List>());
    library.add("pick", |dict: Map, Rest(keys): Rest<Str>| {
        keys.into_iter().filter_map(|key| dict.get(&key).map(|value| (key, value))).collect::<Map>()
    });
    library.add("omit", |dict: Map, Rest(keys): Rest<Str>| {
        let copy = dict.shallow_copy().with_kind(&MapType::ANY);
        limits::spend(dict.entries().len())?;
        keys.iter().for_each(|key| copy.remove(key));
        Ok(copy)
    });
    library.add("dig", dig);
    library
        .add("merge mustMerge", |target: Map, Rest(sources): Rest<Map>| merge_all(target, &sources, false));
    library.add("mergeOverwrite mustMergeOverwrite", |target: Map, Rest(sources): Rest<Map>| {
        merge_all(target, &sources, true)
    });
}

fn dig(Rest(arguments): Rest<Value>) -> Result<Value> {
    let [keys @ .., fallback, start] = arguments.as_slice() else {
        bail!("dig needs at least three arguments")
    };
    if keys.is_empty() || !keys.iter().all(|key| matches!(key, Value::Str(_))) {
        bail!("dig needs one or more string keys, a default and a dict");
    }
    let mut current = start.clone();
    for key in keys {
        let found = match &current {
            Value::Map(dict) if dict.kind().name == MapType::ANY.name => dict.get(to_string(key)?),
            other => bail!(
                "interface conversion: interface {{}} is {}, not {}",
                other.type_name(),
                MapType::ANY.name
            ),
        };
        let Some(next) = found else { return Ok(fallback.clone()) };
        current = next;
    }
    Ok(current)
}

fn merge_all(target: Map, sources: &[Map], overwrite: bool) -> Result<Map> {
    let target = if target.is_nil() && !sources.iter().all(Map::is_nil) { Map::default() } else { target };
    sources.iter().try_for_each(|source| merge(&target, source, overwrite))?;
    Ok(target)
}

/// Maps merge in place. Any other value is taken, not copied, if the target's is empty or may be overwritten.
fn merge(target: &Map, source: &Map, overwrite: bool) -> Result<()> {
    let _level = limits::descend()?;
    if target.is_nil() || target.is_same(source) {
        return Ok(());
    }
    limits::spend(source.entries().len())?;
    for (key, new) in source.snapshot() {
        let take = match (target.get(&key), &new) {
            (_, Value::Nil) => overwrite,
            (Some(Value::Map(old)), Value::Map(new)) => {
                merge(&old, new, overwrite)?;
                old.entries().is_empty()
            }
            (old, _) => overwrite || !old.is_some_and(|old| old.is_true()),
        };
        if take {
            target.insert(key, new);
        }
    }
    Ok(())
}
