//! `json-schema`: what a tfvars file for the module may hold.

use windlass_lang::{TypeConstraint, evaluate_constant};
use windlass_value::Type;

use super::columns::constructor;
use crate::Result;
use crate::data::Data;
use crate::module::{Input, Rule};

type Keywords = Vec<(&'static str, Data)>;

pub fn render(inputs: &[Input]) -> Result<String> {
    let properties = inputs.iter().map(|input| Ok((input.name.clone(), of_input(input)?)));
    let required =
        inputs.iter().filter(|input| input.contract.default.is_none()).map(|input| Data::text(&input.name));
    let schema = Data::record([
        ("$schema", Data::text("https://json-schema.org/draft/2020-12/schema")),
        ("type", Data::text("object")),
        ("properties", Data::Record(properties.collect::<Result<_>>()?)),
        ("required", Data::List(required.collect())),
    ]);
    Ok(schema.to_json(false))
}

fn of_input(input: &Input) -> Result<Data> {
    let contract = &input.contract;
    let constraint = contract.ty.as_ref().map(TypeConstraint::parse).transpose()?;
    let ty = constraint.as_ref().map_or(&Type::Dynamic, TypeConstraint::ty);
    // A null for an input that is not nullable selects its default.
    let mut keywords = of_type(ty, !contract.refuses_null || contract.default.is_some());
    if !input.description.is_empty() {
        keywords.insert(0, ("description", Data::text(&input.description)));
    }
    if contract.sensitive {
        keywords.push(("writeOnly", Data::Bool(true)));
    } else if let Some(default) = &contract.default {
        keywords.push(("default", default.clone()));
    }
    if let Some(mut choices) = contract.rules.iter().find_map(|rule| choices(rule, &input.name)) {
        choices.extend((contract.refuses_null && contract.default.is_some()).then_some(Data::Null));
        keywords.push(("enum", Data::List(choices)));
    }
    Ok(Data::record(keywords))
}

fn of_type(ty: &Type, takes_null: bool) -> Keywords {
    let nested = |ty: &Type| Data::record(of_type(ty, true));
    let (name, mut keywords) = match ty {
        Type::Dynamic => return Vec::new(),
        Type::Bool => ("boolean", Vec::new()),
        Type::Number => ("number", Vec::new()),
        Type::String => ("string", Vec::new()),
        Type::List(element) | Type::Set(element) => ("array", vec![("items", nested(element))]),
        Type::Map(element) => ("object", vec![("additionalProperties", nested(element))]),
        Type::Tuple(elements) => {
            let mut keywords =
                vec![("minItems", Data::Number(elements.len() as f64)), ("items", Data::Bool(false))];
            if !elements.is_empty() {
                keywords.insert(0, ("prefixItems", Data::List(elements.iter().map(nested).collect())));
            }
            ("array", keywords)
        }
        Type::Object(attributes) => {
            let properties = Data::record(attributes.iter().map(|it| (&*it.name, nested(&it.ty))));
            let required = attributes.iter().filter(|it| !it.optional).map(|it| Data::text(&it.name));
            ("object", vec![("properties", properties), ("required", Data::List(required.collect()))])
        }
    };
    let names =
        if takes_null { Data::List(vec![Data::text(name), Data::text("null")]) } else { Data::text(name) };
    keywords.insert(0, ("type", names));
    keywords
}

/// The list in a rule that is exactly `contains([...], var.NAME)`.
fn choices(rule: &Rule, name: &str) -> Option<Vec<Data>> {
    let ("contains", [list, subject]) = constructor(rule.condition.as_ref()?)? else { return None };
    subject.as_traversal().filter(|it| it.to_string() == format!("var.{name}"))?;
    Some(evaluate_constant(list).ok()?.as_items()?.iter().map(Data::from).collect())
}
