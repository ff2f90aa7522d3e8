//! The data sources `kubernetes_resource` and `kubernetes_resources`.

use windlass_cluster::{Object, Selector, Shape};
use windlass_provider::{Attribute, Block, MaskIf, Nested, Problem, Schema};
use windlass_value::addr::Mode;
use windlass_value::{Path, Step, Type, Value};

use super::patience::could_not;
use super::session::Session;
use super::{one_block, optional_texts, shaping};
use crate::fields::{nested, number, text};

pub fn schemas() -> [(Mode, &'static str, Schema); 2] {
    let block = |result: &'static str, more: Vec<(&'static str, Attribute)>, secrets: Vec<Path>| {
        let required = ["api_version", "kind"].map(|name| (name, Attribute::required(Type::String)));
        let mut block = Block::new(
            required.into_iter().chain(more).chain([(result, Attribute::optional_computed(Type::Dynamic))]),
        );
        block.masked_if = vec![MaskIf { at: Path::attr("kind"), equals: "Secret".into(), paths: secrets }];
        block
    };
    let address = Block::new([
        ("name", Attribute::required(Type::String)),
        ("namespace", Attribute::optional(Type::String)),
    ]);
    let one = block("object", Vec::new(), super::manifest::secret_parts("object").collect())
        .with_block("metadata", Nested { min_items: 1, ..one_block(address) });
    let selectors = optional_texts(["field_selector", "label_selector", "namespace"]).into_iter();
    let selectors = selectors.chain([("limit", Attribute::optional(Type::Number))]).collect();
    let many = block("objects", selectors, vec![Path(vec![Step::Attr("objects".into())])]);
    [("kubernetes_resource", one), ("kubernetes_resources", many)]
        .map(|(name, block)| (Mode::Data, name, Schema { version: 1, block }))
}

fn namespace(holder: &Value) -> &str {
    Some(text(holder, "namespace")).filter(|name| !name.is_empty()).unwrap_or("default")
}

pub async fn read(session: &Session, config: &Value) -> Result<Value, Problem> {
    let (cluster, failed) = (session.cluster()?, could_not("read"));
    let kind = cluster.kind(text(config, "api_version"), text(config, "kind")).await.map_err(&failed)?;
    let shape = cluster.shape(&kind).await.map_err(&failed)?;
    let value = |mut found: Object| {
        // The items of a list do not say what they are.
        (found.body["apiVersion"], found.body["kind"]) =
            (kind.api_version.as_str().into(), kind.name.as_str().into());
        shaping::value(&found.body, shape.as_deref().unwrap_or(&Shape::Any))
    };
    if config.get("object").is_some() {
        let address = nested(config, "metadata");
        let found =
            cluster.get(&Object::named(kind.clone(), namespace(address), text(address, "name"))).await;
        return Ok(config.with_fields([("object", found.map_err(&failed)?.map_or(Value::NULL, value))]));
    }
    let selector = Selector {
        namespace: Some(namespace(config).into()),
        labels: text(config, "label_selector").into(),
        fields: text(config, "field_selector").into(),
    };
    let limit =
        usize::try_from(number(config, "limit")).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let found = cluster.list(&kind, &selector).await.map_err(&failed)?;
    Ok(config.with_fields([("objects", Value::tuple(found.into_iter().take(limit).map(value)))]))
}
