//! The protocol's messages, with only the fields that we use. Protocols 5 and 6 number them alike.
//!
//! A field without a `tag` has the number after that of the field before it.

use std::collections::HashMap;

use bytes::{Buf, BufMut, Bytes};
use prost::encoding::{DecodeContext, WireType};
use prost::{DecodeError, Message};

/// Declares messages, one field a line.
macro_rules! messages {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $ty:ty = ($($encoding:tt)+),)* })+) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, Message)]
        pub struct $name {
            $(#[prost($($encoding)+)] pub $field: $ty,)*
        }
    )+};
}

/// Lets the connection check any response for errors.
pub trait Response: Message + Default {
    fn diagnostics(&self) -> &[Diagnostic];
}

macro_rules! responses {
    ($($name:ident),+) => {$(
        impl Response for $name {
            fn diagnostics(&self) -> &[Diagnostic] {
                &self.diagnostics
            }
        }
    )+};
}

responses!(
    Checked,
    ProviderChecked,
    SchemaResponse,
    IdentitySchemasResponse,
    ValueResponse,
    UpgradeIdentityResponse,
    ReadResponse,
    PlanResponse,
    ApplyResponse,
    ImportResponse,
    MoveResponse,
    LeaseResponse,
    OpenResponse
);

pub const WARNING: i32 = 2;

