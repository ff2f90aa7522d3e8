use windlass_provider::{Attribute, Block, Nested, Nesting};
use windlass_syntax::{self as syntax, Body, Diagnostic, Diagnostics, Expr, Schema, did_you_mean};
use windlass_value::{Str, Type};

use super::{Argument, BoundBody, Child, Dynamic, Group};

/// The nested blocks that an attribute holding objects can also be written as.
fn as_blocks(attribute: &Attribute) -> Option<Nested> {
    let (nesting, element) = match &attribute.ty {
        Type::List(element) if attribute.nested.is_none() => (Nesting::List, element),
        Type::Set(element) if attribute.nested.is_none() => (Nesting::Set, element),
        _ => return None,
    };
    let Type::Object(attributes) = &**element else { return None };
    let block = Block::new(attributes.iter().map(|it| (it.name.clone(), Attribute::optional(it.ty.clone()))));
    Some(Nested::new(nesting, block))
}

fn labels(nested: &Nested) -> &'static [&'static str] {
    if nested.nesting == Nesting::Map { &["key"] } else { &[] }
}

impl BoundBody {
    /// Reports everything that can be wrong with the body whatever its values are.
    pub fn new(body: &Body, schema: &Block, diagnostics: &mut Diagnostics) -> Self {
        let mut expected = Schema::new().block("dynamic", &["type"]);
        let mut groups = Vec::new();
        for (name, attribute) in &schema.attributes {
            let stand_in = body.has_native_block(name).then(|| as_blocks(attribute)).flatten();
            expected = match stand_in {
                Some(_) => expected.block(name, &[]),
                None if attribute.required => expected.required(name),
                None => expected.attribute(name),
            };
            groups.extend(stand_in.map(|it| Group {
                name: name.clone(),
                stand_in: Some(it),
                blocks: Vec::new(),
            }));
        }
        for (name, nested) in &schema.blocks {
            expected = expected.block(name, labels(nested));
            groups.push(Group { name: name.clone(), stand_in: None, blocks: Vec::new() });
        }
        let content = body.content(&expected, diagnostics);

        for block in &content.blocks {
            let is_dynamic = &*block.kind == "dynamic";
            let name = block.labels.first().filter(|_| is_dynamic).map_or(&block.kind, |label| &label.text);
            let Some(group) = groups.iter_mut().find(|group| group.name == *name) else {
                let detail = format!(
                    "A block of type {name:?} is not expected here.{}",
                    did_you_mean(name, schema.blocks.keys())
                );
                diagnostics.push(Diagnostic::error("Unsupported block type", detail).at(&block.span));
                continue;
            };
            let Some(nested) = group.stand_in.as_ref().or(schema.blocks.get(name)) else { continue };
            group.blocks.extend(if is_dynamic {
                dynamic(block, name, nested, diagnostics)
            } else {
                let label =
                    block.labels.first().map(|it| Expr::literal(it.text.clone().into(), it.span.clone()));
                Some(Child { label, dynamic: None, body: Self::new(&block.body, &nested.block, diagnostics) })
            });
        }
        groups.retain(|group| {
            !group.blocks.is_empty() || schema.blocks.get(&group.name).is_some_and(|it| it.min_items > 0)
        });

        let argument = |it: syntax::Attribute| {
            Some(Argument { ty: schema.attributes.get(&it.name)?.ty.clone(), name: it.name, expr: it.expr })
        };
        let arguments = content.attributes.into_iter().filter_map(argument).collect();
        Self { empty: schema.empty_value(), arguments, groups, span: body.span().clone() }
    }
}

fn dynamic(
    block: &syntax::Block,
    name: &Str,
    nested: &Nested,
    diagnostics: &mut Diagnostics,
) -> Option<Child> {
    let mut schema = Schema::new().required("for_each").attribute("iterator").block("content", &[]);
    if !labels(nested).is_empty() {
        schema = schema.required("labels");
    }
    let content = block.body.content(&schema, diagnostics);
    let invalid = |summary, detail, span| Diagnostic::error(summary, detail).at(span);
    let iterator = content.expr("iterator").map_or(Ok(name.clone()), |expr| {
        let not_a_name =
            || invalid("Invalid dynamic iterator name", "Write one name here, without quotes.", expr.span());
        expr.as_keyword().map(Str::from).ok_or_else(not_a_name)
    });
    let label = content.expr("labels").map(|expr| match expr.expect_list()? {
        [label] => Ok(label.clone()),
        _ => Err(invalid("Invalid dynamic block labels", "Blocks of this type take one label.", expr.span())),
    });
    let body = match &content.blocks[..] {
        [content] => Ok(BoundBody::new(&content.body, &nested.block, diagnostics)),
        _ => Err(invalid(
            "Invalid dynamic content block",
            "A dynamic block needs exactly one content block.",
            &block.span,
        )),
    };
    let (iterator, label, body) =
        (diagnostics.ok(iterator), diagnostics.ok(label.transpose()), diagnostics.ok(body));
    let dynamic = Dynamic { for_each: content.expr("for_each")?.clone(), iterator: iterator? };
    Some(Child { label: label?, dynamic: Some(dynamic), body: body? })
}
