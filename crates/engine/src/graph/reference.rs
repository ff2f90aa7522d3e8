//! What a reference in an expression names. Linking and evaluation both ask here.

use windlass_config::ModuleId;
use windlass_syntax::{Diagnostic, Diagnostics, Traversal, did_you_mean};
use windlass_value::Type;
use windlass_value::addr::{InstanceKey, Mode, Resource};

use super::{Graph, Kind, NodeId, ResourceNode};
use crate::Outcome;

pub enum Referent {
    Variable {
        value: NodeId,
        checked: NodeId,
    },
    Local(NodeId),
    /// With the key, if a literal one follows.
    Resource(NodeId, Option<InstanceKey>),
    /// A called module, and the one output of one instance if that is all that is read.
    Module(ModuleId, Option<(InstanceKey, NodeId)>),
    CountIndex,
    EachKey,
    EachValue,
    Own,
    Applying,
    /// A path or the workspace.
    Fact,
}

fn error(summary: &str, detail: String, traversal: &Traversal) -> Diagnostics {
    Diagnostic::error(summary, detail).at(&traversal.span).into()
}

fn literal_key(traversal: &Traversal, at: usize) -> Option<InstanceKey> {
    InstanceKey::from_value(traversal.steps.get(at)?.as_index()?)
}

impl<'c> Graph<'c> {
    /// The referent, and how many steps name it. A literal key or an output is not among those.
    pub fn resolve(&self, module: ModuleId, traversal: &Traversal) -> Outcome<(Referent, usize)> {
        let (root, names, declared) = (&*traversal.root, &self.names[module], &self.config.modules[module]);
        let name_at = |at: usize| {
            traversal.attr(at).ok_or_else(|| {
                let detail = format!("{root:?} must be followed by a dot and a name. If it is meant as text, put it in double quotes.");
                error("Invalid reference", detail, traversal)
            })
        };
        if root == "self" {
            return Ok((Referent::Own, 0));
        }
        let name = name_at(0)?;
        let undeclared = |what: &str, hint: String| {
            error(
                &format!("Reference to undeclared {what}"),
                format!("There is no {what} named {name:?} in this module.{hint}"),
                traversal,
            )
        };
        let referent = match (root, name) {
            ("var", _) => {
                let hint = || did_you_mean(name, declared.module.variables.keys());
                let &(value, checked) =
                    names.variables.get(name).ok_or_else(|| undeclared("input variable", hint()))?;
                Referent::Variable { value, checked }
            }
            ("local", _) => {
                let hint = || did_you_mean(name, declared.module.locals.keys());
                Referent::Local(*names.locals.get(name).ok_or_else(|| undeclared("local value", hint()))?)
            }
            ("module", _) => {
                let hint = || did_you_mean(name, declared.children.keys());
                self.module_referent(
                    *declared.children.get(name).ok_or_else(|| undeclared("module", hint()))?,
                    traversal,
                )
            }
            ("count", "index") => Referent::CountIndex,
            ("each", "key") => Referent::EachKey,
            ("each", "value") => Referent::EachValue,
            ("terraform" | "tofu", "applying") => Referent::Applying,
            ("path", "module" | "root" | "cwd") | ("terraform" | "tofu", "workspace") => Referent::Fact,
            ("count" | "each" | "path" | "terraform" | "tofu", _) => {
                let known = match root {
                    "count" => "index",
                    "each" => "key and value",
                    "path" => "module, root and cwd",
                    _ => "workspace and applying",
                };
                return Err(error(
                    &format!("Invalid {root:?} attribute"),
                    format!("{root} has no {name:?}, only {known}."),
                    traversal,
                ));
            }
            ("data", _) => {
                return self.resource_referent(module, (Mode::Data, name, name_at(1)?), traversal, 2);
            }
            ("ephemeral", _) => {
                return self.resource_referent(module, (Mode::Ephemeral, name, name_at(1)?), traversal, 2);
            }
            ("resource", _) => {
                return self.resource_referent(module, (Mode::Managed, name, name_at(1)?), traversal, 2);
            }
            _ => return self.resource_referent(module, (Mode::Managed, root, name), traversal, 1),
        };
        Ok((referent, 1))
    }

