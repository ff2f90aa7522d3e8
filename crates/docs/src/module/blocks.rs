//! Takes from each file the blocks and arguments that documentation shows.

use std::collections::BTreeMap;

use windlass_lang::evaluate_constant;
use windlass_syntax::{Block, Body, Content, Diagnostic, Diagnostics, Expr, ExprKind, Schema};
use windlass_value::{Type, Value, convert};

use super::{Call, Contract, Input, Output, Resource, Rule};
use crate::data::Data;

/// A later block replaces an earlier one of its name, whole.
#[derive(Default)]
pub struct Blocks {
    pub core_versions: Vec<String>,
    pub required: BTreeMap<String, Requirement>,
    pub calls: BTreeMap<String, Call>,
    /// By whether it is a data source, type and name.
    pub resources: BTreeMap<(bool, String, String), Resource>,
    pub inputs: BTreeMap<String, Input>,
    pub outputs: BTreeMap<String, Output>,
    pub diagnostics: Diagnostics,
}

#[derive(Default)]
pub struct Requirement {
    pub source: Option<String>,
    pub versions: Vec<String>,
}

impl Blocks {
    pub fn add_file(&mut self, body: &Body) {
        let mut schema = Schema::new().block("terraform", &[]);
        schema = ["variable", "output", "provider", "module"]
            .iter()
            .fold(schema, |all, kind| all.block(kind, &["name"]));
        schema = schema.block("resource", &["type", "name"]).block("data", &["type", "name"]);
        for block in &body.partial_content(&schema, &mut self.diagnostics).0.blocks {
            let labels: Vec<_> = block.labels.iter().map(|label| &*label.text).collect();
            match (&*block.kind, &labels[..]) {
                ("variable", [name]) => self.variable(name, block),
                ("output", [name]) => self.output(name, block),
                ("provider", [name]) => self.provider(name, block),
                ("module", [name]) => self.call(name, block),
                (_, [type_name, name]) => self.resource(type_name, name, block),
                _ => self.settings(block),
            }
        }
    }

    fn settings(&mut self, block: &Block) {
        let content =
            self.take(block, Schema::new().attribute("required_version").block("required_providers", &[]));
        let version = self.text(content.expr("required_version"));
        self.core_versions.extend(version);
        for block in &content.blocks {
            for entry in block.body.just_attributes(&mut self.diagnostics) {
                let field = |name| {
                    let is_named =
                        |key: &Expr| evaluate_constant(key).is_ok_and(|key| key.as_str() == Some(name));
                    entry.expr.as_map()?.iter().find(|item| is_named(&item.key)).map(|item| &item.value)
                };
                let version =
                    if entry.expr.as_map().is_some() { field("version") } else { Some(&entry.expr) };
                let (version, source) = (self.text(version), self.text(field("source")));
                let requirement = self.required.entry(entry.name.to_string()).or_default();
                requirement.versions.extend(version);
                requirement.source = source.or(requirement.source.take());
            }
        }
    }

    fn provider(&mut self, name: &str, block: &Block) {
        let content = self.take(block, Schema::new().attribute("version"));
        let version = self.text(content.expr("version"));
        self.required.entry(name.to_owned()).or_default().versions.extend(version);
    }

    fn variable(&mut self, name: &str, block: &Block) {
        let arguments = ["type", "description", "default", "sensitive", "nullable"];
        let content = self.take(block, Schema::new().attributes(arguments).block("validation", &[]));
        let default = content.expr("default").and_then(|expr| self.diagnostics.ok(evaluate_constant(expr)));
        let default = default.as_ref().map(Data::from);
        let type_text = match (content.expr("type"), &default) {
            (Some(expr), _) => quoted(expr).unwrap_or(expr.span().text()),
            (None, Some(Data::Text(_))) => "string",
            (None, Some(Data::Number(_))) => "number",
            (None, Some(Data::Bool(_))) => "bool",
            (None, Some(Data::List(_))) => "list",
            (None, Some(Data::Map(_))) => "map",
            (None, _) => "any",
        };
        let base = self.inputs.remove(name).map(|input| input.contract).unwrap_or_default();
        let contract = Contract {
            ty: content.expr("type").cloned().or(base.ty),
            default: default.clone().or(base.default),
            sensitive: self.flag(content.expr("sensitive")).unwrap_or(base.sensitive),
            refuses_null: self.flag(content.expr("nullable")).map_or(base.refuses_null, |nullable| !nullable),
            rules: base.rules.into_iter().chain(content.blocks.iter().map(|it| self.rule(it))).collect(),
        };
        let input = Input {
            name: name.to_owned(),
            type_text: type_text.to_owned(),
            description: self.description(&content),
            default,
            contract,
            span: block.span.clone(),
        };
        self.inputs.insert(name.to_owned(), input);
    }

