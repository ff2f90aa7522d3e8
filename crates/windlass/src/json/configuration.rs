//! The configuration in a plan's JSON: each expression as its constant value or its references.

use serde_json::{Map, Value as Json, json};
use windlass_config::{Config, ModuleId, ProviderRef, Repetition, ResourceBlock};
use windlass_engine::Schemas;
use windlass_lang::evaluate_constant;
use windlass_provider::{Block, Nesting};
use windlass_syntax::{Body, Content, Diagnostics, Expr, Traversal};
use windlass_value::Value;

use super::value::Plain;

pub fn describe(config: &Config, schemas: &Schemas) -> Json {
    let mut describer = Describer { config, schemas, providers: Map::new() };
    let root = describer.module(Config::ROOT);
    pruned(json!({"provider_config": describer.providers, "root_module": root}))
}

struct Describer<'a> {
    config: &'a Config,
    schemas: &'a Schemas,
    providers: Map<String, Json>,
}

/// Without the fields that say nothing.
fn pruned(mut object: Json) -> Json {
    let is_blank = |field: &Json| match field {
        Json::Null | Json::Bool(false) => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.is_empty(),
        _ => false,
    };
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !is_blank(field)));
    object
}

fn plain(value: Value) -> Json {
    serde_json::to_value(Plain(value)).unwrap_or_default()
}

fn expression(expr: &Expr) -> Json {
    // A reference is followed by each shorter one, down to the thing that it names.
    let references = |traversal: &Traversal| {
        let shortest = match &*traversal.root {
            "self" => 0,
            "data" | "ephemeral" => 2,
            _ => 1,
        };
        let text = |length: usize| {
            traversal.steps[..length]
                .iter()
                .fold(traversal.root.to_string(), |text, step| format!("{text}{step}"))
        };
        (shortest..=traversal.steps.len()).rev().map(text).collect::<Vec<_>>()
    };
    let references: Vec<_> = expr.variables().into_iter().flat_map(references).collect();
    match references.is_empty() {
        true if expr.calls().is_empty() => {
            evaluate_constant(expr).map_or(json!({}), |it| json!({"constant_value": plain(it)}))
        }
        true => json!({}),
        false => json!({"references": references}),
    }
}

fn content(body: &Body, schema: Option<&Block>) -> Content {
    let ignored = &mut Diagnostics::new();
    match (body.as_native(), schema) {
        (Some(content), _) => content.clone(),
        (None, None) => Content { attributes: body.just_attributes(ignored), blocks: Vec::new() },
        (None, Some(schema)) => {
            let wanted =
                windlass_syntax::Schema::new().attributes(schema.attributes.keys().map(|name| &**name));
            let wanted = schema.blocks.iter().fold(wanted, |wanted, (name, nested)| {
                wanted.block(name, if nested.nesting == Nesting::Map { &["key"] } else { &[] })
            });
            body.partial_content(&wanted, ignored).0
        }
    }
}

fn expressions(body: &Body, schema: Option<&Block>) -> Json {
    let Content { attributes, blocks } = content(body, schema);
    let mut all: Map<_, _> =
        attributes.iter().map(|it| (it.name.to_string(), expression(&it.expr))).collect();
    for block in blocks.iter().filter(|block| &*block.kind != "dynamic") {
        let nested = schema.and_then(|schema| schema.blocks.get(&block.kind));
        let inner = expressions(&block.body, nested.map(|it| &it.block));
        let slot = all.entry(&*block.kind).or_insert(Json::Null);
        match (block.labels.first(), slot) {
            (_, slot) if nested.is_some_and(|it| it.nesting.is_single()) => *slot = inner,
            (Some(label), slot @ (Json::Null | Json::Object(_))) => slot[&*label.text] = inner,
            (_, Json::Array(earlier)) => earlier.push(inner),
            (_, slot) => *slot = json!([inner]),
        }
    }
    all.into()
}

fn with_meta_arguments(mut object: Json, repetition: &Repetition, depends_on: &[Traversal]) -> Json {
    match repetition {
        Repetition::Count(expr) => object["count_expression"] = expression(expr),
        Repetition::ForEach(expr) => object["for_each_expression"] = expression(expr),
        Repetition::Enabled(_) | Repetition::Single => {}
    }
    object["depends_on"] = depends_on.iter().map(Traversal::to_string).collect();
    pruned(object)
}

