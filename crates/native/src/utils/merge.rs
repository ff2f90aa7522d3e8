use std::collections::HashMap;

use windlass_yaml::Value;

pub(super) type Entries = Vec<(Value, Value)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lists {
    Replace,
    Append,
    /// Maps at the same position merge. Every other element of the earlier list stays, and it does not grow.
    ByPosition,
}

/// A list met something else. The keys that lead there, innermost first.
pub(super) struct Clash(Vec<String>);

impl std::fmt::Display for Clash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let path: Vec<_> = self.0.iter().rev().map(String::as_str).collect();
        write!(f, "{} is a list, but something else in an earlier input", path.join("."))
    }
}

/// Later values win, nulls and empty ones included.
pub(super) fn merge(base: &mut Entries, overlay: Entries, lists: Lists) -> Result<(), Clash> {
    let positions: HashMap<_, _> =
        base.iter().enumerate().map(|(position, (key, _))| (key.key_identity(), position)).collect();
    for (key, value) in overlay {
        match positions.get(&key.key_identity()) {
            None => base.push((key, value)),
            Some(&position) => merge_value(&mut base[position].1, value, lists).map_err(|mut clash| {
                clash.0.push(if let Value::String(name) = key { name } else { "*".into() });
                clash
            })?,
        }
    }
    Ok(())
}

fn merge_value(old: &mut Value, new: Value, lists: Lists) -> Result<(), Clash> {
    match (&mut *old, new) {
        (Value::Mapping(base), Value::Mapping(overlay)) => merge(base, overlay, lists)?,
        (Value::Sequence(base), Value::Sequence(more)) if lists == Lists::Append => base.extend(more),
        (Value::Sequence(base), Value::Sequence(overlay))
            if lists == Lists::ByPosition && !base.is_empty() =>
        {
            for pair in base.iter_mut().zip(overlay) {
                if let (Value::Mapping(base), Value::Mapping(overlay)) = pair {
                    merge(base, overlay, lists)?;
                }
            }
        }
        (Value::Null | Value::Sequence(_), new) => *old = new,
        // By position, the real provider takes a string or an empty map for a list of that length.
        (Value::String(text), Value::Sequence(_)) if lists == Lists::ByPosition && !text.is_empty() => {}
        (Value::String(_), new @ Value::Sequence(_)) if lists == Lists::ByPosition => *old = new,
        (Value::Mapping(base), new @ Value::Sequence(_)) if lists == Lists::ByPosition && base.is_empty() => {
            *old = new
        }
        (_, Value::Sequence(_)) => return Err(Clash(Vec::new())),
        (_, new) => *old = new,
    }
    Ok(())
}
