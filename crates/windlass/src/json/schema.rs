//! A provider's schemas, as `providers schema -json` has them.

use serde_json::{Map, Value as Json, json};
use windlass_provider::{
    Attribute, Block, Description, FunctionParameter, FunctionSignature, Nested, Problems, Provider, Schema,
};
use windlass_value::addr::Mode;

/// An object without the fields that are false, zero or empty.
pub fn filled<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let is_blank =
        |it: &Json| [json!(null), json!(false), json!(0), json!(""), json!({}), json!([])].contains(it);
    fields.into_iter().filter(|(_, value)| !is_blank(value)).collect()
}

pub async fn describe(provider: &dyn Provider) -> Result<Json, Problems> {
    let mut parts = vec![("provider", schema(&*provider.provider_schema().await?))];
    for (part, mode) in [
        ("resource_schemas", Mode::Managed),
        ("data_source_schemas", Mode::Data),
        ("ephemeral_resource_schemas", Mode::Ephemeral),
    ] {
        let mut schemas = Map::new();
        for name in provider.type_names(mode).await {
            schemas.extend(provider.schema(mode, &name).await?.map(|it| (name.to_string(), schema(&it))));
        }
        parts.push((part, schemas.into()));
    }
    let mut functions = Map::new();
    for name in provider.function_names() {
        functions.extend(provider.function(&name).await?.map(|it| (name.to_string(), function(&it))));
    }
    Ok(filled(parts.into_iter().chain([("functions", functions.into())])))
}

fn schema(schema: &Schema) -> Json {
    json!({"version": schema.version, "block": block(&schema.block)})
}

fn described(description: &Description) -> [(&'static str, Json); 2] {
    let kind = if description.is_markdown { "markdown" } else { "plain" };
    [("description", json!(description.text)), ("description_kind", json!(kind))]
}

fn nesting(nested: &Nested) -> (&'static str, Json) {
    ("nesting_mode", format!("{:?}", nested.nesting).to_lowercase().into())
}

fn attributes(block: &Block) -> (&'static str, Json) {
    ("attributes", block.attributes.iter().map(|(name, it)| (&**name, attribute(it))).collect())
}

fn block(given: &Block) -> Json {
    let nested = |it: &Nested| {
        filled([
            nesting(it),
            ("block", block(&it.block)),
            ("min_items", it.min_items.into()),
            ("max_items", it.max_items.into()),
        ])
    };
    let blocks = given.blocks.iter().map(|(name, it)| (&**name, nested(it))).collect();
    let own = [attributes(given), ("block_types", blocks), ("deprecated", given.deprecated.into())];
    filled(own.into_iter().chain(described(&given.description)))
}

fn attribute(given: &Attribute) -> Json {
    let shape = match &given.nested {
        Some(nested) => ("nested_type", filled([attributes(&nested.block), nesting(nested)])),
        None => ("type", json!(given.ty)),
    };
    let flags = [
        ("deprecated", given.deprecated),
        ("required", given.required),
        ("optional", given.optional),
        ("computed", given.computed),
        ("sensitive", given.sensitive),
        ("write_only", given.write_only),
    ];
    filled(
        [shape]
            .into_iter()
            .chain(described(&given.description))
            .chain(flags.map(|(name, is)| (name, is.into()))),
    )
}

fn function(signature: &FunctionSignature) -> Json {
    let parameter = |it: &FunctionParameter| {
        let mut described = filled([("type", json!(it.ty)), ("is_nullable", it.allow_null.into())]);
        (described["name"], described["description"]) = (json!(it.name), json!(it.description));
        described
    };
    let mut described = filled([
        ("return_type", json!(signature.result)),
        ("parameters", signature.parameters.iter().map(parameter).collect()),
        ("variadic_parameter", signature.variadic.as_ref().map(parameter).into()),
    ]);
    (described["summary"], described["description"]) =
        (json!(signature.summary), json!(signature.description));
    described
}