impl Describer<'_> {
    fn module(&mut self, id: ModuleId) -> Json {
        let node = &self.config.modules[id];
        let module = &node.module;
        for block in &module.providers {
            let key = self.provider_key(id, &block.name, block.alias.as_deref());
            let described = &mut self.providers[&key];
            described["expressions"] = expressions(&block.body, None);
            *described = pruned(described.take());
        }
        for name in module.required_providers.keys() {
            self.provider_key(id, name, None);
        }
        let variables = module.variables.values().map(|it| {
            let mut described = pruned(json!({"description": it.description, "sensitive": it.is_secret(), "deprecated": it.deprecated}));
            match &it.default {
                Some(default) => described["default"] = plain(default.clone()),
                None => described["required"] = true.into(),
            }
            (it.name.to_string(), described)
        });
        let outputs = module.outputs.values().map(|it| {
            let described = json!({"expression": expression(&it.expr), "description": it.description, "sensitive": it.sensitive, "ephemeral": it.ephemeral, "deprecated": it.deprecated});
            (it.name.to_string(), with_meta_arguments(described, &Repetition::Single, &it.depends_on))
        });
        let resources: Json = module.resources.values().map(|block| self.resource(id, block)).collect();
        let calls = node.children.iter().filter_map(|(name, child)| {
            let call = module.calls.get(name)?;
            let arguments: Json = call.arguments.iter().map(|(name, it)| (name.to_string(), expression(&it.expr))).collect();
            let version = call.version.as_ref().and_then(|it| evaluate_constant(it).ok()).map(plain);
            let described = json!({"source": self.config.modules[*child].source, "expressions": arguments, "version_constraint": version});
            let mut described = with_meta_arguments(described, &call.repetition, &call.depends_on);
            described["module"] = self.module(*child);
            Some((name.to_string(), described))
        });
        let calls: Json = calls.collect();
        pruned(
            json!({"outputs": outputs.collect::<Json>(), "resources": resources, "module_calls": calls, "variables": variables.collect::<Json>()}),
        )
    }

    fn resource(&mut self, id: ModuleId, block: &ResourceBlock) -> Json {
        let ProviderRef { name, alias, .. } = &block.provider;
        let schema = self.schemas.get(&self.config.modules[id].module.provider_source(name), &block.addr);
        let provisioners = block.provisioning.provisioners.iter();
        let provisioners = provisioners
            .map(|it| pruned(json!({"type": it.kind, "expressions": expressions(&it.body, None)})));
        let described = json!({
            "address": block.addr.to_string(),
            "mode": block.addr.mode.keyword(),
            "type": block.addr.type_name,
            "name": block.addr.name,
            "provider_config_key": self.provider_key(id, name, alias.as_deref()),
            "provisioners": provisioners.collect::<Json>(),
            "expressions": expressions(&block.body, schema.map(|it| &it.block)),
            "schema_version": schema.map_or(0, |it| it.version),
        });
        with_meta_arguments(described, &block.repetition, &block.depends_on)
    }

    /// The key of the configuration that a module means by a name, which is listed if it is not yet.
    fn provider_key(&mut self, id: ModuleId, name: &str, alias: Option<&str>) -> String {
        let node = &self.config.modules[id];
        let is_here =
            node.module.providers.iter().any(|it| &*it.name == name && it.alias.as_deref() == alias);
        if let Some((caller, call)) = node.caller.as_ref().filter(|_| !is_here) {
            let passed = call
                .providers
                .iter()
                .find(|it| &*it.in_child.name == name && it.in_child.alias.as_deref() == alias);
            let outer =
                passed.map_or((name, alias), |it| (&it.in_caller.name, it.in_caller.alias.as_deref()));
            return self.provider_key(*caller, outer.0, outer.1);
        }
        let local = alias.map_or(name.to_owned(), |alias| format!("{name}.{alias}"));
        let key = if node.path.is_root() { local } else { format!("{}:{local}", node.path) };
        self.providers.entry(&key).or_insert_with(|| {
            pruned(json!({
                "name": name,
                "full_name": node.module.provider_source(name).to_string(),
                "alias": alias,
                "version_constraint": node.module.required_providers.get(name).map(|it| it.version.to_string()),
                "module_address": node.path.to_string(),
            }))
        });
        key
    }
}
