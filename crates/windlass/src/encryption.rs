//! Reading the `encryption` block, and `TF_ENCRYPTION`, which overrides it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use windlass_config::{Config, not_implemented};
use windlass_lang::{Bindings, Scope, evaluate};
use windlass_state::Encryption;
use windlass_state::encryption::{Derivation, KeyKind, KeyProvider, Method, Passphrase};
use windlass_syntax::{
    Block, Body, Content, Diagnostic, Diagnostics, Expr, Note, Schema, Source, Span, parse_json, parse_native,
};
use windlass_value::{Type, Value, convert};

use crate::Outcome;
use crate::project::Project;

const SHORTEST_PASSPHRASE: usize = 16;
const FEWEST_ITERATIONS: u32 = 200_000;
const LONGEST_SALT: u32 = 1024;

#[derive(Default)]
pub struct Targets {
    pub state: Encryption,
    pub plan: Encryption,
    remote_default: Encryption,
    remote: BTreeMap<String, Encryption>,
}

/// By kind and labels, joined with dots. Each comes with those that override it.
#[derive(Default)]
struct Blocks(BTreeMap<String, Vec<Block>>);

impl Targets {
    pub fn of(project: &Project) -> Outcome<Self> {
        let (mut layers, mut found) = (project.config.root().encryption.clone(), Diagnostics::new());
        if let Some(text) = windlass_system::variable("TF_ENCRYPTION") {
            let parse = if text.trim_start().starts_with('{') { parse_json } else { parse_native };
            layers.push(parse(&Source::new("TF_ENCRYPTION", text), &mut found));
        }
        let mut blocks = Blocks::default();
        layers.iter().for_each(|layer| blocks.add(layer, &mut found));
        let read = |scope: &dyn Scope| {
            let scope = &blocks.named_in(scope);
            Reader { blocks: &blocks, scope, providers: RefCell::default() }.targets()
        };
        let Project { config, inputs, around, .. } = project;
        let targets =
            found.into_result(()).and_then(|()| config.with_early_scope(Config::ROOT, inputs, around, read));
        targets.map_err(|errors| errors.into_iter().map(without_excerpt).collect())
    }

    /// `name` is the data source's address without `module.` and its type.
    pub fn of_remote_state(&self, name: &str) -> Encryption {
        self.remote.get(name).unwrap_or(&self.remote_default).clone()
    }
}

/// The lines at fault may hold a passphrase.
fn without_excerpt(diagnostic: Diagnostic) -> Diagnostic {
    let place = diagnostic.span.as_ref().map(|span| Note::Place(span.to_string()));
    place.into_iter().fold(Diagnostic { span: None, notes: Vec::new(), ..diagnostic }, Diagnostic::note)
}

fn invalid(detail: impl Into<String>, span: &Span) -> Diagnostics {
    Diagnostic::error("Invalid encryption settings", detail).at(span).into()
}

impl Blocks {
    fn add(&mut self, layer: &Body, found: &mut Diagnostics) {
        const REMOTE: &str = "remote_state_data_sources";
        let outer = Schema::new().block("key_provider", &["type", "name"]).block("method", &["type", "name"]);
        let outer = layer.content(&outer.block("state", &[]).block("plan", &[]).block(REMOTE, &[]), found);
        let inner = Schema::new().block("default", &[]).block("remote_state_data_source", &["name"]);
        let inner: Vec<_> =
            outer.blocks_of(REMOTE).flat_map(|it| it.body.content(&inner, found).blocks).collect();
        let mut own = BTreeMap::new();
        for block in outer.blocks.iter().filter(|it| &*it.kind != REMOTE).chain(&inner) {
            let name =
                block.labels.iter().fold(block.kind.to_string(), |name, it| format!("{name}.{}", it.text));
            if let Some(first) = own.insert(name.clone(), &block.span) {
                found.extend(invalid(format!("{name} is already declared at {first}."), &block.span));
            }
            self.0.entry(name).or_default().push(block.clone());
        }
    }

    /// A scope in which a reference to a method or a key provider gives its name, as JSON syntax spells it.
    fn named_in<'a>(&self, outer: &'a dyn Scope) -> Bindings<'a> {
        ["key_provider", "method"].into_iter().fold(Bindings::new(outer), |scope, kind| {
            let mut types = BTreeMap::<_, Vec<_>>::new();
            for (name, block) in
                self.0.iter().map(|(name, all)| (name, &all[0])).filter(|(_, it)| &*it.kind == kind)
            {
                let [of_type, label] = [0, 1].map(|at| block.labels[at].text.clone());
                types.entry(of_type).or_default().push((label, Value::from(name.as_str())));
            }
            scope.with(kind, Value::object(types.into_iter().map(|(name, all)| (name, Value::object(all)))))
        })
    }
}