    fn rule(&mut self, block: &Block) -> Rule {
        let content = self.take(block, Schema::new().attributes(["condition", "error_message"]));
        let message = content.expr("error_message").map(text_or_source).unwrap_or_default();
        Rule { condition: content.expr("condition").cloned(), message }
    }

    fn output(&mut self, name: &str, block: &Block) {
        let content = self.take(block, Schema::new().attribute("description"));
        let description = self.description(&content);
        let output = Output {
            name: name.to_owned(),
            description,
            value: None,
            sensitive: false,
            span: block.span.clone(),
        };
        self.outputs.insert(name.to_owned(), output);
    }

    fn call(&mut self, name: &str, block: &Block) {
        let content = self.take(block, Schema::new().attributes(["source", "version"]));
        let overridden = self.calls.remove(name).map(|call| call.source);
        let call = Call {
            name: name.to_owned(),
            source: content.expr("source").map(text_or_source).or(overridden).unwrap_or_default(),
            version: content.expr("version").map(text_or_source).unwrap_or_default(),
            description: String::new(),
            span: block.span.clone(),
        };
        self.calls.insert(name.to_owned(), call);
    }

    fn resource(&mut self, type_name: &str, name: &str, block: &Block) {
        let content = self.take(block, Schema::new().attribute("provider"));
        let (provider, alias) = match content.expr("provider") {
            Some(expr) => self.diagnostics.ok(provider_reference(expr)).unwrap_or_default(),
            None => (type_name.split('_').next().unwrap_or(type_name).to_owned(), String::new()),
        };
        let resource = Resource {
            is_data: &*block.kind == "data",
            short_type: type_name.strip_prefix(&format!("{provider}_")).unwrap_or(type_name).to_owned(),
            name: name.to_owned(),
            provider,
            alias,
            provider_source: String::new(),
            version: String::new(),
            description: String::new(),
            span: block.span.clone(),
        };
        self.resources.insert((resource.is_data, type_name.to_owned(), name.to_owned()), resource);
    }

    fn take(&mut self, block: &Block, schema: Schema) -> Content {
        block.body.partial_content(&schema, &mut self.diagnostics).0
    }

    fn description(&mut self, content: &Content) -> String {
        self.text(content.expr("description")).unwrap_or_default().replace("\r\n", "\n")
    }

    fn text(&mut self, expr: Option<&Expr>) -> Option<String> {
        self.diagnostics.ok(constant(expr?, &Type::String))?.as_str().map(str::to_owned)
    }

    fn flag(&mut self, expr: Option<&Expr>) -> Option<bool> {
        self.diagnostics.ok(constant(expr?, &Type::Bool))?.as_bool()
    }
}

fn constant(expr: &Expr, ty: &Type) -> Result<Value, Diagnostics> {
    convert(&evaluate_constant(expr)?, ty).map_err(|cause| {
        Diagnostic::error("Unsuitable value type", format!("{cause}.")).at(expr.span()).into()
    })
}

fn quoted(expr: &Expr) -> Option<&str> {
    match expr.kind() {
        ExprKind::JsonString(string) => Some(string.text()),
        _ => expr.as_quoted(),
    }
}

/// For an argument that may read variables, in which case it is shown as written.
pub fn text_or_source(expr: &Expr) -> String {
    let text = constant(expr, &Type::String).ok().and_then(|value| value.as_str().map(str::to_owned));
    text.unwrap_or_else(|| {
        let source = expr.span().text();
        source.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(source).to_owned()
    })
}

/// The name and alias in `aws`, `aws.west`, `"aws.west"` or `aws.region[each.key]`.
fn provider_reference(expr: &Expr) -> Result<(String, String), Diagnostic> {
    if let ExprKind::Access(configuration, _) = expr.kind() {
        return provider_reference(configuration);
    }
    if let Some(text) = expr.as_quoted() {
        let (name, alias) = text.split_once('.').unwrap_or((text, ""));
        return Ok((name.to_owned(), alias.to_owned()));
    }
    let reference = expr.expect_traversal()?;
    Ok((reference.root.to_string(), reference.attr(0).unwrap_or("").to_owned()))
}
