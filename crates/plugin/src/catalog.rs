//! A plugin's schemas, shared by all its processes, and each decoded when it is first asked for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prost::Message;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use windlass_provider::{
    Attribute, Block, Call, Description, FunctionParameter, FunctionSignature, Nested, Nesting, Problem,
    Problems, Schema,
};
use windlass_value::addr::Mode;
use windlass_value::{Str, Type};

use crate::cache::Shelf;
use crate::client::checked;
use crate::connection::Method;
use crate::session::Session;
use crate::wire;

type Decoded<What> = Result<What, Problem>;

struct Entry {
    encoded: wire::Encoded,
    decoded: OnceLock<Decoded<Arc<Schema>>>,
}

pub struct Catalog {
    pub provider: Arc<Schema>,
    pub meta: Option<Arc<Schema>>,
    pub capabilities: wire::ServerCapabilities,
    resources: HashMap<String, Entry>,
    data_sources: HashMap<String, Entry>,
    ephemeral_resources: HashMap<String, Entry>,
    functions: HashMap<String, wire::Function>,
    identities: OnceCell<HashMap<String, wire::IdentitySchema>>,
    shelf: Option<Shelf>,
}

impl Catalog {
    pub async fn load(session: &Session, shelf: Option<Shelf>) -> Result<Self, Problems> {
        if let Some(it) = &shelf
            && let Some(stored) = it.read(Method::GetProviderSchema).await
            && let Ok(catalog) = Self::decode(stored, shelf.clone())
        {
            return Ok(catalog);
        }
        let answer = session.schema().await?;
        let catalog = Self::decode(answer.clone(), shelf)?;
        // The legacy SDK calls an argument required only while no variable gives it a default, so
        // such a schema may not hold for the next run.
        if let Some(shelf) = &catalog.shelf
            && !catalog.provider.block.attributes.values().any(|it| it.required)
        {
            shelf.write(Method::GetProviderSchema, answer).await;
        }
        Ok(catalog)
    }

    fn decode(answer: Bytes, shelf: Option<Shelf>) -> Result<Self, Problems> {
        let answer: wire::SchemaResponse = checked(&Call::detached(), answer)?;
        let entries = |encoded: HashMap<String, wire::Encoded>| {
            encoded
                .into_iter()
                .map(|(name, encoded)| (name, Entry { encoded, decoded: OnceLock::new() }))
                .collect()
        };
        let whole = |it: wire::Schema| schema(it.version, it.block.unwrap_or_default());
        Ok(Self {
            provider: whole(answer.provider.ok_or_else(|| invalid("it has no provider block"))?)?,
            meta: answer.provider_meta.filter(|it| it.block.is_some()).map(whole).transpose()?,
            capabilities: answer.capabilities.unwrap_or_default(),
            resources: entries(answer.resources),
            data_sources: entries(answer.data_sources),
            ephemeral_resources: entries(answer.ephemeral_resources),
            functions: answer.functions,
            identities: OnceCell::new(),
            shelf,
        })
    }

    fn entries(&self, mode: Mode) -> &HashMap<String, Entry> {
        match mode {
            Mode::Managed => &self.resources,
            Mode::Data => &self.data_sources,
            Mode::Ephemeral => &self.ephemeral_resources,
        }
    }

    pub fn type_names(&self, mode: Mode) -> Vec<Str> {
        let mut names: Vec<Str> = self.entries(mode).keys().map(|name| name.as_str().into()).collect();
        names.sort();
        names
    }

    pub fn schema(&self, mode: Mode, type_name: &str) -> Decoded<Option<Arc<Schema>>> {
        let Some(Entry { encoded, decoded }) = self.entries(mode).get(type_name) else { return Ok(None) };
        let decode = || schema(encoded.version, wire::Block::decode(encoded.block.clone()).map_err(invalid)?);
        decoded.get_or_init(decode).clone().map(Some)
    }

    pub fn function_names(&self) -> Vec<Str> {
        self.functions.keys().map(|name| name.as_str().into()).collect()
    }

    pub fn function(&self, name: &str) -> Decoded<Option<FunctionSignature>> {
        let Some(function) = self.functions.get(name) else { return Ok(None) };
        let parameter = |it: &wire::Parameter| {
            Ok(FunctionParameter {
                name: it.name.as_str().into(),
                description: it.description.clone(),
                ty: parse_type(&it.ty)?,
                allow_null: it.allow_null,
                allow_unknown: it.allow_unknown,
            })
        };
        Ok(Some(FunctionSignature {
            parameters: function.parameters.iter().map(parameter).collect::<Decoded<_>>()?,
            summary: function.summary.clone(),
            description: function.description.clone(),
            variadic: function.variadic.as_ref().map(parameter).transpose()?,
            result: parse_type(&function.result.clone().unwrap_or_default().ty)?,
        }))
    }