/// What a block and its overrides say together.
fn content(layers: &[Block], schema: &Schema<'_>, required: &[&str]) -> Outcome<Content> {
    let (mut merged, mut found) = (Content::default(), Diagnostics::new());
    // Looking a name up finds its first, so the last layer comes first.
    for Content { attributes, blocks } in layers.iter().rev().map(|it| it.body.content(schema, &mut found)) {
        merged.attributes.extend(attributes);
        merged.blocks.extend(blocks);
    }
    for name in required.iter().filter(|name| merged.expr(name).is_none()) {
        found.extend(invalid(format!("This block needs the argument {name}."), &layers[0].span));
    }
    found.into_result(merged)
}

struct Reader<'a> {
    blocks: &'a Blocks,
    scope: &'a dyn Scope,
    /// `None` while one is being read.
    providers: RefCell<BTreeMap<String, Option<Arc<KeyProvider>>>>,
}

impl Reader<'_> {
    fn targets(&self) -> Outcome<Targets> {
        let mut targets = Targets::default();
        for (name, layers) in &self.blocks.0 {
            match name.split_once('.').unwrap_or((name, "")) {
                ("state", _) => targets.state = self.target(layers)?,
                ("plan", _) => targets.plan = self.target(layers)?,
                ("default", _) => targets.remote_default = self.target(layers)?,
                ("remote_state_data_source", name) => {
                    drop(targets.remote.insert(name.into(), self.target(layers)?))
                }
                _ => {}
            }
        }
        Ok(targets)
    }

    fn value(&self, expr: &Expr, ty: &Type) -> Outcome<Value> {
        let value =
            convert(&evaluate(expr, self.scope)?.unmarked_deep(), ty).ok().filter(Value::is_wholly_known);
        value.ok_or_else(|| {
            invalid(format!("This must be a {ty} that is known before planning."), expr.span())
        })
    }

    fn optional(&self, content: &Content, name: &str, ty: &Type) -> Outcome<Value> {
        content.expr(name).map_or(Ok(Value::NULL), |expr| self.value(expr, ty))
    }

    fn target(&self, layers: &[Block]) -> Outcome<Encryption> {
        let schema = Schema::new().attributes(["method", "enforced"]).block("fallback", &[]);
        let own = content(layers, &schema, &["method"])?;
        let mut methods: Vec<_> =
            own.expr("method").map(|it| self.method(it)).into_iter().collect::<Outcome<_>>()?;
        if let Some(fallback) = own.blocks.first() {
            methods.extend(self.target(std::slice::from_ref(fallback))?.0);
        }
        // No override can take this back.
        for enforced in own.attributes.iter().filter(|it| &*it.name == "enforced") {
            let is_on = self.value(&enforced.expr, &Type::Bool)?.as_bool() == Some(true);
            if is_on && methods.iter().any(|it| matches!(it, Method::Unencrypted)) {
                return Err(invalid("This forbids the method \"unencrypted\".", &enforced.span));
            }
        }
        Ok(Encryption(methods))
    }

    fn find(&self, kind: &str, name: &Value, span: &Span) -> Outcome<&[Block]> {
        let layers =
            name.as_str().and_then(|name| self.blocks.0.get(name)).filter(|all| &*all[0].kind == kind);
        layers.map(Vec::as_slice).ok_or_else(|| invalid(format!("This must name a {kind} block."), span))
    }

    fn method(&self, expr: &Expr) -> Outcome<Method> {
        let layers = self.find("method", &self.value(expr, &Type::Dynamic)?, expr.span())?;
        match &*layers[0].labels[0].text {
            "unencrypted" => return content(layers, &Schema::new(), &[]).map(|_| Method::Unencrypted),
            "aes_gcm" => {}
            other => {
                return Err(
                    not_implemented(format!("the encryption method {other:?}"), &layers[0].span).into()
                );
            }
        }
        let own = content(layers, &Schema::new().attributes(["keys", "aad"]), &["keys"])?;
        let associated_data = bytes(&self.optional(&own, "aad", &Type::Dynamic)?, &layers[0].span)?;
        Ok(Method::AesGcm { keys: self.keys(own.expr("keys").unwrap_or(expr))?, associated_data })
    }

    fn keys(&self, expr: &Expr) -> Outcome<Arc<KeyProvider>> {
        let (value, span) = (self.value(expr, &Type::Dynamic)?, expr.span());
        if let Some(key) = value.get("encryption_key") {
            let to_decrypt = Some(bytes(value.attr("decryption_key"), span)?).filter(|it| !it.is_empty());
            return Ok(KeyProvider::new(
                span.to_string(),
                KeyKind::Given { to_encrypt: bytes(key, span)?, to_decrypt },
            ));
        }
        let (layers, name) = (self.find("key_provider", &value, span)?, value.as_str().unwrap_or_default());
        if let Some(known) = self.providers.borrow().get(name) {
            return known.clone().ok_or_else(|| invalid(format!("{name} is chained to itself."), span));
        }
        self.providers.borrow_mut().insert(name.into(), None);
        let provider = self.key_provider(name, layers)?;
        self.providers.borrow_mut().insert(name.into(), Some(provider.clone()));
        Ok(provider)
    }

    fn key_provider(&self, name: &str, layers: &[Block]) -> Outcome<Arc<KeyProvider>> {
        let (schema, span) = (Schema::new().attribute("encrypted_metadata_alias"), &layers[0].span);
        let (kind, own) = match &*layers[0].labels[0].text {
            "external" => {
                let own = content(layers, &schema.attribute("command"), &["command"])?;
                let words = self.optional(&own, "command", &Type::list(Type::String))?;
                let command = words.items().iter().map(|it| it.as_str().unwrap_or_default().into()).collect();
                (KeyKind::External { command }, own)
            }
            "pbkdf2" => {
                let names =
                    ["passphrase", "chain", "key_length", "iterations", "hash_function", "salt_length"];
                let own = content(layers, &schema.attributes(names), &[])?;
                (self.pbkdf2(&own, span)?, own)
            }
            other => return Err(not_implemented(format!("the key provider {other:?}"), span).into()),
        };
        let alias = self.optional(&own, "encrypted_metadata_alias", &Type::String)?;
        Ok(KeyProvider::new(alias.as_str().filter(|it| !it.is_empty()).unwrap_or(name).into(), kind))
    }

    fn pbkdf2(&self, own: &Content, span: &Span) -> Outcome<KeyKind> {
        let number = |name, default: u32, allowed: std::ops::RangeInclusive<u32>| {
            let given = self.optional(own, name, &Type::Number)?;
            let number = if given.is_null() {
                Some(default)
            } else {
                given.as_i64().and_then(|it| it.try_into().ok())
            };
            let detail =
                format!("{name} must be a whole number from {} to {}.", allowed.start(), allowed.end());
            number.filter(|it| allowed.contains(it)).ok_or_else(|| invalid(detail, span))
        };
        let passphrase = match (self.optional(own, "passphrase", &Type::String)?.as_str(), own.expr("chain"))
        {
            (Some(text), None) if text.len() >= SHORTEST_PASSPHRASE => Passphrase::Text(text.into()),
            (None | Some(""), Some(chain)) => Passphrase::Chained(self.keys(chain)?),
            _ => {
                return Err(invalid(
                    format!("Set chain, or a passphrase of at least {SHORTEST_PASSPHRASE} characters."),
                    span,
                ));
            }
        };
        let derivation = Derivation {
            iterations: number("iterations", 600_000, FEWEST_ITERATIONS..=u32::MAX)?,
            hash_function: self
                .optional(own, "hash_function", &Type::String)?
                .as_str()
                .unwrap_or("sha512")
                .into(),
            key_length: number("key_length", 32, 1..=u32::MAX)? as usize,
        };
        Ok(KeyKind::Pbkdf2 {
            passphrase,
            derivation,
            salt_length: number("salt_length", 32, 1..=LONGEST_SALT)? as usize,
        })
    }
}

fn bytes(list: &Value, span: &Span) -> Outcome<Vec<u8>> {
    let bytes: Option<Vec<u8>> = list.items().iter().map(|it| it.as_i64()?.try_into().ok()).collect();
    let is_list = list.is_null() || list.as_items().is_some();
    bytes
        .filter(|_| is_list)
        .ok_or_else(|| invalid("Bytes are written as a list of numbers from 0 to 255.", span))
}