messages! {
    DynamicValue {
        msgpack: Bytes = (bytes = "bytes"),
        json: Bytes = (bytes = "bytes"),
    }
    Diagnostic {
        severity: i32 = (int32),
        // Not strings, since providers quote what servers said, which need not be UTF-8.
        summary: Bytes = (bytes = "bytes"),
        detail: Bytes = (bytes = "bytes"),
        attribute: Option<AttributePath> = (message, optional),
    }
    AttributePath {
        steps: Vec<PathStep> = (message, repeated),
    }
    PathStep {
        attribute: Option<String> = (string, optional),
        key: Option<String> = (string, optional),
        index: Option<i64> = (int64, optional),
    }
    RawState {
        json: Vec<u8> = (bytes = "vec"),
    }
    IdentityData {
        data: Option<DynamicValue> = (message, optional),
    }
    ClientCapabilities {
        write_only_attributes_allowed: bool = (bool, tag = "2"),
    }
    ServerCapabilities {
        plan_destroy: bool = (bool),
        get_provider_schema_optional: bool = (bool),
    }
    Timestamp {
        seconds: i64 = (int64),
    }
    StdioData {
        data: Bytes = (bytes = "bytes", tag = "2"),
    }

    /// The entries stay encoded until they are asked for: a large provider has thousands.
    SchemaResponse {
        provider: Option<Schema> = (message, optional),
        resources: HashMap<String, Encoded> = (map = "string, message"),
        data_sources: HashMap<String, Encoded> = (map = "string, message"),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        provider_meta: Option<Schema> = (message, optional),
        capabilities: Option<ServerCapabilities> = (message, optional),
        functions: HashMap<String, Function> = (map = "string, message"),
        ephemeral_resources: HashMap<String, Encoded> = (map = "string, message"),
    }
    Schema {
        version: u64 = (uint64),
        block: Option<Block> = (message, optional),
    }
    /// A [`Schema`] whose block is not decoded.
    Encoded {
        version: u64 = (uint64),
        block: Bytes = (bytes = "bytes"),
    }
    Block {
        attributes: Vec<EitherAttribute> = (message, repeated, tag = "2"),
        blocks: Vec<NestedBlock> = (message, repeated),
        description: Bytes = (bytes = "bytes"),
        is_markdown: bool = (bool),
        deprecated: bool = (bool),
    }
    /// As protocol 6 has it.
    Attribute {
        name: String = (string),
        ty: Bytes = (bytes = "bytes"),
        description: Bytes = (bytes = "bytes"),
        required: bool = (bool),
        optional: bool = (bool),
        computed: bool = (bool),
        sensitive: bool = (bool),
        is_markdown: bool = (bool),
        deprecated: bool = (bool),
        nested: Option<NestedAttributes> = (message, optional),
        write_only: bool = (bool),
    }
    NestedAttributes {
        attributes: Vec<EitherAttribute> = (message, repeated),
        nesting: i32 = (int32, tag = "3"),
    }
    NestedBlock {
        name: String = (string),
        block: Option<Block> = (message, optional),
        nesting: i32 = (int32),
        min_items: u64 = (uint64),
        max_items: u64 = (uint64),
    }
    Function {
        parameters: Vec<Parameter> = (message, repeated),
        variadic: Option<Parameter> = (message, optional),
        result: Option<FunctionResult> = (message, optional),
        summary: String = (string),
        description: String = (string),
    }
    Parameter {
        name: String = (string),
        ty: Bytes = (bytes = "bytes"),
        allow_null: bool = (bool),
        allow_unknown: bool = (bool),
        description: String = (string),
    }
    FunctionResult {
        ty: Bytes = (bytes = "bytes"),
    }
    IdentitySchemasResponse {
        schemas: HashMap<String, IdentitySchema> = (map = "string, message"),
        diagnostics: Vec<Diagnostic> = (message, repeated),
    }
    IdentitySchema {
        version: u64 = (uint64),
        attributes: Vec<IdentityAttribute> = (message, repeated),
    }
    IdentityAttribute {
        name: String = (string),
        ty: Bytes = (bytes = "bytes"),
        required_for_import: bool = (bool),
    }

    ValidateProviderRequest {
        config: Option<DynamicValue> = (message, optional),
    }
    ProviderChecked {
        diagnostics: Vec<Diagnostic> = (message, repeated, tag = "2"),
    }
    ConfigureRequest {
        terraform_version: String = (string),
        config: Option<DynamicValue> = (message, optional),
        capabilities: Option<ClientCapabilities> = (message, optional),
    }
    /// For validating a block, and for opening an ephemeral resource.
    ConfigRequest {
        type_name: String = (string),
        config: Option<DynamicValue> = (message, optional),
        capabilities: Option<ClientCapabilities> = (message, optional),
    }
    Checked {
        diagnostics: Vec<Diagnostic> = (message, repeated),
    }
    /// For state and for identities.
    UpgradeRequest {
        type_name: String = (string),
        version: u64 = (uint64),
        raw: Option<RawState> = (message, optional),
    }
    /// Of upgrading state, and of reading a data source.
    ValueResponse {
        value: Option<DynamicValue> = (message, optional),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        deferred: Option<()> = (message, optional),
    }
    UpgradeIdentityResponse {
        identity: Option<IdentityData> = (message, optional),
        diagnostics: Vec<Diagnostic> = (message, repeated),
    }
    ReadRequest {
        type_name: String = (string),
        state: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        meta: Option<DynamicValue> = (message, optional),
        capabilities: Option<ClientCapabilities> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    ReadResponse {
        state: Option<DynamicValue> = (message, optional),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        private: Vec<u8> = (bytes = "vec"),
        deferred: Option<()> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    PlanRequest {
        type_name: String = (string),
        prior: Option<DynamicValue> = (message, optional),
        proposed: Option<DynamicValue> = (message, optional),
        config: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        meta: Option<DynamicValue> = (message, optional),
        capabilities: Option<ClientCapabilities> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    PlanResponse {
        state: Option<DynamicValue> = (message, optional),
        requires_replace: Vec<AttributePath> = (message, repeated),
        private: Vec<u8> = (bytes = "vec"),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        legacy_type_system: bool = (bool),
        deferred: Option<()> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    ApplyRequest {
        type_name: String = (string),
        prior: Option<DynamicValue> = (message, optional),
        planned: Option<DynamicValue> = (message, optional),
        config: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        meta: Option<DynamicValue> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    ApplyResponse {
        state: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        identity: Option<IdentityData> = (message, optional, tag = "5"),
    }
    ImportRequest {
        type_name: String = (string),
        id: String = (string),
        capabilities: Option<ClientCapabilities> = (message, optional),
        identity: Option<IdentityData> = (message, optional),
    }
    ImportResponse {
        imported: Vec<Imported> = (message, repeated),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        deferred: Option<()> = (message, optional),
    }
    Imported {
        type_name: String = (string),
        state: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        identity: Option<IdentityData> = (message, optional),
    }
    MoveRequest {
        source_provider: String = (string),
        source_type_name: String = (string),
        source_schema_version: u64 = (uint64),
        source_state: Option<RawState> = (message, optional),
        target_type_name: String = (string),
        source_private: Vec<u8> = (bytes = "vec"),
        source_identity: Option<RawState> = (message, optional),
        source_identity_version: u64 = (uint64),
    }
    MoveResponse {
        state: Option<DynamicValue> = (message, optional),
        diagnostics: Vec<Diagnostic> = (message, repeated),
        private: Vec<u8> = (bytes = "vec"),
        identity: Option<IdentityData> = (message, optional),
    }
    ReadDataRequest {
        type_name: String = (string),
        config: Option<DynamicValue> = (message, optional),
        meta: Option<DynamicValue> = (message, optional),
        capabilities: Option<ClientCapabilities> = (message, optional),
    }
    OpenResponse {
        diagnostics: Vec<Diagnostic> = (message, repeated),
        renew_at: Option<Timestamp> = (message, optional),
        result: Option<DynamicValue> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
        deferred: Option<()> = (message, optional),
    }
    /// For renewing and for closing an ephemeral resource.
    LeaseRequest {
        type_name: String = (string),
        private: Vec<u8> = (bytes = "vec"),
    }
    LeaseResponse {
        diagnostics: Vec<Diagnostic> = (message, repeated),
        renew_at: Option<Timestamp> = (message, optional),
        private: Vec<u8> = (bytes = "vec"),
    }
    CallFunctionRequest {
        name: String = (string),
        arguments: Vec<DynamicValue> = (message, repeated),
    }
    CallFunctionResponse {
        result: Option<DynamicValue> = (message, optional),
        error: Option<FunctionError> = (message, optional),
    }
    FunctionError {
        text: String = (string),
        argument: Option<u64> = (uint64, optional),
    }
}

/// The one place where the protocols differ. Protocol 5 lacks field 10 of protocol 6, so its
/// `write_only` and the text after it are numbered one lower. Their encodings give them away.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EitherAttribute(pub Attribute);

impl Message for EitherAttribute {
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        let is_protocol_5 =
            matches!((tag, wire_type), (10, WireType::Varint) | (11, WireType::LengthDelimited));
        self.0.merge_field(tag + u32::from(is_protocol_5), wire_type, buffer, context)
    }

    fn encode_raw(&self, buffer: &mut impl BufMut) {
        self.0.encode_raw(buffer);
    }

    fn encoded_len(&self) -> usize {
        self.0.encoded_len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}
