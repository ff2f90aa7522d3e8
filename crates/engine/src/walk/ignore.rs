//! `ignore_changes`: putting parts of the prior object in place of the configured ones.

use windlass_config::IgnoreChanges;
use windlass_provider::Block;
use windlass_syntax::{StepKind, Traversal};
use windlass_value::{Step, Type, Value};

/// `schema` is given for a configuration, which must not gain attributes that it cannot set.
pub fn ignoring(ignored: &IgnoreChanges, schema: Option<&Block>, prior: &Value, config: &Value) -> Value {
    match (ignored, schema) {
        _ if prior.is_null() => config.clone(),
        (IgnoreChanges::Nothing, _) => config.clone(),
        (IgnoreChanges::All, None) => prior.clone(),
        (IgnoreChanges::All, Some(schema)) => {
            schema.map_attributes(prior, |it| it.computed && !it.optional, &|it| Value::null(it.ty().clone()))
        }
        (IgnoreChanges::Paths(paths), _) => {
            paths.iter().fold(config.clone(), |config, path| restored(&steps(path), prior, &config))
        }
    }
}

fn steps(path: &Traversal) -> Vec<Step> {
    let rest = path.steps.iter().map(|step| match &step.kind {
        StepKind::Attr(name) => Step::Attr(name.clone()),
        StepKind::Index(key) => match key.as_shared_str() {
            Some(name) => Step::Key(name.clone()),
            None => Step::Index(key.as_number().and_then(|index| index.to_usize()).unwrap_or(usize::MAX)),
        },
    });
    [Step::Attr(path.root.clone())].into_iter().chain(rest).collect()
}

fn restored(path: &[Step], prior: &Value, config: &Value) -> Value {
    let Some((step, rest)) = path.split_first() else { return prior.clone() };
    match (step, config.ty()) {
        _ if !config.is_known() => config.clone(),
        // The last key of a map is ignored even where one side lacks it.
        (Step::Key(key), Type::Map(element)) if rest.is_empty() => {
            let others = config.fields().iter().filter(|(name, _)| name != key).cloned();
            let entries: Vec<_> =
                others.chain(prior.get(key).map(|value| (key.clone(), value.clone()))).collect();
            if entries.is_empty() && config.is_null() {
                config.clone()
            } else {
                Value::map((**element).clone(), entries).marked(config.marks())
            }
        }
        // A key in brackets that ends at anything but a map stands for all of it, as in OpenTofu.
        (Step::Key(_), _) if rest.is_empty() => prior.clone(),
        _ => {
            let Some((before, given)) = step.get(prior).zip(step.get(config)) else { return config.clone() };
            let (kept, mut steps) = (restored(rest, before, given), config.steps());
            config.map_children(|child| {
                if steps.next().is_some_and(|(at, _)| at.position() == step.position()) {
                    kept.clone()
                } else {
                    child.clone()
                }
            })
        }
    }
}
