//! The object that a provider is offered: the configuration, with what it leaves to the provider
//! taken from the prior object.

use windlass_provider::{Attribute, Block, Nested, Nesting};
use windlass_value::{Step, Value};

pub fn proposed(schema: &Block, prior: &Value, config: &Value) -> Value {
    if config.as_fields().is_none() || prior.is_null() {
        return config.clone();
    }
    let merge = |(name, given): &(windlass_value::Str, Value)| {
        let before = prior.get(name).cloned().unwrap_or_else(|| unknown_part(schema, name));
        let value = match (schema.attributes.get(name), schema.nested(name)) {
            (Some(attribute), _)
                if attribute.computed && given.is_null() && !was_configured(attribute, &before) =>
            {
                before
            }
            (_, Some(nested)) => proposed_nested(nested, &before, given),
            _ => given.clone(),
        };
        (name.clone(), value)
    };
    Value::object(config.fields().iter().map(merge))
}

/// What a read is expected to give: the configuration, with everything computed unknown.
pub fn unknown_result(schema: &Block, config: &Value) -> Value {
    proposed(schema, &Value::unknown(schema.ty().clone()), config)
}

fn unknown_part(schema: &Block, name: &str) -> Value {
    schema.ty().attribute(name).cloned().map_or_else(Value::dynamic, Value::unknown)
}

/// Whether a prior nested value has a part that only the configuration could have set, so that
/// leaving it out now means removing it.
fn was_configured(attribute: &Attribute, prior: &Value) -> bool {
    fn has_given_part(nested: &Nested, value: &Value) -> bool {
        let objects: Vec<_> =
            if nested.nesting.is_single() { vec![value] } else { value.children().collect() };
        let mut parts = objects.into_iter().flat_map(Value::fields).filter(|(_, part)| !part.is_null());
        parts.any(|(name, part)| {
            nested.block.attributes.get(name).is_some_and(|it| {
                !it.computed || it.nested.as_ref().is_some_and(|it| has_given_part(it, part))
            })
        })
    }
    attribute.optional && attribute.nested.as_ref().is_some_and(|nested| has_given_part(nested, prior))
}

fn proposed_nested(nested: &Nested, prior: &Value, config: &Value) -> Value {
    let block = &nested.block;
    match nested.nesting {
        Nesting::Single | Nesting::Group => proposed(block, prior, config),
        Nesting::List if !prior.is_known() => config.map_children(|given| unknown_result(block, given)),
        Nesting::List | Nesting::Map => {
            let mut steps = config.steps().map(|(step, _)| step);
            let mut before =
                || steps.next().and_then(|step: Step| step.get(prior)).unwrap_or(&Value::NULL).clone();
            config.map_children(|given| proposed(block, &before(), given))
        }
        Nesting::Set if !block.any_attribute(|attribute| attribute.computed) => config.clone(),
        Nesting::Set => {
            let mut unused: Vec<_> = prior.items().iter().collect();
            config.map_children(|given| {
                match unused.iter().position(|before| could_come_from(block, before, given)) {
                    Some(at) => proposed(block, unused.remove(at), given),
                    None => given.clone(),
                }
            })
        }
    }
}

/// Whether a prior element of a set differs from a configured one only in what providers compute.
fn could_come_from(schema: &Block, prior: &Value, config: &Value) -> bool {
    let part_matches = |(name, before): &(windlass_value::Str, Value)| {
        let given = config.attr(name);
        match schema.nested(name) {
            _ if before == given => true,
            None => {
                given.is_null() && schema.attributes.get(name).is_some_and(|attribute| attribute.computed)
            }
            Some(nested) if nested.nesting.is_single() => could_come_from(&nested.block, before, given),
            Some(nested) => {
                nested.nesting != Nesting::Set
                    && before.steps().all(|(step, it)| {
                        step.get(given).is_some_and(|given| could_come_from(&nested.block, it, given))
                    })
            }
        }
    };
    prior.is_null() || (config.as_fields().is_some() && prior.fields().iter().all(part_matches))
}