    /// An attribute is required if an import needs it.
    pub async fn identity(&self, session: &Session, type_name: &str) -> Result<Option<Schema>, Problems> {
        let schemas = self.identities.get_or_try_init(|| self.load_identities(session)).await?;
        let Some(found) = schemas.get(type_name) else { return Ok(None) };
        let attribute = |it: &wire::IdentityAttribute| {
            let of_type = if it.required_for_import { Attribute::required } else { Attribute::optional };
            Ok((it.name.clone(), of_type(parse_type(&it.ty)?)))
        };
        let attributes = found.attributes.iter().map(attribute).collect::<Decoded<Vec<_>>>()?;
        Ok(Some(Schema { version: found.version, block: Block::new(attributes) }))
    }

    async fn load_identities(
        &self,
        session: &Session,
    ) -> Result<HashMap<String, wire::IdentitySchema>, Problems> {
        const METHOD: Method = Method::GetResourceIdentitySchemas;
        let decode = |answer| checked::<wire::IdentitySchemasResponse>(&Call::detached(), answer);
        if let Some(shelf) = &self.shelf
            && let Some(Ok(stored)) = shelf.read(METHOD).await.map(decode)
        {
            return Ok(stored.schemas);
        }
        let connection = session.connection().await?;
        let answer = connection.call_if_implemented(METHOD, &(), &CancellationToken::new()).await?;
        let answer = answer.unwrap_or_default();
        let schemas = decode(answer.clone())?.schemas;
        if let Some(shelf) = &self.shelf {
            shelf.write(METHOD, &answer).await;
        }
        Ok(schemas)
    }
}

fn invalid(reason: impl std::fmt::Display) -> Problem {
    Problem::new("Invalid provider schema", format!("The plugin's schema cannot be read: {reason}."))
}

fn parse_type(json: &[u8]) -> Decoded<Type> {
    serde_json::from_slice(json).map_err(invalid)
}

fn described(text: &[u8], is_markdown: bool) -> Description {
    Description { text: String::from_utf8_lossy(text).into_owned(), is_markdown }
}

fn schema(version: u64, given: wire::Block) -> Decoded<Arc<Schema>> {
    Ok(Arc::new(Schema { version, block: block(given)? }))
}

fn block(given: wire::Block) -> Decoded<Block> {
    let mut built = attributes(given.attributes)?;
    built.description = described(&given.description, given.is_markdown);
    built.deprecated = given.deprecated;
    for it in given.blocks {
        let nested = Nested {
            nesting: nesting(it.nesting)?,
            block: block(it.block.unwrap_or_default())?,
            min_items: it.min_items as usize,
            max_items: it.max_items as usize,
        };
        built = built.with_block(it.name, nested);
    }
    Ok(built)
}

fn attributes(given: Vec<wire::EitherAttribute>) -> Decoded<Block> {
    let attribute = |wire::EitherAttribute(it)| {
        let wire::Attribute {
            name,
            ty,
            required,
            optional,
            computed,
            sensitive,
            deprecated,
            nested,
            write_only,
            description,
            is_markdown,
        } = it;
        let description = described(&description, is_markdown);
        let ty = if nested.is_some() { Type::Dynamic } else { parse_type(&ty)? };
        let flat = Attribute {
            ty,
            nested: None,
            required,
            optional,
            computed,
            sensitive,
            write_only,
            deprecated,
            description,
        };
        Ok(match nested {
            Some(it) => {
                (name, flat.with_nested(Nested::new(nesting(it.nesting)?, attributes(it.attributes)?)))
            }
            None => (name, flat),
        })
    };
    Ok(Block::new(given.into_iter().map(attribute).collect::<Decoded<Vec<_>>>()?))
}

fn nesting(code: i32) -> Decoded<Nesting> {
    match code {
        1 => Ok(Nesting::Single),
        2 => Ok(Nesting::List),
        3 => Ok(Nesting::Set),
        4 => Ok(Nesting::Map),
        5 => Ok(Nesting::Group),
        _ => Err(invalid(format!("there is no nesting mode {code}"))),
    }
}