    fn module_referent(&self, child: ModuleId, traversal: &Traversal) -> Referent {
        let is_keyed =
            self.config.modules[child].caller.as_ref().is_some_and(|(_, call)| call.repetition.is_keyed());
        let (key, at) = if is_keyed { (literal_key(traversal, 1), 2) } else { (Some(InstanceKey::None), 1) };
        let output = traversal.attr(at).and_then(|name| self.names[child].outputs.get(name)).copied();
        Referent::Module(child, key.zip(output))
    }

    fn resource_referent(
        &self,
        module: ModuleId,
        (mode, type_name, name): (Mode, &str, &str),
        traversal: &Traversal,
        steps: usize,
    ) -> Outcome<(Referent, usize)> {
        let resource = Resource { mode, type_name: type_name.into(), name: name.into() };
        if let Some(id) = self.names[module].resources.get(&resource) {
            return Ok((Referent::Resource(*id, literal_key(traversal, steps)), steps));
        }
        let declared = &self.config.modules[module].module.resources;
        if declared.contains_key(&resource) {
            // It has no node because its provider is missing, which is reported.
            return Err(Diagnostics::new());
        }
        let as_data = Resource { mode: Mode::Data, ..resource.clone() };
        let hint = match declared.contains_key(&as_data) {
            true => format!(" Did you mean {as_data}?"),
            false => did_you_mean(&resource.to_string(), declared.keys().map(ToString::to_string)),
        };
        Err(error(
            "Reference to undeclared resource",
            format!("This module has no {} {resource}.{hint}", mode.noun()),
            traversal,
        ))
    }

    /// Whether `check` may read the resource: a check block's data source is its own.
    pub(super) fn is_visible(&self, resource: NodeId, reader: NodeId) -> bool {
        let owner = self.resource(resource).and_then(|it| it.block?.check.as_ref());
        owner
            .is_none_or(|owner| matches!(self.nodes[reader].kind, Kind::Check(check) if check.name == *owner))
    }
}

impl ResourceNode<'_> {
    /// Checks the steps after a resource's name against its schema, as far as types tell.
    pub(super) fn check_steps(&self, traversal: &Traversal, mut at: usize, is_instance: bool) -> Outcome {
        if !is_instance && self.block.is_some_and(|block| block.repetition.is_keyed()) {
            if let Some(name) = traversal.attr(at) {
                let resource = &self.addr.resource;
                let detail = format!(
                    "{resource} has count or for_each, so say which instance: {resource}[KEY].{name}."
                );
                return Err(error("Missing resource instance key", detail, traversal));
            }
            at += 1;
        } else if !is_instance && traversal.steps.get(at).is_some_and(|step| step.as_attr().is_none()) {
            let detail = format!("{} has neither count nor for_each. Remove the index.", self.addr.resource);
            return Err(error("Unexpected resource instance key", detail, traversal));
        }
        self.check_attributes(traversal.steps.iter().skip(at).map(|step| step.as_attr()), traversal)
    }

    /// `None` among the steps is an index.
    pub(super) fn check_attributes<'a>(
        &self,
        steps: impl Iterator<Item = Option<&'a str>>,
        traversal: &Traversal,
    ) -> Outcome {
        let mut ty = self.schema.block.ty();
        for step in steps.take_while(|_| self.body.is_some()) {
            ty = match (ty, step) {
                (Type::Object(attributes), Some(name)) => ty.attribute(name).ok_or_else(|| {
                    let hint = did_you_mean(name, attributes.iter().map(|it| &it.name));
                    error(
                        "Unsupported attribute",
                        format!("This object has no attribute named {name:?}.{hint}"),
                        traversal,
                    )
                })?,
                (Type::List(element), None) | (Type::Map(element), _) => element,
                (Type::Set(_), None) => {
                    let detail =
                        "The elements of a set have no index or key. Use a for expression, or tolist.".into();
                    return Err(error("Invalid index", detail, traversal));
                }
                (Type::Dynamic | Type::Tuple(_) | Type::Object(_), _) => break,
                (other, _) => {
                    return Err(error(
                        "Unsupported attribute",
                        format!("This is a {other}, so it has no such part."),
                        traversal,
                    ));
                }
            };
        }
        Ok(())
    }
}
