//! A `.tftest.hcl` file.

use std::sync::Arc;

use windlass_lang::evaluate_constant;
use windlass_syntax::{
    Attribute, Block, Content, Diagnostic, Diagnostics, Expr, Schema, Source, Span, Traversal, parse_file,
};
use windlass_value::addr::{InstanceKey, Mode, Target};
use windlass_value::{Str, Value};

use super::merge::Layered;
use super::{Condition, ProviderBlock, ProviderRef, Segment, address_segments, literal};

const OVERRIDES: [&str; 3] = ["override_resource", "override_data", "override_module"];

pub struct TestFile {
    pub name: String,
    pub variables: Vec<Attribute>,
    pub providers: Vec<TestProvider>,
    pub overrides: Vec<Override>,
    pub runs: Vec<TestRun>,
}

pub struct TestProvider {
    pub block: ProviderBlock,
    /// Set for a `mock_provider`.
    pub mock: Option<Mock>,
}

#[derive(Clone, Default)]
pub struct Mock {
    /// For each resource type that has them, values for its computed attributes.
    pub defaults: Vec<(Mode, Str, Value)>,
    pub overrides: Vec<Override>,
}

/// Values for the computed attributes of a resource block, or for the outputs of a module call.
#[derive(Clone)]
pub struct Override {
    pub target: Target,
    pub values: Value,
    pub span: Span,
}

pub struct TestRun {
    pub name: Str,
    /// False with `command = plan`.
    pub applies: bool,
    pub refreshes: bool,
    pub only_refreshes: bool,
    pub replace: Vec<Target>,
    pub targets: Vec<Target>,
    /// The source of the module that stands in for the root module.
    pub module: Option<(Str, Span)>,
    pub variables: Vec<Attribute>,
    /// Each provider's name in the module, and in the test file.
    pub providers: Vec<(ProviderRef, ProviderRef)>,
    pub overrides: Vec<Override>,
    pub assertions: Vec<Condition>,
    pub expected_failures: Vec<Traversal>,
    pub span: Span,
}

fn with_overrides(schema: Schema<'static>) -> Schema<'static> {
    OVERRIDES.into_iter().fold(schema, |schema, kind| schema.block(kind, &[]))
}

fn variables(content: &Content, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
    let block = literal::only_block(content, "variables", diagnostics);
    block.map(|block| block.body.just_attributes(diagnostics)).unwrap_or_default()
}

fn target(expr: &Expr) -> Result<Target, Diagnostic> {
    let key = |key: &Expr| InstanceKey::from_value(&evaluate_constant(key).ok()?);
    let invalid =
        || Diagnostic::error("Invalid address", "Name a resource or a module call.").at(expr.span());
    address_segments(expr).and_then(|segments| Segment::target(&segments, key)).ok_or_else(invalid)
}

/// The object under `name`, which is empty if it is not given.
fn values(content: &Content, name: &str, diagnostics: &mut Diagnostics) -> Value {
    let read = |expr: &Expr| {
        let value = evaluate_constant(expr)?;
        let invalid = || {
            Diagnostic::error("Object expected", format!("Write {name} = {{ NAME = VALUE }}."))
                .at(expr.span())
        };
        Ok::<_, Diagnostics>(value.as_fields().map(|_| value.clone()).ok_or_else(invalid)?)
    };
    content.expr(name).and_then(|expr| diagnostics.ok(read(expr))).unwrap_or(Value::NULL)
}

impl Override {
    fn parse_all(content: &Content, diagnostics: &mut Diagnostics) -> Vec<Self> {
        let parse = |block: &Block| {
            let name = if &*block.kind == "override_module" { "outputs" } else { "values" };
            let content = block.body.content(&Schema::new().required("target").attribute(name), diagnostics);
            let expr = content.expr("target")?;
            let target = diagnostics.ok(target(expr))?;
            let fits = match (&target, &*block.kind) {
                (Target::Module(_), kind) => kind == "override_module",
                (Target::Resource(addr), "override_data") => addr.resource().mode == Mode::Data,
                (Target::Resource(addr), kind) => {
                    kind == "override_resource" && addr.resource().mode == Mode::Managed
                }
            };
            if !fits || target.has_keys() {
                let detail =
                    format!("{} takes a whole block of its own kind, with no instance key.", block.kind);
                diagnostics.push(Diagnostic::error("Invalid override target", detail).at(expr.span()));
            }
            Some(Self { target, values: values(&content, name, diagnostics), span: expr.span().clone() })
        };
        content.blocks.iter().filter(|block| OVERRIDES.contains(&&*block.kind)).filter_map(parse).collect()
    }
}

impl TestProvider {
    fn parse(block: &Block, diagnostics: &mut Diagnostics) -> Self {
        if &*block.kind == "provider" {
            return Self {
                block: ProviderBlock::parse(&Layered::plain(block.clone()), diagnostics),
                mock: None,
            };
        }
        let schema = Schema::new().block("mock_resource", &["type"]).block("mock_data", &["type"]);
        let (content, body) = block.body.partial_content(&with_overrides(schema), diagnostics);
        let overrides = Override::parse_all(&content, diagnostics);
        let block = ProviderBlock::parse(&Layered::plain(Block { body, ..block.clone() }), diagnostics);
        block.body.content(&Schema::new(), diagnostics);
        let mut defaults = Vec::new();
        for (kind, mode) in [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)] {
            for nested in content.blocks_of(kind) {
                let given = nested.body.content(&Schema::new().attribute("defaults"), diagnostics);
                defaults.push((
                    mode,
                    literal::name(nested, 0, "type", diagnostics),
                    values(&given, "defaults", diagnostics),
                ));
            }
        }
        Self { block, mock: Some(Mock { defaults, overrides }) }
    }
}

