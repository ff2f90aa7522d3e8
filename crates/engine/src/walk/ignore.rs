//! `ignore_changes`: putting parts of the prior object in place of the configured ones.

use windlass_config::IgnoreChanges;
use windlass_provider::Block;
use windlass_syntax::{Diagnostic, Diagnostics, Span, StepKind, Traversal};
use windlass_value::{Path, Step, Type, Value, convert};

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

/// A warning for each entry that reaches nothing only because of how a step is written.
pub fn misspelt(ignored: &IgnoreChanges, prior: &Value) -> Diagnostics {
    let IgnoreChanges::Paths(paths) = ignored else { return Diagnostics::new() };
    let is_misspelt = |path: &&Traversal| {
        let mut steps = steps(path);
        steps.pop_if(|last| matches!(last, Step::Key(_)));
        Path(steps).is_misspelt_for(prior)
    };
    paths.iter().filter(is_misspelt).map(|path| without_effect("ignore_changes", &path.span)).collect()
}

pub fn without_effect(argument: &str, entry: &Span) -> Diagnostic {
    let detail =
        "As in OpenTofu, a map's key must be written as [\"key\"] here, and an object's attribute as .name.";
    Diagnostic::warning(format!("An entry of {argument} has no effect"), detail).at(entry)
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
            let kept = prior.get(key).map(|kept| convert(kept, element).ok());
            // A prior value of another type cannot stand among these.
            let kept = kept.and_then(|kept| kept.or_else(|| config.get(key).cloned()));
            let entries: Vec<_> = others.chain(kept.map(|value| (key.clone(), value))).collect();
            if entries.is_empty() && config.is_null() {
                config.clone()
            } else {
                Value::map((**element).clone(), entries).marked(config.marks())
            }
        }
        // A key in brackets that ends at anything but a map stands for all of it, as in OpenTofu.
        (Step::Key(_), _) if rest.is_empty() => prior.clone(),
        _ => {
            let Some((before, given)) = step.get_exactly(prior).zip(step.get_exactly(config)) else {
                return config.clone();
            };
            let (mut kept, mut steps) = (restored(rest, before, given), config.steps());
            if let Some(element) = config.ty().element() {
                kept = convert(&kept, element).unwrap_or_else(|_| given.clone());
            }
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
