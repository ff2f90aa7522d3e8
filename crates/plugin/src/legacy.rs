//! What providers on the legacy SDK need done for them.

use windlass_provider::{Block, Nested, Nesting, Schema, StoredObject};
use windlass_value::{Str, Value, json};

/// The stored JSON without attributes that the provider dropped while keeping its schema version.
pub fn without_removed_attributes(stored: StoredObject<'_>, schema: &Schema) -> String {
    let ty = schema.block.ty();
    if stored.schema_version == schema.version
        && json::decode_typed(stored.json, ty).is_err()
        && let Ok(stripped) =
            json::decode_dropping_extra(stored.json, ty).and_then(|it| json::encode_typed(&it, ty))
    {
        return stripped;
    }
    stored.json.to_owned()
}

/// A read can give null where there are no nested blocks. Configuration never does, so it would
/// show as a change.
pub fn with_empty_blocks(schema: &Block, object: &Value) -> Value {
    if schema.blocks.is_empty() || object.as_fields().is_none() {
        return object.clone();
    }
    let mended = |(name, nested): (&Str, &Nested)| {
        let blocks = object.attr(name);
        let value = match nested.nesting {
            _ if nested.nesting == Nesting::Map || nested.block.ty().has_dynamic() => blocks.clone(),
            _ if blocks.is_null() => nested.collect(Vec::new()),
            _ => nested.map_objects(blocks, |it| with_empty_blocks(&nested.block, it)),
        };
        (name.clone(), value)
    };
    object.with_fields(schema.blocks.iter().map(mended))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_blocks_become_empty_at_any_depth() {
        let inner = Block::default().with_block("set", Nested::new(Nesting::Set, Block::default()));
        let schema = Block::default()
            .with_block("list", Nested::new(Nesting::List, inner.clone()))
            .with_block("single", Nested::new(Nesting::Single, inner));
        let read = json::decode_typed(r#"{"list":[{"set":null}],"single":null}"#, schema.ty()).unwrap();
        let mended = json::encode(&with_empty_blocks(&schema, &read)).unwrap();
        assert_eq!(mended, r#"{"list":[{"set":[]}],"single":null}"#);
    }
}