impl TestRun {
    fn parse(block: &Block, diagnostics: &mut Diagnostics) -> Self {
        let schema = Schema::new().attributes(["command", "providers", "expect_failures"]);
        let schema = ["plan_options", "assert", "variables", "module"]
            .into_iter()
            .fold(schema, |schema, kind| schema.block(kind, &[]));
        let content = block.body.content(&with_overrides(schema), diagnostics);
        let mut nested = |kind, schema| {
            literal::only_block(&content, kind, diagnostics)
                .map(|it| it.body.content(&schema, diagnostics))
                .unwrap_or_default()
        };
        let options =
            nested("plan_options", Schema::new().attributes(["mode", "refresh", "replace", "target"]));
        let module = nested("module", Schema::new().required("source").attribute("version"));
        let mut targets = |name| {
            let list =
                options.expr(name).and_then(|expr| diagnostics.ok(expr.expect_list())).unwrap_or_default();
            list.iter().filter_map(|expr| diagnostics.ok(target(expr))).collect()
        };
        let (replace, targets) = (targets("replace"), targets("target"));
        let passed =
            content.expr("providers").and_then(|expr| diagnostics.ok(expr.expect_map())).unwrap_or_default();
        Self {
            name: literal::name(block, 0, "run block name", diagnostics),
            applies: !literal::is_second(&content, "command", ["apply", "plan"], diagnostics),
            refreshes: literal::flag(&options, "refresh", diagnostics).unwrap_or(true),
            only_refreshes: literal::is_second(&options, "mode", ["normal", "refresh-only"], diagnostics),
            replace,
            targets,
            module: module
                .expr("source")
                .and_then(|expr| Some((literal::string(expr, diagnostics)?, expr.span().clone()))),
            variables: variables(&content, diagnostics),
            providers: passed
                .iter()
                .filter_map(|it| {
                    ProviderRef::parse(&it.key, diagnostics).zip(ProviderRef::parse(&it.value, diagnostics))
                })
                .collect(),
            overrides: Override::parse_all(&content, diagnostics),
            assertions: Condition::parse_all(&content, "assert", diagnostics),
            expected_failures: literal::references(&content, "expect_failures", diagnostics),
            span: block.span.clone(),
        }
    }
}

impl TestFile {
    pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Self {
        let schema = Schema::new()
            .block("variables", &[])
            .block("run", &["name"])
            .block("provider", &["name"])
            .block("mock_provider", &["name"]);
        let content = parse_file(source, diagnostics).content(&with_overrides(schema), diagnostics);
        let providers = content.blocks.iter().filter(|block| block.kind.ends_with("provider"));
        let providers: Vec<_> = providers.map(|block| TestProvider::parse(block, diagnostics)).collect();
        for (at, TestProvider { block, .. }) in providers.iter().enumerate() {
            let first = providers[..at]
                .iter()
                .find(|it| (&it.block.name, &it.block.alias) == (&block.name, &block.alias));
            diagnostics.extend(
                first.map(|first| literal::duplicate("provider block", &first.block.span, &block.span)),
            );
        }
        Self {
            name: source.name().to_owned(),
            variables: variables(&content, diagnostics),
            providers,
            overrides: Override::parse_all(&content, diagnostics),
            runs: content.blocks_of("run").map(|block| TestRun::parse(block, diagnostics)).collect(),
        }
    }
}
