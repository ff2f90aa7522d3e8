//! Resource identities, between the JSON that state holds and the protocol's form.

use windlass_provider::{Call, Identity, Problem, Problems, Provider};
use windlass_value::{Value, json};

use super::{Client, invalid_answer};
use crate::connection::Method;
use crate::{msgpack, wire};

const NULL: &[u8] = b"\xc0";

impl Client {
    /// Nothing is sent for an identity of another version, which only a newer provider can have left.
    pub(super) async fn identity_to_send(
        &self,
        type_name: &str,
        identity: Option<&Identity>,
    ) -> Result<Option<wire::IdentityData>, Problems> {
        let Some(identity) = identity else { return Ok(None) };
        let schema =
            self.identity_schema(type_name).await?.filter(|it| it.version == identity.schema_version);
        let Some(ty) = schema.as_ref().map(|it| it.block.ty()) else { return Ok(None) };
        let value = json::decode_dropping_extra(&identity.json, ty)
            .map_err(|error| Problem::new("Invalid identity in state", error))?;
        Ok(Some(wire::IdentityData { data: Some(msgpack::encode(&value, ty)) }))
    }

    /// An identity of nothing but nulls is none: once stored, the real one would count as a change.
    pub(super) async fn identity_received(
        &self,
        type_name: &str,
        received: Option<wire::IdentityData>,
    ) -> Result<Option<Identity>, Problems> {
        let Some(data) = received.and_then(|it| it.data).filter(|it| it.msgpack != NULL) else {
            return Ok(None);
        };
        let Some(schema) = self.identity_schema(type_name).await? else { return Ok(None) };
        let value =
            msgpack::decode(Some(&data), schema.block.ty()).map_err(invalid_answer)?.unknowns_as_null();
        if value.children().all(Value::is_null) {
            return Ok(None);
        }
        let json = json::encode_typed(&value, schema.block.ty()).map_err(invalid_answer)?;
        Ok(Some(Identity { schema_version: schema.version, json: json.into() }))
    }

    pub(super) async fn upgrade_identity(
        &self,
        call: &Call,
        type_name: &str,
        stored: Option<&Identity>,
    ) -> Result<Option<Identity>, Problems> {
        let Some(stored) = stored else { return Ok(None) };
        if self.identity_schema(type_name).await?.is_none_or(|it| it.version <= stored.schema_version) {
            return Ok(Some(stored.clone()));
        }
        let request = wire::UpgradeRequest {
            type_name: type_name.to_owned(),
            version: stored.schema_version,
            raw: Some(wire::RawState { json: stored.json.as_bytes().to_vec() }),
        };
        let answer: wire::UpgradeIdentityResponse =
            self.ask(call, Method::UpgradeResourceIdentity, &request).await?;
        self.identity_received(type_name, answer.identity).await
    }
}
